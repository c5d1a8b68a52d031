"""From scores to a summary. The scores are made up, and a word is its id."""

import itertools
from collections import Counter

import numpy as np
import pytest

from pgbidir.selecting import arrays, choosing, pointers
from pgbidir.selecting.choosing import Chooser, Length, Units
from pgbidir.selecting.needs import Judge
from pgbidir.selecting.network import SelectorScores
from pgbidir.selecting.reading import as_arrays
from pgbidir.text.prose import Sentence

NO_POINTERS = pointers.shipped() | {"kinds/bias": np.full(3, -1e4, np.float32)}


def scores_for(sentences, words=None, seed=0):
    """`words` gives probabilities by id. A repeat has p * p / 2, and a bigram p * q / 2."""
    source, draw = np.concatenate(sentences), np.random.default_rng(seed)
    ids = range(source.max() + 1)
    once = (draw.random(len(ids)) if words is None else np.array([words.get(id, 0.01) for id in ids]))[source]
    follows = np.concatenate([np.arange(len(one)) > 0 for one in sentences])
    return SelectorScores(
        np.full(len(sentences), 0.5), once, once**2 / 2, follows * once * np.roll(once, 1) / 2
    )


def choose(sentences, scores, count=0, words=0, bonus=0.0, shortenings=None, parts=None, ineligible=()):
    """Returns the chosen units' ids and the `Choice`. `shortenings` has more forms, by their sentence."""

    def spelled(ids):
        return " ".join(map(str, ids))

    def forms(numbers):
        listed = [(n, ids) for n in numbers for ids in (sentences[n], *(shortenings or {}).get(n, ()))]
        owners = arrays.arange(len(listed)).repeat([len(ids) for _, ids in listed])
        texts = arrays.texts([spelled(ids) for _, ids in listed])
        return Units(np.array([n for n, _ in listed]), texts, arrays.texts(" ".join(texts).split()), owners)

    read = as_arrays(
        [
            [
                Sentence(spelled(ids), spelled(ids).split(), n not in ineligible)
                for n, ids in enumerate(sentences)
            ]
        ],
        "whitespace",
    )
    ids, parts = read.tokens.astype(int), read.documents if parts is None else np.array(parts)
    judge = Judge(arrays, read, ids, NO_POINTERS, np.zeros(1, int))
    choice = Chooser(arrays, read, ids, parts, scores, judge).choose(
        Length.asked(arrays, count, words, 0.0, 0), bonus, forms, lambda tokens: tokens.astype(int)
    )
    return [list(map(int, text.split())) for text in choice.units.texts[choice.taken(arrays)]], choice


def expected_f1(chosen, once):
    """ROUGE-1 + ROUGE-2, if the reference has a word k times with the probability p * (p / 2) ** (k - 1)."""
    counts = Counter(id for ids in chosen for id in ids)
    matches = sum(once[id] * (once[id] / 2) ** k for id, count in counts.items() for k in range(count))
    matches += sum(
        once[a] * once[b] / 2 for a, b in {pair for ids in chosen for pair in itertools.pairwise(ids)}
    )
    reference = 1 + choosing.REFERENCE_SHARE * sum(p + p**2 / 2 for p in once.values())
    return 2 * matches / (counts.total() + reference)


def distinct_sentences(count, size=8):
    return np.arange(4, 4 + count * size).reshape(count, size).tolist()


@pytest.mark.parametrize("count", [0, 2, 5])
@pytest.mark.parametrize("seed", range(10))
def test_the_summary_is_the_set_with_the_best_expected_f1(seed, count):
    draw = np.random.default_rng(seed)
    sentences = [draw.integers(4, 40, draw.integers(5, 25)).tolist() for _ in range(7)]
    scores = scores_for(sentences, seed=seed)
    once = dict(zip(np.concatenate(sentences).tolist(), scores.words, strict=True))
    sizes = [count] if count else range(1, min(choosing.MOST, 4) + 1)  # up to half of them
    sets = [list(one) for size in sizes for one in itertools.combinations(sentences, size)]
    chosen, choice = choose(sentences, scores, count)
    assert chosen == max(sets, key=lambda one: expected_f1(one, once))
    assert choice.found.scores[0] == pytest.approx(expected_f1(chosen, once))


def test_a_words_probability_is_its_mean_times_the_share_of_the_parts_that_have_it():
    """Word 4 stands in both parts, and 5 and 6 in one each."""
    words, none = np.array([0.2, 0.5, 0.6, 0.1]), np.zeros(4)
    scores = SelectorScores(np.ones(2), words, none, none)
    chosen, choice = choose([[4, 5], [4, 6]], scores, count=1, parts=[0, 1])
    reference = 1 + choosing.REFERENCE_SHARE * (0.4 + 0.25 + 0.05)
    assert chosen == [[4, 5]] and choice.found.scores[0] == pytest.approx(2 * (0.4 + 0.25) / (2 + reference))


