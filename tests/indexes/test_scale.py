"""What a large store does, at a small size: buckets, merging, compression, slices and imported vectors."""

import gzip
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numbered import Numbered, NumberEncoder, contents

import factspan
from factspan import FactspanError
from factspan.data.documents import Document
from factspan.dates import When
from factspan.indexes import cataloguing, intake, shards, writer
from factspan.indexes.prebuilt import Prebuilt
from factspan.indexes.search import Compressed, Exact
from factspan.indexes.sources import Listed
from factspan.indexes.store import Store, verify
from factspan.indexes.tables import map_table
from factspan.indexes.vectors import Allowed, Block
from fakes import WordEncoder

DAYS = st.integers(0, 6).map(lambda n: date(2020, 1, 1) + timedelta(n))
DOCUMENTS = st.builds(
    Document,
    st.sampled_from("wxyz"),
    st.just(""),
    st.sampled_from([f"{letter}." for letter in "ABCDEFGHIJKLMNOPQRST"]),
    st.none() | DAYS.map(When),
)


@settings(max_examples=12)
@given(
    st.lists(st.tuples(DAYS, st.lists(DOCUMENTS, min_size=1, max_size=12)), min_size=1, max_size=4),
    st.booleans(),
)
def test_buckets_change_nothing_and_masks_follow_the_rows(fake_profile, snapshots, world):
    def built(folder, bucket):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(cataloguing, "BUCKET", bucket)
            patch.setattr(cataloguing, "_BATCH", bucket // 3)
            for day, documents in snapshots:
                source = Listed("s", documents)
                factspan.add_snapshot(
                    folder, source, date=day, world=world, replace=True, profile=fake_profile
                )
        store = Store.open(folder)
        return store, map_table(store.manifest.catalog.path(folder)).to_pylist()

    with tempfile.TemporaryDirectory() as folder:
        (whole, expected), (store, rows) = built(Path(folder, "a"), 999), built(Path(folder, "b"), 3)
        assert sorted(map(str, rows)) == sorted(map(str, expected))
        assert store.manifest.snapshots == whole.manifest.snapshots
        assert verify(store.folder) == []
        for day in range(date(2019, 12, 31).toordinal(), date(2020, 1, 9).toordinal()):
            visible = {row["passage"] for row in rows if row["visible"] <= day}
            current = {row["passage"] for row in rows if row["visible"] <= day < row["replaced"]}
            masks = store.catalog.masks(date.fromordinal(day))
            assert [set(mask.ids) for mask in masks] == [current, visible - current]
            assert [mask.count for mask in masks] == [len(current), len(visible - current)]
            assert {p for p in visible if not store.evidence(p, date.fromordinal(day)).replaced} == current


def test_days_on_which_the_index_looks_the_same_share_their_masks(town):
    masks = Store.open(town).catalog.masks
    assert masks(date(2019, 1, 1)) is masks(date(2020, 1, 1)) is not masks(date(2022, 1, 1))


@given(st.lists(st.integers(1, 40_000), max_size=300))
def test_shards_stay_few_and_bounded(rows):
    groups = shards.to_merge(rows)
    assert [i for group in groups for i in group] == list(range(len(rows)))
    assert all(sum(rows[i] for i in group) < 2 * shards.FULL for group in groups)
    assert len(groups) <= sum(rows) / shards.FULL + 45


def test_an_edit_encodes_one_paragraph(add):
    paragraphs = [f"Paragraph number {n} says something." for n in range(5)]
    add([{"title": "Page", "text": "\n\n".join(paragraphs)}], "2020")
    paragraphs[1] = "A longer paragraph has taken its place."
    encoder = WordEncoder()
    add([{"title": "Page", "text": "\n\n".join(paragraphs)}], "2021", encoder=encoder)
    assert encoder.seen == [("Page", paragraphs[1])]


def test_a_slice_stops_reading_and_withdraws_nothing(add, fake_profile):
    def endless():
        for n in range(10**9):
            yield Document(f"page {n}", "", f"Fact {n}.\n\nMore on {n}.")

    factspan.add_snapshot(add.index, Listed("s", endless()), date="2020", limit=9, profile=fake_profile)
    snapshot = factspan.add_snapshot(add.index, Listed("s", endless()), date="2021", limit=3).snapshot
    assert (snapshot.partial, snapshot.documents, snapshot.passages) == (True, 2, 4)
    assert not any(Store.open(add.index).evidence(p, date(2022, 1, 1)).withdrawn for p in range(10))


def test_a_store_is_compressed_while_it_is_large(tmp_path, fake_profile, monkeypatch):
    monkeypatch.setattr(writer, "COMPRESS_FROM", 5000)
    monkeypatch.setattr(shards, "FULL", 3000)
    index, options = tmp_path / "index", {"world": True, "profile": fake_profile, "encoder": NumberEncoder()}

    def add(first, last, year):
        factspan.add_snapshot(
            index, Listed("s", list(Numbered(first, last).documents())), date=year, **options
        )
        return Store.open(index)

    def nearest(store, number, year):
        day = date(year, 12, 31)
        [[(passage, _)]] = store.search(NumberEncoder.of([number]), store.catalog.masks(day)[0], 1)
        return store.evidence(passage, day).text

    assert isinstance(add(0, 4000, "2018").search, Exact)
    large = add(2000, 8000, "2019")
    assert isinstance(large.search, Compressed)
    assert nearest(large, 7000, 2019) == "Fact 7000." != nearest(large, 7000, 2018)
    grown = add(8000, 8100, "2020")
    assert grown.manifest.quantiser == large.manifest.quantiser
    assert grown.manifest.shards[0] == large.manifest.shards[0]
    factspan.remove_snapshot(index, "2018-12-31")
    store = Store.open(index)
    assert nearest(store, 2500, 2020) == "Fact 2500." != nearest(store, 1500, 2020)
    assert nearest(store, 8050, 2020) == "Fact 8050."
    assert add(9000, 16000, "2021").manifest.quantiser != large.manifest.quantiser
    for year in ("2019", "2021"):
        factspan.remove_snapshot(index, f"{year}-12-31")
    assert isinstance(Store.open(index).search, Exact)
    assert list(contents(index)) == [f"Fact {n}." for n in range(8000, 8100)]
    assert sum(path.stat().st_size for path in index.rglob("*.*")) < 100_000


@pytest.fixture(scope="module")
def like_dpr():
    """Far from the origin, with one dimension that dwarfs the others, and of many lengths."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(100, 100))
    vectors = (centres[random.integers(100, size=12050)] + random.normal(size=(12050, 100))) * random.uniform(
        0.7, 1.4, (12050, 1)
    )
    vectors = (vectors + np.append(-20, np.ones(99))).astype(np.float32)
    questions, vectors = vectors[:50], vectors[50:]
    blocks = [
        Block.of(ids, vectors[ids], vectors[:512].mean(axis=0)) for ids in np.split(np.arange(12000), 3)
    ]
    return questions, vectors, Compressed.of(blocks)


def test_the_compressed_search_finds_the_highest_unnormalised_products(like_dpr):
    questions, vectors, search = like_dpr
    search.effort = 0.01
    found = search(questions, Allowed.of(np.ones(len(vectors), bool)), 10)
    best = np.argsort(-questions @ vectors.T)[:, :10]
    assert (
        np.mean([np.isin(ids, [p for p, _ in hits]) for ids, hits in zip(best, found, strict=True)]) >= 0.97
    )


def test_the_allowed_are_found_however_far_they_lie(like_dpr):
    questions, vectors, search = like_dpr
    search.effort = 0.0001
    scores = vectors @ questions[0]
    far = scores < np.quantile(scores, 0.3)
    [hits] = search(questions[:1], Allowed.of(far), 10)
    assert far[[passage for passage, _ in hits]].sum() == 10


@pytest.fixture
def pyserini(tmp_path):
    """Its index of all but one of 3,000 passages, in another order than the file's."""
    import faiss

    numbers = np.random.default_rng(0).permutation(np.arange(2, 3001))
    index = faiss.IndexFlatIP(16)
    index.add(NumberEncoder.of(numbers))
    (tmp_path / "index").write_bytes(faiss.serialize_index(index).tobytes())
    (tmp_path / "docid").write_text("".join(f"{n}\n" for n in numbers))
    rows = "".join(f'{n}\t"Fact {n}."\tPage {n // 3}\n' for n in range(1, 3001))
    (tmp_path / "psgs.tsv.gz").write_bytes(gzip.compress(f"id\ttext\ttitle\n{rows}".encode()))
    return tmp_path


@pytest.mark.parametrize(("limit", "passages"), [(None, 3000), (100, 100)])
def test_prebuilt_vectors_go_to_their_passages(pyserini, fake_profile, monkeypatch, limit, passages):
    monkeypatch.setattr(intake, "BATCH", 64)
    options = {"date": "2018", "profile": fake_profile, "encoder": NumberEncoder(), "limit": limit}
    added = factspan.add_snapshot(pyserini / "new", Prebuilt(pyserini, pyserini / "psgs.tsv.gz"), **options)
    assert (added.encoded, added.snapshot.passages) == (1, passages)
    stored = contents(pyserini / "new")
    assert list(stored) == [f"Fact {n}." for n in range(1, passages + 1)]
    assert np.array(list(stored.values())) == pytest.approx(
        NumberEncoder.of(range(1, passages + 1)), abs=0.01
    )


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("index", lambda content: content[:-100], "not a whole flat"),
        ("index", lambda _: b"", "not a whole flat"),
        ("docid", lambda content: content + b"9999\n", "not a whole flat"),
        ("docid", lambda content: content.replace(b"\n", b"#a\n"), "row numbers"),
        ("docid", lambda content: content.replace(b"\n", b"0000\n"), "lacks most ids"),
    ],
)
def test_a_prebuilt_index_that_does_not_fit_is_refused(pyserini, fake_profile, name, change, cause):
    (pyserini / name).write_bytes(change((pyserini / name).read_bytes()))
    source = Prebuilt(pyserini, pyserini / "psgs.tsv.gz")
    with pytest.raises(FactspanError, match=cause):
        factspan.add_snapshot(pyserini / "new", source, date="2018", profile=fake_profile)
