import json
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import httpx2
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import factspan
from factspan.web import schemas

MAYOR = "who is the mayor of ashby"
JSON = {"Content-Type": "application/json"}


def ask(client, question=MAYOR, route="/ask", **fields):
    return client.post(route, json={"question": question, **fields})


def until_waiting(client, count):
    for _ in range(3000):
        if client.get("/health").json()["waiting"] == count:
            return
        time.sleep(0.01)
    pytest.fail(f"{count} requests never came to wait")


@pytest.fixture
def pile_up(model):
    """Holds the models on one request, queues the questions behind it, and gives their coming responses."""
    with ThreadPoolExecutor(32) as pool:

        def pile_up(client, questions):
            model.gate.clear()
            pool.submit(ask, client)
            assert model.held.wait(60)
            coming = [pool.submit(ask, client, question) for question in questions]
            until_waiting(client, len(questions))
            return coming

        yield pile_up
        model.gate.set()


def test_the_routes_give_what_the_commands_print(serve, town, run, fake_profile):
    def printed(*arguments):
        return [json.loads(line) for line in run(*arguments, "--json")[1].splitlines()]

    client = serve(town)
    where = ["--index", town, "--as-of", "2021-07-01"]
    answer = ask(client, as_of="1 July 2021").json()
    assert ([answer], answer["answer"]) == (printed("ask", MAYOR, *where), "Ned New")
    short = ask(client, as_of="2021-07-01", sentence=False).json()
    assert [short] == printed("ask", MAYOR, *where, "--no-sentence")
    assert ask(client, route="/timeline", as_of="2021-07-01").json() == printed("timeline", MAYOR, *where)
    life = ask(client, route="/lifetime", answer="Ned", after=30).json()
    assert [life] == printed("lifetime", MAYOR, "--answer", "Ned", "--after", 30, "--profile", fake_profile)
    assert client.get("/snapshots").json() == printed("index", "list", "--index", town)


def test_the_responses_are_as_described(serve, town):
    client = serve(town)
    for schema, body in [
        (schemas.Answer, ask(client).json()),
        (schemas.Explained, ask(client, route="/explain").json()),
        (schemas.Period, ask(client, route="/timeline").json()[0]),
    ]:
        assert schema(**body).model_dump(mode="json") == body
    described = client.get("/openapi.json").json()
    assert {"/ask", "/lifetime", "/snapshots", "/health"} <= described["paths"].keys()
    assert [client.get(page).status_code for page in ("/docs", "/redoc")] == [404, 404]


def test_the_curve_foretells_what_later_days_give(serve, town):
    client = serve(town)
    answer = ask(client, route="/explain", as_of="2022-06-01").json()
    curve = dict(answer["decay"]["points"])
    assert (answer["decay"]["age"], curve[365]) == (365, answer["confidence"])
    assert list(curve.values()) == sorted(curve.values(), reverse=True)
    for age in list(curve)[::20]:
        day = date.fromordinal(date(2021, 6, 1).toordinal() + round(age))
        assert ask(client, as_of=str(day)).json()["confidence"] == pytest.approx(curve[age], abs=0.01)


def test_without_an_index(serve):
    client = serve()
    assert ask(client, as_of="2019-05-01").json()["answer"] == "Mia Memory"
    assert client.get("/snapshots").json() == []
    refused = ask(client, route="/timeline")
    assert (refused.status_code, "--index" in refused.text) == (409, True)


def test_today_is_read_for_each_request(serve, town, monkeypatch):
    class Then(date):
        today = classmethod(lambda _: date(2019, 1, 1))

    client = serve(town)
    assert ask(client).json()["as_of"] == str(date.today())
    monkeypatch.setattr("factspan.dates.date", Then)
    assert [ask(client, **day).json()["answer"] for day in ({}, {"as_of": None})] == ["Ann Old"] * 2


def test_snapshots_come_and_go_without_loading_a_model(serve, town, add, monkeypatch):
    client = serve(town)
    add([{"id": "mayor", "text": "The mayor of Ashby is Liv Late."}], "2023-06-01", source="late.jsonl")
    with monkeypatch.context() as patch:
        patch.setattr("fakes.Part.__init__", lambda *_: pytest.fail("a model was loaded again"))
        assert ask(client, as_of="2023-07-01").json()["answer"] == "Liv Late"
    assert len(client.get("/snapshots").json()) == 3
    factspan.remove_snapshot(town, "2023-06-01")
    assert ask(client, as_of="2023-07-01").json()["answer"] == "Ned New"


