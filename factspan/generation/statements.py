"""Statements from a question and its answer, by rule."""

from __future__ import annotations

import re

from factspan.text import capitalised

_PAST = {"is": "was", "are": "were"}
# "Who is the mayor" can be turned around; "who is she married to" or "who is running" cannot.
_COPULA = re.compile(r"(?:who|what) (is|are|was|were) ((?:the|our|my|your) .+)", re.I)
_DANGLING = re.compile(r"\b(?:by|to|for|of|in|on|with|from|about|at|as|\w+ed|\w+ing)$", re.I)


def by_rule(question: str, answer: str, *, past: bool = False) -> str:
    """Plain but always grammatical. There is no full stop, so that a date can follow."""
    question = question.rstrip(" ?.!")
    if (match := _COPULA.fullmatch(question)) and not _DANGLING.search(question):
        verb = match[1].lower()
        return f"{capitalised(match[2])} {_PAST.get(verb, verb) if past else verb} {answer}"
    return f'The answer to "{question}" {"was" if past else "is"} {answer}'
