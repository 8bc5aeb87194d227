"""`factspan eval calibration`: answers from 2018, judged against 2021, before and after adjusting for age."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from factspan.data.natural_questions import gold_passages
from factspan.data.pack import DataPack
from factspan.data.questions import Question
from factspan.data.situatedqa import WIKIPEDIA_2018, WIKIPEDIA_2021, Situated, overlap_key, situated
from factspan.duration.lifetime import Discrete, Lifetime
from factspan.eval import metrics, paper
from factspan.eval.metrics import Array, Estimate, estimate
from factspan.eval.report import Plot, Report, Table, reliability, setup
from factspan.indexes.public import gold_passage_index
from factspan.progress import in_batches
from factspan.qa.candidates import Candidate
from factspan.router.stages import Stages
from factspan.text import exact_match


@dataclass(frozen=True)
class Case:
    row: Situated
    candidate: Candidate
    lifetime: Lifetime
    gap: int


def evaluate_calibration(
    data: DataPack, stages: Stages, split: str = "test", days: int | None = None
) -> Report:
    """`days` fixes m, which is otherwise the time from each answer's date to the 2021 snapshot."""
    rows = situated(data, split)
    covered = {overlap_key(gold.question.text) for gold in gold_passages(data)}
    searching = Stages(stages.parts.over(gold_passage_index(data, stages.parts.profile)))
    answered: dict[str, list[tuple[Situated, Candidate]]] = {"closed book": [], "retrieval": []}
    for batch in in_batches(rows, "Answering", "questions"):
        answered["closed book"] += zip(batch, stages.recall([row.question for row in batch]), strict=True)
        some = [row for row in batch if overlap_key(row.question) in covered]
        found = searching.read([Question(row.question, WIKIPEDIA_2018) for row in some])
        answered["retrieval"] += [
            (row, max(candidates, key=lambda c: c.confidence))
            for row, candidates in zip(some, found, strict=True)
            if candidates
        ]

    sections, tables, plots = {}, [], []
    predictions: list[dict[str, Any]] = []
    for system, pairs in answered.items():
        lifetimes = stages.lifetimes([(row.question, candidate.answer) for row, candidate in pairs])
        every = [
            Case(row, candidate, life, days or abs(WIKIPEDIA_2021 - candidate.date.day).days)
            for (row, candidate), life in zip(pairs, lifetimes, strict=True)
        ]
        predictions += [_prediction(system, case) for case in every]
        timed = [case for case in every if case.row.timeline and case.row.timeline.previous_days]
        for subset, cases in (("time-dependent", timed), ("all", every)):
            if not cases:
                continue
            name = f"{system}, {subset}"
            sections[name], plot = _measured(cases, f"Reliability: {name}")
            published = paper.rows(paper.CALIBRATION[system]) if cases is timed else {}
            tables.append(Table.of(f"{name}: {len(cases)} questions", sections[name] | published))
            plots.append(plot)
    return Report(
        f"Calibration under misalignment, SituatedQA {split}",
        {**sections, "paper": paper.CALIBRATION, "setup": setup(stages.parts.profile, searching.parts.store)},
        predictions,
        tables,
        plots,
        [
            paper.CALIBRATION_DIFFERS,
            "Every row but the first is judged against the answers of 2021. cdf multiplies confidence by "
            "S(m); step keeps it or zeroes it at the median lifetime; uniform takes the same amount from "
            "every answer, as much in all as cdf does; oracle zeroes the answers that did change.",
        ],
    )


def _prediction(system: str, case: Case) -> dict[str, Any]:
    return {
        "system": system,
        "question": case.row.question,
        "answer": case.candidate.answer,
        "confidence": case.candidate.confidence,
        "p_changed": case.lifetime.p_changed(case.gap),
        "changed": case.row.changed,
        "answers_2018": case.row.answers_2018,
        "answers_2021": case.row.answers_2021,
    }


def uniform(confidence: Array, total: float) -> Array:
    """max(c - v, 0), with the v that leaves this much confidence in all."""
    cuts = np.append(0, np.sort(confidence))
    left = np.array([np.maximum(confidence - cut, 0).sum() for cut in cuts])
    return (confidence - float(np.interp(total, left[::-1], cuts[::-1]))).clip(min=0)


def adjustments(cases: Sequence[Case]) -> dict[str, Array]:
    confidence = np.array([case.candidate.confidence for case in cases])
    survival = np.array([case.lifetime.survival(case.gap) for case in cases])
    factors = {"cdf": survival, "step": survival >= 0.5}
    classes = [
        (c.lifetime, c.gap) for c in cases if isinstance(c.lifetime, Discrete) and len(c.lifetime.days) > 1
    ]
    if classes:
        factors["argmax"] = np.array([life.argmax().survival(gap) for life, gap in classes])
        factors["expectation"] = np.array([life.expectation().survival(gap) for life, gap in classes])
    return {
        **{name: confidence * factor for name, factor in factors.items()},
        "uniform": uniform(confidence, float(confidence @ survival)),
        "oracle": confidence * [not case.row.changed for case in cases],
    }


def _measured(cases: Sequence[Case], title: str) -> tuple[dict[str, dict[str, Estimate]], Plot]:
    c = np.array([case.candidate.confidence for case in cases])
    then = np.array(
        [exact_match(case.candidate.answer, case.row.answers_2018) for case in cases], dtype=float
    )
    now = np.array([exact_match(case.candidate.answer, case.row.answers_2021) for case in cases], dtype=float)
    settings = {"2018 answers": (c, then), "2021 answers": (c, now)}
    settings |= {name: (adjusted, now) for name, adjusted in adjustments(cases).items()}
    figures = {
        name: {
            "em": estimate(metrics.percent, right),
            "auroc": estimate(metrics.auroc, confidence, right),
            "ece": estimate(metrics.ece, confidence, right),
            "rc_at_55": estimate(metrics.risk_control, c, then, confidence, right),
            "brier": estimate(metrics.brier, confidence, right),
        }
        for name, (confidence, right) in settings.items()
    }
    shown = ("2018 answers", "2021 answers", "cdf", "uniform")
    curves = {name: reliability(*settings[name]) for name in shown}
    return figures, Plot(title, "confidence", "accuracy", {**curves}, diagonal=True)
