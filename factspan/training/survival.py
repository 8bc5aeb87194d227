"""Trains our duration model by maximum likelihood on exact, interval and censored durations."""

from __future__ import annotations

import math
import random
from collections.abc import Collection, Sequence

import numpy as np
import torch
from tokenizers import Encoding

from factspan.data.pack import DataPack
from factspan.duration.predictors import new_head
from factspan.duration.survival import survival_input
from factspan.models.adapters import Trained
from factspan.models.network import Inputs, Network, device
from factspan.profiles import DurationSpec
from factspan.training.loop import Schedule, fit, mixed_precision
from factspan.training.observations import Example, from_situatedqa, training_examples

SCHEDULE = Schedule(epochs=3, learning_rate=1e-3, head_learning_rate=3e-3, rank=16)
_MEDIAN_WEIGHT = 0.2
_MISLABELLED = 1e-3
"""The least likelihood of any observation, so that a wrong label costs a bounded amount."""


def train_survival(
    data: DataPack, spec: DurationSpec, schedule: Schedule = SCHEDULE, without: Collection[str] = ()
) -> Trained:
    train, dev = training_examples(data, without), list(from_situatedqa(data, "dev"))
    torch.manual_seed(schedule.seed)
    network = Network("AutoModel", spec, training=True)
    head = new_head("survival", network)

    def epoch_inputs(rng: random.Random) -> list[Encoding]:
        # Each answer is hidden half of the time, so that a question alone is enough.
        return network.tokenize([survival_input(e.question, rng.choice([e.answer, None])) for e in train])

    def loss(inputs: Inputs, examples: Sequence[Example]) -> torch.Tensor:
        with mixed_precision():
            states = network.model(**inputs).last_hidden_state
        never, paces, log_median = head(states, inputs)
        belief = torch.cat([never[:, None], (1 - never[:, None]) * paces], dim=1)
        rows, observed = zip(*((i, o) for i, e in enumerate(examples) for o in e.observed), strict=True)
        likelihoods = torch.tensor(np.stack([o.likelihoods() for o in observed]), device=device()).float()
        weights = torch.tensor([o.weight for o in observed], device=device())
        chance = (belief[list(rows)] * likelihoods).sum(1)
        log_days = torch.tensor([math.log(o.days or 1) for o in observed], device=device())
        ended = torch.tensor([o.days is not None for o in observed], device=device())
        squared = ended * (log_median[list(rows)] - log_days) ** 2
        losses = _MEDIAN_WEIGHT * squared - (chance + _MISLABELLED).log()
        return torch.dot(weights, losses) / len(examples)

    dev_encodings = network.tokenize([survival_input(example.question, None) for example in dev])
    return fit(
        network,
        head,
        epoch_inputs,
        lambda inputs, batch: loss(inputs, [train[i] for i in batch]),
        (dev_encodings, lambda inputs, batch: loss(inputs, [dev[i] for i in batch])),
        schedule,
        {"head": "survival", "without": ",".join(without), "examples": str(len(train))},
    )
