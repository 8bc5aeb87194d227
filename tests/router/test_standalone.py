import subprocess
import sys

import pytest

import factspan
from factspan import FactspanError


def test_route(fake_profile):
    def route(question, **options):
        return factspan.route(
            question, **{"cutoff": "2020-01", "as_of": "2024"} | options, profile=fake_profile
        )

    assert route("who is mayor").retrieve
    assert not route("who is mayor", as_of="2020-02-15")
    assert not route("which river")
    assert route("which river", confidence=0.3)
    assert route("which river", as_of="2019")
    with pytest.raises(FactspanError, match="not a chance"):
        route("which river", confidence=80)


def test_rerank_discounts_by_age_and_drops_the_future(fake_profile):
    documents = [
        {"text": "old", "date": "2015", "score": 0.9, "url": "kept"},
        {"text": "new", "date": "March 3, 2021", "score": 0.5},
        {"text": "future", "date": "2022-01-01", "score": 1.0},
        {"text": "undated", "score": 0.8},
    ]

    def order(question):
        return [d["text"] for d in factspan.rerank(question, documents, "2021-06-01", profile=fake_profile)]

    assert order("who is mayor") == ["new", "old", "undated"]
    assert order("which river") == ["old", "undated", "new"]
    assert "adjusted" not in documents[0]
    with pytest.raises(FactspanError, match="Document 1: the score -2"):
        factspan.rerank("who", [{"date": "2020", "score": -2}], profile=fake_profile)


@pytest.mark.real
def test_the_shipped_model_orders_everyday_facts():
    asked = ["How much is a share of Siemens?", "Who is the mayor of Lyon?", "Who composed the Four Seasons?"]
    price, mayor, composer = factspan.lifetimes(asked)
    assert price.p_changed(days=30) > 0.7 > 0.1 > mayor.p_changed(days=30)
    assert mayor.p_changed(days=3650) > 0.6 > 0.1 > composer.p_changed(days=3650)
    assert factspan.lifetime(asked[1], "Ann Old", since="1990", as_of="2020").median_days > 30 * 365


@pytest.mark.real
def test_they_load_no_faiss_or_xgboost():
    code = (
        "import sys, factspan; factspan.route('who', '2020'); print({'faiss', 'xgboost'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
