import bz2
import gzip
import io
import lzma
from datetime import datetime

import pytest
from samples import confluence_page, pdf_handbook, read, word_handbook, write_files, zipped

from factspan import FactspanError

MARKDOWN = """# Staff handbook

- [Leave](#leave)

## Leave {#leave}

It is ~~not~~ **paid** in [full](pay.md).

| Grade | Days | Notice |
|---|---|---|
| Junior | 25 | 4 weeks |
| Senior | 30 | 8 weeks |

## Claims

You need:

* a receipt
* a form
"""
HTML = """<title>Site</title><header>Ashby</header><nav>Home</nav><script>x</script><h1>Staff handbook</h1>
<h2>Leave</h2><div>It is <del>not</del> p<b>ai</b>d
in full.<!-- for now --></div><table><tr><td><b>Grade</b><td><b>Days</b><td><b>Notice</b>
<tr><td>Junior<td><p>25<td>4 weeks<tr><td>Senior<td>30<td>8 weeks</table>
<p><strong>Claims</strong></p><p>You need:<ul><li>a receipt<li>a form</ul><footer>Copyright 2015</footer>"""
TEXT = """Staff handbook\r\n==============\r\n
Leave\n-----\n\nIt is paid\nin full.\n
Grade   Days  Notice\nJunior  25    4 weeks\nSenior  30    8 weeks\n
Claims\n------\nYou need:\n- a receipt\n- a form"""
PASSAGES = [
    "Leave: It is paid in full.",
    "Leave: Grade: Junior; Days: 25; Notice: 4 weeks.",
    "Leave: Grade: Senior; Days: 30; Notice: 8 weeks.",
    "Claims: You need: a receipt; a form.",
]
FORMATS = {
    "a.md": lambda: MARKDOWN,
    "a.MD.GZ": lambda: gzip.compress(MARKDOWN.encode("utf-16")),
    "a.txt.xz": lambda: lzma.compress(TEXT.encode("utf-8-sig")),
    "a.htm": lambda: HTML.replace("<p><strong>Claims</strong></p>", "<h2>Claims</h2>"),
    "a.docx": word_handbook,
    "a.PDF": pdf_handbook,
    "unruled.pdf.bz2": lambda: bz2.compress(pdf_handbook(ruled=False)),
}


@pytest.fixture
def page(tmp_path):
    def page(name, content, **options):
        [document], _ = read(write_files(tmp_path, {name: content}) / name, **options)
        return document

    return page


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_passages_and_invents_no_date(page, name):
    assert page(name, FORMATS[name]()) == (name, "Staff handbook", None, PASSAGES)


def test_a_bold_line_is_a_heading(page):
    assert page("a.html", HTML)[3][-1] == "Leave: Claims: You need: a receipt; a form."


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ("<tr><th>Owner<td>Ann<tr><th>Budget<td>500", ["Owner: Ann.", "Budget: 500."]),
        ("<tr><th><th><tr><td>Owner<td>Ann", ["Owner: Ann."]),
        ("<tr><th>Team<tr><td>Ops<tr><td>Sales", ["Team: Ops.", "Team: Sales."]),
        ("<tr><td>Hotel<td>$140<tr><td>Dinner<td>$35", ["Hotel: $140.", "Dinner: $35."]),
        (
            "<tr><th rowspan=2>City<th colspan=2>Limit<tr><th>Hotel<th>Meal"
            "<tr><td>Oslo<td rowspan=2>140<td>35<tr><td>Rome<td>",
            ["City: Oslo; Limit Hotel: 140; Limit Meal: 35.", "City: Rome; Limit Hotel: 140."],
        ),
        ("<caption>Limits</caption><tr><th><th>2021<tr><td>Hotel<td>140", ["Limits: Hotel; 2021: 140."]),
        (
            "<tr><td><h2>Pay</h2><p>It is monthly.</p><td><p>Ask Bo.</p>",
            ["Pay: It is monthly.", "Pay: Ask Bo."],
        ),
    ],
)
def test_tables(page, table, rows):
    assert page("a.html", f"<h1>T</h1><table>{table}</table>")[3] == rows


def test_list_items_keep_what_introduces_them(page):
    text = "Read this. Deputies are:\n\n- In Oslo\n  - Ann Lee, since May\n- Bo stands in for everyone else"
    assert page("a.md", text)[3] == [
        "Read this.",
        "Deputies are: In Oslo: Ann Lee, since May.",
        "Deputies are: Bo stands in for everyone else.",
    ]


def test_a_confluence_page_has_its_own_date_and_no_navigation_or_comments(page):
    content = confluence_page("Café", "<p>It opens at 8.</p>", "Feb 20, 2021", "Nov 26, 2023")
    assert page("1.html", content)[1:] == ("Café", "2021-02-20", ["It opens at 8."])
    assert page("1.html", content.encode("cp1252"))[1] == "Café"
    assert page("1.html", content.replace("Feb 20, 2021", "20 lut 2021"))[2] == "2021"


