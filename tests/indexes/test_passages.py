from hypothesis import given
from hypothesis import strategies as st

from factspan.indexes.passages import MAX_CHARACTERS, cut, sentences

WORDS = st.lists(st.sampled_from(["Ashby", "mayor.", "of", "x" * 900, "since;"]), min_size=1, max_size=300)
PARAGRAPHS = st.lists(WORDS.map(lambda words: " ".join(words) + "."), min_size=1, max_size=4)


@given(PARAGRAPHS)
def test_nothing_is_lost_and_nothing_is_too_long(paragraphs):
    passages = list(cut("\n\n".join(paragraphs)))
    assert "".join("".join(passages).split()) == "".join("".join(paragraphs).split())
    assert all(0 < len(passage) <= MAX_CHARACTERS for passage in passages)


@given(PARAGRAPHS)
def test_each_paragraph_is_cut_on_its_own(paragraphs):
    assert list(cut("\n \n".join(paragraphs))) == [p for paragraph in paragraphs for p in cut(paragraph)]


def test_a_heading_joins_its_paragraph():
    assert list(cut("Leave\n\nStaff get\n25 days.\n\nThe end")) == ["Leave: Staff get 25 days.", "The end"]


def test_initials_end_no_sentence():
    assert (
        sentences("Philip T. Reeker of St. Lucia left. He did.")[0] == "Philip T. Reeker of St. Lucia left."
    )


def test_marked_headings_open_every_passage_of_their_section():
    text = f"# Leave\n\n## Parents\n\n{'It is paid. ' * 70}\n\nAsk Bo.\n\n## To do\n\n# Pay\n\nMonthly."
    first, second, *others = cut(text)
    assert first[:26] == second[:26] == "Leave: Parents: It is paid"
    assert others == ["Leave: Parents: Ask Bo.", "Leave: To do", "Pay: Monthly."]
