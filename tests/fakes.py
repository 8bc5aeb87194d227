"""Transparent stand-ins for the models, so that a test of logic can state its exact result."""

import json
import re
import zlib

import numpy as np

from factspan.duration.lifetime import MEANS, Paced
from factspan.qa.guess import Guess
from factspan.text import FUNCTION_WORDS, words


def content_words(text):
    return set(words(text)) - FUNCTION_WORDS


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def paced(mean_days, never=0.0, shape=1):
    """A lifetime that is sure of the pace nearest to `mean_days`."""
    paces = np.full(len(MEANS), 1e-12)
    half = len(MEANS) // 2
    paces[np.abs(np.log(MEANS[:half] / mean_days)).argmin() + half * (shape > 1)] = 1
    return Paced(never, paces, mean_days)


class Part:
    def __init__(self, spec=None):
        self.seen = []


class WordEncoder(Part):
    """Hashed bags of words."""

    def questions(self, texts):
        vectors = np.full((len(texts), 256), 1e-3, dtype=np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in content_words(text):
                vector[zlib.crc32(word.encode()) % 256] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def passages(self, passages, done):
        self.seen += passages
        done(len(passages))
        return self.questions([f"{title} {text}" for title, text in passages])


def overlap(question, passage):
    """The share of the question's words, numbers aside, that are in the passage."""
    asked = {word for word in content_words(question) if not word.isdigit()} or {question}
    return len(asked & content_words(passage)) / max(len(asked), 1)


class WordReranker(Part):
    def scores(self, questions, passages):
        return [4 * overlap(*pair) for pair in zip(questions, passages, strict=True)]


class CopulaReader(Part):
    """Answers with what follows "is", and is sure when the passage has all the question's words."""

    def read(self, questions, passages):
        guesses = []
        for question, (_, passage) in zip(questions, passages, strict=True):
            match = re.search(r" (?:is|was) (.+?)(?: from|[.,]|$)", passage)
            sure = 0.9 if match and overlap(question, passage) == 1 else 0.05
            guesses.append(Guess(match[1] if match else passage.split()[-1], sure, {"span": np.log(sure)}))
        return guesses


class Memory(Part):
    """Knows two facts."""

    def answer(self, questions):
        known = {"who is the mayor of ashby": "Mia Memory", "what is the river of ashby": "Wend"}
        chances = [0.95 if question in known else 0.02 for question in questions]
        return [
            Guess(known.get(question, "Nobody"), chance, {"log_likelihood": np.log(chance)})
            for question, chance in zip(questions, chances, strict=True)
        ]


class Durations(Part):
    """Rivers last; everything else changes about every two years."""

    def predict(self, questions, answers):
        self.seen += answers
        return [paced(700, never=0.99 if "river" in question else 0) for question in questions]


class Sentences(Part):
    def sentences(self, facts):
        return [f"{fact.answer} ({fact.known.isoformat() if fact.known else 'lasting'})." for fact in facts]
