"""A document, whatever it was read from."""

from dataclasses import dataclass

from factspan.dates import When


@dataclass(frozen=True)
class Document:
    """A whole document, or one part or dated version of it."""

    key: str
    title: str
    text: str
    date: When | None = None
    precut: bool = False
    """It is one passage already, as a row of DPR's file is, and is not cut again."""
