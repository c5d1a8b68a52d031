"""The sample texts are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from pgbidir.metrics.rouge import METRICS, score, tokenize

# Few words, so that matches and ties between subsequences are common.
sentences = st.lists(st.sampled_from("abcde"), max_size=80).map(" ".join)
summaries = st.lists(sentences, max_size=4).map("\n".join)


@given(summaries, summaries)
def test_equals_the_library_with_its_plain_lcs(prediction, reference):
    expected = RougeScorer(["rouge1", "rouge2", "rougeLsum"]).score(reference, prediction)
    for ours, theirs in zip(score(prediction, [reference]).values(), expected.values(), strict=True):
        assert ours == pytest.approx(tuple(theirs))


@given(st.text(), st.lists(st.text(), min_size=1, max_size=3))
def test_any_text_scores_from_0_to_1(prediction, references):
    assert all(0 <= part <= 1 for each in score(prediction, references).values() for part in each)


def test_rouge_l_takes_the_union_over_sentences():
    # The example in section 3.2 of Lin (2004).
    assert score("w1 w2 w6 w7 w8\nw1 w3 w8 w9 w5", ["w1 w2 w3 w4 w5"])["rougeL"].recall == 4 / 5


def test_several_references_pool_their_counts():
    precision, recall, _ = score("a b c", ["a b", "a x y z"])["rouge1"]
    assert (precision, recall) == ((2 + 1) / (3 + 3), (2 + 1) / (2 + 4))


@pytest.mark.parametrize(
    "text",
    [
        "河水淹没了村庄。\n没有人受伤。",
        "Река затопила деревню.",
        "川があふれた。",
        "강이 마을을 덮쳤다",
        "غمر النهر القرية",
        "नदी में बाढ़ आई",
        "น้ำท่วมหมู่บ้าน",
        "Το ποτάμι πλημμύρισε",
        "Nước sông tràn vào làng",
    ],
)
def test_identical_text_scores_1_and_other_text_0_in_any_script(text):
    assert score(text, [text]) == dict.fromkeys(METRICS, (1, 1, 1))
    assert score(text, ["Снег 雪 눈"]) == dict.fromkeys(METRICS, (0, 0, 0))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The U.S. re-opened", ["the", "u", "s", "re", "open"]),
        ("Café naïve İz", ["caf", "na", "ve", "z"]),
        ("an ε-net of 5μm ½", ["an", "net", "of", "5", "m"]),
        ("p < 0.05 <unk>", ["p", "0", "05", "unk"]),
        ("РЕКА Ра\u0438\u0306", ["река", "рай"]),
        ("新iPod很好", ["新", "ipod", "很", "好"]),
        ("नदी में", ["नदी", "में"]),
    ],
)
def test_words(text, words):
    assert tokenize(text) == [words]


@pytest.mark.parametrize("tagged", ["c d<q>a b", "c d <n> a b", "<t> c d </t> <t> a b </t>"])
def test_a_tag_ends_a_sentence_and_is_no_word(tagged):
    assert score(tagged, ["a b c d"])["rougeL"] == (1, 1, 1)
