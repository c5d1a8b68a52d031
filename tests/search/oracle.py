"""The searches read literally: one article, every word of the vocabulary, plain Python.

A summary is a tuple of ids in the order of writing, which ends in STOP if it stopped.
"""

import math
from collections import Counter
from functools import cache

import numpy as np
import pytest

from pgbidir.config import SearchConfig
from pgbidir.special import STOP, UNK


def settings(search="beam", **flags):
    return SearchConfig(**{"search": search, "beam_size": 3, "min_dec_steps": 0, "max_dec_steps": 7, **flags})


def words_of(summary):
    return tuple(word for word in summary if word != STOP)


def flipped(summary):
    return words_of(summary)[::-1] + (STOP,) * (STOP in summary)


def written(hypothesis):
    return hypothesis.ids + (STOP,) * hypothesis.stopped


def assert_same(found, expected):
    """`found` hypotheses against `expected` (summary, score) pairs."""
    assert [written(one) for one in found] == [summary for summary, _ in expected]
    assert [one.score for one in found] == pytest.approx([score for _, score in expected], abs=1e-9)


def best_first(pairs):
    return sorted(pairs, key=lambda pair: -pair[1])


class Reader:
    """One decoder on one article."""

    def __init__(self, fake, article, config, full_stop=-1):
        self.fake, self.article, self.config, self.full_stop = fake, article, config, full_stop
        self.log_p = cache(self.log_p)

    def log_p(self, prefix, word):
        return float(self.fake.table(self.article, prefix)[0][word])

    def trace(self, summary):
        """log_probs, attention and p_gen, each with a row for each step."""
        tables = [self.fake.table(self.article, summary[:t]) for t in range(len(summary))]
        log_probs = [self.log_p(summary[:t], word) for t, word in enumerate(summary)]
        return log_probs, [table[1] for table in tables], [table[2] for table in tables]

    def total(self, summary):
        return sum(self.log_p(summary[:t], word) for t, word in enumerate(summary))

    def score(self, summary, total=None):
        total = self.total(summary) if total is None else total
        n, alpha = 1 + len(summary), self.config.length_penalty
        beta = self.config.coverage_penalty
        return total / (((5 + n) / 6) ** alpha if alpha else n) - (beta and beta * self.excess(summary))

    def excess(self, summary):
        coverage = np.sum(self.trace(summary)[1], axis=0, dtype=float)
        return np.maximum(1, coverage).sum() - coverage.size

    def allows(self, prefix, word):
        if word == STOP and len(prefix) < self.config.min_dec_steps:
            return False
        if word == UNK and self.config.block_unk:
            return False
        n, summary = self.config.block_ngram, (*prefix, word)
        earlier = [prefix[i : i + n] for i in range(len(prefix) - n + 1)]
        if n and summary[-n:] in earlier and self.full_stop not in summary[-n:]:
            return False
        return self.log_p(prefix, word) > -math.inf

    def next_words(self, prefix):
        return [word for word in range(self.fake.words) if self.allows(prefix, word)]

    def beam(self, ranks=None, final=None, waits=False):
        """`ranks(live)` gives (summary, rank) for each candidate; `final(summary)` scores the results."""
        ranks = ranks or (
            lambda live: [((*y, w), self.score((*y, w))) for y in live for w in self.next_words(y)]
        )
        live, finished, size = [()], [], self.config.beam_size
        for _ in range(self.config.max_dec_steps):
            kept, ranked = [], best_first(ranks(live))
            for summary, rank in ranked:
                if waits and summary[-1] == STOP != ranked[0][0][-1] and len(finished) == size - 1:
                    continue
                if rank > -math.inf and len(kept) < size and len(finished) < size:
                    (finished if summary[-1] == STOP else kept).append(summary)
            if len(finished) == size or not kept:
                break
            live = kept
        return best_first((summary, (final or self.score)(summary)) for summary in finished or live)


def search_2017(reader):
    """See et al.'s procedure, which knows no constraint but drops an early STOP when it meets one."""
    config, size = reader.config, reader.config.beam_size

    def mean(summary):
        return reader.total(summary) / (len(summary) + 1)

    live, finished, steps = [()], [], 0
    while steps < config.max_dec_steps and len(finished) < size:
        candidates = []
        for prefix in live:
            likeliest = np.argsort(-reader.fake.table(reader.article, prefix)[0], kind="stable")
            candidates += [(*prefix, int(word)) for word in likeliest[: 2 * size]]
        live = []
        for candidate in sorted(candidates, key=mean, reverse=True):
            if candidate[-1] != STOP:
                live.append(candidate)
            elif steps >= config.min_dec_steps:
                finished.append(candidate)
            if size in (len(live), len(finished)):
                break
        steps += 1
    return best_first((summary, mean(summary)) for summary in finished or live)


