"""Whether a statement says what its question asked, in the right tense, and nothing more."""

from __future__ import annotations

import re
from collections.abc import Iterator

from factspan.generation.english import (
    ARTICLES,
    ASKING,
    AUXILIARIES,
    BE,
    DO,
    GRAMMAR,
    PREPOSITIONS,
    forms,
    has_form,
    past_forms,
    word_set,
)

SLOT = "@"
"""The model writes this where the answer goes, so the answer is always given word for word."""

_FREE = ARTICLES | word_set("there that called located")
_NOW = re.compile(r"\bcurrently\b|\b(?:(?:right |as of )?(?:now|today)|at the moment|at present)$")
_KINDS = word_set("kind type sort name number")
_SHARES = word_set("percent percentage share fraction proportion")
_LINKS = {"how long": {"for"}, "how often": {"every"}}
_NUMBER = {"are": "is", "were": "was", "have": "has"}


def is_faithful(statement: str, question: str, answer: str = "", *, past: bool = False) -> bool:
    """The statement, which has one slot, must be the question's own words in their order.

    Only the opening phrase ("how many days") and the auxiliary may move, and only the verb may change.
    `past` asks for the past tense of a question in the present.
    """
    said, asked = _tokens(statement), _tokens(question)
    if asked[:1] == ["who"]:  # the date says "current" better; but a current account is not an account
        said, asked = ([word for word in words if word != "current"] for words in (said, asked))
    if said.count(SLOT) != 1 or SLOT in asked or len(said) < 2 or not asked:
        return False
    return any(
        _matches(bare, words, verb, set(_tokens(answer)), past)
        for words, verb in _tensed(asked, said, past)
        for bare in _without_link(said, asked)
    )


def in_present_tense(question: str) -> bool:
    """Whether old evidence changes the question's verb."""
    asked = _tokens(question)
    verb = _finite(asked)
    return verb is not None and bool(past_forms(asked[verb])) and not _scheduled(asked, verb)


def _tokens(text: str) -> list[str]:
    return re.findall(rf"\w+|{SLOT}", _NOW.sub("", text.lower()))


def _finite(asked: list[str]) -> int | None:
    """Where the question's own verb is, if that can be told without parsing it."""
    if asked[:1] == ["who"]:
        for i, word in enumerate(asked[1:3], 1):  # "who wrote", "who first wrote"
            if word in AUXILIARIES or has_form(word, "VBZ", "VBD"):
                return i
    for i, word in enumerate(asked):
        if word in AUXILIARIES:
            return i
        if i and (word in ("that", "who", "which", "when", "where") and asked[i - 1] not in PREPOSITIONS):
            break  # an auxiliary from here on belongs to a clause within the question
    return None


def _scheduled(asked: list[str], verb: int) -> bool:
    """Old evidence of when something comes out does not show that it came out."""
    return asked[0] == "when" and asked[verb] in ("do", "does")


def _tensed(asked: list[str], said: list[str], past: bool) -> Iterator[tuple[list[str], int | None]]:
    """The question's words in each way that its tense can be stated, and the place of its auxiliary."""

    def changed(i: int, options: tuple[str, ...]) -> list[list[str]]:
        return [[*asked[:i], option, *asked[i + 1 :]] for option in options]

    verb = _finite(asked)
    if verb is None:
        stated = bool(BE & set(said) - set(asked)) or any(has_form(word, "VBD") for word in asked)
        if not past or stated:
            yield asked, None
        for i, word in enumerate(asked if past else []):
            if i and asked[i - 1] not in {"many", "much", "which", *ARTICLES, *PREPOSITIONS}:  # not "peopled"
                yield from ((words, None) for words in changed(i, past_forms(word)))
        return
    past = past and not _scheduled(asked, verb)
    auxiliary = asked[verb]
    # "do" stays where it is the verb itself ("who does the voice"), or carries a "not".
    if auxiliary not in DO or said[0] == SLOT or {"not", "t"} & set(asked):
        yield from ((w, verb) for w in changed(verb, (past and past_forms(auxiliary)) or (auxiliary,)))
    if auxiliary in DO and said[0] != SLOT:  # "who did Spain beat" is not "@ beat Spain"
        tag = "VBD" if past or auxiliary == "did" else "VBZ" if auxiliary == "does" else "VB"
        for i in range(verb + 2, len(asked)):
            for words in changed(i, forms(asked[i], tag)):
                yield [*words[:verb], "", *words[verb + 1 :]], verb


