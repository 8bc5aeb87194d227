"""Retrieval rate against EM: every threshold of every way of routing, from one pass."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from factspan.eval.metrics import Array, estimate
from factspan.eval.report import Plot, Table


def curve(priority: Array, first: Array, second: Array) -> Array:
    """EM after looking up none, one, two ... questions, in order of priority. Ties share their gain."""
    _, group, sizes = np.unique(-priority, return_inverse=True, return_counts=True)
    gains = np.repeat(np.bincount(group, second - first) / sizes, sizes)
    return np.asarray(100 * (first.sum() + np.append(0, np.cumsum(gains))) / len(first))


def area(priority: Array, first: Array, second: Array) -> float:
    return float(np.trapezoid(curve(priority, first, second), dx=1 / len(first)))


def rate_within_one(priority: Array, first: Array, second: Array) -> float:
    """The least retrieval rate, in percent, from which EM stays within a point of always retrieving."""
    em = curve(priority, first, second)
    short = np.flatnonzero(em < em[-1] - 1)
    return 100 * float(short[-1] + 1 if len(short) else 0) / len(first)


@dataclass(frozen=True)
class Routing:
    """A cheap first stage and a dear second one, with a column for each thing known of each question."""

    first: Array
    second: Array
    confidence: Array
    adjusted: Array
    p_changed: Array
    chosen: Array
    """Whether the policy under test takes the second stage."""

    def measured(self, title: str) -> tuple[dict[str, Any], Table, Plot]:
        outcomes = self.first, self.second
        priorities = {
            "adaptive": -self.adjusted,
            "paper": self.p_changed,
            "confidence": -self.confidence,
            "random": np.zeros(len(self.first)),
            "oracle": self.second - self.first,
        }
        rows = {
            name: {
                "area": estimate(area, priority, *outcomes),
                "adaptive_minus_this": estimate(
                    lambda ours, other, *both: area(ours, *both) - area(other, *both),
                    -self.adjusted,
                    priority,
                    *outcomes,
                ),
                "rate_within_1_em": rate_within_one(priority, *outcomes),
            }
            for name, priority in priorities.items()
        }
        rates = np.linspace(0, 1, 101)
        steps = np.linspace(0, 1, len(self.first) + 1)
        curves = {name: np.interp(rates, steps, curve(p, *outcomes)) for name, p in priorities.items()}
        rate, em = float(self.chosen.mean()), float(np.where(self.chosen, self.second, self.first).mean())
        figures = {
            "questions": len(self.first),
            "default": {"retrieval_rate": 100 * rate, "em": 100 * em},
            **{name: {**row, "em_by_percent": curves[name].round(2).tolist()} for name, row in rows.items()},
        }
        note = (
            f"{len(self.first)} questions: EM {100 * self.first.mean():.1f} with no retrieval and "
            f"{100 * self.second.mean():.1f} with all. "
            f"The policy retrieves for {rate:.1%}, with EM {100 * em:.1f}."
        )
        lines = {
            name: list(zip(rates.tolist(), (ems / 100).tolist(), strict=True)) for name, ems in curves.items()
        }
        plot = Plot(title, "retrieval rate", "EM", {**lines}, marks={"the policy": (rate, em)})
        return figures, Table.of(title, rows, note), plot
