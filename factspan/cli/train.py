"""`factspan train`. Each command writes its weights and a profile that uses them."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import factspan
from factspan import dates, profiles
from factspan.cli import options
from factspan.errors import FactspanError, choice

app = typer.Typer(help="Make the trained weights again, or fit them to your own data.", no_args_is_help=True)

Epochs = Annotated[int | None, typer.Option(min=1, help="Passes over the data.")]


def _done(profile: Path) -> None:
    print(f"Done. Use it with --profile {profile}", file=sys.stderr)


@app.command()
def duration(
    out: options.Out,
    data: options.Data = None,
    head: Annotated[
        str, typer.Option(metavar="survival|classification|regression", help="Ours, or one of the paper's.")
    ] = "survival",
    model: Annotated[str | None, typer.Option(help="The encoder; BERT-base for the paper's heads.")] = None,
    on: Annotated[
        list[str] | None, typer.Option(metavar="timeqa|timepre", help="The paper's corpora; repeat for both.")
    ] = None,
    statements: Annotated[
        str,
        typer.Option(metavar="model|rule", help="How the paper's heads turn a question into a statement."),
    ] = "model",
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="SOURCE", help="A data set for the survival head to leave out."),
    ] = None,
    epochs: Epochs = None,
    profile: options.Profile = None,
) -> None:
    """Train a model of how long facts last."""
    from factspan.data.pack import DataPack
    from factspan.training.duration import train_duration

    chosen = profiles.for_training(profile, out)
    settings = {"corpora": on or (), "without": without or ()}
    _done(
        train_duration(
            DataPack(data),
            out,
            chosen,
            head=head,
            model=model,
            statements=statements,
            epochs=epochs,
            **settings,
        )
    )


@app.command()
def calibrator(
    out: options.Out,
    questions: Annotated[
        Path | None,
        typer.Option(metavar="Q.jsonl", help="Your own labelled questions, in place of public data."),
    ] = None,
    index: options.OptionalIndex = None,
    as_of: options.AsOf = None,
    data: options.Data = None,
    features: Annotated[
        str, typer.Option(metavar="scores|paper", help="Scores alone, or the models' states as in the paper.")
    ] = "scores",
    profile: options.Profile = None,
) -> None:
    """Fit the calibrators. Your questions fit the reader's with --index, and else the closed-book model's."""
    from factspan.data.pack import DataPack
    from factspan.data.questions import read_questions
    from factspan.qa.calibrator import FEATURES
    from factspan.training.calibrator import train_on_own, train_on_public

    choice("feature set", features, FEATURES)
    if index and not questions:
        raise FactspanError("Fitting to an index needs labelled questions; name them with --questions.")
    labelled = read_questions(questions, dates.clock(as_of), labelled=True) if questions else None
    parts = factspan.open(index, profile=profile).parts
    profiles.for_training(parts.profile, out)
    if labelled:
        _done(train_on_own(parts, labelled, out, features))
    else:
        _done(train_on_public(parts, DataPack(data), out, features))


@app.command()
def verbalizer(
    out: options.Out, data: options.Data = None, epochs: Epochs = None, profile: options.Profile = None
) -> None:
    """Train the adapter that words answers."""
    from factspan.data.pack import DataPack
    from factspan.training.verbalizer import train_verbalizer

    _done(train_verbalizer(DataPack(data), out, profiles.for_training(profile, out), epochs))


@app.command()
def reader(
    out: options.Out, data: options.Data = None, epochs: Epochs = None, profile: options.Profile = None
) -> None:
    """Adapt the reader to search queries. Its calibrator must then be trained again."""
    from factspan.data.pack import DataPack
    from factspan.training.reader import train_reader

    parts = factspan.open(profile=profiles.for_training(profile, out)).parts
    _done(train_reader(parts, DataPack(data), out, epochs))
