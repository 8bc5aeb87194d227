"""Evaluates an engine on labelled questions."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from factspan.data.questions import Question
from factspan.eval import metrics
from factspan.eval.metrics import Array, Estimate, estimate
from factspan.eval.report import Plot, Report, Table, reliability, setup
from factspan.router.answer import Answer
from factspan.router.engine import Engine
from factspan.text import exact_match


def scored(question: Question, answer: Answer) -> dict[str, Any]:
    """A row of predictions.jsonl. The best guess is scored even when the system abstains."""
    guess = answer.answer or ""
    correct = exact_match(guess, question.answers)
    return {
        **answer.to_dict(),
        "answers": question.answers,
        "correct": correct,
        "f1": metrics.token_f1(guess, question.answers),
        "stale": not correct and exact_match(guess, question.stale_answers),
        "unadjusted": answer.candidates[0].confidence if answer.candidates else answer.confidence,
    }


def summarise(rows: Sequence[dict[str, Any]]) -> dict[str, Estimate]:
    def column(name: str) -> Array:
        return np.array([row[name] for row in rows], dtype=float)

    correct, confidence, answered = column("correct"), column("confidence"), column("abstained") == 0
    return {
        "em": estimate(metrics.percent, correct),
        "f1": estimate(metrics.percent, column("f1")),
        "stale_rate": estimate(metrics.percent, column("stale")),
        "ece": estimate(metrics.ece, confidence, correct),
        "ece_unadjusted": estimate(metrics.ece, column("unadjusted"), correct),
        "auroc": estimate(metrics.auroc, confidence, correct),
        "retrieval_rate": estimate(metrics.percent, column("retrieved")),
        "coverage": estimate(metrics.percent, answered),
        "precision": estimate(metrics.percent, correct[answered]),
    }


def evaluate_questions(engine: Engine, questions: Sequence[Question], title: str) -> Report:
    engine.parts.load_answering()
    start = time.perf_counter()
    answers = engine.ask_many(questions, sentence=False)
    rate = len(questions) / (time.perf_counter() - start)
    rows = list(map(scored, questions, answers))
    summary = summarise(rows)
    leaks = sum(any(c.date.day > answer.as_of for c in answer.candidates) for answer in answers)
    counts = {"questions": len(rows), "evidence_after_as_of": leaks, "questions_per_s": rate}
    correct = np.array([row["correct"] for row in rows], dtype=float)
    curves = {
        label: reliability(np.array([row[name] for row in rows]), correct)
        for label, name in (("adjusted for age", "confidence"), ("unadjusted", "unadjusted"))
    }
    wrong = [
        (
            r["question"],
            r["as_of"],
            r["answer"],
            "; ".join(r["answers"]),
            r["confidence"],
            r["reason"],
            (r["evidence"] or {}).get("text"),
        )
        for r in rows
        if not r["correct"]
    ]
    return Report(
        title,
        {
            **{name: figure.value for name, figure in summary.items()},
            **counts,
            "intervals": {name: (figure.low, figure.high) for name, figure in summary.items()},
            "seconds": dict(engine.seconds),
            "setup": setup(engine.profile, engine.store),
        },
        rows,
        [
            Table("Results", ("figure", "value"), [*summary.items(), *counts.items()]),
            Table(
                "Wrong answers",
                ("question", "as of", "answer", "labels", "confidence", "abstained", "passage"),
                wrong,
                searchable=True,
            ),
        ],
        [Plot("Reliability", "confidence", "accuracy", {**curves}, diagonal=True)],
    )
