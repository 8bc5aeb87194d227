"""`factspan generate`."""

import typer

app = typer.Typer()
