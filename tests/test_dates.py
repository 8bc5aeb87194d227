from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factspan import FactspanError, dates


@pytest.mark.parametrize(
    "spelling",
    [
        *["2021-02-20", "2021/2/20", "2021.02.20", "20210220", 20210220, " 2021-02-20T23:59:00-08:00 "],
        *["20 February 2021", "Feb 20, 2021", "20th feb 2021", "20-Feb-2021", "Sat, 20 Feb 2021 10:00 GMT"],
        *[
            "20/02/2021",
            "2/20/2021",
            "20.02.2021",
            44247,
            1613779200,
            1613779200000,
            datetime(2021, 2, 20, 9),
        ],
    ],
)
def test_usual_spellings_agree(spelling):
    assert dates.parse(spelling).isoformat() == "2021-02-20"


@pytest.mark.parametrize(
    ("text", "iso", "last"),
    [
        ("2020", "2020", "2020-12-31"),
        ("2020-02", "2020-02", "2020-02-29"),
        ("May 2020", "2020-05", "2020-05-31"),
    ],
)
def test_precision_is_kept(text, iso, last):
    assert (dates.parse(text).isoformat(), str(dates.clock(text))) == (iso, last)


@pytest.mark.parametrize("text", ["", "soon", "2021-13-01", "2021-02-30", "March 3", "442", "9" * 99])
def test_what_is_no_date_is_refused(text):
    with pytest.raises(FactspanError, match="not a date"):
        dates.parse(text)


@pytest.mark.parametrize("text", ["03/04/2021", "Sat 03/04/2021", "3-4-2021T10:00"])
def test_two_readings_are_both_named(text):
    with pytest.raises(FactspanError, match="2021-04-03 or 2021-03-04"):
        dates.parse(text)


def test_this_year_means_so_far():
    assert dates.clock(date.today().year) == dates.clock(None) == dates.clock("Today") == date.today()


@given(st.dates(date(1000, 1, 1), date(2999, 1, 1)), st.sampled_from(dates.Precision))
def test_both_written_forms_read_back(day, precision):
    when = dates.When.of(*(day.year, day.month, day.day)[:precision])
    assert dates.parse(when.isoformat()) == dates.parse(when.spelled()) == when


@pytest.mark.parametrize(
    ("name", "iso", "rest"),
    [
        ("2021-02-20-annual-leave", "2021-02-20", "annual leave"),
        ("wiki_20210220093000", "2021-02-20", "wiki 093000"),
        ("Minutes 03.04.2021", "2021-04-03", "Minutes"),
        ("Minutes (Feb 20, 2021)", "2021-02-20", "Minutes"),
        ("report_2021-02", "2021-02", "report"),
        ("plan 2019-2021", "2021", "plan"),
        ("Page_2021654", None, "Page 2021654"),
        ("RFC-1918", None, "RFC 1918"),
    ],
)
def test_dates_in_names(name, iso, rest):
    when, words = dates.in_name(name)
    assert (when and when.isoformat(), words) == (iso, rest)
