"""Stage 4: the passages worth reading, from all snapshots, among those visible on the day."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import msgspec
import numpy as np

from factspan import dates
from factspan.data.questions import Question
from factspan.indexes.store import Evidence, Store
from factspan.indexes.vectors import Allowed, Floats, Found
from factspan.models.encoder import Encoder, titled
from factspan.profiles import RetrievalSpec
from factspan.retrieval.reranker import PassageReranker
from factspan.retrieval.search import Search, WordSearch, fused

_TURNING = 25
_LATER_SEARCH, _LATER_READ = 2, 3
"""How many margins from the best a later passage may lie: news of a change seldom matches as well."""


@dataclass(frozen=True)
class Hit:
    evidence: Evidence
    similarity: float
    """The search's score: an inner product, unless words were searched."""
    relevance: float
    """The passage reranker's score, or without one the similarity."""

    @property
    def passage(self) -> str:
        return titled(self.evidence.title, self.evidence.text)

    def is_later(self, other: Hit) -> bool:
        return self.evidence.date.day > other.evidence.date.day


@dataclass(frozen=True)
class Retriever:
    store: Store
    spec: RetrievalSpec
    encoder: Encoder | None
    """With `dense`, unless words alone are searched."""
    dense: Search | None
    words: WordSearch | None
    reranker: PassageReranker | None

    @property
    def _margin(self) -> float:
        """The profile's is on the encoder's scale, so it says nothing of BM25's scores or of fused ranks."""
        return math.inf if self.words else self.spec.search_margin

    def search(self, questions: Sequence[Question]) -> list[list[Hit]]:
        """Current and replaced passages have separate quotas, so old versions cannot crowd out the new."""
        hits: list[list[Hit]] = [[] for _ in questions]
        if not questions or not self.store.catalog:
            return hits
        texts = [question.text for question in questions]
        vectors = self.encoder.questions(texts) if self.encoder else np.empty((len(texts), 0), np.float32)
        by_day: dict[date, list[int]] = defaultdict(list)
        for i, question in enumerate(questions):
            by_day[question.as_of].append(i)
        for as_of, rows in by_day.items():
            quotas = (self.spec.current, self.spec.replaced)
            for allowed, k in zip(self.store.catalog.masks(as_of), quotas, strict=True):
                best = self._best([texts[i] for i in rows], vectors[rows], allowed, k)
                for i, found in zip(rows, best, strict=True):
                    hits[i] += [Hit(self.store.evidence(p, as_of), score, score) for p, score in found]
        return hits

    def _best(self, texts: Sequence[str], vectors: Floats, allowed: Allowed, k: int) -> list[Found]:
        rankings = [self.dense(vectors, allowed, k)] if self.dense else []
        rankings += [self.words(texts, allowed, k)] if self.words else []
        return [own[0] if len(own) == 1 else fused(*own)[:k] for own in zip(*rankings, strict=True)]

    def turning_days(self, question: Question) -> list[date]:
        """The days up to `as_of` on which the answer may have changed: those of the snapshots, and those
        of the nearest passages, many versions back."""
        wide = msgspec.structs.replace(self.spec, current=_TURNING, replaced=4 * _TURNING)
        [hits] = replace(self, spec=wide).search([question])
        days = {hit.evidence.date.day for hit in _contenders(hits, self._margin, len(hits))}
        days |= {snapshot.date for snapshot in self.store.manifest.snapshots}
        return sorted(day for day in days if day <= question.as_of)

    def shortlist(self, questions: Sequence[Question], found: Sequence[Sequence[Hit]]) -> list[list[Hit]]:
        """Rerank the passages that have a chance, and keep those that still have one, best first."""
        spec = self.spec
        close = [_contenders(hits, self._margin, len(hits)) for hits in found]
        close = [
            some + _later(hits, some[:1], _LATER_SEARCH * self._margin, some)
            for hits, some in zip(found, close, strict=True)
        ]
        if self.reranker:
            close = self._reranked(self.reranker, questions, close)
        chosen = [_contenders(hits, spec.read_margin, spec.read) for hits in close]
        for hits, some in zip(close, chosen, strict=True):
            for _ in range(2):
                some += _later(hits, some, _LATER_READ * spec.read_margin, some)[:1]
        return chosen

    def clear(self, question: Question, hits: Sequence[Hit]) -> Hit | None:
        """The best current hit, if it is good enough to stop at. Relevance is blind to a question's year."""
        if not self.reranker or re.search(r"\b\d{4}\b", question.text):
            return None
        good = (hit for hit in hits if hit.relevance >= self.spec.clear and not hit.evidence.replaced)
        return max(good, key=lambda hit: hit.relevance, default=None)

    def _reranked(
        self, reranker: PassageReranker, questions: Sequence[Question], close: Sequence[Sequence[Hit]]
    ) -> list[list[Hit]]:
        """The nearest few first. If one is clear and another already too weak to read, most are spared."""

        def scored(found: Sequence[Sequence[Hit]]) -> list[list[Hit]]:
            texts = [question.text for question, hits in zip(questions, found, strict=True) for _ in hits]
            scores = iter(reranker.scores(texts, [hit.passage for hits in found for hit in hits]))
            return [[replace(hit, relevance=next(scores)) for hit in hits] for hits in found]

        first = [_contenders(hits, math.inf, self.spec.read) for hits in close]
        done, rest = scored(first), []
        for question, hits, some, known in zip(questions, close, first, done, strict=True):
            others, best = [hit for hit in hits if hit not in some], self.clear(question, known)
            weakest = min((hit.relevance for hit in known if not hit.evidence.replaced), default=0)
            if best and weakest < best.relevance - self.spec.read_margin:
                others = [hit for hit in others if _may_overrule(hit, best)]
            rest.append(others)
        return [known + more for known, more in zip(done, scored(rest), strict=True)]


def _may_overrule(hit: Hit, best: Hit) -> bool:
    """By its date, or by saying since when its answer holds."""
    starts = [dates.STATED_START.search(one.evidence.text) for one in (hit, best)]
    return hit.is_later(best) or bool(starts[0] and not starts[1] and not hit.evidence.replaced)


def _later(hits: Sequence[Hit], than: Sequence[Hit], margin: float, kept: Sequence[Hit]) -> list[Hit]:
    """The other current hits near the best that are dated after all of `than`, best first."""
    later = (
        hit
        for hit in hits
        if not (hit.evidence.replaced or hit in kept)
        and hit.relevance >= kept[0].relevance - margin
        and all(hit.is_later(other) for other in than)
    )
    return sorted(later, key=lambda hit: -hit.relevance)


def _contenders(hits: Sequence[Hit], margin: float, most: int) -> list[Hit]:
    """The hits near the best. A replaced passage never keeps a current one from being considered."""
    ranked = sorted(hits, key=lambda hit: -hit.relevance)
    current = [hit for hit in ranked if not hit.evidence.replaced]
    kept = [hit for hit in current if hit.relevance >= current[0].relevance - margin][:most]
    kept += [
        hit
        for hit in ranked[:most]
        if hit.evidence.replaced and hit.relevance >= ranked[0].relevance - margin
    ]
    # The best passage may be an old version of a page whose wording has changed; its successor comes too.
    revised = {hit.evidence.id for hit in kept if hit.evidence.replaced} - {
        hit.evidence.id for hit in kept if not hit.evidence.replaced
    }
    kept += {hit.evidence.id: hit for hit in reversed(current) if hit.evidence.id in revised}.values()
    return sorted(kept, key=lambda hit: -hit.relevance)
