"""Cleaning and comparing short texts."""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator

WORD = re.compile(r"\w+")
FUNCTION_WORDS = frozenset(
    """a about an and are as at be been being by can did do does for from had has have he her his how i in is
    it its many me much my of on or our she that the their there they this to was we were what when where
    which who whom whose why will with you your""".split()  # noqa: SIM905
)
NUMBER_WORDS = {
    **{word: n for n, word in enumerate("one two three four five six seven eight nine ten".split(), 1)},  # noqa: SIM905
    "eleven": 11,
    "twelve": 12,
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
}
_PUNCTUATION = str.maketrans("", "", string.punctuation)


def clean(text: str) -> str:
    """Composed Unicode, without the control characters and lone surrogates that terminals act on."""
    plain = re.sub(r"\x1b\[[0-9;]*m", "", text)
    return unicodedata.normalize("NFC", re.sub("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff]", " ", plain))


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def normalise(answer: str) -> str:
    """The form in which open-domain QA compares answers: lower case, no punctuation or articles."""
    bare = unicodedata.normalize("NFD", answer).lower().translate(_PUNCTUATION)
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", bare).split())


def exact_match(answer: str, answers: Iterable[str]) -> bool:
    mine = normalise(answer)
    return bool(answer) and any(mine == normalise(other) for other in answers)


def words(text: str) -> list[str]:
    return WORD.findall(text.lower())


def recase(text: str, source: str) -> str:
    """Give lower-case words the capitals that `source` always gives them."""
    seen = WORD.findall(source)
    lower = {word for word in seen if word.islower()} | FUNCTION_WORDS
    cased = {word.lower(): word for word in reversed(seen) if word.lower() not in lower}
    return WORD.sub(lambda word: cased.get(word[0], word[0]), text)


def packed(pieces: Iterable[str], size: int) -> Iterator[str]:
    """The pieces in order, joined into as few texts of up to `size` characters as they allow."""
    text = ""
    for piece in pieces:
        if text and len(text) + len(piece) >= size:
            yield text
            text = ""
        text = f"{text} {piece}" if text else piece
    yield text


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
