"""The engine's work for each route, on a batch, over the index as it is at that moment."""

from __future__ import annotations

from collections.abc import Sequence

from factspan.data.questions import Question
from factspan.duration.lifetime import Lifetime
from factspan.indexes.manifest import Manifest, Snapshot
from factspan.router.answer import Answer
from factspan.router.engine import Engine
from factspan.router.timeline import Period


class Service:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def warm_up(self) -> None:
        """Load every model, so that a missing one stops the start and no client waits for it."""
        parts = self.engine.parts
        self.engine.ask("What is this?")
        _ = parts.verbalizer, parts.store and (parts.retriever, parts.reader)

    def answers(self, questions: Sequence[Question]) -> list[Answer]:
        return self._current().ask_many(questions)

    def short_answers(self, questions: Sequence[Question]) -> list[Answer]:
        return self._current().ask_many(questions, sentence=False)

    def timelines(self, questions: Sequence[Question]) -> list[list[Period]]:
        engine = self._current()
        return [engine.timeline(question.text, question.as_of) for question in questions]

    def lifetimes(self, pairs: Sequence[tuple[str, str | None]]) -> Sequence[Lifetime]:
        return self.engine.stages.lifetimes(pairs)

    def snapshots(self) -> Sequence[Snapshot]:
        store = self.engine.store
        return Manifest.read(store.folder).snapshots if store else ()

    def _current(self) -> Engine:
        self.engine = self.engine.refreshed()
        return self.engine
