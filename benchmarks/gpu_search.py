"""Time the GPU back ends on random unit vectors, and score them against an exact search.

    python benchmarks/gpu_search.py                      21M x 768 on a card: 16 GB of RAM and 50 GB there
    python benchmarks/gpu_search.py --tune               also each tiling of the Triton kernel
    python benchmarks/gpu_search.py --rows 3000 --dimensions 128 --k 10 --batches 1 4 --repeats 1

It needs only torch, Triton and NumPy; FAISS's back ends are timed where its GPU build is installed. Without
a card Triton is interpreted, which tries this script and measures nothing.

A time is the median from NumPy questions to NumPy scores and ids, with the date filter already on the card.
Recall is against float32 scores of the vectors as they were before rounding.
"""

import argparse
import itertools
import os
import statistics
import sys
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).parents[1]))
from factspan.indexes.vectors import Allowed, Block, record
from factspan.retrieval.scan import Scan

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SHARD = 1 << 20
FAISS = ("faiss-gpu", "faiss-gpu-ivf")


def unit(rows: int, dimensions: int) -> torch.Tensor:
    return torch.nn.functional.normalize(torch.randn(rows, dimensions, device=DEVICE), dim=1)


def corpus(rows: int, questions: torch.Tensor, k: int) -> tuple[list[Block], np.ndarray]:
    """Shards, and each question's true best. They are rounded on the card, where it takes no time."""
    dimensions = questions.shape[1]
    blocks, scores, ids = [], [], []
    for start in range(0, rows, SHARD):
        vectors = unit(min(SHARD, rows - start), dimensions)
        best = (questions @ vectors.T).topk(min(k, len(vectors)))
        scores.append(best.values)
        ids.append(best.indices + start)
        scales = vectors.abs().amax(1) / 127
        records = np.empty(len(vectors), record(dimensions))
        records["scale"] = scales.cpu().numpy()
        records["codes"] = (vectors / scales[:, None]).round().to(torch.int8).cpu().numpy()
        blocks.append(Block(start + np.arange(len(vectors)), np.zeros(dimensions, np.float32), records))
    return blocks, torch.cat(ids, 1).gather(1, torch.cat(scores, 1).topk(k).indices).cpu().numpy()


def searches(name: str, blocks: list[Block], tune: bool) -> Iterator[tuple[str, object]]:
    if name == "torch":
        yield name, Scan(blocks, DEVICE)
    elif name == "triton":
        from factspan.retrieval.kernels import FusedScan, Tiling

        yield name, (search := FusedScan(blocks, DEVICE))
        shapes = [(64, 4), (128, 4), (128, 8), (256, 8)] if tune else []
        for (questions, warps), depth, stages in itertools.product(shapes, (64, 128), (2, 3, 4)):
            search.tiling = Tiling(questions, depth, warps, stages)
            yield str(search.tiling), search
    elif find_spec("faiss"):
        from factspan.retrieval.faiss_gpu import FaissGpu, cards

        if cards():
            yield name, FaissGpu(blocks, cards(), ivf=name.endswith("ivf"))


def report(name: str, blocks: list[Block], questions: np.ndarray, truth: np.ndarray, args) -> None:
    allowed = Allowed.of(np.ones(args.rows, dtype=bool))
    label = None
    for label, search in searches(name, blocks, args.tune):
        cells = []
        for batch in args.batches:
            seconds = []
            for _ in range(1 + args.repeats):  # the first compiles, and uploads the filter
                start = time.perf_counter()
                _, ids = search.top(questions[:batch], allowed, args.k)
                seconds.append(time.perf_counter() - start)
            recall = np.mean([np.isin(own, best).mean() for own, best in zip(ids, truth, strict=False)])
            cells.append(f"{1000 * statistics.median(seconds[1:]):.1f} ms, {recall:.3f}")
        print("|", " | ".join([label, *cells]), "|", flush=True)
    if label is None:
        print(f"| {name} | no GPU build of FAISS, or no card |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=21_015_324)
    parser.add_argument("--dimensions", type=int, default=768)
    parser.add_argument("--k", type=int, default=100)
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 64, 1024])
    parser.add_argument("--repeats", type=int, default=7)
    # Random vectors have no clusters, so IVF's recall on them says nothing of its recall on real ones.
    parser.add_argument(
        "--backends", nargs="+", choices=["triton", "torch", *FAISS], default=["triton", "torch", "faiss-gpu"]
    )
    parser.add_argument("--tune", action="store_true")
    args = parser.parse_args()
    if DEVICE == "cpu":
        if args.rows > 100_000:
            parser.error("there is no card; give a small --rows to try the script without one")
        os.environ["TRITON_INTERPRET"] = "1"

    torch.manual_seed(0)
    questions = unit(max(args.batches), args.dimensions)
    blocks, truth = corpus(args.rows, questions, args.k)
    machine = torch.cuda.get_device_name() if DEVICE == "cuda" else "no card"
    print(f"{machine}: {args.rows:,} x {args.dimensions}, top {args.k}; time and recall for each batch\n")
    print("|", " | ".join(["back end", *map(str, args.batches)]), "|")
    print("|---" * (1 + len(args.batches)) + "|")
    for name in args.backends:
        torch.cuda.empty_cache()
        report(name, blocks, questions.cpu().numpy(), truth, args)


if __name__ == "__main__":
    main()
