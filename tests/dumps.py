"""Small MediaWiki dumps and DPR files."""

import bz2
import csv
import io
from xml.sax.saxutils import escape

HEADER = b'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">\n<siteinfo></siteinfo>\n'


def page(title, *revisions, namespace=0, extra=""):
    """Each revision is a day and a text."""
    history = "".join(
        f"<revision><timestamp>{day}T23:59:59Z</timestamp><text>{escape(text)}</text></revision>\n"
        for day, text in revisions
    )
    return f"<page>\n<title>{escape(title)}</title><ns>{namespace}</ns>{extra}\n{history}</page>\n".encode()


def dump(pages):
    return HEADER + b"".join(pages) + b"</mediawiki>\n"


def multistream(pages, each=3):
    streams = [b"".join(pages[start : start + each]) for start in range(0, len(pages), each)]
    return b"".join(map(bz2.compress, [HEADER, *streams, b"</mediawiki>\n"]))


def dpr(rows):
    """From titles and texts."""
    text = io.StringIO()
    numbered = [(number, passage, title) for number, (title, passage) in enumerate(rows, 1)]
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows([("id", "text", "title"), *numbered])
    return text.getvalue().encode()
