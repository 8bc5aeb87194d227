"""Stage 1: an answer from a model's memory."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Protocol

from factspan.models.decoding import greedy
from factspan.models.network import Network
from factspan.profiles import ClosedBookSpec
from factspan.qa.guess import Guess


class ClosedBook(Protocol):
    def answer(self, questions: Sequence[str]) -> list[Guess]: ...


class T5:
    def __init__(self, spec: ClosedBookSpec) -> None:
        self._spec = spec
        self._network = Network("AutoModelForSeq2SeqLM", spec)

    def answer(self, questions: Sequence[str]) -> list[Guess]:
        prompts = [self._spec.prompt.replace("{question}", question) for question in questions]
        guesses = []
        for output in greedy(self._network, prompts, self._spec.answer_tokens):
            log_probs = output.log_probs
            scores = {
                "log_likelihood": sum(log_probs),
                "mean_log_prob": sum(log_probs) / len(log_probs),
                "least_log_prob": min(log_probs),
                "first_log_prob": log_probs[0],
                "finished": float(output.finished),
            }
            guesses.append(Guess(output.text, math.exp(sum(log_probs)), scores, output.embedding))
        return guesses
