"""Capitals for a question typed without them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from difflib import get_close_matches

from factspan.generation.english import ASKING, AUXILIARIES, GRAMMAR, PREPOSITIONS, is_ordinary
from factspan.text import WORD, capitalised

_LONGEST_NAME = 6
_OPENS_A_SENTENCE = re.compile(r"(?:^|[.!?:;\n])\W*(\w)")


def spellings(vocabulary: Mapping[str, int]) -> dict[str, str]:
    """Each whole word's commonest spelling: SentencePiece numbers its pieces by frequency."""
    pieces = sorted(vocabulary, key=vocabulary.__getitem__, reverse=True)
    return {piece[1:].lower(): piece[1:] for piece in pieces if piece.startswith("\u2581")}


def cased(question: str, title: str, passage: str, usual: Mapping[str, str]) -> str:
    """Names take the evidence's capitals, or else their `usual` ones. What the asker capitalised is kept."""
    typed = WORD.findall(question)
    lower = [word.lower() for word in typed]
    phrases = _phrases(title, passage, set(lower))
    chosen: list[str] = []
    while (start := len(chosen)) < len(typed):
        runs = (
            tuple(lower[start:end]) for end in range(min(len(typed), start + 2 * _LONGEST_NAME), start, -1)
        )
        found = next((phrases[run] for run in runs if run in phrases), None)
        chosen += (
            found if found and len(found) > 1 else [_word(lower[start], found[0] if found else None, usual)]
        )
    merged = [new if old.islower() else old for old, new in zip(typed, chosen, strict=True)]
    if merged and (lower[0] in ASKING | AUXILIARIES | PREPOSITIONS or lower[0] in ("the", "name")):
        merged[0] = lower[0]
    words = iter(merged)
    text = WORD.sub(lambda _: next(words), question)
    # An address or a file's name is spelled as it was typed.
    pairs = zip(question.split(" "), text.split(" "), strict=True)
    text = " ".join(old if re.search(r"@|\w[./_]\w\w", old) else new for old, new in pairs)
    return re.sub(r"(?<=\bthe )us\b|\b[uU]\.[sk]\b|\bi\b(?![-.])", lambda match: match[0].upper(), text)


def _word(word: str, seen: str | None, usual: Mapping[str, str]) -> str:
    common = usual.get(word)
    if not word.isalpha() or word in GRAMMAR:
        return seen if seen and word not in GRAMMAR else word
    if seen and seen.isupper() and len(word) > 4:  # a heading, or a surname in capitals
        seen = None
    if seen or is_ordinary(word):
        return seen or word
    return common or (
        capitalised(word) if re.search("[aeiouy]", word) or not word.isascii() else word.upper()
    )


def _phrases(title: str, passage: str, wanted: set[str]) -> dict[tuple[str, ...], list[str]]:
    """How the evidence writes the names, and the single words, that are made of `wanted` words."""
    openings = {match.start(1) for match in _OPENS_A_SENTENCE.finditer(passage)}
    tokens = [(match[0], match.start() in openings) for match in WORD.finditer(passage)]
    plain = {word for word, _ in tokens if word.islower()}
    phrases: dict[tuple[str, ...], list[str]] = {}
    for start, (first, opens) in enumerate(tokens):
        if first.lower() in GRAMMAR or first.lower() not in wanted:
            continue
        # One ordinary word proves little by a capital: "the Capital Region" makes no name of "capital".
        neighbours = [word for word, _ in tokens[max(start - 1, 0) : start] + tokens[start + 1 : start + 2]]
        alone = not opens and all(word.islower() or word.lower() in GRAMMAR for word in neighbours)
        if first.lower() in plain or alone or not is_ordinary(first.lower()):
            phrases.setdefault((first.lower(),), [first.lower() if first.lower() in plain else first])
        run = [first]
        for word, breaks in tokens[start + 1 : start + _LONGEST_NAME]:
            if first.islower() or breaks or word.lower() not in wanted:
                break
            run.append(word)
            if not word.islower() and word.lower() not in GRAMMAR:
                spelled = [w.capitalize() if w.isupper() and len(w) > 4 else w for w in run]
                phrases.setdefault(tuple(w.lower() for w in run), spelled)
    name = WORD.findall(re.sub(r" \(.*", "", title))
    key = tuple(word.lower() for word in name)
    # "Annual leave" is a heading, and no name; nor is a title that the passage writes in lower case.
    named = name and not title.isupper() and (len(name) == 1 or not name[-1].islower())
    if named and not re.search(rf"\b{'[^.]'.join(key)}\b", passage):
        phrases[key] = name
    for word in name:
        if not is_ordinary(word.lower()):
            phrases.setdefault((word.lower(),), [word])
    return phrases


def as_evidence_writes(statement: str, question: str, passage: str) -> str:
    """Undo the capitals that the model gave to a phrase which the question and the passage have without."""

    def plain(match: re.Match[str]) -> str:
        lower = rf"\b{match[0].lower()}\b"
        return match[0].lower() if re.search(lower, question) and re.search(lower, passage) else match[0]

    return re.sub(r"(?<= )[A-Z][\w-]*(?: [A-Z][\w-]*)*", plain, statement)


def respelled(statement: str, question: str) -> str:
    """Mend the rare words that the model copied badly: its vocabulary lacks many accented letters."""
    asked = {word.lower(): word for word in WORD.findall(question)}

    def mended(match: re.Match[str]) -> str:
        word = match[0].lower()
        if word in asked or is_ordinary(word) or not word.isalpha():
            return match[0]
        return next((asked[near] for near in get_close_matches(word, asked, 1, 0.75)), match[0])

    return WORD.sub(mended, statement)