def mix(gamma, forward, backward):
    return sum(share * value for share, value in ((gamma, forward), (1 - gamma, backward)) if share)


def by_joint_score(forward, backward, summaries):
    gamma = forward.config.forward_share
    return best_first((y, mix(gamma, forward.score(y), backward.score(flipped(y)))) for y in summaries)


def rescore(forward, backward):
    pool = dict.fromkeys([y for y, _ in forward.beam()] + [flipped(b) for b, _ in backward.beam()])
    return by_joint_score(forward, backward, [y for y in pool if STOP in y] or pool)


def rouge(n, ours, theirs):
    ours, theirs = (Counter(zip(*(y[i:] for i in range(n)), strict=False)) for y in (ours, theirs))
    hits = sum(min(count, theirs[ngram]) for ngram, count in ours.items())
    if not hits:
        return 0
    precision, recall = hits / ours.total(), hits / theirs.total()
    return 2 * precision * recall / (precision + recall)


def consensus(forward, backward):
    """{summary: score}"""
    pool, scores = rescore(forward, backward), {}
    for y, _ in pool:
        others = [(words_of(other), math.exp(joint)) for other, joint in pool if other != y]
        overlaps = [(rouge(1, words_of(y), z) + rouge(2, words_of(y), z)) / 2 for z, _ in others]
        scores[y] = np.average(overlaps, weights=[weight for _, weight in others]) if others else 1
    return scores


class Bidirectional:
    """Eq. 17 on one article."""

    def __init__(self, forward, backward):
        self.forward, self.backward, self.config = forward, backward, forward.config
        self.gamma = self.config.forward_share
        self.drafts = [words_of(summary)[::-1] for summary, _ in backward.beam()]

    def place(self, prefix, draft):
        if self.config.bbs_align == "position":
            return len(prefix)

        def match(place):
            pairs = zip(("^", *prefix)[::-1][:8], ("^", *draft[:place])[::-1], strict=False)
            return [*(ours == theirs for ours, theirs in pairs), False].index(False)

        place = max(range(len(draft) + 1), key=lambda place: (match(place), -abs(place - len(prefix))))
        return place if match(place) else len(draft)

    def suffixes(self, prefix):
        """For each draft with a place for the next word: what follows it, backwards, and its future."""
        found = []
        for draft in self.drafts:
            place = self.place(prefix, draft)
            if place < len(draft):
                suffix = draft[place + 1 :][::-1]
                averaged = suffix or draft[::-1]
                to_come = max(max(map(len, self.drafts)) - (len(prefix) + 1), 0)
                found.append((suffix, to_come * self.backward.total(averaged) / len(averaged)))
        if self.config.bbs_align == "content":
            return [(suffix, future - max(future for _, future in found)) for suffix, future in found]
        return found

    def terms(self, prefix):
        """{word: (backward term, log p_b)}"""
        words, suffixes = self.forward.next_words(prefix), self.suffixes(prefix)
        terms = {word: (self.forward.log_p(prefix, word),) * 2 for word in words}
        proper = [word for word in words if word != STOP]
        if not suffixes or not proper:
            return terms
        for word in proper:
            options = [(self.backward.log_p(suffix, word), future) for suffix, future in suffixes]
            terms[word] = max(((log_p + future, log_p) for log_p, future in options), key=lambda o: o[0])
        best = max(proper, key=lambda word: mix(self.gamma, self.forward.log_p(prefix, word), terms[word][0]))
        if STOP in terms and terms[best][0] > -math.inf:
            terms[STOP] = terms[best]
        return terms

    def ranks(self, live):
        gamma = self.gamma if any(self.suffixes(prefix) for prefix in live) else 1
        candidates = [((*y, word), term) for y in live for word, (term, _) in self.terms(y).items()]
        return [(y, self.forward.score(y, mix(gamma, self.forward.total(y), term))) for y, term in candidates]

    def as_seen(self, summary):
        backward = sum(self.terms(summary[:t])[word][1] for t, word in enumerate(summary))
        return self.forward.score(summary, mix(self.gamma, self.forward.total(summary), backward))

    def search(self):
        found = self.forward.beam(self.ranks, self.as_seen, waits=self.forward.config.forward_share < 1)
        if self.config.bbs_final == "search":
            return found
        return by_joint_score(self.forward, self.backward, [summary for summary, _ in found])
