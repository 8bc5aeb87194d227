import re
from datetime import date

import mwparserfromhell
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factspan.data.wiki.articles import documents
from factspan.indexes.corpora import corpus
from factspan.indexes.passages import cut

DAY = date(2021, 2, 20)
MARKUP = re.compile(r"\{\{|\}\}|\[\[|\]\]|\{\||\|\}|[\0-\x08]")


def passages(wikitext):
    return [passage for document in documents("T", wikitext, DAY, 0) for passage in cut(document.text)]


@pytest.mark.parametrize(
    ("wikitext", "text"),
    [
        ("{{As of|2020|3}}, it", "As of March 2020, it"),
        ("It, {{as of|2020|03|04|lc=y|df=US}}", "It, as of March 4, 2020"),
        ("{{convert|1200|km|mi}}", "1,200 kilometres"),
        ("{{cvt|3|to|5|ft|m}} or {{convert|5|ft|11|in|m}}", "3 to 5 feet or 5 feet 11 inches"),
        ("{{convert|2.5|e6acre}}", "2.5 million acres"),
        ("{{formatnum:1234567}} and {{US$|{{nowrap|4500}}}}", "1,234,567 and US$4,500"),
        ("{{currency|50|EUR}}, {{CHF|2000}}", "50 EUR, CHF 2,000"),
        ("{{birth date and age|1964|6|19|df=y}}", "19 June 1964"),
        ("{{death date and age|1865|4|15|1809|2|12}}", "April 15, 1865 (aged 56)"),
        ("{{start-date|July 16, 1969}} or {{date|2020-01-02}}", "July 16, 1969 or 2 January 2020"),
        ("Aged {{age|1950|3|1}} in {{CURRENTYEAR}}", "Aged 70 in 2021"),
        ("{{flagicon|FRA}} {{flag|Peru}}, {{GER}} and {{flagcountry|JPN}}", "Peru, Germany and Japan"),
        ("{{ubl|[[A (x)|A]]|B}}", "A B"),
        ("Oslo ({{IPA-no|u}}; {{lang-fr|Osle}})", "Oslo (French: Osle)"),
        ("Oslo ({{IPAc-en|o}}) is{{cn}}<ref name=a>{{cite web|title=x}}</ref><ref name=b/>", "Oslo is"),
        ("It cost $8 (${{formatnum:{{Inflation|US|8|1861}}}} today)", "It cost $8"),
        ("''Emma'''s '''[[plot|plot]]s''' [https://a.org/?a=b here]<!-- {{ -->", "Emma's plots here"),
        (
            "[[File:a.jpg|thumb|A [[b]] [//c d]]]A [[Star Trek: Picard]][[Category:B]][[fr:C]]",
            "A Star Trek: Picard",
        ),
        (
            "5&nbsp;km<sup>2</sup> &amp; 10<sup>6</sup>, 1 < 2, <nowiki>''a''</nowiki>",
            "5 km2 & 10^6, 1 < 2, ''a''",
        ),
        ("A {{never closed [[nor this", "A never closed nor this"),
    ],
)
def test_inline_markup(wikitext, text):
    assert passages(f"{wikitext}.") == [f"{text}."]


def test_an_infobox_gives_labelled_facts():
    box = """{{Infobox settlement
| image_map = Ashby.svg | image_size = 200px | motto =
| leader_title1 = [[Mayor]] | leader_name1 = Ann Old<sup>a</sup><ref>x</ref>
| population_total = 12345 | area_total_km2 = 7
| twinned_with = {{plainlist|
* {{flag|Peru}}
* Chad}}
| module = {{Infobox river | mouth = Wend<br />(since 1990) }}
}}Ashby is a town.
== Song ==
{{Infobox song|name=Ode|writer=Al}}"""
    assert passages(box) == [
        "The Mayor of T is Ann Old. The population of T is 12,345. The area of T is 7 square kilometres. "
        "Twinned with: Peru, Chad. The mouth of T is Wend (since 1990).",
        "Ashby is a town.",
        "Song: Name: Ode. Writer: Al.",
    ]


