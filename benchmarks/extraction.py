"""Extracting a MediaWiki dump to JSON lines, beside WikiExtractor and gensim's segment_wiki.

    python benchmarks/extraction.py DUMP.bz2 PEER_PYTHON FOLDER

PEER_PYTHON has wikiextractor and gensim installed. A small dump's pages are repeated, into FOLDER, to about
50 MB. Each tool runs as a command with one worker; CPU time counts its child processes too.
"""

import bz2
import json
import os
import shutil
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

SIZE = 50_000_000
ROUNDS = 2


def extract(dump, out):
    from factspan.indexes.corpora import corpus

    with Path(out).open("w", encoding="utf-8") as file:
        for document in corpus(dump, date.today()).documents():
            print(json.dumps({"title": document.title, "text": document.text}), file=file)


def enlarged(dump, folder):
    text = bz2.decompress(dump.read_bytes())
    start, end = text.index(b"  <page>"), text.rindex(b"</mediawiki>")
    text = text[:start] + text[start:end] * max(round(SIZE / len(text)), 1) + text[end:]
    path = folder / f"{len(text)}.xml.bz2"
    if not path.exists():
        path.write_bytes(bz2.compress(text))
    return path, len(text)


def cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def main(dump, peer, folder):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    dump, size = enlarged(Path(dump), folder)
    out = folder / "out"
    wikiextractor = [peer, "-m", "wikiextractor.WikiExtractor", dump, "--json", "--processes", "1", "-o", out]
    commands = {
        "factspan": [sys.executable, __file__, "--extract", dump, out / "a"],
        "WikiExtractor --no-templates": [*wikiextractor, "--no-templates"],
        "gensim segment_wiki": [
            peer,
            "-m",
            "gensim.scripts.segment_wiki",
            "-f",
            dump,
            "-w",
            "1",
            "-o",
            out / "a",
        ],
    }
    print(f"{size / 1e6:.0f} MB of XML; the best of {ROUNDS} runs\n")
    print("| | wall s | CPU s | MB of XML a CPU second | MB written |\n|---|---|---|---|---|")
    for name, command in commands.items():
        runs = []
        for _ in range(ROUNDS):
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
            wall, cpu = time.perf_counter(), cpu_seconds()
            subprocess.run(command, check=True, capture_output=True)
            runs.append((time.perf_counter() - wall, cpu_seconds() - cpu))
        wall, cpu = map(min, zip(*runs, strict=True))
        written = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
        print(
            f"| {name} | {wall:.1f} | {cpu:.1f} | {size / 1e6 / cpu:.1f} | {written / 1e6:.0f} |", flush=True
        )


if __name__ == "__main__":
    extract(*sys.argv[2:]) if sys.argv[1] == "--extract" else main(*sys.argv[1:])
