"""The time that the sentence adds to one answer: python benchmarks/sentence_time.py DATA FOLDER

One question at a time, on a world and a private index of part of the Factbook, which are kept in FOLDER.
Abstentions are left out, since their sentence takes no model.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import factspan
from factspan.router.wording import with_sentences

data, folder = Path(sys.argv[1]) / "factbook", Path(sys.argv[2])
rows = map(json.loads, (data / "questions.dev.jsonl").read_text(encoding="utf-8").splitlines())
questions = [row["question"] for row in rows if row["as_of"] == "2021-12-30"][:40]
corpus = [
    line
    for line in (data / "2021-12-30.jsonl").read_text(encoding="utf-8").splitlines()
    if any(json.loads(line)["title"].lower() in question for question in questions)
]
folder.mkdir(parents=True, exist_ok=True)
(folder / "corpus.jsonl").write_text("\n".join(corpus), encoding="utf-8")

for kind in ("world", "private"):
    if not (folder / kind).exists():
        factspan.add_snapshot(
            folder / kind, folder / "corpus.jsonl", date="2021-12-30", world=kind == "world"
        )
    engine = factspan.open(folder / kind)
    verbalizer = engine.parts.verbalizer
    times = []
    for question in questions:
        start = time.perf_counter()
        answer = engine.ask(question, "2022-03-01", sentence=False)
        answered = time.perf_counter()
        with_sentences([answer], lambda verbalizer=verbalizer: verbalizer)
        if not answer.abstained:
            times.append((answered - start, time.perf_counter() - answered))
    rest, added = (1000 * statistics.median(column) for column in zip(*times[1:], strict=True))
    print(
        f"{kind} index, {len(times) - 1} answers, medians: {rest:.0f} ms, and {added:.0f} ms for the sentence"
    )
