"""Natural Questions: real search queries, with and without their Wikipedia passages."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from datetime import date
from typing import Literal

from factspan.data.pack import DataPack
from factspan.data.questions import Question
from factspan.data.situatedqa import WIKIPEDIA_2018, held_out, overlap_key


@dataclass(frozen=True)
class Gold:
    """A question with the passage in which its annotators found the answer."""

    question: Question
    title: str
    text: str


def gold_passages(data: DataPack) -> list[Gold]:
    return [
        Gold(Question(row["question"], WIKIPEDIA_2018, tuple(row["answers"])), c["title"], c["text"])
        for row in data.json_lines("nq_gold_passages/nq-open-oracle.jsonl.gz")
        for c in row["ctxs"][:1]
    ]


def free_gold_passages(data: DataPack, use: Literal["reader", "calibrator"]) -> list[Gold]:
    """Those that may be trained on: no SituatedQA dev or test question is among them.

    The calibrator gets a third of the articles, which the reader has not learnt.
    """
    banned = held_out(data)
    free = [gold for gold in gold_passages(data) if overlap_key(gold.question.text) not in banned]
    return [gold for gold in free if (zlib.crc32(gold.title.encode()) % 3 == 0) == (use == "calibrator")]


def efficientqa(data: DataPack, as_of: date) -> list[Question]:
    """The dev questions, which no T5 has been trained on."""
    banned = held_out(data)
    rows = data.json_lines("nq_open/NQ-open.efficientqa.dev.1.1.jsonl")
    return [
        Question(r["question"], as_of, tuple(r["answer"]))
        for r in rows
        if overlap_key(r["question"]) not in banned
    ]
