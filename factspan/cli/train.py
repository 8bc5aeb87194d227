"""`factspan train`."""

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
Prompt = Annotated[
    str,
    typer.Option(
        metavar="NAME", help="encoder-textual, encoder-linear, decoder-textual, decoder-linear or none."
    ),
]
Template = Annotated[
    str,
    typer.Option(metavar="today|date|written|TEXT", help="A textual prompt: the paper's, or with {date}."),
]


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
    date_order: options.DateOrder = None,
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
    labelled = (
        read_questions(questions, dates.clock(as_of), labelled=True, date_order=date_order)
        if questions
        else None
    )
    parts = factspan.open(index, profile=profile).parts
    profiles.for_training(parts.profile, out)
    if labelled:
        _done(train_on_own(parts, labelled, out, features))
    else:
        _done(train_on_public(parts, DataPack(data), out, features))


@app.command()
def generator(
    rows: Annotated[Path, typer.Argument(metavar="ROWS.jsonl", help='Rows of {"source", "target", "date"}.')],
    out: options.Out,
    dev: Annotated[
        Path | None,
        typer.Option(metavar="ROWS.jsonl", help="Rows that pick the epoch; else 4% are held out."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME|DIR", help="A BART or a T5; by default the one under the verbalizer."),
    ] = None,
    prompt: Prompt = "encoder-textual",
    template: Template = "today",
    lora: Annotated[
        int, typer.Option(min=0, max=256, metavar="RANK", help="Train an adapter; 0 tunes the whole model.")
    ] = 0,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the data.")] = 3,
    learning_rate: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="By default 1e-4 for the whole model, and 1e-3 for an adapter."),
    ] = None,
    batch: Annotated[int, typer.Option(min=1, help="Rows in a step.")] = 16,
    dropout: Annotated[bool, typer.Option(help="On a CPU, training is faster without.")] = True,
    source_tokens: Annotated[int, typer.Option(min=16, help="Longer sources and targets are cut.")] = 512,
    date_order: options.DateOrder = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    profile: options.Profile = None,
) -> None:
    """Train BART or T5 to write a target from a source and its date."""
    import torch

    from factspan.data.dated import read_dated
    from factspan.generation.generator import WEIGHTS, Generator
    from factspan.generation.prompts import TimePrompt
    from factspan.training.generator import train_generator
    from factspan.training.loop import Schedule

    timed = TimePrompt(prompt, template)
    if (out / WEIGHTS).exists():
        raise FactspanError(f"{out} already holds a generator; give --out a new folder.")
    train, held = (
        read_dated(path, targets=True, date_order=date_order) if path else [] for path in (rows, dev)
    )
    base: profiles.ModelSpec = profiles.load(profile).verbalizer
    if model:
        base = profiles.ModelSpec(model=profiles.model_name(model))
    spec = profiles.ModelSpec(model=base.model, revision=base.revision, max_tokens=source_tokens)
    rate = learning_rate or (1e-3 if lora else 1e-4)
    out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(seed)
    schedule = Schedule(epochs, rate, 1e-2, batch, lora, seed, dropout)
    train_generator(Generator(spec, timed, training=True), train, held, schedule).save(out / WEIGHTS)
    print(f"Done. Use it with factspan generate --model {out}", file=sys.stderr)


@app.command()
def verbalizer(
    out: options.Out,
    data: options.Data = None,
    prompt: Prompt = "encoder-textual",
    template: Template = "today",
    epochs: Epochs = None,
    profile: options.Profile = None,
) -> None:
    """Train the adapter that words answers."""
    from factspan.data.pack import DataPack
    from factspan.generation.prompts import TimePrompt
    from factspan.training.verbalizer import train_verbalizer

    timed = TimePrompt(prompt, template)
    _done(train_verbalizer(DataPack(data), out, profiles.for_training(profile, out), timed, epochs))


@app.command()
def reader(
    out: options.Out, data: options.Data = None, epochs: Epochs = None, profile: options.Profile = None
) -> None:
    """Adapt the reader to search queries. Its calibrator must then be trained again."""
    from factspan.data.pack import DataPack
    from factspan.training.reader import train_reader

    parts = factspan.open(profile=profiles.for_training(profile, out)).parts
    _done(train_reader(parts, DataPack(data), out, epochs))


@app.command()
def ranges(out: options.Out, data: options.Data = None) -> None:
    """Measure the base profile's layers again, for running them in 8 bits."""
    from factspan.data.pack import DataPack
    from factspan.training.ranges import train_ranges

    path = train_ranges(profiles.for_training(None, out), DataPack(data), out)
    print(f"Done. {path} takes the place of the one in factspan/weights.", file=sys.stderr)
