"""The sample texts are model-written."""

import json
import re

import pytest

from pgbidir.errors import UserError
from pgbidir.evaluation.comparison import PAGE_FILE, SCORES_FILE, Article, compare

ARTICLES = [Article(["the", "river", "rose", str(n), "feet"], [f"river rose {n} feet"]) for n in range(30)]
SYSTEMS = {
    "short": ["river rose"] * 30,
    "exact": [article.references[0] for article in ARTICLES],
    "twin": ["river rose"] * 30,
}


@pytest.fixture(scope="module")
def comparison():
    return compare(SYSTEMS, ARTICLES)


def test_each_system_is_set_against_the_first(comparison):
    short, exact, twin = json.loads(json.dumps(comparison.as_json()))
    assert (short["system"], short["length"], short["copy_rate"]) == ("short", 2, 1)
    assert "baseline" not in short
    assert exact["rouge1_difference"] == pytest.approx(100 - 200 / 3)
    assert exact["rouge1_p_value"] < 0.01
    assert (twin["baseline"], twin["rougeL_difference_interval"], twin["rougeL_p_value"]) == (
        "short",
        [0, 0],
        1,
    )


def test_text(comparison):
    scores, differences, measures = comparison.as_text().split("\n\n")
    assert "66.67 [66.67, 66.67]" in scores
    assert re.search(r"exact +\+33.33 \[\+33.33, \+33.33\] p=0.001", differences)
    assert re.search(r"exact +4.0 +0.0% +100.0%", measures)


def test_one_system_has_no_differences():
    assert "Difference" not in compare({"short": SYSTEMS["short"]}, ARTICLES).as_text()


def test_per_article_scores(comparison, tmp_path):
    comparison.write(tmp_path / "new")
    records = [json.loads(line) for line in (tmp_path / "new" / SCORES_FILE).read_text().splitlines()]
    assert [(each["index"], each["system"]) for each in records] == [
        (n, s) for n in range(30) for s in SYSTEMS
    ]
    assert (records[0]["rouge1_precision"], records[0]["rouge1_recall"], records[1]["rouge2"]) == (
        100,
        50,
        100,
    )


def test_the_page_holds_markup_as_data_and_needs_no_other_file(tmp_path):
    text = '</script><b title="x">河 & {{data}}</b><!--'
    compare({text: [text]}, [Article([text], [text])]).write(tmp_path)
    page = (tmp_path / PAGE_FILE).read_text(encoding="utf-8")
    before, data, after = re.split(r'<script id="data"[^>]*>([^<]*)</script>', page)
    (article,) = json.loads(data)["articles"]
    assert (article["text"], article["references"], article["summaries"]) == (text, [text], [text])
    assert not re.search(r"河|innerHTML|src=|href=|url\(", before + after)


@pytest.mark.parametrize(
    ("systems", "message"), [({}, "no systems"), ({"cut": ["a"]}, "1 predictions but references for 30")]
)
def test_bad_input(systems, message):
    with pytest.raises(UserError, match=message):
        compare(systems, ARTICLES)


def test_a_byte_limit_adds_a_table_of_recalls():
    text = compare({"long": ["river rose far"] * 30}, ARTICLES, max_bytes=10).as_text()
    assert re.search(r"Recall within the byte limit\n.*\nlong +100.00 \[100.00, 100.00\] +100.00", text)
