"""Lifetimes, routing and reranking for someone else's model, cache or retriever.

These need only the duration model: no index, QA model, FAISS or XGBoost.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from factspan import dates, profiles
from factspan.data.questions import checked
from factspan.data.rows import Row
from factspan.duration.lifetime import Lifetime
from factspan.duration.predictors import DurationModel, load_duration
from factspan.errors import FactspanError, located
from factspan.router.policies import Policy, Route, choose_route, named_policy
from factspan.text import one_line

_profile = lru_cache(maxsize=8)(profiles.load)


@lru_cache(maxsize=2)
def _model(profile: profiles.ProfileLike | None) -> DurationModel:
    return load_duration(_profile(profile))


def lifetimes(
    questions: Sequence[str],
    answers: Sequence[str | None] | None = None,
    *,
    profile: profiles.ProfileLike | None = None,
) -> list[Lifetime]:
    """The lifetime of each question's answer, in one batch."""
    if isinstance(questions, str) or (answers is not None and len(answers) != len(questions)):
        raise FactspanError(
            "This takes a list of questions, and as many answers if any; use `lifetime` for one."
        )
    texts = [checked(question) for question in questions]
    given = [
        None if a is None else one_line(str(a)[:200])
        for a in ([None] * len(texts) if answers is None else answers)
    ]
    return list(_model(profile).predict(texts, given))


def lifetime(
    question: str,
    answer: str | None = None,
    *,
    since: dates.DateLike | None = None,
    as_of: dates.DateLike | None = None,
    profile: profiles.ProfileLike | None = None,
) -> Lifetime:
    """How long the answer will last. `since` is when it began to hold, and `as_of` when it last did."""
    age = None if since is None else (dates.clock(as_of) - dates.parse(since).first).days
    if age is not None and age < 0:
        raise FactspanError(f"The answer starts ({since}) after the day asked about; correct one of them.")
    [life] = lifetimes([question], [answer], profile=profile)
    return life if age is None else life.given_age(age)


def route(
    question: str,
    cutoff: dates.DateLike,
    as_of: dates.DateLike | None = None,
    confidence: float | None = None,
    *,
    policy: str | Policy | None = None,
    profile: profiles.ProfileLike | None = None,
) -> Route:
    """Should a model trained up to `cutoff` search? `confidence` is its own in its answer, if known."""
    if confidence is not None and not 0 <= confidence <= 1:
        raise FactspanError(f"The confidence {confidence} is not a chance; give one from 0 to 1.")
    settings = _profile(profile).router
    chosen = named_policy(policy or settings.policy, settings.trust)
    gap = dates.clock(as_of) - dates.clock(cutoff)
    p_changed = lifetime(question, profile=profile).p_changed(abs(gap))
    return choose_route(chosen, confidence, p_changed, too_new=gap.days < 0)


def rerank(
    question: str,
    documents: Iterable[Mapping[str, Any]],
    as_of: dates.DateLike | None = None,
    *,
    profile: profiles.ProfileLike | None = None,
) -> list[dict[str, Any]]:
    """The documents, best first, each with `adjusted`: its score times the chance that it still holds.

    Documents dated after `as_of` are left out. One without a date counts as very old, never as new.
    """
    day = dates.clock(as_of)
    aged = []
    for number, document in enumerate(documents, start=1):
        with located(f"Document {number}"):
            if not isinstance(document, Mapping):
                raise FactspanError('it is not a mapping; give {"text": ..., "date": ..., "score": ...}.')
            row = Row(document)
            written = row.get("date")
            age = math.inf if written is None else (day - dates.clock(written)).days
            if age >= 0:
                aged.append((document, _score(row), age))
    life = lifetime(question, profile=profile)
    scored = [(score * life.survival(age), -age, score, document) for document, score, age in aged]
    scored.sort(key=lambda entry: entry[:3], reverse=True)
    return [{**document, "adjusted": value} for value, _, _, document in scored]


def _score(row: Row) -> float:
    value = row.get("score")
    try:
        if 0 <= (score := 1.0 if value is None else float(value)) < math.inf:
            return score
    except (TypeError, ValueError):
        pass
    raise FactspanError(f"the score {value!r} cannot be discounted; give zero or more (a logit's sigmoid).")
