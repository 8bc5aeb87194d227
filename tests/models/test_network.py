import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factspan import FactspanError, profiles
from factspan.models.encoder import DprEncoder, MeanEncoder
from factspan.models.network import Network, by_length
from fakes import WordEncoder


@given(st.lists(st.integers(1, 600)))
def test_batches_hold_each_text_once_within_the_budget(lengths):
    batches = list(by_length(lengths, 512))
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= 512 for b in batches)


@pytest.mark.parametrize("make", [MeanEncoder, DprEncoder, WordEncoder])
def test_an_encoder_keeps_order_whatever_the_batch(make, tiny_profile, tiny_paper_profile):
    encoder, done = (
        make(profiles.load(tiny_paper_profile if make is DprEncoder else tiny_profile).encoder),
        [],
    )
    passages = [("", "a"), ("Title", "many more words " * 400), ("b", "two words")]
    together = encoder.passages(passages, done.append)
    alone = np.concatenate([encoder.passages([passage], int) for passage in passages])
    assert (sum(done), together.dtype) == (3, np.float32)
    assert together == pytest.approx(alone, abs=0.04)
    assert encoder.questions(["who"]).shape == (1, together.shape[1])


def test_control_tokens_in_text_stay_text(tiny_profile):
    network = Network("AutoModel", profiles.load(tiny_profile).encoder)
    assert network.tokenize(["a [SEP] b"])[0].ids.count(network.tokenizer.end) == 1


def test_weights_for_another_model_are_refused(tiny_profile):
    spec = profiles.ModelSpec(model="other", weights=profiles.load(tiny_profile).duration.weights)
    with pytest.raises(FactspanError, match="was trained on"):
        Network("AutoModel", spec)
