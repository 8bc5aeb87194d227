"""Stage 5: the span of each passage that answers the question."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding

from factspan.data.questions import Question
from factspan.indexes.passages import sentences
from factspan.models.encoder import Passage, titled
from factspan.models.network import Inputs, Network, mean_pooled
from factspan.profiles import ReaderSpec
from factspan.qa.guess import Guess
from factspan.retrieval.retriever import Hit, Retriever
from factspan.text import capitalised, normalise, recase

Floats = NDArray[np.float32]
_SCORES = ("span", "span_logit", "over_no_answer", "place", "extent")
_HOPELESS = -100.0
_CLEAR_LEAD = 4.0
_SURE = 0.5


class Reader(Protocol):
    def read(self, questions: Sequence[str], passages: Sequence[Passage]) -> list[Guess]:
        """For each question, the best span of its (title, text) passage, however unlikely."""


def read_hits(
    reader: Reader, retriever: Retriever, questions: Sequence[Question], hits: Sequence[Sequence[Hit]]
) -> list[dict[Hit, Guess]]:
    """A guess for each hit that is worth reading, with the retriever's scores added to the reader's.

    A replaced passage is passed over if it holds a clear one's sure answer: the fact has not changed.
    """

    def read(chosen: Sequence[Sequence[Hit]]) -> list[dict[Hit, Guess]]:
        repeated = [question.text for question, some in zip(questions, chosen, strict=True) for _ in some]
        passages = [(hit.evidence.title, hit.evidence.text) for some in chosen for hit in some]
        guesses = iter(reader.read(repeated, passages) if passages else [])
        return [{hit: next(guesses) for hit in some} for some in chosen]

    first, rest = read([[hit for hit in some if not hit.evidence.replaced] for some in hits]), []
    for question, some, known in zip(questions, hits, first, strict=True):
        best = retriever.clear(question, some)
        sure = known[best].answer if best and known[best].likelihood >= _SURE else None
        rest.append([hit for hit in some if hit not in known and not (sure and sure in hit.evidence.text)])
    return [_among_rivals(known | more) for known, more in zip(first, read(rest), strict=True)]


def _among_rivals(read: Mapping[Hit, Guess]) -> dict[Hit, Guess]:
    hits, guesses = list(read), list(read.values())
    # A reader that judges passages itself, as DPR's does, has the last word on their relevance.
    relevances = [
        guess.scores.get("relevance", hit.relevance) for hit, guess in zip(hits, guesses, strict=True)
    ]
    totals = [math.log(guess.likelihood + 1e-30) + r for guess, r in zip(guesses, relevances, strict=True)]
    scored = {}
    for hit, guess, relevance, total in zip(hits, guesses, relevances, totals, strict=True):
        # Another answer from another date is no evidence of a misreading: the fact may have changed.
        rivals = [
            other_total
            for other_hit, other, other_total in zip(hits, guesses, totals, strict=True)
            if other_hit.evidence.date == hit.evidence.date
            and normalise(other.answer) != normalise(guess.answer)
        ]
        # Nor is a passage worse evidence for its own day because an older one matches better.
        as_new = [i for i, other in enumerate(hits) if not hit.is_later(other)]
        of_retrieval = {
            "similarity": hit.similarity,
            "similarity_gap": hit.similarity - max(hits[i].similarity for i in as_new),
            "relevance": relevance,
            "relevance_gap": relevance - max(relevances[i] for i in as_new),
            "lead": min([_CLEAR_LEAD, *(total - rival for rival in rivals)]),
        }
        likelihood = guess.likelihood * math.exp((relevance - max(relevances)) / 2)
        scored[hit] = replace(guess, likelihood=likelihood, scores=guess.scores | of_retrieval)
    return scored


def as_written(question: str, passage: str) -> str:
    """A search-box question with capitals and a question mark, as readers saw them in training."""
    return capitalised(recase(question, passage)).rstrip(" ?.!") + "?"


class SpanReader:
    """An extractive model in the manner of SQuAD 2.0, whose first token stands for "no answer"."""

    architecture = "AutoModelForQuestionAnswering"

    def __init__(self, spec: ReaderSpec) -> None:
        self._longest = spec.answer_tokens
        self._network = Network(self.architecture, spec)

    def _encode(
        self, questions: Sequence[str], passages: Sequence[Passage]
    ) -> tuple[list[Encoding], list[str]]:
        """The model's inputs, and for each the text from which the answer is taken."""
        texts = [titled(*passage) for passage in passages]
        return self._network.tokenize(list(map(as_written, questions, texts)), texts), texts

    def _judged(self, output: Any, row: int) -> dict[str, float]:
        """Further scores of the whole passage."""
        return {}

    def read(self, questions: Sequence[str], passages: Sequence[Passage]) -> list[Guess]:
        encodings, texts = self._encode(questions, passages)

        def step(inputs: Inputs, positions: list[int]) -> Iterator[Guess]:
            output = self._network.model(**inputs, output_hidden_states=True)
            starts, ends = (x.float().cpu().numpy() for x in (output.start_logits, output.end_logits))
            states = output.hidden_states[-1]
            means = mean_pooled(states, inputs["attention_mask"])
            for row, i in enumerate(positions):
                first, last, scores = self._best_span(texts[i], encodings[i], starts[row], ends[row])
                answer = texts[i][encodings[i].offsets[first][0] : encodings[i].offsets[last][1]]
                embedding = torch.cat([means[row], states[row, [first, last]].float().mean(0)]).cpu().numpy()
                yield Guess(
                    answer.strip(" ,;:"),
                    math.exp(scores["span"]),
                    scores | self._judged(output, row),
                    embedding,
                )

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


class DprReader(SpanReader):
    """DPR's reader, which takes "question [SEP] title [SEP] text" and judges the passage too."""

    architecture = "DPRReader"

    def _encode(
        self, questions: Sequence[str], passages: Sequence[Passage]
    ) -> tuple[list[Encoding], list[str]]:
        firsts = [
            f"{question.replace('[', '[ ')} [SEP] {title.replace('[', '[ ')}"
            for question, (title, _) in zip(questions, passages, strict=True)
        ]
        texts = [text for _, text in passages]
        return self._network.tokenize(firsts, texts, control_tokens=True), texts

    def _judged(self, output: Any, row: int) -> dict[str, float]:
        return {"relevance": float(output.relevance_logits[row])}
