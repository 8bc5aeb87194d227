"""Our layers and our search against transformers', in float32 so that they must agree closely."""

import json
import shutil
import subprocess
import sys

import pytest
import torch
import transformers as hf
from safetensors.torch import save_model

from factspan import FactspanError, profiles
from factspan.models.bert import Bert
from factspan.models.decoding import search, start
from factspan.models.network import Network
from factspan.models.t5 import T5
from factspan.profiles import ModelSpec

TEXTS = ["who is the mayor of a town?", "a", "the " * 150 + "end"]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
OUTPUTS = {
    "AutoModel": ["last_hidden_state"],
    "AutoModelForSequenceClassification": ["logits"],
    "AutoModelForQuestionAnswering": ["start_logits", "end_logits"],
    "DPRQuestionEncoder": ["pooler_output"],
    "DPRContextEncoder": ["pooler_output"],
    "DPRReader": ["start_logits", "end_logits", "relevance_logits"],
}


@pytest.fixture
def float32(monkeypatch):
    for feature in ("avx512_bf16", "amx_tile"):
        monkeypatch.setattr(torch.cpu, f"_is_{feature}_supported", lambda: False)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
    monkeypatch.setattr("factspan.models.network.ranges_of", lambda _: {})


@pytest.fixture(params=["oneDNN", "plain"])
def kernels(request, float32, monkeypatch):
    if request.param == "plain":  # as on Arm, or on a GPU
        monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)


@pytest.fixture
def saved(tiny_profile, tmp_path):
    """Saves a model whose every weight, the norms' too, is random."""
    letters = hf.AutoTokenizer.from_pretrained(tiny_profile.with_name("encoder"))

    def saved(architecture, family, **settings):
        torch.manual_seed(0)
        config = hf.AutoConfig.for_model(family, vocab_size=len(letters), pad_token_id=0, **settings)
        make = getattr(hf, architecture)
        model = make.from_config(config) if architecture.startswith("Auto") else make(config)
        for parameter in model.parameters():
            parameter.data += torch.randn_like(parameter) / 4
        model.save_pretrained(tmp_path / "model")
        letters.save_pretrained(tmp_path / "model")
        return ModelSpec(model=str(tmp_path / "model"))

    return saved


@torch.inference_mode()
def assert_same_outputs(architecture, spec, texts=TEXTS):
    ours, theirs = Network(architecture, spec), Network(architecture, spec, hooks=True)
    inputs = ours.pad(ours.tokenize(texts, texts[::-1]))
    found, expected = ours.model(**inputs), theirs.model(**inputs)
    assert isinstance(ours.model, Bert)
    for name in OUTPUTS[architecture]:
        a, b = getattr(found, name), getattr(expected, name)
        real = inputs["attention_mask"] > 0 if a.shape[:2] == inputs["input_ids"].shape else ...
        torch.testing.assert_close(a[real], b[real], atol=2e-3, rtol=1e-3)


@torch.inference_mode()
def assert_same_search(ours, theirs, prompts, beams, opening):
    inputs, end = ours.pad(ours.tokenize(prompts)), ours.tokenizer.end
    found = search(start(ours, inputs), [opening] * len(prompts), end, 12, beams)
    expected = theirs.model.generate(
        **inputs,
        decoder_input_ids=inputs["input_ids"].new_tensor([opening] * len(prompts)),
        num_beams=beams,
        num_return_sequences=beams,
        max_new_tokens=12,
    )[:, len(opening) :].tolist()
    expected = [ids[: ids.index(end) + 1] if end in ids else ids for ids in expected]
    assert [list(path.tokens) for paths in found for path in paths] == expected
    return found


@pytest.mark.parametrize(
    ("architecture", "family"),
    [
        (a, family)
        for a in OUTPUTS
        for family in (["dpr"] if "DPR" in a else ["bert", "roberta", "xlm-roberta"])
    ],
)
def test_bert_gives_transformers_outputs(kernels, saved, architecture, family):
    assert_same_outputs(architecture, saved(architecture, family, **SIZES))


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("settings", [{}, {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}])
def test_t5_gives_what_generate_does(kernels, saved, settings, beams):
    sizes = {"d_model": 16, "d_kv": 4, "d_ff": 24, "num_layers": 3, "num_decoder_layers": 2, "num_heads": 3}
    spec = saved("AutoModelForSeq2SeqLM", "t5", **sizes, **settings, eos_token_id=3, decoder_start_token_id=0)
    ours, theirs = (Network("AutoModelForSeq2SeqLM", spec, hooks=hooks) for hooks in (False, True))
    assert isinstance(ours.model, T5)
    found, through_theirs = (assert_same_search(n, theirs, TEXTS, beams, [0, 9, 7]) for n in (ours, theirs))
    for a, b in zip(found, through_theirs, strict=True):
        assert a[0].log_probs == pytest.approx(b[0].log_probs, abs=1e-3)


def test_another_architecture_runs_through_transformers(saved):
    network = Network("AutoModel", saved("AutoModel", "distilbert", dim=16, n_layers=1, n_heads=2))
    states = network.model(**network.pad(network.tokenize(["a b"]))).last_hidden_state
    assert states.shape == (1, 4, network.config["hidden_size"])


