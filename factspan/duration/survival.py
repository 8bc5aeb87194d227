"""Our duration model: a lightly tuned encoder, and a head that gives the chance of never and of each pace."""

from __future__ import annotations

import re
from collections.abc import Sequence

import torch

from factspan.duration.lifetime import MEANS, SCALES, Paced
from factspan.models.network import Inputs, Network, mean_pooled
from factspan.text import words

FROZEN = 2 / 3
"""The share of the encoder's layers that training leaves alone."""


def survival_input(question: str, answer: str | None) -> str:
    """Case and punctuation tell the sources apart, not the facts; recent years and an answer's digits
    would tie the model to the calendar of its training data. All are taken out."""
    text = "query: " + re.sub(r"\b20\d\d\b", "2015", " ".join(words(question)))
    return text + " = " + re.sub(r"\d", "0", " ".join(words(answer)[:8])) if answer else text


class Ensemble(torch.nn.Module):
    """Several small networks on one embedding. Their mean is much steadier than any one of them."""

    centre: torch.Tensor
    spread: torch.Tensor
    smoothing: torch.Tensor
    log_means: torch.Tensor

    def __init__(self, width: int, members: int, hidden: int, dropout: float) -> None:
        super().__init__()
        nn = torch.nn
        self.members = nn.ModuleList(
            nn.Sequential(
                nn.Dropout(dropout),
                nn.Linear(width, hidden),
                nn.GELU(),
                nn.Dropout(dropout),
                nn.Linear(hidden, 3 + SCALES),
            )
            for _ in range(members)
        )
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        # Neighbouring scales share what is learnt about them.
        steps = torch.arange(SCALES).float()
        self.register_buffer("smoothing", torch.exp(-((steps[:, None] - steps) ** 2) / 2), persistent=False)
        self.register_buffer("log_means", torch.tensor(MEANS).log().float(), persistent=False)

    def forward(self, embeddings: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """By member: the chances of never and of each pace, and the log median of ended answers."""
        standard = (embeddings - self.centre) / self.spread
        out = torch.stack([member(standard) for member in self.members])
        never, regular, shift = out[..., :1].sigmoid(), out[..., 1:2].sigmoid(), out[..., 2]
        scales = (out[..., 3:] @ self.smoothing).softmax(-1)
        paces = torch.cat([scales * (1 - regular), scales * regular], dim=-1)
        return torch.cat([never, (1 - never) * paces], dim=-1), paces @ self.log_means + shift


class SurvivalHead(torch.nn.Module):
    """The tuned layers tell better what changes at all, but overfit how long it takes: both views count."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.frozen = Ensemble(width, members=4, hidden=256, dropout=0.35)
        self.tuned = Ensemble(2 * width, members=4, hidden=128, dropout=0.3)

    def forward(self, embeddings: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        outputs = zip(self.frozen(embeddings.chunk(2, -1)[0]), self.tuned(embeddings), strict=True)
        beliefs, log_medians = (torch.cat(members).mean(0) for members in outputs)
        return beliefs, log_medians


def embed(network: Network, inputs: Inputs) -> torch.Tensor:
    """The means of the last frozen layer, which keeps the topic, and of the tuned top, which reads tense
    and words such as "latest"."""
    states = network.model(**inputs, output_hidden_states=True).hidden_states
    both = torch.cat([states[round(FROZEN * (len(states) - 1))], states[-1]], dim=-1)
    return mean_pooled(both, inputs["attention_mask"])


class SurvivalModel:
    def __init__(self, network: Network, head: SurvivalHead) -> None:
        self.metadata = network.metadata
        self._network = network
        self._head = head.eval()

    @torch.inference_mode()
    def predict(self, questions: Sequence[str], answers: Sequence[str | None]) -> list[Paced]:
        if not questions:
            return []
        network = self._network
        encodings = network.tokenize(list(map(survival_input, questions, answers)))
        embeddings = torch.stack(network.run(encodings, lambda inputs, _: embed(network, inputs)))
        beliefs, log_medians = (x.double().cpu() for x in self._head(embeddings))
        paces = beliefs[:, 1:] + 1e-12
        paces /= paces.sum(1, keepdim=True)
        return list(map(Paced, beliefs[:, 0].tolist(), paces.numpy(), log_medians.exp().tolist()))
