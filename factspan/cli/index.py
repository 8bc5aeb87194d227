"""`factspan index`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import factspan
from factspan.cli import display, options

app = typer.Typer(help="Build and look after an index of dated snapshots.", no_args_is_help=True)


@app.command()
def add(
    sources: Annotated[
        list[Path], typer.Argument(help="JSON lines or CSV files of id, title, text and date.")
    ],
    index: options.Index,
    date: Annotated[str | None, typer.Option(help="The day on which the sources were current.")] = None,
    name: Annotated[str | None, typer.Option(help="The snapshot's name; its date by default.")] = None,
    world: Annotated[
        bool, typer.Option("--world", help="The index holds public knowledge, which T5 may answer from too.")
    ] = False,
    append: Annotated[bool, typer.Option("--append", help="Add to a snapshot of this name.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a snapshot of this name.")] = False,
    profile: options.Profile = None,
) -> None:
    """Add sources as one snapshot, making the index if there is none."""
    added = factspan.add_snapshot(
        index, sources, date=date, name=name, world=world, append=append, replace=replace, profile=profile
    )
    snapshot = added.snapshot
    print(
        f"Snapshot {snapshot.name} holds {snapshot.documents:,} documents in {snapshot.passages:,} passages; "
        f"{added.encoded:,} had to be encoded.",
        file=sys.stderr,
    )


@app.command("list")
def list_snapshots(index: options.Index, json: options.Json = False) -> None:
    """Show the snapshots, oldest first."""
    from factspan.indexes.manifest import Manifest

    manifest = Manifest.read(index)
    columns = ("name", "date", "documents", "passages", "new_passages", "bytes")
    rows = [
        (s.name, str(s.date), s.documents, s.passages, s.new_passages, s.bytes) for s in manifest.snapshots
    ]
    if json:
        for row in rows:
            display.print_json(dict(zip(columns, row, strict=True)))
    else:
        print(f"A {'world' if manifest.world else 'private'} index, with the profile {manifest.profile}.")
        print(display.table([columns, *rows]))


@app.command()
def remove(name: Annotated[str, typer.Argument(help="The snapshot's name.")], index: options.Index) -> None:
    """Take a snapshot out, and free the passages that only it held."""
    factspan.remove_snapshot(index, name)
    print(f"Removed the snapshot {name}.", file=sys.stderr)


@app.command()
def verify(index: options.Index, json: options.Json = False) -> None:
    """Check every file against its checksum. Exits with 1 if any is damaged or missing."""
    from factspan.indexes import store

    faults = store.verify(index)
    if json:
        display.print_json({"ok": not faults, "faults": faults})
    else:
        print("\n".join(faults) or "The index is whole.")
    raise typer.Exit(1 if faults else 0)