def test_weights_in_torchs_own_format_load_too(float32, saved, tmp_path):
    spec = saved("DPRReader", "dpr", **SIZES)
    torch.save(hf.DPRReader.from_pretrained(spec.model).state_dict(), tmp_path / "model/pytorch_model.bin")
    (tmp_path / "model/model.safetensors").unlink()
    assert_same_outputs("DPRReader", spec)


def test_a_t5_in_half_precision_under_another_of_its_tied_names(saved, tmp_path):
    sizes = {"d_model": 16, "d_kv": 4, "d_ff": 24, "num_layers": 1, "decoder_start_token_id": 0}
    spec = saved("AutoModelForSeq2SeqLM", "t5", **sizes)
    model = hf.T5ForConditionalGeneration.from_pretrained(spec.model).half()
    save_model(model, tmp_path / "model/model.safetensors")
    network = Network("AutoModelForSeq2SeqLM", spec)
    inputs = network.pad(network.tokenize(TEXTS[:1]))
    assert start(network, inputs).step(inputs["input_ids"][:, :1]).isfinite().all()


def test_a_loaded_model_outlives_its_folders_files(saved, tmp_path):
    network = Network("AutoModel", saved("AutoModel", "bert", **SIZES))
    inputs, path = network.pad(network.tokenize(TEXTS)), tmp_path / "model/model.safetensors"
    before = network.model(**inputs).last_hidden_state
    path.write_bytes(bytes(path.stat().st_size))
    assert torch.equal(network.model(**inputs).last_hidden_state, before)


def test_a_model_without_the_parts_head_is_refused(saved):
    with pytest.raises(FactspanError, match="has no qa_outputs"):
        Network("AutoModelForQuestionAnswering", saved("AutoModel", "bert", **SIZES))


def test_damaged_weights_are_named(saved, tmp_path):
    spec = saved("AutoModel", "bert", **SIZES)
    (tmp_path / "model/model.safetensors").write_bytes(b"half a download")
    with pytest.raises(FactspanError, match="safetensors is damaged"):
        Network("AutoModel", spec)


def test_the_kept_description_follows_the_files_and_may_be_lost(saved, tmp_path, monkeypatch):
    monkeypatch.setenv("FACTSPAN_CACHE", str(tmp_path / "cache"))
    spec, config = saved("AutoModel", "bert", **SIZES), tmp_path / "model/config.json"
    assert Network("AutoModel", spec).config["num_hidden_layers"] == 2
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 1}))
    assert Network("AutoModel", spec).config["num_hidden_layers"] == 1
    for kept in (tmp_path / "cache/models").iterdir():
        kept.write_bytes(kept.read_bytes()[:100])
    assert Network("AutoModel", spec).config["num_hidden_layers"] == 1
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_text("a file, so that nothing can be kept")
    assert Network("AutoModel", spec).config["num_hidden_layers"] == 1


def test_a_later_start_does_not_import_transformers(tiny_profile, tmp_path):
    script = """import factspan, sys
factspan.add_snapshot("index", "a.txt", date="2020", world=True, profile=sys.argv[1], replace=True)
engine = factspan.open("index")
engine.ask("who is it"), engine.parts.verbalizer
print("transformers" in sys.modules)"""
    (tmp_path / "a.txt").write_text("It is the mayor.")
    runs = [subprocess.check_output([sys.executable, "-c", script, tiny_profile], cwd=tmp_path) for _ in "12"]
    assert runs[1].strip() == b"False"


@pytest.mark.real
@pytest.mark.parametrize(
    ("part", "architecture"),
    [
        ("duration", "AutoModel"),
        ("passage_reranker", "AutoModelForSequenceClassification"),
        ("reader", "AutoModelForQuestionAnswering"),
    ],
)
def test_the_published_encoders_with_our_weights(float32, part, architecture):
    assert_same_outputs(architecture, getattr(profiles.load(), part), ["Who is it?", "It is Zoë, of Łódź."])


@pytest.mark.real
@pytest.mark.parametrize("beams", [1, 4])
def test_the_published_t5_as_rows_drop_out(float32, beams):
    spec = profiles.load().verbalizer
    ours, theirs = (Network("AutoModelForSeq2SeqLM", spec, hooks=hooks) for hooks in (False, True))
    prompts = ["Is ice cold?", "Translate to German: The house is small and very old.", "Name a colour."]
    found = assert_same_search(ours, theirs, prompts, beams, [0])
    assert len({len(paths[0].tokens) for paths in found}) > 1


@pytest.mark.real
@pytest.mark.parametrize("part", ["encoder", "reader", "verbalizer"])
def test_tokens_are_transformers_own(part):
    from factspan.models.checkpoint import describe, pretrained
    from factspan.models.tokenizer import Tokenizer

    spec = getattr(profiles.load(), part)
    ours, theirs = Tokenizer(describe(spec).vocabulary), pretrained("AutoTokenizer", spec)
    texts = ["  Zoë's café , isn't it ? ", "a </s> b [SEP] <mask>", "東京 ① 1,000.5\tkm²", "x " * 40]
    expected = theirs(texts, truncation=True, max_length=30, split_special_tokens=True).input_ids
    assert [encoding.ids for encoding in ours.encode(texts, 30)] == expected
    if part == "verbalizer":
        written = theirs.batch_decode(expected, skip_special_tokens=True)
        assert list(map(ours.decode, expected)) == list(map(str.strip, written))
