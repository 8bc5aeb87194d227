"""Messages and progress bars on stderr. Both are silent unless the `factspan` logger is at INFO."""

import logging
import sys
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from tqdm import tqdm

log = logging.getLogger("factspan")

T = TypeVar("T")
BATCH = 256
"""Enough to sort into batches of even length, and few enough for the bar to move."""


def bar(description: str, total: int | None, unit: str, *, shown: bool = True) -> "tqdm[Any]":
    """A bar that appears once the work has taken a second, and is redrawn seldom in a log file."""
    terminal = sys.stderr.isatty()
    return tqdm(
        desc=description,
        total=total,
        unit=f" {unit}",
        delay=1,
        mininterval=0.1 if terminal else 10,
        leave=not terminal,
        disable=not (shown and log.isEnabledFor(logging.INFO)),
    )


def in_batches(items: Sequence[T], description: str, unit: str) -> Iterator[Sequence[T]]:
    with bar(description, len(items), unit, shown=len(items) > 1) as progress:
        for start in range(0, len(items), BATCH):
            yield (batch := items[start : start + BATCH])
            progress.update(len(batch))