def test_every_row_keeps_its_headers_and_its_section():
    rows = "".join(f"|-\n| {1900 + n} || [[Team {n}]] || {n}\n" for n in range(40))
    table = f"""== Cup ==
{{| class="wikitable"
|+ Finals
! rowspan="2" | Year !! colspan=2 | Winner
|-
! Name !! Goals
|-
| rowspan=2 style="a:b" | 1899 || {{{{sortname|Al|Ba}}}} || 3
|-
| Cy || {{{{n/a}}}}
{rows}|}}
== References ==
* A book."""
    first, *rest = passages(table)
    assert first.startswith(
        "Cup: Finals: Year: 1899, Winner Name: Al Ba, Winner Goals: 3. Year: 1899, Winner Name: Cy. "
    )
    assert len(rest) > 1
    assert all(passage.startswith("Cup: Finals: Year: 19") for passage in rest)
    assert rest[-1].endswith("Year: 1939, Winner Name: Team 39, Winner Goals: 39.")


def test_html_tables_and_row_headers():
    table = "<table><tr><th>Capital</th><td align=left>Lima</td></tr><tr><th>Peak</th><td>Huascarán</table>"
    assert passages(table) == ["Capital: Lima. Peak: Huascarán."]


def test_an_unclosed_table_ends_with_its_section():
    assert passages("{|\n| a || b\n== Later ==\nProse.") == ["a, b.", "Later: Prose."]


def test_an_edit_moves_no_other_passage():
    page = "{{Infobox x|a=1}}\nOne.\n\nTwo is %s.\n== B ==\n* Three\n\nFour."
    assert len(set(passages(page % "old")) ^ set(passages(page % ("new, " * 30)))) == 2


def test_dprs_cut_is_prose_alone():
    words = [f"w{n}" for n in range(250)]
    others = "\n== H ==\n* item\n{|\n|cell\n|}\n"
    page = "{{Infobox x|a=1}}" + " ".join(words[:70]) + others + " ".join(words[70:])
    found = list(documents("T", page, DAY, 100))
    assert [document.text.split() for document in found] == [words[:100], words[100:200], words[200:]]
    assert all(document.precut and document.key == "T" for document in found)


PIECES = """{{ }} [[ ]] {| |} | || ! = == * : ' <ref> </ref> <br> <td> <table> <!-- --> [//a ] a 1 2020 -1
{{convert| {{Infobox_a| {{as_of| {{dda| {{coord| {{frac| {{age| {{val| {{nowrap| {{lang-| {{#if:
{{!}} rowspan=2 . ( ) label1= data1= area_km2= years1= clubs1= }} }} }}"""


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*PIECES.split(), "\n", "\n", " "]), max_size=40))
def test_any_page_gives_text_without_markup(pieces):
    assert not MARKUP.search(" ".join(passages("".join(pieces))))


@pytest.mark.parametrize("opening", ["{{nowrap|", "[[a|", "<div>", "{|\n", "[//a ", "<ref>"])
def test_the_parser_never_sees_what_it_would_retry(opening, monkeypatch):
    seen = []
    parse = mwparserfromhell.parse
    monkeypatch.setattr(
        mwparserfromhell, "parse", lambda span, **how: seen.append(span) or parse(span, **how)
    )
    passages("{{nowrap|" + opening * 5000 + "a}}")
    assert not any(opening * 20 in span for span in seen)


def test_real_dumps_leave_no_markup(data_folder):
    pages = [
        document
        for path in (data_folder / "mediawiki").glob("enwiki*")
        for document in corpus(path, DAY).documents()
    ]
    leftover = re.compile(rf"{MARKUP.pattern}|\||<[/a-z!]|''|&#?\w+;|==|\d+px|thumb\||(row|col)span|__[A-Z]")
    assert len(pages) == 112
    assert not [found for page in pages if (found := leftover.search(page.text))]
    algeria = next(page.text for page in pages if page.key == "Algeria")
    assert "The President of Algeria is Abdelaziz Bouteflika." in algeria
    assert "an area of 2,381,741 square kilometres" in algeria
