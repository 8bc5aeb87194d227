"""BLEU, TER, ROUGE and BERTScore from their usual libraries, and approximate randomisation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from factspan.errors import FactspanError
from factspan.eval.metrics import SEED, Array, Estimate, estimate
from factspan.models.hardware import device

TRIALS = 10_000


@dataclass(frozen=True)
class Scored:
    """A corpus's score as a function of the sum of its rows' counts, so that rows can be drawn again."""

    counts: Array
    of_sum: Callable[[Array], float]

    @property
    def value(self) -> float:
        return self.of_sum(self.counts.sum(0))

    def interval(self) -> Estimate:
        return estimate(lambda counts: self.of_sum(counts.sum(0)), self.counts)


def bleu(outputs: Sequence[str], targets: Sequence[str]) -> Scored:
    from sacrebleu.metrics import BLEU

    metric = BLEU(force=True)
    scores = (
        metric.corpus_score([output], [[target]]) for output, target in zip(outputs, targets, strict=True)
    )

    def of_sum(total: Array) -> float:
        n = total.astype(int).tolist()
        return float(BLEU.compute_bleu(n[:4], n[4:8], n[8], n[9], smooth_method="exp").score)

    return Scored(np.array([[*s.counts, *s.totals, s.sys_len, s.ref_len] for s in scores]), of_sum)


def _percent(parts: Sequence[float], wholes: Sequence[float] | None = None) -> Scored:
    counts = np.column_stack([parts, wholes or np.ones(len(parts))])
    return Scored(counts, lambda total: float(100 * total[0] / total[1]))


class Scorer:
    def __init__(self, bertscore: str) -> None:
        """`bertscore` is a model that the bert-score library knows, or "none"."""
        if not all(map(find_spec, ("sacrebleu", "rouge_score", "bert_score", "rapidfuzz"))):
            raise FactspanError(
                'Scoring text needs more libraries; run `pip install ".[metrics]"` in the clone.'
            )
        from bert_score import BERTScorer
        from bert_score.utils import model2layers

        self._bert = None
        self._bertscores: dict[tuple[str, str], float] = {}
        if bertscore != "none":
            if bertscore not in model2layers:
                raise FactspanError(
                    f"bert-score does not know {bertscore!r}; give --bertscore roberta-large, or none."
                )
            try:
                self._bert = BERTScorer(bertscore, device=str(device()), batch_size=32)
            except OSError:
                raise FactspanError(
                    f"Cannot fetch {bertscore}; check your connection, or give --bertscore none."
                ) from None

    def scores(self, outputs: Sequence[str], targets: Sequence[str]) -> dict[str, Scored]:
        from rouge_score.rouge_scorer import RougeScorer
        from sacrebleu.metrics import TER

        pairs = list(zip(outputs, targets, strict=True))
        ter, rouge = TER(), RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)
        edits = [ter.sentence_score(output, [target]) for output, target in pairs]
        overlaps = [rouge.score(target, output) for output, target in pairs]
        scores = {
            "BLEU": bleu(outputs, targets),
            "TER": _percent([e.num_edits for e in edits], [e.ref_length for e in edits]),
            **{f"ROUGE-{n}": _percent([o[f"rouge{n}"].fmeasure for o in overlaps]) for n in "12L"},
            "exact": _percent([output == target for output, target in pairs]),
        }
        if self._bert:
            # Systems often agree; and an empty output scores 0, which the library fails on.
            if new := [
                pair for pair in dict.fromkeys(pairs) if pair[0].strip() and pair not in self._bertscores
            ]:
                f1 = self._bert.score([output for output, _ in new], [target for _, target in new])[2]
                self._bertscores.update(zip(new, f1.tolist(), strict=True))
            scores["BERTScore"] = _percent([self._bertscores.get(pair, 0.0) for pair in pairs])
        return scores


def randomisation(one: Scored, other: Scored, trials: int = TRIALS) -> float:
    """The two-sided p-value of their difference, when each row's two outputs are swapped at random."""
    rng = np.random.default_rng(SEED)
    first, second = one.counts.sum(0), other.counts.sum(0)
    differences = (other.counts - one.counts)[(other.counts != one.counts).any(1)].astype(float)
    observed = abs(one.value - other.value) - 1e-9
    moves = (rng.integers(2, size=len(differences)) @ differences for _ in range(trials))
    as_large = sum(abs(one.of_sum(first + move) - one.of_sum(second - move)) >= observed for move in moves)
    return (as_large + 1) / (trials + 1)
