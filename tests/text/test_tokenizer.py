import csv
import gzip
import itertools
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.config import TextConfig, settings_of
from pgbidir.text.styles import STYLES
from pgbidir.text.tokenizer import guess_style, split_tokens, tokenize, window


def column(path, field, count=None):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line)[field] for line in itertools.islice(lines, count)]


def token_f1(ours, theirs):
    shared = sum((Counter(a) & Counter(b)).total() for a, b in zip(ours, theirs, strict=True))
    return 200 * shared / sum(map(len, ours + theirs))


PTB = {
    "He can't pay $5 (really).": "he ca n't pay $ 5 -lrb- really -rrb- .",
    "\"I'm gonna go,\" she said. 'Fine.'": "`` i 'm gon na go , '' she said . ` fine . '",
    "“It’s ‘odd’ — isn’t it…”": "`` it 's ` odd ' -- is n't it ... ''",
    "Dr. J. O'Brien cannot come at 5:30 p.m. today.": "dr. j. o'brien can not come at 5:30 p.m. today .",
    "It is Acme Inc. Sales fell.": "it is acme inc. . sales fell .",
    "He left the U.S. But the U.S. Army stayed.": "he left the u.s. . but the u.s. army stayed .",
    "No. 1 said no. Then Mass. held mass.": "no. 1 said no . then mass. held mass .",
    "A 42-year-old's £1,000.50, or 3%, and/or €2": "a 42-year-old 's # 1,000.50 , or 3 % , and/or $ 2",
    "The U.S.-led, 1,000-strong force": "the u.s.-led , 1,000-strong force",
    "AT&T &amp; the players' '90s": "at&t & the players ' '90s",
    "See http://example.org/a?b=1, or me@example.org.": "see http://example.org/a?b=1 , or me@example.org .",
    "@ada #tag [STOP] <script>": "@ada #tag -lsb- stop -rsb- <script>",
    "Add 2 1/2 cups": "add 2\xa01/2 cups",
    "\ufeffCafé\xa0Zoë\u200b\r\nco\xadop\x00": "café zoë coop",
    "ΟΔΟΣ İzmir": "οδος izmir",
    "": "",
}


@pytest.mark.parametrize(("text", "tokens"), PTB.items())
def test_ptb(text, tokens):
    assert " ".join(tokenize(text, "ptb")) == tokens


@pytest.mark.parametrize(
    ("style", "text", "tokens"),
    [
        ("split_hyphens", 'A 42-year-old (CNN) "won’t".', 'a 42 - year - old ( cnn ) " wo n’t " .'),
        ("split_hyphens", "The semi-final on 9/11, and/or £5", "the semi-final on 9/11 , and / or £ 5"),
        ("whitespace", " Kept\tAs-is,\r\n2\xa01/2\x1c ", "Kept As-is, 2\xa01/2\x1c"),
        ("characters", "東京\u3000は Ok。", "東 京 は O k 。"),
    ],
)
def test_other_styles(style, text, tokens):
    assert " ".join(tokenize(text, style)) == tokens


def test_the_flag_offers_every_style():
    (flag,) = (field for field in settings_of(TextConfig) if field.name == "tokenizer")
    assert set(flag.metadata["choices"]) == {"auto", *STYLES}


def test_ptb_agrees_with_stanford(shared):
    with (shared / "cnndm/raw-val.csv").open(encoding="utf-8", newline="") as file:
        ours = [tokenize(row["article"], "ptb") for row in csv.DictReader(file)]
    theirs = [split_tokens(text) for text in column(shared / "cnndm/raw-val.ptb.jsonl.gz", "tokens")]
    assert token_f1(ours, theirs) >= 99.9


@pytest.mark.parametrize(
    ("path", "field", "style"),
    [("cnndm/raw-val.ptb.jsonl.gz", "tokens", "ptb"), ("cnndm/test.jsonl.gz", "article", "split_hyphens")],
)
def test_tokenized_text_comes_through_nearly_unchanged(shared, path, field, style):
    texts = column(shared / path, field, 150)
    assert token_f1([tokenize(text, style) for text in texts], list(map(split_tokens, texts))) >= 99.9


@given(st.text(" \t\n\r\f\v\x1c\x85\xa0\u2003ab"), st.none() | st.integers(0, 5))
def test_split_tokens_splits_as_bytes_do(text, limit):
    assert split_tokens(text, limit) == [word.decode() for word in text.encode().split()][:limit]


def test_split_tokens_finds_its_limit_however_far_in():
    assert split_tokens(" " * 100_000 + "a\xa0b c d", 2) == ["a\xa0b", "c"]


@pytest.mark.parametrize("style", STYLES)
def test_a_limit_gives_the_first_tokens_and_reads_only_the_window(style):
    sentence = "Mr. Li can't go (yet). "
    assert tokenize(sentence * 500_000, style, 40) == tokenize(sentence * 40, style)[:40]
    assert tokenize(" " * (window(5) - 1) + "ab", style, 5) == ["a"]


@pytest.mark.parametrize("unit", ["a", "a.", "a.1", "1,", "a-", "a/", "a@", "www.", "A&", "a'", "-", "<a"])
@pytest.mark.parametrize("style", ["ptb", "split_hyphens"])
def test_long_unbroken_text_loses_no_character(style, unit):
    text = unit * 3000
    assert "".join(tokenize(text, style)).replace("`", "'") == text.lower()


@pytest.mark.parametrize(
    ("text", "style"),
    [
        ("", "ptb"),
        ("a b c 1 2 .", "ptb"),
        ("[UNK] [PAD] UNK the cat sat", "ptb"),
        ("a well-known -lrb- and - loved -rrb- cat", "ptb"),
        ("a well - known ( semi-final ) cat", "split_hyphens"),
        ("The cat sat .", "whitespace"),
        ("東 京 は 晴 れ A 。", "characters"),
    ],
)
def test_guess_style(text, style):
    assert guess_style(iter(text.split())) == style


def test_guess_style_of_real_corpora_and_vocabularies(shared):
    def first_fields(lines):
        return [line.split(" ")[0] for line in lines]

    with gzip.open(shared / "see2017/vocab.gz", "rt", encoding="utf-8") as lines:
        assert guess_style(first_fields(itertools.islice(lines, 50_000))) == "ptb"
    assert guess_style(first_fields((shared / "legacy/vocab").read_text("utf-8").split("\n"))) == "ptb"
    running = split_tokens(" ".join(column(shared / "cnndm/val.jsonl.gz", "article", 200)))
    assert guess_style(running) == "split_hyphens"
    assert guess_style(word for word, _ in Counter(running).most_common()) == "split_hyphens"
    for name, style in [
        ("gigaword-val.article", "ptb"),
        ("duc2004.article", "ptb"),
        ("duc2004.ref0", "whitespace"),
    ]:
        assert guess_style(split_tokens((shared / f"headlines/{name}.txt").read_text("utf-8"))) == style
