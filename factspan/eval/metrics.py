"""Metrics, and their bootstrap intervals. A metric that its data cannot define is NaN."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from factspan.dates import YEAR
from factspan.text import normalise

Array = NDArray[Any]
SEED = 0
RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


def estimate(metric: Callable[..., float], *columns: ArrayLike, clusters: Array | None = None) -> Estimate:
    """The metric of these columns. Rows are resampled together, or in whole `clusters`."""
    arrays = [np.asarray(column, dtype=float) for column in columns]
    if not (size := len(arrays[0])) or math.isnan(value := metric(*arrays)):
        return Estimate(math.nan, math.nan, math.nan)
    rng = np.random.default_rng(SEED)
    draws = (rng.integers(size, size=size) for _ in range(RESAMPLES))
    if clusters is not None:
        groups = [np.flatnonzero(clusters == cluster) for cluster in np.unique(clusters)]
        picks = rng.integers(len(groups), size=(RESAMPLES, len(groups)))
        draws = (np.concatenate([groups[i] for i in pick]) for pick in picks)
    low, high = np.nanpercentile([metric(*(array[rows] for array in arrays)) for rows in draws], [2.5, 97.5])
    return Estimate(float(value), float(low), float(high))


def mean(values: Array) -> float:
    return float(values.mean())


def percent(values: Array) -> float:
    return 100 * mean(values)


def token_f1(answer: str, answers: Iterable[str]) -> float:
    mine = Counter(normalise(answer).split())
    golds = [Counter(normalise(other).split()) for other in answers]
    return max((2 * (mine & g).total() / (mine.total() + g.total()) for g in golds if g), default=0.0)


def buckets(confidence: Array, correct: Array) -> list[tuple[float, float, int]]:
    """Mean confidence, accuracy and size of ten equal buckets, in order of confidence."""
    order = np.argsort(confidence, kind="stable")
    parts = (order[len(order) * i // 10 : len(order) * (i + 1) // 10] for i in range(10))
    return [(mean(confidence[rows]), mean(correct[rows]), len(rows)) for rows in parts if len(rows)]


def ece(confidence: Array, correct: Array) -> float:
    return sum(abs(c - accuracy) * size for c, accuracy, size in buckets(confidence, correct)) / len(correct)


def brier(confidence: Array, correct: Array) -> float:
    return mean((confidence - correct) ** 2)


def auroc(score: Array, label: Array) -> float:
    """The chance that a positive scores above a negative; ties count half."""
    positives, negatives = score[label > 0], np.sort(score[label <= 0])
    if not len(positives) or not len(negatives):
        return math.nan
    below = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return mean(below) / (2 * len(negatives))


def risk_control(then: Array, right_then: Array, now: Array, right_now: Array, target: float = 0.55) -> float:
    """RC@55: today's accuracy, in percent, above the lowest threshold that once gave 55%."""
    order = np.argsort(-then, kind="stable")
    met = np.flatnonzero(np.cumsum(right_then[order]) >= target * np.arange(1, len(order) + 1))
    if not len(met) or not (kept := now >= then[order[met[-1]]]).any():
        return math.nan
    return percent(right_now[kept])


def risk_by_coverage(confidence: Array, correct: Array) -> list[tuple[float, float]]:
    """The share of errors among the surest 1%, 2% ... of the answers."""
    errors = np.cumsum(1 - correct[np.argsort(-confidence, kind="stable")])
    counts = np.unique(np.ceil(np.linspace(0.01, 1, 100) * len(errors)).astype(int))
    return [(float(n / len(errors)), float(errors[n - 1] / n)) for n in counts]


def mcnemar(one: Array, other: Array) -> float:
    """The exact two-sided p-value of two systems being equally often right, on the same questions."""
    wins, losses = int((one > other).sum()), int((one < other).sum())
    tail = sum(math.comb(wins + losses, k) for k in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << wins + losses))


def log_seconds_mse(predicted: Array, actual: Array) -> float:
    return mean(np.log(predicted / actual) ** 2)


def year_mae(predicted: Array, actual: Array) -> float:
    return mean(np.abs(predicted - actual)) / YEAR


def within_three_years(predicted: Array, actual: Array) -> float:
    return percent(np.abs(predicted - actual) <= 3 * YEAR)
