"""`factspan generate`."""

from pathlib import Path
from typing import Annotated

import typer

from factspan import dates
from factspan.cli import display, options
from factspan.errors import FactspanError
from factspan.progress import in_batches
from factspan.text import clean, one_line

app = typer.Typer()

Beams = Annotated[int, typer.Option(min=1, max=32, help="The width of the beam search.")]
MaxTokens = Annotated[int, typer.Option(min=1, max=2048, help="The longest output.")]


@app.command()
def generate(
    model: Annotated[Path, typer.Option(metavar="DIR", help="What `factspan train generator` wrote.")],
    source: Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="The text to write from.")] = None,
    file: Annotated[
        Path | None, typer.Option(metavar="ROWS.jsonl", help='Rows of {"source", "date"}.')
    ] = None,
    date: Annotated[
        str | None,
        typer.Option("--date", metavar="DATE", help="The timestamp, where a row has none; today by default."),
    ] = None,
    date_order: options.DateOrder = None,
    beams: Beams = 4,
    max_tokens: MaxTokens = 100,
    json: options.Json = False,
) -> None:
    """Write a text from a source and its date, with a trained generator."""
    from factspan.data.dated import Dated, read_dated

    source = clean(source or "").strip()
    if bool(source) == bool(file):
        raise FactspanError("This needs one source or one file of them; give either a text or --file.")
    when = (
        dates.When(dates.clock(None))
        if date in (None, "today")
        else dates.parse(date, dates.as_order(date_order))
    )
    rows = (
        read_dated(file, targets=False, date=when, date_order=date_order) if file else [Dated(source, when)]
    )

    from factspan.generation.generator import Generator

    generator = Generator.load(model)
    for batch in in_batches(rows, "Generating", "rows"):
        for row, output in zip(batch, generator.generate(batch, beams, max_tokens), strict=True):
            fields = {"source": row.source, "date": row.date.isoformat(), "output": output}
            if json:
                display.print_json(fields)
            else:
                print(one_line(output), flush=True)
