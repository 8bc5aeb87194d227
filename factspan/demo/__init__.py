"""A model-written corpus of well-known facts on two dates, and a tour of it."""

from __future__ import annotations

from datetime import date
from pathlib import Path

from factspan.data.pack import cache_folder
from factspan.data.questions import Question
from factspan.indexes.public import cached_index
from factspan.indexes.sources import RowFile
from factspan.indexes.store import Store
from factspan.profiles import DEFAULT, Profile

EARLIER, LATER = date(2018, 12, 20), date(2021, 2, 20)

_CHANGED = "Who is the prime minister of the United Kingdom?"
TOUR = [
    ("A fact that changed, at two dates", [Question(_CHANGED, EARLIER), Question(_CHANGED, LATER)]),
    ("The same evidence, years later", [Question(_CHANGED, date(2025, 1, 1))]),
    ("A fact that lasts", [Question("Who wrote Pride and Prejudice?", date(2025, 1, 1))]),
    ("A question that the corpus cannot answer", [Question("Who is the mayor of Reykjavik?", LATER)]),
]


def announcement(profile: Profile) -> str:
    specs = (profile.closed_book, profile.duration, profile.encoder, profile.passage_reranker, profile.reader)
    models = dict.fromkeys(spec.model for spec in (*specs, profile.verbalizer) if spec.model)
    size = " (2 GB in all)" if profile.name == DEFAULT else ""
    return (
        f"The first run downloads these models from huggingface.co{size}:\n"
        + "".join(f"  {model}\n" for model in models)
        + f"The demo's index is kept in {cache_folder()}.\n"
    )


def demo_index(profile: Profile) -> Store:
    folder = Path(__file__).parent
    snapshots = {day: list(RowFile(folder / f"{day}.jsonl").documents()) for day in (EARLIER, LATER)}
    return cached_index(snapshots, profile)
