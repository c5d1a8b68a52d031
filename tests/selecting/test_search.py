import itertools
from collections import Counter

import numpy as np
import pytest
from pgbidir.search.selection import Offer, SelectorScores, Unit, shortlist

from pgbidir.search import selection


def select(units, source, scores, count=0, opening=0.0):
    (found,) = selection.select([Offer(units, source, scores, count)], opening)
    return found


def window(sentences, words=None, seed=0):
    """The units, ids and scores of these sentences. `words` gives probabilities by id."""
    source = np.concatenate(sentences)
    random = np.random.default_rng(seed)
    once = random.random(100) if words is None else np.array([words.get(id, 0.01) for id in range(100)])
    pairs = once[source] * np.r_[0, once[source[:-1]]] / 2
    scores = SelectorScores(random.random(len(sentences)), once[source], once[source] ** 2 / 2, pairs)
    return [Unit(number, ids, len(ids)) for number, ids in enumerate(sentences)], source, scores


def expected_f1(units, source, scores):
    once = dict(zip(source, scores.words, strict=True))
    counts = Counter(id for unit in units for id in unit.ids)
    matches = sum(once[id] * (once[id] / 2) ** k for id, count in counts.items() for k in range(count))
    bigrams = {pair for unit in units for pair in itertools.pairwise(unit.ids)}
    matches += sum(once[a] * once[b] / 2 for a, b in bigrams)
    reference = 1 + selection.REFERENCE_SHARE * sum(p + p**2 / 2 for p in once.values())
    return 2 * matches / (counts.total() + reference)


@pytest.mark.parametrize("seed", range(10))
def test_the_natural_summary_is_the_set_with_the_best_expected_f1(seed):
    random = np.random.default_rng(seed)
    sentences = [random.integers(4, 40, random.integers(5, 25)).tolist() for _ in range(7)]
    units, source, scores = window(sentences, seed=seed)
    sets = [one for size in range(1, selection.MOST + 1) for one in itertools.combinations(units, size)]
    best = max(sets, key=lambda one: expected_f1(one, source, scores))
    found = select(units, source, scores)
    assert sorted(found.order) == [unit.sentence for unit in best]
    assert found.natural == len(best)
    assert found.gains[0] == pytest.approx(expected_f1([units[found.order[0]]], source, scores))


def test_a_shortening_wins_only_if_what_it_drops_is_unlikely():
    for tail, wanted in ((0.01, [1]), (0.9, [0])):
        units, source, scores = window([[4, 5, 6, 7, 8]], {4: 0.9, 5: 0.9, 6: 0.9, 7: tail, 8: tail})
        assert select([*units, Unit(0, [4, 5, 6], 3)], source, scores, count=2).order == wanted


def test_the_opening_wins_a_close_choice_unless_the_selector_thinks_little_of_it():
    units, source, scores = window([[4, 5, 6], [7, 8, 9]], {4: 0.5, 5: 0.5, 6: 0.5, 7: 0.5, 8: 0.5, 9: 0.6})
    for liked, bonus, wanted in ((0.5, 0.2, [0]), (0.01, 0.2, [1]), (0.5, 0, [1])):
        own = scores._replace(sentences=np.array([liked, 0.5]))
        assert select(units, source, own, 1, bonus).order == wanted


def test_a_count_is_met_beyond_the_natural_summary_but_never_with_a_repeat():
    good, other = [4, 5, 6, 7, 8, 9], list(range(20, 40))
    units, source, scores = window([good, other, good, [50, 51, 52]], dict.fromkeys(good, 0.7))
    found = select(units, source, scores, count=4)
    assert (found.order, found.natural) == ([0, 1, 3], 1)
    assert found.gains == sorted(found.gains, reverse=True)
    assert select(units, source, scores, count=2).order == [0, 1]
    assert select(units, source, scores, count=10**30) == found


def test_sentence_scores_alone_give_the_likeliest_whole_sentences():
    units, source, _ = window([[4, 5], [6, 7], [8, 9], [6, 7], [10, 11]])
    units.insert(2, Unit(1, [6], 1))
    scores = SelectorScores(np.array([0.1, 0.9, 0.3, 0.8, 0.5]))
    assert select(units, source, scores) == ([1, 5, 3], 3, [0.9, 0.5, 0.3])
    assert select(units, source, scores, count=1).order == [1]
    assert select([], source, scores).order == []


@pytest.mark.parametrize("scores_words", [True, False])
def test_a_window_gets_the_same_units_whatever_is_searched_with_it(scores_words):
    random, offers = np.random.default_rng(0), []
    for seed in range(90):
        sentences = [random.integers(4, 30, random.integers(2, 15)) for _ in range(random.integers(1, 12))]
        whole, source, scores = window(sentences, seed=seed)
        units = [
            Unit(one.sentence, one.ids[cut:], one.words - cut, refers_back=random.random() < 0.2)
            for one in whole
            for cut in range(random.choice(3, p=[0.3, 0.5, 0.2]))
        ]
        own = scores if scores_words else SelectorScores(scores.sentences)
        offers.append(Offer(units, source, own, random.choice([0, 0, 1, 2, 8])))
    assert any(not offer.units for offer in offers)
    for offer, together in zip(offers, selection.select(offers, 0.1), strict=True):
        alone = select(*offer, opening=0.1)
        assert together[:2] == alone[:2]
        assert together.gains == pytest.approx(alone.gains)


def test_the_shortlist_has_the_best_eligible_sentences_and_grows_with_the_count():
    scores, eligible = SelectorScores(np.arange(40.0)), [True] * 39 + [False]
    assert shortlist(scores, eligible) == list(range(39 - selection.SHORTLIST, 39))
    assert shortlist(scores, eligible, count=30) == list(range(39))
