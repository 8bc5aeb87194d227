import pytest

from factspan import FactspanError, profiles


def written(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text)
    return tmp_path / "mine.toml"


def test_extending_changes_only_what_it_names(tmp_path):
    base, mine = profiles.load(), profiles.load(written(tmp_path, 'extends = "base"\n[router]\ntrust = 0.9'))
    assert (mine.router.trust, mine.router.policy, mine.reader) == (0.9, "adaptive", base.reader)


def test_another_model_inherits_no_revision_or_weights(tmp_path):
    mine = profiles.load(written(tmp_path, 'extends = "base"\n[verbalizer]\nmodel = "someone/else"'))
    assert (mine.verbalizer.revision, mine.verbalizer.weights) == ("", "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('extends = "base"\n[router]\ntrsut = 0.9', "trsut"),
        ('extends = "base"\n[ruoter]\ntrust = 0.9', "ruoter"),
        ('extends = "base"\ntrust = 0.9', "trust"),
        ('extends = "base"\n[router]\ntrust = 7', "router.trust"),
        ('extends = "mine.toml"', "extends itself"),
        ('extends = "nothing"', "no profile 'nothing'"),
        ("[router", "not TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(FactspanError, match=cause):
        profiles.load(written(tmp_path, text))
