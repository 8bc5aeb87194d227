"""Writes an evaluation: `report.json`, `predictions.jsonl` and a self-contained `report.html`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import msgspec

from factspan.eval.metrics import SEED, Array, Estimate, buckets
from factspan.indexes.store import Store
from factspan.profiles import ModelSpec, Profile

Point = tuple[float, float]


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""
    searchable: bool = False

    @classmethod
    def of(cls, title: str, figures: Mapping[str, Mapping[str, object]], note: str = "") -> Table:
        """A row for each system, and a column for each figure that any of them has."""
        columns = list(dict.fromkeys(name for row in figures.values() for name in row))
        return cls(
            title, ["", *columns], [[name, *map(row.get, columns)] for name, row in figures.items()], note
        )

    def cells(self) -> list[list[str]]:
        return [[cell(value) for value in row] for row in self.rows]


@dataclass(frozen=True)
class Plot:
    """Lines over the unit square."""

    title: str
    x: str
    y: str
    lines: dict[str, Sequence[Point]]
    diagonal: bool = False
    marks: dict[str, Point] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    title: str
    figures: dict[str, Any]
    """The content of report.json."""
    predictions: Iterable[dict[str, Any]]
    tables: Sequence[Table]
    plots: Sequence[Plot] = ()
    notes: Sequence[str] = ()

    def write(self, folder: Path) -> None:
        figures = msgspec.json.format(msgspec.json.encode({**self.figures, "notes": self.notes}))
        (folder / "report.json").write_bytes(figures + b"\n")
        (folder / "predictions.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(self.predictions))
        pages = jinja2.Environment(loader=jinja2.PackageLoader("factspan.eval", "."), autoescape=True)
        page = pages.get_template("report.html").render(report=self, setup=self.figures["setup"])
        (folder / "report.html").write_text(page, encoding="utf-8")


def reliability(confidence: Array, correct: Array) -> list[Point]:
    return [(c, accuracy) for c, accuracy, _ in buckets(confidence, correct)]


def cell(value: object) -> str:
    if isinstance(value, Estimate):
        known = value.value == value.value
        return f"{cell(value.value)} [{cell(value.low)}, {cell(value.high)}]" if known else "n/a"
    if isinstance(value, float):
        return (
            "n/a" if value != value else f"{value:.{3 if abs(value) < 1 else 2 if abs(value) < 10 else 1}f}"
        )
    return "" if value is None else str(value)


def setup(profile: Profile, store: Store | None = None) -> dict[str, Any]:
    """What is needed to run an evaluation again."""
    models = {
        name: spec.identity
        for name, spec in msgspec.structs.asdict(profile).items()
        if isinstance(spec, ModelSpec)
    }
    index = store and {
        "world": store.manifest.world,
        "snapshots": {
            s.name: f"{s.date}, {s.passages} passages{', partial' * s.partial}"
            for s in store.manifest.snapshots
        },
    }
    return {"factspan": version("factspan"), "profile": profile.name, **models, "index": index, "seed": SEED}
