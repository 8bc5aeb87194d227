"""Stage 2: the duration model that a profile names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from factspan import profiles
from factspan.duration.cloze import ADJUSTMENTS, ClozeHead, ClozeModel, Statements
from factspan.duration.lifetime import Lifetime
from factspan.duration.survival import SurvivalHead, SurvivalModel
from factspan.errors import FactspanError, choice
from factspan.generation.statements import by_rule
from factspan.generation.verbalizer import T5Verbalizer
from factspan.models.hardware import device
from factspan.models.network import Network


class DurationModel(Protocol):
    def predict(self, questions: Sequence[str], answers: Sequence[str | None]) -> Sequence[Lifetime]: ...


def load_duration(profile: profiles.Profile) -> DurationModel:
    return profiles.build(profile.duration, lambda spec: _trained(spec, profile))


def new_head(kind: str, network: Network) -> SurvivalHead | ClozeHead:
    width = network.config["hidden_size"]
    if kind == "survival":
        return SurvivalHead(width).to(device())
    if network.tokenizer.mask is None:
        raise FactspanError(f"{network.spec.model} has no mask token; name a masked language model.")
    return ClozeHead(width, network.tokenizer.mask, classify=kind == "classification").to(device())


def statement_maker(way: str, profile: profiles.Profile) -> Statements:
    if choice("way to make statements", way, ("rule", "model")) == "model":
        return T5Verbalizer(profile.verbalizer).statements
    return lambda questions, answers: list(map(by_rule, questions, answers))


def _trained(spec: profiles.DurationSpec, profile: profiles.Profile) -> DurationModel:
    if not spec.weights:
        raise FactspanError("The profile's duration model has no weights; run `factspan train duration`.")
    network = Network("AutoModel", spec)
    assert network.trained
    metadata = network.metadata
    if "head" not in metadata:
        raise FactspanError(f"{spec.weights} is not a duration model; correct the profile.")
    head = new_head(metadata["head"], network)
    head.load_state_dict(network.trained.part("head"))
    if isinstance(head, SurvivalHead):
        choice("adjustment for the survival model", spec.adjustment, ["cdf"])
        return SurvivalModel(network, head)
    adjustment = choice("adjustment", spec.adjustment, ADJUSTMENTS)
    return ClozeModel(network, head, statement_maker(metadata["statements"], profile), adjustment)
