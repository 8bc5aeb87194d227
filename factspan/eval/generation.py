"""Cao and Wang's experiment: generators compared on the same rows, and again with the dates shifted."""

from __future__ import annotations

import random
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from itertools import combinations
from pathlib import Path
from typing import Any

from dateutil.relativedelta import relativedelta

from factspan.data.dated import Dated, read_dated
from factspan.dates import When
from factspan.errors import FactspanError
from factspan.eval.metrics import SEED
from factspan.eval.report import Report, Table
from factspan.eval.text_metrics import TRIALS, Scorer, bleu, randomisation
from factspan.generation.generator import Generator, checkpoint_spec
from factspan.progress import bar

SHIFTS = {"-1 year": -12, "-6 months": -6, "-1 month": -1, "+1 month": 1, "+6 months": 6, "+1 year": 12}
"""In months."""
_SHOWN = 200
SHIFT_NOTE = (
    "The share of outputs that change when the date alone is moved, their mean edit distance in words "
    "from the first outputs, and the change in BLEU against the same targets."
)


@dataclass
class Findings:
    """A report in the making."""

    figures: dict[str, Any] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    predictions: list[dict[str, Any]] = field(default_factory=list)

    def add(self, key: str, title: str, figures: Mapping[str, Mapping[str, object]], note: str = "") -> None:
        self.figures[key] = figures
        self.tables.append(Table.of(title, figures, note))

    def compare(
        self, name: str, rows: Sequence[Dated], outputs: Mapping[str, Sequence[str]], scorer: Scorer
    ) -> None:
        """Each system's scores, and whether each two of them differ."""
        targets = [row.target for row in rows]
        scores = {system: scorer.scores(texts, targets) for system, texts in outputs.items()}
        intervals = {system: {m: s.interval() for m, s in own.items()} for system, own in scores.items()}
        self.add(f"{name} scores", f"{name}: {len(rows):,} rows", intervals, "For TER, lower is better.")
        p_values = {
            f"{one} / {other}": {m: randomisation(s, scores[other][m]) for m, s in scores[one].items()}
            for one, other in combinations(scores, 2)
        }
        if p_values:
            note = (
                f"Two-sided approximate randomisation, {TRIALS:,} trials; not corrected for the many tests."
            )
            self.add(f"{name} p-values", f"{name}: p-values of the differences", p_values, note)
        lines = [
            {"set": name, "source": row.source, "date": row.date.isoformat(), "target": row.target}
            | {"outputs": dict(zip(outputs, texts, strict=True))}
            for row, *texts in zip(rows, *outputs.values(), strict=True)
        ]
        self.predictions += lines
        shown = [
            [r.date.isoformat(), r.source[:300], r.target, *t]
            for r, *t in zip(rows[:_SHOWN], *outputs.values(), strict=False)
        ]
        header = ["date", "source", "target", *outputs]
        self.tables.append(Table(f"{name}: the first outputs", header, shown, searchable=True))

    def report(self, title: str, settings: Mapping[str, object]) -> Report:
        return Report(title, {"setup": settings, **self.figures}, self.predictions, self.tables)


def shifted(when: When, months: int) -> When:
    return replace(when, day=when.day + relativedelta(months=months))


def date_shift(
    write: Callable[[int], Sequence[str]],
    first: Sequence[str],
    targets: Sequence[str],
    shifts: Mapping[str, int],
) -> dict[str, dict[str, float]]:
    """How far the outputs move from the `first` ones, when `write` moves their dates by some months."""
    from rapidfuzz.distance import Levenshtein

    figures, score = {}, bleu(first, targets).value
    for name, months in shifts.items():
        moved = write(months)
        edits = [Levenshtein.distance(a.split(), b.split()) for a, b in zip(first, moved, strict=True)]
        figures[name] = {
            "changed %": 100 * statistics.fmean(map(bool, edits)),
            "edit distance": statistics.fmean(edits),
            "BLEU change": bleu(moved, targets).value - score,
        }
    return figures


def evaluate_generators(
    checkpoints: Sequence[Path],
    files: Sequence[Path],
    bertscore: str,
    beams: int,
    max_tokens: int,
    sample: int,
    date_order: str | None = None,
) -> Report:
    """`sample` rows of each file are written again under each shift."""
    sets = {
        name: read_dated(path, targets=True, date_order=date_order) for name, path in _named(files).items()
    }
    specs = {name: checkpoint_spec(path) for name, path in _named(checkpoints).items()}
    scorer = Scorer(bertscore)
    drawn = {
        n: random.Random(SEED).sample(range(len(rows)), min(sample, len(rows))) for n, rows in sets.items()
    }
    outputs: dict[str, dict[str, list[str]]] = {name: {} for name in sets}
    moves: dict[str, dict[str, dict[str, float]]] = {name: {} for name in sets}
    settings: dict[str, object] = {"factspan": version("factspan"), "seed": SEED}
    settings |= {"beams": beams, "max_tokens": max_tokens, "bertscore": bertscore}
    total = sum(len(sets[name]) + len(SHIFTS) * len(drawn[name]) for name in sets)
    with bar("Generating", len(specs) * total, "rows") as progress:
        for system, spec in specs.items():
            generator = Generator(spec)
            settings[f"model {system}"] = f"{spec.identity}, {generator.prompt.variant}"

            def write(rows: Sequence[Dated], months: int, generator: Generator = generator) -> list[str]:
                moved = [replace(row, date=shifted(row.date, months)) for row in rows]
                return generator.generate(moved, beams, max_tokens, progress.update)

            for name, rows in sets.items():
                outputs[name][system] = write(rows, 0)
                if some := [rows[i] for i in drawn[name]]:
                    first = [outputs[name][system][i] for i in drawn[name]]
                    found = date_shift(partial(write, some), first, [row.target for row in some], SHIFTS)
                    moves[name] |= {f"{system} {shift}": figures for shift, figures in found.items()}
    findings = Findings()
    for name, rows in sets.items():
        findings.compare(name, rows, outputs[name], scorer)
        if moves[name]:
            findings.add(
                f"{name} shifts", f"{name}: {len(drawn[name])} dates shifted", moves[name], SHIFT_NOTE
            )
    return findings.report("Time-aware generation", settings)


def _named(paths: Sequence[Path]) -> dict[str, Path]:
    """By their short names, unless two are alike."""
    for names in ([path.resolve().name.removesuffix(".jsonl") for path in paths], map(str, paths)):
        if len(named := dict(zip(names, paths, strict=True))) == len(paths):
            return named
    raise FactspanError("The same path is given twice; name each --model and --rows once.")
