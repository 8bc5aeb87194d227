"""The Engine: every stage, in order, for a batch of questions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from factspan import dates, profiles
from factspan.data.pack import everyday_questions
from factspan.data.questions import Question, QuestionLike, as_question
from factspan.errors import FactspanError, choice, located
from factspan.indexes.faiss_packages import require_one_faiss
from factspan.indexes.manifest import Manifest
from factspan.indexes.store import Store
from factspan.progress import in_batches
from factspan.qa.candidates import Candidate
from factspan.router.answer import Answer
from factspan.router.decision import FirstStage, decide
from factspan.router.misalignment import placed
from factspan.router.parts import OwnParts, Parts
from factspan.router.policies import Policy, Route, Threshold, named_policy
from factspan.router.reading import Reading, read
from factspan.router.rerank import RERANKS
from factspan.router.stages import Stages
from factspan.router.timeline import Period, merged
from factspan.router.wording import with_sentences

_LEAST_FOR_BUDGET = 10


class Engine:
    def __init__(
        self,
        stages: Stages,
        policy: str | Policy | None = None,
        rerank: str | None = None,
        budget: float | None = None,
    ) -> None:
        self.stages = stages
        self.parts = stages.parts
        self.profile = self.parts.profile
        self.store = self.parts.store
        settings = self.profile.router
        self.policy = named_policy(policy or settings.policy, settings.trust)
        self.rerank = RERANKS[choice("rerank", rerank or settings.rerank, RERANKS)]
        self.budget = budget
        if budget is not None and (policy or not 0 <= budget <= 1):
            raise FactspanError("--budget is a share from 0 to 1, in place of --policy; correct it.")
        if budget is not None and not (self.store and self.parts.remembers):
            raise FactspanError("--budget chooses between memory and an index, so it needs a world index.")

    def refreshed(self) -> Engine:
        """This engine if its index is as it was; otherwise the same loaded models over its present state."""
        if not self.store or Manifest.read(self.store.folder) == self.store.manifest:
            return self
        other = copy(self)
        other.store = Store.open(self.store.folder)
        other.store.manifest.require_encoder(self.profile.encoder, self.store.folder)
        other.parts = self.parts.over(other.store)
        other.stages = Stages(other.parts)
        return other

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
        firsts: Iterable[Sequence[FirstStage]] = map(
            self.first_stage, in_batches(checked, "Answering", "questions")
        )
        policy = self.policy
        if self.budget is not None:  # the threshold depends on all the questions
            known = [first for batch in firsts for first in batch]
            policy = self._within(self.budget, known)
            firsts = in_batches(known, "Looking up", "questions")
        for batch in firsts:
            routes = [self.route(first, policy) for first in batch]
            found = iter(self.look_up([f.reading for f, route in zip(batch, routes, strict=True) if route]))
            answers = [
                self.decide(f, r, next(found) if r else []) for f, r in zip(batch, routes, strict=True)
            ]
            yield from with_sentences(answers, lambda: self.parts.verbalizer) if sentence else answers

    def timeline(self, question: str, as_of: dates.DateLike | None = None) -> list[Period]:
        """The documents' answer at each date on which it could change, merged into periods."""
        whole = self._read(as_question(question, dates.clock(as_of)))
        asked = Question(whole.plain, whole.question.as_of)
        days = self.parts.retriever.turning_days(asked)
        readings = [
            replace(Reading.literal(Question(asked.text, day)), open_ended=whole.open_ended) for day in days
        ]
        [lifetime] = self.stages.lifetimes([(asked.text, None)])
        firsts = [FirstStage(reading, None, lifetime) for reading in readings]
        route = Route(True, 0.0, "a timeline is made from documents alone")
        return merged(
            [self.decide(f, route, found) for f, found in zip(firsts, self.look_up(readings), strict=True)]
        )

    def first_stage(self, questions: Sequence[Question]) -> list[FirstStage]:
        """Stages 1 and 2: the answer from memory, and how long such an answer lasts."""
        readings = list(map(self._read, questions))
        memories: Sequence[Candidate | None] = [None] * len(readings)
        if self.parts.remembers:
            memories = list(
                map(placed, self.stages.recall([reading.dated for reading in readings]), readings)
            )
        pairs = [
            (reading.plain, memory.answer if memory and memory.date.day <= reading.question.as_of else None)
            for reading, memory in zip(readings, memories, strict=True)
        ]
        return list(map(FirstStage, readings, memories, self.stages.lifetimes(pairs)))

    def route(self, first: FirstStage, policy: Policy) -> Route:
        """Stage 3."""
        route = first.route(policy)
        return route if self.store else replace(route, retrieve=False, reason="there is no index to search")

    def look_up(self, readings: Sequence[Reading]) -> list[list[Candidate]]:
        """Stages 4 and 5. A question with a date is asked twice: without the date, of the index as it
        stood then; and with it, of everything up to `as_of`, since later documents tell of earlier times."""
        wordings = [
            [Question(r.plain, min(r.period.day, r.question.as_of)), Question(r.dated, r.question.as_of)]
            for r in readings
        ]
        distinct = list(dict.fromkeys(question for some in wordings for question in some))
        found = dict(zip(distinct, self.stages.read(distinct), strict=True))
        return [
            _once_each(placed(candidate, reading) for question in some for candidate in found[question])
            for reading, some in zip(readings, wordings, strict=True)
        ]

    def decide(self, first: FirstStage, route: Route, found: Sequence[Candidate]) -> Answer:
        """Stage 6."""
        return decide(first, route, found, self.rerank, self.profile.router.abstain)

    def _read(self, question: Question) -> Reading:
        return read(question) if self.profile.router.read_questions else Reading.literal(question)

    def _within(self, budget: float, firsts: Sequence[FirstStage]) -> Policy:
        if 0 < len(firsts) < _LEAST_FOR_BUDGET:  # too few to have a share: everyday questions stand in
            as_of = firsts[0].reading.question.as_of
            firsts = self.first_stage([Question(text, as_of) for _, text in everyday_questions()[::16]])
        return Threshold.for_budget(budget, [first.trust for first in firsts])


def _once_each(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Of two readings of one passage that agree, the better stands."""
    ranked = sorted(candidates, key=lambda c: (not c.withdrawn, -c.distance, c.confidence))
    return list({(c.answer, c.evidence and (c.evidence.id, c.evidence.text)): c for c in ranked}.values())


def open(
    index: str | Path | None = None,
    *,
    profile: profiles.ProfileLike | None = None,
    policy: str | Policy | None = None,
    rerank: str | None = None,
    budget: float | None = None,
    backend: str | None = None,
    **own: Unpack[OwnParts],
) -> Engine:
    """An engine over an index, or without one the closed-book model alone. Models load when first needed.

    The profile is the index's own by default. Any part may be given as an object, as in `reader=...`.
    """
    store = None if index is None else Store.open(Path(index))
    chosen = profiles.load(profile or (store.manifest.profile if store else None)).searching(backend)
    if backend and "search" in own:
        raise FactspanError("There is both `backend` and `search`; give one of them.")
    if store:
        require_one_faiss()
        store.manifest.require_encoder(chosen.encoder, store.folder)
    return Engine(Stages(Parts(chosen, store, own)), policy, rerank, budget)
