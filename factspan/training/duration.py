"""`factspan train duration`: any of the duration models, with the profile that puts it to use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from factspan import profiles
from factspan.data.pack import DataPack
from factspan.errors import FactspanError, choice
from factspan.training import cloze, survival

HEADS = ("survival", "classification", "regression")
PAPER_MODEL = profiles.DurationSpec(
    model="google-bert/bert-base-uncased", revision="86b5e0934494bd15c9632b12f734a8a67f723594"
)


def train_duration(
    data: DataPack,
    out: Path,
    profile: profiles.Profile,
    *,
    head: str = "survival",
    model: str | None = None,
    corpora: Sequence[str] = (),
    statements: str = "model",
    without: Sequence[str] = (),
    epochs: int | None = None,
) -> Path:
    ours = choice("head", head, HEADS) == "survival"
    if corpora if ours else without:
        raise FactspanError("--on is for the paper's heads and --without for the survival head; drop one.")
    spec = profile.duration if ours else PAPER_MODEL
    if model:
        spec = profiles.DurationSpec(model=profiles.model_name(model))
    schedule = survival.SCHEDULE if ours else cloze.SCHEDULE
    schedule = replace(schedule, epochs=epochs or schedule.epochs)
    if ours:
        trained = survival.train_survival(data, spec, schedule, without)
    else:
        trained = cloze.train_cloze(data, spec, profile, head, corpora or ["timeqa"], statements, schedule)
    trained.save(out / "duration.safetensors")
    table = {
        "model": spec.model,
        "revision": spec.revision,
        "weights": "duration.safetensors",
        "adjustment": "cdf",
    }
    return profiles.write_extension(out, profile, {"duration": table})
