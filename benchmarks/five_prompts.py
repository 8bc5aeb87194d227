"""Cao and Wang's five variants on the verbalizer's task: python benchmarks/five_prompts.py DATA FOLDER

A row gives a question, its answer and the evidence's month. Its target is in the past tense if that is over
18 months before the row's date, which only the prompt tells. Finished checkpoints in FOLDER are kept.
"""

import json
import random
import subprocess
import sys
import zlib
from datetime import date, timedelta
from pathlib import Path

from factspan.data import timelines
from factspan.data.pack import DataPack
from factspan.dates import Precision, When
from factspan.generation.prompts import VARIANTS

# The start and end of a question, and its statement.
FORMS = [
    ("where does ", " work", "{} works at @", "{} worked at @"),
    ("who does ", " play for", "{} plays for @", "{} played for @"),
    ("who is ", " married to", "{} is married to @", "{} was married to @"),
    ("what does ", " own", "{} owns @", "{} owned @"),
    ("which party does ", " belong to", "{} belongs to @", "{} belonged to @"),
    ("what is the ", "", "The {} is @", "The {} was @"),
]
# Rows, the years of their dates, and which tenths of the subjects are theirs.
SPLITS = {
    "train": (8000, 2004, 2018, range(7)),
    "dev": (200, 2004, 2018, [7]),
    "same-time": (300, 2004, 2018, [8]),
    "future": (300, 2019, 2030, [9]),
}


def facts(data):
    for spell in timelines.yago(data) + timelines.timeqa(data, "train"):
        start, end, *statements = next(
            form for form in FORMS if spell.question.startswith(form[0]) and spell.question.endswith(form[1])
        )
        middle = spell.question.removeprefix(start).removesuffix(end)
        if (middle + spell.answer).isascii() and len(middle + spell.answer) < 60:
            tenth = zlib.crc32(middle.rpartition(" of ")[2].encode()) % 10
            yield tenth, spell, [statement.format(middle) for statement in statements]


def write_rows(data, folder):
    rng, everything = random.Random(0), list(facts(data))
    for split, (size, first, last, tenths) in SPLITS.items():
        own = [fact for fact in everything if fact[0] in tenths]
        with (folder / f"{split}.jsonl").open("w") as file:
            for number, (_, spell, statements) in enumerate(rng.choices(own, k=size)):
                today = date(first, 1, 1) + timedelta(rng.randrange((last + 1 - first) * 365))
                old = number % 2
                age = 548 * 8 ** rng.random() if old else 547 * rng.random() ** 2
                known = When(today - timedelta(int(age))).spelled(Precision.MONTH)
                source = f"Known {known}. Q: {spell.question} A: {spell.answer}"
                print(
                    json.dumps({"source": source, "target": statements[old], "date": str(today)}), file=file
                )


def factspan(*arguments):
    subprocess.run([sys.executable, "-m", "factspan", *map(str, arguments)], check=True)


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    write_rows(DataPack(data), folder)
    for variant in reversed(VARIANTS):
        if not (folder / variant / "generator.safetensors").exists():
            factspan(
                *("train", "generator", folder / "train.jsonl", "--dev", folder / "dev.jsonl"),
                *("--prompt", variant, "--lora", 8, "--epochs", 1, "--learning-rate", 2e-3, "--no-dropout"),
                *("--out", folder / variant),
            )
    models = [part for variant in VARIANTS for part in ("--model", folder / variant)]
    tests = [part for split in ("same-time", "future") for part in ("--rows", folder / f"{split}.jsonl")]
    factspan("eval", "generation", *models, *tests, "--shifted", 40, "--out", folder / "report")
