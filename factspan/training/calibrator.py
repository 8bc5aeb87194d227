"""Fits the calibrators, to public data or to a user's own index and labelled questions."""

from __future__ import annotations

import random
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from factspan import profiles
from factspan.data.natural_questions import efficientqa, free_gold_passages
from factspan.data.pack import DataPack
from factspan.data.questions import Question, read_questions
from factspan.data.situatedqa import WIKIPEDIA_2018
from factspan.dates import When
from factspan.duration.lifetime import Lifetime
from factspan.errors import FactspanError, choice
from factspan.indexes.build import add_snapshot
from factspan.indexes.public import gold_passage_index
from factspan.indexes.store import Store
from factspan.progress import in_batches, log
from factspan.qa.calibrator import FEATURES, Calibrator, features
from factspan.qa.guess import Guess
from factspan.qa.reader import read_hits
from factspan.retrieval.retriever import Hit
from factspan.router.parts import Parts
from factspan.text import exact_match, normalise

LEAST_EXAMPLES = 50
# These shares of the questions are asked again as unanswerable: without the passages that hold the
# answer, and without anything from those passages' articles.
_WITHOUT_PASSAGES, _WITHOUT_ARTICLES = 0.15, 0.3


@dataclass(frozen=True)
class Labelled:
    question: str
    guess: Guess
    right: bool
    weight: float = 1.0


def _fresh(question: Question, written: When, lifetime: Lifetime) -> bool:
    """c is the chance of being right when written. Fitted to stale answers, it would count age twice."""
    age = abs((question.as_of - written.day).days)
    return age <= 31 or lifetime.p_changed(age) <= 0.1


def _with_lifetimes(parts: Parts, questions: Sequence[Question]) -> list[tuple[Question, Lifetime]]:
    lifetimes = parts.duration.predict([question.text for question in questions], [None] * len(questions))
    return list(zip(questions, lifetimes, strict=True))


def closed_book_examples(parts: Parts, questions: Sequence[Question]) -> Iterator[Labelled]:
    cutoff = When(parts.profile.closed_book.cutoff)
    fresh = [q for q, lifetime in _with_lifetimes(parts, questions) if _fresh(q, cutoff, lifetime)]
    for batch in in_batches(fresh, "Recalling", "questions"):
        for question, guess in zip(batch, parts.closed_book.answer([q.text for q in batch]), strict=True):
            yield Labelled(question.text, guess, exact_match(guess.answer, question.answers))


def reader_examples(parts: Parts, questions: Sequence[Question]) -> Iterator[Labelled]:
    rng = random.Random(0)
    for batch in in_batches(_with_lifetimes(parts, questions), "Reading", "questions"):
        cases = list(zip(batch, parts.retriever.search([question for question, _ in batch]), strict=True))
        cases += [
            (case, hidden) for case, hits in cases for hidden in _unanswerable(case[0], hits, rng.random())
        ]
        asked = [question for (question, _), _ in cases]
        shortlists = parts.retriever.shortlist(asked, [hits for _, hits in cases])
        guesses = read_hits(parts.reader, parts.retriever, asked, shortlists)
        for ((question, lifetime), _), some in zip(cases, guesses, strict=True):
            for hit, guess in some.items():
                if not hit.evidence.replaced and _fresh(question, hit.evidence.date, lifetime):
                    yield Labelled(question.text, guess, exact_match(guess.answer, question.answers))


def _unanswerable(question: Question, hits: Sequence[Hit], draw: float) -> Iterator[list[Hit]]:
    answers = [f" {normalise(answer)} " for answer in question.answers]
    holding = [hit for hit in hits if any(answer in f" {normalise(hit.passage)} " for answer in answers)]
    if draw < _WITHOUT_PASSAGES:
        yield [hit for hit in hits if hit not in holding]
    elif draw < _WITHOUT_PASSAGES + _WITHOUT_ARTICLES:
        articles = {hit.evidence.title or hit.evidence.id for hit in holding}
        yield [hit for hit in hits if (hit.evidence.title or hit.evidence.id) not in articles]


