"""The inputs, the clocks and the table's rows."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

FACTSPAN = (sys.executable, "-m", "factspan")
SIZES = {"small": "factbook", "large": "factbook/full"}
ONE_AT_A_TIME = 60
"""Questions, where each is timed alone."""


@dataclass(frozen=True)
class Ran:
    seconds: float
    mb: float
    output: str


def run(*command: object) -> Ran:
    start = time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process,
    ):
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read()}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Ran(time.perf_counter() - start, usage.ru_maxrss * unit / 1e6, output)


def medians(*commands: Iterable[object], rounds: int = 5) -> list[Ran]:
    """The commands take turns, after a round that fills the file cache."""
    runs = [[run(*command) for command in commands] for _ in range(1 + rounds)][1:]
    return [sorted(own, key=lambda ran: ran.seconds)[rounds // 2] for own in zip(*runs, strict=True)]


def timed(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def mean_ms(work: Callable[[dict], object], rows: list[dict]) -> float:
    """Of one call at a time, after one that loads the models."""
    work(rows[-1])
    return 1000 * statistics.fmean(timed(work, row) for row in rows[:ONE_AT_A_TIME])


def figure(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}".strip()


@dataclass
class Bench:
    data: Path
    split: str
    scratch: Path
    kept: Path
    extractors: str | None
    peer: dict[str, float] = field(default_factory=dict)
    rows: list[tuple[str, ...]] = field(default_factory=list)

    @property
    def questions(self) -> Path:
        return self.data / f"factbook/questions.{self.split}.jsonl"

    @property
    def asked(self) -> list[dict]:
        return list(map(json.loads, self.questions.read_text(encoding="utf-8").splitlines()))

    def snapshots(self, size: str = "small") -> list[Path]:
        return sorted((self.data / SIZES[size]).glob("????-??-??.jsonl*"))

    def build(self, index: Path, size: str) -> list[Ran]:
        add = (*FACTSPAN, "index", "add", "--index", index, "--world")
        return [run(*add, path, "--date", path.name[:10]) for path in self.snapshots(size)]

    def index(self, size: str) -> Path:
        if not (index := self.kept / size).exists():
            built = self.build(index, size)
            self.add("index add", "command", f"{size}, two snapshots", sum(ran.seconds for ran in built), "s")
        return index

    def revised(self) -> Path:
        """The newest small snapshot, with one document in twenty changed."""
        rows = list(map(json.loads, self.snapshots()[-1].read_text(encoding="utf-8").splitlines()))
        for row in random.Random(0).sample(rows, len(rows) // 20):
            row["text"] = f"Revised: {row['text']}"
        (path := self.scratch / "revised.jsonl").write_text(
            "\n".join(map(json.dumps, rows)), encoding="utf-8"
        )
        return path

    def haystack(self, name: str, size: str = "small") -> tuple[str, float] | None:
        """It runs on the small corpus only."""
        return ("Haystack", self.peer[name]) if self.peer and size == "small" else None

    def add(
        self,
        feature: str,
        way: str,
        given: str,
        value: float,
        unit: str,
        other: tuple[str, float] | None = None,
    ) -> None:
        """A row. Its ratio is the figure over the reference's."""
        reference = f"{other[0]}: {figure(other[1], unit)}" if other else ""
        ratio = f"{value / other[1]:.2f}" if other else ""
        self.rows.append((feature, way, given, figure(value, unit), reference, ratio))
        print(*self.rows[-1], sep="  ", file=sys.stderr, flush=True)

    def add_one_question(self, way: str, size: str, ask: Callable[[dict, bool], object]) -> None:
        for sentence, feature in ((False, "ask, one warm"), (True, "ask, one warm, with its sentence")):
            ms = mean_ms(lambda row, sentence=sentence: ask(row, sentence), self.asked)
            self.add(feature, way, size, ms, "ms", self.haystack("ms", size))
