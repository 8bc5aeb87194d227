"""BART or T5 with a time-aware prompt: its loss and its beam search."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

import torch
from msgspec.structs import replace
from tokenizers import Encoding

from factspan.data.dated import Dated
from factspan.errors import FactspanError
from factspan.generation.prompts import LinearPrompt, TimePrompt, inserted
from factspan.models.adapters import read_metadata
from factspan.models.decoding import search, start
from factspan.models.hardware import device
from factspan.models.network import Inputs, Network, padded
from factspan.profiles import ModelSpec

WEIGHTS = "generator.safetensors"
_IGNORED = -100


def checkpoint_spec(checkpoint: Path) -> ModelSpec:
    path = checkpoint / WEIGHTS if checkpoint.is_dir() else checkpoint
    if not path.is_file() or "variant" not in (kept := read_metadata(path)):
        raise FactspanError(
            f"{checkpoint} holds no generator; name a folder that `factspan train generator` wrote."
        )
    limit = int(kept["max_tokens"])
    return ModelSpec(model=kept["model"], revision=kept["revision"], weights=str(path), max_tokens=limit)


class Generator:
    def __init__(self, spec: ModelSpec, prompt: TimePrompt | None = None, *, training: bool = False) -> None:
        """Without a `prompt`, it has the one that its weights were trained with."""
        kept = read_metadata(Path(spec.weights)) if spec.weights and not training else {}
        self.prompt = prompt or TimePrompt(
            **{key: kept[key] for key in ("variant", "template") if key in kept}
        )
        linear = self.prompt.variant.endswith("linear")
        self.network = network = Network("AutoModelForSeq2SeqLM", spec, training=training, hooks=linear)
        # BART has only so many positions, and the prompt takes some.
        self._positions: int = network.config.get("max_position_embeddings", 1 << 20)
        room = self._positions - self.prompt.vectors("encoder")
        network.spec = replace(spec, max_tokens=min(spec.max_tokens, room))
        # BART's decoder starts with two tokens, and T5's with one.
        self._start: list[int] = [
            network.config["decoder_start_token_id"],
            *network.tokenize([""])[0].ids[:-1],
        ]
        self.head: torch.nn.Module = torch.nn.Identity()
        if linear:
            with torch.no_grad():
                sample = torch.arange(min(network.config["vocab_size"], 4096), device=device())
                self.head = LinearPrompt(network.model.get_encoder().embed_tokens(sample)).to(device())
            if network.trained:
                self.head.load_state_dict(network.trained.part("head"))

    @classmethod
    def load(cls, checkpoint: str | Path) -> Generator:
        """From the folder that `factspan train generator` wrote."""
        return cls(checkpoint_spec(Path(checkpoint)))

    @property
    def metadata(self) -> dict[str, str]:
        """What a checkpoint keeps beside its weights."""
        spec = self.network.spec
        return {**vars(self.prompt), "revision": spec.revision, "max_tokens": str(spec.max_tokens)}

    def encode(self, rows: Sequence[Dated]) -> list[Encoding]:
        return self.network.tokenize(
            [f"{self.prompt.text('encoder', row.date)} {row.source}".lstrip() for row in rows]
        )

    def loss(self, inputs: Inputs, rows: Sequence[Dated]) -> torch.Tensor:
        """The mean over the targets' tokens. The decoder reads its prompt, but never has to predict it."""
        read, predicted = [], []
        for row, target in zip(rows, self.network.tokenize([row.target for row in rows]), strict=True):
            opening, ids = self._opening(row), target.ids[len(self._start) - 1 :]
            read.append((opening + ids[:-1])[: self._positions])
            predicted.append(([_IGNORED] * (len(opening) - 1) + ids)[: self._positions])
        with self._vectors_in_place(rows):
            loss: torch.Tensor = self.network.model(
                **self._with_room(inputs),
                decoder_input_ids=padded(read, self.network.tokenizer.pad),
                labels=padded(predicted, _IGNORED),
                use_cache=False,
            ).loss
        return loss

    def generate(
        self,
        rows: Sequence[Dated],
        beams: int = 4,
        max_tokens: int = 100,
        done: Callable[[int], object] = int,
    ) -> list[str]:
        return [texts[0] for texts in self.candidates(rows, beams, max_tokens, done)]

    def candidates(
        self, rows: Sequence[Dated], beams: int, max_tokens: int, done: Callable[[int], object] = int
    ) -> list[list[str]]:
        """Every beam of each row, best first."""
        # Padding a decoder's prompt would move BART's positions, so those of one length go together.
        groups = defaultdict(list)
        for position, row in enumerate(rows):
            groups[len(self._opening(row))].append(position)
        found: dict[int, list[str]] = {}
        for positions in groups.values():
            group = [rows[i] for i in positions]
            step = partial(self._search, group, beams, max_tokens)
            found.update(zip(positions, self.network.run(self.encode(group), step, done=done), strict=True))
        return [found[i] for i in range(len(rows))]

    def _search(
        self, group: Sequence[Dated], beams: int, max_tokens: int, inputs: Inputs, batch: list[int]
    ) -> list[list[str]]:
        rows = [group[i] for i in batch]
        openings, tokenizer = [self._opening(row) for row in rows], self.network.tokenizer
        most = min(max_tokens, self._positions - len(openings[0]))
        with self._vectors_in_place(rows):
            found = search(start(self.network, self._with_room(inputs)), openings, tokenizer.end, most, beams)
        return [[tokenizer.decode(path.tokens) for path in paths] for paths in found]

    def _opening(self, row: Dated) -> list[int]:
        """What the decoder has read before it writes: its start token, then its prompt."""
        tokenizer, text = self.network.tokenizer, self.prompt.text("decoder", row.date)
        return [*self._start, *tokenizer.bare(text), *[tokenizer.unknown] * self.prompt.vectors("decoder")]

    def _with_room(self, inputs: Inputs) -> Inputs:
        """With places at the start for the encoder's vectors."""
        room = (self.prompt.vectors("encoder"), 0)
        return {name: torch.nn.functional.pad(tensor, room, value=1) for name, tensor in inputs.items()}

    def _vectors_in_place(self, rows: Sequence[Dated]) -> AbstractContextManager[None]:
        model, dates = self.network.model, [row.date for row in rows]
        if self.prompt.vectors("encoder"):
            return inserted(self.head(dates), model.get_encoder(), 0)
        if self.prompt.vectors("decoder"):
            return inserted(self.head(dates), model.get_decoder(), len(self._start))
        return nullcontext()
