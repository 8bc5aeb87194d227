"""Adapts the reader to search queries and retrieved passages, on Natural Questions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from tokenizers import Encoding

from factspan import profiles
from factspan.data.natural_questions import Gold, free_gold_passages
from factspan.data.pack import DataPack
from factspan.indexes.public import gold_passage_index
from factspan.models.encoder import titled
from factspan.models.hardware import device
from factspan.models.network import Inputs, Network
from factspan.qa.reader import SpanReader, as_written
from factspan.router.parts import Parts
from factspan.training.loop import Schedule, fit, mixed_precision

SCHEDULE = Schedule(epochs=2, learning_rate=4e-4, head_learning_rate=0, batch=12, rank=8)
_NEGATIVES = 3
"""One question in this many also gets its nearest passage without the answer."""


def train_reader(parts: Parts, data: DataPack, out: Path, epochs: int | None = None) -> Path:
    schedule = replace(SCHEDULE, epochs=epochs or SCHEDULE.epochs)
    golds = free_gold_passages(data, "reader")
    rows = list(_rows(parts.over(gold_passage_index(data, parts.profile)), golds))
    torch.manual_seed(schedule.seed)
    network = Network(SpanReader.architecture, parts.profile.reader, training=True)
    questions, passages, answers = zip(*rows, strict=True)
    encodings = network.tokenize(list(map(as_written, questions, passages)), passages)
    spans = list(map(_spans, encodings, passages, answers))
    held = len(rows) // 20

    def loss(inputs: Inputs, batch: list[int], offset: int = held) -> torch.Tensor:
        """Any occurrence of any of the answers will do."""
        with mixed_precision():
            output = network.model(**inputs)
        padding = inputs["attention_mask"] == 0
        starts, ends = (
            logits.float().masked_fill(padding, -1e4).log_softmax(-1)
            for logits in (output.start_logits, output.end_logits)
        )
        wanted = (torch.tensor(spans[offset + i], device=device()).T for i in batch)
        return -torch.stack(
            [(s[f] + e[t]).logsumexp(0) for s, e, (f, t) in zip(starts, ends, wanted, strict=True)]
        ).mean()

    dev = encodings[:held], partial(loss, offset=0)
    fit(network, torch.nn.Identity(), encodings[held:], loss, dev, schedule, {}).save(
        out / "reader.safetensors"
    )
    return profiles.write_extension(out, parts.profile, {"reader": {"weights": "reader.safetensors"}})


def gold_passage(gold: Gold) -> str:
    return titled(gold.title, " ".join(gold.text.split()))


def _occurrences(answers: Sequence[str], passage: str) -> set[tuple[int, int]]:
    patterns = (r"\s+".join(map(re.escape, answer.split())) for answer in answers if answer.strip())
    return {m.span() for pattern in patterns for m in re.finditer(rf"(?<!\w){pattern}(?!\w)", passage, re.I)}


def _rows(parts: Parts, golds: Sequence[Gold]) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    found = parts.retriever.search([gold.question for gold in golds])
    for number, (gold, hits) in enumerate(zip(golds, found, strict=True)):
        question, answers = gold.question.text, gold.question.answers
        passage = gold_passage(gold)
        if _occurrences(answers, passage):
            yield question, passage, answers
        wrong = [
            h.passage for h in hits if h.evidence.title != gold.title and not _occurrences(answers, h.passage)
        ]
        if wrong and number % _NEGATIVES == 0:
            yield question, wrong[0], ()


def _spans(encoding: Encoding, passage: str, answers: Sequence[str]) -> list[tuple[int, int]]:
    """The first and last token of each occurrence; the first token of all stands for no answer."""
    spans = {
        (encoding.char_to_token(start, 1), encoding.char_to_token(end - 1, 1))
        for start, end in _occurrences(answers, passage)
    }
    return sorted(span for span in spans if None not in span) or [(0, 0)]
