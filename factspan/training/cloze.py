"""Trains Zhang and Choi's classification and regression models on TimeQA, TimePre or both."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np
import torch

from factspan.data.pack import DataPack
from factspan.data.sentences import timepre
from factspan.data.timelines import timeqa
from factspan.duration.cloze import (
    BLANK,
    SECOND,
    ClozeHead,
    Statements,
    lasting,
    nearest_class,
    tokenize_clozes,
)
from factspan.duration.predictors import new_head, statement_maker
from factspan.errors import choice
from factspan.models.adapters import Trained
from factspan.models.hardware import device
from factspan.models.network import Inputs, Network
from factspan.profiles import DurationSpec, Profile
from factspan.training.loop import Schedule, fit, mixed_precision

SCHEDULE = Schedule(epochs=4, learning_rate=5e-5, head_learning_rate=5e-4)
CORPORA = ("timeqa", "timepre")


def _examples(
    data: DataPack, corpora: Collection[str], split: str, state: Statements
) -> list[tuple[str, float]]:
    examples: list[tuple[str, float]] = []
    if "timeqa" in corpora:
        spells = timeqa(data, split)
        statements = state([spell.undated for spell in spells], [spell.answer for spell in spells])
        examples += zip(map(lasting, statements), (spell.days for spell in spells), strict=True)
    if "timepre" in corpora:
        rows = (row for i, row in enumerate(timepre(data)) if (i % 10 == 0) == (split == "dev"))
        examples += [(f"{before}{BLANK}{after}", days) for before, after, days in rows]
    return examples


def train_cloze(
    data: DataPack,
    spec: DurationSpec,
    profile: Profile,
    kind: str,
    corpora: Collection[str],
    statements: str,
    schedule: Schedule = SCHEDULE,
) -> Trained:
    for corpus in corpora:
        choice("training corpus", corpus, CORPORA)
    state = statement_maker(statements, profile)
    train, dev = (_examples(data, corpora, split, state) for split in ("train", "dev"))
    torch.manual_seed(schedule.seed)
    network = Network("AutoModel", spec, training=True)
    head = new_head(kind, network)
    assert isinstance(head, ClozeHead)
    if not head.classify:  # log seconds are near 19, too far from zero for a few hundred steps
        torch.nn.init.constant_(head.output.bias, float(np.mean([math.log(d / SECOND) for _, d in train])))

    def loss(inputs: Inputs, days: Sequence[float]) -> torch.Tensor:
        with mixed_precision():
            states = network.model(**inputs).last_hidden_state
        out = head(states, inputs)
        if head.classify:
            classes = torch.tensor([nearest_class(d) for d in days], device=device())
            return torch.nn.functional.cross_entropy(out, classes)
        return torch.nn.functional.mse_loss(out[:, 0], (torch.tensor(days, device=device()) / SECOND).log())

    encodings, dev_encodings = (tokenize_clozes(network, [text for text, _ in some]) for some in (train, dev))
    return fit(
        network,
        head,
        encodings,
        lambda inputs, batch: loss(inputs, [train[i][1] for i in batch]),
        (dev_encodings, lambda inputs, batch: loss(inputs, [dev[i][1] for i in batch])),
        schedule,
        {"head": kind, "statements": statements, "corpora": ",".join(corpora), "examples": str(len(train))},
    )
