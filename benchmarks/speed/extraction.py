"""A MediaWiki dump to JSON lines, beside WikiExtractor and gensim's segment_wiki, each on all the cores."""

import bz2
import json
import os
import sys
from datetime import date
from pathlib import Path

from benchmarks.speed.measure import Bench, medians

SIZE = 50_000_000


def measure(bench: Bench) -> None:
    """A small dump's pages are repeated to about 50 MB."""
    text = bz2.decompress(next(bench.data.glob("mediawiki/*pages-articles*.bz2")).read_bytes())
    start, end = text.index(b"  <page>"), text.rindex(b"</mediawiki>")
    text = text[:start] + text[start:end] * max(round(SIZE / len(text)), 1) + text[end:]
    dump, out, cores = bench.scratch / "dump.xml.bz2", bench.scratch / "extracted", os.cpu_count()
    dump.write_bytes(bz2.compress(text))
    peers = {
        "WikiExtractor": (
            "wikiextractor.WikiExtractor",
            dump,
            "--json",
            "--no-templates",
            "--processes",
            cores,
        ),
        "gensim": ("gensim.scripts.segment_wiki", "-f", dump, "-w", cores),
    }
    commands = {name: (bench.extractors, "-m", *own, "-o", f"{out}-{name}") for name, own in peers.items()}
    commands = commands if bench.extractors else {}
    ours, *theirs = medians((sys.executable, "-m", __name__, dump, out), *commands.values(), rounds=3)
    for other in [(name, ran.seconds) for name, ran in zip(commands, theirs, strict=True)] or [None]:
        bench.add("extraction", "Python", f"{len(text) / 1e6:.0f} MB of XML", ours.seconds, "s", other)


def extract(dump: str, out: str) -> None:
    """As `index add` does before it encodes, so the pages are also cut into passages and hashed."""
    from factspan.indexes.corpora import corpus
    from factspan.indexes.workers import Local

    with Path(out).open("w", encoding="utf-8") as file:
        for part in Local(None).parse(corpus(dump, date.today()).chunks()):
            print(*map(json.dumps, part.texts), sep="\n", file=file)


if __name__ == "__main__":
    extract(*sys.argv[1:])
