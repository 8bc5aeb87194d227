import json
import random
from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

import factspan
from factspan import profiles
from factspan.dates import When
from factspan.eval import verbalizer as evaluation
from factspan.generation.casing import as_evidence_writes, cased, respelled
from factspan.generation.english import tidied
from factspan.generation.facts import Fact, filled, is_grounded, plain_sentence, sentence
from factspan.generation.faithful import is_faithful
from factspan.generation.statements import by_rule
from factspan.generation.verbalizer import T5Verbalizer, source
from factspan.training.patterns import PATTERNS, Stated, invented, matched

TODAY = date(2021, 2, 20)
MAYOR = Fact("who is the mayor", "Ann Old", TODAY, When(date(2017, 3, 9)), "Ashby", "She won 1,200 votes.")


def test_the_model_is_told_the_evidences_date():
    assert source(MAYOR, "who") == "Known March 2017, 4 years ago. Q: who A: Ann Old Say:"


@pytest.mark.parametrize(
    ("question", "statement", "faithful"),
    [
        ("who is the current mayor of ashby", "@ is the mayor of Ashby", True),
        ("what is the current account balance", "The account balance is @", False),
        ("what year did cars 2 come out", "Cars 2 came out in @", True),
        ("what year did cars 2 come out", "Cars 3 came out in @", False),
        ("what year did cars 2 come out", "Cars 2 comes out in @", False),
        ("who is the mayor of ashby", "@ is the mayor of Athens", False),
        ("who is the mayor of ashby", "@ was the mayor of Ashby", False),
        ("who is the deputy mayor of ashby", "@ is the mayor of Ashby", False),
        ("who is the father of john", "John is the father of @", False),
        ("who did not win", "@ won", False),
        ("who won", "@ won in 2019", False),
        ("who did spain beat", "Spain beat @", True),
        ("who did spain beat", "@ beat Spain", False),
        ("who beat spain", "Spain beat @", False),
        ("when did spain beat italy", "Italy beat Spain in @", False),
        ("who was killed by ann", "@ killed Ann", False),
        ("who killed ann", "@ was killed by Ann", False),
        ("where did ann fly from", "Ann flew to @", False),
        ("how many women live in ashby", "@ women live in Ashby", True),
        ("how many women live in ashby", "@ live in Ashby", False),
        ("the wend flows into which sea", "The Wend flows into @", True),
        ("which of the towns won", "@ of the towns won", False),
        ("which cloud provider do we use", "We use @", True),
        ("ann starred in what television show in 1982", "Ann starred in @ in 1982", True),
        ("population of ashby", "The population of Ashby is @", True),
    ],
)
def test_a_statement_must_mean_what_was_asked(question, statement, faithful):
    assert is_faithful(statement, question) is faithful


@pytest.mark.parametrize(
    ("question", "present", "past"),
    [
        ("who is the mayor", "@ is the mayor", "@ was the mayor"),
        ("who leads ashby", "@ leads Ashby", "@ led Ashby"),
        ("who does ann work for", "Ann works for @", "Ann worked for @"),
        ("how many people live here", "@ people live here", "@ people lived here"),
        ("mayor of ashby", "@ is the mayor of Ashby", "@ was the mayor of Ashby"),
    ],
)
def test_the_tense_is_checked(question, present, past):
    verdicts = [is_faithful(text, question, past=old) for text in (present, past) for old in (False, True)]
    assert verdicts == [True, False, False, True]


@pytest.mark.parametrize(
    ("text", "grounded"),
    [
        ("Currently, Ann Old runs Ashby with 1,200 votes, as of 9 March 2017.", True),
        ("As of 2017 the mayor was Ann Old.", True),
        ("The mayor is Ann.", False),
        ("The mayor is Ann Older.", False),
        ("Ann Old is the mayor of Athens.", False),
        ("Ann Old is the mayor of athens.", False),
        ("Turkey has Ann Old as mayor.", False),
        ("Ann Old won 200 votes.", False),
        ("Ann Old is the third mayor.", False),
        ("Ann Old is the mayor as of April 2017.", False),
        ("Ann Old is the mayor as of February 2021.", False),
        ("Ann Old has been mayor since 1999.", False),
        ("Ann Old has been mayor since May.", False),
    ],
)
def test_a_sentence_claims_nothing_from_elsewhere(text, grounded):
    assert is_grounded(text, MAYOR) is grounded


def test_a_users_verbalizer_is_checked_too(town):
    class Fanciful:
        def sentences(self, facts):
            return [f"{fact.answer}, as Zeus foretold in 1066." for fact in facts]

    engine = factspan.open(town, verbalizer=Fanciful())
    answers = engine.ask_many(["who is the mayor of ashby", "what is the river of ashby"], "2021-12-01")
    assert [answer.sentence for answer in answers] == [
        "The mayor of Ashby is Ned New, as of June 2021.",
        "The river of Ashby is Wend.",
    ]


@given(st.text(min_size=1), st.text(min_size=1).map(str.strip).filter(bool), st.text())
def test_any_text_gets_a_plain_sentence_that_holds_the_answer(question, answer, passage):
    fact = replace(MAYOR, question=question, answer=answer, title=passage[:9], passage=passage)
    assert answer in plain_sentence(fact)
    assert not is_faithful("Zeus is @", tidied(question))


