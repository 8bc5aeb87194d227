"""`factspan lifetime`."""

from pathlib import Path
from typing import Annotated

import typer

import factspan
from factspan import dates
from factspan.cli import display, options
from factspan.errors import FactspanError
from factspan.progress import in_batches


def lifetime(
    question: Annotated[str | None, typer.Argument()] = None,
    answer: Annotated[str | None, typer.Option(metavar="TEXT", help="Its answer, if known.")] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="When that answer began to hold.")] = None,
    file: Annotated[
        Path | None, typer.Option(metavar="Q.jsonl", help='Rows of {"question", "answer"}.')
    ] = None,
    after: Annotated[
        float, typer.Option(metavar="DAYS", help="The horizon of the chance of a change.")
    ] = 365,
    json: options.Json = False,
    profile: options.Profile = None,
) -> None:
    """Say how long a question's answer stays true."""
    from factspan.data.questions import checked, read_with_answers

    if (question is None) == (file is None) or (file and (answer or since)):
        raise FactspanError("Give a question, with its --answer and --since if known, or else only --file.")
    if not 0 <= after < float("inf"):
        raise FactspanError(f"--after {after:g} is not a number of days; give zero or more.")
    rows = read_with_answers(file) if file else [(checked(question), answer)]
    for batch in in_batches(rows, "Predicting", "questions"):
        texts, answers = zip(*batch, strict=True)
        if since:
            lifetimes = [factspan.lifetime(texts[0], answer, since=since, profile=profile)]
        else:
            lifetimes = factspan.lifetimes(texts, answers, profile=profile)
        for text, life in zip(texts, lifetimes, strict=True):
            median, never, changed = life.median_days, life.p_never, life.p_changed(after)
            if json:
                display.print_json(
                    {"question": text, "median_days": median, "p_never": never, "p_changed": changed}
                )
                continue
            facts = [
                ("will last", display.outlook(life)),
                (f"changes within {after:g} days", f"{changed:.0%}"),
                ("never changes", f"{never:.0%}"),
                ("if it does, each answer lasts", f"about {dates.spell_duration(median)}"),
            ]
            print(f"{text}\n{display.indented(facts)}")
