"""What every dense back end must do. It needs only pytest, numpy, pyarrow, torch and FAISS.

    pytest tests/backends

Names that end in `card` run on a GPU, and are skipped without one. The others run the same logic on the CPU.
"""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

from factspan.indexes.search import Compressed, Exact
from factspan.indexes.vectors import Allowed, Block
from factspan.retrieval import scan

CUDA = torch.cuda.is_available()
if not CUDA:
    os.environ["TRITON_INTERPRET"] = "1"


class LikeACard:
    """Leaves an index on the CPU, and holds it to a card's limits and half precision."""

    def __init__(self, index=None, free=1 << 40):
        self.index, self.free = index, free

    def free_bytes(self):
        return self.free

    def take(self, index):
        return LikeACard(index)

    def __getattr__(self, name):
        return getattr(self.index, name)

    def add(self, vectors):
        self.index.add(vectors.astype(np.float16))

    def search(self, questions, k, params):
        assert 0 < k <= 2048
        assert params is None or (0 < params.nprobe <= 2048 and params.sel is None)
        return self.index.search(questions.astype(np.float16), k, params=params)


def faiss_gpu(blocks, ivf, real):
    pytest.importorskip("faiss")
    from factspan.retrieval.faiss_gpu import FaissGpu, cards

    if real and not cards():
        pytest.skip("FAISS finds no card")
    return FaissGpu(blocks, cards() if real else [LikeACard(), LikeACard()], ivf=ivf)


def compressed(blocks):
    pytest.importorskip("faiss")
    return Compressed.of(blocks) if sum(len(block.ids) for block in blocks) >= 256 else Exact(blocks)


def fused(blocks, device):
    pytest.importorskip("triton")
    if (device == "cuda") != CUDA:
        pytest.skip("Triton interprets only where there is no card" if CUDA else "torch finds no card")
    from factspan.retrieval.kernels import FusedScan

    return FusedScan(blocks, device)


def torch_card(blocks):
    return scan.Scan(blocks, "cuda") if CUDA else pytest.skip("torch finds no card")


BACKENDS = {
    "exact": Exact,
    "compressed": compressed,
    "faiss-flat": lambda blocks: faiss_gpu(blocks, ivf=False, real=False),
    "faiss-ivf": lambda blocks: faiss_gpu(blocks, ivf=True, real=False),
    "torch": lambda blocks: scan.Scan(blocks, "cpu"),
    "triton-interpreted": lambda blocks: fused(blocks, "cpu"),
    "faiss-flat-card": lambda blocks: faiss_gpu(blocks, ivf=False, real=True),
    "faiss-ivf-card": lambda blocks: faiss_gpu(blocks, ivf=True, real=True),
    "torch-card": torch_card,
    "triton-card": lambda blocks: fused(blocks, "cuda"),
}
APPROXIMATE = {"compressed", "faiss-ivf", "faiss-ivf-card"}


