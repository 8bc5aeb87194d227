import math
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factspan import FactspanError
from factspan.duration.cloze import CLASSES, nearest_class
from factspan.duration.lifetime import MEANS, SHAPES, Discrete, Paced, remaining_survival, whole_survival
from factspan.duration.survival import survival_input
from fakes import paced

DAYS = st.floats(0, 1e6)


@st.composite
def lifetimes(draw):
    weights = np.random.default_rng(draw(st.integers(0, 99))).dirichlet(np.full(len(MEANS), 0.1)) + 1e-12
    life = Paced(draw(st.floats(0, 1)), weights, 100.0)
    classes = Discrete(CLASSES, weights[:13] / weights[:13].sum())
    return draw(st.sampled_from([life, life.given_age(draw(DAYS)), classes, classes.argmax()]))


@given(lifetimes(), DAYS, DAYS)
def test_every_lifetime_is_a_cdf(life, one, other):
    assert life.p_changed(0) == 0
    assert 0 <= life.p_changed(min(one, other)) <= life.p_changed(max(one, other)) + 1e-12
    assert life.p_changed(math.inf) == pytest.approx(1 - life.p_never)
    assert 0 < life.median_days < math.inf


@given(lifetimes(), st.floats(0.01, 0.99))
def test_ttl_is_the_last_time_below_the_risk(life, risk):
    ttl = life.ttl(risk)
    if ttl == math.inf:
        assert life.p_never >= 1 - risk - 1e-9
    else:
        assert life.p_changed(ttl) < risk <= life.p_changed(ttl * 1.001)


@pytest.mark.parametrize("pace", [15, 39])
def test_the_formulas_agree_with_a_simulated_history(pace):
    rng, mean, shape = np.random.default_rng(0), MEANS[pace], SHAPES[pace]
    spells = rng.gamma(shape, mean / shape, 100_000)
    ends = np.cumsum(spells)
    days = rng.uniform(0, ends[-1], 100_000)
    remaining = ends[np.searchsorted(ends, days)] - days
    assert whole_survival(mean / 2)[pace] == pytest.approx((spells > mean / 2).mean(), abs=0.01)
    assert remaining_survival(mean / 2)[pace] == pytest.approx((remaining > mean / 2).mean(), abs=0.01)


def test_age_brings_a_scheduled_change_nearer_but_shows_an_unknown_pace_to_be_slow():
    term = paced(1400, shape=4)
    assert term.given_age(30).p_changed(365) < term.p_changed(365) < term.given_age(1400).p_changed(365)
    unsure = Paced(0, (paced(40).paces + paced(5000).paces) / 2, 400)
    assert unsure.given_age(1000).p_changed(365) < 0.1 < unsure.p_changed(365)


def test_the_papers_adjustments():
    life = Discrete(np.array([10.0, 100.0, 10_000.0]), np.array([0.5, 0.3, 0.2]))
    after = timedelta(days=50)
    assert (life.survival(after), life.argmax().survival(after), life.expectation().survival(after)) == (
        0.5,
        0,
        1,
    )
    assert [Discrete.exactly(60).survival(days) for days in (59, 61)] == [1, 0]
    assert (len(CLASSES), CLASSES[nearest_class(400)]) == (13, 365.25)


def test_style_and_calendar_do_not_reach_the_model():
    assert survival_input("Who won in 2024?", "Team 7") == survival_input("who won in 2017", "team 9")


def test_nonsense_is_refused():
    for call in (
        lambda life: life.p_changed(-1),
        lambda life: life.p_changed(math.nan),
        lambda life: life.ttl(1),
    ):
        with pytest.raises(FactspanError):
            call(paced(10))