def fit_calibrator(examples: Sequence[Labelled], models: str, kind: str = "scores") -> Calibrator:
    """Five-fold cross-validation, split by question, chooses the number of trees."""
    import xgboost

    labels = np.array([example.right for example in examples])
    if len(labels) < LEAST_EXAMPLES or not 5 <= labels.sum() <= len(labels) - 5:
        raise FactspanError(
            f"{len(labels)} answers ({labels.sum()} right) came from evidence as new as their question, "
            f"and a calibrator needs {LEAST_EXAMPLES}, five right and five wrong; label more questions, "
            "with as_of near their documents' dates."
        )
    table = features([example.guess for example in examples], choice("feature set", kind, FEATURES))
    settings: dict[str, object] = {"objective": "binary:logistic", "seed": 0, "subsample": 0.7}
    if kind == "scores":  # a higher score never lowers c, which carries over to other corpora
        rising = f"({','.join('1' * table.shape[1])})"
        settings |= {"max_depth": 5, "eta": 0.05, "min_child_weight": 5, "monotone_constraints": rising}
    else:
        settings |= {"max_depth": 10, "eta": 0.1, "colsample_bytree": 0.3, "max_bin": 32}
    data = xgboost.DMatrix(table, labels, weight=[example.weight for example in examples])
    fold = np.array([zlib.crc32(example.question.encode()) % 5 for example in examples])
    folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
    history = xgboost.cv(settings, data, 300 if kind == "scores" else 60, folds=folds, as_pandas=False)
    losses = np.asarray(history["test-logloss-mean"])
    # The loss is flat about its least, and the fewer the trees, the less sure they are of the surest answers.
    losses = losses[: np.flatnonzero(losses <= 1.02 * losses.min())[-1] + 1]
    log.info(
        "%d examples, %.0f%% right: held-out log loss %.3f", len(labels), 100 * labels.mean(), losses[-1]
    )
    booster = xgboost.train(settings, data, len(losses))
    booster.set_attr(models=models, features=kind)
    return Calibrator(booster)


def train_on_own(parts: Parts, questions: Sequence[Question], out: Path, kind: str = "scores") -> Path:
    """The reader's calibrator where there is an index, and else the closed-book model's."""
    if parts.store:
        return _write(parts.profile, out, kind, reader=list(reader_examples(parts, questions)))
    return _write(parts.profile, out, kind, closed_book=list(closed_book_examples(parts, questions)))


def train_on_public(parts: Parts, data: DataPack, out: Path, kind: str = "scores") -> Path:
    """Both calibrators, as they ship."""
    profile = parts.profile
    natural = [gold.question for gold in free_gold_passages(data, "calibrator")]
    reader = list(reader_examples(parts.over(gold_passage_index(data, profile)), natural))
    # Factbook's dev questions follow templates, which a calibrator on text features would learn.
    if kind == "scores" and data.has("factbook/questions.dev.jsonl"):
        questions = read_questions(data.path("factbook/questions.dev.jsonl"), WIKIPEDIA_2018, labelled=True)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for day in sorted({question.as_of for question in questions}):
                add_snapshot(
                    folder, data.path(f"factbook/{day}.jsonl"), date=day, world=True, profile=profile
                )
            # Their labels list an answer's usual forms; NQ's often count a right answer as wrong.
            examples = reader_examples(parts.over(Store.open(Path(folder))), questions)
            reader += [replace(example, weight=2) for example in examples]
    closed_book = list(closed_book_examples(parts, efficientqa(data, profile.closed_book.cutoff)))
    return _write(profile, out, kind, reader=reader, closed_book=closed_book)


def _write(profile: profiles.Profile, out: Path, kind: str, **examples: Sequence[Labelled]) -> Path:
    models = {"reader": profile.reading_models, "closed_book": profile.closed_book.identity}
    tables = {}
    for part, some in examples.items():
        name = f"{part.replace('_', '-')}-calibrator.json"
        fit_calibrator(some, models[part], kind).save(out / name)
        tables[part] = {"calibrator": name}
    return profiles.write_extension(out, profile, tables)
