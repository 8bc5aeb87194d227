"""TempWikiBio (Cao and Wang, 2022): infoboxes and lead paragraphs of biographies, as they changed."""

from __future__ import annotations

import json
import random
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from itertools import islice
from pathlib import Path

from factspan.data.files import File
from factspan.data.wiki import dumps
from factspan.data.wiki.articles import Article
from factspan.data.wiki.dumps import Revision
from factspan.data.wiki.infoboxes import attributes
from factspan.errors import FactspanError
from factspan.progress import bar

SPLITS = ("train", "dev", "test-same-time", "test-future")
_DISCARDED = 5
"""An article's first revisions say too little."""
_DAYS_APART = (270, 450)
_DEV_SHARE = 0.05
_NEW_SHARE = 0.1
"""Of the articles begun in the future period, those that are kept."""
_INFOBOX = re.compile(r"\{\{[^{}|]{0,40}infobox", re.IGNORECASE)
_BORN = re.compile(r"\|\s*+(?:birth[_ ]?(?:date|place)|(?:date|place)[_ ]?of[_ ]?birth)\s*+=", re.IGNORECASE)
_CATEGORIES = (" births]]", " births|", ":Living people")

Sample = dict[str, str]


@dataclass(frozen=True)
class Rules:
    future: date = date(2019, 1, 1)
    """The first day of the future period."""
    until: date = date(2021, 12, 31)
    test_share: float = 0.01
    """Of the subjects, for each of the two test sets."""
    titles: Collection[str] | None = None
    """The biographies, such as WikiBio's. Otherwise they are known by their fields and categories."""
    seed: int = 0


def build(paths: Sequence[Path], out: Path, rules: Rules) -> dict[str, int]:
    """Write a file of `source`, `target`, `date` and `title` for each split, and count their rows."""
    import loky

    finished = {split: out / f"{split}.jsonl" for split in SPLITS}
    if any(path.exists() for path in finished.values()):
        raise FactspanError(f"{out} already holds a data set; give --out a new folder.")
    if rules.future > rules.until:
        raise FactspanError(f"The future would begin after {rules.until}; give a later --until.")
    paths = list(dict.fromkeys(path.resolve(strict=True) for path in paths))
    out.mkdir(parents=True, exist_ok=True)
    counts = Counter(dict.fromkeys(SPLITS, 0))
    with ExitStack() as held:
        drafts = {split: path.with_suffix(".part") for split, path in finished.items()}
        files = {}
        for split, draft in drafts.items():
            held.callback(draft.unlink, missing_ok=True)
            files[split] = held.enter_context(draft.open("w", encoding="utf-8", newline="\n"))
        progress = held.enter_context(bar("Reading histories", len(paths), "files"))
        # A wiki's history comes in hundreds of files, so each core takes one.
        each = loky.get_reusable_executor(timeout=10).map if len(paths) > 1 else map
        for samples in each(partial(_of_file, rules=rules), paths):
            for split, sample in samples:
                files[split].write(json.dumps(sample, ensure_ascii=False) + "\n")
                counts[split] += 1
            progress.update()
        if not counts.total():
            raise FactspanError(
                f"No biography in these files has over {_DISCARDED} revisions with an infobox; "
                "give a dump with history (pages-meta-history)."
            )
        for split, draft in drafts.items():
            files[split].close()
            draft.replace(finished[split])
    return dict(counts)


def _of_file(path: Path, rules: Rules) -> list[tuple[str, Sample]]:
    rows = []
    for title, history in _histories(File.at(path), rules):
        # Seeded by the title, so that nothing depends on which files were given, or in what order.
        chance = random.Random(f"{rules.seed} {title}")
        lot = chance.random()
        samples = [sample | {"title": title} for sample in _sampled(history, chance)]
        past = [sample for sample in samples if sample["date"] < str(rules.future)]
        share = rules.test_share if past else max(rules.test_share, _NEW_SHARE)
        if lot < share:
            rows += [("test-future", sample) for sample in samples[len(past) :]]
        else:
            split = (
                "test-same-time" if lot < 2 * share else "dev" if lot < 2 * share + _DEV_SHARE else "train"
            )
            rows += [(split, sample) for sample in past]
    return rows


def _histories(file: File, rules: Rules) -> Iterator[tuple[str, list[Revision]]]:
    """Each biography's revisions that have an infobox, oldest first, cut off at their first heading."""
    history: list[Revision] = []
    leads: dict[str, str] = {}  # most edits leave the lead alone, so each is held once
    person = False
    for title, revision in dumps.revisions(file):
        if revision is None:
            if history and (person or any(map(_BORN.search, leads))):
                yield title, sorted(history, key=lambda revision: revision.timestamp)
            history, leads, person = [], {}, False
        elif (
            revision.text and revision.day <= rules.until and (rules.titles is None or title in rules.titles)
        ):
            person = person or rules.titles is not None or any(name in revision.text for name in _CATEGORIES)
            lead = revision.text.partition("\n==")[0]
            if lead in leads or _INFOBOX.search(lead):
                history.append(Revision(revision.timestamp, leads.setdefault(lead, lead)))


def _sampled(history: Sequence[Revision], chance: random.Random) -> Iterator[Sample]:
    """The latest complete revision of each period. Only those that might be picked are parsed."""
    complete = (at for at, revision in enumerate(history) if _sample(revision))
    if (start := next(islice(complete, _DISCARDED, None), None)) is None:
        return
    day = history[start].day
    while start < len(history):
        day += timedelta(chance.randint(*_DAYS_APART))
        end = bisect_right(history, day, key=lambda revision: revision.day)
        yield from islice(filter(None, map(_sample, reversed(history[start:end]))), 1)
        start = end


def _sample(revision: Revision) -> Sample | None:
    article = Article(revision.text or "", revision.day)
    boxes = [box for box in article.boxes if "infobox" in box.name]
    fields = [f"{name}[{value}]" for box in boxes for name, value in attributes(box).items()]
    prose = article.prose()
    return (
        {"source": " ".join(fields), "target": prose[0], "date": str(revision.day)}
        if fields and prose
        else None
    )
