"""A chunked source of numbered facts and its encoder, which other processes can import."""

from dataclasses import dataclass, field

import numpy as np

from factspan import FactspanError
from factspan.data.documents import Document
from factspan.indexes.store import Store, verify
from factspan.indexes.vectors import decoded


@dataclass
class Facts:
    start: int
    end: int

    def documents(self):
        for n in range(self.start, self.end):
            if n == -1:
                raise FactspanError("Fact -1 is damaged; mend it.")
            yield Document(f"page {n // 2}", "", f"Fact {n}.")


@dataclass
class Numbered:
    first: int
    last: int
    name: str = "numbered"
    begun_at: list = field(default_factory=list)

    @property
    def fingerprint(self):
        return f"{self.first} {self.last}"

    def chunks(self, start=0):
        self.begun_at.append(start)
        return (Facts(n, min(n + 100, self.last)) for n in range(start or self.first, self.last, 100))

    def documents(self):
        return Facts(self.first, self.last).documents()


class NumberEncoder:
    """A unit vector for each number, unlike that of any other."""

    @staticmethod
    def of(numbers):
        vectors = np.sin(np.outer(np.array(numbers) + 0.5, np.sqrt(np.arange(16) + 1.1) * 1000))
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)

    def passages(self, passages, done):
        return self.of([int(text[5:-1]) for _, text in passages])


def contents(index):
    """The vector of each text of a sound index."""
    assert verify(index) == []
    return {
        text: vector
        for shard in Store.open(index).shards
        for table in shard.texts()
        for text, vector in zip(
            table["text"].to_pylist(),
            (decoded(shard.records(table["id"].to_numpy())) + shard.centre).tolist(),
            strict=True,
        )
    }
