"""Harder settings made from the Factbook, for the rerank, the lifetimes, dates in questions and abstention.

python benchmarks/factbook_stress.py FACTBOOK_DIR [--split dev] [--only NAME ...]
"""

import argparse
import random
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import factspan
from factspan.cli.display import table
from factspan.data.documents import Document
from factspan.data.questions import Question, read_questions
from factspan.eval.outcomes import scored
from factspan.eval.questions import summarise
from factspan.eval.report import Table
from factspan.indexes.public import cached_index
from factspan.indexes.sources import Listed, RowFile
from factspan.profiles import load
from factspan.text import normalise

OLD, NEW = date(2017, 3, 28), date(2021, 12, 30)
Corpus = dict[date, list[Document]]


@dataclass(frozen=True)
class Setting:
    corpus: Corpus
    questions: Sequence[Question]


def settings(corpus: Corpus, questions: Sequence[Question]) -> dict[str, Callable[[], Setting]]:
    later = [question for question in questions if question.as_of == NEW]
    two_thirds = random.Random(0).sample(corpus[NEW], 2 * len(corpus[NEW]) // 3)

    def about_the_past() -> Setting:
        def asked(question: Question) -> Question:
            text = re.sub(r"\bis the (current )?", "was the ", question.text) + " in March 2017"
            return replace(question, text=text, as_of=NEW)

        return Setting(corpus, [asked(question) for question in questions if question.as_of == OLD])

    def half_unanswerable(*, whole_country: bool) -> Setting:
        """Half of the countries lose all their rows, or just those that hold an answer asked for."""
        titles = sorted({document.title for document in corpus[NEW]}, key=lambda title: (-len(title), title))
        asked: dict[str, list[str]] = {}
        for question in later:
            country = next((t for t in titles if normalise(t) in normalise(question.text)), "")
            asked.setdefault(country, []).extend(map(normalise, (*question.answers, *question.stale_answers)))
        hidden = dict(random.Random(0).sample(sorted(asked.items()), len(asked) // 2))

        def stays(document: Document) -> bool:
            answers = hidden.get(document.title)
            return not answers or not (whole_country or any(a in normalise(document.text) for a in answers))

        return Setting({day: list(filter(stays, documents)) for day, documents in corpus.items()}, later)

    return {
        "2017 alone": lambda: Setting({OLD: corpus[OLD]}, later),
        "2021 alone": lambda: Setting({NEW: corpus[NEW]}, later),
        "both": lambda: Setting(corpus, later),
        "two thirds of 2021 alone": lambda: Setting({NEW: two_thirds}, later),
        "2017 and two thirds of 2021": lambda: Setting({OLD: corpus[OLD], NEW: two_thirds}, later),
        "in March 2017": about_the_past,
        "half the countries missing": lambda: half_unanswerable(whole_country=True),
        "half the answers missing": lambda: half_unanswerable(whole_country=False),
    }


def measure(setting: Setting, whole: Path) -> dict[str, object]:
    """Cuts a copy of the whole index down to the setting's corpus, so that nothing is encoded again."""
    with tempfile.TemporaryDirectory() as index:
        shutil.copytree(whole, index, dirs_exist_ok=True)
        for day in (OLD, NEW):
            if day in setting.corpus:
                factspan.add_snapshot(index, Listed("cut", setting.corpus[day]), date=day, replace=True)
            else:
                factspan.remove_snapshot(index, str(day))
        answers = factspan.open(index).ask_many(setting.questions, sentence=False)
    figures = summarise(list(map(scored, answers)))
    shown = ("em", "stale_rate", "ece", "ece_unadjusted", "coverage", "precision")
    return {"questions": len(answers), **{name: figures[name].value for name in shown}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("factbook", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--only", nargs="+")
    args = parser.parse_args()
    corpus = {day: list(RowFile(args.factbook / f"{day}.jsonl").documents()) for day in (OLD, NEW)}
    questions = read_questions(args.factbook / f"questions.{args.split}.jsonl", NEW, labelled=True)
    whole = cached_index(corpus, load()).folder
    chosen = {
        name: make for name, make in settings(corpus, questions).items() if name in (args.only or [name])
    }
    results = Table.of("", {name: measure(make(), whole) for name, make in chosen.items()})
    print(table([results.header, *results.cells()]))


if __name__ == "__main__":
    main()
