import pytest

from pgbidir import Summarizer
from tests import toys


@pytest.mark.parametrize("search", ["beam", "backward", "bbs"])
def test_a_tiny_model_learns_to_copy_unseen_names(copier, search):
    articles, summaries = zip(*toys.pairs(16, seed=1), strict=True)
    assert Summarizer.load(copier, search=search).summarize(articles) == list(summaries)
