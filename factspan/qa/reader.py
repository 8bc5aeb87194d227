"""Stage 5: the span of each passage that answers the question."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding

from factspan.indexes.passages import sentences
from factspan.models.network import Inputs, Network, mean_pooled
from factspan.profiles import ReaderSpec
from factspan.qa.guess import Guess
from factspan.retrieval.retriever import Hit
from factspan.text import capitalised, content_words, recase

Floats = NDArray[np.float32]
_SCORES = ("span", "span_logit", "over_no_answer", "place", "extent")
_HOPELESS = -100.0


class Reader(Protocol):
    def read(self, questions: Sequence[str], passages: Sequence[str]) -> list[Guess]:
        """For each pair, the best span of the passage, however unlikely."""


def read_hits(reader: Reader, questions: Sequence[str], hits: Sequence[Sequence[Hit]]) -> list[list[Guess]]:
    """A guess for each hit, with the retriever's scores added to the reader's."""
    repeated = [question for question, some in zip(questions, hits, strict=True) for _ in some]
    guesses = iter(reader.read(repeated, [hit.passage for some in hits for hit in some]))

    def scored(question: str, hit: Hit, rivals: Sequence[Hit]) -> Guess:
        guess = next(guesses)
        gap = hit.relevance - max(rival.relevance for rival in rivals)
        asked = {word[:5] for word in content_words(question)}
        matched = asked & {word[:5] for word in content_words(hit.passage)}
        of_retrieval = {
            "similarity": hit.similarity,
            "similarity_gap": hit.similarity - max(rival.similarity for rival in rivals),
            "relevance": hit.relevance,
            "relevance_gap": gap,
            "term_match": len(matched) / max(len(asked), 1),
        }
        likelihood = guess.likelihood * math.exp(gap / 2)
        return replace(guess, likelihood=likelihood, scores=guess.scores | of_retrieval)

    return [[scored(q, hit, some) for hit in some] for q, some in zip(questions, hits, strict=True)]


class SpanReader:
    """An extractive model in the manner of SQuAD 2.0, whose first token stands for "no answer"."""

    def __init__(self, spec: ReaderSpec) -> None:
        self._longest = spec.answer_tokens
        self._network = Network("AutoModelForQuestionAnswering", spec)

    def read(self, questions: Sequence[str], passages: Sequence[str]) -> list[Guess]:
        # Such models learnt from written questions, and do worse on search-box ones.
        written = [
            capitalised(recase(question, passage)).rstrip(" ?.!") + "?"
            for question, passage in zip(questions, passages, strict=True)
        ]
        encodings = self._network.tokenize(written, passages)

        def step(inputs: Inputs, positions: list[int]) -> Iterator[Guess]:
            output = self._network.model(**inputs, output_hidden_states=True)
            starts, ends = (x.float().cpu().numpy() for x in (output.start_logits, output.end_logits))
            states = output.hidden_states[-1]
            means = mean_pooled(states, inputs["attention_mask"])
            for row, i in enumerate(positions):
                first, last, scores = self._best_span(passages[i], encodings[i], starts[row], ends[row])
                answer = passages[i][encodings[i].offsets[first][0] : encodings[i].offsets[last][1]]
                embedding = torch.cat([means[row], states[row, [first, last]].float().mean(0)])
                yield Guess(answer.strip(" ,;:"), math.exp(scores["span"]), scores, embedding.cpu().numpy())

        return self._network.run(encodings, step)

    def _best_span(
        self, passage: str, encoding: Encoding, starts: Floats, ends: Floats
    ) -> tuple[int, int, dict[str, float]]:
        """The first and last token of the likeliest run of whole words in one sentence, and its scores."""
        inside = np.flatnonzero([sequence == 1 for sequence in encoding.sequence_ids])
        if not len(inside):  # nothing that the tokenizer can read; the span is then empty
            return 0, 0, dict.fromkeys(_SCORES, _HOPELESS)
        word = np.array([-1 if w is None else w for w in encoding.word_ids])[inside]
        opens = np.append(True, word[1:] != word[:-1])
        first, last = inside[opens], inside[np.append(opens[1:], True)]
        logits = starts[first, None] + ends[last]
        length = last - first[:, None]
        # A single word is always allowed, so that there is a span even where words are very long.
        logits[(length < 0) | ((length >= self._longest) & ~np.eye(len(first), dtype=bool))] = -np.inf
        breaks = np.cumsum([len(sentence) + 1 for sentence in sentences(passage)])
        sentence = np.searchsorted(breaks, np.array(encoding.offsets)[first, 1])
        logits[sentence[:, None] != sentence] = -np.inf
        row, column = np.unravel_index(logits.argmax(), logits.shape)
        best, none = float(logits[row, column]), float(starts[0] + ends[0])
        odds = np.exp(logits - best)
        overlapping = float(odds[: column + 1, row:].sum())
        total = float(odds.sum())
        scores = {
            "span": best - float(np.logaddexp(best + math.log(total), none)),
            "span_logit": best,
            "over_no_answer": best - none,
            "place": math.log(overlapping / total),  # that the answer is about here
            "extent": -math.log(overlapping),  # that, being here, it has just these words
        }
        return int(first[row]), int(last[column]), scores
