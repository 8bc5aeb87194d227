from datetime import date

import pytest

import factspan
from factspan.data.questions import Question
from factspan.router.reading import read

TODAY = date(2021, 6, 15)
MAYOR = "who was the mayor of ashby"


@pytest.mark.parametrize(
    ("text", "plain", "target"),
    [
        ("Who was mayor in 2015?", "Who was mayor?", "2015"),
        ("As of March 3, 2019, who was mayor", "who was mayor", "2019-03-03"),
        ("who was mayor in march 2017 in ashby", "who was mayor in ashby", "2017-03"),
        ("who was mayor last year", "who was mayor", "2020"),
        ("who was mayor last month?", "who was mayor?", "2021-05"),
        ("who was mayor two years ago", "who was mayor", "2019-06-15"),
        ("what was the price yesterday", "what was the price", "2021-06-14"),
        ("What were the sales for last year?", "What were the sales?", "2020"),
        ("who won last year's cup", "who won the cup", "2020"),
        ("who was mayor in March of 2019", "who was mayor", "2019-03"),
        ("who was mayor as of 2019-03", "who was mayor", "2019-03"),
        ("who was mayor in early 2019", "who was mayor", "2019"),
        ("who is mayor this year", "who is mayor", "2021-06-15"),
        ("who won in 2002 as of 2019", "who won in 2002", "2019"),
    ],
)
def test_a_date_in_the_question_is_its_target(text, plain, target):
    reading = read(Question(text, TODAY))
    assert (reading.plain, reading.target.isoformat()) == (plain, target)


@pytest.mark.parametrize(
    "text",
    [
        *["who won the 2018 World Cup", "who scored in 2018 world cup final", "who wrote 1984", "in 2015"],
        *[
            "who is the main character in 1984",
            "who ruled in the last year of the war",
            "who has led since last year",
            "who was mayor in 2015 and 2016",
            "who is head of the firm founded in 1998",
        ],
        *["what happened on 31 June 2019", "was it warmer in 2015 or in 2016 or in 2017"],
    ],
)
def test_a_year_that_names_a_thing_is_not_a_clock(text):
    assert read(Question(text, TODAY)).target is None


def test_relative_dates_follow_as_of_and_are_written_out():
    assert read(Question("who won last year", date(1999, 1, 1))).dated == "who won in 1998"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Is Ann the mayor?", "yes/no"),
        ("how do I claim expenses", "how-to"),
        ("Why did Ann leave", "why"),
        ("list all the mayors", "list"),
        ("is the mayor Ann or Ned", None),
        ("can you tell me who the mayor is", None),
        ("Do you know the capital of Peru?", None),
        ("will smith first film", None),
        ("how many mayors are there", None),
    ],
)
def test_kinds_that_no_span_answers(text, kind):
    assert read(Question(text, TODAY)).open_ended == kind


def test_such_a_question_gets_the_current_passage_and_no_fragment(town):
    answer = factspan.open(town, policy="never").ask("Is the mayor of Ashby kind?", "2022")
    assert (answer.answer, answer.abstained, answer.candidates) == (None, True, ())
    assert "yes/no" in answer.reason
    assert (
        answer.sentence
        == 'I don\'t know. The closest passage, from 1 June 2021, says: "The mayor of Ashby is Ned New."'
    )


def test_a_question_about_the_past_is_answered_from_the_version_of_that_time(town):
    engine = factspan.open(town)
    asked = [f"{MAYOR} in 2018", f"{MAYOR} in 2016", f"{MAYOR} last year", f"{MAYOR} in 2030"]
    then, before, recent, future = engine.ask_many(asked, "2022-03-01")
    assert [a.answer for a in (then, before, recent, future)] == ["Ann Old", "Ann Old", "Ned New", "Ned New"]
    assert then.confidence > 0.8 > before.confidence > future.confidence
    assert engine.ask(f"{MAYOR} in 2021", "2019").answer == "Ann Old"  # the clock still holds


