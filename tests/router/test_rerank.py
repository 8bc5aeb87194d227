from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factspan.dates import When
from factspan.indexes.store import Evidence
from factspan.qa.candidates import Candidate
from factspan.router.rerank import argmax, pooled
from fakes import paced

TODAY = date(2021, 12, 31)
SLOW, QUICK = paced(700, never=0.95), paced(700)


def said(answer, year, confidence, page=None, text=None, since=None, **standing):
    page = page or f"{answer}{year}{confidence}"
    evidence = Evidence(page, "", str(year), When.of(year), text or page, **standing)
    return Candidate(
        answer,
        When.of(year),
        confidence,
        evidence,
        since=since and When.of(since),
        gap=(TODAY - evidence.date.day).days,
        distance=(TODAY - evidence.date.day).days,
        premature=(since or 0) > 2021,
    )


def best(candidates, lifetime=SLOW, rerank=pooled):
    return rerank(candidates, lifetime, 0.25)[0]


def test_argmax_is_confidence_times_survival():
    old, new = said("Old", 2018, 0.9), said("New", 2021, 0.4)
    assert best([old, new], QUICK, argmax).answer == "New"
    assert best([old, new], SLOW, argmax).adjusted == pytest.approx(0.9 * SLOW.survival(1096))


def test_independent_sources_support_each_other_but_copies_count_once():
    rival = said("B", 2021, 0.6)
    assert best([rival, said("A", 2021, 0.5, "p"), said("a.", 2021, 0.5, "q")]).answer != "B"
    copies = [said("A", 2021, 0.5, page, f"one two three four five six seven {page}") for page in "pqr"]
    assert best([rival, *copies]).answer == "B"


def test_a_later_version_overrules_an_earlier_one():
    old = said("Old", 2020, 0.99, "page", replaced=True)
    assert best([old, said("New", 2021, 0.3, "page")]).answer == "New"
    assert best([old, said("Junk", 2021, 0.05, "page")]).answer == "Old"


def test_no_pile_of_old_evidence_outvotes_a_confident_newer_one():
    pile = [said("Old", 2020, 0.95, f"page{n}") for n in range(20)]
    assert best([*pile, said("New", 2021, 0.7)]).answer == "New"


def test_the_newest_good_source_is_cited():
    assert best([said("A", 2018, 0.99), said("A", 2021, 0.6)]).date.day.year == 2021


def test_stated_starts_are_used():
    assert best([said("Old", 2018, 0.99), said("New", 2021, 0.5, since=2020)]).answer == "New"
    assert best([said("Once", 2021, 0.7), said("Still", 2021, 0.6, since=2020)]).answer == "Still"
    assert best([said("Now", 2020, 0.5), said("Announced", 2021, 0.9, since=2023)]).answer == "Now"


def test_good_old_evidence_beats_a_fresh_guess_and_a_withdrawn_page():
    assert best([said("Old", 2010, 0.9), said("Guess", 2021, 0.1)], QUICK).answer == "Old"
    gone = said("Gone", 2021, 0.99, replaced=True, withdrawn=True)
    assert best([gone, said("Live", 2020, 0.5)]).answer == "Live"


CANDIDATES = st.builds(
    said, st.sampled_from(["A", "B", "A B"]), st.integers(2015, 2021), st.floats(0, 1), st.sampled_from("pq")
)


@given(st.lists(CANDIDATES, max_size=6), st.sampled_from([argmax, pooled]))
def test_a_rerank_keeps_every_candidate_and_gives_chances(candidates, rerank):
    ranked = rerank(candidates, QUICK, 0.25)
    assert sorted((c.answer, c.confidence) for c in ranked) == sorted(
        (c.answer, c.confidence) for c in candidates
    )
    assert all(0 <= c.adjusted <= 1 for c in ranked)


def test_a_plausible_later_report_casts_doubt_only_where_the_fact_is_quick():
    candidates = [said("Old", 2020, 0.65), said("New", 2021, 0.35)]
    assert pooled(candidates, QUICK, 0.5)[0].answer == "New"
    assert pooled(candidates, SLOW, 0.5)[0].answer == "Old"
