"""Time-aware prompts (Cao and Wang, 2022): a date in words or in vectors, on the encoder or the decoder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from factspan.dates import When
from factspan.errors import FactspanError, choice

VARIANTS = ("none", "encoder-textual", "encoder-linear", "decoder-textual", "decoder-linear")
TEMPLATES = {
    "date": "Date: {date}.",
    "today": "Today is {date}.",
    "written": "The following text is written on {date}.",
}


@dataclass(frozen=True)
class TimePrompt:
    variant: str = "encoder-textual"
    template: str = "today"
    """The name of one of the paper's, or any text with `{date}` in it."""

    def __post_init__(self) -> None:
        choice("prompt", self.variant, VARIANTS)
        if self.template not in TEMPLATES and "{date}" not in self.template:
            raise FactspanError(
                f"The template {self.template!r} has no {{date}}; add that, or name one of "
                f"{', '.join(TEMPLATES)}."
            )

    def text(self, side: str, date: When) -> str:
        """The words that the encoder's or the decoder's input opens with."""
        template = TEMPLATES.get(self.template, self.template)
        return template.replace("{date}", date.spelled()) if self.variant == f"{side}-textual" else ""

    def vectors(self, side: str) -> int:
        """How many vectors it opens with."""
        return 3 if self.variant == f"{side}-linear" else 0


class LinearPrompt(torch.nn.Module):
    """The year, the month and the day, each a number projected to one embedding."""

    scale: torch.Tensor

    def __init__(self, embeddings: torch.Tensor) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.randn(3, embeddings.shape[1]) / 2)
        self.bias = torch.nn.Parameter(torch.randn(3, embeddings.shape[1]) / 2)
        # T5's embeddings are a hundred times BART's; this lets one learning rate suit both.
        self.register_buffer("scale", embeddings.detach().float().std())

    def forward(self, dates: Sequence[When]) -> torch.Tensor:
        # Centred, or every year would point the same way, and a layer norm would make them all one.
        days = [when.middle for when in dates]
        numbers = [[(day.year - 2010) / 10, (day.month - 6.5) / 6, (day.day - 16) / 15] for day in days]
        return self.scale * (self.weight.new_tensor(numbers)[..., None] * self.weight + self.bias)


@contextmanager
def inserted(vectors: torch.Tensor, stack: Any, start: int) -> Iterator[None]:
    """Have an encoder or a decoder read these vectors in place of its tokens from `start` on."""
    end = start + vectors.shape[1]

    def swap(_: object, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]] | None:
        ids = kwargs["input_ids"]
        if ids.shape[1] < end:  # a later step of decoding, which has the prompt in its cache
            return None
        tokens = stack.embed_tokens(ids)
        embeddings = torch.cat([tokens[:, :start], vectors.to(tokens.dtype), tokens[:, end:]], 1)
        return args, {**kwargs, "input_ids": None, "inputs_embeds": embeddings}

    with stack.register_forward_pre_hook(swap, with_kwargs=True):
        yield
