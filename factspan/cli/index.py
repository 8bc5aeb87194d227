"""`factspan index`."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

import factspan
from factspan.cli import display, options
from factspan.errors import FactspanError

if TYPE_CHECKING:
    from factspan.indexes.build import Added
    from factspan.indexes.lineage import Changes

app = typer.Typer(help="Build and look after an index of dated snapshots.", no_args_is_help=True)


def _column(holds: str) -> Any:
    return typer.Option(metavar="NAME", help=f"The column or key that holds {holds}.")


@app.command()
def add(
    sources: Annotated[
        list[str],
        typer.Argument(
            help="Files, folders or archives of Markdown, text, HTML, PDF, Word, CSV, JSON and Parquet."
        ),
    ],
    index: options.Index,
    date: Annotated[str | None, typer.Option(help="The day on which the sources were current.")] = None,
    name: Annotated[str | None, typer.Option(help="The snapshot's name; its date by default.")] = None,
    world: Annotated[
        bool, typer.Option("--world", help="The index holds public knowledge, which T5 may answer from too.")
    ] = False,
    append: Annotated[
        bool, typer.Option("--append", help="Add to a snapshot of this name, and withdraw nothing.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a snapshot of this name.")] = False,
    git: Annotated[bool, typer.Option("--git", help="Make snapshots from a repository's history.")] = False,
    every: Annotated[
        str | None, typer.Option(metavar="year|month|tag", help="How often, with --git; yearly by default.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="What the source is known by, in place of its path.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Files or folders to pass over; may be repeated.")
    ] = None,
    skip_errors: Annotated[
        bool, typer.Option("--skip-errors", help="Go on without the files that cannot be read.")
    ] = False,
    text_column: Annotated[list[str] | None, _column("the text; may be repeated")] = None,
    title_column: Annotated[str | None, _column("the title")] = None,
    id_column: Annotated[str | None, _column("the id")] = None,
    date_column: Annotated[str | None, _column("the date")] = None,
    date_order: options.DateOrder = None,
    ignore_dates: Annotated[
        bool, typer.Option("--ignore-dates", help="Date everything by the snapshot, whatever the files say.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop after about this many passages, as a trial.")
    ] = None,
    ray: options.Ray = None,
    profile: options.Profile = None,
) -> None:
    """Add sources as one snapshot, making the index if there is none."""
    shared: dict[str, Any] = {
        "name": name,
        "world": world,
        "replace": replace,
        "profile": profile,
        "source": source,
        "exclude": exclude,
        "skip_errors": skip_errors,
        "text_column": text_column,
        "title_column": title_column,
        "id_column": id_column,
        "date_column": date_column,
        "date_order": date_order,
        "ignore_dates": ignore_dates,
    }
    if every and not git:
        raise FactspanError("--every is about a repository's history; give --git too.")
    if not git:
        summarise(
            factspan.add_snapshot(index, sources, date=date, append=append, limit=limit, ray=ray, **shared)
        )
    elif len(sources) > 1 or date or append or limit or ray:
        raise FactspanError(
            "--git takes one repository; drop other sources, --date, --append, --limit and --ray."
        )
    else:
        history = factspan.add_history(index, sources[0], every=every or "year", **shared)
        for added in history:
            summarise(added, notes=added is history[-1])


def summarise(added: "Added", *, notes: bool = True) -> None:
    from factspan.indexes.files import counted

    snapshot = added.snapshot
    lines = [
        f"Snapshot {snapshot.name} holds {counted(snapshot.documents, 'document')} in "
        f"{counted(snapshot.passages, 'passage')}; {added.encoded:,} had to be encoded.",
        *_described(added.changes),
        *(added.notes if notes else []),
    ]
    print("\n  ".join(lines), file=sys.stderr)


def _described(changes: Sequence["Changes"]) -> Iterator[str]:
    from factspan.indexes.listing import some

    if changes:
        kinds = ("added", "changed", "unchanged", "gone")
        counts = (f"{sum(getattr(c, kind) for c in changes):,} {kind}" for kind in kinds)
        yield f"Documents: {', '.join(counts)}."
    if earlier := [c.continues for c in changes if c.continues]:
        yield f"Taken for a version of {some(earlier)}; if it is not, give --source NAME --replace."


@app.command("list")
def list_snapshots(index: options.Index, json: options.Json = False) -> None:
    """Show the snapshots, oldest first."""
    from factspan.indexes.draft import unfinished
    from factspan.indexes.manifest import Manifest

    for name in unfinished(index):
        print(
            f"The build of {name} was stopped; add it again to go on, or remove it to free its space.",
            file=sys.stderr,
        )
    manifest = Manifest.read(index)
    columns = ("name", "date", "documents", "passages", "new_passages", "bytes")
    rows = [
        (s.name, str(s.date), s.documents, s.passages, s.new_passages, s.bytes) for s in manifest.snapshots
    ]
    if json:
        for row, snapshot in zip(rows, manifest.snapshots, strict=True):
            display.print_json(
                dict(zip(columns, row, strict=True)) | ({"partial": True} if snapshot.partial else {})
            )
    else:
        print(f"A {'world' if manifest.world else 'private'} index, with the profile {manifest.profile}.")
        print(display.table([columns, *rows]))
        if slices := [s.name for s in manifest.snapshots if s.partial]:
            print(f"Partial, made with --limit: {', '.join(slices)}.")


@app.command()
def remove(name: Annotated[str, typer.Argument(help="The snapshot's name.")], index: options.Index) -> None:
    """Take a snapshot out, and free the passages that only it held."""
    if factspan.remove_snapshot(index, name):
        print(f"Removed the snapshot {name}.", file=sys.stderr)
    else:
        print(
            f"Discarded only the stopped build of {name}; any snapshot of that name stays.", file=sys.stderr
        )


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
