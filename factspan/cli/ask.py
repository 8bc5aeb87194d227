"""`factspan ask` and `factspan timeline`."""

import sys
from typing import Annotated

import typer

import factspan
from factspan import dates
from factspan.cli import display, options
from factspan.errors import FactspanError


def ask(
    question: Annotated[
        str | None, typer.Argument(help="Without one, questions are read as you type.")
    ] = None,
    file: options.QuestionFile = None,
    index: options.OptionalIndex = None,
    as_of: options.AsOf = None,
    date_order: options.DateOrder = None,
    no_sentence: Annotated[bool, typer.Option("--no-sentence", help="Give the short answer only.")] = False,
    json: options.Json = False,
    policy: options.Policy = None,
    budget: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Look up about this share of questions, the least sure."),
    ] = None,
    rerank: options.Rerank = None,
    backend: options.Backend = None,
    profile: options.Profile = None,
) -> None:
    """Answer a question, a file of them, or the ones you type."""
    from factspan.cli.session import Session
    from factspan.data.questions import as_question, read_questions

    day = dates.clock(as_of)
    if question is not None and file:
        raise FactspanError("There is both a question and --file; give one of them.")
    questions = [] if question is None else [as_question(question, day)]
    if file:
        questions = read_questions(file, day, date_order=date_order)
    engine = factspan.open(
        index, profile=profile, policy=policy, rerank=rerank, budget=budget, backend=backend
    )
    session = Session(engine, day, sentence=not no_sentence, json=json)
    if not questions:
        session.run()
    for answer in engine.stream(questions, sentence=not no_sentence):
        session.show(answer, with_question=bool(file))


def timeline(
    question: str,
    index: options.Index,
    as_of: options.AsOf = None,
    json: options.Json = False,
    backend: options.Backend = None,
    profile: options.Profile = None,
) -> None:
    """Show the answer at each date that the index covers, merged into periods."""
    periods = factspan.open(index, profile=profile, backend=backend).timeline(question, as_of)
    if not periods:
        print("The index gives no answer at any date.", file=sys.stderr)
    elif json:
        for period in periods:
            display.print_json(period.to_dict())
    else:
        print(display.periods(periods))
