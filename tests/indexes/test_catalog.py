"""When a passage can be seen, and how old it is."""

import tempfile
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import factspan
from factspan.data.documents import Document
from factspan.data.questions import Question
from factspan.dates import When
from factspan.indexes.sources import Listed


def visible(index, as_of):
    question = Question("anything", date.fromisoformat(str(as_of)))
    return {
        hit.evidence.text: hit.evidence for hit in factspan.open(index).parts.retriever.search([question])[0]
    }


def dated(index, as_of):
    return {text: evidence.date.isoformat() for text, evidence in visible(index, as_of).items()}


def test_a_world_passage_is_renewed_by_each_snapshot_in_whatever_order_they_come(add):
    add([{"id": 1, "text": "Same."}], "2021-01-01", world=True)
    add([{"id": 1, "text": "Same."}, {"id": 2, "text": "Gone."}], "2018-01-01")
    assert dated(add.index, "2017-12-31") == {}
    assert dated(add.index, "2020-12-31") == {"Same.": "2018-01-01", "Gone.": "2018-01-01"}
    assert dated(add.index, "2021-01-01") == {"Same.": "2021-01-01", "Gone.": "2018-01-01"}
    assert not visible(add.index, "2022-01-01")["Gone."].withdrawn


def test_a_private_passage_is_not_renewed_even_by_renaming(add):
    add([{"id": "old-name", "text": "Same."}, {"id": 2, "text": "Gone."}], "2018-01-01")
    add([{"id": "unrelated", "text": "Other."}], "2019-01-01", source="other.jsonl")
    add([{"id": "new-name", "text": "Same."}], "2021-01-01")
    now = visible(add.index, "2022-01-01")
    assert (now["Same."].id, now["Same."].date.isoformat()) == ("new-name", "2018-01-01")
    assert {text for text, evidence in now.items() if evidence.withdrawn} == {"Gone."}
    assert not visible(add.index, "2020-12-31")["Gone."].withdrawn


def test_an_archive_answers_from_its_own_dates_with_their_precision(add):
    own = {"Day.": "2022-03-04", "Month.": "2022-03", "Year.": "2022", "This year.": "2024"}
    add([{"text": text, "date": day} for text, day in own.items()], "2024-06-01")
    assert set(dated(add.index, "2022-03-30")) == {"Day."}
    assert set(dated(add.index, "2022-12-30")) == {"Day.", "Month."}
    assert dated(add.index, "2024-06-01") == own


def test_an_edit_that_left_the_date_alone_shows_only_from_its_snapshot(add):
    add([{"id": 1, "text": "Kept.\n\nBefore.", "date": "2017-01-01"}], "2018-01-01")
    add([{"id": 1, "text": "Kept.\n\nAfter.", "date": "2017-01-01"}], "2021-01-01")
    assert dated(add.index, "2020-01-01") == {"Kept.": "2017-01-01", "Before.": "2017-01-01"}
    now = visible(add.index, "2021-01-01")
    assert now["After."].date.isoformat() == "2021-01-01"
    assert {text for text, evidence in now.items() if evidence.replaced} == {"Before."}


def test_rows_with_one_key_are_parts_or_versions_and_none_is_dropped(add):
    versions = [("A.", "2019-01-01"), ("B.", "2019-01-01"), ("C.", "2020-01-01")]
    add([{"title": "Page", "text": text, "date": day} for text, day in versions], "2021-01-01")
    assert {t: e.replaced for t, e in visible(add.index, "2019-06-01").items()} == {"A.": False, "B.": False}
    assert {t for t, e in visible(add.index, "2020-06-01").items() if not e.replaced} == {"C."}


DAYS = st.integers(0, 8).map(lambda n: date(2020, 1, 1) + timedelta(n))
DOCUMENTS = st.builds(
    Document,
    st.sampled_from("xy"),
    st.just(""),
    st.sampled_from(["A.", "B.", "C."]),
    st.none() | DAYS.map(When),
)


