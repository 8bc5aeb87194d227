"""The server under sixteen clients, against `ask_many` on the same questions, sentences included.

    python benchmarks/sixteen_clients.py FACTBOOK_DIR INDEX_DIR [--requests 2000]

The index is built in INDEX_DIR unless it is there. Run nothing else meanwhile.
"""

import argparse
import http.client
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import psutil

import factspan
from factspan.cli.display import table

CLIENTS = 16


def batch(index: Path, rows: list[dict]) -> tuple[float, list[str]]:
    engine = factspan.open(index)
    engine.ask_many(rows[:CLIENTS])  # loads the models
    start = time.perf_counter()
    answers = engine.ask_many(rows)
    return len(rows) / (time.perf_counter() - start), [answer.answer for answer in answers]


def load(address: str, rows: list[dict]) -> list[tuple[int, float, str | None]]:
    """Each row's status, seconds and answer. A client sends its next question as soon as it has an answer."""
    results, pending = {}, iter(list(enumerate(rows)))

    def client(_: int) -> None:
        connection = http.client.HTTPConnection(address)
        for number, row in pending:
            start = time.perf_counter()
            connection.request("POST", "/ask", json.dumps(row), {"Content-Type": "application/json"})
            response = connection.getresponse()
            results[number] = response.status, time.perf_counter() - start, json.load(response).get("answer")

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))
    return [results[number] for number in range(len(rows))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("factbook", type=Path)
    parser.add_argument("index", type=Path)
    parser.add_argument("--requests", type=int, default=2000)
    args = parser.parse_args()
    if not args.index.exists():
        for corpus in sorted(args.factbook.glob("????-??-??.jsonl")):
            factspan.add_snapshot(args.index, corpus, date=corpus.stem, world=True)
    lines = (args.factbook / "questions.test.jsonl").read_text(encoding="utf-8").splitlines()
    rows = list(map(json.loads, lines))[: args.requests]
    batch_rate, expected = batch(args.index, rows)

    requests = list(islice(cycle(rows), args.requests))
    command = [sys.executable, "-m", "factspan", "serve", "--index", args.index, "--port", "0"]
    results, memory, seconds = [], [], 0.0
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stderr if "http://" in line).split("//")[1].split()[0]
            load(address, rows[:CLIENTS])
            for first in range(0, len(requests), 400):
                start = time.perf_counter()
                results += load(address, requests[first : first + 400])
                seconds += time.perf_counter() - start
                memory.append(psutil.Process(server.pid).memory_info().rss >> 20)
        finally:
            server.terminate()

    statuses, waits, answers = zip(*results, strict=True)
    rate = len(results) / seconds
    figures = [
        ("ask_many, questions a second", f"{batch_rate:.1f}"),
        ("server, questions a second", f"{rate:.1f} ({rate / batch_rate:.0%})"),
        ("errors", f"{sum(status != 200 for status in statuses)} of {len(results)}"),
        (
            "same answer as ask_many",
            f"{statistics.mean(map(lambda a, b: a == b, answers, cycle(expected))):.1%}",
        ),
        ("median and longest wait, seconds", f"{statistics.median(waits):.2f}, {max(waits):.2f}"),
        ("memory after each 400, MB", ", ".join(map(str, memory))),
    ]
    print(table(figures))


if __name__ == "__main__":
    main()
