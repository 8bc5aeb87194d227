"""A build's memory and time, with an encoder that costs nothing: python benchmarks/store_build.py FOLDER N...

For each N, a JSON lines file of N passages of 100 words is added to a new world index at 768 dimensions, and
then a second snapshot in which one passage in twenty has changed. Each build is a process of its own.
"""

import json
import resource
import shutil
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np

import factspan


class Hashed:
    """The sum of two rows of a random table, which a text's checksum picks."""

    table = np.random.default_rng(0).standard_normal((4096, 768), dtype=np.float32)

    def passages(self, passages, done):
        sums = np.array([zlib.crc32(text.encode()) for _, text in passages])
        return self.table[sums % 4096] + self.table[sums >> 20] / 2


def write(path, passages, edition):
    random = np.random.default_rng(0)
    fillers = [" ".join(f"w{n}" for n in random.integers(9999, size=98)) for _ in range(997)]
    with path.open("w") as file:
        for page in range(passages // 4):
            rows = range(4 * page, 4 * page + 4)
            text = "\n\n".join(f"{n} {edition * (n % 20 == 0)} {fillers[n % 997]}." for n in rows)
            print(json.dumps({"title": f"Page {page}", "text": text}), file=file)


def build(index, source, year):
    began = time.perf_counter()
    added = factspan.add_snapshot(index, source, date=year, world=True, encoder=Hashed())
    usage = resource.getrusage(resource.RUSAGE_SELF)
    disk = sum(path.stat().st_size for path in Path(index).rglob("*"))
    print(
        f"{added.snapshot.passages:,} passages, {added.encoded:,} encoded: "
        f"{time.perf_counter() - began:.1f} s, {time.process_time():.1f} s of CPU, "
        f"peak {usage.ru_maxrss / 1024:.0f} MiB, {disk / 1e6:.0f} MB on disk"
    )


if __name__ == "__main__":
    if sys.argv[1] == "--build":
        sys.exit(build(*sys.argv[2:]))
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for passages in map(int, sys.argv[2:]):
        index, source = folder / f"build-{passages}", folder / "pages.jsonl"
        shutil.rmtree(index, ignore_errors=True)
        for edition, year in enumerate(["2018", "2021"]):
            write(source, passages, edition)
            subprocess.run([sys.executable, __file__, "--build", index, source, year], check=True)
        source.unlink()