@given(
    st.dictionaries(DAYS, st.lists(DOCUMENTS, min_size=1, max_size=4), min_size=1, max_size=3),
    DAYS,
    st.booleans(),
)
def test_nothing_later_is_seen_and_nothing_indexed_by_then_is_hidden(fake_profile, snapshots, as_of, world):
    with tempfile.TemporaryDirectory() as index:
        for day, documents in snapshots.items():
            factspan.add_snapshot(index, Listed("s", documents), date=day, world=world, profile=fake_profile)
        seen = visible(index, as_of)
    held = [(d.text, day, d.date.day if d.date else day) for day, some in snapshots.items() for d in some]
    assert {text for text, day, own in held if max(day, own) <= as_of} <= set(seen)
    assert set(seen) <= {text for text, _, own in held if own <= as_of}
    assert all(evidence.date.day <= as_of for evidence in seen.values())


def test_the_last_change_counts_before_the_creation(add):
    add([{"text": "Edited.", "Created": "2015-01-01", "Last Modified": "2020-01-01"}], "2021")
    assert (dated(add.index, "2019-01-01"), dated(add.index, "2020-01-01")) == ({}, {"Edited.": "2020-01-01"})


def test_a_revision_in_another_file_withdraws_the_old_text_but_a_shared_row_number_does_not(add):
    add(
        [{"id": "page", "text": "Old."}, {"id": 1, "title": "Leave", "text": "Policy."}],
        "2020",
        source="a.jsonl",
    )
    add(
        [{"id": "page", "text": "New."}, {"id": 1, "title": "Poem", "text": "Verse."}],
        "2021",
        source="b.jsonl",
    )
    assert {text for text, e in visible(add.index, "2022-01-01").items() if e.withdrawn or e.replaced} == {
        "Old."
    }


def test_appending_a_feed_withdraws_nothing_and_keeps_dated_versions(add):
    add([{"id": "a", "text": "First.", "date": "2018-01-01"}], "2021-01-01")
    add([{"id": "a", "text": "Second.", "date": "2020-01-01"}], "2021-01-01", append=True)
    add([{"id": "b", "text": "Third."}], "2021-01-02", append=True)
    assert list(visible(add.index, "2019-01-01")) == ["First."]
    assert [evidence.withdrawn for evidence in visible(add.index, "2022-01-01").values()] == [False] * 3


def current(index, as_of):
    return {text for text, evidence in visible(index, as_of).items() if not evidence.replaced}


@pytest.mark.parametrize("before", [None, "2020-01-01", "2018-01-01"])
def test_a_date_that_the_snapshot_before_belies_does_not_backdate_new_text(add, before):
    add([{"id": "page", "text": "Old.", "date": before}], "2020-06-01")
    for day in ("2023-01-01", "2024-01-01"):
        add([{"id": "page", "text": "New.", "date": "2019-01-01"}], day)
    assert set(visible(add.index, "2022-12-31")) == current(add.index, "2022-12-31") == {"Old."}
    assert current(add.index, "2023-01-01") == current(add.index, "2025-01-01") == {"New."}


@pytest.mark.parametrize("between", ["2019-01-01", "2020-06-01"])
def test_a_restored_version_is_current_again_from_its_snapshot(add, between):
    for year, text, own in [
        (2020, "Old.", "2019-01-01"),
        (2021, "New.", between),
        (2022, "Old.", "2019-01-01"),
    ]:
        add([{"id": "page", "text": text, "date": own}], f"{year}-01-01")
    assert [current(add.index, f"{year}-02-01") for year in range(2019, 2023)] == [
        {"Old."},
        {"Old."},
        {"New."},
        {"Old."},
    ]
    assert current(add.index, "2020-07-01") == {"New." if between > "2020" else "Old."}


def test_a_feed_appended_to_another_source_withdraws_nothing(add):
    add([{"id": "a", "text": "First."}], "2020-01-01", source="feed.jsonl")
    add([{"id": "b", "text": "Other."}], "2021-01-01")
    add([{"id": "c", "text": "Second."}], "2021-01-01", source="feed.jsonl", append=True)
    assert current(add.index, "2022-01-01") == {"First.", "Other.", "Second."}
