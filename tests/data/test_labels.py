import numpy as np
import pytest

from pgbidir.data.labels import LABELS, labels_for, number_stems, oracle
from pgbidir.metrics import rouge


def test_words_match_by_their_stems_and_bigrams_run_across_punctuation():
    article, reference = map(str.split, ("dogs , barked at the cat . the end .", "the dog barks at the moon"))
    stems = number_stems(article + reference)
    labels = labels_for(stems[:10], np.array([0] * 7 + [1] * 3), stems[10:])
    by_name = dict(zip(LABELS, labels.T.tolist(), strict=True))
    assert by_name["word"] == [1, 0, 1, 1, 1, 0, 0, 1, 0, 0]
    assert by_name["repeat"] == [0, 0, 0, 0, 1, 0, 0, 1, 0, 0]
    assert by_name["bigram"] == [0, 0, 1, 1, 1, 0, 0, 0, 0, 0]
    assert by_name["oracle"] == [1] * 7 + [0] * 3
    own = rouge.score(" ".join(article[:7]), [" ".join(reference)])
    # Bigrams are divided by the count of words, which is one too many.
    assert by_name["rouge"][0] == pytest.approx(own["rouge1"].f1 + own["rouge2"].f1 * 9 / 10)


def test_the_oracle_takes_what_adds_to_the_summary_and_stops():
    texts = ["rain fell all day .", "the bridge closed .", "the bridge closed today .", "buses were late ."]
    sentences = [text.split() for text in texts]
    assert oracle(sentences, sentences[1] + sentences[3]) == [1, 3]
    assert oracle(sentences, ["nothing", "alike"]) == oracle(sentences, ["."]) == oracle([], ["a"]) == []
    assert oracle([["."]], ["a"]) == []
