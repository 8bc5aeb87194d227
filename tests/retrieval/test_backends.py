"""Back ends as the engine and the command line use them. tests/backends has their own contract."""

import json
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from importlib.util import find_spec

import pytest
import torch

import factspan
from factspan import FactspanError, profiles
from factspan.data.questions import Question
from factspan.indexes.search import Exact
from factspan.retrieval import backends, faiss_gpu
from factspan.retrieval.search import fused
from fakes import write_rows

MAYOR = "who is the mayor of Ashby"
lucene = pytest.mark.skipif(not find_spec("pyserini"), reason="factspan[pyserini] is not installed")
BY_WORDS = [pytest.param(name, marks=lucene) for name in profiles.BY_WORDS]
EVERY = ["auto", "cpu", "torch", "faiss-gpu", "faiss-gpu-ivf", *BY_WORDS]


@pytest.fixture
def card(monkeypatch):
    """One that leaves FAISS's indexes on the CPU."""

    class Card:
        free = 1 << 40

        def free_bytes(self):
            return self.free

        def take(self, index):
            return index

    monkeypatch.setattr(faiss_gpu, "cards", lambda: [Card()])
    return Card


def found(engine, question, year=2030):
    [hits] = engine.parts.retriever.search([Question(question, date(year, 12, 31))])
    return [hit.evidence.text for hit in hits]


@pytest.mark.parametrize("backend", EVERY)
def test_each_back_end_answers_as_of_the_day(town, run, card, backend):
    options = ["--index", town, "--backend", backend, "--json"]
    for day, mayor in [("2019-06-01", "Ann Old"), ("2021-06-01", "Ned New")]:
        status, out, _ = run("ask", MAYOR, "--as-of", day, "--policy", "always", *options)
        assert (status, json.loads(out)["answer"]) == (0, mayor)
        assert ("Ned New" in out) == (mayor == "Ned New")
    _, out, _ = run("timeline", MAYOR, *options)
    assert [json.loads(line)["answer"] for line in out.splitlines()] == ["Ann Old", "Ned New"]


@pytest.mark.parametrize("backend", EVERY)
def test_a_back_end_is_kept_until_its_store_changes(town, add, card, backend):
    engine = factspan.open(town, backend=backend)
    assert engine.refreshed().parts.retriever is engine.parts.retriever
    before = weakref.ref(engine.parts.retriever)
    add([{"id": "mayor", "text": "The mayor of Ashby is Zed Zebra."}], "2023-06-01")
    engine = engine.refreshed()
    assert before() is None
    assert "Zed Zebra" in found(engine, MAYOR)[0]
    factspan.remove_snapshot(town, "2023-06-01")
    assert "Zebra" not in str(found(engine.refreshed(), "mayor Zed Zebra"))


def test_a_profile_names_a_back_end_and_an_argument_overrules_it(town, tmp_path, fake_profile):
    path = tmp_path / "torch.toml"
    path.write_text(f'extends = {json.dumps(str(fake_profile))}\n[retrieval]\nbackend = "torch"\n')
    assert type(factspan.open(town, profile=path).parts.retriever.dense).__name__ == "Scan"
    engine = factspan.open(town, profile=path, backend="cpu")
    assert engine.parts.retriever.dense is engine.store.search
    path.write_text(path.read_text().replace("torch", "gpu"))
    with pytest.raises(FactspanError, match="'gpu' is not a known search back end"):
        factspan.open(town, profile=path)


def test_a_search_of_ones_own_is_made_from_the_store(town):
    engine = factspan.open(town, search=lambda store: Exact(store.shards[-1:]), policy="always")
    assert isinstance(engine.parts.retriever.dense, Exact)
    with pytest.raises(FactspanError, match="give one of them"):
        factspan.open(town, search=Exact, backend="cpu")


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a card")
@pytest.mark.parametrize(
    ("backend", "fix"),
    [("faiss-gpu", "pip install faiss-gpu"), ("triton", "CUDA build"), ("gpu", "choose from")],
)
def test_a_missing_back_end_names_its_fix(town, run, backend, fix):
    status, out, err = run("ask", MAYOR, "--index", town, "--backend", backend)
    assert (status, out) == (2, "")
    assert fix in err


