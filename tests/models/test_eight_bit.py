import os
import subprocess
import sys

import numpy as np
import pytest
from safetensors.torch import load_file

from factspan import profiles
from factspan.demo import built_in
from factspan.models import eight_bit, network
from factspan.models.encoder import MeanEncoder
from factspan.models.hardware import has_onednn
from factspan.qa.reader import SpanReader
from factspan.retrieval.reranker import CrossEncoder
from factspan.training import ranges

x86 = pytest.mark.skipif(not has_onednn(), reason="8 bits run on x86 processors only")


@pytest.fixture
def eight_bits(monkeypatch):
    monkeypatch.setattr(eight_bit, "gains_by_eight_bits", lambda: True)


def test_the_shipped_ranges_are_of_the_shipped_models(eight_bits, tiny_profile):
    base = profiles.load()
    assert all(map(eight_bit.ranges_of, (base.encoder, base.passage_reranker, base.reader)))
    # The duration model is the encoder with other weights.
    assert not any(map(eight_bit.ranges_of, (base.duration, profiles.load(tiny_profile).reader)))


@x86
def test_measured_ranges_put_a_model_in_eight_bits(eight_bits, tiny_profile, data, tmp_path, monkeypatch):
    profile, texts = profiles.load(tiny_profile), ["who is the mayor", "what is the river of the town"]
    exact = MeanEncoder(profile.encoder).questions(texts)
    monkeypatch.setattr(ranges, "_QUESTIONS", 5)
    monkeypatch.setattr(eight_bit, "RANGES", ranges.train_ranges(profile, data, tmp_path))
    assert all(
        (low <= mean).all() and (mean <= high).all()
        for low, high, mean in load_file(eight_bit.RANGES).values()
    )
    assert 0 < np.abs(MeanEncoder(profile.encoder).questions(texts) - exact).max() < 0.03


@x86
@pytest.mark.real
def test_the_published_models_say_the_same_in_eight_bits(eight_bits, monkeypatch):
    base = profiles.load()
    documents = next(iter(built_in.snapshots().values()))[:16]
    passages = [(d.title, d.text) for d in documents]
    questions = [f"What is known of {d.title}?" for d in documents[:8]] * 2
    asked = ["Who is the mayor?", "When did the bridge open?", "How many days of leave do staff get?"]
    told = ["The mayor is Zoë Ørsted.", "BRIDGE | opened: 3 May 1931 | 410 m", "Staff get 25 days of leave."]

    def outputs():
        vectors = MeanEncoder(base.encoder).passages(passages, int)
        scores = CrossEncoder(base.passage_reranker).scores(questions, [text for _, text in passages])
        return vectors, scores, SpanReader(base.reader).read(asked, [("", text) for text in told])

    vectors, scores, guesses = outputs()
    monkeypatch.setattr(network, "ranges_of", lambda _: {})
    exact_vectors, exact_scores, exact_guesses = outputs()
    assert 0.997 < (vectors * exact_vectors).sum(1).min() < 0.99999
    assert scores == pytest.approx(exact_scores, abs=0.6)
    assert [guess.answer for guess in guesses] == [guess.answer for guess in exact_guesses]


@x86
def test_without_vnni_no_sum_overflows():
    script = """import torch
from factspan.models.eight_bit import EightBitLinear
class Ones:
    def matrix(self, *_): return torch.ones(64, 64)
    def __getitem__(self, _): return torch.zeros(64)
ranges = {"a": torch.tensor([[-1.0], [1.0], [0.0]]).expand(3, 64)}
print(EightBitLinear(ranges, Ones(), "a")(torch.ones(8, 64)).mean().item())"""
    held_back = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert float(subprocess.check_output([sys.executable, "-c", script], env=held_back)) == pytest.approx(
        64, 0.01
    )
