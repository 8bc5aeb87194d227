import bz2
import gzip
import pickle
from datetime import date

import pytest
from dumps import dpr, dump, multistream, page

import factspan
from factspan import FactspanError
from factspan.data import blocks
from factspan.data.wiki import dumps
from factspan.indexes.corpora import corpus
from fakes import write_rows

DAY = date(2020, 6, 1)
PAGES = [page(f"Town {n}", ("2020-01-01", f"It has {n} wells & a mill.")) for n in range(30)]
HUNDRED = " ".join(["word"] * 99)
ROWS = [(f"Town {n // 2}", f'"{n}" {HUNDRED}') for n in range(30)]


def texts(path, content=None, day=DAY):
    if content is not None:
        path.write_bytes(content)
    return [(document.key, document.text) for document in corpus(path, day).documents()]


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (blocks, dumps):
        monkeypatch.setattr(module, "BLOCK", 700)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", dump(PAGES)),
        ("a.xml", b"\xef\xbb\xbf" + dump(PAGES).replace(b"\n", b"\r\n")),
        ("a.xml.gz", gzip.compress(dump(PAGES))),
        ("a.xml-p1p9.bz2", bz2.compress(dump(PAGES))),
        ("parallel.bz2", bz2.compress(dump(PAGES)[:999]) + bz2.compress(dump(PAGES)[999:])),
        ("multistream.xml.bz2", multistream(PAGES)),
        ("passages.tsv.gz", gzip.compress(dpr(ROWS))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_source_goes_on_from_any_chunk(name, content, tmp_path, small_blocks):
    (tmp_path / name).write_bytes(content)
    source = corpus(tmp_path / name, DAY)
    chunks = pickle.loads(pickle.dumps(list(source.chunks())))
    whole = texts(tmp_path / name)
    assert whole == (
        ROWS if "tsv" in name else [(f"Town {n}", f"It has {n} wells & a mill.") for n in range(30)]
    )
    assert len(chunks) > 3
    for done, chunk in enumerate(chunks, 1):
        parts = [*chunks[:done], *source.chunks(chunk.end)]
        assert [(d.key, d.text) for part in parts for d in part.documents()] == whole


def test_a_folder_of_parts_is_one_source(tmp_path):
    (tmp_path / "1.xml").write_bytes(dump(PAGES[:10]))
    (tmp_path / "2.bz2").write_bytes(multistream(PAGES[10:]))
    source = corpus(tmp_path, DAY)
    assert len(list(source.documents())) == 30
    assert sum(len(list(chunk.documents())) for chunk in source.chunks(next(source.chunks()).end)) == 20
    assert source.fingerprint != corpus(tmp_path, date(2020, 6, 2)).fingerprint


@pytest.mark.parametrize("pack", [dump, multistream])
def test_the_revision_in_force_is_taken(pack, tmp_path, caplog):
    pages = [
        page("Unordered", ("2020-06-01", "Second."), ("2020-06-02", "Later."), ("2019-01-01", "First.")),
        page("Too new", ("2020-06-02", "Later.")),
        page(
            "Moved since", ("2019-01-01", "Was here."), ("2021-01-01", "#REDIRECT [[A]]"), extra="<redirect/>"
        ),
        page("Moved before", ("2019-01-01", "Was here."), ("2020-01-01", "#redirect[[A]]")),
        page("Verschoben", ("2019-01-01", "#WEITERLEITUNG [[A]]"), extra="<redirect/>"),
        page("Blanked", ("2019-01-01", "Was here."), ("2020-01-01", "")),
        page("Talk:Unordered", ("2019-01-01", "Chatter."), namespace=1),
        page("Hidden", ("2019-01-01", "Shown."), ("2020-01-01", "X")).replace(
            b"<text>X", b'<text deleted="">'
        ),
    ]
    path = tmp_path / ("a.xml" if pack is dump else "a.bz2")
    assert texts(path, pack(pages)) == [
        ("Unordered", "Second."),
        ("Moved since", "Was here."),
        ("Hidden", "Shown."),
    ]
    assert "1 of " in caplog.text
    with pytest.raises(FactspanError, match="--date"):
        corpus(path)


def test_a_real_history(data_folder):
    path = data_folder / "mediawiki" / "enwiki-20140102.tiny.xml.gz"
    early, late = (dict(texts(path, day=date(2002, month, 1))) for month in (3, 10))
    assert list(early) == ["Anarchism"]  # the other page was a redirect by then
    assert len(early["Anarchism"]) < len(late["Anarchism"])


STREAMS = multistream(PAGES)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", dump(PAGES)[:-200]),
        ("a.bz2", STREAMS[:-200]),
        ("a.bz2", STREAMS[: STREAMS.rindex(b"BZh9")]),
        ("a.bz2", STREAMS[:-300] + b"x" + STREAMS[-299:]),
        ("a.gz", gzip.compress(dump(PAGES))[:-20]),
        ("a.bz2", bz2.compress(dump(PAGES))[:-20]),
        ("psgs_w100.tsv", dpr(ROWS) + b"31\tno title\n"),
        ("a.jsonl", b'{"id": "1", "contents": "a"}\n{"id": "2", "cont'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_never_taken_for_a_short_one(name, content, tmp_path, fake_profile):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FactspanError, match=name):
        factspan.add_snapshot(tmp_path / "index", tmp_path / name, date=DAY, profile=fake_profile)


def test_atlas_and_pyserini_rows_are_passages_of_their_title(tmp_path):
    atlas = [{"id": "0", "title": "Ashby", "section": "Law", "text": "One.\n\nTwo."}]
    pyserini = [{"id": "1", "contents": '"Ashby"\nLaw: One. Two.'}]
    for rows in (atlas, pyserini):
        [document] = corpus(write_rows(tmp_path / "a.jsonl", rows)).documents()
        assert (document.key, document.title, document.text) == ("Ashby", "Ashby", "Law: One. Two.")
        assert document.precut
    rows = [{"id": "a", "contents": "Long. " * 400}, {"id": "b", "contents": "New.", "date": "2030"}]
    long, dated = corpus(write_rows(tmp_path / "a.jsonl", rows)).documents()
    assert (long.key, long.precut, dated.date.day.year) == ("a", False, 2030)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", f"id\ttext\ttitle\tdate\n1\t{HUNDRED}\tA\t2020\n"),
        ("a.tsv", "id\ttext\ttitle\n1\tStaff get 25 days.\tLeave\n"),
        ("a.jsonl", '{"id": "1", "title": "A", "text": "B"}'),
        ("infobox.jsonl", '{"id": "1", "title": "A", "section": "C", "text": "B", "date": "2020"}'),
        ("a.xml", "<notes><page/></notes>"),
        ("a.gz", "not gzip"),
    ],
)
def test_ordinary_files_are_not_taken_for_corpora(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    assert corpus(tmp_path / name, DAY) is None
    assert corpus(tmp_path, DAY) is None


@pytest.mark.parametrize("saved", [True, False])
def test_a_hugging_face_data_set(saved, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    rows = [
        {"id": str(n), "url": "https://en.wikipedia.org/", "title": f"T{n}", "text": "A."} for n in range(700)
    ]
    folder = tmp_path / "set"
    if saved:
        datasets.DatasetDict(train=datasets.Dataset.from_list(rows)).save_to_disk(folder)
    else:
        datasets.Dataset.from_list(rows).to_parquet(folder / "train.parquet")
    source = corpus(f"hf:{folder}")
    assert [document.key for document in source.documents()] == [row["title"] for row in rows]
    [last] = source.chunks(next(source.chunks()).end)
    assert next(last.documents()).key == "T500"
    assert source.fingerprint == corpus(f"hf:{folder}").fingerprint
    with pytest.raises(FactspanError, match="has the splits train"):
        list(corpus(f"hf:{folder}::test").documents())
