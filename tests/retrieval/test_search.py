import numpy as np
import pyarrow as pa
import pytest

import factspan
from factspan.indexes.shards import SCHEMA, Shard, write_shard
from factspan.retrieval.search import faiss_search


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    vectors = np.random.default_rng(0).normal(size=(3001, 32)).astype(np.float32)
    shards = []
    for ids in np.split(np.arange(len(vectors)), [1, 1500]):
        table = pa.table([ids, [bytes(16)] * len(ids), [""] * len(ids), [""] * len(ids)], schema=SCHEMA)
        shards.append(Shard(folder, write_shard(folder, table, vectors[ids])))
    return shards, vectors


@pytest.mark.parametrize("search", [faiss_search])
@pytest.mark.parametrize("every", [1, 2, 1000, 5000])
def test_a_back_end_finds_the_best_of_exactly_the_allowed(corpus, search, every):
    shards, vectors = corpus
    allowed = np.arange(len(vectors)) % every == every // 2
    for question, found in zip(vectors[:20], search(shards, vectors[:20], allowed, 10), strict=True):
        ids, scores = [passage for passage, _ in found], [score for _, score in found]
        assert allowed[ids].all()
        assert scores == pytest.approx(vectors[ids] @ question, abs=0.3)
        assert scores == pytest.approx(np.sort(vectors[allowed] @ question)[::-1][:10], abs=0.3)


def test_many_old_versions_do_not_crowd_out_the_current_one(add):
    for year in range(1990, 2020):
        add([{"id": 1, "text": f"The mayor of Ashby is M{year}."}], f"{year}", world=True)
    add(
        [{"id": 1, "text": "After a long and rather bitter campaign, the mayor of Ashby is Ned New."}], "2020"
    )
    assert (
        factspan.open(add.index, policy="always").ask("who is the mayor of Ashby", "2020").answer == "Ned New"
    )