def test_later_documents_tell_of_the_past_and_a_later_start_loses(add):
    rows = [
        {"text": "The mayor of Ashby was Eve Early from 2001 to 2009."},
        {"text": "The mayor of Ashby is Ned New, since 2015."},
    ]
    add(rows, "2021")
    engine = factspan.open(add.index)
    answers = [engine.ask(f"{MAYOR} in {year}", "2022") for year in (2005, 2017, 1990)]
    assert [(a.answer, a.abstained) for a in answers[:2]] == [("Eve Early", False), ("Ned New", False)]
    assert answers[2].abstained and answers[2].confidence == 0


def test_a_timeline_merges_dates_into_periods(add):
    for year, name in [
        (2015, "Ann"),
        (2016, "Ann"),
        (2018, "Ned"),
        (2019, None),
        (2020, "Ann"),
        (2024, "Zed"),
    ]:
        add([{"id": 1, "text": f"The mayor of Ashby is {name}." if name else "Closed."}], f"{year}-01-01")
    periods = factspan.open(add.index).timeline("who is the mayor of ashby", "2022")
    assert [(p.start.year, p.end and p.end.year, p.answer.abstained or p.answer.answer) for p in periods] == [
        (2015, 2018, "Ann"),
        (2018, 2019, "Ned"),
        (2019, 2020, True),
        (2020, None, "Ann"),
    ]


def test_a_timeline_follows_the_documents_own_dates(run, add):
    news = {"2019-02-03": "Ann", "2020-07-08": "Ned"}
    add([{"text": f"The mayor of Ashby is {name}.", "date": day} for day, name in news.items()], "2021")
    out = run("timeline", "who is the mayor of ashby", "--index", add.index)[1]
    assert [line.split()[:2] for line in out.splitlines()[1:]] == [
        ["2019-02-03", "2020-07-08"],
        ["2020-07-08", "Ned"],
    ]


def mayor(name):
    return [{"id": "mayor", "text": f"The mayor of Ashby is {name}."}]


@pytest.mark.parametrize("later", ["Ned", "Ned. The hall was built in 2020"])
def test_the_version_in_force_beats_a_nearer_one_written_afterwards(add, later):
    add(mayor("Ann"), "2018-01-01")
    add(mayor(later), "2021-06-01")
    answer = factspan.open(add.index).ask(f"{MAYOR} in 2020", "2022")
    assert (answer.answer, answer.abstained) == ("Ann", False)


def test_an_ended_term_does_not_answer_a_question_about_now(add):
    ended = {"text": "The mayor of Ashby was Ann from 2010 to 2016.", "date": "2021-01-01"}
    add([ended, {"text": "The mayor of Ashby is Ned.", "date": "2020-06-01"}], "2021-01-01")
    assert factspan.open(add.index).ask("who is the mayor of ashby", "2021-01-02").answer == "Ned"


def test_an_answer_that_comes_back_is_new_again(add):
    for year, name in [(2018, "Ann"), (2020, "Ned"), (2022, "Ann")]:
        add(mayor(name), source=f"export-{year}-01-01.jsonl")
    answer = factspan.open(add.index).ask("who is the mayor of ashby", "2022-01-02")
    assert (answer.answer, answer.evidence.date.isoformat()) == ("Ann", "2022-01-01")


def test_a_story_of_long_ago_does_not_answer_a_question_about_now(add):
    add(
        [{"text": "In 1990 the mayor of Ashby was Ann Old."}, {"text": "In 1990 the river was Wend."}],
        "2021-06-01",
    )
    engine = factspan.open(add.index)
    now, then, lasting = engine.ask_many(
        ["who is the mayor of ashby", "who was the mayor of ashby", "what is the river"], "2021-06-01"
    )
    assert (now.answer, now.abstained) == ("Ann Old", True)
    assert not then.abstained
    assert not lasting.abstained
