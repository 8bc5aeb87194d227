"""Through the command line. A time is the whole process's, loading included, except at the prompt."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack

from benchmarks.speed.measure import FACTSPAN, Bench, medians, run
from factspan import profiles


def measure(bench: Bench) -> None:
    for part in (_indexing, _starting, _batches, _prompt, _others):
        part(bench)


def _indexing(bench: Bench) -> None:
    index = bench.scratch / "built"
    first, second = bench.build(index, "small")
    both = first.seconds + second.seconds
    bench.add("index add", "command", "small, two snapshots", both, "s", bench.haystack("index_s"))
    again = run(*FACTSPAN, "index", "add", bench.revised(), "--date", "2022-06-01", "--index", index)
    bench.add("index add", "command", "small, 5% changed", again.seconds, "s", ("the first build", both))
    removed = run(*FACTSPAN, "index", "remove", "2022-06-01", "--index", index)
    bench.add("index remove", "command", "small", removed.seconds, "s")
    if not (bench.kept / "small").exists():
        bench.kept.mkdir(exist_ok=True, parents=True)
        shutil.copytree(index, bench.kept / "small")


def _starting(bench: Bench) -> None:
    large = ("--index", bench.index("large"))
    for feature, given, *options in [
        ("--help", ""),
        ("index list", "large", *large),
        ("index verify", "large", *large),
    ]:
        arguments = ("-m", "factspan", *feature.split(), *options)
        imports = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True).stderr
        torch = "imports torch" if b" torch\n" in imports else "no torch"
        [ran] = medians((sys.executable, *arguments))
        bench.add(feature, "command", ", ".join(filter(None, [given, torch])), ran.seconds, "s")
    question = bench.asked[0]["question"]
    starts = {
        ("ask, cold start", "small"): ("ask", question, "--index", bench.index("small")),
        ("ask, cold start", "large"): ("ask", question, *large),
        ("timeline, cold start", "large"): ("timeline", question, *large),
        ("lifetime, cold start", "one question"): ("lifetime", question),
    }
    imports, *runs = medians(
        (sys.executable, "-c", "import torch, transformers"), *((*FACTSPAN, *own) for own in starts.values())
    )
    for (feature, given), ran in zip(starts, runs, strict=True):
        bench.add(
            feature, "command", given, ran.seconds, "s", ("importing torch, transformers", imports.seconds)
        )
    bench.add("ask, peak memory", "command", "small, one question", runs[0].mb, "MB", bench.haystack("mb"))


def _batches(bench: Bench) -> None:
    ask, count = (
        (*FACTSPAN, "ask", "--file", bench.questions, "--json", "--index", bench.index("small")),
        len(bench.asked),
    )
    short, worded = run(*ask, "--no-sentence"), run(*ask)
    bench.add(
        "ask, batch", "command", "small", count / short.seconds, "a second", bench.haystack("questions_per_s")
    )
    bench.add("ask, batch, with sentences", "command", "small", count / worded.seconds, "a second")
    bench.add(
        "ask, peak memory", "command", "small, batch with sentences", worded.mb, "MB", bench.haystack("mb")
    )


def _prompt(bench: Bench) -> None:
    with ExitStack() as stack:
        prompts = [
            stack.enter_context(
                subprocess.Popen(
                    [*FACTSPAN, "ask", "--json", "--index", bench.index("small"), *options],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    text=True,
                )
            )
            for options in (["--no-sentence"], [])
        ]

        def ask(row: dict, sentence: bool) -> None:
            print(f":date {row['as_of']}\n{row['question']}", file=prompts[sentence].stdin, flush=True)
            json.loads(prompts[sentence].stdout.readline())

        bench.add_one_question("command", "small", ask)


def _others(bench: Bench) -> None:
    natural = bench.data / "nq_open/NQ-open.dev.jsonl"
    lifetimes = run(*FACTSPAN, "lifetime", "--file", natural, "--json")
    count = len(lifetimes.output.splitlines())
    bench.add("lifetime, batch", "command", f"{count:,} questions", count / lifetimes.seconds, "a second")

    rows = bench.scratch / "sources.jsonl"
    sources = [{"source": f"Q: {row['question']} A: {row['answers'][0]} Say:"} for row in bench.asked]
    rows.write_text("\n".join(map(json.dumps, sources)), encoding="utf-8")
    written = run(*FACTSPAN, "generate", "--file", rows, "--model", profiles.load().verbalizer.weights)
    bench.add(
        "generate, four beams", "command", f"{len(sources)} rows", len(sources) / written.seconds, "a second"
    )

    out = bench.scratch / "report"
    evaluated = run(*FACTSPAN, "eval", "nq_gold", "--split", bench.split, "--data", bench.data, "--out", out)
    report = json.loads((out / "report.json").read_text(encoding="utf-8"))
    bench.add("eval", "command", f"nq_gold, {report['questions']} questions", evaluated.seconds, "s")
    bench.add("quality: EM", "command", "nq_gold", report["em"], "")
    bench.add("quality: ECE", "command", "nq_gold", round(report["ece"], 3), "")
