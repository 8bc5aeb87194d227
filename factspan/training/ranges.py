"""Measures the inputs of a network's linear layers, so that they can run in 8 bits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from tokenizers import Encoding

from factspan.models.adapters import Trained
from factspan.models.network import Network
from factspan.profiles import ModelSpec


def with_ranges(architecture: str, spec: ModelSpec, encodings: Sequence[Encoding]) -> Trained:
    """The trained weights, and each channel's least, greatest and mean value on these inputs."""
    network = Network(architecture, spec, hooks=True)
    assert network.trained
    seen = defaultdict(list)

    def note(name: str, _: object, inputs: tuple[torch.Tensor]) -> None:
        x = inputs[0].flatten(0, -2).float()
        seen[name].append(torch.stack([x.amin(0), x.amax(0), x.mean(0)]))

    for name, module in network.model.named_modules():
        if isinstance(module, torch.nn.Linear) and not name.endswith((".key", ".value")):  # as the query's
            module.register_forward_pre_hook(partial(note, name))
    network.run(encodings, lambda inputs, _: network.model(**inputs)[0])
    ranges = {}
    for name, batches in seen.items():
        lows, highs, means = torch.stack(batches, 1)
        ranges[f"range.{name}"] = torch.stack([lows.amin(0), highs.amax(0), means.mean(0)])
    return replace(network.trained, tensors=network.trained.tensors | ranges)
