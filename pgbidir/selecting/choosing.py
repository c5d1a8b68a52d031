"""From an article's scores to its summary: what is offered to the search, and at what worth.

A long summary is searched for in stretches of the article, each with its share of the length, so that time
grows linearly. Shapes: M sentences with S tokens; U units, which are sentences whole or shortened, with N.
"""

from collections.abc import Callable
from typing import NamedTuple

from pgbidir.config.summary import SummaryConfig
from pgbidir.selecting import arrays
from pgbidir.selecting.arrays import Array, Arrays
from pgbidir.selecting.article import MAX_CHARACTERS, Number, Sentences
from pgbidir.selecting.features import QUERY, renumbered
from pgbidir.selecting.needs import DANGLING, REVERSAL, Judge
from pgbidir.selecting.network import SelectorScores
from pgbidir.selecting.scoring import ARTICLE
from pgbidir.selecting.search import Found, Limits, Table, search

SHORTLIST = 10  # sentences that a summary of natural length is chosen from; each that is asked for adds two
POINTS = 2  # sentences that are offered beside them, as the likeliest to make the point
MOST = 5  # sentences in an article's summary of natural length
USUAL = 3  # the same, from a model that scores no words
STRETCH = 24  # sentences that one search chooses, at the most
WORDS_PER_SENTENCE = 20  # only to guess how many sentences a limit in words will take
POINT = 0.03  # of expected F1, which a summary loses if its first sentence is e times less likely the point
OPENING = 12.0  # the logarithm of how much likelier the opening is the point, for an --opening_bonus of 1
REFERENCE_SHARE = 0.9  # of the reference's expected length, in F1's divisor; more gives longer summaries
REPETITION = 0.6  # a unit repeats another that has more than this share of its bigrams
MOST_KEPT = 0.9  # of a word's worth, once it has been said


class Length(NamedTuple):
    """The most that a summary may have; 0 is no limit. At most one of the two is set."""

    sentences: Array
    words: Array

    @classmethod
    def asked(
        cls, xp: Arrays, sentences: Array, words: Array, ratio: Array, article_words: Array
    ) -> "Length":
        """The first of the three that is above 0 holds."""
        # A server gets the ratio as float32, in which 0.7 is just under 0.7, and 10 words would get 6.
        share = xp.float64(xp.float32(ratio)) * (1 + 2e-7) * xp.float64(article_words)
        by_ratio = xp.where(ratio > 0, xp.maximum(xp.int32(xp.minimum(share, 2.0**30)), 1), 0)
        words = xp.where(sentences > 0, 0, xp.where(words > 0, words, by_ratio))
        return cls(xp.int32(xp.maximum(sentences, 0)), xp.int32(words))

    @classmethod
    def of(cls, config: SummaryConfig, article_words: int) -> "Length":
        sentences, words = (min(one, MAX_CHARACTERS) for one in (config.sentences, config.words))
        return cls.asked(arrays, sentences, words, config.ratio, article_words)

    def holds(self, sentences: Array, words: Array) -> Array:
        return ((self.sentences == 0) | (sentences <= self.sentences)) & (
            (self.words == 0) | (words <= self.words)
        )


class Units(NamedTuple):
    """Sentences in the forms that a summary may have them in. Each whole one comes before its shortenings."""

    sentences: Array  # [U] rising
    texts: Array  # [U]
    tokens: Array  # [N]
    of_tokens: Array  # [N] each one's unit


Forms = Callable[[Array], Units]  # gives the units of these sentences [n]


class Choice(NamedTuple):
    units: Units
    earlier: Array  # the units that are taken from all stretches but the last
    last: Array  # [n] the units of the last stretch
    found: Found  # the best sets of those

    def taken(self, xp: Arrays, rank: int = 0) -> Array:
        """Returns the units, rising, of the best summary or of a runner-up."""
        return xp.concat([self.earlier, self.last[self.found.sets[rank]]])


class _Progress(NamedTuple):
    stretch: Array
    left: Length  # of the length
    said: Array  # how often the earlier stretches have had each word, and then each of the units' trigrams
    earlier: Array
    last: Array
    found: Found


