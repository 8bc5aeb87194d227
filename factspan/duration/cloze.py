"""Zhang and Choi's duration models: a masked language model reads "<fact>, lasting [MASK] [MASK] ."."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import torch
from tokenizers import Encoding

from factspan.dates import YEAR
from factspan.duration.lifetime import Discrete
from factspan.models.network import Inputs, Network, mean_pooled

SECOND = 1 / 86400
CLASSES = np.array(
    [SECOND, 60 * SECOND, 1 / 24, 1, 7, YEAR / 12, *(YEAR * n for n in (0.5, 1, 2, 5, 10, 25, 100))]
)
"""The 13 durations, in days. The paper gives only their range, from seconds to centuries."""

BLANK = "\0"
"""Where the duration goes in a cloze. Cleaned text never holds it."""
ADJUSTMENTS: dict[str, Callable[[Discrete], Discrete]] = {
    "cdf": lambda lifetime: lifetime,
    "argmax": Discrete.argmax,
    "expectation": Discrete.expectation,
}
Statements = Callable[[Sequence[str], Sequence[str]], list[str]]
"""Turns questions and their answers into statements."""


def lasting(statement: str) -> str:
    return f"{statement.rstrip(' .')}, lasting {BLANK} ."


def nearest_class(days: float) -> int:
    return int(np.abs(np.log(CLASSES / days)).argmin())


def tokenize_clozes(network: Network, clozes: Sequence[str]) -> list[Encoding]:
    """Each blank becomes two masks, for a value and a unit. Words far from it are cut off."""
    assert network.tokenizer.mask is not None
    mask = network.tokenizer.decode([network.tokenizer.mask], control_tokens=True)
    texts = []
    for cloze in clozes:
        before, _, after = cloze.replace(mask, " ").partition(BLANK)
        texts.append(" ".join([*before.split()[-40:], mask, mask, *after.split()[:20]]))
    return network.tokenize(texts, control_tokens=True)


class ClozeHead(torch.nn.Module):
    """One hidden layer on the mean of the two masks: logits of the classes, or log seconds."""

    def __init__(self, width: int, mask_id: int, *, classify: bool) -> None:
        super().__init__()
        self.classify = classify
        self._mask_id = mask_id
        self.hidden = torch.nn.Linear(width, width)
        self.output = torch.nn.Linear(width, len(CLASSES) if classify else 1)

    def forward(self, states: torch.Tensor, inputs: Inputs) -> torch.Tensor:
        masks = inputs["input_ids"] == self._mask_id
        masks[:, 0] |= ~masks.any(1)  # a text too long for the model has lost its masks
        out: torch.Tensor = self.output(self.hidden(mean_pooled(states, masks)).tanh())
        return out


class ClozeModel:
    def __init__(self, network: Network, head: ClozeHead, statements: Statements, adjustment: str) -> None:
        self._network = network
        self.metadata = network.metadata
        self._head = head
        self._statements = statements
        self._adjust = ADJUSTMENTS[adjustment]

    def predict(self, questions: Sequence[str], answers: Sequence[str | None]) -> list[Discrete]:
        statements = self._statements(questions, [answer or "something" for answer in answers])
        return self.fill([lasting(statement) for statement in statements])

    def fill(self, clozes: Sequence[str]) -> list[Discrete]:
        def step(inputs: Inputs, _: object) -> list[Discrete]:
            out = self._head(self._network.model(**inputs).last_hidden_state, inputs).double().cpu()
            if self._head.classify:
                return [self._adjust(Discrete(CLASSES, row)) for row in out.softmax(-1).numpy()]
            return [Discrete.exactly(seconds * SECOND) for seconds in out[:, 0].exp().tolist()]

        return self._network.run(tokenize_clozes(self._network, clozes), step)
