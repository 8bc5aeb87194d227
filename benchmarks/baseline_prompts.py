"""Chooses, on the dev split, the prompt of the verbalizer's untrained baseline: baseline_prompts.py DATA"""

import sys
from datetime import date
from pathlib import Path

from factspan import profiles
from factspan.data.pack import DataPack
from factspan.data.sentences import answering_naturally, untokenised
from factspan.eval.text_metrics import bleu
from factspan.eval.verbalizer import BASELINES, TASK, prompted, tokenised
from factspan.generation.facts import Fact

PROMPTS = [
    TASK + "Write a full sentence that answers the question.",
    "Combine the question and the answer into one statement.\n" + TASK + "Statement:",
    "Convert this question and answer into a sentence: {question} {answer}",
    'Answer "{question}" in a complete sentence, given that the answer is "{answer}".',
    *BASELINES.values(),
]

rows = answering_naturally(DataPack(Path(sys.argv[1])), "dev")[:120]
facts = [Fact(untokenised(question), untokenised(answer), date.today()) for question, answer, _ in rows]
for prompt in PROMPTS:
    outputs = map(tokenised, prompted(profiles.load().closed_book, prompt, facts))
    print(f"{bleu(list(outputs), [tokenised(row[2]) for row in rows]).value:5.1f} {prompt!r}", flush=True)
