import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from factspan.errors import FactspanError
from factspan.web.access import Access

TOKEN = "a-long-test-token"
QUESTION = {"question": "who is the mayor of ashby"}


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "", "192.0.2.7", "qa.example.org", "localhost.example"])
def test_any_address_but_loopback_needs_a_token(address):
    with pytest.raises(FactspanError, match="needs a token"):
        Access(address)
    assert Access(address, TOKEN).token == TOKEN


def test_other_mistakes_in_the_options():
    for options, message in [
        ({"names": ("qa.example.org",)}, "needs a token"),
        ({"token": ""}, "8 or more"),
        ({"token": TOKEN, "names": ("https://qa.example.org",)}, "not a host"),
    ]:
        with pytest.raises(FactspanError, match=message):
            Access(**options)


@pytest.mark.parametrize(
    ("host", "on_loopback", "in_public"),
    [
        ("localhost:8000", True, True),
        ("127.0.0.2", True, True),
        ("[::1]:8000", True, True),
        ("192.0.2.7:8000", False, True),
        ("QA.example.org", False, True),
        ("other.example", False, False),
        ("127.0.0.1.other.example", False, False),
        ("localhost@other.example", False, False),
        ("", False, False),
    ],
)
def test_the_names_that_a_server_answers_to(host, on_loopback, in_public):
    assert Access().answers_to(host) == on_loopback
    assert Access("0.0.0.0", TOKEN, ("qa.example.org",)).answers_to(host) == in_public


def test_another_site_is_refused(serve, model):
    client = serve()
    for route in ("/", "/health", "/snapshots"):
        assert client.get(route, headers={"Host": "other.example"}).status_code == 400
    for origin in ("https://other.example", "http://127.0.0.1:1", "null"):
        assert client.post("/ask", json=QUESTION, headers={"Origin": origin}).status_code == 403
    for headers in ({"Content-Type": "text/plain"}, {}):  # what a browser sends without asking first
        assert client.post("/ask", content=json.dumps(QUESTION), headers=headers).status_code == 415
    assert model.batches == []
    assert client.post("/ask", json=QUESTION, headers={"Origin": str(client.base_url)}).status_code == 200


def test_the_token_guards_all_that_the_index_holds(serve, town):
    client = serve(town, token=TOKEN)
    routes = client.get("/openapi.json").json()["paths"]
    guarded = [(method, route) for route in routes if route != "/health" for method in routes[route]]
    assert len(guarded) == 5
    for method, route in guarded:
        for given, status in [(b"", 401), (b"Bearer wr\xf6ng", 401), (f"Bearer {TOKEN}", 200)]:
            response = client.request(method, route, json=QUESTION, headers={"Authorization": given})
            assert response.status_code == status
    assert [client.get(route).status_code for route in ("/", "/health")] == [200, 200]


def test_a_taken_port_is_one_sentence(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, err = run("serve", "--port", port)
    assert (status, err) == (
        2,
        f"Error: Port {port} is in use; stop what holds it, or give another --port.\n",
    )


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process there")
def test_the_command_serves_quietly_until_ctrl_c(town):
    tests = Path(__file__).parents[1]
    environment = os.environ | {"PYTHONPATH": f"{tests}{os.pathsep}{tests.parent}", "FACTSPAN_TOKEN": TOKEN}
    command = [sys.executable, "-m", "factspan", "serve", "--index", town, "--port", "0"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if line.startswith("Serving")).split()[2]
            assert url.startswith("http://127.0.0.1:")
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
                assert client.post("/ask", json=QUESTION).status_code == 401
                answer = client.post("/ask", json=QUESTION, headers={"Authorization": f"Bearer {TOKEN}"})
            assert answer.json()["answer"] == "Ned New"
        finally:
            process.send_signal(signal.SIGINT)
        assert process.stderr.read().strip() == ""
