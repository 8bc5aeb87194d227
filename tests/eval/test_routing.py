import json

import numpy as np
import pytest

import factspan
import fakes
from factspan.eval.metrics import mcnemar
from factspan.eval.routing import area, curve, rate_within_one

FIRST, SECOND = np.array([1, 0, 0, 1.0]), np.array([1, 1, 1, 0.0])


def test_a_curve_runs_from_the_first_stage_to_the_second():
    assert curve(np.array([0, 9, 5, 1]), FIRST, SECOND).tolist() == [50, 75, 100, 75, 75]
    assert area(np.zeros(4), FIRST, SECOND) == pytest.approx(62.5)  # all tied is random routing
    assert rate_within_one(SECOND - FIRST, FIRST, SECOND) == 25


def test_the_paired_test():
    assert mcnemar(np.ones(6), np.zeros(6)) == pytest.approx(2 / 64)
    assert mcnemar(FIRST, FIRST) == 1


class Rivers:
    def decide(self, confidence, p_changed):
        return p_changed < 0.1, "it is a river"


def test_a_new_policy_runs_no_model_again_but_a_new_snapshot_does(run, town, add, tmp_path, monkeypatch):
    (tmp_path / "q.csv").write_text(
        "question,as_of,answers,changed\n"
        "who is the mayor of ashby,2021-06-01,Ned New | Ned,TRUE\n"
        "what is the river of ashby,2021-06-01,Wend,FALSE\n"
    )
    command = ["eval", tmp_path / "q.csv", "--index", town, "--out", tmp_path / "r"]

    def report(*options):
        assert run(*command, *options)[0] == 0
        return json.loads((tmp_path / "r" / "report.json").read_text())

    first = report()
    older = first["routing"]["older snapshot first"]
    assert (first["em"], older["default"]) == (100, {"retrieval_rate": 50, "em": 100})
    assert older["adaptive"]["area"]["value"] > older["random"]["area"]["value"]
    assert first["policies"]["never"]["em"]["value"] == 50
    assert set(first["by_change"]) == {"changed", "unchanged"}

    monkeypatch.setattr(fakes, "Rivers", Rivers, raising=False)
    for part, method in [(fakes.Memory, "answer"), (fakes.CopulaReader, "read")]:
        monkeypatch.setattr(part, method, None)
    own = report("--policy", "fakes:Rivers")
    assert (own["em"], own["seconds"]["reader"]) == (50, first["seconds"]["reader"])
    add([{"text": "More."}], "2021-01-01")
    with pytest.raises(TypeError):
        report()


@pytest.mark.parametrize("budget", [0, 0.4, 1])
def test_a_budget_retrieves_for_that_share_of_the_least_sure(town, budget):
    questions = [{"question": "what is the river of ashby", "as_of": f"{year}"} for year in range(2020, 2040)]
    retrieved = [answer.retrieved for answer in factspan.open(town, budget=budget).ask_many(questions)]
    assert retrieved == sorted(retrieved)
    assert sum(retrieved) == 20 * budget
    assert factspan.open(town, budget=budget).ask("what is the river of ashby", "2021").retrieved == (
        budget == 1
    )
