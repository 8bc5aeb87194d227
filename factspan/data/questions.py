"""Questions, typed or from a file."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

from factspan import dates
from factspan.data.rows import Row, read_rows
from factspan.errors import FactspanError
from factspan.text import WORD, one_line

T = TypeVar("T")
MAX_QUESTION = 1000
"""Characters."""


@dataclass(frozen=True)
class Question:
    text: str
    as_of: date
    answers: tuple[str, ...] = ()
    stale_answers: tuple[str, ...] = ()
    """Answers that were once right."""
    changed: bool | None = None
    """Whether the answer differs between the snapshots, for reports."""


QuestionLike = str | Mapping[str, Any] | Question


def checked(text: object) -> str:
    """A question's text on one line, or the reason why it cannot be asked."""
    if not isinstance(text, str):
        raise FactspanError(f"A question cannot be a {type(text).__name__}; give it as a string.")
    if len(text) > MAX_QUESTION:
        raise FactspanError(f"The question is over {MAX_QUESTION:,} characters; shorten it.")
    if not WORD.search(text):
        raise FactspanError('The question is empty; ask one such as "who leads the United Nations".')
    return one_line(text)


def as_question(value: QuestionLike, as_of: date) -> Question:
    """`as_of` applies unless the question has its own."""
    if isinstance(value, Question):
        return replace(value, text=checked(value.text))
    if isinstance(value, Mapping):
        return _unlabelled(Row(value), as_of)
    return Question(checked(value), as_of)


def _text(row: Row) -> str:
    if not row.has("question"):
        raise FactspanError('the row has no "question"; add one or delete the row.')
    return checked(row.text("question"))


def _unlabelled(row: Row, as_of: date) -> Question:
    own = row.get("as_of", "as_of_date")
    if own is not None:
        as_of = dates.clock(own if dates.is_today(own) else row.date(own))
    return Question(_text(row), as_of)


def _labelled(row: Row, as_of: date) -> Question:
    question = _unlabelled(row, as_of)
    if not row.has("answers", "answer"):
        raise FactspanError('the row has no "answers"; list them, or give [] if there is none.')
    flag = str(row.get("changed")).strip().lower()
    changed = True if flag in ("true", "1", "yes") else False if flag in ("false", "0", "no") else None
    return Question(
        question.text, question.as_of, row.texts("answers", "answer"), row.texts("stale_answers"), changed
    )


def read_questions(
    path: Path, as_of: date, *, labelled: bool = False, date_order: str | None = None
) -> list[Question]:
    convert = _labelled if labelled else _unlabelled
    return _read(path, lambda row: convert(row, as_of), dates.as_order(date_order))


def read_with_answers(path: Path) -> list[tuple[str, str | None]]:
    """Each question with its `answer`, if it has one."""
    return _read(path, lambda row: (_text(row), next(iter(row.texts("answer")), None)))


def _read(path: Path, convert: Callable[[Row], T], order: dates.Order | None = None) -> list[T]:
    if not (rows := list(read_rows(path, convert, ["question"], order))):
        raise FactspanError(f'{path} has no questions; put one {{"question": ...}} on each line.')
    return rows
