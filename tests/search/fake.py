"""A decoder made of tables: each article and whole prefix has its own distribution and attention."""

import numpy as np

from pgbidir.search import Direction, Problem, State, Trace
from pgbidir.special import START, STOP

SOURCE = 5
LONGEST = 32  # steps that a state has room for


class Fake:
    """Random tables, drawn from the seed, the article's name and the prefix in the order of writing.

    `levels` rounds the logits to so many values, which makes ties. `holes` is the share of impossible words.
    """

    def __init__(self, seed, words=9, *, stop_bias=0.0, levels=0, holes=0.0, sharpness=2.0):
        self.seed, self.words, self.stop_bias = seed, words, stop_bias
        self.levels, self.holes, self.sharpness = levels, holes, sharpness
        self.calls = []  # each step's (articles, K)
        self.recalls = []  # each recall's articles
        self._tables = {}

    def logits(self, random, article, prefix):
        if self.levels:
            return random.integers(self.levels, size=self.words).astype(float)
        logits = self.sharpness * random.normal(size=self.words)
        logits[STOP] += self.stop_bias
        logits[(random.random(self.words) < self.holes) & (logits < logits.max())] = -np.inf
        return logits

    def table(self, article, prefix):
        """log_probs [W], attention [S] and p_gen after `prefix`."""
        key = (int(article), *map(int, prefix))
        if key not in self._tables:
            random = np.random.default_rng([self.seed, len(key), *key])
            attention, p_gen = random.dirichlet(np.full(SOURCE, 0.3)), random.random()
            logits = self.logits(random, key[0], key[1:])
            log_probs = logits - np.logaddexp.reduce(np.sort(logits))
            self._tables[key] = log_probs.astype(np.float32), attention.astype(np.float32), np.float32(p_gen)
        return self._tables[key]

    def direction(self, names):
        """This decoder, bound to a batch of the articles `names`. Its state is the ids fed to it so far."""

        def step(last_ids, state):
            assert (np.diff(state.articles) > 0).all()
            assert last_ids.size and last_ids.min() >= 0 and last_ids.max() < self.words
            self.calls.append((state.articles.tolist(), last_ids.shape[1]))
            fed, counts = state.arrays[0].copy(), state.arrays[1] + 1
            np.put_along_axis(fed, state.arrays[1][..., None], last_ids[..., None], axis=-1)
            assert (fed[..., 0] == START).all()
            tables = [
                [self.table(names[article], ids[1:count]) for ids, count in zip(*rows, strict=True)]
                for article, *rows in zip(state.articles, fed, counts, strict=True)
            ]
            log_probs, *trace = (np.array([[one[i] for one in row] for row in tables]) for i in range(3))
            return log_probs, State(state.articles, (fed, counts)), Trace(*trace, (fed, counts))

        def recall(articles, trace):
            self.recalls.append(articles.tolist())
            rows = zip(articles, *trace.readout, strict=True)
            return np.array([self.table(names[article], ids[1:count])[0] for article, ids, count in rows])

        arrays = np.zeros((len(names), 1, LONGEST), int), np.zeros((len(names), 1), int)
        return Direction(State(np.arange(len(names)), arrays), step, recall)


class Scripted(Fake):
    """`script(prefix)` gives {word: probability}; every other word has the probability `rest`."""

    def __init__(self, script, words=12, rest=0.0):
        super().__init__(0, words)
        self.script, self.rest = script, rest

    def logits(self, random, article, prefix):
        given = self.script(prefix)
        with np.errstate(divide="ignore"):
            return np.log([given.get(word, self.rest) for word in range(self.words)])


def problem(forward, backward=None, names=(0,), min_lengths=0, full_stop=-1):
    return Problem(
        forward.direction(names),
        backward.direction(names) if backward else None,
        np.broadcast_to(min_lengths, len(names)),
        full_stop,
    )
