import threading
from contextlib import contextmanager

import uvicorn

_run = uvicorn.Server.run


@contextmanager
def in_background(server, listener):
    thread = threading.Thread(target=_run, args=(server, [listener]))
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
