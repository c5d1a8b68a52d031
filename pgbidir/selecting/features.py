"""What the selector is told of each word and sentence, beside the words themselves.

Shapes: B articles, padded to S tokens and M sentences. Each feature is scaled and shifted to lie near -1 to 1
in news. Checkpoints depend on their values and their order.
"""

from typing import NamedTuple

from pgbidir.selecting.arrays import Array, Arrays

# What a sentence is. A token's `block` is its sentence's kind, plus OPENS if that starts a paragraph.
TEXT, TITLE, HEADING, QUERY, ITEM, ASIDE = range(6)
OPENS = 8

WORD_FEATURES, SENTENCE_FEATURES = 16, 8
WORD_STRUCTURE, SENTENCE_STRUCTURE = 9, 19
RARE = 10_000  # a word with this id or more is as rare as an unknown one
_BIGRAM_MULTIPLIER, _BIGRAM_BUCKETS = 2053, 65_521  # of the hash that finds equal bigrams


class Tokens(NamedTuple):
    """The selector's input. The last two are for a model with `--structure`."""

    ids: Array  # [B, S] an unknown word has a temporary one, below V + S
    mask: Array  # [B, S] false for padding
    sentences: Array  # [B, S] each token's, from 0
    slots: Array  # M
    blocks: Array = None  # [B, S]
    stems: Array = None  # [B, S] numbers below S, which words share if they start alike

    def as_sources(self, xp: Arrays) -> tuple[Array, Array, Array]:
        """Returns the arguments of a Keras model's `score_sentences`."""
        columns = [one for one in (self.sentences, self.blocks, self.stems) if one is not None]
        return xp.int32(self.ids), xp.sum(xp.int32(self.mask), axis=1), xp.int32(xp.stack(columns, axis=-1))


class Groups:
    """The items of each row [B, N], in groups by a key that is less than `size`. Padding is in none."""

    def __init__(self, xp: Arrays, keys: Array, size: Array, mask: Array) -> None:
        self.xp, self.rows, self.size = xp, xp.size(keys), size
        self.ids = xp.where(mask, keys, size) + xp.arange(self.rows)[:, None] * (size + 1)
        self.count = self.rows * (size + 1)

    def total(self, values: Array) -> Array:
        """Gives each item the sum over its group: [B, N, ...] -> [B, N, ...]."""
        return self.xp.take(self.xp.segment_sum(values, self.ids, self.count), self.ids)

    def least(self, values: Array) -> Array:
        """Gives each item the least value in its group: [B, N] -> [B, N]."""
        return self.xp.take(self.xp.segment_min(values, self.ids, self.count), self.ids)

    def pool(self, values: Array) -> Array:
        """Adds up each group: [B, N, ...] -> [B, size, ...]."""
        sums = self.xp.segment_sum(values, self.ids, self.count)
        return self.xp.reshape(sums, [self.rows, self.size + 1, *values.shape[2:]])[:, :-1]

    def spread(self, values: Array) -> Array:
        """Gives each item its group's value: [B, size, ...] -> [B, N, ...]."""
        padded = self.xp.concat([values, self.xp.zeros_like(values[:, :1])], axis=1)
        return self.xp.take(self.xp.reshape(padded, [self.count, *values.shape[2:]]), self.ids)


