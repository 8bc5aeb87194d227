import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from factspan import profiles
from factspan.qa.closed_book import T5
from fakes import write_rows

QUESTION = "who is the mayor of ashby"


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.fixture
def one_question(tmp_path):
    folder = tmp_path / "data" / "situatedqa"
    start = {"month": None, "date": None}
    timeline = {
        "cur_answers": ["Ned New"],
        "cur_start": {"year": 2020, **start},
        "prev_answers": ["Ann Old"],
        "prev_start": {"year": 2016, **start},
    }
    both = {"question": QUESTION, "id": -(2**62), "any_answer": ["Ann Old", "Ned New"]}
    files = {
        "raw_data": [{"question": QUESTION, "nq_answers": ["Ann Old"], "timelines": [timeline]}],
        "qa_data": [
            {**both, "date": "2018", "date_type": "sampled_year", "answer": ["Ann Old"]},
            {**both, "date": "February 1, 2021", "date_type": "sampled_date", "answer": ["Ned New"]},
            {**both, "date": "2018", "date_type": "start", "answer": ["Ned New"]},
        ],
    }
    for name, rows in files.items():
        (folder / name).mkdir(parents=True)
        write_rows(folder / name / "temp.test.jsonl", rows)
    (folder.parent / "nq_gold_passages").mkdir()
    (folder.parent / "nq_gold_passages" / "nq-open-oracle.jsonl.gz").write_bytes(gzip.compress(b""))
    return folder.parent


def test_official_scores_and_table_5(run, add, one_question, tmp_path):
    def evaluate():
        assert (
            run("eval", "situatedqa", "--data", one_question, "--index", add.index, "--out", tmp_path)[0] == 0
        )
        report = json.loads((tmp_path / "report.json").read_text())
        return report, {name: row["em"] for name, row in report["table_5"].items()}

    add([{"id": 1, "text": "The mayor of Ashby is Ann Old."}], "2018-12-20", world=True)
    assert [name for name, em in evaluate()[1].items() if em == "not run"] == [
        "2021 snapshot",
        "hybrid",
        "two corpora",
    ]

    add([{"id": 1, "text": "The mayor of Ashby is Ned New. It is February."}], "2021-02-01")
    report, table = evaluate()
    assert [em["value"] for em in table.values()] == [0, 0, 100, 100, 100]
    official = report["official"]
    assert [official[kind][how]["value"] for kind in ("sampled", "start") for how in ("em", "any")] == [
        100,
        100,
        0,
        100,
    ]
    first = lines(tmp_path / "predictions.jsonl")[0]
    assert (first["pred_answer"], first["answer"], first["id"]) == ("Ann Old", ["Ann Old"], -(2**62))


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_reproduce_on_tiny_checkpoints(data_folder, tiny_paper_profile, tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    for name in ("timeqa", "mctaco", "dyknow", "evergreenqa"):
        (data / name).symlink_to(data_folder / name)
    for path in data_folder.glob("situatedqa/*/*.jsonl"):
        (data / path.relative_to(data_folder)).parent.mkdir(parents=True, exist_ok=True)
        write_rows(data / path.relative_to(data_folder), lines(path)[:30])
    # Random models are right only when every passage and label is what they say.
    t5 = T5(profiles.load(tiny_paper_profile).closed_book)
    asked = [f"who is number {n}" for n in range(80)]
    said = [guess.answer for guess in t5.answer(asked)]
    (data / "nq_open").mkdir()
    recalled = [
        {"question": q, "answer": [a if n % 2 else "no"]}
        for n, (q, a) in enumerate(zip(asked, said, strict=True))
    ]
    write_rows(data / "nq_open" / "NQ-open.efficientqa.dev.1.1.jsonl", recalled)
    tested = [row["question"] for row in lines(data / "situatedqa" / "raw_data" / "temp.test.jsonl")]
    gold = [
        {"question": q, "answers": ["x" if n % 2 else "no"], "ctxs": [{"title": f"t{n}", "text": "x"}]}
        for n, q in enumerate(asked * 3 + tested)
    ]
    (data / "nq_gold_passages").mkdir()
    packed = gzip.compress(write_rows(tmp_path / "gold", gold).read_bytes())
    (data / "nq_gold_passages" / "nq-open-oracle.jsonl.gz").write_bytes(packed)

    environment = Path(sys.executable).parents[1]
    settings = {
        "VENV": environment,
        "DATA": data,
        "OUT": tmp_path,
        "PROFILE": tiny_paper_profile,
        "DURATION_OPTIONS": f"--model {tiny_paper_profile.with_name('encoder')} --epochs 1 --statements rule",
    }
    command = [
        "make",
        "-o",
        f"{environment}/.installed",
        "reproduce",
        *(f"{k}={v}" for k, v in settings.items()),
    ]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)

    assert "argmax" in json.loads((tmp_path / "table-3" / "report.json").read_text())["retrieval, all"]
    predictions = lines(tmp_path / "table-5" / "predictions.jsonl")
    assert len(predictions) == 30
    assert all(row["calibrated"] and not row["abstained"] for row in predictions)
