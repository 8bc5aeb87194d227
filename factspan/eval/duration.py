"""`factspan eval duration`: how well a duration model predicts durations and changes."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np

from factspan.data import timelines
from factspan.data.pack import DataPack
from factspan.data.sentences import MultipleChoice, mctaco
from factspan.data.situatedqa import WIKIPEDIA_2018, WIKIPEDIA_2021, situated
from factspan.duration.cloze import BLANK, CLASSES, ClozeModel, nearest_class
from factspan.duration.predictors import DurationModel, load_duration
from factspan.eval import metrics, paper
from factspan.eval.metrics import Array, Estimate, estimate
from factspan.eval.report import Plot, Point, Report, Table, reliability, setup
from factspan.profiles import Profile

Fact = tuple[str, str, float]
"""A question, its answer and the days for which it held."""
Figures = dict[str, dict[str, Estimate]]

HORIZONS = {"one month": 30, "one year": 365, "ten years": 3652}


def evaluate_duration(data: DataPack, profile: Profile, split: str = "test") -> Report:
    model = load_duration(profile)
    predictions: list[dict[str, Any]] = []
    facts: dict[str, list[Fact]] = {
        "situatedqa": [
            (row.question, next(iter(row.timeline.previous_answers), ""), row.timeline.previous_days)
            for row in situated(data, split)
            if row.timeline and row.timeline.previous_days
        ],
        "timeqa": [(spell.undated, spell.answer, spell.days) for spell in timelines.timeqa(data, split)],
    }
    sections: dict[str, Figures] = {}
    for name, some in facts.items():
        sections[name], predicted = _durations(model, some)
        predictions += [
            {"data": name, "question": question, "answer": answer, "days": days, "predicted_days": guess}
            for (question, answer, days), guess in zip(some, predicted, strict=True)
        ]
    sections["mctaco"] = _common_sense(model, mctaco(data, "dev"), mctaco(data, split))
    sections["changes"] = _changes(model, data, split)
    trained_on: dict[str, str] = getattr(model, "metadata", {})
    titles = {
        "situatedqa": f"Durations: SituatedQA {split}, {len(facts['situatedqa'])} facts, without start dates",
        "timeqa": f"Durations: TimeQA {split}, {len(facts['timeqa'])} facts",
        "mctaco": f"MC-TACO {split}, event durations",
        "changes": "Telling facts that change from those that do not",
    }
    histories = {
        "dyknow": [spell for spell in timelines.dyknow(data) if timelines.half(spell.question) == split],
        "timeqa": timelines.timeqa(data, split),
    }
    plots = []
    for source, spells in histories.items():
        name = f"horizons_{source}"
        sections[name], curves = _horizons(model, spells)
        left_out = source in trained_on.get("without", "")
        titles[name] = f"P(changed) on {source} {split}{', a source left out of training' * left_out}"
        plots.append(Plot(titles[name], "predicted", "changed", {**curves}, diagonal=True))
    return Report(
        "Fact durations",
        {**sections, "paper": paper.DURATION, "trained_on": trained_on, "setup": setup(profile)},
        predictions,
        [
            Table.of(title, sections[name] | paper.rows(paper.DURATION.get(name, {})))
            for name, title in titles.items()
        ],
        plots,
        [
            paper.DURATION_DIFFERS,
            f"This model: {', '.join(f'{k} {v}' for k, v in sorted(trained_on.items()) if v)}.",
        ],
    )


def _medians(model: DurationModel, questions: Sequence[str], answers: Sequence[str | None]) -> Array:
    return np.array([lifetime.median_days for lifetime in model.predict(questions, answers)])


def _baselines(days: Array, size: int) -> dict[str, Array]:
    """As in the paper, these see the distribution of the labels."""
    return {
        "random": np.random.default_rng(metrics.SEED).choice(days, size),
        "average": np.full(size, days.mean()),
        "geometric mean": np.full(size, np.exp(np.log(days).mean())),
    }


def _durations(model: DurationModel, facts: Sequence[Fact]) -> tuple[Figures, list[float]]:
    questions, answers, held = zip(*facts, strict=True)
    days = np.array(held, dtype=float)
    systems = {
        "model": _medians(model, questions, answers),
        "model, question alone": _medians(model, questions, [None] * len(facts)),
        **_baselines(days, len(days)),
        "oracle class": CLASSES[[nearest_class(d) for d in days]],
    }
    measures = {
        "ls_mse": metrics.log_seconds_mse,
        "y_mae": metrics.year_mae,
        "within_3_years": metrics.within_three_years,
    }
    figures = {
        system: {name: estimate(measure, predicted, days) for name, measure in measures.items()}
        for system, predicted in systems.items()
    }
    return figures, systems["model"].tolist()


def _common_sense(model: DurationModel, dev: list[MultipleChoice], test: list[MultipleChoice]) -> Figures:
    """Every option within a factor of the prediction is chosen; the factor is tuned on dev."""
    plausible = np.array([days for item in dev for days, right in item.options if days and right])

    def predict(items: list[MultipleChoice]) -> dict[str, Array]:
        if isinstance(model, ClozeModel):
            filled = model.fill([f"{item.context} {item.question} For {BLANK} ." for item in items])
            own = np.array([lifetime.median_days for lifetime in filled])
        else:
            own = _medians(model, [f"{item.question} {item.context}" for item in items], [None] * len(items))
        return {"model": own, **_baselines(plausible, len(items))}

    figures = {}
    for (system, on_dev), on_test in zip(predict(dev).items(), predict(test).values(), strict=True):
        width = max(np.arange(0.5, 12, 0.25), key=lambda width: _choices(dev, on_dev, width).mean())
        exact, f1 = _choices(test, on_test, width).T
        figures[system] = {"em": estimate(metrics.percent, exact), "f1": estimate(metrics.percent, f1)}
    return figures


def _choices(items: Sequence[MultipleChoice], predicted: Array, width: float) -> Array:
    """EM and F1 for each question."""
    scores = []
    for item, guess in zip(items, predicted, strict=True):
        chosen = {
            i for i, (days, _) in enumerate(item.options) if days and abs(math.log(days / guess)) <= width
        }
        right = {i for i, (_, plausible) in enumerate(item.options) if plausible}
        scores.append(
            (chosen == right, 2 * len(chosen & right) / (len(chosen) + len(right)) if chosen | right else 1)
        )
    return np.array(scores, dtype=float)


def _changes(model: DurationModel, data: DataPack, split: str) -> Figures:
    rows = situated(data, split)
    gap = (WIKIPEDIA_2021 - WIKIPEDIA_2018).days
    tasks = {"changed from 2018 to 2021": [(row.question, row.changed) for row in rows]}
    if split == "test":
        evergreen = data.csv("evergreenqa/test.csv")
        tasks["not evergreen (EverGreenQA)"] = [
            (r["English"], not float(r["is_evergreen"])) for r in evergreen
        ]
    figures = {}
    for name, labelled in tasks.items():
        questions, changed = zip(*labelled, strict=True)
        chances = [lifetime.p_changed(gap) for lifetime in model.predict(questions, [None] * len(questions))]
        figures[name] = {"auroc": estimate(metrics.auroc, chances, changed)}
    return figures


def _horizons(
    model: DurationModel, spells: Sequence[timelines.Spell]
) -> tuple[Figures, dict[str, list[Point]]]:
    """On 50 days spread over each timeline: did the answer holding that day end within the horizon?

    Intervals resample whole timelines, as the days of one are far from independent.
    """
    histories = defaultdict(list)
    for spell in spells:
        histories[spell.question].append(spell)
    lifetimes = model.predict(list(histories), [None] * len(histories))
    figures, curves = {}, {}
    for name, horizon in HORIZONS.items():
        cases = []
        for number, (history, lifetime) in enumerate(zip(histories.values(), lifetimes, strict=True)):
            first = min(spell.start.middle for spell in history)
            last = max(spell.end.middle if spell.end else timelines.DYKNOW_COLLECTED for spell in history)
            for day in (first + (last - first) * (step + 0.5) / 50 for step in range(50)):
                end = day + timedelta(horizon)
                holding = [s for s in history if s.start.middle <= day and (not s.end or day < s.end.middle)]
                if holding and end <= timelines.DYKNOW_COLLECTED:
                    spell = max(holding, key=lambda spell: spell.start)
                    aged = lifetime.given_age((day - spell.start.middle).days)
                    ended = bool(spell.end and spell.end.middle <= end)
                    cases.append((number, lifetime.p_changed(horizon), aged.p_changed(horizon), ended))
        timeline, alone, with_start, ended_column = np.array(cases, dtype=float).T
        for label, chances in ((name, alone), (f"{name}, with the start date", with_start)):
            figures[label] = {
                "ece": estimate(metrics.ece, chances, ended_column, clusters=timeline),
                "brier": estimate(metrics.brier, chances, ended_column, clusters=timeline),
                "predicted": estimate(metrics.mean, chances, clusters=timeline),
                "changed": estimate(metrics.mean, ended_column, clusters=timeline),
            }
        curves[name] = reliability(alone, ended_column)
    return figures, curves
