"""The one training loop: a network with a head, tuned whole or through low-rank updates."""

from __future__ import annotations

import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from tokenizers import Encoding

from factspan.errors import FactspanError
from factspan.models.adapters import Trained
from factspan.models.hardware import device, precision
from factspan.models.network import Inputs, Network
from factspan.progress import bar, log

Loss = Callable[[Inputs, list[int]], torch.Tensor]
"""The mean loss of a batch, given its inputs and its examples' positions."""


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    head_learning_rate: float
    batch: int = 32
    rank: int = 0
    """Of the update to every linear layer; 0 tunes all the weights."""
    seed: int = 0
    dropout: bool = True
    """On a CPU, training is a quarter faster without it."""
    frozen: float = 0
    """The share of the linear layers, from the input on, that get no low-rank update."""


def mixed_precision() -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=precision() == torch.bfloat16)


def fit(
    network: Network,
    head: torch.nn.Module,
    encodings: Sequence[Encoding],
    loss: Loss,
    dev: tuple[Sequence[Encoding], Loss],
    schedule: Schedule,
    metadata: dict[str, str],
) -> Trained:
    """Train, and return the weights of the epoch with the least dev loss."""
    from transformers import get_linear_schedule_with_warmup

    rng = random.Random(schedule.seed)
    model = network.model
    if schedule.rank:
        _add_low_rank(model, schedule.rank, schedule.frozen)
    tuned = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(tuned, lr=schedule.learning_rate, fused=True)
    optimiser.add_param_group({"params": list(head.parameters()), "lr": schedule.head_learning_rate})
    steps = schedule.epochs * -(-len(encodings) // schedule.batch)
    scheduler = get_linear_schedule_with_warmup(optimiser, steps // 20, steps)
    best: tuple[float, dict[str, torch.Tensor]] | None = None
    with bar("Training", steps, "steps") as progress:
        for epoch in range(1, schedule.epochs + 1):
            model.train(schedule.dropout)
            for batch in _batches([len(e) for e in encodings], schedule.batch, rng):
                loss(network.pad([encodings[i] for i in batch]), batch).backward()
                torch.nn.utils.clip_grad_norm_([*tuned, *head.parameters()], 1.0)
                optimiser.step()
                scheduler.step()
                optimiser.zero_grad()
                progress.update()
            model.eval()
            score = _mean_loss(network, *dev)
            log.info("Epoch %d: dev loss %.4f", epoch, score)
            if best is None or score < best[0]:
                best = score, _state(model, head, whole=not schedule.rank)
    assert best
    return Trained(best[1], {"model": network.spec.model, **metadata})


def _mean_loss(network: Network, encodings: Sequence[Encoding], loss: Loss) -> float:
    return statistics.fmean(network.run(encodings, lambda x, batch: [float(loss(x, batch))] * len(batch)))


def _batches(lengths: Sequence[int], size: int, rng: random.Random) -> list[list[int]]:
    """Random batches of roughly even length."""
    order = sorted(range(len(lengths)), key=lambda i: lengths[i] * rng.uniform(0.8, 1.25))
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    rng.shuffle(batches)
    return batches


def _add_low_rank(model: torch.nn.Module, rank: int, frozen: float) -> None:
    try:
        from peft import LoraConfig, inject_adapter_in_model
    except ImportError:
        raise FactspanError('Training this needs peft; run `pip install ".[train]"` in the clone.') from None
    linear = [name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)]
    targets = [name for name in linear if not name.startswith(("lm_head", "pooler"))]
    targets = targets[round(frozen * len(targets)) :]
    # With alpha equal to the rank, the update is just up @ down.
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=targets), model)


def _state(model: torch.nn.Module, head: torch.nn.Module, *, whole: bool) -> dict[str, torch.Tensor]:
    tensors = {f"head.{name}": tensor for name, tensor in head.state_dict().items()}
    for name, parameter in model.named_parameters():
        module, lora, which = name.partition(".lora_")
        if lora:
            tensors[f"{'down' if which[0] == 'A' else 'up'}.{module}"] = parameter
        elif whole:
            tensors[f"whole.{name}"] = parameter
    return {name: tensor.detach().clone() for name, tensor in tensors.items()}
