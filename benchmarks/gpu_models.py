"""Time the paper profile's models on a card, with random weights of the real shapes.

    python benchmarks/gpu_models.py            21M passages: 16 GB of RAM, and 70 GB on the card
    python benchmarks/gpu_models.py --tiny

It needs no FAISS, XGBoost or network. `--tiny` shrinks everything, which
tries this script without a card and measures nothing. The reference is transformers in float32, padded as
DPR's scripts pad, with `generate` and a flat search in torch (in float16, as float32 does not fit).
"""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from gpu_search import DEVICE, SHARD, corpus, unit

sys.path.insert(0, str(Path(__file__).parents[1]))
from factspan import add_snapshot, profiles
from factspan.data.documents import Document
from factspan.indexes.sources import Listed
from factspan.indexes.vectors import Allowed
from factspan.models.encoder import DprEncoder
from factspan.qa.closed_book import T5
from factspan.qa.reader import DprReader
from factspan.retrieval.scan import Scan

WORDS = [f"w{n}" for n in range(30_000)]
TOKENS, READ = 6, 50


def text(words: int) -> str:
    return " ".join(random.choices(WORDS, k=words))


def saved(folder: Path, tiny: bool) -> profiles.Profile:
    vocabulary = {token: n for n, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])}
    width, layers, heads = (32, 1, 2) if tiny else (1024, 24, 16)
    t5 = hf.T5Config(
        d_model=width, d_ff=4 * width, num_layers=layers, num_heads=heads, decoder_start_token_id=0
    )
    dpr = hf.DPRConfig(
        **({"hidden_size": 24, "intermediate_size": 24, "num_hidden_layers": 1} if tiny else {})
    )
    towers = {"q": hf.DPRQuestionEncoder, "ctx": hf.DPRContextEncoder, "reader": hf.DPRReader}
    for name, model in {
        "t5": hf.T5ForConditionalGeneration(t5),
        **{n: m(dpr) for n, m in towers.items()},
    }.items():
        model.save_pretrained(folder / name)
        hf.BertTokenizer(vocab=vocabulary).save_pretrained(folder / name)  # with no token to end an answer
    (folder / "random.toml").write_text(
        f'extends = "paper"\n[closed_book]\nmodel = "t5"\nanswer_tokens = {TOKENS}\n'
        '[encoder]\nmodel = "ctx"\nquestion_model = "q"\n[reader]\nmodel = "reader"\n'
    )
    return profiles.load(folder / "random.toml")


@torch.inference_mode()
def seconds(work: Callable[[], object]) -> float:
    """Of a second run. Every piece of work ends by copying its result from the card."""
    work()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def plain(architecture: type, folder: Path, step: Callable, **padding: object) -> Callable[..., object]:
    model, tokenizer = (
        architecture.from_pretrained(folder).to(DEVICE),
        hf.BertTokenizer.from_pretrained(folder),
    )

    def run(texts: list[str]) -> list[torch.Tensor]:
        options = {"return_tensors": "pt", "return_token_type_ids": False, "padding": True, **padding}
        batches = (tokenizer(texts[n : n + 256], **options).to(DEVICE) for n in range(0, len(texts), 256))
        return [step(model, batch).cpu() for batch in batches]

    return run


def main(folder: Path, tiny: bool) -> None:
    profile, rows = saved(folder, tiny), 3000 if tiny else 21_015_324
    passages = [(text(2), text(random.randint(120, 180))) for _ in range(200 if tiny else 90_000)]
    questions = [text(12) for _ in range(4 if tiny else 256)]
    encoder, t5, reader = DprEncoder(profile.encoder), T5(profile.closed_book), DprReader(profile.reader)

    def first(model: Callable, batch: dict) -> torch.Tensor:
        return model(**batch)[0]

    def generate(model: hf.GenerationMixin, batch: dict) -> torch.Tensor:
        return model.generate(**batch, min_new_tokens=TOKENS, max_new_tokens=TOKENS)

    their_encoder = plain(hf.DPRContextEncoder, folder / "ctx", first, padding="max_length", max_length=256)
    their_tower = plain(hf.DPRQuestionEncoder, folder / "q", first)
    their_reader = plain(hf.DPRReader, folder / "reader", first, padding="max_length", max_length=350)
    their_t5 = plain(hf.T5ForConditionalGeneration, folder / "t5", generate)

    documents = Listed(
        "random", [Document(str(n), *passage, precut=True) for n, passage in enumerate(passages)]
    )
    options = {"date": date(2018, 12, 20), "world": True, "profile": profile, "encoder": encoder}
    stored = seconds(lambda: add_snapshot(tempfile.mkdtemp(dir=folder), documents, **options))
    some = [" ".join(passage) for passage in passages[:4096]]
    print("| | factspan | reference |\n|---|---|---|")
    rates = len(passages) / stored, len(some) / seconds(lambda: their_encoder(some))
    print("| DPR, passages a second from text to stored shard | {:,.0f} | {:,.0f} |".format(*rates))
    one = seconds(lambda: t5.answer(questions[:1])), seconds(lambda: their_t5(questions[:1]))
    print(f"| T5-large, one question, {TOKENS} tokens | {1000 * one[0]:.0f} ms | {1000 * one[1]:.0f} ms |")

    width = encoder.questions(questions[:1]).shape[1]
    scan, allowed = Scan(corpus(rows, unit(1, width), 1)[0], DEVICE), Allowed.of(np.ones(rows, bool))
    flat = [unit(min(SHARD, rows - start), width).half() for start in range(0, rows, SHARD)]
    asked, found = questions * READ, random.choices(passages, k=READ * len(questions))

    def ours() -> None:
        t5.answer(questions)
        scan.top(encoder.questions(questions), allowed, READ)
        reader.read(asked, found)

    def theirs() -> None:
        their_t5(questions)
        vectors = torch.cat(their_tower(questions)).to(DEVICE).half()
        torch.cat([(vectors @ shard.T).topk(READ).values for shard in flat], 1).topk(READ).values.cpu()
        their_reader(
            [f"{question} [SEP] {' [SEP] '.join(p)}" for question, p in zip(asked, found, strict=True)]
        )

    rates = len(questions) / seconds(ours), len(questions) / seconds(theirs)
    print("| T5, search and reader, questions a second | {:.1f} | {:.1f} |".format(*rates))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tiny", action="store_true")
    args = parser.parse_args()
    if DEVICE == "cpu" and not args.tiny:
        parser.error("there is no card; give --tiny to try the script without one")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), args.tiny)
