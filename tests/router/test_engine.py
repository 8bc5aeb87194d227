from datetime import date

import pytest

import factspan
from factspan import FactspanError
from fakes import Durations

MAYOR, RIVER, BAKER = "who is the mayor of ashby", "what is the river of ashby", "who is the baker of ashby"


def test_the_answer_follows_the_clock(town):
    rows = [{"question": MAYOR, "as_of": day} for day in ("2021-06-01", "2021-05-31", "2018-06-01")]
    answers = factspan.open(town).ask_many(rows)
    assert [a.answer for a in answers if a.as_of.year == 2018 or a is answers[0]] == ["Ned New", "Ann Old"]
    assert answers[0].sentence == "Ned New (2021-06-01)."
    assert "Ned New" not in str(answers[1].to_dict())


def test_a_fact_that_stands_only_in_an_older_snapshot_is_given_with_less_confidence(town):
    engine = factspan.open(town)
    fresh, old = engine.ask(BAKER, "2018-06-01"), engine.ask(BAKER, "2023-06-01")
    assert (old.answer, old.abstained, old.sentence) == ("Bo Bun", False, "Bo Bun (2018-06-01).")
    assert old.confidence == pytest.approx(fresh.confidence * old.lifetime.survival(1826))


@pytest.mark.parametrize(
    ("policy", "retrieved"),
    [
        ("adaptive", [True, False, True]),
        ("paper", [True, False, False]),
        ("always", [True, True, True]),
        ("never", [False, False, False]),
    ],
)
def test_policies(town, policy, retrieved):
    answers = factspan.open(town, policy=policy).ask_many(
        [MAYOR, RIVER, "how long is the river"], "2021-06-01"
    )
    assert [answer.retrieved for answer in answers] == retrieved
    assert (answers[1].answer, answers[1].sentence) == ("Wend", "Wend (lasting).")


def test_memory_from_after_the_day_is_only_ever_an_abstained_guess(town):
    durations = Durations()
    engine = factspan.open(town, policy="never", duration=durations)
    covered, before = engine.ask(MAYOR, "2018-07-01"), engine.ask(MAYOR, "2017-01-01")
    assert (covered.answer, covered.retrieved) == ("Ann Old", True)
    assert "Mia" not in str(covered.to_dict())
    assert (before.answer, before.abstained, before.candidates) == ("Mia Memory", True, ())
    assert durations.seen == [None, None]


def test_weak_evidence_abstains_and_shows_a_guess(town):
    answer = factspan.open(town).ask("who is the dentist of ashby", "2021-06-01")
    assert answer.abstained
    assert (
        answer.sentence
        == f"I don't know. My best guess, from what was last known in June 2021, is {answer.answer}."
    )


def test_a_private_index_never_asks_the_closed_book_model_and_withdraws_pages(add):
    add([{"id": 1, "text": "The mayor of Ashby is Ann Old."}], "2020-01-01")
    add([{"id": 2, "text": "Lunch is soup."}], "2021-01-01")
    engine = factspan.open(add.index, policy="never", closed_book=object())
    before, after, early = (engine.ask(MAYOR, day) for day in ("2020-06-01", "2021-06-01", "2019"))
    assert (before.answer, before.abstained) == ("Ann Old", False)
    assert after.sentence == "I don't know. The last known answer, as of January 2020, was Ann Old."
    assert (early.answer, early.abstained, early.sentence) == (None, True, "I don't know.")


def test_without_an_index_memory_answers(fake_profile):
    answer = factspan.open(profile=fake_profile).ask(MAYOR)
    assert (answer.answer, answer.retrieved, answer.evidence, answer.as_of) == (
        "Mia Memory",
        False,
        None,
        date.today(),
    )
    assert answer.candidates[0].source == "closed-book"


def test_the_real_classes_run_end_to_end_and_say_that_they_are_uncalibrated(add, tiny_profile):
    add([{"title": "Ashby", "text": "The mayor is Ann Old."}], "2020", world=True, profile=tiny_profile)
    answer = factspan.open(add.index, policy="always").ask(MAYOR, "2021")
    assert not answer.calibrated
    assert "2020-12-31" in {candidate.source for candidate in answer.candidates}


def test_mistakes(town):
    engine = factspan.open(town)
    assert engine.ask_many([]) == []
    for call, cause in [
        (lambda: engine.ask_many([MAYOR, " "]), "Question 2: The question is empty"),
        (lambda: engine.ask_many(MAYOR), "list of questions"),
        (lambda: engine.ask(None), "NoneType"),
        (lambda: factspan.open(town, raeder=object()), "raeder"),
        (lambda: factspan.open(town, profile="base"), "made with the encoder"),
    ]:
        with pytest.raises(FactspanError, match=cause):
            call()
