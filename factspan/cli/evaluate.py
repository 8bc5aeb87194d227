"""`factspan eval`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import factspan
from factspan import dates, profiles
from factspan.cli import display, generate, options
from factspan.errors import FactspanError, choice

_WHAT = (
    "duration, calibration, generation, situatedqa, nq_gold, nq_open, timeqa, clark, realtimeqa, "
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
    backend: options.Backend = None,
    date_order: options.DateOrder = None,
    model: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="For generation: a trained generator; repeat to compare several."),
    ] = None,
    rows: Annotated[
        list[Path] | None,
        typer.Option(metavar="ROWS.jsonl", help="For generation: a test set of source, target and date."),
    ] = None,
    beams: generate.Beams = 4,
    max_tokens: generate.MaxTokens = 100,
    shifted: Annotated[
        int, typer.Option(min=0, help="For generation: rows to write again with shifted dates.")
    ] = 100,
    bertscore: Annotated[
        str, typer.Option(metavar="MODEL|none", help="For generation: BERTScore's model.")
    ] = "distilbert-base-uncased",
    profile: options.Profile = None,
) -> None:
    """Score the system, and write report.json, predictions.jsonl and report.html."""
    from factspan.data.pack import DataPack

    if what in ("duration", "calibration", "generation") and (index or as_of or policy or rerank or backend):
        raise FactspanError(
            f"`eval {what}` takes no --index, --as-of, --policy, --rerank or --backend; drop them."
        )
    if years and what != "calibration":
        raise FactspanError("--years is for `eval calibration` alone; drop it.")
    if (model or rows) and not (model and rows and what == "generation"):
        raise FactspanError("--model and --rows are for `eval generation`; give it both or neither.")
    choice("split", split, ("test", "dev"))
    if what == "generation":
        from factspan.eval.generation import evaluate_generators
        from factspan.eval.verbalizer import evaluate_verbalizer

        out.mkdir(parents=True, exist_ok=True)
        if model and rows:
            report = evaluate_generators(model, rows, bertscore, beams, max_tokens, shifted, date_order)
        else:
            report = evaluate_verbalizer(DataPack(data), profiles.load(profile), split, bertscore, shifted)
    else:
        from factspan.eval import run

        report = run.evaluate(
            what,
            factspan.open(index, profile=profile, policy=policy, rerank=rerank, backend=backend),
            out,
            data=DataPack(data),
            split=split,
            as_of=dates.clock(as_of),
            days=round(years * dates.YEAR) if years else None,
            date_order=date_order,
        )
    report.write(out)
    for table in report.tables:
        if not table.searchable:
            note = f"  {table.note}\n" if table.note else ""
            print(f"{table.title}\n{display.indented([table.header, *table.cells()])}\n{note}")
    print(f"The full report is {out / 'report.html'}.", file=sys.stderr)
