"""Trains the verbalizer's adapter on Answering Naturally and on patterns filled with public names."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import torch

from factspan import profiles
from factspan.data.pack import DataPack, packaged_table
from factspan.data.sentences import answering_naturally
from factspan.data.timelines import yago_names
from factspan.dates import When
from factspan.generation.statements import is_faithful
from factspan.generation.verbalizer import SLOT, Fact, prompt
from factspan.models.network import Inputs, Network, padded
from factspan.training.loop import Schedule, fit, mixed_precision

SCHEDULE = Schedule(epochs=2, learning_rate=1.5e-3, head_learning_rate=0, batch=16, rank=8)
_PER_PATTERN = 36
_ROLES = re.split(
    r",\s+",
    """president, prime minister, chief executive, mayor, governor, head coach, manager, captain, director,
    chair, secretary general, king, speaker, finance minister, owner, lead singer, head of sales, CEO""",
)
_THINGS = re.split(
    r",\s+",
    """season, episode, city, currency, budget, version, member, state, language, title, goal, day,
    vacation day, expense limit, building, river, population, minimum wage, stadium, album, tax rate, office,
    travel policy, medal, airport, product, interest rate, record, engine, island""",
)


def train_verbalizer(data: DataPack, out: Path, profile: profiles.Profile, epochs: int | None = None) -> Path:
    schedule = replace(SCHEDULE, epochs=epochs or SCHEDULE.epochs)
    rng = random.Random(schedule.seed)
    timestamp = profile.verbalizer.timestamp
    pairs = [(prompt(timestamp, fact), target) for fact, target in _from_patterns(data, rng)]
    pairs += [(prompt(timestamp, fact, cased=False), target) for fact, target in _from_sentences(data, rng)]
    rng.shuffle(pairs)
    torch.manual_seed(schedule.seed)
    network = Network("AutoModelForSeq2SeqLM", profile.verbalizer, training=True)
    sources, targets = (network.tokenize(texts) for texts in zip(*pairs, strict=True))
    held = len(pairs) // 25

    def loss(inputs: Inputs, batch: list[int], offset: int = held) -> torch.Tensor:
        labels = padded([targets[offset + i].ids for i in batch], -100)
        with mixed_precision():
            value: torch.Tensor = network.model(**inputs, labels=labels).loss
        return value

    dev = sources[:held], partial(loss, offset=0)
    trained = fit(network, torch.nn.Identity(), sources[held:], loss, dev, schedule, {})
    trained.save(out / "verbalizer.safetensors")
    return profiles.write_extension(out, profile, {"verbalizer": {"weights": "verbalizer.safetensors"}})


def _timed(question: str, answer: str, rng: random.Random, ages: str) -> Fact:
    """The fact on a random day. `ages` holds the kinds to draw from: undated, fresh and old."""
    as_of = date(1995, 1, 1) + timedelta(rng.randrange(45 * 365))
    age = {"u": None, "f": int(547 ** rng.random()), "o": int(548 * 20 ** rng.random())}[rng.choice(ages)]
    return Fact(question, answer, as_of, None if age is None else When(as_of - timedelta(age)))


def _from_patterns(data: DataPack, rng: random.Random) -> Iterator[tuple[Fact, str]]:
    names = [name for name in yago_names(data).values() if re.fullmatch(r"[A-Za-z]+( [A-Za-z]+){0,2}", name)]
    for kind, question, present, *past in packaged_table(Path(__file__).with_name("sentence_patterns.tsv")):
        for _ in range(_PER_PATTERN):
            day = When(date(1800, 1, 1) + timedelta(rng.randrange(230 * 365))).spelled().split()
            thing = rng.choice(_THINGS)
            slots = {
                "X": rng.choice(names),
                "Y": rng.choice(names),
                "role": rng.choice(_ROLES),
                "thing": thing,
                "things": re.sub(r"(?<!a)y$", "ie", thing) + "s",
                "year": day[2],
            }
            number = f"{int(10 ** rng.uniform(0.3, 7)):,}"
            answer = {
                "name": rng.choice(names),
                "number": number,
                "count": f"{number} {slots['things']}",
                "amount": rng.choice([f"${number}", f"{number} euros"]),
                "measure": f"{number} {rng.choice(['metres', 'km', 'feet', 'miles'])}",
                "date": rng.choice(
                    [" ".join(day), f"{day[1]} {day[0]}, {day[2]}", " ".join(day[1:]), day[2]]
                ),
            }[kind]
            slots["in"] = "on" if len(answer.split()) == 3 else "in"
            asked = question.format_map(slots)
            asked = rng.choice([asked, asked.lower(), asked[0].upper() + asked[1:]])
            fact = _timed(asked, answer, rng, "uffoo" if past else "uuufo")
            yield fact, (past[0] if past and fact.old else present).format_map(slots)


def _from_sentences(data: DataPack, rng: random.Random) -> Iterator[tuple[Fact, str]]:
    """The sentences that add nothing to their question and answer, in the tense of a random age."""
    for question, answer, sentence in answering_naturally(data, "dev"):
        question, answer, sentence = (
            re.sub(r" ([,.%)]|'s\b)|(\() ", r"\1\2", text).rstrip(" ?.")
            for text in (question, answer, sentence)
        )
        target, found = re.subn(rf"(?<!\w){re.escape(answer)}(?!\w)", SLOT, sentence)
        if found != 1 or not is_faithful(target, question) or re.search(r'[,"(]', target):
            continue
        present = re.findall(r"\b(is|are)\b", target)
        fact = _timed(question, answer, rng, "ufo" if len(present) == 1 else "uuf")
        if fact.old:
            target = re.sub(r"\bare\b", "were", re.sub(r"\bis\b", "was", target))
        yield fact, target
