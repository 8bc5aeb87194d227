"""`factspan serve`."""

import logging
import sys
from typing import Annotated

import typer

import factspan
from factspan.cli import options
from factspan.progress import log

app = typer.Typer()


@app.command()
def serve(
    index: options.OptionalIndex = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(metavar="TEXT", envvar="FACTSPAN_TOKEN", help="What clients must present.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A further name to answer to, such as a proxy's.")
    ] = None,
    queue: Annotated[
        int, typer.Option(metavar="N", min=1, help="Requests that may wait; any more get 503.")
    ] = 128,
    policy: options.Policy = None,
    rerank: options.Rerank = None,
    backend: options.Backend = None,
    profile: options.Profile = None,
) -> None:
    """Serve a web page and an HTTP API."""
    from factspan.web import server
    from factspan.web.access import Access

    access = Access(host, token, tuple(allow_host or ()))
    with server.listen(host, port) as listener:
        engine = factspan.open(index, profile=profile, policy=policy, rerank=rerank, backend=backend)
        log.info("Loading the models.")
        ready = server.prepare(engine, access, queue)
        print(f"Serving at {server.url(listener)} until Ctrl-C.", file=sys.stderr, flush=True)
        log.setLevel(logging.WARNING)  # a batch of requests draws no progress bar
        ready.run([listener])
