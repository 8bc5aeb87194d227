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
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import psutil

import factspan
from factspan.cli.display import table

CLIENTS = 16


def batch(index: Path, rows: list[dict]) -> tuple[float, float, list[str]]:
    """Seconds a question, by the clock and of the processor, and the answers."""
    engine = factspan.open(index)
    engine.ask_many(rows[:CLIENTS])  # loads the models
    start, used = time.perf_counter(), time.process_time()
    answers = [answer.answer for answer in engine.ask_many(rows)]
    return (time.perf_counter() - start) / len(rows), (time.process_time() - used) / len(rows), answers


@contextmanager
def serving(index: Path) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "factspan", "serve", "--index", index, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stderr if "http://" in line).split("//")[1].split()[0]
            yield address, psutil.Process(server.pid)
        finally:
            server.terminate()


def post(connection: http.client.HTTPConnection, route: str, row: dict) -> tuple[int, dict]:
    connection.request("POST", route, json.dumps(row), {"Content-Type": "application/json"})
    response = connection.getresponse()
    return response.status, json.load(response)


def load(address: str, rows: list[dict], route: str = "/ask") -> list[tuple[int, float, str | None]]:
    """Each row's status, seconds and answer. A client sends its next question as soon as it has an answer."""
    results, pending = {}, iter(list(enumerate(rows)))

    def client(_: int) -> None:
        connection = http.client.HTTPConnection(address)
        for number, row in pending:
            start = time.perf_counter()
            status, body = post(connection, route, row)
            results[number] = status, time.perf_counter() - start, body.get("answer")

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))
    return [results[number] for number in range(len(rows))]


def rates(batched: float, served: float) -> str:
    return f"{1 / batched:.1f}, {1 / served:.1f} ({batched / served:.0%})"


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
    batch_seconds, batch_work, expected = batch(args.index, rows)

    requests = list(islice(cycle(rows), args.requests))
    results, memory = [], []
    with serving(args.index) as (address, process):
        load(address, rows[:CLIENTS])
        start, used = time.perf_counter(), sum(process.cpu_times()[:2])
        for first in range(0, len(requests), 400):
            results += load(address, requests[first : first + 400])
            memory.append(process.memory_info().rss >> 20)
            print(f"{len(results)} requests, {memory[-1]} MB", file=sys.stderr)
        seconds = (time.perf_counter() - start) / len(results)
        work = (sum(process.cpu_times()[:2]) - used) / len(results)

    statuses, waits, answers = zip(*results, strict=True)
    same = [answer == other for answer, other in zip(answers, cycle(expected))]
    figures = [
        ("questions a second: ask_many, server", rates(batch_seconds, seconds)),
        ("the same, a second of processor time", rates(batch_work, work)),
        ("errors", f"{sum(status != 200 for status in statuses)} of {len(results)}"),
        ("same answer as ask_many", f"{statistics.mean(same):.1%}"),
        ("median and longest wait, seconds", f"{statistics.median(waits):.2f}, {max(waits):.2f}"),
        ("memory after each 400, MB", ", ".join(map(str, memory))),
    ]
    print(table(figures))


if __name__ == "__main__":
    main()
