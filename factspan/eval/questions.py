"""Evaluates an engine on labelled questions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from factspan.eval import metrics
from factspan.eval.metrics import Array, Estimate, estimate
from factspan.eval.outcomes import Outcomes, correct, scored
from factspan.eval.report import Plot, Report, Table, reliability, setup
from factspan.qa.candidates import Candidate
from factspan.router.decision import decide
from factspan.router.policies import Fixed, named_policy
from factspan.router.rerank import RERANKS, Rerank

Rows = Sequence[dict[str, Any]]


def _column(rows: Rows, name: str) -> Array:
    return np.array([row[name] for row in rows], dtype=float)


def summarise(rows: Rows) -> dict[str, Estimate]:
    right, confidence = _column(rows, "correct"), _column(rows, "confidence")
    answered = _column(rows, "abstained") == 0
    return {
        "em": estimate(metrics.percent, right),
        "f1": estimate(metrics.percent, _column(rows, "f1")),
        "stale_rate": estimate(metrics.percent, _column(rows, "stale")),
        "ece": estimate(metrics.ece, confidence, right),
        "ece_unadjusted": estimate(metrics.ece, _column(rows, "unadjusted"), right),
        "auroc": estimate(metrics.auroc, confidence, right),
        "retrieval_rate": estimate(metrics.percent, _column(rows, "retrieved")),
        "coverage": estimate(metrics.percent, answered),
        "precision": estimate(metrics.percent, right[answered]),
    }


def _against(default: Array, other: Array) -> dict[str, object]:
    return {
        "em": estimate(metrics.percent, other),
        "minus_default": estimate(metrics.percent, other - default),
        "p_value": metrics.mcnemar(default, other),
    }


def _policies(outcomes: Outcomes, default: Array) -> dict[str, dict[str, object]]:
    rows = {}
    for name in ("adaptive", "paper", "always", "never"):
        answers = outcomes.answers(named_policy(name, outcomes.engine.profile.router.trust))
        rate = metrics.percent(np.array([answer.retrieved for answer in answers]))
        rows[name] = {"retrieval_rate": rate, **_against(default, correct(answers))}
    return rows


def _by(key: Callable[[Candidate, float], Any]) -> Rerank:
    return lambda candidates, _, weak: sorted(candidates, key=lambda c: key(c, weak), reverse=True)


_BASELINES = {
    "no age adjustment": _by(lambda c, _: c.confidence),
    "newest document": _by(lambda c, _: (bool(c.evidence), -c.distance, c.confidence)),
    "newest document that is not weak": _by(
        lambda c, weak: (c.confidence >= weak, -c.distance, c.confidence)
    ),
}


def _reranks(outcomes: Outcomes) -> dict[str, dict[str, object]]:
    """The same candidates, always retrieved, under each way of choosing."""
    engine = outcomes.engine
    cases = [
        (f, engine.route(f, Fixed(True)), found)
        for f, found in zip(outcomes.firsts, outcomes.found, strict=True)
    ]

    def under(rerank: Rerank) -> Array:
        return correct([decide(*case, rerank, engine.profile.router.abstain) for case in cases])

    default = under(engine.rerank)
    return {name: _against(default, under(rerank)) for name, rerank in (RERANKS | _BASELINES).items()}


def _plots(rows: Rows) -> list[Plot]:
    right = _column(rows, "correct")
    confidences = {"adjusted for age": _column(rows, "confidence"), "unadjusted": _column(rows, "unadjusted")}
    calibration = {name: reliability(confidence, right) for name, confidence in confidences.items()}
    risks = {name: metrics.risk_by_coverage(confidence, right) for name, confidence in confidences.items()}
    return [
        Plot("Reliability", "confidence", "accuracy", {**calibration}, diagonal=True),
        Plot("Risk against coverage", "share answered, surest first", "share of those wrong", {**risks}),
    ]


def _wrong(rows: Rows) -> Table:
    columns = ("question", "as_of", "answer", "confidence", "reason")
    cells = [
        [*(row[name] for name in columns), "; ".join(row["answers"]), (row["evidence"] or {}).get("text")]
        for row in rows
        if not row["correct"]
    ]
    return Table("Wrong answers", [*columns, "labels", "passage"], cells, searchable=True)


def evaluate_questions(outcomes: Outcomes, title: str) -> Report:
    engine = outcomes.engine
    seconds = dict(engine.stages.seconds)
    answers = outcomes.answers(engine.policy)
    rows = list(map(scored, answers))
    summary = summarise(rows)
    # Every question was looked up, for the curves; the policy pays only for its share.
    share = summary["retrieval_rate"].value / 100
    spent = sum(time * (share if stage in ("retrieval", "reader") else 1) for stage, time in seconds.items())
    counts = {
        "questions": len(rows),
        "evidence_after_as_of": sum(any(c.date.day > a.as_of for c in a.candidates) for a in answers),
        "questions_per_s": len(rows) / spent,
    }
    subsets = {
        name: [row for row in rows if row["changed"] is flag]
        for name, flag in (("changed", True), ("unchanged", False))
    }
    has_choice = engine.store and any(first.usable_memory for first in outcomes.firsts)
    notes = []
    if engine.store and engine.parts.remembers and not has_choice:
        notes.append(
            "Every question is from before the closed-book model's cutoff, so every policy retrieves."
        )
    sections: dict[str, dict[str, Any]] = {
        "by_change": {
            name: {"questions": len(some), **summarise(some)} for name, some in subsets.items() if some
        },
        "policies": _policies(outcomes, correct(answers)) if has_choice else {},
        "reranks": _reranks(outcomes) if engine.store else {},
    }
    tables = [Table("Results", ("figure", "value"), [*summary.items(), *counts.items()])]
    tables += [
        Table.of(name.replace("_", " ").capitalize(), section)
        for name, section in sections.items()
        if section
    ]
    tables.append(
        Table("Seconds by stage, with every question looked up", ("stage", "seconds"), [*seconds.items()])
    )
    plots = _plots(rows)
    routings = {
        "closed book first": outcomes.from_memory() if sections["policies"] else None,
        "older snapshot first": outcomes.from_older_snapshot(),
    }
    curves = {}
    for name, routing in routings.items():
        if routing:
            curves[name], table, plot = routing.measured(f"Retrieval rate against EM, {name}")
            tables.append(table)
            plots.append(plot)
    figures = {
        **{name: figure.value for name, figure in summary.items()},
        **counts,
        "intervals": {name: (figure.low, figure.high) for name, figure in summary.items()},
        **sections,
        "routing": curves,
        "seconds": seconds,
        "setup": setup(engine.profile, engine.store) | {"policy": type(engine.policy).__name__},
    }
    return Report(title, figures, rows, [*tables, _wrong(rows)], plots, notes)
