"""Each stage's output kept on disk: a killed evaluation goes on, and a new policy runs no model again."""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from factspan.data.questions import Question
from factspan.duration.lifetime import Discrete, Lifetime, Paced
from factspan.qa.candidates import Candidate
from factspan.router.parts import Parts
from factspan.router.stages import Stages

In = TypeVar("In")
Out = TypeVar("Out")
_LIFETIMES: dict[str, Callable[..., Lifetime]] = {"Paced": Paced, "Discrete": Discrete}


class CachedStages(Stages):
    """`seconds` counts a cached output as the time that it first took."""

    def __init__(self, parts: Parts, folder: Path) -> None:
        super().__init__(parts)
        self._path = folder / "stages.sqlite"
        p = parts.profile
        specs = (p.closed_book, p.duration, p.encoder, p.passage_reranker, p.reader)
        calibrators = [Path(spec.calibrator) for spec in (p.closed_book, p.reader)]
        made_by = [
            version("factspan"),
            [(spec, spec.identity) for spec in specs],
            [path.read_bytes() for path in calibrators if path.is_file()],
            p.retrieval,
            parts.store and parts.store.manifest,
        ]
        self._made_by = hashlib.sha256(msgspec.msgpack.encode(made_by)).digest()

    def recall(self, questions: Sequence[str]) -> Sequence[Candidate]:
        return self._cached("recall", super().recall, questions, lambda x: msgspec.convert(x, Candidate))

    def lifetimes(self, pairs: Sequence[tuple[str, str | None]]) -> Sequence[Lifetime]:
        if self.parts.profile.duration.implementation:  # we cannot know how to store another's lifetimes
            return super().lifetimes(pairs)
        compute = super().lifetimes
        rows = self._cached("lifetimes", lambda some: list(map(_flat, compute(some))), pairs, list)
        return [
            _LIFETIMES[kind](*(np.array(f) if isinstance(f, list) else f for f in rest))
            for kind, *rest in rows
        ]

    def read(self, questions: Sequence[Question]) -> Sequence[list[Candidate]]:
        return self._cached("read", super().read, questions, lambda x: msgspec.convert(x, list[Candidate]))

    def _cached(
        self,
        stage: str,
        compute: Callable[[Sequence[In]], Sequence[Out]],
        inputs: Sequence[In],
        restore: Callable[[Any], Out],
    ) -> list[Out]:
        keys = [
            hashlib.sha256(self._made_by + msgspec.json.encode([stage, item])).digest() for item in inputs
        ]
        with closing(sqlite3.connect(self._path)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)")
            select = "SELECT key, value FROM outputs WHERE key = ?"
            stored: dict[bytes, bytes] = dict(row for key in keys for row in db.execute(select, [key]))
            before = dict(self.seconds)
            if missing := {key: item for key, item in zip(keys, inputs, strict=True) if key not in stored}:
                outputs = compute(list(missing.values()))
                each = {name: (s - before.get(name, 0)) / len(missing) for name, s in self.seconds.items()}
                new = {
                    key: msgspec.json.encode([each, out]) for key, out in zip(missing, outputs, strict=True)
                }
                db.executemany("INSERT OR REPLACE INTO outputs VALUES (?, ?)", new.items())
                db.commit()
                stored |= new
        self.seconds.clear()
        self.seconds.update(before)
        entries = {key: msgspec.json.decode(value) for key, value in stored.items()}
        for spent, _ in entries.values():
            for name, seconds in spent.items():
                self.seconds[name] += seconds
        return [restore(entries[key][1]) for key in keys]


def _flat(lifetime: Lifetime) -> list[Any]:
    return [type(lifetime).__name__, *(np.asarray(field).tolist() for field in vars(lifetime).values())]
