"""A corpus ten times larger takes at most twelve times as long to index: python benchmarks/index_scaling.py

The corpus is a folder of Markdown, HTML and CSV, added to a private index and then again, revised and under
another name. Encoding would hide anything that grows faster than it does, so by default the vectors are
random; `--real` uses the profile's encoder, on a smaller corpus. The default sizes stay below the one at
which a store trains its compressed index; `--pages 1000` crosses it.
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import factspan
from factspan import profiles
from factspan.models.encoder import MeanEncoder

WORDS = "staff leave pay claim office manager team days week policy travel desk notice budget review".split()  # noqa: SIM905
PARAGRAPHS = 10


class RandomVectors:
    def passages(self, passages, done):
        done(len(passages))
        return np.random.default_rng(0).standard_normal((len(passages), 384), dtype=np.float32)


def write_corpus(folder: Path, pages: int, revised: bool) -> Path:
    """The revision rewrites one page in ten."""
    folder.mkdir()
    for number in range(pages):
        rng = random.Random(f"{number} {revised and number % 10 == 0}")
        texts = [" ".join(rng.choices(WORDS, k=60)) + "." for _ in range(PARAGRAPHS)]
        suffix, head, line = [
            ("md", f"# Page {number}\n", "\n{}\n"),
            ("html", f"<h1>Page {number}</h1>", "<p>{}</p>"),
            ("csv", "title,text\n", f"Page {number},{{}}\n"),
        ][number % 3]
        (folder / f"page{number}.{suffix}").write_text(head + "".join(map(line.format, texts)), "utf-8")
    return folder


def clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def seconds(pages: int, encoder) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as scratch:
        times = []
        for day, name in [("2021-01-01", "first"), ("2022-01-01", "second")]:
            corpus = write_corpus(Path(scratch, name), pages, revised=name == "second")
            start = clocks()
            factspan.add_snapshot(Path(scratch, "index"), corpus, date=day, encoder=encoder)
            times.append(clocks() - start)
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", action="store_true")
    parser.add_argument("--pages", type=int, help="of the smaller corpus")
    args = parser.parse_args()
    pages = args.pages or (30 if args.real else 800)
    encoder = MeanEncoder(profiles.load(None).encoder) if args.real else RandomVectors()
    seconds(10, encoder)  # imports and the model's loading would flatter the ratio
    small, large = seconds(pages, encoder), seconds(10 * pages, encoder)
    print(f"{pages * PARAGRAPHS:,} and {10 * pages * PARAGRAPHS:,} passages")
    for step, one, ten in zip(["first add", "revised"], small, large, strict=True):
        for clock, a, b in zip(["wall", "CPU"], one, ten, strict=True):
            print(f"{step}, {clock}: {a:.1f} s and {b:.1f} s, {b / a:.1f} times as long")
    sys.exit(any(ten[0] > 12 * one[0] for one, ten in zip(small, large, strict=True)))


if __name__ == "__main__":
    main()
