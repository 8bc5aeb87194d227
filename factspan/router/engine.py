"""The Engine: every stage, in order, for a batch of questions."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from factspan import dates, profiles
from factspan.data.questions import Question, QuestionLike, as_question
from factspan.errors import FactspanError, choice, located
from factspan.indexes.store import Store
from factspan.progress import in_batches
from factspan.qa.candidates import Candidate, stated_start
from factspan.qa.reader import read_hits
from factspan.router.answer import Answer
from factspan.router.decision import FirstStage, decide
from factspan.router.parts import OwnParts, Parts
from factspan.router.policies import Policy, named_policy
from factspan.router.rerank import RERANKS
from factspan.router.wording import with_sentences


class Engine:
    def __init__(self, parts: Parts, policy: str | Policy | None = None, rerank: str | None = None) -> None:
        self.parts = parts
        self.profile = parts.profile
        self.store = parts.store
        settings = self.profile.router
        self.policy = named_policy(policy or settings.policy, settings.trust)
        self.rerank = RERANKS[choice("rerank", rerank or settings.rerank, RERANKS)]
        self.seconds: dict[str, float] = defaultdict(float)
        """The time spent in each stage so far, with any loading of its models."""

    def ask(
        self, question: QuestionLike, as_of: dates.DateLike | None = None, *, sentence: bool = True
    ) -> Answer:
        """Answer as of a day: today, unless `as_of` or the question's row names another."""
        return self.ask_many([as_question(question, dates.clock(as_of))], sentence=sentence)[0]

    def ask_many(
        self, questions: Iterable[QuestionLike], as_of: dates.DateLike | None = None, *, sentence: bool = True
    ) -> list[Answer]:
        """Answer strings or `{"question", "as_of"}` rows, in order. It is several times faster than `ask`."""
        return list(self.stream(questions, as_of, sentence=sentence))

    def stream(
        self, questions: Iterable[QuestionLike], as_of: dates.DateLike | None = None, *, sentence: bool = True
    ) -> Iterator[Answer]:
        """As `ask_many`, giving the answers batch by batch. All questions are checked first."""
        if isinstance(questions, str):
            raise FactspanError("This takes a list of questions; use `ask` for one.")
        day = dates.clock(as_of)
        checked = []
        for number, question in enumerate(questions, start=1):
            with located(f"Question {number}"):
                checked.append(as_question(question, day))
        for batch in in_batches(checked, "Answering", "questions"):
            yield from self._answer(batch, sentence)

    def _answer(self, questions: Sequence[Question], sentence: bool) -> list[Answer]:
        firsts = self.first_stage(questions)
        routes = [first.route(self.policy) for first in firsts]
        if not self.store:
            routes = [
                replace(route, retrieve=False, reason="there is no index to search") for route in routes
            ]
        found = iter(self.look_up([q for q, route in zip(questions, routes, strict=True) if route]))
        answers = [
            decide(first, route, next(found) if route else [], self.rerank, self.profile.router.abstain)
            for first, route in zip(firsts, routes, strict=True)
        ]
        if not sentence:
            return answers
        with self._timed("sentence"):
            return with_sentences(answers, lambda: self.parts.verbalizer)

    def recall(self, questions: Sequence[str]) -> list[Candidate]:
        """Stage 1: the closed-book model's answers."""
        cutoff = dates.When(self.profile.closed_book.cutoff)
        with self._timed("closed_book"):
            guesses, calibrator = self.parts.closed_book.answer(questions), self.parts.closed_book_calibrator
            return [
                Candidate(guess.answer, cutoff, confidence, calibrated=calibrator.calibrated)
                for guess, confidence in zip(guesses, calibrator.confidences(guesses), strict=True)
            ]

    def first_stage(self, questions: Sequence[Question]) -> list[FirstStage]:
        """Stages 1 and 2: the answer from memory, and how long such an answer lasts."""
        texts = [question.text for question in questions]
        memories: Sequence[Candidate | None] = (
            self.recall(texts) if self.parts.remembers else [None] * len(texts)
        )
        # What a model learnt after the day asked about must not colour anything else.
        answers = [
            m.answer if m and m.date.day <= q.as_of else None
            for q, m in zip(questions, memories, strict=True)
        ]
        with self._timed("duration"):
            return list(map(FirstStage, questions, memories, self.parts.duration.predict(texts, answers)))

    def look_up(self, questions: Sequence[Question]) -> list[list[Candidate]]:
        """Stages 4 and 5: a calibrated candidate from each passage worth reading."""
        if not questions:
            return []
        with self._timed("retrieval"):
            hits = self.parts.retriever.retrieve(questions)
        with self._timed("reader"):
            guesses = read_hits(self.parts.reader, [question.text for question in questions], hits)
            calibrator = self.parts.reader_calibrator
            confidences = iter(calibrator.confidences([guess for some in guesses for guess in some]))
        found = [
            [
                Candidate(
                    guess.answer,
                    hit.evidence.date,
                    next(confidences),
                    hit.evidence,
                    calibrator.calibrated,
                    stated_start(guess.answer, hit.evidence.text),
                )
                for hit, guess in zip(*pair, strict=True)
            ]
            for pair in zip(hits, guesses, strict=True)
        ]
        return [[candidate for candidate in some if candidate.answer] for some in found]

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start


def open(
    index: str | Path | None = None,
    *,
    profile: profiles.ProfileLike | None = None,
    policy: str | Policy | None = None,
    rerank: str | None = None,
    **own: Unpack[OwnParts],
) -> Engine:
    """An engine over an index, or without one the closed-book model alone. Models load when first needed.

    The profile is the index's own by default. Any part may be given as an object, as in `reader=...`.
    """
    store = None if index is None else Store.open(Path(index))
    chosen = profiles.load(profile or (store.manifest.profile if store else None))
    if store:
        store.manifest.require_encoder(chosen.encoder, store.folder)
    return Engine(Parts(chosen, store, own), policy, rerank)
