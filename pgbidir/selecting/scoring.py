"""An article's scores: from a selecting model, a part at a time, or from what a generator writes of it.

Shapes: M sentences, with S tokens in all.
"""

from collections.abc import Callable
from typing import NamedTuple

from pgbidir.config import Config
from pgbidir.selecting.arrays import Array, Arrays
from pgbidir.selecting.article import MAX_CHARACTERS, Sentences, structure_of
from pgbidir.selecting.features import QUERY, Tokens, renumbered
from pgbidir.selecting.network import SelectorScores
from pgbidir.text.prose import LONGEST

ARTICLE = 2000  # tokens; nearly every news article has fewer, and a selector of news scores no more at once
DOCUMENT = 50_000  # tokens that a selector with --structure scores at once, which bounds its memory
_SURE = 0.9  # the probability that a reference has a word, given that the generator has written it


def parts_of(xp: Arrays, read: Sentences, config: Config) -> Array:
    """Numbers each sentence [M] by its part. Each document is cut evenly, into as few as will do."""
    sizes = xp.int64(xp.where(read.kinds == QUERY, 0, read.sizes(xp)))
    documents = xp.maximum(read.documents, 0)
    totals = xp.segment_sum(sizes, documents, documents[-1] + 1)
    counts = -(-totals // (DOCUMENT if config.reads_structure else ARTICLE))
    total, count, before, parts_before = (
        xp.take(one, documents)
        for one in (totals, counts, xp.cumsum(totals) - totals, xp.cumsum(counts) - counts)
    )
    # A sentence goes whole to the part in which its middle lies.
    parts = parts_before + (2 * (xp.cumsum(sizes) - before) - sizes) * count // xp.maximum(2 * total, 1)
    return renumbered(xp, parts)


class _Scored(NamedTuple):
    part: Array  # the next
    scores: dict[str, Array]  # so far, by name


def by_selector(
    xp: Arrays, read: Sentences, ids: Array, config: Config, score: Callable[[Tokens], SelectorScores]
) -> SelectorScores:
    """Has `score` take each part as a batch of one, after any query. `ids` [S] are the tokens'."""
    parts, asked = parts_of(xp, read, config), xp.nonzero(xp.take(read.kinds, read.of_tokens) == QUERY)
    skipped, queries = xp.size(asked), xp.minimum(xp.size(asked), 1)
    edges = xp.searchsorted(xp.take(parts, read.of_tokens), xp.arange(parts[-1] + 2))
    edges = xp.int32(xp.maximum(edges, skipped))
    blocks, stems = structure_of(xp, read) if config.reads_structure else (None, None)

    def scored(part: Array) -> dict[str, Array]:
        places = xp.concat([asked, edges[part] + xp.arange(edges[part + 1] - edges[part])])
        own, sentences = xp.take(ids, places), renumbered(xp, xp.take(read.of_tokens, places))
        own = xp.where(own < config.vocab_size, own, config.vocab_size + renumbered(xp, own))
        tokens = Tokens(own[None], own[None] >= 0, sentences[None], sentences[-1] + 1)
        if config.reads_structure:
            own_stems = renumbered(xp, xp.take(stems, places))
            tokens = tokens._replace(blocks=xp.take(blocks, places)[None], stems=own_stems[None])
        found = score(tokens)._asdict()
        found |= {f"terms/{name}": term for name, term in found.pop("terms").items()}
        return {name: one[0] for name, one in found.items() if one is not None}

    def add_part(state: _Scored) -> _Scored:
        scores = {
            name: xp.concat([state.scores[name], one[skipped if name in _BY_TOKEN else queries :]])
            for name, one in scored(state.part).items()
        }
        return _Scored(state.part + 1, scores)

    found = xp.repeat_while(
        lambda state: state.part <= parts[-1], add_part, _Scored(xp.int32(1), scored(0))
    ).scores
    terms = {
        name.removeprefix("terms/"): found.pop(name) for name in list(found) if name.startswith("terms/")
    }
    return SelectorScores(**found, terms=terms)


_BY_TOKEN = ("words", "repeats", "bigrams")


def passages_of(xp: Arrays, read: Sentences, config: Config, reads_all: Array) -> tuple[Array, Array]:
    """Returns the eligible sentences that a generator is to read, and each one's passage, from 0.

    A passage has about `max_enc_steps` tokens. Unless it `reads_all`, it reads only each part's first.
    """
    numbers = xp.nonzero(read.eligible)
    sizes, parts = (xp.take(one, numbers) for one in (read.sizes(xp), parts_of(xp, read, config)))
    firsts, before = xp.int32(xp.searchsorted(parts, parts)), xp.int32(xp.cumsum(sizes)) - sizes
    passages = (before - xp.take(before, firsts)) // config.max_enc_steps
    if config.max_enc_sentences:
        passages += (xp.arange(xp.size(numbers)) - firsts) // min(config.max_enc_sentences, MAX_CHARACTERS)
    is_read = (passages == 0) | reads_all
    return numbers[is_read], renumbered(xp, (parts * (xp.max(passages) + 1) + passages)[is_read])


def by_generator(xp: Arrays, read: Sentences, ids: Array, written: Array) -> SelectorScores:
    """Takes what a generator has `written` [N] for the reference. It is numbered with `ids` [S]."""
    base = xp.int64(xp.max(xp.concat([ids, written]))) + 1

    def grams(words: Array) -> Array:
        """Returns a key for each word, and then for each bigram."""
        words = xp.int64(words)
        return xp.concat([words, (xp.concat([words[:1] * 0, words[:-1]]) + 1) * base + words])

    keys = xp.concat([grams(ids), grams(written)])
    numbers, size = renumbered(xp, keys), xp.size(ids)
    counts = xp.segment_sum(xp.float32(xp.arange(xp.size(keys)) >= 2 * size), numbers, xp.size(keys))
    words, bigrams = xp.take(counts, numbers[:size]), xp.take(counts, numbers[size : 2 * size])
    words, repeats, bigrams = (_SURE * xp.float32(flags) for flags in (words > 0, words > 1, bigrams > 0))
    shared = xp.segment_sum(xp.float64(words + bigrams), read.of_tokens, xp.size(read.texts))
    return SelectorScores(shared / (2 * xp.float64(read.sizes(xp))), words, repeats, bigrams)


def to_rewrite(config: Config) -> tuple[int, int]:
    """Returns the `Length` that a selector chooses for its decoder, at about six tokens to five words."""
    return 0, max(config.max_enc_steps * 5 // 6, 1)


def reading_passages(config: Config) -> Config:
    """Returns the settings under which the decoders read a passage to the end of its last sentence."""
    return config.fitted(max_enc_steps=config.max_enc_steps + LONGEST, max_enc_sentences=0)


def reading_all(config: Config) -> Config:
    """Returns the settings under which the decoders read all that they are given."""
    return config.fitted(max_enc_steps=max(config.max_enc_steps, 4 * ARTICLE), max_enc_sentences=0)