@pytest.mark.parametrize(("tail", "wanted"), [(0.01, [4, 5, 6]), (0.9, [4, 5, 6, 7, 8])])
def test_a_shortening_wins_only_if_what_it_drops_is_unlikely(tail, wanted):
    sentences = [[4, 5, 6, 7, 8]]
    scores = scores_for(sentences, {4: 0.9, 5: 0.9, 6: 0.9, 7: tail, 8: tail})
    assert choose(sentences, scores, count=2, shortenings={0: [[4, 5, 6]]})[0] == [wanted]


@pytest.mark.parametrize(("liked", "bonus", "wanted"), [(0.5, 0.2, 0), (0.01, 0.2, 1), (0.5, 0, 1)])
def test_the_opening_wins_a_close_choice_unless_the_selector_thinks_little_of_it(liked, bonus, wanted):
    sentences = distinct_sentences(2)
    scores = scores_for(sentences, dict.fromkeys(range(19), 0.5) | {19: 0.51})
    scores = scores._replace(sentences=np.array([liked, 0.5]))
    assert choose(sentences, scores, count=1, bonus=bonus)[0] == [sentences[wanted]]


def test_a_summary_opens_with_the_likeliest_point():
    sentences = distinct_sentences(40)
    scores = scores_for(sentences, {})._replace(points=np.eye(40)[30])
    assert choose(sentences, scores, count=1)[0] == [sentences[30]]


def test_a_count_is_met_beyond_the_natural_summary_but_never_with_a_repeat():
    good, other, short = [4, 5, 6, 7, 8, 9], list(range(20, 40)), [50]
    sentences = [good, other, good, short, short]
    scores = scores_for(sentences, dict.fromkeys(good, 0.7))
    assert choose(sentences, scores)[0] == [good]
    assert choose(sentences, scores, 4)[0] == choose(sentences, scores, 10**7)[0] == [good, other, short]


def test_what_repeats_or_does_not_fit_is_passed_over():
    sentences = [[4, 5, 6, 7, 8, 9], [4, 5, 6, 7, 8, 9, 10], [20, 21, 22, 23, 24, 25], [30, 31]]
    scores = SelectorScores(np.array([0.9, 0.8, 0.7, 0.6]))
    for length, wanted in (
        ({"count": 2}, [0, 2]),
        ({"words": 9}, [0, 3]),
        ({"words": 3}, [3]),
        ({"words": 1}, [0]),
    ):
        assert choose(sentences, scores, **length)[0] == [sentences[number] for number in wanted]


def test_sentence_scores_alone_give_the_likeliest_whole_sentences():
    sentences = [[4, 5], [6, 7], [8, 9], [6, 7], [10, 11]]
    scores, shortenings = SelectorScores(np.array([0.1, 0.9, 0.3, 0.8, 0.5])), {1: [[6]]}
    assert choose(sentences, scores, shortenings=shortenings)[0] == [[6, 7], [8, 9], [10, 11]]
    assert choose(sentences, scores, count=1, shortenings=shortenings)[0] == [[6, 7]]


def test_the_shortlist_has_the_best_eligible_sentences_and_grows_with_the_count():
    sentences, scores = distinct_sentences(70), SelectorScores(np.arange(70) / 70)
    for count in (1, 5):
        offered = choose(sentences, scores, count, ineligible=[69])[1].units.sentences
        assert offered.tolist() == list(range(69 - choosing.SHORTLIST - 2 * count, 69))


@pytest.mark.parametrize("count", [25, 77, 300])
def test_stretches_give_the_count_between_them_and_say_nothing_twice(count):
    sentences = distinct_sentences(300)
    assert len(choose(sentences, scores_for(sentences), count)[0]) == count
    assert choose(sentences * 2, scores_for(sentences * 2), 2 * count + 600)[0] == sentences


def test_common_bigrams_do_not_bar_a_sentence_from_a_long_summary():
    """No two are alike, but soon every bigram has been said."""
    sentences = np.random.default_rng(0).integers(4, 34, (200, 15)).tolist()
    assert choose(sentences, scores_for(sentences), count=200)[0] == sentences


@pytest.mark.parametrize("words", [900, 4000])
def test_stretches_fill_a_limit_in_words_from_all_over_the_text(words):
    """The point stands first, and the words of a text of many parts are each worth little."""
    sentences = distinct_sentences(500, 20)
    scores = scores_for(sentences)._replace(
        sentences=np.random.default_rng(0).random(500), points=np.eye(500)[0]
    )
    chosen, _ = choose(sentences, scores, words=words, parts=np.arange(500) // 50)
    assert words - 20 < sum(map(len, chosen)) <= words and chosen[0] == sentences[0]
    assert {3 * sentences.index(one) // 500 for one in chosen} == {0, 1, 2}
