import gzip
from datetime import date

import pytest

from factspan import FactspanError
from factspan.data import records
from factspan.data.questions import Question, read_questions

TODAY = date(2022, 1, 1)
LINE = '{"question": "Who leads Café Zoë?", "as_of": "2021-02-20", "answers": ["Ann"]}'


@pytest.mark.parametrize(
    "content",
    [
        LINE,
        f"\ufeff{LINE}\r\n",
        f"\n  \n{LINE}\n{{}}\n" + '{"question": "", "as_of": null}\n',
        '{"Question": " Who  leads Cafe\\u0301 Zoë? ", "As Of": "Feb 20, 2021", "ANSWER": "Ann", "x": NaN}',
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "q.jsonl").write_bytes(content.encode())
    (tmp_path / "q.jsonl.gz").write_bytes(gzip.compress(content.encode()))
    for path in tmp_path.iterdir():
        expected = Question("Who leads Café Zoë?", date(2021, 2, 20), ("Ann",))
        assert read_questions(path, TODAY, labelled=True) == [expected]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"question": "cut', "not JSON"),
        ('["who"]', "not a JSON object"),
        ('{"query": "who"}', 'no "question"'),
        ('{"question": "?", "as_of": "2021"}', "is empty"),
        ('{"question": {"a": 1}}', "holds a dict"),
        ('{"question": "who", "as_of": "soon"}', "not a date"),
        ('{"question": "%s"}' % ("who " * 300), "over 1,000 characters"),
        ("[" * 100_000, "not JSON"),
    ],
    ids=range(8),
)
def test_a_broken_line_is_named_by_number(tmp_path, line, cause):
    (tmp_path / "q.jsonl").write_text(f"{LINE}\n\n{line}\n", encoding="utf-8")
    with pytest.raises(FactspanError, match=f"line 3: .*{cause}"):
        read_questions(tmp_path / "q.jsonl", TODAY)


def test_files_that_cannot_be_read(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE", 200)
    files = {
        "wide.jsonl": (LINE.encode("cp1252"), "not UTF-8"),
        "cut.jsonl.gz": (gzip.compress(LINE.encode())[:-20], "Cannot read"),
        "empty.jsonl": (b"\n", "no questions"),
        "long.jsonl": (b" " * 300 + LINE.encode(), "line is over 200"),
    }
    for name, (content, cause) in files.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(FactspanError, match=cause):
            read_questions(tmp_path / name, TODAY)


def asked(tmp_path, name, content, **options):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return [(q.text, str(q.as_of)) for q in read_questions(tmp_path / name, TODAY, **options)]


@pytest.mark.parametrize(
    "questions",
    [['"Emma" is by whom', 'who wrote "Emma"'], ['"Emma is by whom', "who", 'who is 6"'], ['"a', "b"]],
)
def test_a_raw_tsv_keeps_its_stray_quotation_marks(tmp_path, questions):
    for row in ("{}\t2021", "2021\t{}"):
        content = "\n".join([row.replace("2021", "as_of").format("question"), *map(row.format, questions)])
        assert [text for text, _ in asked(tmp_path, "q.tsv", content)] == questions


def test_a_quoted_tsv_is_still_unquoted(tmp_path):
    content = 'question\tas_of\n"who wrote\n""Emma"""\t2021\n'
    assert asked(tmp_path, "q.tsv", content) == [('who wrote "Emma"', "2021-12-31")]


@pytest.mark.parametrize(
    ("other", "order", "expected"),
    [("25/04/2021", None, "2021-04-03"), ("4/25/21", None, "2021-03-04"), ("2021", "MDY", "2021-03-04")],
)
def test_the_other_dates_or_the_option_settle_a_date(tmp_path, other, order, expected):
    content = f"question,as_of\nwho,03/04/2021\nwho,{other}\n"
    assert asked(tmp_path, "q.csv", content, date_order=order)[0] == ("who", expected)


@pytest.mark.parametrize(
    ("others", "order", "cause"),
    [
        (["05/04/2021"], None, "line 2: .*--date-order dmy"),
        (["25/04/2021", "04/25/2021"], None, "line 2: .*--date-order dmy"),
        (["04/25/2021"], "dmy", "line 3: .*not in the order dmy"),
        ([], "ymd", "choose from dmy, mdy"),
    ],
)
def test_a_date_that_nothing_settles_is_refused(tmp_path, others, order, cause):
    content = "question,as_of\n" + "".join(f"who,{day}\n" for day in ["03/04/2021", *others])
    with pytest.raises(FactspanError, match=cause):
        asked(tmp_path, "q.csv", content, date_order=order)
