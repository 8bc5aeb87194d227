"""The `factspan` command. Each command imports what it needs, so that `--help` loads no model library."""

import gc
import io
import logging
import os
import sys
from typing import NoReturn

import typer

from factspan.cli import ask, demo, evaluate, generate, index, lifetime, serve, train, wikipedia
from factspan.errors import FactspanError
from factspan.progress import log

app = typer.Typer(
    help="Answer questions as of a date.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo.demo)
app.command()(ask.ask)
app.command()(ask.timeline)
app.command()(lifetime.lifetime)
app.add_typer(index.app, name="index")
app.command("eval")(evaluate.evaluate)
app.add_typer(train.app, name="train")
app.add_typer(generate.app)
app.add_typer(wikipedia.app)
app.add_typer(serve.app)


def main() -> None:
    # The libraries' many objects live to the end, so sweeping them often only slows the start.
    gc.set_threshold(100_000)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    for stream in (sys.stdin, sys.stdout):  # a name that the terminal cannot spell is no reason to stop
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        app(prog_name="factspan")
    except FactspanError as error:
        _fail(str(error))
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        _fail(f"{cause}; check the path, its permissions and the free disk space.")
    finally:
        log.removeHandler(handler)


def _fail(message: str) -> NoReturn:
    print(f"Error: {' '.join(message.split())}", file=sys.stderr)
    sys.exit(2)