class Chooser:
    """Chooses from one article, which has an eligible sentence."""

    def __init__(
        self, xp: Arrays, read: Sentences, ids: Array, parts: Array, scores: SelectorScores, judge: Judge
    ) -> None:
        """`ids` [S] are the tokens', and `parts` [M] those that were scored apart."""
        self.xp, self.ids, self.parts, self.scores, self.judge = xp, ids, parts, scores, judge
        self.read = read._replace(eligible=judge.eligible())

    def choose(self, length: Length, opening_bonus: float, forms: Forms, number: Number) -> Choice:
        xp, read = self.xp, self.read
        length, most = self._settled(length)
        wanted = xp.where(length.words > 0, length.words // WORDS_PER_SENTENCE + 2, length.sentences)
        wanted = xp.minimum(wanted, xp.sum(xp.int32(read.eligible)))
        count = xp.maximum(-(-wanted // STRETCH), 1)
        stretches, each = self._stretches(count, length), -(-wanted // count)
        points = self._points(opening_bonus, stretches)
        units = forms(self._shortlist(stretches, each, points, length))
        ids = xp.int32(number(xp.concat([read.tokens, units.tokens]))[xp.size(read.tokens) :])
        # One sentence is more of a short summary, and so is a flaw in it. A stretch is scored as a summary.
        strictness = USUAL / xp.float64(xp.where(wanted > 0, each, USUAL))
        offer = _Offer(self, units, ids, points * xp.float64(stretches == 0), strictness)
        edges = xp.int32(xp.searchsorted(xp.take(stretches, units.sentences), xp.arange(count + 1)))

        def search_next(state: _Progress) -> _Progress:
            earlier = xp.concat([state.earlier, state.last[state.found.sets[0]]])
            places = edges[state.stretch] + xp.arange(edges[state.stretch + 1] - edges[state.stretch])
            sentences, words = (-(-one // (count - state.stretch)) for one in state.left)
            table = offer.table(places, state.said)
            limits = Limits(
                most=xp.where(length.words > 0, words, xp.where(length.sentences > 0, sentences, most)),
                is_exact=length.sentences > 0,
                words=words,
                needs_one=(xp.size(earlier) == 0) & (state.stretch == count - 1),
            )
            found = search(xp, table, limits)
            best = xp.float64(found.sets[0])
            used = xp.int32(xp.sum(best)), xp.int32(xp.sum(best * table.words))
            left = Length._make(xp.maximum(one - own, 0) for one, own in zip(state.left, used, strict=True))
            said = state.said + offer.said_by(places, found.sets[0])
            return _Progress(state.stretch + 1, left, said, earlier, places, found)

        nothing = xp.arange(0)
        unfound = Found(nothing[None] > 0, xp.float64(nothing))
        start = _Progress(xp.int32(0), length, offer.said_by(nothing, nothing > 0), nothing, nothing, unfound)
        end = xp.repeat_while(lambda state: state.stretch < count, search_next, start)
        return Choice(units, end.earlier, end.last, end.found)

    def _settled(self, length: Length) -> tuple[Length, Array]:
        """Returns the length to search for, and the most sentences in a natural one.

        That is half of a short text, and 2√W for a text as long as W news articles. A text of several parts
        gets just so many, since no part's scores know of the others.
        """
        xp, parts = self.xp, self.parts[-1] + 1
        articles = xp.maximum(xp.float64(xp.size(self.ids)) / ARTICLE, xp.float64(parts))
        for_size = -xp.int32(-2 * xp.sqrt(articles) // 1)
        half = (xp.sum(xp.int32(self.read.eligible)) + 1) // 2
        usual = xp.minimum(USUAL, half) if self.scores.words is None else 0
        is_open = (length.sentences == 0) & (length.words == 0)
        sentences = xp.where(is_open, xp.where(parts > 1, for_size, usual), length.sentences)
        return Length(xp.int32(sentences), length.words), xp.minimum(xp.maximum(for_size, MOST), half)

    def _stretches(self, count: Array, length: Length) -> Array:
        """Numbers each sentence [M] by its stretch. They are equal in what the length counts."""
        xp = self.xp
        sizes = xp.int64(xp.where(length.words > 0, self.read.sizes(xp), 1)) * xp.int64(self.read.eligible)
        return xp.int32(
            xp.minimum((xp.cumsum(sizes) - sizes) * xp.int64(count) // xp.sum(sizes), xp.int64(count) - 1)
        )

    def _points(self, opening_bonus: float, stretches: Array) -> Array:
        """Returns [M] the logarithm of how likely each sentence is the point, against the likeliest.

        The summary opens in the first stretch, so only that has a point.
        """
        xp, scores = self.xp, self.scores
        chances = xp.float64(scores.sentences if scores.points is None else scores.points)
        is_favoured = self.judge.is_opening & (self.read.kinds[0] != QUERY)  # an answer may stand anywhere
        logits = xp.log(chances + 1e-4) + OPENING * opening_bonus * xp.float64(is_favoured)
        logits = xp.where(self.read.eligible & (stretches == 0), logits, -xp.float64(100.0))
        return logits - xp.max(logits)

    def _shortlist(self, stretches: Array, wanted: Array, points: Array, length: Length) -> Array:
        """Returns the sentences, rising, to make units of: the best, and those that they need."""
        xp, read = self.xp, self.read
        is_too_long = (length.words > 0) & (xp.count_words(read.texts) > length.words)
        merits = (
            xp.float64(self.scores.sentences) - 2 * xp.float64(is_too_long) - 4 * xp.float64(~read.eligible)
        )
        order = xp.best_first(merits - 8 * xp.float64(stretches))
        # In that order each stretch's sentences stand together, where they stand in the article.
        ranks = xp.arange(xp.size(order)) - xp.int32(xp.searchsorted(stretches, stretches))
        safest = xp.best_first(merits - 8 * xp.float64(self.judge.overturned_by >= 0))[:1]
        best = self._eligible(
            xp.concat([order[ranks < SHORTLIST + 2 * wanted], xp.best_first(points)[:POINTS], safest])
        )
        is_best = xp.segment_sum(xp.zeros_like(best) + 1, best, xp.size(order)) > 0
        tokens = xp.nonzero(xp.take(is_best, read.of_tokens))
        needs = self.judge.needs(
            best, xp.take(self.ids, tokens), renumbered(xp, xp.take(read.of_tokens, tokens))
        )
        needed = needs.sentences[(needs.costs > DANGLING / 3) & (needs.sentences >= 0)]
        return self._eligible(xp.concat([best, needed]))

    def _eligible(self, sentences: Array) -> Array:
        return self.xp.distinct(self.xp.int32(sentences[self.xp.take(self.read.eligible, sentences)]))


class _Offer:
    """The units of all stretches, with what is expected of their grams. The article has G grams."""

    def __init__(self, chooser: Chooser, units: Units, ids: Array, points: Array, strictness: Array) -> None:
        xp, read, scores = chooser.xp, chooser.read, chooser.scores
        self.xp, self.units, self.ids, count = xp, units, ids, xp.size(units.texts)
        needs = chooser.judge.needs(units.sentences, ids, units.of_tokens)
        self.needs = needs._replace(costs=strictness * needs.costs)
        self.words = xp.float64(xp.count_words(units.texts))
        # A pointer costs twice in a summary's first sentence, where the reader cannot even guess.
        points_back = xp.float64(needs.sentences < xp.take(units.sentences, needs.owners))
        dangling = xp.segment_sum(needs.costs * points_back, needs.owners, count)
        self.opening = strictness * (POINT * xp.take(points, units.sentences) - dangling)
        # A reversal is not to be shortened by the words that make it one.
        is_reversal = xp.take(chooser.judge.is_reversal, units.sentences)
        self.is_sound = is_reversal == xp.matches(xp.where(is_reversal, units.texts, ""), REVERSAL)
        is_word = xp.float64(xp.has_letter_or_digit(units.tokens))
        self.lengths = xp.segment_sum(is_word, units.of_tokens, count) * float(scores.words is not None)
        self.fixed = xp.float64(xp.take(scores.sentences, units.sentences)) * float(scores.words is None)

        self.base = xp.int64(xp.max(xp.concat([chooser.ids, ids]))) + 1
        body = xp.nonzero(xp.take(read.is_body(), read.of_tokens))
        keys = xp.concat([xp.take(one, body) for one in self._keys(chooser.ids, read.of_tokens)])
        self.keys = xp.distinct(xp.concat([keys, *self._keys(ids, units.of_tokens)]))
        self.grams = [self._numbered(one) for one in self._keys(ids, units.of_tokens)]  # words; bigrams
        # The trigram around each token, as a place in `_Progress.said`.
        goes_on = units.of_tokens == xp.concat([units.of_tokens[1:], units.of_tokens[:1] - 1])
        following = xp.int64(xp.concat([ids[1:], ids[:1]])) * xp.int64(goes_on)
        self.trigrams = xp.int32(self.base) + renumbered(xp, xp.int64(self.grams[1]) * self.base + following)

        # A gram's probability is its mean over its mentions, times the share of the parts that have it.
        grams, size = self._numbered(keys), xp.size(self.keys)
        parts, part_count = xp.take(chooser.parts, xp.take(read.of_tokens, body)), chooser.parts[-1] + 1
        held = xp.distinct(xp.int64(grams) * xp.int64(part_count) + xp.int64(xp.concat([parts, parts])))
        holders = xp.segment_sum(xp.float64(held >= 0), xp.int32(held // xp.int64(part_count)), size)
        weights = (
            holders
            / xp.float64(part_count)
            / xp.maximum(xp.segment_sum(xp.float64(grams >= 0), grams, size), 1.0)
        )
        words, repeats, bigrams = (
            xp.float64(body * 0 if one is None else xp.take(one, body)) for one in scores[1:4]
        )
        self.once = weights * xp.segment_sum(xp.concat([words, bigrams]), grams, size)
        self.twice = weights * xp.segment_sum(xp.concat([repeats, 0 * bigrams]), grams, size)
        self.reference = 1 + REFERENCE_SHARE * xp.sum(
            (self.once + self.twice) * xp.float64(self.keys < self.base)
        )

    def table(self, places: Array, said: Array) -> Table:
        """Lays out the units at these consecutive places, after earlier ones that have `said` so much."""
        xp, count = self.xp, self.xp.size(places)
        tokens, needs = (self._within(owners, places) for owners in (self.units.of_tokens, self.needs.owners))
        held = xp.concat([xp.take(one, tokens) for one in self.grams])
        grams, owners = xp.distinct(held), xp.take(self.units.of_tokens, tokens) - places[:1]
        cells = xp.concat([owners, owners]) * xp.size(grams) + xp.int32(xp.searchsorted(grams, held))
        counts = xp.segment_sum(xp.float64(cells >= 0), cells, count * xp.size(grams))
        counts = xp.reshape(counts, [count, xp.size(grams)])

        # A word's k-th mention matches with the probability once * kept ** (k - 1).
        once = xp.take(self.once, grams)
        kept = xp.minimum(xp.take(self.twice, grams) / xp.maximum(once, 1e-9), MOST_KEPT)
        left = xp.exp(xp.log(kept + 1e-30) * counts)
        keys = xp.take(self.keys, grams)
        # A unit's first word counts as a bigram only if it is the only one, or short ones would seem alike.
        sizes = xp.segment_sum(xp.float64(owners >= 0), owners, count)
        bigrams = xp.float64((counts > 0) & (keys >= self.base * (1 + xp.int64(sizes[:, None] > 1))))
        sentences = xp.take(self.units.sentences, places)
        shared = bigrams @ xp.transpose(xp.float64(counts > 0))
        repeats = shared > REPETITION * xp.sum(bigrams, axis=1, keepdims=True)

        owner, cost, sentence, word = (xp.take(column, needs)[:, None] for column in self.needs)
        has_word = xp.float64(xp.int64(word) == keys) @ xp.transpose(counts) > 0
        is_earlier = sentences < xp.take(self.units.sentences, owner)
        is_open = (word < 0) | (xp.take(said, xp.maximum(word, 0)) == 0)
        stale = xp.segment_sum(xp.float64(xp.take(said, xp.take(self.trigrams, tokens)) > 0), owners, count)
        return Table(
            matches=(1 - left) * (once / (1 - kept)),
            left=left,
            fixed=xp.take(self.fixed, places),
            lengths=xp.take(self.lengths, places),
            words=xp.take(self.words, places),
            opening=xp.take(self.opening, places),
            free=xp.take(self.is_sound, places) & (stale <= REPETITION * sizes),
            rivals=repeats | xp.transpose(repeats) | (sentences[:, None] == sentences),
            owns=cost * xp.float64((owner == places) & is_open),
            misses=xp.float64(~xp.where(word < 0, sentence == sentences, has_word & is_earlier)),
            reference=self.reference,
        )

    def said_by(self, places: Array, is_taken: Array) -> Array:
        """Returns `_Progress.said` for the units that are taken from those at these consecutive places."""
        xp, tokens = self.xp, self._within(self.units.of_tokens, places)
        tokens = tokens[xp.take(is_taken, xp.take(self.units.of_tokens, tokens) - places[:1])]
        had = xp.concat([xp.take(self.ids, tokens), xp.take(self.trigrams, tokens)])
        return xp.segment_sum(xp.int32(had >= 0), had, xp.int32(self.base) + xp.size(self.ids))

    def _keys(self, ids: Array, sentences: Array) -> tuple[Array, Array]:
        """Returns for each token the keys of its word, and of the bigram that it ends within its sentence."""
        xp, words = self.xp, self.xp.int64(ids)
        follows = sentences == xp.concat([sentences[:1] - 1, sentences[:-1]])
        return words, (xp.concat([words[:1], words[:-1]]) * xp.int64(follows) + 1) * self.base + words

    def _numbered(self, keys: Array) -> Array:
        return self.xp.int32(self.xp.searchsorted(self.keys, keys))

    def _within(self, owners: Array, places: Array) -> Array:
        """Returns where the rising `owners` are among these consecutive places."""
        xp = self.xp
        start = xp.sum(xp.searchsorted(owners, places[:1]))
        return xp.int32(start + xp.arange(xp.sum(xp.searchsorted(owners, places[-1:], side="right")) - start))
