"""Stage 6: order the candidates by confidence discounted for age."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

from factspan.duration.lifetime import Lifetime
from factspan.qa.candidates import Candidate
from factspan.text import normalise, words

Rerank = Callable[[Sequence[Candidate], Lifetime, float], list[Candidate]]
"""Candidates with `adjusted` set, best first. The last argument is the c below which we abstain."""

CREDIBLE, PLAUSIBLE, CONFIDENT = 0.15, 0.25, 0.5
"""The c from which a reading counts against its own document's past, casts doubt on older documents, and
puts them out of date."""
MENTION = 0.4
"""What is left of an answer that is merely named, beside one that is said to hold still."""
HISTORY = 0.5
"""How much of the time since a narrated event counts as age: had the fact changed, the story might say."""
DOUBT = 0.5
"""How much of a rival's confidence counts against an answer that it has reason to displace."""
SUPPORT = 0.5
"""How much of its confidence an independent source lends: the same reader makes the same mistakes."""
NEAR_COPY = 0.7
"""The share of words that two passages have in common when one is a copy."""


def lifetime_on(day: date, candidate: Candidate, lifetime: Lifetime) -> Lifetime:
    """The lifetime of a candidate that is true on `day`, using its stated start if it has one."""
    return lifetime.given_age((day - candidate.since.first).days) if candidate.since else lifetime


def adjusted(candidate: Candidate, lifetime: Lifetime) -> float:
    """Confidence that the answer was right when written and has not changed since."""
    return candidate.confidence * lifetime.survival(candidate.gap)


def argmax(candidates: Sequence[Candidate], lifetime: Lifetime, weak: float) -> list[Candidate]:
    """Zhang and Choi's: the highest c * S(age) wins."""
    return _ranked([replace(c, adjusted=adjusted(c, lifetime)) for c in candidates])


def pooled(candidates: Sequence[Candidate], lifetime: Lifetime, weak: float) -> list[Candidate]:
    """Agreeing candidates support each other, and evidence nearer to the time asked about overrules."""
    candidates = [
        replace(c, confidence=c.confidence * lifetime.survival(HISTORY * c.lag)) for c in candidates
    ]
    aged = [
        replace(c, adjusted=adjusted(c, lifetime_on(c.date.day, c, lifetime)) * (not c.premature))
        for c in candidates
    ]
    strong = [c for c in aged if c.confidence >= CREDIBLE and not c.premature and not c.withdrawn]
    groups: dict[str, list[Candidate]] = {}
    for candidate in aged:
        groups.setdefault(normalise(candidate.answer), []).append(
            _vindicated(_challenged(candidate, strong), strong)
        )
    ranked = _ranked([c for group in groups.values() for c in _supported(group, strong)])

    # Good evidence, however old, is a better answer than a fresh guess or a withdrawn page.
    if ranked and ((top := ranked[0]).withdrawn or top.confidence < (PLAUSIBLE if top.evidence else weak)):
        standing = (c for c in ranked if c.confidence >= weak and not (c.premature or c.replaced))
        if better := next((c for c in standing if top.withdrawn or c.distance > top.distance), None):
            ranked = [better, *(c for c in ranked if c is not better)]
    return ranked


RERANKS: dict[str, Rerank] = {"pooled": pooled, "argmax": argmax}


def _ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(
        candidates, key=lambda c: (c.adjusted, not c.premature, -c.distance, c.confidence), reverse=True
    )


def _challenged(candidate: Candidate, strong: Sequence[Candidate]) -> Candidate:
    """The candidate, lowered by the rival that tells most against it."""
    lowest = candidate.adjusted
    for rival in strong:
        if normalise(rival.answer) == normalise(candidate.answer):
            continue
        if _overrules(rival, candidate):
            lowest = min(lowest, min(candidate.adjusted, rival.adjusted) * (1 - rival.confidence))
        elif _is_ongoing_against_mention(rival, candidate):
            lowest = min(lowest, candidate.adjusted * MENTION)
        elif _contradicts_later(rival, candidate, PLAUSIBLE):
            lowest = min(lowest, candidate.adjusted * (1 - DOUBT * rival.confidence))
    return replace(candidate, adjusted=lowest)


def _vindicated(candidate: Candidate, strong: Sequence[Candidate]) -> Candidate:
    """c is low beside a close rival of the same date. What that rival loses as a mention comes back."""
    mentions = [
        r.adjusted for r in strong if r.date == candidate.date and _is_ongoing_against_mention(candidate, r)
    ]
    if candidate.confidence < CREDIBLE or candidate.premature or not mentions:
        return candidate
    regained = (1 - MENTION) * max(mentions) * (1 - candidate.confidence) / candidate.confidence
    return replace(candidate, adjusted=candidate.adjusted * (1 + regained))


def _overrules(rival: Candidate, old: Candidate) -> bool:
    """A later version of the same document, or an answer that began after the old one was written."""
    if not rival.evidence or rival.distance >= old.distance:
        return False
    # Asked about the past, it is the earlier version that overrules.
    revised = old.replaced or rival.date.day < old.date.day
    if revised and old.evidence and old.evidence.id == rival.evidence.id:
        return True
    began_later = rival.since is not None and rival.since.first > old.date.day
    return began_later and _contradicts_later(rival, old)


def _contradicts_later(rival: Candidate, old: Candidate, least: float = CONFIDENT) -> bool:
    newer = rival.evidence is not None and rival.distance < old.distance
    return newer and rival.confidence >= least and _differ(rival, old)


def _is_ongoing_against_mention(rival: Candidate, other: Candidate) -> bool:
    """ "X, since 2020" says that X still holds; a passage that only names Y may be telling history."""
    return (
        bool(rival.since) and not other.since and rival.distance <= other.distance and _differ(rival, other)
    )


def _differ(one: Candidate, other: Candidate) -> bool:
    """ "1822" and "24 May 1822" do not."""
    mine, theirs = (set(normalise(c.answer).split()) for c in (one, other))
    return not (mine <= theirs or theirs <= mine)


def _supported(group: Sequence[Candidate], strong: Sequence[Candidate]) -> list[Candidate]:
    """One answer's candidates. Its newest good source speaks for it, and carries their joint confidence."""
    best, *others = _ranked(group)
    counted = [best]
    for other in others:
        outdated = any(_contradicts_later(rival, other) for rival in strong)
        if not (outdated or other.withdrawn or any(_same_source(other, c) for c in counted)):
            counted.append(other)
    joint = 1 - (1 - best.adjusted) * math.prod(1 - SUPPORT * c.adjusted for c in counted[1:])
    good = [
        c
        for c in group
        if c.confidence >= min(best.confidence, CONFIDENT) and c.evidence and not (c.withdrawn or c.premature)
    ]
    speaker = max(good, key=lambda c: (-c.distance, c.adjusted), default=best)
    # The others fall a hair behind, so that the speaker wins a tie.
    return [
        replace(c, adjusted=max(joint, best.adjusted) if c is speaker else c.adjusted * (1 - 1e-9))
        for c in group
    ]


def _same_source(one: Candidate, other: Candidate) -> bool:
    if not (one.evidence and other.evidence):
        return False
    mine, theirs = set(words(one.evidence.text)), set(words(other.evidence.text))
    return one.evidence.id == other.evidence.id or len(mine & theirs) >= NEAR_COPY * len(mine | theirs)
