"""The verbalizer on public data: its check, its tense, and its likeness to people's sentences."""

from __future__ import annotations

import random
import re
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from datetime import date, timedelta

from factspan.data.dated import Dated
from factspan.data.natural_questions import free_gold_passages
from factspan.data.pack import DataPack
from factspan.data.sentences import answering_naturally, untokenised
from factspan.data.situatedqa import situated
from factspan.data.timelines import clark, dyknow, half, timeqa, yago_names
from factspan.dates import When
from factspan.eval.generation import SHIFT_NOTE, SHIFTS, Findings, date_shift, shifted
from factspan.eval.metrics import SEED, estimate, percent
from factspan.eval.report import Report, setup
from factspan.eval.text_metrics import Scorer
from factspan.generation.english import tidied
from factspan.generation.facts import Fact, is_grounded, plain_sentence, sentence
from factspan.generation.faithful import in_present_tense
from factspan.generation.generator import Generator
from factspan.generation.prompts import TimePrompt
from factspan.generation.verbalizer import MAX_TOKENS, T5Verbalizer, passes
from factspan.profiles import ModelSpec, Profile, build
from factspan.progress import log

TASK = "Question: {question}\nAnswer: {answer}\n"
BASELINES = {
    "zero-shot": TASK + "Rewrite the question and its answer as one declarative sentence.",
    "two-shot": "Turn each question and its answer into a sentence.\n\n"
    "Question: when did the bridge open?\nAnswer: 1932\nSentence: the bridge opened in 1932.\n\n"
    "Question: who wrote the report?\nAnswer: the committee\nSentence: the committee wrote the report.\n\n"
    f"{TASK}Sentence:",
}
"""Prompts for the untrained model: the best of each kind on dev, by benchmarks/baseline_prompts.py."""
_PER_SET = 100
_TODAY = date(2021, 2, 20)


def evaluate_verbalizer(data: DataPack, profile: Profile, split: str, bertscore: str, sample: int) -> Report:
    scorer, findings = Scorer(bertscore), Findings()
    rows = answering_naturally(data, split)
    verbalizer = build(profile.verbalizer, T5Verbalizer)
    if isinstance(verbalizer, T5Verbalizer):  # another has no drafts to look into
        log.info("Checking drafts and tenses")
        _check(findings, verbalizer, data, split)
        _tense(findings, verbalizer, data, split, sample)
    log.info("Writing %d sentences, and the same with %s", len(rows), profile.closed_book.model)
    facts = [Fact(untokenised(question), untokenised(answer), _TODAY) for question, answer, _ in rows]
    outputs = {
        "verbalizer": verbalizer.sentences(facts),
        "rule": list(map(plain_sentence, facts)),
        **{name: prompted(profile.closed_book, prompt, facts) for name, prompt in BASELINES.items()},
    }
    targets = [Dated(f"{q} {answer}", When(_TODAY), tokenised(target)) for q, answer, target in rows]
    alike = {system: list(map(tokenised, texts)) for system, texts in outputs.items()}
    findings.compare("answering_naturally", targets, alike, scorer)
    settings = {"split": split, "bertscore": bertscore, "baselines": BASELINES}
    return findings.report("The verbalizer", setup(profile) | settings)


def tokenised(text: str) -> str:
    """The one form in which every output and target is scored."""
    return " ".join(re.findall(r"\w+|[^\w\s]", untokenised(text).lower()))


def prompted(spec: ModelSpec, prompt: str, facts: Sequence[Fact]) -> list[str]:
    rows = [Dated(prompt.format(question=f.question, answer=f.answer), When(f.as_of)) for f in facts]
    return Generator(spec, TimePrompt("none")).generate(rows, 1, MAX_TOKENS)


def _dated(fact: Fact, rng: random.Random, *, old: bool) -> Fact:
    """With evidence up to 18 months old, or from then to 12 years."""
    age = rng.randrange(548, 12 * 365) if old else rng.randrange(548)
    known = date(2010, 1, 1) + timedelta(rng.randrange(20 * 365))
    return replace(fact, known=When(known), as_of=known + timedelta(age))


