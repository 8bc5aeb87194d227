"""Through HTTP. The clients share the server's cores."""

import http.client
import json
from functools import partial

from benchmarks.sixteen_clients import load, post, serving
from benchmarks.speed.measure import SIZES, Bench, mean_ms, timed


def measure(bench: Bench) -> None:
    for size in SIZES:
        with serving(bench.index(size)) as (address, _):
            _measure(bench, size, address)


def _measure(bench: Bench, size: str, address: str) -> None:
    connection = http.client.HTTPConnection(address)

    def one(route: str, row: dict) -> None:
        status, body = post(connection, route, row)
        assert status == 200, json.dumps(body)

    def many(route: str, rows: list[dict]) -> float:
        results = []
        seconds = timed(lambda: results.extend(load(address, rows, route)))
        assert all(status == 200 for status, *_ in results)
        return len(rows) / seconds

    bench.add_one_question("HTTP", size, lambda row, sentence: one("/ask", row | {"sentence": sentence}))
    bench.add("timeline", "HTTP", size, mean_ms(partial(one, "/timeline"), bench.asked), "ms")
    bare = [{"question": row["question"]} for row in bench.asked]
    if size == "small":
        bench.add("lifetime, one warm", "HTTP", "", mean_ms(partial(one, "/lifetime"), bare), "ms")
        bench.add("lifetime, batch", "HTTP", "sixteen clients", many("/lifetime", bare), "a second")
    rate = many("/ask", [row | {"sentence": False} for row in bench.asked])
    peer = bench.haystack("questions_per_s", size)
    bench.add("ask, batch", "HTTP", f"{size}, sixteen clients", rate, "a second", peer)
