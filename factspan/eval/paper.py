"""The figures of Zhang and Choi (2023), "Mitigating Temporal Misalignment by Discarding Outdated Facts"."""

from collections.abc import Mapping, Sequence

Published = dict[str, dict[str, float]]


def _table(columns: Sequence[str], table: Mapping[str, Sequence[float]], start: int = 0) -> Published:
    return {name: dict(zip(columns, row[start:], strict=False)) for name, row in table.items()}


def rows(published: Published) -> Published:
    """The same rows, named to stand beside ours."""
    return {f"paper: {name}": figures for name, figures in published.items()}


_FIGURE_3 = {
    "random": (7.14, 13.44, 2.22, 6.96, 20.3, 38.1),
    "average": (5.42, 10.61, 1.65, 5.41, 23.8, 41.3),
    "oracle class": (0.28, 4.18, 0.12, 1.66, 8.0, 37.2),
    "classification, TimeQA": (4.20, 8.45, 1.55, 4.80, 20.3, 41.3),
    "classification, TimePre": (40.51, 8.77, 9.36, 7.85, 28.3, 57.7),
    "classification, both": (6.28, 8.37, 1.70, 4.66, 28.3, 57.2),
    "regression, TimeQA": (3.75, 8.40, 0.97, 4.22, 21.2, 41.0),
    "regression, TimePre": (38.48, 8.99, 32.10, 5.70, 33.1, 57.8),
    "regression, both": (3.58, 8.15, 0.97, 4.19, 31.8, 57.8),
}
DURATION = {
    "situatedqa": _table(("ls_mse", "y_mae"), _FIGURE_3),
    "timeqa": _table(("ls_mse", "y_mae"), _FIGURE_3, 2),
    "mctaco": _table(("em", "f1"), _FIGURE_3, 4),
}
DURATION_DIFFERS = (
    "What differs from the paper: its BERT-base models learnt from 11,708 TimeQA facts and 24,089 TimePre "
    "sentences, where the data here has TimeQA's human-written part (under 1,000) and TimePre's smaller file "
    "(under 8,000); its TimeQA test has 2,461 facts; its statements came from a larger T5; and it does not "
    "list its 13 classes. Our survival model also learns from SituatedQA's train split, which the paper's "
    "did not. A model's prediction here is its median."
)

_COLUMNS = ("em", "auroc", "ece", "rc_at_55")
CALIBRATION = {  # Tables 1, 3, 4 and 7
    "closed book": _table(
        _COLUMNS,
        {
            "2018 answers": (36.0, 0.82, 0.13, 55.0),
            "2021 answers": (17.4, 0.766, 0.265, 27.2),
            "cdf": (17.4, 0.765, 0.131, 29.3),
            "step": (17.4, 0.709, 0.185, 32.4),
            "argmax": (17.4, 0.762, 0.249, 28.1),
            "expectation": (17.4, 0.708, 0.169, 37.5),
            "uniform": (17.4, 0.757, 0.180, 30.5),
            "oracle": (17.4, 0.749, 0.116, 47.8),
        },
    ),
    "retrieval": _table(
        _COLUMNS,
        {
            "2018 answers": (37.9, 0.74, 0.22, 55.0),
            "2021 answers": (17.1, 0.629, 0.433, 22.4),
            "cdf": (17.1, 0.654, 0.235, 43.5),
            "step": (17.1, 0.601, 0.268, 26.1),
            "argmax": (17.1, 0.650, 0.403, 23.8),
            "expectation": (17.1, 0.641, 0.177, 38.2),
            "uniform": (17.1, 0.627, 0.259, 25.6),
            "oracle": (17.1, 0.708, 0.172, 38.7),
        },
    ),
}
CALIBRATION_DIFFERS = (
    "What differs from the paper: it used T5-large and DPR, both trained on NQ-open, with calibrators fitted "
    "to 60% of that set; it searched all 21 million passages of Wikipedia 2018, where this run searches the "
    "2,655 gold passages of NQ-open dev and asks only questions that have one, which is far easier; and it "
    "took m as three years, where we count from the evidence's date to 20 February 2021 by default."
)

TABLE_5 = {  # EM, and the percentage of answers from the 2021 snapshot
    "closed book": (17.4, 0.0),
    "2018 snapshot": (17.1, 0.0),
    "2021 snapshot": (19.6, 100.0),
    "hybrid": (20.5, 45.7),
    "two corpora": (19.3, 45.0),
}
TABLE_5_DIFFERS = (
    "The paper ran T5-large and DPR over all of Wikipedia; the set-up below names our models and index. "
    "A row that needs a snapshot which the index lacks is not run."
)
