"""Stage 1: an answer from a model's memory."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Protocol

from factspan.models.decoding import search, start
from factspan.models.network import Inputs, Network, mean_pooled
from factspan.profiles import ClosedBookSpec
from factspan.qa.guess import Guess


class ClosedBook(Protocol):
    def answer(self, questions: Sequence[str]) -> list[Guess]: ...


class T5:
    def __init__(self, spec: ClosedBookSpec) -> None:
        self._spec = spec
        self._network = Network("AutoModelForSeq2SeqLM", spec)

    def answer(self, questions: Sequence[str]) -> list[Guess]:
        network = self._network
        prompts = [self._spec.prompt.replace("{question}", question) for question in questions]
        return network.run(network.tokenize(prompts), self._guesses)

    def _guesses(self, inputs: Inputs, positions: list[int]) -> Iterator[Guess]:
        tokenizer, decoder = self._network.tokenizer, start(self._network, inputs)
        embeddings = mean_pooled(decoder.states, inputs["attention_mask"]).cpu().numpy()
        openings = [[self._network.config["decoder_start_token_id"]]] * len(positions)
        found = search(decoder, openings, tokenizer.end, self._spec.answer_tokens)
        for [path], embedding in zip(found, embeddings, strict=True):
            log_probs = path.log_probs
            scores = {
                "log_likelihood": sum(log_probs),
                "mean_log_prob": path.mean,
                "least_log_prob": min(log_probs),
                "first_log_prob": log_probs[0],
                "finished": float(path.tokens[-1] == tokenizer.end),
            }
            yield Guess(tokenizer.decode(path.tokens), math.exp(sum(log_probs)), scores, embedding)
