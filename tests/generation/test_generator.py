import json
from dataclasses import replace

import pytest
import torch
import transformers as hf

from factspan.data.dated import Dated
from factspan.dates import When
from factspan.eval.metrics import Estimate
from factspan.eval.text_metrics import Scorer, randomisation
from factspan.generation.generator import Generator
from factspan.generation.prompts import VARIANTS, TimePrompt
from factspan.profiles import ModelSpec
from factspan.training.generator import train_generator
from factspan.training.loop import Schedule
from fakes import write_rows

# Only the date tells these apart, and their textual prompts differ in length.
ROWS = [Dated("who", When.of(1990, 5, 1), "the"), Dated("who", When.of(2030, 9, 25), "of is")]


@pytest.fixture(scope="module")
def models(tiny_profile, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generators")
    letters = hf.AutoTokenizer.from_pretrained(tiny_profile.with_name("closed_book"))
    ids = {"vocab_size": len(letters), "pad_token_id": 0, "eos_token_id": 3}
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    bart = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    t5 = {"d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    torch.manual_seed(0)
    made = {
        "t5": hf.T5ForConditionalGeneration(hf.T5Config(**ids, **t5, d_model=32)),
        "bart": hf.BartForConditionalGeneration(
            hf.BartConfig(
                **ids,
                **bart,
                d_model=32,
                max_position_embeddings=64,
                init_std=0.1,
                bos_token_id=2,
                decoder_start_token_id=3,
                forced_eos_token_id=3,
            )
        ),
    }
    # As bart-large-cnn has them.
    made["bart"].generation_config.update(min_length=56, no_repeat_ngram_size=3, forced_bos_token_id=2)
    for name, model in made.items():
        model.save_pretrained(folder / name)
        letters.save_pretrained(folder / name)
    return folder


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("model", ["t5", "bart"])
def test_each_variant_learns_from_the_date_and_keeps_its_prompt(models, model, variant, tmp_path):
    torch.manual_seed(0)
    prompt = TimePrompt(variant, "date")
    generator = Generator(ModelSpec(model=str(models / model)), prompt, training=True)
    schedule = Schedule(1, 0.01, 0.01, batch=4, dropout=False)
    train_generator(generator, ROWS * 160, ROWS, schedule).save(tmp_path / "generator.safetensors")
    loaded = Generator.load(tmp_path)
    assert loaded.prompt == prompt
    for beams in (1, 3):
        first, second, third = loaded.generate([*ROWS, ROWS[0]], beams, 8)
        assert first == third
        assert [first, second] == ([first, first] if variant == "none" else ["the", "of is"])


@pytest.mark.parametrize("variant", ["decoder-textual", "decoder-linear"])
@pytest.mark.parametrize("model", ["t5", "bart"])
def test_the_loss_is_over_the_target_alone(models, model, variant):
    generator = Generator(ModelSpec(model=str(models / model)), TimePrompt(variant), training=True)
    network, logits = generator.network, []
    network.model.lm_head.register_forward_hook(lambda *args: logits.append(args[-1]))
    loss = generator.loss(network.pad(generator.encode(ROWS[1:])), ROWS[1:])
    target = torch.tensor(network.tokenize([ROWS[1].target])[0].ids[1:])  # less its opening token
    assert logits[0].shape[1] >= len(target) + 3
    assert torch.isclose(loss, torch.nn.functional.cross_entropy(logits[0][0, -len(target) :], target))


@pytest.mark.parametrize("variant", VARIANTS[1:])
def test_long_texts_stay_within_barts_positions(models, variant):
    generator = Generator(ModelSpec(model=str(models / "bart")), TimePrompt(variant), training=True)
    rows = [replace(ROWS[0], source="the " * 200, target="of " * 200)]
    assert generator.loss(generator.network.pad(generator.encode(rows)), rows).isfinite()
    assert len(generator.generate(rows, 1, 500)) == 1


def test_the_papers_templates():
    day = When.of(2015, 1, 18)
    assert [TimePrompt(template=name).text("encoder", day) for name in ("date", "today", "written")] == [
        "Date: 18 January 2015.",
        "Today is 18 January 2015.",
        "The following text is written on 18 January 2015.",
    ]


def test_train_generate_and_compare_from_the_command_line(run, models, tmp_path):
    lines = [{"source": row.source, "target": row.target, "date": row.date.isoformat()} for row in ROWS]
    rows = write_rows(tmp_path / "rows.jsonl", lines * 10)
    train = ["train", "generator", rows, "--model", models / "bart", "--no-dropout", "--learning-rate", 0.02]
    assert (
        run(*train, "--prompt", "decoder-linear", "--batch", 2, "--epochs", 6, "--out", tmp_path / "a")[0]
        == 0
    )
    assert run(*train, "--prompt", "none", "--lora", 2, "--epochs", 1, "--out", tmp_path / "b")[0] == 0
    assert "already holds" in run(*train, "--out", tmp_path / "a")[2]

    assert run("generate", "who", "--date", "1 May 1990", "--model", tmp_path / "a")[:2] == (0, "the\n")
    out = run("generate", "--file", rows, "--model", tmp_path / "a", "--json")[1]
    assert json.loads(out.splitlines()[1]) == {"source": "who", "date": "2030-09-25", "output": "of is"}

    both = ["--model", tmp_path / "a", "--model", tmp_path / "b", "--bertscore", "none", "--max-tokens", 6]
    assert run("eval", "generation", *both, "--rows", rows, "--shifted", 2, "--out", tmp_path / "r")[0] == 0
    report = json.loads((tmp_path / "r" / "report.json").read_text())
    assert report["rows scores"]["a"]["exact"]["value"] == 100
    assert report["rows p-values"]["a / b"]["exact"] < 0.01
    assert report["rows shifts"]["b +1 year"]["changed %"] == 0
    assert len((tmp_path / "r" / "predictions.jsonl").read_text().splitlines()) == 20
    assert "of is" in (tmp_path / "r" / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train generator rows.jsonl --out o", 'line 1: the row has no "date"'),
        ("train generator rows.jsonl --out o --prompt linear", "encoder-linear"),
        ("train generator rows.jsonl --out o --template Now", "has no {date}"),
        ("generate who --model .", "holds no generator"),
        ("generate --model .", "either a text or --file"),
        ("eval generation --model . --out o", "both or neither"),
    ],
)
def test_a_mistake_is_named(run, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "rows.jsonl", [{"source": "a", "target": "b"}])
    status, _, error = run(*arguments.split())
    assert status == 2
    assert cause in error


def test_corpus_scores_are_the_libraries_own_and_randomisation_is_exact():
    import sacrebleu

    targets = [f"the mayor of town {n} is Ann Old" for n in range(6)]
    outputs = ["the mayor is Ann", "", *(target.replace("is", "was") for target in targets[2:])]
    scorer = Scorer("none")
    worse, perfect = scorer.scores(outputs, targets), scorer.scores(targets, targets)
    assert worse["BLEU"].value == pytest.approx(sacrebleu.corpus_bleu(outputs, [targets]).score)
    assert worse["TER"].value == pytest.approx(sacrebleu.corpus_ter(outputs, [targets]).score)
    assert perfect["ROUGE-L"].interval() == Estimate(100, 100, 100)
    # Of the 2^6 swaps, only none and all leave so large a difference.
    assert randomisation(worse["exact"], perfect["exact"]) == pytest.approx(2 / 64, abs=0.005)
    assert randomisation(worse["BLEU"], worse["BLEU"], 100) == 1
