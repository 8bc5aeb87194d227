"""Whether a passage is about something other than what the question names."""

from __future__ import annotations

import re
from collections.abc import Iterable

from factspan.text import words

ELSEWHERE = 0.5
"""What is left of c for such a passage. Readers take Nigeria's capital for Niger's, and are sure of it."""


def about_another(question: str, passage: str, titles: Iterable[str]) -> bool:
    """The question names one of the documents that search found, and the passage never mentions it."""
    asked, said = (f" {' '.join(words(text))} " for text in (question, passage))
    named = {name for title in titles if f" {(name := ' '.join(words(title.partition(' (')[0])))} " in asked}
    longest = [name for name in named if not any(f" {name} " in f" {other} " for other in named - {name})]
    if not longest or any(f" {name} " in said for name in longest):
        return False
    from factspan.generation.english import is_ordinary  # its dictionary is seldom needed

    # A page called "Expenses" is a topic, which other pages may speak of in other words.
    proper = [word for name in longest for word in name.split() if word.isalpha() and not is_ordinary(word)]
    return bool(proper) and not re.search(rf" (?:{'|'.join(proper)})(?:n|an|ian|ese|i|s)? ", said)
