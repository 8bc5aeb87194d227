import json
import os
import subprocess
import sys

import pytest

from fakes import write_rows

MAYOR = "who is the mayor of ashby"


def objects(out):
    return [json.loads(line) for line in out.splitlines()]


def test_a_person_sees_the_sentence_confidence_source_and_outlook(run, town):
    status, out, err = run("ask", MAYOR, "--index", town, "--as-of", "1 June 2021")
    assert (status, err) == (0, "")
    assert [" ".join(line.split()) for line in out.splitlines()] == [
        "Ned New (2021-06-01).",
        "confidence 90% (not calibrated)",
        "source mayor, 2021-06-01",
        "will last about 16 months more",
    ]


def test_a_file_gives_one_object_a_line_in_order(run, town, tmp_path):
    path = write_rows(tmp_path / "q.jsonl", [{"question": MAYOR, "as_of": "2018-07"}, {"question": MAYOR}])
    _, out, _ = run("ask", "--file", path, "--index", town, "--as-of", "2022", "--json", "--no-sentence")
    first, second = objects(out)
    assert (first["answer"], second["answer"], second["as_of"]) == ("Ann Old", "Ned New", "2022-12-31")
    assert " ".join(first) == (
        "question as_of answer confidence calibrated abstained reason sentence retrieved p_changed "
        "evidence candidates"
    )
    assert " ".join(first["evidence"]) == "id title snapshot date text"
    assert " ".join(first["candidates"][0]) == "answer source date confidence adjusted"
    assert first["sentence"] is None


def test_the_prompt_moves_the_clock_explains_and_survives_mistakes(run, town):
    typed = (
        f":why\n:date 2018-07-01\n{MAYOR}\n:date soon\n?\n:date 2022\n{MAYOR}\n:why\n:history\n:q\n{MAYOR}"
    )
    status, out, err = run("ask", "--index", town, stdin=typed)
    assert (status, err.count("Error:")) == (0, 2)
    assert (
        out.index("Ann Old (2018")
        < out.index("Ned New (2021")
        < out.index("Looked up")
        < out.index("closed-book")
    )
    assert out.endswith(f"[2018-07-01] {MAYOR}  ->  Ann Old\n[2022-12-31] {MAYOR}  ->  Ned New\n")


def test_escape_codes_in_documents_do_not_reach_the_terminal(run, add):
    add([{"title": "\x1b[2J", "text": "The mayor of Ashby is \x1b[31mAnn."}], "2020")
    out = run("ask", "--index", add.index, stdin=f"{MAYOR}\n:why")[1]
    assert "Ann" in out and "\x1b" not in out


def test_index_commands(run, tmp_path, fake_profile):
    source, index = write_rows(tmp_path / "a.jsonl", [{"text": "One.\n\nTwo."}]), ["--index", tmp_path / "i"]
    assert run("index", "add", source, "--date", "2020-05-06", "--profile", fake_profile, *index)[0] == 0
    assert run("index", "add", source, "--date", "2021", "--name", "later", *index)[0] == 0
    first, second = objects(run("index", "list", "--json", *index)[1])
    assert first["bytes"] > 0
    assert second == {
        "name": "later",
        "date": "2021-12-31",
        "documents": 1,
        "passages": 2,
        "new_passages": 0,
        "bytes": 0,
    }
    assert run("index", "remove", "2020-05-06", *index)[0] == 0
    assert run("index", "verify", *index)[:2] == (0, "The index is whole.\n")
    next((tmp_path / "i" / "data").glob("*.vectors")).unlink()
    status, out, _ = run("index", "verify", "--json", *index)
    assert (status, objects(out)[0]["ok"]) == (1, False)


def test_lifetime(run, fake_profile, tmp_path):
    path = write_rows(
        tmp_path / "q.jsonl", [{"question": "which river"}, {"question": MAYOR, "answer": "Ann"}]
    )
    river, mayor = objects(
        run("lifetime", "--file", path, "--after", 3000, "--json", "--profile", fake_profile)[1]
    )
    assert list(river) == ["question", "median_days", "p_never", "p_changed"]
    assert river["p_changed"] < 0.02 < 0.98 < mayor["p_changed"]
    assert "not expected to change" in run("lifetime", "which river", "--profile", fake_profile)[1]


def test_eval_writes_its_three_files(run, town, tmp_path):
    rows = [
        {"question": MAYOR, "as_of": "2021-06-01", "answers": ["Ned New"]},
        {
            "question": f"{MAYOR} <b>",
            "as_of": "2018-06-01",
            "answers": ["Nobody"],
            "stale_answers": ["Ann Old"],
        },
    ]
    assert (
        run("eval", write_rows(tmp_path / "q.jsonl", rows), "--index", town, "--out", tmp_path / "r")[0] == 0
    )
    report = json.loads((tmp_path / "r" / "report.json").read_text())
    assert [report[name] for name in ("em", "stale_rate", "evidence_after_as_of")] == [50, 50, 0]
    assert [row["correct"] for row in objects((tmp_path / "r" / "predictions.jsonl").read_text())] == [
        True,
        False,
    ]
    page = (tmp_path / "r" / "report.html").read_text()
    assert "ashby &lt;b&gt;" in page and "http" not in page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", "who", "--index", "nowhere"], "no index at nowhere"),
        (["index", "remove", "x", "--index", "nowhere"], "no index at nowhere"),
        (["ask", " "], "question is empty"),
        (["ask", "who", "--as-of", "someday"], "not a date"),
        (["ask", "who", "--policy", "sometimes"], "choose from adaptive"),
        (["ask", "--file", "absent.jsonl"], "Cannot read absent.jsonl"),
        (["lifetime"], "Give a question"),
        (["lifetime", "who", "--after", "-1"], "zero or more"),
        (["train", "calibrator", "--index", "i", "--out", "o"], "--questions"),
    ],
)
def test_a_mistake_gets_one_sentence(run, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not list(tmp_path.iterdir())


def test_a_model_that_cannot_be_fetched(tmp_path):
    source = write_rows(tmp_path / "a.jsonl", [{"text": "One."}])
    command = [
        sys.executable,
        "-m",
        "factspan",
        "index",
        "add",
        source,
        "--date",
        "2020",
        "--index",
        tmp_path / "i",
    ]
    offline = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Cannot fetch the model 'intfloat/e5-small-v2" in done.stderr
    assert not (tmp_path / "i").exists()


def test_help_and_list_do_not_import_torch(town):
    for arguments in (["--help"], ["index", "list", "--index", town]):
        command = [sys.executable, "-X", "importtime", "-m", "factspan", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert "typer" in done.stderr and "torch" not in done.stderr


@pytest.mark.real
def test_the_demo(run):
    status, out, err = run("demo")
    assert (status, "google/flan-t5-base" in err) == (0, True)
    changed, later, lasting, unknown = out.split("== ")[1:]
    assert "Theresa May is the Prime Minister of the United Kingdom, as of December 2018." in changed
    assert "Boris Johnson is the Prime Minister of the United Kingdom, as of February 2021." in changed
    assert "Boris Johnson was the Prime Minister of the United Kingdom as of February 2021." in later
    assert "Jane Austen wrote Pride and Prejudice.\n" in lasting
    assert "I don't know." in unknown
