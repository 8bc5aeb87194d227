"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from factspan.profiles import BACKENDS

Index = Annotated[Path, typer.Option("--index", metavar="DIR", help="The index's folder.")]
OptionalIndex = Annotated[
    Path | None,
    typer.Option("--index", metavar="DIR", help="The index to search; without one, memory alone."),
]
Profile = Annotated[
    str | None,
    typer.Option("--profile", metavar="NAME|FILE", help="Models and thresholds, if not the default."),
]
AsOf = Annotated[
    str | None,
    typer.Option(
        "--as-of", metavar="DATE", help="The day to answer as of, where a row has none; today by default."
    ),
]
DateOrder = Annotated[
    str | None,
    typer.Option(
        "--date-order", metavar="dmy|mdy", help="How to read 03/04/2021, where its file does not show."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
QuestionFile = Annotated[
    Path | None, typer.Option("--file", metavar="Q.jsonl", help='Rows of {"question", "as_of"}.')
]
Policy = Annotated[
    str | None,
    typer.Option("--policy", metavar="adaptive|paper|always|never", help="When to look an answer up."),
]
Rerank = Annotated[
    str | None, typer.Option("--rerank", metavar="pooled|argmax", help="How to choose among the candidates.")
]
Backend = Annotated[
    str | None, typer.Option("--backend", metavar="NAME", help=f"How to search: {', '.join(BACKENDS)}.")
]
Ray = Annotated[
    str | None, typer.Option("--ray", metavar="ADDRESS", help="Parse and encode on a Ray cluster.")
]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write to.")]
Data = Annotated[
    Path | None, typer.Option("--data", metavar="DIR", help="The public data sets; downloaded if not given.")
]
