import threading
from contextlib import ExitStack

import httpx2
import pytest
from serving import in_background

import factspan
from factspan.web import server
from factspan.web.access import Access
from fakes import Durations


class Gated(Durations):
    """Records its batches, holds them while the gate is shut, and fails on a question with "poison"."""

    def __init__(self):
        super().__init__()
        self.batches = []
        self.gate, self.held = threading.Event(), threading.Event()
        self.gate.set()

    def predict(self, questions, answers):
        self.batches.append(list(questions))
        if not self.gate.is_set():
            self.held.set()
        assert self.gate.wait(60)
        if poisoned := [question for question in questions if "poison" in question]:
            raise RuntimeError(f"cannot read {poisoned}")
        return super().predict(questions, answers)


@pytest.fixture
def model():
    return Gated()


@pytest.fixture
def serve(fake_profile, model):
    """Starts a real server on a free loopback port, and gives a client of it."""
    with ExitStack() as stack:

        def serve(index=None, queue=128, **access):
            engine = factspan.open(index, profile=fake_profile, duration=model)
            listener = stack.enter_context(server.listen("127.0.0.1", 0))
            running = server.prepare(engine, Access(**access), queue)
            model.batches.clear()
            stack.enter_context(in_background(running, listener))
            stack.callback(model.gate.set)
            client = httpx2.Client(base_url=server.url(listener), timeout=60, trust_env=False, verify=False)
            return stack.enter_context(client)

        yield serve
