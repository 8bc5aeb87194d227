"""`factspan eval`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import factspan
from factspan import dates
from factspan.cli import display, options
from factspan.errors import FactspanError, choice


def evaluate(
    what: Annotated[
        str,
        typer.Argument(
            metavar="duration|calibration|FILE.jsonl",
            help='An experiment, or rows of {"question", "as_of", "answers"}.',
        ),
    ],
    out: options.Out,
    data: options.Data = None,
    split: Annotated[str, typer.Option(metavar="test|dev", help="An experiment's split.")] = "test",
    index: options.OptionalIndex = None,
    as_of: options.AsOf = None,
    policy: options.Policy = None,
    rerank: options.Rerank = None,
    profile: options.Profile = None,
) -> None:
    """Score the system, and write report.json, predictions.jsonl and report.html."""
    from factspan.data.pack import DataPack
    from factspan.data.questions import read_questions

    choice("split", split, ("test", "dev"))
    experiment = what in ("duration", "calibration")
    if experiment and (index or as_of or policy or rerank):
        raise FactspanError(f"`eval {what}` takes no --index, --as-of, --policy or --rerank; drop them.")
    questions = [] if experiment else read_questions(Path(what), dates.clock(as_of), labelled=True)
    engine = factspan.open(index, profile=profile, policy=policy, rerank=rerank)
    out.mkdir(parents=True, exist_ok=True)
    from factspan.eval.calibration import evaluate_calibration
    from factspan.eval.duration import evaluate_duration
    from factspan.eval.questions import evaluate_questions

    if what == "duration":
        report = evaluate_duration(DataPack(data), engine.profile, split)
    elif what == "calibration":
        report = evaluate_calibration(DataPack(data), engine, split)
    else:
        report = evaluate_questions(engine, questions, Path(what).name)
    report.write(out)
    for table in report.tables:
        if not table.searchable:
            print(f"{table.title}\n{display.indented([table.header, *table.cells()])}\n")
    print(f"The full report is {out / 'report.html'}.", file=sys.stderr)
