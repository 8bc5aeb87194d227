"""The commands that read Wikipedia."""

import typer

app = typer.Typer()
