import string
from pathlib import Path

import pytest
from hypothesis import settings

import factspan
from factspan.data.pack import DataPack
from fakes import write_rows

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"
FAKES = {
    "closed_book": "Memory",
    "duration": "Durations",
    "encoder": "WordEncoder",
    "passage_reranker": "WordReranker",
    "reader": "CopulaReader",
    "verbalizer": "Sentences",
}


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACTSPAN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data_folder():
    if not SHARED.is_dir():
        pytest.skip("the public data sets are not beside the checkout, in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def data(data_folder):
    return DataPack(data_folder)


@pytest.fixture(scope="session")
def fake_profile(tmp_path_factory):
    path = tmp_path_factory.mktemp("profile") / "fake.toml"
    tables = "".join(f'[{name}]\nimplementation = "fakes:{part}"\n' for name, part in FAKES.items())
    path.write_text(f'extends = "base"\n{tables}[retrieval]\nsearch_margin = 1.0\n')
    return path


@pytest.fixture
def add(tmp_path, fake_profile):
    """Adds rows to the index at `add.index`, through a source file of the given name."""

    def add(rows, date=None, source="source.jsonl", **options):
        path = write_rows(tmp_path / source, rows)
        return factspan.add_snapshot(add.index, path, date=date, **{"profile": fake_profile, **options})

    add.index = tmp_path / "índex"
    return add


@pytest.fixture
def town(add):
    """A world index in which the mayor changed between 2018 and 2021, and the baker dropped out."""
    river = {"id": "river", "text": "The river of Ashby is Wend."}
    baker = {"id": "baker", "text": "The baker of Ashby is Bo Bun."}
    add([{"id": "mayor", "text": "The mayor of Ashby is Ann Old."}, river, baker], "2018-06-01", world=True)
    add([{"id": "mayor", "text": "The mayor of Ashby is Ned New."}, river], "2021-06-01")
    return add.index


@pytest.fixture(scope="session")
def tiny_profile(tmp_path_factory):
    """Random checkpoints of the real classes, with a tokenizer that spells words out."""
    import torch
    import transformers as hf

    from factspan import profiles
    from factspan.duration.predictors import new_head
    from factspan.models.adapters import Trained
    from factspan.models.network import Network

    folder = tmp_path_factory.mktemp("tiny")
    letters = string.ascii_lowercase + string.digits
    pieces = [*letters, *(f"##{c}" for c in letters), *string.punctuation, "the", "of", "is", "who", "what"]
    vocabulary = {token: i for i, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces])}
    tokenizer = hf.BertTokenizer(vocab=vocabulary, eos_token="[SEP]", model_max_length=512)
    size = {"vocab_size": len(vocabulary)}
    bert = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    t5 = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "eos_token_id": 3}
    torch.manual_seed(0)
    models = {
        "encoder": hf.BertModel(hf.BertConfig(**size, **bert)),
        "passage_reranker": hf.BertForSequenceClassification(hf.BertConfig(**size, **bert, num_labels=1)),
        "reader": hf.BertForQuestionAnswering(hf.BertConfig(**size, **bert)),
        "closed_book": hf.T5ForConditionalGeneration(hf.T5Config(**size, **t5, decoder_start_token_id=6)),
    }
    dpr = hf.DPRConfig(**size, **bert)
    towers = {"dpr-q": hf.DPRQuestionEncoder, "dpr-ctx": hf.DPRContextEncoder, "dpr-reader": hf.DPRReader}
    for name, model in (models | {name: make(dpr) for name, make in towers.items()}).items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    spec = profiles.DurationSpec(model=str(folder / "encoder"))
    head = new_head("survival", Network("AutoModel", spec))
    tensors = {f"head.{name}": tensor for name, tensor in head.state_dict().items()}
    Trained(tensors, {"model": spec.model, "head": "survival"}).save(folder / "duration.safetensors")
    (folder / "tiny.toml").write_text(
        'extends = "base"\n'
        + "".join(f'[{name}]\nmodel = "{name}"\n' for name in models)
        + '[verbalizer]\nmodel = "closed_book"\n'
        + '[duration]\nmodel = "encoder"\nweights = "duration.safetensors"\n'
    )
    (folder / "paper.toml").write_text(
        'extends = "paper"\n[closed_book]\nmodel = "closed_book"\n[verbalizer]\nmodel = "closed_book"\n'
        '[encoder]\nmodel = "dpr-ctx"\nquestion_model = "dpr-q"\n[reader]\nmodel = "dpr-reader"\n'
        '[duration]\nmodel = "encoder"\nweights = "duration.safetensors"\n'
        "[retrieval]\ncurrent = 2\n"
    )
    return folder / "tiny.toml"


@pytest.fixture(scope="session")
def tiny_paper_profile(tiny_profile):
    return tiny_profile.with_name("paper.toml")


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs the command line in this process; gives the exit status, stdout and stderr."""
    import io

    from factspan.cli.main import main

    def run(*arguments, stdin=""):
        monkeypatch.setattr("sys.argv", ["factspan", *map(str, arguments)])
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run
