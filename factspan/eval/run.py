"""`factspan eval`: from a name or a file to a report."""

from __future__ import annotations

from datetime import date
from pathlib import Path

from factspan.data.benchmarks import BENCHMARKS, Benchmark
from factspan.data.pack import DataPack
from factspan.data.questions import read_questions
from factspan.eval.cache import CachedStages
from factspan.eval.calibration import evaluate_calibration
from factspan.eval.duration import evaluate_duration
from factspan.eval.outcomes import Outcomes
from factspan.eval.questions import evaluate_questions
from factspan.eval.report import Report
from factspan.eval.situatedqa import evaluate_situatedqa
from factspan.indexes.public import cached_index
from factspan.router.engine import Engine


def evaluate(
    what: str,
    engine: Engine,
    out: Path,
    *,
    data: DataPack,
    split: str,
    as_of: date,
    days: int | None = None,
    date_order: str | None = None,
) -> Report:
    """A data set with a corpus of its own searches that, unless the engine has an index."""
    if what in ("duration", "calibration"):
        out.mkdir(parents=True, exist_ok=True)
        if what == "duration":
            return evaluate_duration(data, engine.profile, split)
        return evaluate_calibration(data, engine.stages, split, days)

    named = BENCHMARKS.get(what)
    benchmark = (
        named(data, split)
        if named
        else Benchmark(read_questions(Path(what), as_of, labelled=True, date_order=date_order))
    )
    out.mkdir(parents=True, exist_ok=True)
    parts = engine.parts
    if benchmark.corpus and not parts.store:
        parts = parts.over(cached_index(benchmark.corpus, engine.profile))
    cached = Engine(CachedStages(parts, out), engine.policy)
    cached.rerank = engine.rerank
    if what == "situatedqa":
        return evaluate_situatedqa(data, cached, split)
    return evaluate_questions(
        Outcomes.of(cached, benchmark.questions), f"{what} {split}" if named else Path(what).name
    )
