import gzip
import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.text.sentences import one_sentence_a_line, split_at_full_stops, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        [],
        ["no stop"],
        ["one .", "two ?!", "mr. li ... waits"],
        ["`` go ! ''", "`` say ` no . ' ''", "-lrb- he stayed . -rrb-", "end"],
        ['he said : " go . "', "she left .", '" why ? "'],
        ["the players ' coach left .", "' we won . '", "so ."],
        ["「 晴 れ 。 」", "雨 ？"],
    ],
)
def test_split_sentences(sentences):
    assert split_sentences(" ".join(sentences).split()) == [sentence.split() for sentence in sentences]


def test_the_2017_rule_knows_only_the_full_stop():
    assert split_at_full_stops(["a", "!", "b", ".", "''", "c"]) == [["a", "!", "b", "."], ["''", "c"]]


@given(st.lists(st.sampled_from([".", "?", "''", '"', "'", "`", "a", "s", ")"])))
def test_no_token_is_lost_and_no_sentence_is_empty(tokens):
    for split in (split_sentences, split_at_full_stops):
        assert all(split(tokens))
        assert list(itertools.chain(*split(tokens))) == tokens


@pytest.mark.parametrize(
    "lines",
    [
        "",
        "he said `` go . ''\nwhy ? she  asked .",
        'Dr. Li met J. Smith in the U.S. Senate.\nIt cost $3.50, e.g. for No. 5.\n"Why?" he asked.',
        'She said "No."\n(He left the U.S.)\nThen it rained!\n20 died.',
        "He joined Acme Inc.\nThe firm grew.",
        "the cat sat in the u.s. senate.\nthe dog left.",
        "晴れ。\n「雨？」\n雪。",
    ],
)
def test_running_text_is_put_on_lines(lines):
    running = lines.replace("\n", " " if lines.isascii() else "")
    assert one_sentence_a_line(running) == lines


def test_text_with_line_breaks_is_left_alone():
    assert one_sentence_a_line("a . b .\nc . d .") == "a . b .\nc . d ."


@given(st.text("aA1 .!?\"')。\t"))
def test_only_white_space_changes(text):
    assert "".join(one_sentence_a_line(text).split()) == "".join(text.split())


def test_published_one_line_summaries_stay_on_one_line(shared):
    with gzip.open(shared / "see2017/test_outputs.jsonl.gz", "rt", encoding="utf-8") as lines:
        texts = [text for line in lines for text in json.loads(line).values() if isinstance(text, str)]
    single = [text for text in texts if "\n" not in text]
    assert single
    assert [text for text in single if one_sentence_a_line(text) != text] == []
