"""A checkpoint's tensors, read straight from its file and with our trained weights merged in."""

from __future__ import annotations

import json
import mmap
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from factspan.errors import FactspanError
from factspan.models.adapters import Trained
from factspan.models.checkpoint import local_folder, pretrained
from factspan.models.hardware import device
from factspan.profiles import ModelSpec

_MAPPED = 1 << 26
"""Bytes after which the file is mapped afresh, so that the pages already converted leave memory."""


class _File:
    def __init__(self, path: Path) -> None:
        self._path, self._read = path, 0
        try:
            self._open = safe_open(path, "pt")
        except SafetensorError as error:
            raise FactspanError(f"{path} is damaged ({error}); fetch the model again.") from None

    def keys(self) -> list[str]:
        return list(self._open.keys())

    def __getitem__(self, name: str) -> Tensor:
        if self._read > _MAPPED:
            self._open, self._read = safe_open(self._path, "pt"), 0
        tensor: Tensor = self._open.get_tensor(name)
        self._read += tensor.nbytes
        return tensor

    def rows(self, name: str) -> Callable[[Tensor], Tensor]:
        """Looks rows up on disk, and gives their pages back."""
        like = self._open.get_tensor(name)
        with self._path.open("rb") as file:
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        header = json.loads(pages.read(int.from_bytes(pages.read(8), "little")))
        start = pages.tell() + header[name]["data_offsets"][0]
        table = torch.frombuffer(pages, dtype=like.dtype, count=like.numel(), offset=start).view(like.shape)

        def look_up(ids: Tensor) -> Tensor:
            found = torch.embedding(table, ids).float()
            pages.madvise(mmap.MADV_DONTNEED)
            return found

        return look_up


class Weights:
    """Tensors are found by the ends of their names."""

    def __init__(self, architecture: str, spec: ModelSpec, trained: Trained | None) -> None:
        self._model, folder = spec.model, local_folder(spec)
        self._tensors: _File | dict[str, Tensor]
        if trained and trained.part("whole"):
            self._tensors = trained.part("whole")
        elif folder and (folder / "model.safetensors").is_file():
            self._tensors = _File(folder / "model.safetensors")
        else:  # not downloaded yet, or in another format
            self._tensors = pretrained(architecture, spec, dtype=torch.float32).state_dict()
        self._names = _by_ending(self._tensors.keys())
        self._up, self._down = (
            {ending: part[name] for ending, name in _by_ending(part).items()}
            for part in (trained.part(kind) if trained else {} for kind in ("up", "down"))
        )
        self._scratch = {dtype: torch.empty(0, dtype=dtype) for dtype in (torch.float32, torch.bfloat16)}

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Tensor:
        """As it is stored, without an update."""
        if name not in self:
            raise FactspanError(
                f"The model {self._model!r} has no {name}; name one that was trained for this part."
            )
        return self._tensors[self._names[name]]

    def matrix(self, modules: Sequence[str], dtype: torch.dtype) -> Tensor:
        """These linear layers' weights, stacked and updated. The next call overwrites the result: fresh
        memory for each would cost more than the conversion."""
        parts = [self[f"{module}.weight"] for module in modules]
        shape = sum(map(len, parts)), parts[0].shape[1]
        updated = any(module in self._down for module in modules)  # an update is merged before it is rounded
        stacked = self._scratch[torch.float32 if updated else dtype].resize_(shape)
        for module, part, rows in zip(modules, parts, stacked.split(list(map(len, parts))), strict=True):
            rows.copy_(part)
            if module in self._down:
                rows.addmm_(self._up[module], self._down[module])
        return self._scratch[dtype].resize_(shape).copy_(stacked)

    def embedding(self, name: str) -> Callable[[Tensor], Tensor]:
        """Looks up a table's rows, in float32. Where it can, the table stays on disk."""
        table = self[name]
        unchanging = not Path(self._model).is_dir()  # the hub's files are; a user's may be overwritten
        if (
            sys.platform == "linux"
            and device().type == "cpu"
            and unchanging
            and isinstance(self._tensors, _File)
        ):
            return self._tensors.rows(self._names[name])
        table = table.to(device(), copy=True)
        return lambda ids: torch.embedding(table, ids).float()


def _by_ending(names: Iterable[str]) -> dict[str, str]:
    """Checkpoints differ in their prefixes, and the first BERT's called a norm's weights gamma and beta."""
    endings: dict[str, str] = {}
    for name in sorted(names, key=len, reverse=True):
        parts = name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias").split(".")
        endings |= {".".join(parts[start:]): name for start in range(len(parts))}
    return endings
