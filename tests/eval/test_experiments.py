import json

import pytest


def test_duration_baselines_are_the_known_ones(run, data_folder, fake_profile, tmp_path):
    status, out, _ = run(
        "eval", "duration", "--data", data_folder, "--profile", fake_profile, "--out", tmp_path
    )
    figures = json.loads((tmp_path / "report.json").read_text())["situatedqa"]
    assert (status, "paper: regression, both" in out) == (0, True)
    for baseline, known in {"average": (6.24, 10.49), "geometric mean": (4.02, 8.16)}.items():
        assert [figures[baseline][name]["value"] for name in ("ls_mse", "y_mae")] == pytest.approx(
            known, abs=0.02
        )
    assert figures["oracle class"]["ls_mse"]["value"] < 0.28


def test_calibration_has_every_adjustment_for_both_systems(run, data_folder, fake_profile, tmp_path):
    assert (
        run("eval", "calibration", "--data", data_folder, "--profile", fake_profile, "--out", tmp_path)[0]
        == 0
    )
    report = json.loads((tmp_path / "report.json").read_text())
    rows = [json.loads(line) for line in (tmp_path / "predictions.jsonl").read_bytes().splitlines()]
    for system in ("closed book", "retrieval"):
        assert set(report[f"{system}, all"]) == {
            "2018 answers",
            "2021 answers",
            "cdf",
            "step",
            "uniform",
            "oracle",
        }
    assert [sum(row["system"] == name for row in rows) for name in ("closed book", "retrieval")] == [930, 461]
