"""The compressed search on real vectors: python benchmarks/store_recall.py DATA FOLDER

Both whole Factbooks are too few passages to be compressed, so compression is forced, and the share of the
lists that is scanned is lowered to what five million get. FOLDER keeps the vectors (20 minutes of one
core) and the index. Answers are compared on the dev questions whose passages differ.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

import factspan
from factspan import profiles
from factspan.data.questions import read_questions
from factspan.indexes import search, writer
from factspan.indexes.passages import cut
from factspan.indexes.sources import RowFile
from factspan.models.encoder import MeanEncoder
from factspan.text import exact_match

DAYS = ("2017-03-28", "2021-12-30")


class Remembered:
    def __init__(self, sources, folder):
        self.encoder = MeanEncoder(profiles.load().encoder)
        if not (folder / "real.npy").exists():
            texts = list({(d.title, text): 0 for s in sources for d in s.documents() for text in cut(d.text)})
            (folder / "real.json").write_text(json.dumps(texts))
            np.save(folder / "real.npy", self.encoder.passages(texts, int))
        texts = map(tuple, json.loads((folder / "real.json").read_text()))
        self.known = dict(zip(texts, np.load(folder / "real.npy"), strict=True))

    def passages(self, passages, done):
        if new := [passage for passage in passages if passage not in self.known]:
            self.known |= zip(new, self.encoder.passages(new, done), strict=True)
        return np.stack([self.known[passage] for passage in passages])


def main(data, folder):
    sources = [RowFile(data / "factbook" / "full" / f"{day}.jsonl.gz") for day in DAYS]
    encoder, index = Remembered(sources, folder), folder / "factbook"
    if not index.exists():
        for day, source in zip(DAYS, sources, strict=True):
            writer.COMPRESS_FROM = 0 if day == DAYS[-1] else 10**9
            factspan.add_snapshot(index, source, date=day, world=True, encoder=encoder)
    engine = factspan.open(index, policy="always")
    store = engine.store
    exact = search.Exact(store.shards)
    reference = factspan.open(index, policy="always", search=lambda _: exact)
    questions = read_questions(data / "factbook" / "questions.dev.jsonl", None, labelled=True)
    asked = encoder.encoder.questions([question.text for question in questions])
    rows = [row for shard in store.shards for table in shard.texts() for row in table.to_pylist()]
    scores = asked @ encoder.passages([(row["title"], row["text"]) for row in rows], int).T

    def recall(back_end):
        """Against the float vectors; a passage that ties with the tenth counts."""
        found = []
        for question, vector, row in zip(questions, asked, scores, strict=True):
            allowed, _ = store.catalog.masks(question.as_of)
            [hits] = back_end(vector[None], allowed, 10)
            found += [row[passage] >= np.partition(row[allowed.ids], -10)[-10] for passage, _ in hits]
        return sum(found) / (10 * len(questions))

    print(f"{len(rows):,} passages; the exact scan of the 8-bit vectors: recall@10 {recall(exact):.3f}")

    def right(one, some):
        answers = one.ask_many(some, sentence=False)
        return sum(exact_match(a.answer or "", q.answers) for q, a in zip(some, answers, strict=True))

    def contenders(one):
        retriever = replace(one.parts.retriever, reranker=None)
        retriever = replace(retriever, spec=structs.replace(retriever.spec, read=1000, read_margin=1e9))
        found = retriever.shortlist(questions, retriever.search(questions))
        return [{hit.evidence for hit in hits} for hits in found]

    expected = contenders(reference)
    for effort in (1, 0.015):
        store.search.effort = effort
        some = [q for q, a, b in zip(questions, contenders(engine), expected, strict=True) if a != b]
        change = 100 * (right(engine, some) - right(reference, some)) / len(questions)
        print(f"effort {effort}: recall@10 {recall(store.search):.3f}, EM {change:+.2f}", end="; ")
        print(f"{len(some)} of {len(questions)} questions get other passages", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
