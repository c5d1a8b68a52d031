import csv
import itertools
from collections import Counter

import pytest

from pgbidir.text.detokenizer import detokenize
from pgbidir.text.tokenizer import tokenize, window

ENGLISH = ["ptb", "split_hyphens"]


@pytest.mark.parametrize("style", ENGLISH)
@pytest.mark.parametrize(
    "text",
    [
        "He can't pay $5 (really).",
        '"I\'m gonna win," she said. "Why?" he asked. (No one knew.) Then: 5% left!',
        "The players' coach, a 42-year-old, said 'no' on Monday.",
        "She said \"it is 'odd'\" and I left the U.S. with £5.",
        "Élan wins ... again.",
        "",
    ],
)
def test_plain_text_comes_back_without_an_article(style, text):
    assert detokenize(tokenize(text, style), "", style) == text


@pytest.mark.parametrize("style", ENGLISH)
@pytest.mark.parametrize(
    ("article", "summary"),
    [
        ("An iPhone from NASA reached McCoy.", "iPhone sales please McCoy and NASA."),
        ("Police came. Officers met Ada.", "Ada met police and officers."),
        ("Ada Lovelace wrote. But Babbage built.", "He built but Babbage praised Ada."),
        ("Good news\n\nFarmers cheer.", "It helps farmers."),
        ("LONDON (CNN) -- Rain hit London.", "Wet London waits."),
        ("They told us that the US left.", "He told us why the US agreed."),
        ("He read The Times.", "She fed the dog."),
        ("It cost €5 — or £4m.", "About €5 — or £4m."),
        ("A well-known man - a vet - won 3-1.", "The man - a well-known vet - won 3-1."),
        ("He joined Acme Inc. Sales rose.", "He left Acme Inc. Profits fell."),
        ("Type [STOP] or <script> or <s>.", "Never [STOP] or <script> or <s>."),
    ],
)
def test_the_article_decides_case_and_spacing(style, article, summary):
    assert detokenize(tokenize(summary, style), article, style) == summary


def test_hyphens_are_rejoined_when_the_article_is_tokenized_too():
    article = "a 42 - year - old , who won ."
    assert detokenize(article.split(), article, "split_hyphens") == "A 42-year-old, who won."


def test_styles_that_keep_case_get_no_capitals():
    assert detokenize(["the", "Cat", ",", "a", "dog."], "The cat", "whitespace") == "the Cat, a dog."
    assert detokenize(list("新iPadPro。"), "新しいiPad Proです。", "characters") == "新iPad Pro。"


def test_unknown_words_stay_and_control_characters_go():
    assert detokenize(["[UNK]", "a\x1eb", "2\xa01/2", "."], "", "ptb") == "[UNK] a b 2 1/2."


def test_only_the_start_of_the_article_is_read():
    article = "a " * window(10) + "by NASA"
    assert detokenize(["by", "nasa"], article, "ptb", limit=10) == "By nasa"
    assert detokenize(["by", "nasa"], article, "ptb", limit=1000) == "By NASA"


@pytest.mark.parametrize("style", ENGLISH)
def test_real_articles_come_back(shared, style):
    with (shared / "cnndm/raw-val.csv").open(encoding="utf-8", newline="") as file:
        articles = [row["article"] for row in itertools.islice(csv.DictReader(file), 150, 190)]
    right = total = 0
    for article in articles:
        words = Counter(article.split())
        right += (words & Counter(detokenize(tokenize(article, style), article, style).split())).total()
        total += words.total()
    assert right / total >= 0.99
