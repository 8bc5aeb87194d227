"""Word's .docx."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import mammoth

from factspan import dates
from factspan.data.files import File
from factspan.data.pages.markup import outlined, parsed
from factspan.data.pages.outline import MAX_BINARY, Page
from factspan.errors import FactspanError

MAX_XML = 50_000_000
"""Bytes; a thousand pages have about ten million."""

_STYLES = """
p[style-name='Title'] => h1[data-title='']:fresh
p[style-name^='toc'] => !
p[style-name^='Contents'] => !
"""
_TEMPLATE_STAMP = "2013-12-23T23:15"
"""python-docx gives this to every file that it makes."""
_FIRST_DOCX = "1997"


def read(file: File, order: dates.Order | None) -> Page:
    content = file.content(MAX_BINARY)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise FactspanError("it has a password, or Word's old format; save it as .docx without a password.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as package:
            if (
                sum(
                    p.file_size
                    for p in package.infolist()
                    if "/media/" not in p.filename and "/embeddings/" not in p.filename
                )
                > MAX_XML
            ):
                raise FactspanError(
                    f"it unpacks to over {MAX_XML // 10**6} MB of text; split it into several files."
                )
            saved = list(_saved(package))
        html = mammoth.convert_to_html(
            io.BytesIO(content),
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=lambda _: [],
        ).value
    except FactspanError:
        raise
    except Exception as error:  # a damaged file can fail anywhere in the parser
        raise FactspanError(
            f"it is not a sound Word file ({error}); open it in Word and save it again."
        ) from None
    soup = parsed(html)
    for mark in soup.select("sup > a[href^='#footnote'], sup > a[href^='#endnote'], a[href*='note-ref-']"):
        mark.extract()
    page = outlined(soup).page(order)
    return replace(page, touched=max(filter(None, [page.touched, *saved]), default=None))


def _saved(package: zipfile.ZipFile) -> Iterator[dates.When]:
    """When it was made and last saved, unless a template says so and not the program that wrote the text."""
    with suppress(KeyError):
        core = package.read("docProps/core.xml").decode(errors="replace")
        for stamp in re.findall(r":(?:created|modified)\b[^<>]*>\s*(\d{4}-\d\d-\d\d[^<]*)<", core):
            if stamp >= _FIRST_DOCX and not stamp.startswith(_TEMPLATE_STAMP):
                yield dates.parse(stamp)
