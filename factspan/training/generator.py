"""Trains BART or T5 with a time-aware prompt, whole or as a low-rank adapter."""

from __future__ import annotations

import random
from collections.abc import Sequence

import torch

from factspan.data.dated import Dated
from factspan.errors import FactspanError
from factspan.generation.generator import Generator
from factspan.models.adapters import Trained
from factspan.models.network import Inputs
from factspan.progress import log
from factspan.training.loop import Loss, Schedule, fit, mixed_precision

_MOST_HELD = 1000


def train_generator(
    generator: Generator, rows: Sequence[Dated], dev: Sequence[Dated], schedule: Schedule
) -> Trained:
    """`dev` picks the epoch; if it is empty, one row in 25 is held out for that."""
    if not dev:
        if len(rows) < 2:
            raise FactspanError("One row is too few to train on; add more.")
        shuffled = random.Random(schedule.seed).sample(rows, len(rows))
        held = min(-(-len(rows) // 25), _MOST_HELD)
        dev, rows = shuffled[:held], shuffled[held:]

    def loss_on(examples: Sequence[Dated]) -> Loss:
        def loss(inputs: Inputs, batch: list[int]) -> torch.Tensor:
            with mixed_precision():
                return generator.loss(inputs, [examples[i] for i in batch])

        return loss

    sources = generator.encode(rows)
    if cut := sum(bool(source.overflowing) for source in sources):
        log.info("%d of %d sources are cut at %d tokens.", cut, len(rows), generator.network.spec.max_tokens)
    held_out = generator.encode(dev), loss_on(dev)
    return fit(
        generator.network, generator.head, sources, loss_on(rows), held_out, schedule, generator.metadata
    )
