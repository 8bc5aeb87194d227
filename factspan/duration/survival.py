"""Our duration model: a small encoder, and a head that gives the chance of never and of each pace."""

from __future__ import annotations

import re
from collections.abc import Sequence

import torch

from factspan.duration.lifetime import MEANS, SCALES, Paced
from factspan.models.network import Inputs, Network, mean_pooled
from factspan.text import words


def survival_input(question: str, answer: str | None) -> str:
    """Case and punctuation tell the sources apart, not the facts; recent years and an answer's digits
    would tie the model to the calendar of its training data. All are taken out."""
    text = "query: " + re.sub(r"\b20\d\d\b", "2015", " ".join(words(question)))
    return text + " = " + re.sub(r"\d", "0", " ".join(words(answer)[:8])) if answer else text


class SurvivalHead(torch.nn.Module):
    smoothing: torch.Tensor
    log_means: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(width, 3 + SCALES)
        # Neighbouring scales share what is learnt about them.
        steps = torch.arange(SCALES).float()
        self.register_buffer("smoothing", torch.exp(-((steps[:, None] - steps) ** 2) / 2), persistent=False)
        self.register_buffer("log_means", torch.tensor(MEANS).log().float(), persistent=False)

    def forward(self, states: torch.Tensor, inputs: Inputs) -> tuple[torch.Tensor, ...]:
        """The chance of never, the distribution over paces, and the log median of ended answers."""
        out = self.linear(mean_pooled(states, inputs["attention_mask"]))
        never, regular, shift = out[:, 0].sigmoid(), out[:, 1:2].sigmoid(), out[:, 2]
        scales = (out[:, 3:] @ self.smoothing).softmax(-1)
        paces = torch.cat([scales * (1 - regular), scales * regular], dim=-1)
        return never, paces, paces @ self.log_means + shift


class SurvivalModel:
    def __init__(self, network: Network, head: SurvivalHead) -> None:
        self._network = network
        self.metadata = network.metadata
        self._head = head

    def predict(self, questions: Sequence[str], answers: Sequence[str | None]) -> list[Paced]:
        def step(inputs: Inputs, _: object) -> list[Paced]:
            never, paces, log_median = self._head(self._network.model(**inputs).last_hidden_state, inputs)
            return list(
                map(Paced, never.tolist(), paces.double().cpu().numpy() + 1e-12, log_median.exp().tolist())
            )

        texts = [survival_input(*pair) for pair in zip(questions, answers, strict=True)]
        return self._network.run(self._network.tokenize(texts), step)
