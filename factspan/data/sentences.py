"""Data sets of sentences: TimePre and MC-TACO for durations, Answering Naturally for full answers."""

from __future__ import annotations

import re
from dataclasses import dataclass

from factspan.data.pack import DataPack
from factspan.dates import YEAR
from factspan.text import NUMBER_WORDS

UNITS = {
    "second": 1 / 86400,
    "minute": 1 / 1440,
    "hour": 1 / 24,
    "day": 1,
    "week": 7,
    "month": YEAR / 12,
    "year": YEAR,
    "decade": 10 * YEAR,
    "century": 100 * YEAR,
    "centurie": 100 * YEAR,
}
_COUNTS: dict[str, float] = {
    **NUMBER_WORDS,
    "half": 0.5,
    "couple": 2,
    "few": 3,
    "several": 4,
    "many": 10,
    "hundred": 1e2,
    "thousand": 1e3,
    "million": 1e6,
    "billion": 1e9,
}


def duration_in(phrase: str) -> float | None:
    """The days in a phrase such as "48 hours", "a few weeks" or "hundreds of years"."""
    match = re.search(rf"((?:\S+ ){{0,3}}\S*?)({'|'.join(UNITS)})(s?)\b", phrase.lower())
    if not match:
        return None
    count = None
    for word in re.findall(r"\d*\.?\d+|[a-z]+", match[1].replace(",", "")):
        if value := _COUNTS.get(word.removesuffix("s")) if word.isalpha() else float(word):
            count = (count or 1) * value if word.isalpha() else value
    return (count or (3 if match[3] else 1)) * UNITS[match[2]]


def timepre(data: DataPack) -> list[tuple[str, str, float]]:
    """The text before and after each duration, and its days. The file's own seconds use 28-day months."""
    rows = []
    for line in dict.fromkeys(data.lines("timepre/temporal_sentences_News_duration_test.txt")):
        _, phrase, sentence = line.split("\t", 2)
        before, found, after = sentence.partition(phrase)
        if found and phrase not in after and (days := duration_in(phrase)):
            rows.append((before, after, days))
    return rows


@dataclass(frozen=True)
class MultipleChoice:
    context: str
    question: str
    options: list[tuple[float | None, bool]]
    """Each option's days, where they can be read, and whether it is plausible."""


def mctaco(data: DataPack, split: str) -> list[MultipleChoice]:
    questions: dict[tuple[str, str], MultipleChoice] = {}
    name = {"dev": "dev_3783", "test": "test_9442"}[split]
    for context, question, option, label, category in data.tsv(f"mctaco/{name}.tsv"):
        if category == "Event Duration":
            entry = questions.setdefault((context, question), MultipleChoice(context, question, []))
            entry.options.append((duration_in(option), label == "yes"))
    return list(questions.values())


def answering_naturally(data: DataPack, split: str) -> list[tuple[str, ...]]:
    """Question, short answer and sentence, all in lower case and tokenised.

    The data set has no train split, so nine tenths of its dev split serve as one.
    """
    name = "test" if split == "test" else "dev"
    columns = (data.lines(f"answering_naturally/{name}.{part}") for part in ("ques", "ans", "tgt"))
    rows = [tuple(text.partition("</s>")[0].strip() for text in row) for row in zip(*columns, strict=True)]
    return [row for i, row in enumerate(rows) if split == "test" or (i % 10 == 0) == (split == "dev")]


def evergreen_sentences(data: DataPack) -> list[tuple[str, str]]:
    """EverGreenQA's train questions, each with its answer as a sentence."""
    return [(row["English"], row["en_Answer"]) for row in data.csv("evergreenqa/train.csv")]


def untokenised(text: str) -> str:
    return re.sub(r" ([,.?%)]|'s\b|n't\b)|([($]) ", r"\1\2", text)
