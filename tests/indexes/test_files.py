import gzip
import io
import json
import tarfile
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from samples import confluence_export, read, write_files, zipped

import factspan
from factspan import FactspanError
from factspan.indexes import listing
from factspan.indexes.manifest import Manifest

ROW = {"id": "leave", "title": "Leave", "text": "Zoë gets 25 days.", "date": "2021-02-20"}


def parquet():
    day = pa.array([datetime(2021, 2, 20, 9, tzinfo=UTC)], pa.timestamp("ns", "UTC"))
    pq.write_table(
        pa.table({key: [value] for key, value in ROW.items()} | {"date": day}), out := io.BytesIO()
    )
    return out.getvalue()


ROWS = {
    "a.CSV": "Export\n\nURL;Name;Body;Created;Last Update\nleave;Leave;Zoë gets 25 days.;2015;20.02.2021",
    "excel.csv": "sep=,\nid,headline,content,pub_date\nleave,Leave,Zoë gets 25 days.,2/20/21\n",
    "excel.tsv": "id\ttitle\ttext\tdate\nleave\tLeave\tZoë gets 25 days.\t20-Feb-21".encode("utf-16"),
    "array.json": json.dumps([ROW], indent=2),
    "wrapped.json.gz": gzip.compress(json.dumps({"count": 1, "data": {"pages": [ROW]}}).encode()),
    "by-id.json": json.dumps({"leave": {key: ROW[key] for key in ("title", "text", "date")}}),
    "lines.json": f"```json\n{json.dumps(ROW)}\n```\n",
    "pretty.jsonl": json.dumps(ROW, indent=2),
    "chain.ndjson.zst": pa.compress(
        json.dumps({"page_content": ROW["text"], "metadata": {**ROW, "text": ""}}).encode(),
        "zstd",
        asbytes=True,
    ),
    "desk.jsonl": json.dumps({**ROW, "text": "<p>Zo&euml; gets <b>25</b> days.</p>", "edited": False}),
    "a.parquet": parquet(),
    "a.parquet.gz": gzip.compress(parquet()),
}


@pytest.mark.parametrize("name", ROWS)
def test_rows_as_people_save_them(tmp_path, name):
    expected = [("leave", "Leave", "2021-02-20", ["Zoë gets 25 days."])]
    assert read(write_files(tmp_path, {name: ROWS[name]}) / name)[0] == expected
    assert read(write_files(tmp_path, {"a.zip": zipped({name: ROWS[name]})}) / "a.zip")[0] == expected


def test_options_name_other_columns(tmp_path):
    path = write_files(tmp_path, {"staff.csv": "Nr,Who,Role,Room,Since\n7,Ann,Chief,4,2020\n"}) / "staff.csv"
    columns = {"id_column": "nr", "title_column": "who", "text_column": ["Role", "Room"]}
    assert read(path, date_column="since", **columns)[0] == [("7", "Ann", "2020", ["Role: Chief; Room: 4"])]
    with pytest.raises(FactspanError, match='column "snice"'):
        read(path, date_column="snice", **columns)
    with pytest.raises(FactspanError, match="--text-column"):
        read(path)


def test_a_placeholder_is_no_date_and_a_file_s_name_dates_the_rest(tmp_path):
    write_files(tmp_path, {"2021/03/news.csv": "text,date\nA.,1970-01-01\nB.,N/A\nC.,2020\n"})
    assert [document[2] for document in read(tmp_path)[0]] == ["2021-03", "2021-03", "2020"]


def test_a_folder_s_clutter_is_counted_and_passed_over(tmp_path, fake_profile):
    clutter = [".git/a.md", "__MACOSX/._a.md", "~$a.docx", "a.PNG", "a.xlsx", "drafts/a.md", "empty.md"]
    folder = write_files(tmp_path / "docs", dict.fromkeys(clutter, "") | {"hr/Annual_leave.MD": "It is 25."})
    write_files(folder, {"package.json": '{"name": "x"}', "kinds.csv": "a,b,c\n1,article,2\n3,4,5\n"})
    (folder / "loop").symlink_to(folder)
    (folder / "out.md").symlink_to(write_files(tmp_path, {"outside.md": "Outside."}) / "outside.md")
    for _ in range(2):
        added = factspan.add_snapshot(
            folder / "index", folder, date="2021", exclude="drafts/", profile=fake_profile
        )
    assert (added.snapshot.documents, added.encoded) == (1, 0)
    assert sorted(added.notes) == [
        "Passed over 1, a picture: a.PNG.",
        "Passed over 1, an index: index.",
        "Passed over 1, an unsupported type: a.xlsx.",
        "Passed over 1, excluded: drafts.",
        "Passed over 1, without text: empty.md.",
        "Passed over 2, a link: loop, out.md.",
        "Passed over 2, no text column (see --text-column): kinds.csv, package.json.",
        "Passed over 3, hidden, or a program's own: .git, __MACOSX, ~$a.docx.",
    ]
    assert read(folder, exclude="drafts")[0] == [("hr/Annual_leave.MD", "Annual leave", None, ["It is 25."])]


