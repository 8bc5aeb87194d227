import json
import random
from dataclasses import replace

import numpy as np
import pytest
import torch

import factspan
from factspan import profiles
from factspan.data.situatedqa import held_out, overlap_key
from factspan.duration.predictors import load_duration
from factspan.models.network import Network
from factspan.qa.calibrator import Calibrator
from factspan.qa.guess import Guess
from factspan.training import cloze, survival, verbalizer
from factspan.training.calibrator import Labelled, fit_calibrator
from factspan.training.loop import Schedule, fit
from factspan.training.observations import NEVER, Example, Observed, about, training_examples
from fakes import write_rows


def test_no_dev_or_test_question_is_trained_on(data):
    banned = held_out(data) | {overlap_key(row["English"]) for row in data.csv("evergreenqa/test.csv")}
    examples = training_examples(data)
    assert len(examples) > 10_000
    assert not banned & {overlap_key(example.question) for example in examples}
    assert len(training_examples(data, ["dyknow"])) < len(examples)


@pytest.mark.parametrize("remaining", [False, True])
def test_intervals_that_cover_all_time_are_certain_together(remaining):
    parts = [Observed(0, 10, remaining), Observed(10, 900, remaining), Observed(900, remaining=remaining)]
    assert sum(part.likelihoods() for part in parts) == pytest.approx(1)


def test_the_survival_model_learns_paces_and_never(tiny_profile, tmp_path, monkeypatch, run):
    labels = {"aaaa": about(1), "bbbb": about(3000), "cccc": NEVER}
    examples = [Example(question, None, (label,)) for question, label in labels.items()]
    monkeypatch.setattr(survival, "training_examples", lambda *_: examples * 40)
    assert run("train", "duration", "--epochs", 40, "--profile", tiny_profile, "--out", tmp_path)[0] == 0
    quick, slow, lasting = factspan.lifetimes(list(labels), profile=tmp_path / "profile.toml")
    assert quick.p_changed(30) > 0.9 > 0.1 > slow.p_changed(30)
    assert lasting.p_never > 0.9 > 0.1 > slow.p_never
    assert 1000 < slow.median_days < 9000


@pytest.mark.parametrize(
    ("head", "options"),
    [("classification", ["--statements", "rule"]), ("regression", ["--on", "timeqa", "--on", "timepre"])],
)
def test_the_papers_heads_train_and_are_selectable(
    run, data_folder, tiny_profile, tmp_path, monkeypatch, head, options
):
    monkeypatch.setattr(cloze, "SCHEDULE", Schedule(1, 1e-2, 1e-2, batch=64))
    monkeypatch.setattr(cloze, "timepre", lambda data, read=cloze.timepre: read(data)[:100])
    model = tiny_profile.with_name("encoder")
    common = ["--data", data_folder, "--profile", tiny_profile, "--model", model, "--out", tmp_path]
    assert run("train", "duration", "--head", head, *options, *common)[0] == 0
    life = factspan.lifetime("who is the mayor", "Ann", profile=tmp_path / "profile.toml")
    assert 100 < life.median_days < 10_000
    assert len(life.days) == (13 if head == "classification" else 1)
    (tmp_path / "step.toml").write_text('extends = "profile.toml"\n[duration]\nadjustment = "expectation"')
    [step] = load_duration(profiles.load(tmp_path / "step.toml")).predict(["who is the mayor"], ["Ann"])
    assert step.median_days == pytest.approx(life.expectation().median_days)


@pytest.mark.parametrize("rank", [0, 2])
def test_saved_weights_give_the_trained_models_outputs(tiny_profile, tmp_path, rank):
    spec = profiles.ModelSpec(model=str(tiny_profile.with_name("encoder")))
    network = Network("AutoModel", spec, training=True)
    encodings = network.tokenize(["who is the mayor"] * 8)

    def states(net):
        return net.model(**net.pad(encodings)).last_hidden_state.float()

    def loss(*_):
        return states(network)[..., 0].mean()

    before = states(network).detach()
    schedule = Schedule(1, 0.1, 0, batch=1, rank=rank)
    fit(network, torch.nn.Identity(), encodings, loss, (encodings, loss), schedule, {}).save(tmp_path / "w")
    loaded = Network("AutoModel", profiles.ModelSpec(model=spec.model, weights=str(tmp_path / "w")))
    assert (states(loaded) - states(network)).abs().max() < 0.2 < (before - states(network)).abs().max()


def test_the_verbalizer_trains(run, data_folder, tiny_profile, tmp_path, monkeypatch):
    monkeypatch.setattr(verbalizer, "_PER_PATTERN", 1)
    monkeypatch.setattr(verbalizer, "_REPEATS", 0)
    monkeypatch.setattr(verbalizer, "SCHEDULE", replace(verbalizer.SCHEDULE, batch=128, epochs=1))
    assert (
        run("train", "verbalizer", "--data", data_folder, "--profile", tiny_profile, "--out", tmp_path)[0]
        == 0
    )
    network = Network("AutoModelForSeq2SeqLM", profiles.load(tmp_path / "profile.toml").verbalizer)
    assert all(update.abs().sum() > 0 for update in network.trained.part("up").values())


@pytest.mark.parametrize("kind", ["scores", "paper"])
def test_a_calibrator_recovers_the_true_chance(kind, tmp_path):
    rng = random.Random(0)

    def guess(score):
        return Guess("x", score, {"score": score}, np.array([score], dtype=np.float32))

    scores = [rng.random() for _ in range(3000)]
    fitted = fit_calibrator([Labelled(str(s), guess(s), rng.random() < s**2) for s in scores], "models", kind)
    fitted.save(tmp_path / "c.json")
    found = np.array(
        Calibrator.load(str(tmp_path / "c.json"), "models").confidences([guess(s) for s in scores])
    )
    assert np.abs(found - np.array(scores) ** 2).mean() < 0.08


def test_a_calibrator_for_ones_own_index_uses_only_fresh_evidence(run, add, tmp_path):
    add([{"id": n, "text": f"The chair of club{n} is Person{n}."} for n in range(80)], "2020-01-01")
    rows = [{"question": f"who is the chair of club{n}", "answers": [f"Person{n}"]} for n in range(80)]
    command = ["train", "calibrator", "--index", add.index, "--questions", write_rows(tmp_path / "q", rows)]
    status, _, err = run(*command, "--as-of", "2025", "--out", tmp_path / "stale")
    assert (status, "0 answers" in err) == (2, True)
    assert run(*command, "--as-of", "2020-01-05", "--out", tmp_path / "own")[0] == 0
    ask = ["ask", rows[0]["question"], "--index", add.index, "--json"]
    assert not json.loads(run(*ask)[1])["calibrated"]
    answer = json.loads(run(*ask, "--profile", tmp_path / "own" / "profile.toml")[1])
    assert answer["calibrated"] and answer["candidates"][0]["confidence"] > 0.8
