"""Recall of the GPU back ends on a real index: python benchmarks/backend_recall.py INDEX QUESTIONS.jsonl

It is scored against the exact search of the same 8-bit vectors. Without a card, torch and FAISS run the
same logic on the CPU, where FAISS's flat index is not in half precision.
"""

import sys
from datetime import date
from pathlib import Path

import numpy as np
import torch

import factspan
from factspan.data.questions import read_questions
from factspan.indexes.search import Exact
from factspan.indexes.vectors import Allowed
from factspan.retrieval.faiss_gpu import FaissGpu, cards
from factspan.retrieval.scan import Scan

K = 10
SHARES = (1, 0.1, 0.001)


class NoCard:
    def free_bytes(self):
        return sys.maxsize

    def take(self, index):
        return index


def main(index: str, questions: str) -> None:
    engine = factspan.open(index)
    shards = engine.store.shards
    vectors = engine.parts.encoder.questions([q.text for q in read_questions(Path(questions), date.today())])
    ids = np.concatenate([shard.ids for shard in shards])
    draws = np.full(ids[-1] + 1, np.inf)
    draws[ids] = np.random.default_rng(0).random(len(ids))
    filters = [Allowed.of(draws < share) for share in SHARES]
    truths = [Exact(shards)(vectors, allowed, K) for allowed in filters]
    print(f"{len(ids):,} passages, {len(vectors)} questions; recall@{K} with shares of {SHARES} allowed")
    for name, make in {
        "torch": lambda: Scan(shards, "cuda" if torch.cuda.is_available() else "cpu"),
        "faiss-gpu": lambda: FaissGpu(shards, cards() or [NoCard()]),
        "faiss-gpu-ivf": lambda: FaissGpu(shards, cards() or [NoCard()], ivf=True),
    }.items():
        search, recalls = make(), []
        for allowed, truth in zip(filters, truths, strict=True):
            pairs = zip(search(vectors, allowed, K), truth, strict=True)
            recalls.append(np.mean([len(dict(a).keys() & dict(b).keys()) / len(b) for a, b in pairs]))
        print(name, *(f"{recall:.3f}" for recall in recalls), flush=True)
        del search


if __name__ == "__main__":
    main(*sys.argv[1:])
