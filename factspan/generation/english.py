"""The little English grammar that the checks need."""

from __future__ import annotations

import re
from functools import lru_cache

import lemminflect

from factspan.text import FUNCTION_WORDS, WORD


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = word_set("a an the")
ASKING = word_set("who whom whose what which when where how")
DO = word_set("do does did")
BE = word_set("is are was were")
AUXILIARIES = DO | BE | word_set("am has have had can could will would shall should may might must")
PREPOSITIONS = word_set(
    """about above across after against along among around as at before behind below between by during for
    from in inside into near of off on onto over per since through to towards under until upon via with within
    without"""
)
GRAMMAR = (
    FUNCTION_WORDS
    | AUXILIARIES
    | PREPOSITIONS
    | word_set(
        """all also although another any anybody anyone anything because both but each either else every
        everybody everyone everything herself him himself if itself neither no nobody none nor not nothing
        other some somebody someone something such than them themselves then these those though unless versus
        whether while yet yourself s t d ll m re ve ain didn doesn don isn wasn aren"""
    )
)
"""Words of the closed classes, most of which the dictionary lacks."""


@lru_cache(maxsize=4096)
def classes(word: str) -> dict[str, tuple[str, ...]]:
    """The lemmas of a lower-case word, under NOUN, VERB and so on. A name has none."""
    return dict(lemminflect.getAllLemmas(word))


def is_ordinary(word: str) -> bool:
    return word in GRAMMAR or bool(classes(word))


@lru_cache(maxsize=4096)
def forms(word: str, tag: str) -> tuple[str, ...]:
    """A verb's forms under a Penn tag: VB is the bare one, VBZ "sings", VBD "sang" and VBN "sung"."""
    tables = [lemminflect.getAllInflections(lemma, "VERB") for lemma in classes(word).get("VERB", ())]
    same = "VBD" if tag == "VBN" else tag  # a regular verb's participle is not listed
    return tuple(form for table in tables for form in table.get(tag, table.get(same, ())))


def has_form(word: str, *tags: str) -> bool:
    return any(word in forms(word, tag) for tag in tags)


def past_forms(word: str) -> tuple[str, ...]:
    """Of a verb in the present tense; any other word has none."""
    if special := {"is": "was", "am": "was", "are": "were", "can": "could"}.get(word):
        return (special,)
    if word in AUXILIARIES - {"do", "does", "has", "have"} or has_form(word, "VBD"):  # "found", "saw"
        return ()
    lemmas = [lemma for lemma in classes(word).get("VERB", ()) if word in (lemma, *forms(lemma, "VBZ"))]
    return tuple(form for lemma in lemmas for form in lemminflect.getInflection(lemma, "VBD"))


def in_each_tense(text: str) -> list[str]:
    """The text as it is, then with each word in turn put in the past, if it could be a verb."""
    past = ((word, form) for word in WORD.finditer(text) for form in past_forms(word[0])[:1])
    return [text, *(text[: word.start()] + form + text[word.end() :] for word, form in past)]


_COURTESY = re.compile(
    r"^(?:(?:hey|hi|so|ok|please|(?:can|could) you|tell me|remind me|do you know|give me),? )+(?=\w)"
    r"|,? please$",
    re.I,
)
_CONTRACTED = re.compile(r"^(who|what|when|where)'?s\b( (?:been|won|got|had)\b)?", re.I)
_FRONTED = re.compile(
    rf"(in|from|between|during|as of)((?: (?!wh)[^\s,]+)+), ((?:\w+ )?(?:{'|'.join(sorted(ASKING))})\b.*)",
    re.I,
)
_OF_ONESELF = re.compile(
    r"^((?:who|when|where|(?:what|which|how)(?: \w+){0,5}) (?:(?:do|can|should|must|may)(?= i\b)"
    r"|(?:is|are)(?= my\b)))(.*)",
    re.I,
)


def tidied(question: str) -> str:
    """Question word first, without courtesies or contractions, and turned towards the one who asked."""
    text = " ".join(question.replace("\u2019", "'").split()).rstrip(" ?.!")
    text = _COURTESY.sub("", text.lower() if text.isupper() else text)
    text = re.sub(r" (?=(?:'s|n't)\b)", "", text)
    if match := _FRONTED.fullmatch(text):
        text = f"{match[3]} {match[1].lower()}{match[2]}"
    text = _CONTRACTED.sub(lambda m: f"{m[1]} has{m[2]}" if m[2] else f"{m[1]} is", text)
    text = re.sub(r"^(what (?:is|was) the \w+) like\b", r"\1", text, flags=re.I)
    if match := _OF_ONESELF.match(text):
        return match[1] + re.sub(r"\b[mM]y\b", "your", re.sub(r"\b(?:[iI]|me)\b(?![-.])", "you", match[2]))
    return text