@pytest.mark.parametrize(
    ("name", "content", "date"),
    [
        ("a-2018-01-01.md", "---\ndate: 2019-01-01\nlastmod: 2021-02\npublished: true\n---\nX.", "2021-02"),
        ("a.md", "+++\ndate = 2021-02-20T10:00:00Z\n+++\nX.", "2021-02-20"),
        ("a.md", "---\nlast_update:\n  date: 2/20/2021\n  author: Bo\n---\nX.", "2021-02-20"),
        ("a.md", "---\ndate: 03/04/2021\n---\nIt ends on 25/12/2022.", "2021-04-03"),
        ("a.md", "X.\n\n*Last updated: March 2021*", "2021-03"),
        ("a.md", "The plant opened on 3 March 2001.\n\n" * 7 + "Updated 2005", None),
        ("a.html", '<meta property="article:modified_time" content="2021-02-20T10:00Z"><p>X.', "2021-02-20"),
        ("a.html", '<meta name="date" content="2015"><meta name="dcterms.modified" content="hier">X.', None),
        ("a.html", '<script type="application/ld+json">{"datePublished": "2020-05"}</script>X.', "2020-05"),
        ("a.html", "<p>X.<footer><ul><li>This page was last edited on 3 May 2020, at 10:00.", "2020-05-03"),
        ("a.html", '<p>It opened on <time datetime="2001-03-03">that day</time>.', None),
        ("notes_20210220.txt", "X.", "2021-02-20"),
        ("Handbook March 2021.txt", "X.", "2021-03"),
        ("policy-2019.txt", "X.", "2019"),
        ("policy-2024.txt", "X.", None),
        ("vision-2099.txt", "X.", None),
        ("Form_1040_65202101.txt", "X.", None),
    ],
)
def test_dates_keep_their_precision_and_are_not_guessed(page, name, content, date):
    assert page(name, content)[2] == date


def test_a_word_file_is_as_new_as_its_last_saving_or_its_name(page):
    content = word_handbook(modified=datetime(2020, 5, 6))
    assert (page("a.docx", content)[2], page("a-2022-01.docx", content)[2]) == ("2020-05-06", "2022-01")
    assert page("a.docx", content, ignore_dates=True)[2] is None


def test_a_pdf_s_stamp_counts_last_and_not_if_it_is_the_export_s(page):
    assert page("a.pdf", pdf_handbook(made=20200506))[2] == "2020-05-06"
    assert page("a-2019-01.pdf", pdf_handbook(made=20200506))[2] == "2019-01"
    assert page("a.pdf", pdf_handbook(made=20240530))[2] is None
    assert page("a.pdf", pdf_handbook(made=20260101))[2] is None


def drawn(*lines):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(content := io.BytesIO())
    canvas.rect(10, 10, 50, 50)
    for line in lines:
        canvas.drawString(*line)
    canvas.save()
    return content.getvalue()


def test_a_pdf_s_columns_are_read_one_after_the_other(page):
    left = [
        (50, 700, "An employee may ask, and every em-"),
        (50, 686, "ployee who works full-"),
        (50, 672, "time gets"),
    ]
    right = [(320, 700, "25 days."), (320, 660, "Pay is monthly.")]
    assert page("a.pdf", drawn(*left, *right))[3] == [
        "An employee may ask, and every employee who works full-time gets 25 days.",
        "Pay is monthly.",
    ]


FAULTS = {
    "scan.pdf": (drawn, "no text.*OCR"),
    "locked.pdf": (lambda: pdf_handbook(encrypt="secret"), "encrypted"),
    "cut.pdf": (lambda: pdf_handbook()[:900], "not a sound PDF"),
    "cut.docx": (lambda: word_handbook()[:900], "not a sound Word file"),
    "locked.docx": (lambda: b"\xd0\xcf\x11\xe0" * 9, "password"),
    "huge.docx": (lambda: zipped({"word/document.xml": b" " * 50_000_001}), "over 50 MB"),
    "huge.md": (lambda: b"a" * 20_000_001, "over 20 MB"),
    "old.txt": (lambda: "Café".encode("cp1252"), "not UTF-8"),
    "colon.md": (lambda: "---\ntitle: A: b\n---\nX.", "front matter"),
    "either.md": (lambda: "---\ndate: 03/04/2021\n---\nX.", "--date-order"),
    "03-04-2021.md": (lambda: "X.", "--date-order"),
    "deep.html": (lambda: "<div>" * 2000 + "X.", "nested too deeply"),
    "wide.html": (lambda: "<table>" + "<tr><td rowspan=999 colspan=999>a<td>b" * 9, "cells"),
    "a.pptx": (lambda: "X.", "unsupported type"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(page, name):
    make, cause = FAULTS[name]
    with pytest.raises(FactspanError, match=f"{name}.*{cause}"):
        page(name, make())
