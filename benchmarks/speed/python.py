"""Through the Python API, with the models loaded, as the peer's times are."""

import factspan
from benchmarks.speed.measure import SIZES, Bench, mean_ms, timed
from factspan import dates, profiles
from factspan.data.questions import read_questions
from factspan.models.encoder import MeanEncoder


def measure(bench: Bench) -> None:
    _indexing(bench)
    for size in SIZES:
        _asking(bench, size)
    _standalone(bench)


def _indexing(bench: Bench) -> None:
    index, encoder = bench.scratch / "built in Python", MeanEncoder(profiles.load().encoder)
    both = sum(
        timed(factspan.add_snapshot, index, path, date=path.stem, world=True, encoder=encoder)
        for path in bench.snapshots()
    )
    bench.add("index add", "Python", "small, two snapshots", both, "s", bench.haystack("index_s"))
    again = timed(factspan.add_snapshot, index, bench.revised(), date="2022-06-01", encoder=encoder)
    bench.add("index add", "Python", "small, 5% changed", again, "s", ("the first build", both))


def _asking(bench: Bench, size: str) -> None:
    from factspan.eval.outcomes import scored
    from factspan.eval.questions import summarise

    engine = factspan.open(bench.index(size))
    bench.add_one_question("Python", size, lambda row, sentence: engine.ask(row, sentence=sentence))
    labelled, answers = read_questions(bench.questions, dates.clock(None), labelled=True), []
    seconds = timed(answers.extend, engine.stream(labelled, sentence=False))
    bench.add(
        "ask, batch",
        "Python",
        size,
        len(answers) / seconds,
        "a second",
        bench.haystack("questions_per_s", size),
    )
    figures = summarise(list(map(scored, answers)))
    for name, label in (("em", "EM"), ("ece", "ECE")):
        bench.add(
            f"quality: {label}", "Python", size, round(figures[name].value, 3), "", bench.haystack(name, size)
        )
    bench.add(
        "timeline", "Python", size, mean_ms(lambda row: engine.timeline(row["question"]), bench.asked), "ms"
    )


def _standalone(bench: Bench) -> None:
    documents = [
        {"text": f"Passage {n}", "date": str(2000 + n % 20), "score": 1 / (n + 1)} for n in range(100)
    ]
    for feature, given, work in [
        ("lifetime, one warm", "", lambda row: factspan.lifetime(row["question"]).median_days),
        ("route", "", lambda row: factspan.route(row["question"], "2019-04")),
        ("rerank", "100 documents", lambda row: factspan.rerank(row["question"], documents)),
    ]:
        bench.add(feature, "Python", given, mean_ms(work, bench.asked), "ms")
    natural = [q.text for q in read_questions(bench.data / "nq_open/NQ-open.dev.jsonl", dates.clock(None))]
    rate = len(natural) / timed(factspan.lifetimes, natural)
    bench.add("lifetime, batch", "Python", f"{len(natural):,} questions", rate, "a second")