class Features:
    """The features of some articles, and the groups that their words fall into.

    Words are counted, and sentences numbered, within the body.
    """

    def __init__(self, xp: Arrays, tokens: Tokens, vocab_size: int) -> None:
        self.xp, self.tokens = xp, tokens
        ids, mask, width = tokens.ids, tokens.mask, xp.size(tokens.ids, 1)
        self.ones, self.places = xp.float32(mask), xp.zeros_like(ids) + xp.arange(width)  # [B, S]
        self.sentences = Groups(xp, tokens.sentences, tokens.slots, mask)
        self.sizes = self.sentences.pool(self.ones)  # [B, M]
        blocks = xp.zeros_like(ids) if tokens.blocks is None else tokens.blocks
        self.blocks = self.sentences.pool(blocks) // xp.maximum(xp.int32(self.sizes), 1)  # [B, M]
        self.kinds = self.blocks % OPENS
        self.is_body = (self.sizes > 0) & in_body(self.kinds)  # [B, M]
        body = xp.float32(self.is_body)
        self.numbers = xp.cumsum(body, axis=1) - body  # [B, M] the body's sentences before each
        self.count = xp.maximum(xp.sum(body, axis=1, keepdims=True), 1.0)  # [B, 1]

        # A group of equal words goes by the place of its first.
        first = Groups(xp, ids, vocab_size + width, mask).least(self.places)
        self.mentions = Groups(xp, first, width, mask)
        self.in_body = self.sentences.spread(self.is_body)  # [B, S]
        self.first = Groups(xp, 2 * first + xp.int32(self.in_body), 2 * width, mask).least(self.places)
        self.uses = Groups(xp, self.first, width, mask)  # the same, but the body's apart from the others
        # Ids run commonest first, so by Zipf's law this stands in for IDF. It is about 1 for a rare word.
        self.rarity = self._log(xp.where(ids < vocab_size, xp.minimum(ids, RARE), RARE)) / 9

    def of_words(self) -> Array:
        """Returns [B, S, WORD_FEATURES]. No subject changes them, so they hold for unknown words too."""
        xp, log, ones, rarity, places = self.xp, self._log, self.ones, self.rarity, self.places
        pairs = (before(xp, self.first) * _BIGRAM_MULTIPLIER + self.first) % _BIGRAM_BUCKETS
        bigrams = Groups(xp, pairs, _BIGRAM_BUCKETS, self.tokens.mask)
        number, count = self.sentences.spread(self.numbers), self.uses.total(ones)
        is_first, first_number = xp.float32(self.first == places), self.uses.least(number)
        early = log(self.uses.total(xp.float32(number < 3)))
        words_before = xp.float32(places - self.sentences.least(places))
        words_after = xp.maximum(self.sentences.total(ones) - words_before - 1, 0.0)
        return self._stacked(
            frequency=log(count) - 1,
            tf_idf=(log(count) - 0.7) * rarity * 2,  # 0.7 is the logarithm of a word that stands once
            stands_once=count == 1,
            rarity=rarity * 2 - 1,
            is_first_use=is_first,
            is_rare_first_use=is_first * rarity,
            is_new_in_this_sentence=first_number == number,
            sentence_of_first_use=log(first_number) - 1,
            uses_in_the_lead=early,
            rare_uses_in_the_lead=early * rarity,
            bigram_frequency=log(bigrams.total(ones)) - 0.7,
            is_new_bigram=bigrams.least(places) == places,
            words_before=log(words_before) / 2 - 1,
            words_after=log(words_after) / 2 - 1,
            sentence=log(number) / 2 - 1,
            article_length=(log(xp.sum(ones, axis=1, keepdims=True)) - 6) * ones,
        )

    def of_sentences(self) -> Array:
        """Returns [B, M, SENTENCE_FEATURES]."""
        log, number, count, body = self._log, self.numbers, self.count, self.is_body
        return self._stacked(
            length=log(self.sizes) - 3,
            number=log(number) - 2,
            share_before=number / count,
            is_first=body & (number == 0),
            is_second=body & (number == 1),
            is_third=body & (number == 2),
            is_last=body & (number == count - 1),
            article_length=log(count) - 3 + 0 * number,
        )

    def of_structure(self) -> tuple[Array, Array, Groups]:
        """Returns [B, S, WORD_STRUCTURE], [B, M, SENTENCE_STRUCTURE], and the sentences by their sections."""
        xp, log, real, ones = self.xp, self._log, self.xp.float32, self.ones
        stems = Groups(xp, self.tokens.stems, xp.size(ones, 1), self.tokens.mask)
        kinds, stem_count = self.sentences.spread(self.kinds), stems.total(ones)
        in_title, in_query = (real(stems.total(real(kinds == kind)) > 0) for kind in (TITLE, QUERY))
        content = 2 * xp.relu(self.rarity - 0.5)  # 0 for the hundred commonest words, and 1 for rare ones
        length = xp.sum(ones, axis=1, keepdims=True)
        share_before = real(self.places) / length
        span = -self.uses.least(-share_before) - self.uses.least(share_before)
        words = self._stacked(
            in_title=in_title,
            content_in_title=in_title * content * 2,
            uses_in_headings=log(stems.total(real(kinds == HEADING))) * content,
            uses_near_the_start=log(self.uses.total(real(share_before < 0.1))) * content,
            uses_near_the_end=log(self.uses.total(real(share_before > 0.85))) * content,
            span_of_uses=xp.where(self.tokens.mask, span, 0.0) * content * 2,
            uses_in_500_words=log(stem_count * 500 / length) * content,
            in_query=in_query,
            content_in_query=in_query * content * 2,
        )

        idf = xp.relu(xp.log((self.count + 1) / (stem_count + 0.5)))
        matched = self.sentences.pool(in_query * real(self.in_body) * idf * content)  # [B, M]
        is_real, slots = self.sizes > 0, self.tokens.slots
        section, paragraph = (
            xp.cumsum(xp.int32(starts), axis=1) for starts in (self.kinds == HEADING, self.blocks >= OPENS)
        )
        sections, paragraphs = (Groups(xp, one, slots + 1, is_real) for one in (section, paragraph))
        in_section, in_paragraph = (self.numbers - one.least(self.numbers) for one in (sections, paragraphs))
        is_headed, has_paragraphs = real(section > 0), real(paragraph[:, -1:] > 1)
        sentences = self._stacked(
            is_title=self.kinds == TITLE,
            is_heading=self.kinds == HEADING,
            is_item=self.kinds == ITEM,
            is_aside=self.kinds == ASIDE,
            is_query=self.kinds == QUERY,
            opens_paragraph=real(in_paragraph == 0) * has_paragraphs,
            before_in_paragraph=log(xp.minimum(in_paragraph, 10.0)) * has_paragraphs,
            opens_section=real(in_section == 0) * is_headed,
            before_in_section=log(in_section) / 2 * is_headed,
            after_in_section=log(xp.relu(sections.total(real(is_real)) - in_section)) / 2 * is_headed,
            section=log(section) / 2,
            in_first_section=section == 1,
            share_of_sections_before=real(section) / xp.maximum(real(section[:, -1:]), 1.0),
            has_query=real(self.kinds[:, :1] == QUERY) * real(is_real),
            query_matches=_against_the_highest(xp, matched),
            matches_within_3=_against_the_highest(xp, sum_nearby(xp, matched, 3, 3)),
            matches_within_12=_against_the_highest(xp, sum_nearby(xp, matched, 12, 12)),
            matches_within_40=_against_the_highest(xp, sum_nearby(xp, matched, 40, 40)),
            matches_in_the_20_before=_against_the_highest(xp, sum_nearby(xp, matched, 20, 0)),
        )
        return words, sentences, sections

    def _stacked(self, **columns: Array) -> Array:
        return self.xp.stack([self.xp.float32(column) for column in columns.values()], axis=-1)

    def _log(self, counts: Array) -> Array:
        return self.xp.log1p(self.xp.float32(counts))