def _check(findings: Findings, verbalizer: T5Verbalizer, data: DataPack, split: str) -> None:
    if split == "test":
        rows = data.json_lines("nq_open/NQ-open.efficientqa.test.1.1.jsonl")
        searches = [(row["question"], row["answer"][0]) for row in rows]
    else:
        searches = [(g.question.text, g.question.answers[0]) for g in free_gold_passages(data, "calibrator")]
    sets = {
        "Natural Questions": searches,
        "SituatedQA": [
            (q.question, a) for q in situated(data, split) if q.timeline for a in q.answers_2021[:1]
        ],
        "TimeQA": [(untokenised(s.written), untokenised(s.answer)) for s in timeqa(data, split)],
    }
    rng = random.Random(SEED)
    passed: dict[str, dict[str, list[bool]]] = {name: {} for name in (*sets, "all")}
    for name, pairs in sets.items():
        facts = [Fact(q, a, _TODAY) for q, a in rng.sample(pairs, min(_PER_SET, len(pairs)))]
        if name == "SituatedQA":  # the others do not change, or are dated by their question
            facts = [_dated(fact, rng, old=rng.random() < 0.5) for fact in facts]
        first = verbalizer.drafts(facts)
        for way, drafts in {"greedy": first, "with a second try": verbalizer.retried(facts, first)}.items():
            good = [bool(d and is_grounded(sentence(d, f), f)) for d, f in zip(drafts, facts, strict=True)]
            passed[name][way] = good
            passed["all"].setdefault(way, []).extend(good)
        findings.predictions += [
            {
                "set": name,
                "question": f.question,
                "answer": f.answer,
                "sentence": draft and sentence(draft, f),
            }
            for draft, f in zip(drafts, facts, strict=True)
        ]
    figures = {
        name: {
            "questions": len(ways["greedy"]),
            **{way: estimate(percent, good) for way, good in ways.items()},
        }
        for name, ways in passed.items()
    }
    findings.add("check", "Sentences that pass the check before any fallback, %", figures)


def _tense(findings: Findings, verbalizer: T5Verbalizer, data: DataPack, split: str, sample: int) -> None:
    """Each fact is told twice from the same evidence: while that is fresh, and when it is old."""
    spells = [*clark(data, split), *(spell for spell in dyknow(data) if half(spell.question) == split)]
    # The patterns that it learnt from were filled with YAGO's names.
    seen = [name for name in yago_names(data).values() if len(name) > 3]
    asked = {
        spell.question: spell.answer
        for spell in spells
        if in_present_tense(tidied(spell.question)) and not any(name in spell.question for name in seen)
    }
    rng = random.Random(SEED)
    pairs = rng.sample(sorted(asked.items()), min(2 * _PER_SET, len(asked)))
    fresh = [_dated(Fact(question, answer, _TODAY), rng, old=False) for question, answer in pairs]
    facts = fresh + [
        replace(f, as_of=f.as_of + timedelta(rng.randrange(548, 12 * 365) - f.age)) for f in fresh
    ]
    generator, rows = verbalizer.generator, [verbalizer.row(fact) for fact in facts]
    ageless = [verbalizer.row(fact, age=False) for fact in facts]
    outputs = {"as shipped": generator.generate(rows, 1, MAX_TOKENS)}
    outputs["with the timestamp, without the age"] = generator.generate(ageless, 1, MAX_TOKENS)
    # Without either, the two tellings of a fact have one input.
    unprompted = copy(generator)
    unprompted.prompt = TimePrompt("none")
    outputs["with no timestamp or age"] = 2 * unprompted.generate(ageless[: len(fresh)], 1, MAX_TOKENS)
    figures = {
        name: {"right %": estimate(percent, list(map(passes, texts, facts)))}
        for name, texts in outputs.items()
    }
    note = "The model's first draft. One that fails the check in any other way counts as wrong too."
    findings.add("tense", f"The right tense, on {len(fresh)} facts told fresh and old", figures, note)
    findings.predictions += [
        {"set": "tense", "source": row.source, "date": row.date.isoformat()}
        | {"outputs": dict(zip(outputs, texts, strict=True))}
        for row, *texts in zip(rows, *outputs.values(), strict=True)
    ]

    def write(months: int) -> list[str]:
        moved = [replace(f, as_of=shifted(When(f.as_of), months).day) for f in fresh[:sample]]
        return generator.generate([verbalizer.row(fact) for fact in moved], 1, MAX_TOKENS)

    if first := outputs["as shipped"][: min(sample, len(fresh))]:
        later = {name: months for name, months in SHIFTS.items() if months > 0} | {"+2 years": 24}
        moves = date_shift(write, first, first, later)
        findings.add("shifts", f"{len(first)} fresh facts, asked later", moves, SHIFT_NOTE)
