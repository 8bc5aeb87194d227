from datetime import date

import pytest

from factspan import profiles
from factspan.dates import When
from factspan.generation.statements import by_rule, is_faithful
from factspan.generation.verbalizer import Fact, T5Verbalizer, prompt

TODAY = date(2021, 2, 20)


def test_the_prompt_opens_with_the_timestamp():
    fact = Fact("who leads ashby?", "Ann", TODAY, When(date(2017, 3, 1)), "Ashby", "Leads are sold here.")
    assert prompt("Today is {date}.", fact) == (
        "Today is 20 February 2021. Known 4 years ago. Q: who leads Ashby A: Ann Say:"
    )


@pytest.mark.parametrize(
    ("question", "statement", "faithful"),
    [
        ("who is the current mayor of ashby", "@ is the mayor of Ashby", True),
        ("what year did cars 2 come out", "Cars 2 came out in @", True),
        ("what year did cars 2 come out", "Cars 3 came out in @", False),
        ("who is the mayor of ashby", "@ is the mayor of Athens", False),
        ("who is the deputy mayor of ashby", "@ is the mayor of Ashby", False),
        ("who did not win", "@ won", False),
        ("who won", "@ won in 2019", False),
    ],
)
def test_the_check(question, statement, faithful):
    assert is_faithful(statement, question) is faithful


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