def _matches(said: list[str], asked: list[str], verb: int | None, answer: set[str], past: bool) -> bool:
    said, asked = ([_NUMBER.get(word, word) for word in words] for words in (said, asked))
    slot = said.index(SLOT)
    movable, spare = _opening(asked, verb)
    fixed = [word for word in asked[len(movable) :] if word not in _FREE]
    # "The capital of what is Paris": a question word within the question stands where the answer goes.
    if not ASKING & set(movable) and (inner := [i for i, word in enumerate(fixed) if word in ASKING]):
        rest = fixed[inner[-1] :]
        phrase, spare = _opening(rest, None)
        ends = not set(rest[3:4]) - PREPOSITIONS
        if rest[0] != "how" and len(phrase) == 2 < len(rest) and ends and rest[2] not in GRAMMAR:
            phrase, spare = rest[:3], spare | set(rest[1:3])  # "starred in what television show"
        fixed[inner[-1] : inner[-1] + len(phrase)] = []
        movable += phrase
    if _leaves_a_stump(said[slot + 1 : slot + 2], asked, opens=slot == 0):
        return False
    left = iter(enumerate(said))
    kept = [next((i for i, word in left if word == wanted), None) for wanted in fixed]
    if None in kept:
        return False
    for i, word in enumerate(said):
        if i in kept or i == slot:
            continue
        if word in movable:
            movable.remove(word)
        elif word in BE:  # a bare phrase needs a verb, but "who killed" must not become "was killed"
            following = said[i + 1] if i + 1 < len(said) else SLOT
            wrong_tense = word != ("was" if past else "is") and not any(has_form(w, "VBD") for w in asked)
            second = BE & set(asked) and (verb is not None or following != SLOT or BE & set(asked[-2:]))
            if second or wrong_tense or (has_form(following, "VBN") and following not in _FREE):
                return False
        elif word not in _FREE:
            return False
    return all(word in spare or word in answer or word in _FREE for word in movable)


def _leaves_a_stump(following: list[str], asked: list[str], *, opens: bool) -> bool:
    """As in "Liberia of the following countries", where the answer replaces only part of its phrase."""
    if asked[0] not in ("what", "which") or len(asked) < 3 or asked[1] in _SHARES:
        return False
    noun = asked[1] not in AUXILIARIES and not has_form(asked[1], "VB", "VBZ", "VBD")
    return (following == ["of"] and "of" in asked[1:3]) or (opens and noun and following == asked[1:2])


def _without_link(said: list[str], asked: list[str]) -> Iterator[list[str]]:
    """The statement as it is, and less the word that leads up to its answer: "in @", "in the @"."""
    yield said
    links = _LINKS.get(" ".join(asked[:2]), set() if asked[0] in ("who", "how") else {"in", "on", "at"})
    slot = said.index(SLOT)
    yield from (said[:i] + said[i + 1 :] for i in range(max(slot - 2, 0), slot) if said[i] in links)


def _opening(asked: list[str], verb: int | None) -> tuple[list[str], set[str]]:
    """The words that may move, and those of them that a statement may leave out."""
    start = 1 if asked[0] in PREPOSITIONS else 0
    if not ASKING & set(asked[start : start + 1]):
        return (asked[:1], {"name"}) if asked[:2] == ["name", "the"] else ([], set())
    spare = {"", "many", "much", *ASKING, *asked[:start]}
    end = start + 1
    if asked[start] in ("what", "which", "how"):
        end += 2 * (
            asked[end : end + 1] != [] and asked[end] in _KINDS and asked[end + 1 : end + 2] == ["of"]
        )
        head = asked[end] if end < len(asked) else ""
        is_verb = head in AUXILIARIES or (verb is None and has_form(head, "VBZ", "VBD"))
        if not is_verb:  # "what year", "which country", "how long"
            end += 1
            spare |= set(asked[:end])
        if head in ("many", "much"):
            end += head == "many"
        elif verb == end + 1 and asked[start] != "how":  # "which cloud provider"
            spare.add(asked[end])
    if verb is not None:
        # "who killed Ann" keeps its verb in place; "who is the mayor" may become "the mayor is".
        end = verb + 1 if not asked[verb] or asked[verb] in AUXILIARIES else verb
        if [word for word in asked[end : end + 3] if word != "the"][:2] == ["name", "of"]:
            end, spare = asked.index("of", end) + 1, spare | {"name", "of"}
    return asked[:end], spare
