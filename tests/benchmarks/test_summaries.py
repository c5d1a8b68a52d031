import pytest

from benchmarks.summaries import is_spliced

ARTICLE = "The mill, built in 1901, closed on Friday. The school stays open."


@pytest.mark.parametrize(
    ("summary", "spliced"),
    [
        (["The school stays open.", "The mill closed on Friday."], False),
        (["The school stays open.", "The mill stays open."], True),
        (["On Friday the mill closed."], True),
    ],
)
def test_a_sentence_is_spliced_unless_deleting_words_from_one_sentence_gives_it(summary, spliced):
    assert is_spliced(summary, ARTICLE, tokenized=False) == spliced
