"""Public QA data sets as labelled questions, each with its own corpus where it has one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factspan import dates
from factspan.data import timelines
from factspan.data.documents import Document
from factspan.data.natural_questions import efficientqa, free_gold_passages, gold_passages
from factspan.data.pack import DataPack
from factspan.data.questions import Question, read_questions
from factspan.data.situatedqa import WIKIPEDIA_2018, WIKIPEDIA_2021, overlap_key, situated
from factspan.errors import choice
from factspan.text import clean, one_line

if TYPE_CHECKING:
    import datasets


@dataclass(frozen=True)
class Benchmark:
    questions: list[Question]
    corpus: dict[date, list[Document]] = field(default_factory=dict)
    """Its snapshots."""


def wikipedia_2018(data: DataPack) -> dict[date, list[Document]]:
    """The passages that answer Natural Questions: a small stand-in for the 2018 snapshot."""
    return {WIKIPEDIA_2018: [Document(gold.title, gold.title, gold.text) for gold in gold_passages(data)]}


def situatedqa_rows(data: DataPack, split: str) -> Iterator[tuple[dict[str, Any], Question]]:
    """Each row of the temporal task, asked in 2021 about the row's date."""
    changed = {row.question: row.changed for row in situated(data, split)}
    for row in data.json_lines(f"situatedqa/qa_data/temp.{split}.jsonl"):
        stale = tuple(answer for answer in row["any_answer"] if answer not in row["answer"])
        text = one_line(f"{row['question']} as of {row['date']}")
        yield row, Question(text, WIKIPEDIA_2021, tuple(row["answer"]), stale, changed.get(row["question"]))


def _situatedqa(data: DataPack, split: str) -> Benchmark:
    return Benchmark([question for _, question in situatedqa_rows(data, split)], wikipedia_2018(data))


def _nq_gold(data: DataPack, split: str) -> Benchmark:
    """Test is SituatedQA's test questions with their 2018 answers. Dev is what the calibrator learns from."""
    tested = {overlap_key(row.question) for row in situated(data, "test")}
    golds = [gold for gold in gold_passages(data) if overlap_key(gold.question.text) in tested]
    chosen = golds if split == "test" else free_gold_passages(data, "calibrator")
    return Benchmark([gold.question for gold in chosen], wikipedia_2018(data))


def _nq_open(data: DataPack, split: str) -> Benchmark:
    """Test is NQ-open dev, less the questions that any shipped weight learnt from. Dev is EfficientQA."""
    if split == "dev":
        return Benchmark(efficientqa(data, WIKIPEDIA_2018))
    learnt = {
        g.question.text for g in free_gold_passages(data, "reader") + free_gold_passages(data, "calibrator")
    }
    rows = data.json_lines("nq_open/NQ-open.dev.jsonl")
    return Benchmark(
        [
            Question(r["question"], WIKIPEDIA_2018, tuple(r["answer"]))
            for r in rows
            if r["question"] not in learnt
        ]
    )


def _timeqa(data: DataPack, split: str) -> Benchmark:
    collected = date(2021, 8, 1)
    questions, documents = [], []
    for subject, record in timelines.timeqa_records(data, split):
        documents.append(Document(subject, subject, "\n\n".join(record["paras"])))
        for text, answers in record["questions"]:
            questions.append(
                Question(one_line(text), collected, tuple(a["answer"] for a in answers if a["answer"]))
            )
    return Benchmark(questions, {collected: documents})


def _clark(data: DataPack, split: str) -> Benchmark:
    """Each open question is asked halfway through the time for which the news knew its answer."""
    histories = defaultdict(list)
    for row in timelines.clark_rows(data, split):
        start, end = (row[f"Known {edge} timestamp"][:10] for edge in ("start", "end"))
        if start:
            known = date.fromisoformat(start), date.fromisoformat(end) if end else timelines.CLARK_COLLECTED
            histories[row["Question"]].append((*known, row["Answer"]))
    questions = []
    for text, history in histories.items():
        for day in sorted({start + (end - start) / 2 for start, end, _ in history if start < end}):
            holding = tuple(answer for start, end, answer in history if start <= day < end)
            stale = tuple(answer for _, end, answer in history if end <= day and answer not in holding)
            questions.append(Question(text, day, holding, stale, bool(stale)))
    documents = [
        Document(row["selected_link"], "", one_line(row["span"]), _american(row["source_date"]))
        for row in data.csv("clark_news/property_to_results.csv")
        if row["span"].strip()
    ]
    return Benchmark(questions, {timelines.CLARK_COLLECTED: documents})


def _american(text: str) -> dates.When:
    return dates.parse(datetime.strptime(text, "%m/%d/%Y") if text.count("/") == 2 else text)


def _realtimeqa(data: DataPack, split: str) -> Benchmark:
    """The first two weeks are dev. The choices are not shown; articles without a date are left out."""
    weeks = sorted(name for name in data.addresses if re.fullmatch(r"realtimeqa/\d+_qa.jsonl.gz", name))
    questions, documents = [], {}
    for name in weeks[:2] if split == "dev" else weeks[2:]:
        day = dates.clock(Path(name).name[:8])
        for row in data.json_lines(name):
            answers = tuple(row["choices"][int(i)].strip('\u201c\u201d"') for i in row["answer"])
            questions.append(Question(one_line(row["question_sentence"]), day, answers))
        for row in data.json_lines(name.replace("_qa", "_gcs")):
            for page in row["search_result"]:
                if page.get("text") and page.get("publish_date"):
                    published = dates.parse(page["publish_date"])
                    documents[page["url"]] = Document(
                        page["url"], one_line(page["title"]), clean(page["text"]), published
                    )
    return Benchmark(questions, {questions[-1].as_of: list(documents.values())})


BENCHMARKS: dict[str, Callable[[DataPack, str], Benchmark]] = {
    "situatedqa": _situatedqa,
    "nq_gold": _nq_gold,
    "nq_open": _nq_open,
    "timeqa": _timeqa,
    "clark": _clark,
    "realtimeqa": _realtimeqa,
}


def load_dataset(
    name: str | Path, split: str = "test", data: str | Path | None = None
) -> datasets.DatasetDict:
    """A public data set by name, or a file of labelled questions, as `questions` and `corpus`.

    The rows are those that `ask_many` and `index add` take.
    """
    import datasets

    if name in BENCHMARKS:
        pack = DataPack(None if data is None else Path(data))
        benchmark = BENCHMARKS[str(name)](pack, choice("split", split, ("test", "dev")))
    else:
        benchmark = Benchmark(read_questions(Path(name), date.today(), labelled=True))
    questions = [
        {
            "question": q.text,
            "as_of": str(q.as_of),
            "answers": q.answers,
            "stale_answers": q.stale_answers,
            "changed": q.changed,
        }
        for q in benchmark.questions
    ]
    corpus = [
        {"id": d.key, "title": d.title, "text": d.text, "date": d.date.isoformat() if d.date else str(day)}
        for day, documents in benchmark.corpus.items()
        for d in documents
    ]
    return datasets.DatasetDict(
        questions=datasets.Dataset.from_list(questions), corpus=datasets.Dataset.from_list(corpus)
    )
