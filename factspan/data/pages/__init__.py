"""Files that hold one document each. Every reader writes an `Outline`, and loads its library when used."""

from collections.abc import Callable
from importlib import import_module

from factspan.data.files import File
from factspan.data.pages.outline import Page
from factspan.dates import Order
from factspan.errors import FactspanError

READERS = {
    **dict.fromkeys([".md", ".markdown", ".mdx"], "markdown"),
    **dict.fromkeys([".txt", ".text", ".rst"], "plain"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".docx", ".docm"], "word"),
    ".pdf": "pdf",
}


def read_page(file: File, order: Order | None = None) -> Page:
    read: Callable[[File, Order | None], Page] = import_module(f"{__name__}.{READERS[file.suffix]}").read
    try:
        return read(file, order)
    except FactspanError as error:
        raise error if file.name in str(error) else FactspanError(f"{file.name}: {error}") from None