def test_a_missing_index_is_reported_until_it_is_back(serve, town):
    client = serve(town)
    moved = (town / "manifest.json").rename(town / "aside")
    failed = ask(client)
    assert (failed.status_code, "no index" in failed.json()["detail"]) == (503, True)
    moved.rename(town / "manifest.json")
    assert ask(client).status_code == 200


def test_requests_that_wait_together_are_one_batch(serve, town, model, pile_up):
    questions = [f"who is mayor number {n}" for n in range(16)]
    coming = pile_up(serve(town), questions)
    model.gate.set()
    assert [response.result().json()["question"] for response in coming] == questions
    assert list(map(len, model.batches)) == [1, 16]


def test_a_failure_spares_its_batch_and_is_logged_without_the_question(serve, town, model, pile_up, caplog):
    caplog.set_level(logging.INFO, "factspan")
    coming = pile_up(serve(town), [MAYOR, "who took the poison of Zed", MAYOR, MAYOR, MAYOR])
    model.gate.set()
    assert [response.result().status_code for response in coming] == [200, 500, 200, 200, 200]
    assert "RuntimeError" in caplog.text
    assert "Zed" not in caplog.text and "mayor" not in caplog.text


def test_overload_is_refused_and_passes(serve, town, model, pile_up):
    client = serve(town, queue=3)
    coming = pile_up(client, [MAYOR] * 3)
    refused = ask(client)
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert client.get("/snapshots").status_code == 200
    model.gate.set()
    assert [response.result().status_code for response in coming] + [ask(client).status_code] == [200] * 4


def test_no_work_is_done_for_a_client_that_has_left(serve, town, model, pile_up):
    client = serve(town)
    pile_up(client, [])
    with pytest.raises(httpx2.TimeoutException):
        client.post("/ask", json={"question": "who has left"}, timeout=httpx2.Timeout(60, read=0.2))
    until_waiting(client, 1)
    model.gate.set()
    assert ask(client).status_code == 200
    assert model.batches == [[MAYOR], [MAYOR]]


def test_a_bad_request_names_its_field(serve, town):
    client = serve(town)
    for route, body, named in [
        ("/ask", {}, "question"),
        ("/ask", {"question": " ? "}, "question"),
        ("/ask", {"question": 7}, "question"),
        ("/ask", {"question": "why " * 300}, "question"),
        ("/ask", {"question": MAYOR, "as_of": "soon"}, "as_of"),
        ("/ask", {"question": MAYOR, "as_of": "03/04/2021"}, "as_of"),
        ("/ask", {"question": MAYOR, "as_of": ["2021"]}, "as_of"),
        ("/ask", {"question": MAYOR, "asOf": "2019"}, "as_of"),
        ("/ask", {"question": MAYOR, "date": "2019"}, "as_of"),
        ("/ask", [MAYOR], "question"),
        ("/lifetime", {"question": MAYOR, "after": -1}, "after"),
        ("/lifetime", {"question": MAYOR, "after": float("nan")}, "after"),
        ("/lifetime", {"question": MAYOR, "days": 3}, "days"),
    ]:
        response = client.post(route, content=json.dumps(body), headers=JSON)
        assert (response.status_code, named in response.json()["detail"]) == (422, True), body
    for broken in (b"", b'{"question": ', b"\xff\xfe\xfd", b"[" * 60_000):
        assert client.post("/ask", content=broken, headers=JSON).status_code in (400, 422)
    assert ask(client, answers=["Ned New"], id=3).status_code == 200


def test_a_large_body_is_refused_whether_or_not_it_says_so(serve):
    client = serve()
    body = json.dumps({"question": MAYOR, "padding": "x" * 70_000}).encode()
    for content in (body, iter([body])):
        assert client.post("/ask", content=content, headers=JSON).status_code == 413


def test_no_request_makes_the_server_fail(serve, town):
    client = serve(town)
    texts = st.text(st.characters(), max_size=20) | st.sampled_from([MAYOR, "\ud800 who", "who in 9999"])
    values = texts | st.none() | st.booleans() | st.floats() | st.integers() | st.dates().map(str)
    extras = st.dictionaries(st.sampled_from(["as_of", "answer", "after", "\ud800"]), values, max_size=2)

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(["/ask", "/explain", "/timeline", "/lifetime"]), texts, extras)
    def check(route, question, others):
        body = json.dumps({"question": question, **others})
        assert client.post(route, content=body, headers=JSON).status_code in (200, 422)

    check()
