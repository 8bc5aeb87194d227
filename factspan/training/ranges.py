"""Measures the inputs of the retrieving and reading models' linear layers, so that they can run in 8 bits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch

from factspan.data.natural_questions import free_gold_passages
from factspan.data.pack import DataPack
from factspan.models.adapters import Trained
from factspan.models.eight_bit import RANGES
from factspan.models.network import Network
from factspan.profiles import ModelSpec, Profile
from factspan.qa.reader import SpanReader, as_written
from factspan.retrieval.reranker import CrossEncoder
from factspan.training.reader import gold_passage

_QUESTIONS = 400


def train_ranges(profile: Profile, data: DataPack, out: Path) -> Path:
    golds = free_gold_passages(data, "reader")[:_QUESTIONS]
    questions = [gold.question.text for gold in golds]
    passages = list(map(gold_passage, golds))
    encoder = profile.encoder
    encoded = [encoder.query_prefix + q for q in questions] + [encoder.passage_prefix + p for p in passages]
    questions, passages = questions * 2, passages + passages[::-1]  # with the answer, and without
    tensors = {
        **ranges("AutoModel", encoder, encoded),
        **ranges(CrossEncoder.architecture, profile.passage_reranker, questions, passages),
        **ranges(
            SpanReader.architecture, profile.reader, list(map(as_written, questions, passages)), passages
        ),
    }
    Trained(tensors, {}).save(out / RANGES.name)
    return out / RANGES.name


def ranges(architecture: str, spec: ModelSpec, *columns: Sequence[str]) -> dict[str, torch.Tensor]:
    """For each layer, its input channels' least, greatest and mean values on these texts or pairs."""
    network = Network(architecture, spec, hooks=True)
    seen = defaultdict(list)

    def note(name: str, _: object, inputs: tuple[torch.Tensor]) -> None:
        x = inputs[0].flatten(0, -2).float()
        seen[name].append(torch.stack([x.amin(0), x.amax(0), x.mean(0)]))

    for name, module in network.model.base_model.encoder.named_modules(prefix="encoder"):
        if isinstance(module, torch.nn.Linear) and not name.endswith((".key", ".value")):  # as the query's
            module.register_forward_pre_hook(partial(note, name))
    network.run(network.tokenize(*columns), lambda inputs, _: network.model(**inputs)[0])
    measured, identity = {}, spec.identity
    for name, batches in seen.items():
        lows, highs, means = torch.stack(batches, 1)
        measured[f"{identity}.{name}"] = torch.stack([lows.amin(0), highs.amax(0), means.mean(0)])
    return measured
