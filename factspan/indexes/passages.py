"""Cutting documents into passages, so that an edit to one paragraph moves no other passage."""

import re
from collections.abc import Iterator

MAX_CHARACTERS = 700
"""About 110 words of English."""
_HEADING_CHARACTERS = 80
# A full stop after an initial or a short title ("Philip T. Reeker", "St. Lucia") ends no sentence.
_SENTENCE_END = re.compile(r"(?<=[.!?;])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.) ")


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def cut(text: str) -> Iterator[str]:
    """A passage for each paragraph, or several for a long one. A heading joins what follows it."""
    heading = ""
    for block in re.split(r"\n[^\S\n]*\n", text):
        if not (paragraph := " ".join(block.split())):
            continue
        is_heading = len(paragraph) <= _HEADING_CHARACTERS and paragraph[-1] not in ".!?"
        paragraph = f"{heading.removesuffix(':')}: {paragraph}" if heading else paragraph
        heading = paragraph if is_heading and len(paragraph) <= 2 * _HEADING_CHARACTERS else ""
        if not heading:
            yield from _packed(paragraph)
    if heading:
        yield heading


def _packed(paragraph: str) -> Iterator[str]:
    passage = ""
    for sentence in sentences(paragraph):
        for piece in _wrapped(sentence):
            if passage and len(passage) + len(piece) >= MAX_CHARACTERS:
                yield passage
                passage = ""
            passage = f"{passage} {piece}" if passage else piece
    yield passage


def _wrapped(sentence: str) -> list[str]:
    """Pieces that fit a passage, broken at spaces where there are any."""
    if len(sentence) <= MAX_CHARACTERS:
        return [sentence]
    return re.findall(rf"\S(?:.{{0,{MAX_CHARACTERS - 1}}}(?= |$)|\S{{{MAX_CHARACTERS - 1}}})", sentence)