def in_body(kinds: Array) -> Array:
    """Tells which sentences are neither the title, a heading nor the query."""
    return (kinds < TITLE) | (kinds > QUERY)


def sum_nearby(xp: Arrays, values: Array, back: int, ahead: int) -> Array:
    """Gives each place of [B, N] the sum from so many places back to so many ahead."""
    running = xp.cumsum(xp.concat([xp.zeros_like(values[:, :1]), values], axis=1), axis=1)
    running, places = xp.transpose(running), xp.arange(xp.size(values, 1))
    ends, starts = xp.minimum(places + ahead + 1, xp.size(values, 1)), xp.maximum(places - back, 0)
    return xp.transpose(xp.take(running, ends) - xp.take(running, starts))


def renumbered(xp: Arrays, numbers: Array) -> Array:
    """Closes the gaps between numbers [N], so that they count from 0."""
    return xp.int32(xp.searchsorted(xp.distinct(numbers), numbers))


def before(xp: Arrays, values: Array) -> Array:
    """Gives each place of [B, N, ...] the value before it, and the first one zeros."""
    return xp.concat([xp.zeros_like(values[:, :1]), values[:, :-1]], axis=1)


def with_neighbours(xp: Arrays, values: Array) -> Array:
    """Lays out [B, N, D] as [B, N, 3D], so that a dense layer is a convolution of width 3."""
    after = xp.concat([values[:, 1:], xp.zeros_like(values[:, :1])], axis=1)
    return xp.concat([before(xp, values), values, after], axis=-1)


def _against_the_highest(xp: Arrays, values: Array) -> Array:
    return 2 * values / xp.maximum(xp.max(values, axis=1, keepdims=True), 1e-6)
