"""Trains our duration model by maximum likelihood on exact, interval and censored durations."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np
import torch

from factspan.data.pack import DataPack
from factspan.duration.survival import SurvivalHead, embed
from factspan.models.adapters import Trained
from factspan.models.network import Network, device
from factspan.profiles import ModelSpec
from factspan.progress import bar, in_batches
from factspan.training.observations import training_examples

EPOCHS = 30
_BATCH = 256
_MEDIAN_WEIGHT = 0.2
_MISLABELLED = 1e-3
"""The least likelihood of any observation, so that a wrong label costs a bounded amount."""


def train_survival(
    data: DataPack, spec: ModelSpec, epochs: int = EPOCHS, without: Collection[str] = ()
) -> Trained:
    """The encoder stays frozen: tuned, it learns the sources' styles and does worse on dev."""
    examples = training_examples(data, without)
    network = Network(
        "AutoModel", ModelSpec(model=spec.model, revision=spec.revision, max_tokens=spec.max_tokens)
    )
    pairs = [(e.question, None) for e in examples] + [(e.question, e.answer) for e in examples]
    embedded = [embed(network, *zip(*batch, strict=True)) for batch in in_batches(pairs, "Encoding", "texts")]
    embeddings = torch.cat(embedded).view(2, len(examples), -1)

    owners, observed = zip(*((i, o) for i, e in enumerate(examples) for o in e.observed), strict=True)
    owner = torch.tensor(owners, device=device())
    likelihoods, weight, median_weight, log_days = (
        torch.tensor(np.array(column), dtype=torch.float32, device=device())
        for column in (
            [o.likelihoods() for o in observed],
            [o.weight for o in observed],
            [_MEDIAN_WEIGHT * o.trust if o.days else 0 for o in observed],
            [math.log(o.days or 1) for o in observed],
        )
    )

    torch.manual_seed(0)
    head = SurvivalHead(embeddings.shape[-1]).to(device())
    head.centre, head.spread = embeddings[0].mean(0), embeddings[0].std(0) + 1e-3
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    steps = epochs * math.ceil(len(observed) / _BATCH)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps)
    with bar("Training", steps, "steps") as progress:
        for _ in range(epochs):
            for rows in torch.randperm(len(observed), device=device()).split(_BATCH):
                # Each answer is hidden half of the time, so that a question alone is enough.
                beliefs, log_median = head(embeddings[torch.randint_like(rows, 2), owner[rows]])
                chance = (beliefs * likelihoods[rows]).sum(-1) + _MISLABELLED
                losses = median_weight[rows] * (log_median - log_days[rows]) ** 2 - chance.log()
                (weight[rows] * losses).mean().backward()
                optimiser.step()
                scheduler.step()
                optimiser.zero_grad()
                progress.update()
    metadata = {
        "model": spec.model,
        "head": "survival",
        "without": ",".join(without),
        "examples": str(len(examples)),
    }
    return Trained({f"head.{name}": tensor for name, tensor in head.state_dict().items()}, metadata)
