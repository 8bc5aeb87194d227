import pytest

import factspan
from factspan import FactspanError
from factspan.data.benchmarks import BENCHMARKS
from factspan.data.natural_questions import free_gold_passages


@pytest.mark.parametrize("name", BENCHMARKS)
def test_each_loader_gives_disjoint_splits_of_askable_questions(name, data_folder):
    dev, test = (factspan.load_dataset(name, split, data_folder) for split in ("dev", "test"))
    asked = [set(split["questions"]["question"]) for split in (dev, test)]
    assert all(len(questions) > 50 for questions in asked)
    assert len(asked[0] & asked[1]) <= 0.01 * len(asked[1])
    assert all(0 < len(question) <= 1000 for question in asked[1])
    assert bool(len(test["corpus"])) == (name != "nq_open")


@pytest.mark.parametrize("name", ["nq_gold", "nq_open"])
def test_no_test_question_was_learnt(name, data):
    learnt = {
        gold.question.text for use in ("reader", "calibrator") for gold in free_gold_passages(data, use)
    }
    assert not learnt & {question.text for question in BENCHMARKS[name](data, "test").questions}


@pytest.mark.parametrize(
    "content",
    [
        'question,as_of,answers\n"Who, then?",2021-02-20,Ann | Bo\n',
        "Quiz for 2021\n\nQuestion;As of;Answers;;\n;;;;\nWho, then?;20.02.2021;['Ann', 'Bo'];;\r\n",
        'sep=\t\n QUESTION \tas_of\tanswer\nWho, then?\t2/20/2021\t"[""Ann"", ""Bo""]"',
    ],
)
def test_a_table_as_people_save_it(content, tmp_path):
    (tmp_path / "q.CSV").write_text(content)
    [row] = factspan.load_dataset(tmp_path / "q.CSV")["questions"]
    assert (row["question"], row["as_of"], row["answers"]) == ("Who, then?", "2021-02-20", ["Ann", "Bo"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("question,answers\nWho, then?,Ann\n", "line 2: the row has more cells"),
        ('question,answers\n"Who,Ann\nWhat,Bo\n', "quotation marks"),
        ("query,answers\nWho,Ann\n", '"question" column'),
        ("question,answers,Answers\nWho,Ann,Bo\n", "same name"),
    ],
)
def test_an_ambiguous_table_is_refused(content, cause, tmp_path):
    (tmp_path / "q.csv").write_text(content)
    with pytest.raises(FactspanError, match=cause):
        factspan.load_dataset(tmp_path / "q.csv")