class Corpus:
    """Clustered vectors as DPR's are: far from unit length, with a shared part and one huge dimension.
    Ids have gaps, and one block has a single row."""

    def __init__(self, rows, width, questions=3):
        random = np.random.default_rng(0)
        topics = random.normal(size=(40, width))
        self.topic = random.integers(len(topics), size=rows + questions)
        offsets = topics[self.topic] + random.normal(size=(len(self.topic), width))
        self.centre = np.append(-20, random.normal(size=width - 1)).astype(np.float32)
        vectors = (self.centre + offsets * random.uniform(0.7, 1.4, (len(offsets), 1))).astype(np.float32)
        self.questions = vectors[rows:]
        self.ids = 5 + np.cumsum(random.integers(1, 4, rows))
        parts = [part for part in np.split(np.arange(rows), [1, max(1, rows // 10)]) if len(part)]
        self.blocks = [Block.of(self.ids[part], vectors[part], self.centre) for part in parts]
        self.stored = np.concatenate(
            [b.centre + b.whole["codes"] * b.whole["scale"][:, None] for b in self.blocks]
        )
        self.search = cache(lambda backend: BACKENDS[backend](self.blocks))

    def allow(self, rows):
        mask = np.zeros(self.ids[-1] + 1, dtype=bool)
        mask[self.ids[rows]] = True
        return Allowed.of(mask)

    def check(self, backend, rows, k, questions=None):
        """Only allowed passages, as many as can be, with their true scores; and the best ones."""
        questions = self.questions if questions is None else questions
        results = self.search(backend)(questions, self.allow(rows), k)
        allowed, recalls = self.ids[rows], []
        for question, found in zip(questions, results, strict=True):
            ids, scores = [passage for passage, _ in found], [score for _, score in found]
            assert len(set(ids)) == len(ids) == min(k, len(allowed))
            assert np.isin(ids, allowed).all()
            assert scores == sorted(scores, reverse=True)
            assert all(type(passage) is int and type(score) is float for passage, score in found)
            truth = self.stored[rows] @ question
            theirs = truth[np.searchsorted(allowed, ids)]
            slack = 5e-3 * np.linalg.norm(question) + 5e-4 * np.abs(truth).max()  # of half precision
            np.testing.assert_allclose(scores, theirs, atol=slack, rtol=1e-5)
            recalls += list(theirs >= np.sort(truth)[-len(ids)] - slack) if ids else []
        assert not recalls or np.mean(recalls) >= (0.9 if backend in APPROXIMATE else 1)


@pytest.fixture(scope="module")
def corpus():
    return Corpus(9001, 40)


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param


@pytest.mark.parametrize("every", [1, 2, 30, 1000, 9000])
def test_it_finds_the_best_of_exactly_the_allowed(corpus, backend, every):
    corpus.check(backend, np.arange(every // 2, 9001, every), 10)


def test_the_hidden_may_be_all_the_nearest(corpus, backend):
    question = corpus.questions[:1]
    furthest = np.argsort(corpus.stored @ question[0])
    for count in (9, 3000, 8900):
        corpus.check(backend, np.sort(furthest[:count]), 10, question)


def test_a_filter_may_hide_whole_blocks(corpus, backend):
    corpus.check(backend, np.arange(1), 10)
    corpus.check(backend, np.arange(700), 10)
    corpus.check(backend, np.arange(8700, 9001), 10)


@pytest.mark.parametrize(("allowed", "k"), [(7, 100), (300, 1), (2500, 2100), (2100, 3000)])
def test_k_may_pass_the_number_allowed_and_a_cards_limit(corpus, backend, allowed, k):
    corpus.check(backend, np.arange(1000, 1000 + allowed), k, corpus.questions[:1])


def test_nothing_allowed_or_nothing_asked(corpus, backend):
    assert corpus.search(backend)(corpus.questions, corpus.allow([]), 10) == [[], [], []]
    assert corpus.search(backend)(corpus.questions[:0], corpus.allow(slice(None)), 10) == []


def test_an_empty_store(corpus, backend):
    assert BACKENDS[backend]([])(corpus.questions, Allowed.of(np.zeros(0, bool)), 10) == [[], [], []]


@pytest.mark.parametrize("factor", [-1, 0, 0.01, 100])
def test_a_question_may_have_any_length(corpus, backend, factor):
    corpus.check(backend, np.arange(800, 1300), 5, corpus.questions[:2] * factor)


def test_questions_may_be_a_view_and_are_left_alone(corpus, backend):
    questions = np.asfortranarray(corpus.questions)[::-1]
    questions.flags.writeable = False
    corpus.check(backend, np.arange(800, 1300), 5, questions)


def test_one_filter_is_not_mistaken_for_another(corpus, backend):
    search, question = corpus.search(backend), corpus.questions[:1]
    early, late = corpus.allow(np.arange(200)), corpus.allow(np.arange(8800, 9000))
    first, second = search(question, early, 5), search(question, late, 5)
    assert search(question, early, 5) == first
    assert max(passage for passage, _ in first[0]) < min(passage for passage, _ in second[0])


@pytest.mark.parametrize(("rows", "width"), [(1, 8), (129, 384), (200, 768)])
def test_small_stores_of_real_widths(backend, rows, width):
    Corpus(rows, width, questions=2).check(backend, np.arange(rows), 10)


@pytest.mark.parametrize("asked", [3, 70, 300])
@pytest.mark.parametrize("device", ["cpu", "cuda"], ids=["interpreted", "card"])
def test_the_kernels_equal_their_reference_at_each_tiling(asked, device):
    corpus = Corpus(600, 200, asked)
    kernels = fused(corpus.blocks, device)
    scales, blocks = kernels._filter(corpus.allow(np.r_[3:100:7, 300:600]))
    questions = torch.randint(-127, 128, (asked, 256), generator=torch.Generator().manual_seed(0)).to(device)
    for name, arguments in [
        ("maxima", (questions.to(torch.int8), scales, blocks)),
        ("scores", (questions[:3] / 127, scales, torch.stack([blocks[:2], blocks[2:], blocks[1:3]]))),
    ]:
        reference = getattr(scan.Scan, name)(kernels, *arguments)
        torch.testing.assert_close(getattr(kernels, name)(*arguments), reference, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("device", ["cpu", "cuda"], ids=["interpreted", "card"])
def test_the_kernels_reach_past_32_bits(device):
    """Only the last block of 4.4 GB is touched, so on the CPU the rest is never in memory."""
    kernels = fused([], device)
    last = 45_000
    kernels.codes = torch.empty((last + 1, scan.BLOCK, 768), dtype=torch.int8, device=device)
    kernels.codes[last] = torch.arange(scan.BLOCK, device=device)[:, None]
    scales, blocks = torch.ones((last + 1, scan.BLOCK), device=device), torch.tensor([last], device=device)
    ones = torch.ones((1, 768), device=device)
    assert kernels.maxima(ones.to(torch.int8), scales, blocks).item() == 127 * 768
    assert kernels.scores(ones, scales, blocks[None]).flatten().tolist() == [768 * i for i in range(128)]


def test_the_kernels_compile(tmp_path):
    pytest.importorskip("triton")
    here = Path(__file__)
    settings = {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    script = f"import runpy; runpy.run_path({str(here.with_name('compile_kernels.py'))!r})"
    subprocess.run([sys.executable, "-c", script], cwd=here.parents[2], env=os.environ | settings, check=True)


def test_a_scan_keeps_few_blocks_and_lets_many_questions_take_turns(monkeypatch):
    monkeypatch.setattr(scan, "SCORES_AT_ONCE", 50_000)
    Corpus(40_000, 16, questions=50).check("torch", np.arange(40_000), 10)


@pytest.mark.parametrize("backend", [name for name in BACKENDS if name.endswith("card")])
def test_a_large_batch_on_a_card(backend):
    BACKENDS[backend]([])
    corpus = Corpus(100_000, 768, questions=300)
    corpus.check(backend, slice(None), 100)
    corpus.check(backend, np.arange(0, 100_000, 1000), 10)


def test_faiss_deals_shards_by_free_memory_and_refuses_what_does_not_fit(corpus):
    pytest.importorskip("faiss")
    from factspan.errors import FactspanError
    from factspan.retrieval.faiss_gpu import FaissGpu, dealt

    hands = dealt(corpus.blocks, [LikeACard(free=100_000), LikeACard(free=700_000)], ivf=False)
    assert [sum(len(block.ids) for block in hand) for hand in hands] == [900, 8101]
    small = [LikeACard(free=700_000)]
    assert dealt(corpus.blocks, small, ivf=True)
    with pytest.raises(FactspanError, match="does not fit"):
        FaissGpu(corpus.blocks, small)


@pytest.mark.parametrize("ivf", [False, True])
def test_faiss_leaves_a_wide_filter_to_the_cards(corpus, monkeypatch, ivf):
    search = faiss_gpu(corpus.blocks[1:], ivf, real=False)
    monkeypatch.delattr(Exact, "among")
    _, ids = search.top(corpus.questions, corpus.allow(np.arange(1, 9001, 3)), 10)
    assert (ids >= 0).all()


def test_this_suite_needs_no_other_package():
    absent = ["msgspec", "hypothesis", "transformers", "dateutil", "tqdm", "filelock"]
    arguments = [str(Path(__file__).parent), "--disable-plugin-autoload", "-qk", "real_widths and 384"]
    script = (
        f"import sys, pytest; sys.modules.update(dict.fromkeys({absent})); sys.exit(pytest.main({arguments}))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
