"""Binds the port, loads the models and serves."""

from __future__ import annotations

import errno
import signal
import socket

import uvicorn

from factspan.errors import FactspanError
from factspan.router.engine import Engine
from factspan.web.access import Access
from factspan.web.app import create_app
from factspan.web.batcher import Batcher
from factspan.web.service import Service


def listen(address: str, port: int) -> socket.socket:
    """The port is taken before the models load, so that a mistake in it shows at once."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise FactspanError(
                f"Port {port} is in use; stop what holds it, or give another --port."
            ) from None
        raise FactspanError(
            f"Cannot listen on {address} port {port} ({error.strerror}); correct --host or --port."
        ) from None
    # asyncio does this only for sockets of its own; without it each response waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "localhost", "::": "::1"}.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def prepare(engine: Engine, access: Access, queue: int) -> uvicorn.Server:
    """A server with its models loaded; `run([listener])` starts it."""
    service, batcher = Service(engine), Batcher(queue)
    interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)  # or Ctrl-C would wait for a download to end
    try:
        # OpenMP keeps a team for each thread that computes, and two teams slow each other.
        batcher.thread.submit(service.warm_up).result()
    finally:
        signal.signal(signal.SIGINT, interrupt)
    app = create_app(service, batcher, access)
    return uvicorn.Server(
        uvicorn.Config(app, log_level="warning", access_log=False, server_header=False, ws="none")
    )
