"""The sample texts are model-written."""

import pytest

from pgbidir.errors import UserError
from pgbidir.evaluation.alignment import Article, align
from pgbidir.evaluation.decode_folder import write_summary

ARTICLES = [Article(["a"], ["first ."]), Article([], ["second ."]), Article(["c"], ["third .", "3rd ."])]


def write(folder, references):
    for index, reference in enumerate(references):
        write_summary(folder, index, f"summary {index}", [reference])
    return folder


def test_a_2017_folder_skips_empty_articles(tmp_path, caplog):
    assert align("old", write(tmp_path, ["first .", "third ."]), ARTICLES) == ["summary 0", "", "summary 1"]
    assert not caplog.messages


def test_our_folder_keeps_them(tmp_path):
    folder = write(tmp_path, ["first .", "second .", "third ."])
    assert align("new", folder, ARTICLES) == ["summary 0", "summary 1", "summary 2"]


@pytest.mark.parametrize(
    "theirs",
    [
        "the 9-year-old -lrb- ann -rrb- ca n't pay `` # 2\u00a01/2 '' &amp; left .",
        'the 9 - year - old - lrb - ann - rrb - ca n\'t pay " £ 2 1/2 "\n& left',
    ],
)
def test_other_tokens_get_a_warning(tmp_path, caplog, theirs):
    articles = [Article(["a"], ["The 9-year-old (Ann) can’t pay “£2½” & left"])]
    assert align("old", write(tmp_path, [theirs]), articles) == ["summary 0"]
    assert "System old was decoded from other tokens" in caplog.text


@pytest.mark.parametrize(
    ("references", "message"),
    [
        (
            ["first .", "third .", "second ."],
            r"000001_reference.txt is 'third .', but .* article 2 is 'second .'",
        ),
        (["first .", "fourth\n" * 50], r"000001_reference.txt is 'fourth fourth.*\.\.\.', but .* article 3"),
        (["first ."], "ends before article 3"),
        (["first .", "second .", "third .", "fourth ."], "ends before .*000003_decoded.txt"),
    ],
)
def test_other_articles_are_refused_at_the_first_place(tmp_path, references, message):
    with pytest.raises(UserError, match=f"^System old .*{message}.*$"):
        align("old", write(tmp_path, references), ARTICLES)
