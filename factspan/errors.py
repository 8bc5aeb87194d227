"""The one error that users see."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager


class FactspanError(ValueError):
    """A mistake that the user can fix. The message is one sentence with the cause and the fix."""


def choice(what: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise FactspanError(f"{value!r} is not a known {what}; choose from {', '.join(choices)}.")
    return value


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where in a file or list the errors raised inside belong."""
    try:
        yield
    except FactspanError as error:
        raise FactspanError(f"{place}: {error}") from None
