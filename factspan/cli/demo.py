"""`factspan demo`."""

import sys
from typing import Annotated

import typer

import factspan
from factspan.cli import options


def demo(
    real: Annotated[
        bool, typer.Option("--real", help="Download two dates of The World Factbook, and use those.")
    ] = False,
    profile: options.Profile = None,
) -> None:
    """Index a small corpus of two dates, ask it a few questions, and then take yours."""
    from factspan import profiles
    from factspan.cli.session import Session
    from factspan.demo import announcement, built_in, factbook
    from factspan.indexes.public import cached_index

    corpus = factbook if real else built_in
    chosen = profiles.load(profile)
    print(announcement(chosen), file=sys.stderr)
    folder = cached_index(corpus.snapshots(), chosen).folder
    engine = factspan.open(folder, profile=chosen)
    session = Session(engine, corpus.LATER, sentence=True, json=False)
    for heading, questions in corpus.TOUR:
        answers = engine.ask_many(questions)
        print(f"== {heading}\n")
        for answer in answers:
            session.show(answer, with_question=True)
    print(f'For the same in a browser: factspan serve --index "{folder}"\n', file=sys.stderr)
    if real or sys.stdin.isatty():
        session.run()
