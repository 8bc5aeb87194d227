"""`factspan eval`."""

import sys
from typing import Annotated

import typer

import factspan
from factspan import dates
from factspan.cli import display, options
from factspan.errors import FactspanError, choice

_WHAT = (
    "duration, calibration, situatedqa, nq_gold, nq_open, timeqa, clark, realtimeqa, "
    "or a JSON lines or CSV file of question, as_of and answers."
)


def evaluate(
    what: Annotated[str, typer.Argument(metavar="NAME|FILE", help=_WHAT)],
    out: options.Out,
    data: options.Data = None,
    split: Annotated[str, typer.Option(metavar="test|dev", help="A public data set's split.")] = "test",
    index: options.OptionalIndex = None,
    as_of: options.AsOf = None,
    policy: options.Policy = None,
    rerank: options.Rerank = None,
    years: Annotated[
        float | None, typer.Option(min=0.01, max=1000, help="For calibration: m, in place of the real gap.")
    ] = None,
    profile: options.Profile = None,
) -> None:
    """Score the system, and write report.json, predictions.jsonl and report.html."""
    from factspan.data.pack import DataPack
    from factspan.eval import run

    if what in ("duration", "calibration") and (index or as_of or policy or rerank):
        raise FactspanError(f"`eval {what}` takes no --index, --as-of, --policy or --rerank; drop them.")
    if years and what != "calibration":
        raise FactspanError("--years is for `eval calibration` alone; drop it.")
    report = run.evaluate(
        what,
        factspan.open(index, profile=profile, policy=policy, rerank=rerank),
        out,
        data=DataPack(data),
        split=choice("split", split, ("test", "dev")),
        as_of=dates.clock(as_of),
        days=round(years * dates.YEAR) if years else None,
    )
    report.write(out)
    for table in report.tables:
        if not table.searchable:
            note = f"  {table.note}\n" if table.note else ""
            print(f"{table.title}\n{display.indented([table.header, *table.cells()])}\n{note}")
    print(f"The full report is {out / 'report.html'}.", file=sys.stderr)
