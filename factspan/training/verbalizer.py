"""Trains the verbalizer's adapter on public sentences, on patterns and on real questions that fit one."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import torch

from factspan import profiles
from factspan.data.dated import Dated
from factspan.data.natural_questions import efficientqa, free_gold_passages
from factspan.data.pack import DataPack
from factspan.data.sentences import answering_naturally, evergreen_sentences, untokenised
from factspan.data.situatedqa import held_out, overlap_key, situated
from factspan.data.timelines import timeqa, yago_names
from factspan.dates import Precision, When
from factspan.generation.english import GRAMMAR, classes, in_each_tense, tidied
from factspan.generation.facts import Fact
from factspan.generation.faithful import SLOT
from factspan.generation.generator import Generator
from factspan.generation.prompts import TimePrompt
from factspan.generation.verbalizer import T5Verbalizer, passes, source
from factspan.text import WORD, capitalised, words
from factspan.training.generator import train_generator
from factspan.training.loop import Schedule
from factspan.training.patterns import Stated, invented, matched

SCHEDULE = Schedule(epochs=1, learning_rate=1.5e-3, head_learning_rate=1e-2, batch=16, rank=14, dropout=False)
_PER_PATTERN = 44
_AGELESS = 0.2
"""The share of rows in which the timestamp alone tells the tense, so that the model learns to read it."""
_REPEATS = 2
"""How often a real question is used, each time with other dates."""


def train_verbalizer(
    data: DataPack, out: Path, profile: profiles.Profile, prompt: TimePrompt, epochs: int | None = None
) -> Path:
    schedule = replace(SCHEDULE, epochs=epochs or SCHEDULE.epochs)
    torch.manual_seed(schedule.seed)
    generator = Generator(profile.verbalizer, prompt, training=True)
    rows = training_rows(data, T5Verbalizer(profile.verbalizer, generator), random.Random(schedule.seed))
    train_generator(generator, rows, [], schedule).save(out / "verbalizer.safetensors")
    return profiles.write_extension(out, profile, {"verbalizer": {"weights": "verbalizer.safetensors"}})


def training_rows(data: DataPack, verbalizer: T5Verbalizer, rng: random.Random) -> list[Dated]:
    """Only sentences whose capitals are known teach the model to restore them."""
    gold = free_gold_passages(data, "reader")
    titles = {re.sub(r" \(.*", "", passage.title) for passage in gold}
    names = [*yago_names(data).values(), *(4 * sorted(t for t in titles if t.split()[-1].istitle()))]
    names = [name for name in names if re.fullmatch(r"[\w'-]+( [\w'-]+){0,4}", name, re.ASCII)]
    searches = [Stated(g.question.text, g.question.answers[0], "", g.title, g.text) for g in gold]
    searches += [Stated(q.text, q.answers[0], "") for q in efficientqa(data, date.min)]
    searches += [Stated(q.question, a, "") for q in situated(data, "train") for a in q.answers_2021[:1]]
    banned = held_out(data)
    searches = [
        replace(s, question=tidied(s.question)) for s in searches if overlap_key(s.question) not in banned
    ]
    written = [Stated(tidied(untokenised(s.written)), s.answer, "") for s in timeqa(data, "train")]

    rows = []
    for example in [
        *invented(names, _PER_PATTERN, rng),
        *_REPEATS * [*matched(written), *_from_evergreen(data)],
    ]:
        typed = example.question.lower() if rng.random() < 0.7 else example.question
        typed = typed.replace(" the ", " ", 1) if rng.random() < 0.08 else typed
        if timed := _timed(replace(example, question=typed), rng):
            row = verbalizer.row(timed[0], age=rng.random() > _AGELESS)
            rows.append(replace(row, target=timed[1]))
    for example in [*matched(searches), *_REPEATS * [*_from_answering_naturally(data)]]:
        if timed := _timed(example, rng):
            asked = verbalizer.asked(timed[0])
            fact = replace(timed[0], answer=verbalizer.asked(replace(timed[0], question=example.answer)))
            target = capitalised(_cased_like(timed[1], asked))
            rows.append(Dated(source(fact, asked, recase=False), When(fact.as_of), target))
    return rows


def _timed(example: Stated, rng: random.Random) -> tuple[Fact, str] | None:
    """The fact on a random day, undated, fresh or old; and its statement in the tense that suits."""
    as_of = date(1995, 1, 1) + timedelta(rng.randrange(50 * 365))
    age = rng.choices([None, int(547 * rng.random() ** 2), int(548 * 20 ** rng.random())], [3, 3, 4])[0]
    known = None if age is None else When(as_of - timedelta(age), rng.choices([*Precision], [1, 2, 7])[0])
    over = not known and rng.random() < 0.2
    fact = Fact(example.question, example.answer, as_of, known, example.title, example.passage, over)
    text = re.sub(r"(?<=^@ is the )current |currently ", "", example.statement)
    return next(((fact, option) for option in in_each_tense(text) if passes(option, fact)), None)


def _cased_like(statement: str, question: str) -> str:
    spelled = {word.lower(): word for word in WORD.findall(question)}
    return WORD.sub(lambda word: spelled.get(word[0].lower(), word[0].lower()), statement)


def _from_answering_naturally(data: DataPack) -> Iterator[Stated]:
    """Each sentence without what it adds before or after its question's words."""
    for row in answering_naturally(data, "train"):
        question, answer, sentence = (untokenised(text).rstrip(" ?.") for text in row)
        slotted = re.sub(rf"(?<!\w){re.escape(answer)}(?!\w)", SLOT, sentence, count=1)
        text = re.sub(rf"^((?:in|on) (?:the )?{SLOT}),? (.*)", r"\2 \1", slotted).split()
        own = [i for i, word in enumerate(text) if SLOT in word or _stems(word) & _stems(question) - GRAMMAR]
        if own:
            start = own[0]
            while start and text[start - 1] in {
                "there",
                "is",
                "are",
                "was",
                "were",
                "the",
                "a",
                "an",
                *words(question),
            }:
                start -= 1
            statement = " ".join(text[start : own[-1] + 1]).rstrip(",;:")
            if not set(re.findall(r"[^\w\s@]", statement)) - set(question):
                yield Stated(question, answer, statement)


def _from_evergreen(data: DataPack) -> Iterator[Stated]:
    """The answer is the stretch of the sentence that the question lacks."""
    for pair in evergreen_sentences(data):
        question, sentence = (re.sub(r"\"|\B'|'\B", "", text).rstrip(" ?.") for text in pair)
        asked = _stems(question) | GRAMMAR | {"called", "located"}
        new = [word for word in WORD.finditer(sentence) if not _stems(word[0]) & asked]
        if new and "," not in (text := sentence[: new[0].start()] + SLOT + sentence[new[-1].end() :]):
            yield Stated(question, sentence[new[0].start() : new[-1].end()], text)


def _stems(text: str) -> set[str]:
    return {stem for word in words(text) for stem in (word, *classes(word).get("VERB", ()))}
