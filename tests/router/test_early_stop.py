"""Once a passage is clear, the models are spared those that could change nothing."""

import pytest

import factspan
from fakes import CopulaReader, overlap

MAYOR = "who is the mayor of ashby"
NEAR = [{"id": f"n{n}", "text": "Mayor, Ashby" + "!" * n, "date": "2021"} for n in (1, 2)]
FILLER = [{"id": f"f{n}", "text": f"The Ashby lane{n} house{n} door{n} is shut."} for n in range(8)]


class Reranker:
    def __init__(self):
        self.seen = []

    def scores(self, questions, passages):
        self.seen += passages
        return [
            2.5 * (" is " in text) + 5 * overlap(q, text) for q, text in zip(questions, passages, strict=True)
        ]


class Reader(CopulaReader):
    def read(self, questions, passages):
        self.seen += [text for _, text in passages]
        return super().read(questions, passages)


@pytest.fixture
def ask(add, fake_profile, tmp_path):
    """The answer, and the passages reranked and read. It must be the answer that reading on would give."""
    (tmp_path / "all.toml").write_text(f'extends = "{fake_profile}"\n[retrieval]\nclear = inf\n')

    def ask(question):
        answers = []
        for profile in (tmp_path / "all.toml", fake_profile):
            parts = {"passage_reranker": Reranker(), "reader": Reader()}
            answers.append(factspan.open(add.index, profile=profile, **parts).ask(question, "2022"))
        assert (answers[0].answer, answers[0].evidence) == (answers[1].answer, answers[1].evidence)
        return answers[1], parts["passage_reranker"].seen, parts["reader"].seen

    return ask


def mayor(name, more="", **fields):
    return {"id": "mayor", "text": f"The mayor of Ashby is {name}. {more}".strip(), **fields}


def test_a_clear_passage_spares_the_far_ones(add, ask):
    add([mayor("Ann Old"), *FILLER], "2021")
    answer, reranked, read = ask(MAYOR)
    assert (answer.answer, len(reranked), read) == ("Ann Old", 3, ["The mayor of Ashby is Ann Old."])


@pytest.mark.parametrize("question", ["who is the baker of ashby", "who was the mayor of ashby in 2021"])
def test_without_one_or_with_a_year_all_are_reranked(add, ask, question):
    add([mayor("Ann Old"), *FILLER], "2021")
    assert len(set(ask(question)[1])) == 9


@pytest.mark.parametrize(("now", "answers"), [("Ann Old", ["Ann Old"]), ("Ned New", ["Ned New", "Ann Old"])])
def test_an_earlier_version_is_read_only_if_the_answer_has_changed(add, ask, now, answers):
    add([mayor("Ann Old")], "2018")
    add([mayor(now, "Call first.")], "2021")
    assert [candidate.answer for candidate in ask(MAYOR)[0].candidates] == answers


def test_news_of_a_change_is_found_behind_nearer_passages(add, ask):
    news = "The new mayor of little Ashby after last night's long count is Ned New."
    add([*NEAR, mayor("Ann Old", date="2018"), {"id": "news", "text": news, "date": "2020-06"}], "2021")
    answer, reranked, _ = ask(MAYOR)
    assert (answer.answer, reranked[3:]) == ("Ned New", [news])


def test_a_stated_start_of_the_same_date_is_found_behind_nearer_passages(add, ask):
    news = "The new mayor of little Ashby after last night's long count is Ned New, since May 2020."
    add([*NEAR, mayor("Ann Old"), {"text": news}, *FILLER], "2021")
    answer, reranked, _ = ask(MAYOR)
    assert (answer.answer, reranked[3:]) == ("Ned New", [news])


def test_among_many_good_passages_all_are_reranked(add, ask):
    add([*({"text": f"The mayor of Ashby is {name}."} for name in ("Al", "Bo", "Cy")), *FILLER], "2021")
    assert len(ask(MAYOR)[1]) == 11
