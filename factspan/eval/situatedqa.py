"""`factspan eval situatedqa`: the official temporal task, and Table 5 of Zhang and Choi."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from factspan.data.benchmarks import situatedqa_rows
from factspan.data.pack import DataPack
from factspan.data.questions import Question
from factspan.data.situatedqa import WIKIPEDIA_2021, situated
from factspan.dates import YEAR
from factspan.eval import metrics, paper
from factspan.eval.metrics import estimate
from factspan.eval.outcomes import Outcomes
from factspan.eval.questions import evaluate_questions
from factspan.eval.report import Report, Table
from factspan.progress import in_batches
from factspan.qa.candidates import Candidate
from factspan.router.engine import Engine
from factspan.router.rerank import argmax
from factspan.text import exact_match

_KINDS = {"static": {"orig"}, "sampled": {"sampled_year", "sampled_date"}, "start": {"start"}}
_THREE_YEARS = round(3 * YEAR)


def evaluate_situatedqa(data: DataPack, engine: Engine, split: str = "test") -> Report:
    rows, questions = zip(*situatedqa_rows(data, split), strict=True)
    report = evaluate_questions(Outcomes.of(engine, questions), f"SituatedQA {split}")
    predictions = [
        {**ours, **row, "pred_answer": ours["answer"] or ""}
        for row, ours in zip(rows, report.predictions, strict=True)
    ]
    groups = {name: [p for p in predictions if p["date_type"] in kinds] for name, kinds in _KINDS.items()}
    official = {
        name: {
            "rows": len(some),
            "em": estimate(metrics.percent, [exact_match(p["pred_answer"], p["answer"]) for p in some]),
            "any": estimate(metrics.percent, [exact_match(p["pred_answer"], p["any_answer"]) for p in some]),
        }
        for name, some in (groups | {"total": predictions}).items()
    }
    hybrids = table_5(data, engine, split)
    tables = [
        Table.of("Official scores", official, "any also accepts the answer of another date."),
        Table.of("From 2018 to 2021, as in the paper's Table 5", hybrids, paper.TABLE_5_DIFFERS),
    ]
    figures = {"official": official, "table_5": hybrids, **report.figures}
    return replace(report, figures=figures, predictions=predictions, tables=[*tables, *report.tables])


def _best_of_snapshot(engine: Engine, texts: Sequence[str], year: int) -> list[Candidate | None] | None:
    """Each question's surest answer from that year's snapshot alone, if the index has one."""
    snapshots = [s for s in engine.store.manifest.snapshots if s.date.year == year] if engine.store else []
    if not snapshots:
        return None
    snapshot = snapshots[-1]
    return [
        max((c for c in found if c.source == snapshot.name), key=lambda c: c.confidence, default=None)
        for batch in in_batches(
            [Question(text, snapshot.date) for text in texts], f"Asking {year}", "questions"
        )
        for found in engine.stages.read(batch)
    ]


def table_5(data: DataPack, engine: Engine, split: str) -> dict[str, dict[str, Any]]:
    """The time-dependent questions against their 2021 answers, with m = 3 years for 2018 and 0 for 2021."""
    rows = [row for row in situated(data, split) if row.timeline and row.timeline.previous_days]
    texts = [row.question for row in rows]
    memories = engine.stages.recall(texts)
    old, new = (_best_of_snapshot(engine, texts, year) for year in (2018, WIKIPEDIA_2021.year))

    # Each system is its answers, and for each whether the 2021 snapshot gave it.
    systems: dict[str, list[tuple[Candidate | None, bool]]] = {"closed book": [(m, False) for m in memories]}
    if old:
        systems["2018 snapshot"] = [(candidate, False) for candidate in old]
    if new:
        systems["2021 snapshot"] = [(candidate, True) for candidate in new]
        lifetimes = engine.stages.lifetimes(
            [(text, m.answer) for text, m in zip(texts, memories, strict=True)]
        )
        systems["hybrid"] = [
            (fresh, True) if life.p_changed(_THREE_YEARS) >= 0.5 else (memory, False)
            for memory, fresh, life in zip(memories, new, lifetimes, strict=True)
        ]
    if old and new:
        lifetimes = engine.stages.lifetimes(
            [(text, c.answer if c else None) for text, c in zip(texts, old, strict=True)]
        )
        pairs = (
            [replace(c, gap=gap) for c, gap in ((o, _THREE_YEARS), (n, 0)) if c]
            for o, n in zip(old, new, strict=True)
        )
        winners = (
            next(iter(argmax(pair, life, 0)), None) for pair, life in zip(pairs, lifetimes, strict=True)
        )
        systems["two corpora"] = [(winner, bool(winner and not winner.gap)) for winner in winners]

    table: dict[str, dict[str, Any]] = {}
    for name, (em, rate) in paper.TABLE_5.items():
        table[name] = {"em": "not run", "newer_rate": "not run", "paper_em": em, "paper_rate": rate}
        if chosen := systems.get(name):
            right = [
                exact_match(c.answer if c else "", row.answers_2021)
                for (c, _), row in zip(chosen, rows, strict=True)
            ]
            newer = metrics.percent(np.array([used for _, used in chosen]))
            table[name] |= {"em": estimate(metrics.percent, right), "newer_rate": newer}
    return table
