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
    series: str = ""
    """The name of its file without the digits, which that file's other versions share."""

    @property
    def identity(self) -> str:
        """Unrelated files both count their rows from 1, so a number names a document only with its title,
        or else within its series."""
        return f"{self.key} {self.title or self.series}" if self.key.isdigit() else self.key
