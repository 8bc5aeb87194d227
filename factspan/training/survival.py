"""Trains our duration model by maximum likelihood on exact, interval and censored durations."""

from __future__ import annotations

import math
import random
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from factspan.data.pack import DataPack
from factspan.duration.predictors import new_head
from factspan.duration.survival import FROZEN, Ensemble, SurvivalHead, embed, survival_input
from factspan.models.adapters import Trained
from factspan.models.hardware import device
from factspan.models.network import Inputs, Network
from factspan.profiles import ModelSpec
from factspan.progress import bar, in_batches
from factspan.training.loop import Schedule, fit, mixed_precision
from factspan.training.observations import Example, training_examples

SCHEDULE = Schedule(
    epochs=3, learning_rate=1e-3, head_learning_rate=2e-3, batch=64, rank=16, dropout=False, frozen=FROZEN
)
_FROZEN_EPOCHS = 6
"""For each of the schedule's: on embeddings made once, they cost little."""
_FROZEN_BATCH = 256
_MEDIAN_WEIGHT = 0.2
_MISLABELLED = 1e-3
"""The least likelihood of any observation, so that a wrong label costs a bounded amount."""


def train_survival(
    data: DataPack, spec: ModelSpec, schedule: Schedule = SCHEDULE, without: Collection[str] = ()
) -> Trained:
    facts = training_examples(data, without)
    random.Random(schedule.seed).shuffle(facts)
    examples = [example for fact in facts for example in _with_and_without_answer(fact)]
    torch.manual_seed(schedule.seed)
    network = Network("AutoModel", spec, training=True)
    encodings = network.tokenize([survival_input(e.question, e.answer) for e in examples])
    held = len(examples) // 40

    def embedded(inputs: Inputs, _: object = None) -> torch.Tensor:
        with mixed_precision():
            return embed(network, inputs)

    batches = in_batches(encodings, "Encoding", "questions")
    embeddings = torch.stack([row for batch in batches for row in network.run(batch, embedded)])
    labels = _Labels(examples)
    head = new_head("survival", network)
    assert isinstance(head, SurvivalHead)
    frozen = embeddings.chunk(2, -1)[0]
    for ensemble, seen in ((head.frozen, frozen), (head.tuned, embeddings)):
        ensemble.centre, ensemble.spread = seen.mean(0), seen.std(0) + 1e-3
    _fit_frozen(head.frozen, frozen, labels, _FROZEN_EPOCHS * schedule.epochs)

    def loss(inputs: Inputs, batch: list[int], offset: int = held) -> torch.Tensor:
        places, rows = (labels.owner == offset + torch.tensor(batch, device=device())[:, None]).nonzero().T
        outputs = head.tuned.train(torch.is_grad_enabled())(embedded(inputs))
        return labels.loss(rows, *(output[:, places] for output in outputs)) / len(batch)

    dev = encodings[:held], partial(loss, offset=0)
    metadata = {"head": "survival", "without": ",".join(without), "examples": str(len(facts))}
    return fit(network, head, encodings[held:], loss, dev, schedule, metadata)


def _with_and_without_answer(example: Example) -> list[Example]:
    """So that a question alone is enough."""
    if not example.answer:
        return [example]
    halves = tuple(replace(o, weight=o.weight / 2) for o in example.observed)
    return [Example(example.question, answer, halves) for answer in (example.answer, None)]


class _Labels:
    """A row for each observation."""

    def __init__(self, examples: Sequence[Example]) -> None:
        owners, observed = zip(*((i, o) for i, e in enumerate(examples) for o in e.observed), strict=True)
        self.owner = torch.tensor(owners, device=device())
        self._likelihoods, self._weight, self._median_weight, self._log_days = (
            torch.tensor(np.array(column), dtype=torch.float32, device=device())
            for column in (
                [o.likelihoods() for o in observed],
                [o.weight for o in observed],
                [_MEDIAN_WEIGHT * o.trust if o.days else 0 for o in observed],
                [math.log(o.days or 1) for o in observed],
            )
        )

    def loss(self, rows: torch.Tensor, beliefs: torch.Tensor, log_medians: torch.Tensor) -> torch.Tensor:
        """Summed over these rows, and averaged over an ensemble's members."""
        chance = (beliefs * self._likelihoods[rows]).sum(-1) + _MISLABELLED
        losses = self._median_weight[rows] * (log_medians - self._log_days[rows]) ** 2 - chance.log()
        return (self._weight[rows] * losses).mean(0).sum()


def _fit_frozen(ensemble: Ensemble, embeddings: torch.Tensor, labels: _Labels, epochs: int) -> None:
    optimiser = torch.optim.AdamW(ensemble.parameters(), weight_decay=0.1, fused=True)
    steps = epochs * math.ceil(len(labels.owner) / _FROZEN_BATCH)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps)
    with bar("Training on the frozen layers", steps, "steps") as progress:
        for _ in range(epochs):
            for rows in torch.randperm(len(labels.owner), device=device()).split(_FROZEN_BATCH):
                (labels.loss(rows, *ensemble(embeddings[labels.owner[rows]])) / len(rows)).backward()
                optimiser.step()
                scheduler.step()
                optimiser.zero_grad()
                progress.update()
