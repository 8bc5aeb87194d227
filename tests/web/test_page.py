"""The page in a real browser."""

import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from fakes import write_rows

MAYOR = "who is the mayor of ashby"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a server's page. A script error, a policy violation or a foreign request fails the test."""
    faults, contexts = [], []

    def visit(client, question=None, as_of="", **options):
        contexts.append(browser.new_context(**options))
        page, home = contexts[-1].new_page(), f"{client.base_url}/"
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith((home, "data:")) or faults.append(request))
        page.goto(home + (f"#{urlencode({'q': question, 'as_of': as_of})}" if question else ""))
        expect(page.locator("main")).to_have_attribute("aria-busy", "false")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def test_a_link_shows_every_part_of_its_answer(serve, town, visit):
    client = serve(town)
    answer = client.post("/ask", json={"question": MAYOR, "as_of": "2022-06-01"}).json()
    confidence = f"{answer['confidence']:.0%}"
    page = visit(client, MAYOR, "2022-06-01", timezone_id="Pacific/Honolulu")
    expect(page.get_by_label("As of")).to_have_value("2022-06-01")
    expect(page.locator("#marks .snapshot")).to_have_text(["1 Jun 2021", "1 Jun 2018"])
    expect(page.locator("#sentence")).to_have_text(answer["sentence"])
    expect(page.locator("#confidence")).to_contain_text(confidence)
    expect(page.locator("#passage")).to_have_text("The mayor of Ashby is Ned New.")
    expect(page.locator("#passage mark")).to_have_text("Ned New")
    expect(page.locator("#curve .now")).to_have_text(confidence)
    expect(page.locator("tbody bdi")).to_have_text([c["answer"] for c in answer["candidates"]])
    expect(page.locator("tbody tr").first.locator(".figure")).to_have_text(["90%", confidence])
    expect(page.locator("#periods bdi")).to_have_text(["Ann Old", "Ned New"])
    page.get_by_role("button", name="Ann Old").click()
    expect(page.locator("#passage mark")).to_have_text("Ann Old")


def test_the_keyboard_does_everything(serve, town, visit):
    page = visit(serve(town), permissions=["clipboard-read", "clipboard-write"])
    keyboard, marked = page.keyboard, page.locator("#passage mark")
    keyboard.type(f"{MAYOR}\n")
    expect(marked).to_have_text("Ned New")
    page.get_by_role("slider").focus()
    for key in ("PageDown", "PageDown", "ArrowRight"):
        keyboard.press(key)
    expect(marked).to_have_text("Ann Old")
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", "2\xa0Jun\xa02018")
    for key in ("Tab", "Enter"):
        keyboard.press(key)
    expect(page.locator("#share")).to_have_text("Copied")
    link = page.evaluate("navigator.clipboard.readText()")
    assert link.endswith("/#q=who+is+the+mayor+of+ashby&as_of=2018-06-02")
    keyboard.type("/what is the river of ashby\n")
    expect(page.locator("#sentence")).to_contain_text("Wend")
    page.go_back()
    expect(page.get_by_label("Question")).to_have_value(MAYOR)
    expect(marked).to_have_text("Ann Old")


def test_documents_stay_text_and_fit_a_phone(serve, add, visit):
    markup = "<img src=x onerror=alert(1)> (*"
    text = f"The mayor of Ashby is {markup}. <script>alert(2)</script> {'x' * 300}"
    add([{"id": markup, "title": f"<b>{'y' * 200}</b>", "text": text}], "2021-06-01", name="<i>wiki")
    page = visit(serve(add.index), MAYOR, viewport={"width": 320, "height": 640}, is_mobile=True)
    expect(page.locator("#passage")).to_have_text(text)
    expect(page.locator("#periods bdi")).to_have_text([markup])
    expect(page.locator("#passage mark")).to_have_text(markup)
    assert page.locator("main :is(img, script, b, i)").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_late_response_does_not_replace_a_newer_one(serve, town, visit):
    page, held = visit(serve(town)), []
    page.route("**/explain", lambda route: held.append(route), times=1)
    with page.expect_request("**/explain"):
        page.keyboard.type(f"{MAYOR}\n")
    page.get_by_label("As of").fill("2019-01-01")
    expect(page.locator("#periods bdi")).to_have_text(["Ann Old"])
    held[0].fulfill(response=held[0].fetch())
    page.evaluate("fetch('health')")
    expect(page.locator("#passage mark")).to_have_text("Ann Old")


def test_abstentions(serve, town, visit):
    page = visit(serve(town), "who is the vicar of ashby")
    expect(page.locator("#standing")).to_contain_text("Abstained: the evidence is too weak")
    page.get_by_label("Question").fill("why is the river of ashby")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator("#passage")).to_have_text("The river of Ashby is Wend.")
    expect(page.locator("#decay")).to_be_hidden()
    page.get_by_label("As of").fill("2001-01-01")
    expect(page.locator("#sentence")).to_have_text("I don't know.")
    expect(page.locator("#evidence")).to_be_hidden()


def test_errors_are_told_and_can_be_tried_again(serve, town, visit):
    page = visit(serve(town), MAYOR, "soon")
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text("'soon' is not a date")
    page.route("**/explain", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Ask").click()
    expect(alert).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#passage mark")).to_have_text("Ned New")
    expect(alert).to_be_hidden()


def test_without_an_index_but_with_a_token(serve, visit):
    page = visit(serve(token="a-long-test-token"), MAYOR, "2019-05-01", color_scheme="dark")
    page.keyboard.type("a-wrong-one\n")
    expect(page.get_by_role("alert")).to_contain_text("not the token")
    page.keyboard.type("a-long-test-token\n")
    expect(page.locator("#sentence")).to_contain_text("Mia Memory")
    expect(page.locator("#source")).to_contain_text("memory")
    expect(page.locator("#corpus")).to_contain_text("No documents")
    expect(page.locator("#timeline")).to_be_hidden()
    assert "token" not in page.url


def test_a_page_on_another_origin_cannot_ask(serve, browser, model):
    target, other = serve().base_url, serve().base_url
    page = browser.new_page(bypass_csp=True)
    page.goto(f"{other}/health")
    attempts = """url => Promise.allSettled([
        {mode: "no-cors"}, {headers: {"Content-Type": "application/json"}},
    ].map(how => fetch(url, {method: "POST", body: '{"question": "who"}', ...how})))"""
    outcomes = page.evaluate(attempts, f"{target}/ask")
    page.close()
    assert ([outcome["status"] for outcome in outcomes], model.batches) == (["rejected"] * 2, [])


def test_the_filter_of_an_evaluations_report(browser, town, run, tmp_path):
    rows = [{"question": f"who is the {job} of ashby", "answers": ["<b>x</b>"]} for job in ("mayor", "baker")]
    assert (
        run("eval", write_rows(tmp_path / "q.jsonl", rows), "--index", town, "--out", tmp_path / "r")[0] == 0
    )
    page = browser.new_page()
    page.goto((tmp_path / "r" / "report.html").as_uri())
    shown = page.locator("section:has(input) tbody tr:visible")
    expect(shown).to_have_count(2)
    page.get_by_role("searchbox").fill("BAKER OF")
    expect(shown).to_contain_text(["<b>x</b>"])
    expect(shown).to_have_count(1)
    page.close()
