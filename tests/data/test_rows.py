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
