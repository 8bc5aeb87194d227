"""Every feature through each interface, beside the peers, in one table: `make bench`, on an idle machine."""

import argparse
import json
import os
import platform
import tempfile
from pathlib import Path

from benchmarks.speed import commands, extraction, python, server
from benchmarks.speed.measure import Bench, run

PARTS = {"commands": commands, "extraction": extraction, "server": server, "python": python}
"""Python is last: a command's peak memory would count the models of the process that started it."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    parser.add_argument("--peer", nargs=2, metavar=("PYTHON", "SCRIPT"), help="Haystack's")
    parser.add_argument("--extractors", metavar="PYTHON", help="one that has wikiextractor and gensim")
    parser.add_argument("--split", default="test")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the indexes here, for another run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.data, args.split, Path(scratch), args.keep or Path(scratch), args.extractors)
        if args.peer:
            expert = run(*args.peer, bench.questions, *bench.snapshots(), "--newest-only", "--rerank", "1")
            bench.peer = json.loads(expert.output.splitlines()[-1]) | {"mb": expert.mb}
            bench.peer["ms"] = 1000 / bench.peer["questions_per_s"]
        for name, part in PARTS.items():
            if name in args.only:
                part.measure(bench)
    print(f"{platform.machine()}, {os.cpu_count()} cores\n")
    print("| feature | interface | input | factspan | reference | ratio |\n" + "|---" * 6 + "|")
    for row in sorted(bench.rows, key=lambda row: row[0]):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