def test_an_export_is_the_same_as_a_folder_a_zip_and_a_tar_and_has_its_footer_s_date(tmp_path, fake_profile):
    files = confluence_export({"Leave": ("<p>It is 25.</p>", "Feb 20, 2021")}, "Nov 26, 2023")
    write_files(tmp_path, files | {"export.zip": zipped(files | {"__MACOSX/HR/._Leave_1.html": "x"})})
    with tarfile.open(tmp_path / "export.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "HR", "./HR")
    for name in ("HR", "export.zip", "export.tar.gz"):
        assert read(tmp_path / name, None)[0] == [("Leave_1.html", "Leave", "2021-02-20", ["It is 25."])]
    added = factspan.add_snapshot(tmp_path / "index", tmp_path / "export.zip", profile=fake_profile)
    assert added.snapshot.date == date(2023, 11, 26)


def test_without_any_date_the_command_asks(tmp_path, run, fake_profile):
    folder = write_files(tmp_path / "project-2019", {"a-2020-01-01.md": "A.", "b.md": "B."})
    status, _, error = run("index", "add", folder, "--index", tmp_path / "i", "--profile", fake_profile)
    assert (status, "b.md has text with no date" in error, "--date" in error) == (2, True, True)
    assert not (tmp_path / "i").exists()


def test_unreadable_files_are_all_named_and_replace_nothing_unless_skipped(tmp_path, run, fake_profile):
    folder = write_files(tmp_path / "docs", {"a.md": "A."})
    command = ("index", "add", folder, "--date", "2021", "--index", tmp_path / "i", "--profile", fake_profile)
    assert run(*command)[0] == 0
    before = Manifest.read(tmp_path / "i")
    broken = {
        "b.pdf": "?",
        "c.jsonl": '{"text": "C."}\n{"te',
        "d.zip": "?",
        "e.jsonl": '{"x": 1}\n{"text": "E."}',
    }
    write_files(folder, broken | {"a.md": "New."})
    status, _, error = run(*command)
    assert status == 2
    assert all(word in error for word in [*broken, "--skip-errors"])
    assert Manifest.read(tmp_path / "i") == before
    status, _, summary = run(*command, "--skip-errors")
    assert (status, summary.count(", unreadable"), Manifest.read(tmp_path / "i").snapshots[0].passages) == (
        0,
        4,
        1,
    )


def test_what_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    blank = b" " * 99 + b"\n"
    write_files(
        tmp_path, {"a.zip": zipped({"a.jsonl": b"\n" * 30_000_000}), "b.zip": zipped({"a.md": blank})}
    )
    write_files(tmp_path, {"a.jsonl.gz": gzip.compress((b" " * 9999 + b"\n") * 3000)})
    for name in ("a.zip", "a.jsonl.gz"):
        with pytest.raises(FactspanError, match="over 500 times its size"):
            read(tmp_path / name)
    monkeypatch.setattr(listing, "MAX_UNPACKED", 99)
    with pytest.raises(FactspanError, match="unpack it first"):
        read(tmp_path / "b.zip")


def test_files_named_by_a_shell_s_star_are_passed_over_like_a_folder_s(tmp_path, fake_profile):
    folder = write_files(tmp_path / "docs", {"a.md": "A.", "b.png": "?", "c.pdf": "?", "d.md": ""})
    arguments = {
        "index": tmp_path / "i",
        "sources": sorted(folder.iterdir()),
        "date": "2021",
        "profile": fake_profile,
    }
    with pytest.raises(FactspanError, match=r"c\.pdf"):
        factspan.add_snapshot(**arguments)
    added = factspan.add_snapshot(**arguments, skip_errors=True)
    assert (added.snapshot.documents, len(added.notes)) == (1, 3)


def test_a_table_in_a_row_s_markdown_keeps_its_headers(tmp_path):
    text = "| Team | Lead |\n|---|---|\n| Search | Wei |"
    write_files(tmp_path, {"a.json": json.dumps({"markdown": text})})
    assert read(tmp_path)[0][0][3] == ["Team: Search; Lead: Wei."]


@pytest.mark.parametrize(
    ("path", "day"),
    [
        ("old-2021-03/a.md", "2021-03"),
        ("2021/a-2019.md", "2021"),
        ("plan-2019/a.md", None),
        ("attachments/20120101/1.txt", None),
    ],
)
def test_folders_date_their_files(tmp_path, path, day):
    assert read(write_files(tmp_path, {path: "X."}))[0][0][2] == day
