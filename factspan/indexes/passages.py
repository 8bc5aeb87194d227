"""Cutting documents into passages, so that an edit to one paragraph moves no other passage."""

import re
from collections.abc import Iterator
from itertools import pairwise

from factspan.text import packed

MAX_CHARACTERS = 700
"""About 110 words of English, without the headings."""
_HEADING_CHARACTERS = 80
# These look behind only after their first character, which `re` then finds several times faster.
_MARKED_HEADING = re.compile(r"(#(?:(?<=\A#)|(?<=\n\n#))#{0,5}) (\S.{0,199})$", re.M)
# A full stop after an initial or a short title ("Philip T. Reeker", "St. Lucia") ends no sentence.
_SENTENCE_END = re.compile(r" (?<=[.!?;] )(?<!\b[A-Z]\. )(?<!\b[A-Z][a-z]\. )")


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def cut(text: str) -> Iterator[str]:
    """A passage for each paragraph, or several for a long one.

    A heading marked as in Markdown opens every passage of its section. An unmarked one joins what follows it.
    """
    for headings, body in _sections(text):
        context = "".join(f"{heading.removesuffix(':')}: " for heading in headings)
        for paragraph in _paragraphs(body):
            parts = sentences(paragraph) if len(paragraph) > MAX_CHARACTERS else [paragraph]
            pieces = (piece for part in parts for piece in _wrapped(part))
            yield from (context + passage for passage in packed(pieces, MAX_CHARACTERS))


def _sections(text: str) -> Iterator[tuple[list[str], str]]:
    """Each section's text, after the nearest of the headings above it."""
    opening, *rest = _MARKED_HEADING.split(text)
    yield [], opening
    sections = [(len(rest[i]), " ".join(rest[i + 1].split()), rest[i + 2]) for i in range(0, len(rest), 3)]
    above: list[tuple[int, str]] = []
    for (level, heading, body), (next_level, _, _) in pairwise([*sections, (0, "", "")]):
        above = [(outer, name) for outer, name in above if outer < level]
        if body.strip() or next_level > level:
            above.append((level, heading))
        else:  # it heads nothing, so it is the text
            body = heading
        names = [name for _, name in above]
        while len(names) > 1 and len("".join(names)) > 2 * _HEADING_CHARACTERS:
            del names[0]
        yield names, body


def _paragraphs(text: str) -> Iterator[str]:
    heading = ""
    for block in re.split(r"\n[^\S\n]*\n", text):
        if not (paragraph := " ".join(block.split())):
            continue
        is_heading = len(paragraph) <= _HEADING_CHARACTERS and paragraph[-1] not in ".!?"
        paragraph = f"{heading.removesuffix(':')}: {paragraph}" if heading else paragraph
        heading = paragraph if is_heading and len(paragraph) <= 2 * _HEADING_CHARACTERS else ""
        if not heading:
            yield paragraph
    if heading:
        yield heading


def _wrapped(sentence: str) -> list[str]:
    """Pieces that fit a passage, broken at spaces where there are any."""
    if len(sentence) <= MAX_CHARACTERS:
        return [sentence]
    return re.findall(rf"\S(?:.{{0,{MAX_CHARACTERS - 1}}}(?= |$)|\S{{{MAX_CHARACTERS - 1}}})", sentence)
