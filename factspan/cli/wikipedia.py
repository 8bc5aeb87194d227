"""The commands that read Wikipedia."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from factspan.cli import index as index_commands
from factspan.cli import options

app = typer.Typer()


@app.command()
def wikipedia(
    index: options.Index,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Fetch and build only the first N passages of each."),
    ] = None,
    source: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="A local dump to use instead; may be repeated.")
    ] = None,
    date: Annotated[
        str | None, typer.Option(help="The day of --source, or which published snapshot to build alone.")
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="A server that has the files under the same paths.")
    ] = None,
    encode: Annotated[
        bool, typer.Option("--encode", help="Encode 2018 here, even if the profile names ready-made vectors.")
    ] = False,
    ray: options.Ray = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only state the download, disk and time.")
    ] = False,
    profile: options.Profile = None,
) -> None:
    """Build a world index of Wikipedia on 2018-12-20 and 2021-02-20. A stopped build goes on."""
    from factspan.indexes.wikipedia import build_wikipedia

    build_wikipedia(
        index,
        profile=profile,
        limit=limit,
        sources=source or (),
        date=date,
        mirror=mirror,
        encode=encode,
        ray=ray,
        dry_run=dry_run,
        done=index_commands.summarise,
    )


@app.command()
def tempwikibio(
    dumps: Annotated[list[Path], typer.Argument(help="MediaWiki dumps with history.")],
    out: options.Out,
    future: Annotated[str, typer.Option(metavar="DATE", help="When the future test set begins.")] = "2019",
    until: Annotated[str, typer.Option(metavar="DATE", help="Later revisions are passed over.")] = "2021",
    test_share: Annotated[
        float, typer.Option(min=0, max=0.4, help="The share of the subjects for each test set.")
    ] = 0.01,
    titles: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The biographies' titles, one a line.")
    ] = None,
    seed: int = 0,
) -> None:
    """Make the TempWikiBio data set: dated infoboxes, each with its lead paragraph."""
    from factspan import dates
    from factspan.data.files import File
    from factspan.data.wiki import biographies
    from factspan.text import one_line

    listed = None
    if titles:
        with File.at(titles).text() as lines:
            listed = frozenset(one_line(line.replace("_", " ")) for line in lines)
    rules = biographies.Rules(dates.parse(future).first, dates.parse(until).day, test_share, listed, seed)
    counts = biographies.build(dumps, out, rules)
    print(
        f"Wrote {', '.join(f'{n:,} {split}' for split, n in counts.items())} rows to {out}.", file=sys.stderr
    )
