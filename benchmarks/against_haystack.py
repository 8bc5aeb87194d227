"""factspan beside an expertly set-up Haystack on the Factbook, one after the other on the same machine.

    python benchmarks/against_haystack.py FACTBOOK_DIR PEER_PYTHON PEER_SCRIPT [--split dev]

Both sides leave model loading out of their times. Run nothing else meanwhile.
"""

import argparse
import json
import subprocess
import tempfile
import time
from datetime import date
from pathlib import Path

import factspan
from factspan import profiles
from factspan.cli.display import table
from factspan.data.questions import read_questions
from factspan.eval.outcomes import scored
from factspan.eval.questions import summarise
from factspan.models.encoder import MeanEncoder


def ours(questions: Path, corpora: list[Path]) -> dict[str, float]:
    encoder = MeanEncoder(profiles.load().encoder)
    with tempfile.TemporaryDirectory() as index:
        start = time.perf_counter()
        for corpus in corpora:
            factspan.add_snapshot(index, corpus, date=corpus.stem, world=True, encoder=encoder)
        seconds = time.perf_counter() - start
        labelled = read_questions(questions, date.today(), labelled=True)
        engine = factspan.open(index)
        engine.ask(labelled[0], sentence=False)  # loads the models
        start = time.perf_counter()
        answers = engine.ask_many(labelled, sentence=False)
        rate = len(answers) / (time.perf_counter() - start)
    figures = {name: figure.value for name, figure in summarise(list(map(scored, answers))).items()}
    return {**figures, "questions_per_s": rate, "index_s": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("factbook", type=Path)
    parser.add_argument("peer_python")
    parser.add_argument("peer_script")
    parser.add_argument("--split", default="test")
    args = parser.parse_args()
    questions = args.factbook / f"questions.{args.split}.jsonl"
    corpora = sorted(args.factbook.glob("????-??-??.jsonl"))

    expert = [args.peer_python, args.peer_script, questions, *corpora, "--newest-only", "--rerank", "1"]
    peer = json.loads(subprocess.check_output(expert, text=True).splitlines()[-1])
    own = ours(questions, corpora)
    ratios = {
        "questions_per_s": own["questions_per_s"] / peer["questions_per_s"],
        "index_s": peer["index_s"] / own["index_s"],
    }
    rows = [
        (name, peer[name], round(own[name], 3), f"{ratios[name]:.2f}x" if name in ratios else "")
        for name in ("em", "stale_rate", "ece", *ratios)
    ]
    print(table([("", "Haystack", "factspan", "speed-up"), *rows]))


if __name__ == "__main__":
    main()