@pytest.mark.parametrize(
    ("question", "title", "passage", "expected"),
    [
        ("what is the capital of chad", "Chad", "Capital. The Capital Region", "what is the capital of Chad"),
        ("who sings let it be", "Let It Be (song)", "", "who sings Let It Be"),
        ("who won the world cup", "", "France won the World Cup.", "who won the World Cup"),
        ("how long is annual leave", "Annual leave", "Annual leave is long.", "how long is annual leave"),
        ("who reads hr@acme.com", "", "", "who reads hr@acme.com"),
        ("how old is biden", "", "President Joe BIDEN", "how old is Biden"),
        ("Who runs NASA in the us or the uk", "", "", "who runs NASA in the US or the UK"),
    ],
)
def test_capitals_are_restored(question, title, passage, expected):
    assert cased(question, title, passage, {"uk": "UK"}) == expected


def test_the_models_spelling_and_capitals_are_mended():
    assert respelled("@ led Sknderbeu in Athens", "who led Skënderbeu") == "@ led Skënderbeu in Athens"
    assert as_evidence_writes("The Night Porter is @", "the night porter", "a night porter") == (
        "The night porter is @"
    )


def test_a_question_is_tidied():
    assert tidied("From 2003 to 2004, which team won?") == "which team won from 2003 to 2004"
    assert tidied("Please tell me who's the mayor?") == "who is the mayor"
    assert tidied("how many days of leave do I get in my first year") == (
        "how many days of leave do you get in your first year"
    )
    assert tidied("who sings do i wanna know") == "who sings do i wanna know"


def test_an_answer_goes_in_without_doubled_words():
    assert filled("It began in @", "during the war") == "It began during the war"
    assert filled("Staff get @ days off", "25 days") == "Staff get 25 days off"
    assert filled("It flows into the @", "the sea") == "It flows into the sea"
    opening = [replace(MAYOR, answer=answer) for answer in ("the council", "eBay")]
    assert [sentence(f"{fact.answer} was the owner", fact) for fact in opening] == [
        "As of March 2017, the council was the owner.",
        "eBay was the owner as of March 2017.",
    ]


def test_the_rule_turns_around_only_what_it_safely_can():
    assert by_rule("Who is the mayor of Ashby?", "Ann", past=True) == "The mayor of Ashby was Ann"
    assert by_rule("who is the mayor married to", "Bo") == 'The answer to "who is the mayor married to" is Bo'


def test_a_model_that_writes_nonsense_gives_way_to_the_rule(tiny_profile):
    known = [None, When(date(2021, 2, 1)), When.of(2020, 9), When.of(2017)]
    facts = [Fact("who is the mayor", "Żaneta @ Ł", TODAY, when) for when in known]
    assert T5Verbalizer(profiles.load(tiny_profile).verbalizer).sentences(facts) == [
        "The mayor is Żaneta @ Ł.",
        "The mayor is Żaneta @ Ł, as of 1 February 2021.",
        "The mayor is Żaneta @ Ł, as of September 2020.",
        "The mayor was Żaneta @ Ł as of 2017.",
    ]


def test_every_pattern_can_pass_the_check_and_fits_real_questions():
    examples = list(invented(["Ashby"], 4, random.Random(0)))
    good = [is_faithful(e.statement, tidied(e.question), e.answer) for e in examples]
    assert all(any(good[i :: len(PATTERNS)]) for i in range(len(PATTERNS)))
    real = [Stated("when did the berlin wall fall", answer, "") for answer in ("9 November 1989", "at last")]
    assert [example.statement for example in matched(real)] == ["The berlin wall fell on @"]


def test_the_evaluation_runs_on_public_data(run, data_folder, tiny_profile, tmp_path, monkeypatch):
    rows = evaluation.answering_naturally
    monkeypatch.setattr(evaluation, "answering_naturally", lambda data, split: rows(data, split)[:4])
    monkeypatch.setattr(evaluation, "_PER_SET", 2)
    options = ["--profile", tiny_profile, "--bertscore", "none", "--split", "dev", "--shifted", 1]
    assert run("eval", "generation", "--data", data_folder, "--out", tmp_path, *options)[0] == 0
    report = json.loads((tmp_path / "report.json").read_text())
    # The random model fails every check, so its sentences are the rule's.
    assert report["check"]["all"]["greedy"]["value"] == report["tense"]["as shipped"]["right %"]["value"] == 0
    assert report["answering_naturally p-values"]["verbalizer / rule"]["BLEU"] == 1


@pytest.mark.real
def test_the_shipped_verbalizer():
    minister = Fact("who is the prime minister of the uk", "Boris Johnson", TODAY, When.of(2020, 12))
    facts = [
        minister,
        replace(minister, answer="Theresa May", known=When.of(2017, 3)),
        Fact("when did the united states buy alaska", "30 March 1867", TODAY),
    ]
    assert T5Verbalizer(profiles.load().verbalizer).sentences(facts) == [
        "Boris Johnson is the prime minister of the UK, as of December 2020.",
        "Theresa May was the prime minister of the UK as of March 2017.",
        "The United States bought Alaska on 30 March 1867.",
    ]