def test_two_faiss_packages_are_an_error(town, tmp_path, monkeypatch):
    for name in ("faiss_cpu", "faiss_gpu"):
        (record := tmp_path / f"{name}-1.15.0.dist-info").mkdir()
        (record / "METADATA").write_text(f"Name: {name}\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(FactspanError, match="pip uninstall -y faiss-cpu faiss-gpu"):
        factspan.open(town)


def test_auto_takes_the_first_that_fits_and_not_yet_triton(town, card, monkeypatch):
    shards = factspan.open(town).store.shards
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert backends.fastest(shards) == "cpu"
    monkeypatch.setattr(backends, "WORTH_A_CARD", 1)
    for card.free, backend in [(4000, "faiss-gpu"), (1800, "faiss-gpu-ivf"), (1000, "cpu")]:
        assert backends.fastest(shards) == backend
    with pytest.raises(FactspanError, match="too little free GPU memory"):
        found(factspan.open(town, backend="faiss-gpu"), MAYOR)


@pytest.mark.parametrize("backend", profiles.BACKENDS)
def test_the_shipped_calibrator_serves_only_dense_scores(backend):
    calibrated = factspan.open(backend=backend).parts.reader_calibrator.calibrated
    assert calibrated == (backend not in ("bm25", "hybrid"))


def test_fusion_prefers_what_both_rankings_hold():
    ranked = fused([(1, 9.0), (2, 8.0), (3, 7.0)], [(4, 0.3), (3, 0.2)])
    assert [passage for passage, _ in ranked] == [3, 1, 4, 2]


@pytest.mark.parametrize("backend", EVERY[2:])
def test_the_paper_profile_runs_end_to_end(tmp_path, run, tiny_paper_profile, card, backend):
    index = ["--index", tmp_path / "index"]
    for year, mayor in [(2018, "Ann"), (2021, "Ned")]:
        rows = write_rows(tmp_path / "pages.jsonl", [{"title": "Ashby", "text": f"The mayor is {mayor}."}])
        making = ["--date", f"{year}-01-01", "--world", "--profile", tiny_paper_profile]
        assert run("index", "add", rows, *index, *making)[0] == 0
    options = [*index, "--backend", backend, "--policy", "always", "--as-of", "2019-01-01"]
    status, out, _ = run("ask", MAYOR, *options, "--json", "--no-sentence")
    assert status == 0
    assert {c["source"] for c in json.loads(out)["candidates"]} - {"closed-book"} == {"2018-01-01"}
    labelled = write_rows(tmp_path / "questions.jsonl", [{"question": MAYOR, "answers": ["Ann"]}])
    assert run("eval", labelled, *options, "--out", tmp_path / "out")[0] == 0
    predictions = (tmp_path / "out" / "predictions.jsonl").read_text()
    assert "2018-01-01" in predictions
    assert "Ned" not in predictions


@lucene
def test_bm25_filters_exactly_at_one_in_a_thousand(add):
    rows = [
        {"id": i, "text": f"Fox den {i}." if i % 1000 == 7 else f"Fox fox fox {i}."}
        | {"date": "2001" if i % 1000 == 7 else "2020"}
        for i in range(5000)
    ]
    add(rows[:1500], "2021", source="first.jsonl")
    add(rows[1500:], "2022", source="second.jsonl")
    engine = factspan.open(add.index, backend="bm25")
    assert sorted(found(engine, "foxes", 2010)) == sorted(row["text"] for row in rows[7::1000])
    assert found(engine, "fox", 2000) == []
    assert found(engine, "fox 4321")[0] == "Fox fox fox 4321."
    assert "encoder" not in vars(engine.parts)


@lucene
def test_bm25_reads_a_question_as_words(town):
    engine = factspan.open(town, backend="bm25")
    for question in ["-baker", "NOT baker", 'title:"baker', "baker^0 AND (nothing~", "\U0001f35e baker\0 /["]:
        assert found(engine, question) == ["The baker of Ashby is Bo Bun."]
    for question in ["*:*", "bak*", "the of", "".join(map(chr, range(0x4E00, 0x4E00 + 1000)))]:
        assert found(engine, question) == []
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(found, [engine] * 4, ["Wend"] * 4)) == [["The river of Ashby is Wend."]] * 4


@lucene
def test_bm25_leaves_no_word_of_a_removed_snapshot(town, add):
    def holders():
        return [path for path in town.rglob("*") if path.is_file() and b"0zebra" in path.read_bytes()]

    add([{"id": "zoo", "text": "0zebra"}], "2023-06-01")
    early, late = (factspan.open(town, backend="bm25") for _ in range(2))
    assert found(early, "0zebra")
    assert any(path.parent.suffix == ".lucene" for path in holders())
    factspan.remove_snapshot(town, "2023-06-01")
    assert not holders()
    assert found(late, "0zebra")  # it sees the index as it was opened, and indexes that only now
    assert not holders()


@lucene
def test_bm25_goes_on_after_a_kill_and_names_a_damaged_folder(town):
    expected = found(factspan.open(town, backend="bm25"), MAYOR)
    folder = next(town.rglob("*.lucene"))
    next(folder.glob("segments_*")).unlink()  # as before the commit
    assert found(factspan.open(town, backend="bm25"), MAYOR) == expected
    next(folder.glob("segments_*")).write_bytes(b"damaged")
    with pytest.raises(FactspanError, match="delete that folder"):
        found(factspan.open(town, backend="bm25"), MAYOR)
    shutil.rmtree(folder)
    assert found(factspan.open(town, backend="bm25"), MAYOR) == expected
