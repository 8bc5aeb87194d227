"""What we train on top of a pretrained model: low-rank updates and a head, in one safetensors file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from factspan.errors import FactspanError
from factspan.profiles import ModelSpec


def read_metadata(path: Path) -> dict[str, str]:
    try:
        with safe_open(path, "pt") as file:
            return file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise FactspanError(
            f"Cannot read the weights {path} ({error}); correct that path, or train them again."
        ) from None


@dataclass(frozen=True)
class Trained:
    tensors: dict[str, torch.Tensor]
    """`down.M` and `up.M` update the module M, `whole.P` replaces the parameter P, `head.*` is the head."""
    metadata: dict[str, str]

    @classmethod
    def load(cls, path: Path, spec: ModelSpec) -> Trained:
        metadata = read_metadata(path)
        if metadata.get("model") != spec.model:
            raise FactspanError(
                f"{path} was trained on {metadata.get('model')}, not {spec.model}; correct the profile."
            )
        return cls({name: tensor.float() for name, tensor in load_file(path).items()}, metadata)

    def save(self, path: Path) -> None:
        halves = {name: tensor.detach().half().cpu().contiguous() for name, tensor in self.tensors.items()}
        path.write_bytes(save(halves, self.metadata))

    def part(self, prefix: str) -> dict[str, torch.Tensor]:
        return {
            n.removeprefix(f"{prefix}."): t for n, t in self.tensors.items() if n.startswith(f"{prefix}.")
        }

    @torch.no_grad()
    def merge_into(self, model: torch.nn.Module) -> None:
        model.load_state_dict(self.part("whole"), strict=False)
        up = self.part("up")
        for name, down in self.part("down").items():
            model.get_parameter(f"{name}.weight").addmm_(up[name], down)
