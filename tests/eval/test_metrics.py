import math

import numpy as np
import pytest

from factspan.eval import metrics
from factspan.eval.calibration import uniform
from factspan.text import exact_match


def test_answers_are_compared_as_in_open_domain_qa():
    assert exact_match("The  U.S.A.", ["usa"])
    assert not exact_match("", ["the"])
    assert metrics.token_f1("Boris Johnson", ["x", "Prime Minister Boris Johnson"]) == pytest.approx(2 / 3)


def test_ece_is_small_only_when_confidence_matches_accuracy():
    rng = np.random.default_rng(0)
    confidence = rng.random(20_000)
    correct = (rng.random(20_000) < confidence).astype(float)
    assert metrics.ece(confidence, correct) < 0.015
    assert metrics.ece(confidence / 2, correct) == pytest.approx(0.25, abs=0.015)


def test_auroc_counts_ties_as_half():
    assert metrics.auroc(np.array([0.1, 0.5, 0.5, 0.9]), np.array([0, 0, 1, 1])) == 0.875
    assert math.isnan(metrics.estimate(metrics.auroc, [0.1], [1]).value)


def test_risk_control_carries_an_old_threshold_to_new_answers():
    confidence = np.array([0.9, 0.8, 0.7, 0.6, 0.5])
    then, now = np.array([1, 1, 0, 0, 0.0]), np.array([1, 0, 0, 1, 1.0])
    assert metrics.risk_control(confidence, then, confidence, now) == pytest.approx(100 / 3)


def test_intervals_match_the_standard_error_and_widen_with_clusters():
    values = np.repeat(np.random.default_rng(0).normal(size=40), 10)
    rows, clustered = (
        metrics.estimate(metrics.mean, values, clusters=c) for c in (None, np.arange(400) // 10)
    )
    assert rows.high - rows.low == pytest.approx(3.92 * values.std() / 20, rel=0.15)
    assert clustered.high - clustered.low > 2.5 * (rows.high - rows.low)


def test_the_uniform_discount_takes_the_same_total():
    assert uniform(np.array([0.1, 0.5, 0.9]), 0.8) == pytest.approx([0, 0.2, 0.6])
