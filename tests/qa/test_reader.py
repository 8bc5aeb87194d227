import pytest

from factspan import profiles
from factspan.indexes.passages import sentences
from factspan.qa.calibrator import Calibrator
from factspan.qa.candidates import narrated, stated_start
from factspan.qa.closed_book import T5
from factspan.qa.reader import DprReader, SpanReader
from factspan.qa.subjects import about_another
from fakes import CopulaReader, Memory

PASSAGES = ["The mayor is Ann Old. She likes tea; he does not.", "x", "東京 " * 300, "a" * 700, "?", "\u200b"]


@pytest.mark.parametrize("make", [SpanReader, DprReader, CopulaReader])
def test_a_reader_quotes_one_sentence_of_its_passage(make, tiny_profile, tiny_paper_profile):
    reader = make(profiles.load(tiny_paper_profile if make is DprReader else tiny_profile).reader)
    for question in ("who is the mayor", "why " * 250):
        for guess, passage in zip(
            reader.read([question] * len(PASSAGES), [("", text) for text in PASSAGES]), PASSAGES, strict=True
        ):
            assert any(guess.answer in sentence for sentence in sentences(passage))
            assert 0 <= guess.likelihood <= 1
    assert reader.read([], []) == []


@pytest.mark.parametrize("make", [T5, Memory])
def test_a_closed_book_model_gives_a_chance_for_each_question(make, tiny_profile):
    guesses = make(profiles.load(tiny_profile).closed_book).answer(["who", "what is {this} </s>"])
    assert [0 <= guess.likelihood <= 1 for guess in guesses] == [True, True]


def test_a_calibrator_is_used_only_with_its_own_models():
    base = profiles.load()
    assert Calibrator.load(base.reader.calibrator, base.reading_models).calibrated
    assert Calibrator.load(base.closed_book.calibrator, base.closed_book.identity).calibrated
    assert not Calibrator.load(base.reader.calibrator, "another/reader").calibrated


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("The chair is Ann Old (Green) (since 24 July 2019).", "2019-07-24"),
        ("Since March 2018, the chair has been Ann Old.", "2018-03"),
        ("Ann Old takes over, effective June 1, 2022.", "2022-06-01"),
        ("Bo Bun (since 2001); the deputy is Ann Old.", None),
        ("The chair is Ann Old. The club has met since 1901.", None),
        ("The chair is Ann Old, succeeded by Bo effective 2030.", None),
        ("The chair is Ann Old (since 31 June 2019).", None),
    ],
)
def test_stated_starts(text, start):
    found = stated_start("Ann Old", text)
    assert (found and found.isoformat()) == start


@pytest.mark.parametrize(
    ("text", "year"),
    [
        ("Ann Lee won the election of 1998.", "1998"),
        ("The war ended in 1990. Ann Lee took over. She died in 2003.", "1990"),
        ("Ann Lee was elected in 1998 and again in 2018.", "2018"),
        ("Ann Lee, who was elected in 1998, is the mayor.", None),
        ("Ann Lee was elected in 1998. The mayor today: Ann Lee.", None),
        ("Ann Lee received $2000 and 1999.5 points.", None),
        ("Founded: 1890. Mayor: Ann Lee.", None),
    ],
)
def test_the_year_of_a_story(text, year):
    told = narrated("Ann Lee", text)
    assert (told and told.isoformat()) == year


@pytest.mark.parametrize(
    ("question", "passage", "another"),
    [
        ("what is the capital of Niger?", "Nigeria. Capital: Abuja.", True),
        ("what is the capital of niger", "Niamey. It is the capital of Niger.", False),
        ("who leads latvia", "Riga. The Latvian leader is Ann Lee.", False),
        ("where is the top of papua new guinea", "Guinea. Its top is Mont Nimba.", True),
        ("what is the limit for hotel expenses", "Travel. Hotels may cost 150 a night.", False),
        ("what is the capital of peru", "Nigeria. Capital: Abuja.", False),
    ],
)
def test_a_passage_about_another_subject(question, passage, another):
    titles = ["", "Niger", "Nigeria", "Latvia (country)", "Guinea", "Papua New Guinea", "Expenses"]
    assert about_another(question, passage, titles) == another
