"""The stages that run models, each on a batch."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from factspan.data.questions import Question
from factspan.dates import When
from factspan.duration.lifetime import Lifetime
from factspan.qa.candidates import Candidate, stated_start
from factspan.qa.reader import read_hits
from factspan.qa.subjects import ELSEWHERE, about_another
from factspan.router.parts import Parts


class Stages:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.seconds: dict[str, float] = defaultdict(float)
        """The time spent in each stage so far, without the loading of its models."""

    def recall(self, questions: Sequence[str]) -> Sequence[Candidate]:
        """Stage 1: the closed-book model's answers."""
        model, calibrator = self.parts.closed_book, self.parts.closed_book_calibrator
        cutoff = When(self.parts.profile.closed_book.cutoff)
        with self._timed("closed_book"):
            guesses = model.answer(questions)
            return [
                Candidate(guess.answer, cutoff, confidence, calibrated=calibrator.calibrated)
                for guess, confidence in zip(guesses, calibrator.confidences(guesses), strict=True)
            ]

    def lifetimes(self, pairs: Sequence[tuple[str, str | None]]) -> Sequence[Lifetime]:
        """Stage 2, for questions with their answers where these are known."""
        model = self.parts.duration
        with self._timed("duration"):
            return model.predict([question for question, _ in pairs], [answer for _, answer in pairs])

    def read(self, questions: Sequence[Question]) -> Sequence[list[Candidate]]:
        """Stages 4 and 5: a calibrated candidate from each passage worth reading."""
        if not questions:
            return []
        retriever, reader, calibrator = self.parts.retriever, self.parts.reader, self.parts.reader_calibrator
        with self._timed("retrieval"):
            near = retriever.search(questions)
            hits = retriever.shortlist(questions, near)
        with self._timed("reader"):
            guesses = read_hits(reader, retriever, questions, hits)
            confidences = iter(calibrator.confidences([guess for some in guesses for guess in some.values()]))
        found: list[list[Candidate]] = []
        for question, searched, guessed in zip(questions, near, guesses, strict=True):
            titles = {hit.evidence.title for hit in searched}
            candidates = [
                Candidate(
                    guess.answer,
                    hit.evidence.date,
                    next(confidences)
                    * (ELSEWHERE if about_another(question.text, hit.passage, titles) else 1),
                    hit.evidence,
                    calibrator.calibrated,
                    stated_start(guess.answer, hit.evidence.text),
                    guess.scores["relevance"],
                )
                for hit, guess in guessed.items()
            ]
            found.append([candidate for candidate in candidates if candidate.answer])
        return found

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start
