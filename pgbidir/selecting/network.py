"""Our selector, which predicts the words and bigrams that a summary would have, and its sentences.

It has no recurrence. Words pass what they know to their sentence, and to their other mentions in the article,
so what it learns of a name's importance needs no embedding for that name. `layers/selector.py` gives it
Keras's weights to train. Shapes: H is the width of a word's state, and G of a sentence's.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from pgbidir.config import ModelConfig
from pgbidir.selecting import features as sizes
from pgbidir.selecting.arrays import Array, Arrays
from pgbidir.selecting.features import HEADING, Features, Groups, Tokens, before, with_neighbours
from pgbidir.special import IMPOSSIBLE, UNK

USUAL_LOGITS = -1.0, -2.5, -2.5  # added to each word's three: about those of the labels' shares in news
LEAST_SALIENCE = 1e-3  # added before the linear selector takes its logarithm
LINEAR_WEIGHTS = [f"linear/{name}" for name in ("cues", "places", "kernel", "share")]

Weights = Mapping[str, Array]  # by the names that checkpoints use, without `selector/`


class SelectorLogits(NamedTuple):
    sentences: Array  # [B, M] of a softmax; impossible outside the article's body
    words: Array  # [B, S, 3] that the reference has the word, has it twice, and has the bigram that it ends
    points: Array  # [B, M] of a softmax too: that the sentence makes the summary's first point


class SelectorScores(NamedTuple):
    """What a selecting model makes of an article. Keras models add a batch dimension."""

    sentences: Array  # [M] the probability of being chosen
    words: Array = None  # [S] that the reference has this word
    repeats: Array = None  # [S] that it has this word twice or more
    bigrams: Array = None  # [S] that it has the word before, and then this one
    terms: Mapping[str, Array] = {}  # each [M]: what the report shows of a sentence, by name
    points: Array = None  # [M] that the summary should open with it; by default, `sentences`


def dense_layers(config: ModelConfig) -> dict[str, tuple[int, int, float]]:
    """Returns each dense layer's inputs, its outputs, and the gain of its first weights."""
    h, g = config.selector_dim, config.selector_dim * 3 // 2
    layers = {
        "words": (3 * (config.emb_dim + sizes.WORD_FEATURES), h, 1.0),
        "sentences": (h + sizes.SENTENCE_FEATURES, g, 1.0),
        "mention": (h, h, 1.0),
        "mention_sentence": (g, h, 0.5),
        "words_2": (2 * h, h, 0.7),
        "sentences_2": (h, g, 1.0),
        "word_head": (2 * h, 3, 0.3),
        "sentence_head": (g, 4, 0.1),
    }
    for block in ("context", "context_2"):
        layers[f"{block}_neighbours"] = 3 * g, g, 1.0
        layers[f"{block}_article"], layers[f"{block}_output"] = (2 * g, g, 0.5), (g, g, 0.5)
    # These start at zero, so a selector that gains them scores as it did.
    structure = {
        "word_structure": (3 * sizes.WORD_STRUCTURE, h, 0.0),
        "sentence_structure": (sizes.SENTENCE_STRUCTURE, g, 0.0),
        "context_section": (2 * g, g, 0.0),
        "context_2_section": (2 * g, g, 0.0),
        "point_head": (g, 1, 0.0),
    }
    return layers | structure if config.structure else layers


def score(xp: Arrays, weights: Weights, config: ModelConfig, tokens: Tokens) -> SelectorScores:
    """Returns the network's probabilities, mixed with the linear selector's if the model has one."""

    def probabilities(logits: SelectorLogits) -> list[Array]:
        return [xp.softmax(logits.sentences), xp.sigmoid(logits.words), xp.softmax(logits.points)]

    features = Features(xp, tokens, config.vocab_size)
    found = probabilities(Network(weights, config, features).logits())
    if config.linear_selector:
        cues, places, kernel, share = (weights[name] for name in LINEAR_WEIGHTS)
        by_sentence, inputs = linear_inputs(features, cues, places)
        linear = probabilities(SelectorLogits(by_sentence, inputs @ kernel, by_sentence))
        found = [ours + share * (theirs - ours) for ours, theirs in zip(found, linear, strict=True)]
    sentences, words, points = found
    return SelectorScores(sentences, words[..., 0], words[..., 1], words[..., 2], points=points)


class Network:
    """One pass of the network over some articles."""

    def __init__(
        self,
        weights: Weights,
        config: ModelConfig,
        features: Features,
        dropout: Callable[[Array], Array] = lambda values: values,
    ) -> None:
        self.xp, self.weights, self.config = features.xp, weights, config
        self.features, self.dropout = features, dropout
        self.sections: Groups | None = None

    def logits(self) -> SelectorLogits:
        xp, features, dense, relu = self.xp, self.features, self._dense, self.xp.relu
        sentences, mentions, ids = features.sentences, features.mentions, features.tokens.ids
        is_word, is_sentence = self._flags(features.tokens.mask), self._flags(features.sizes > 0)
        sizes = self._cast(features.sizes)[..., None]

        # Dropping whole words teaches it to read a text whose words it does not know.
        known = (ids < self.config.vocab_size) & (self.dropout(is_word)[..., 0] > 0)
        embedded = self._cast(xp.take(self.weights["embedding/embeddings"], xp.where(known, ids, UNK)))
        inputs = xp.concat([embedded, self._cast(features.of_words())], axis=-1)
        words, from_structure = dense("words", with_neighbours(xp, inputs * is_word)), 0.0
        if self.config.structure:
            of_words, of_sentences, self.sections = features.of_structure()
            words += dense("word_structure", with_neighbours(xp, self._cast(of_words) * is_word))
            from_structure = dense("sentence_structure", of_sentences)
        words = relu(words)  # [B, S, H]
        pooled = self.dropout(_shrunk(xp, sentences.pool(words), sizes))
        states = relu(dense("sentences", pooled, features.of_sentences()) + from_structure)
        states = self._in_context("context", states, is_sentence)  # [B, M, G]

        mention = relu(dense("mention", words) + sentences.spread(dense("mention_sentence", states)))
        everywhere = _shrunk(xp, mentions.total(mention), mentions.total(is_word))
        words = relu(dense("words_2", words + mention, everywhere))
        states += relu(dense("sentences_2", self.dropout(_shrunk(xp, sentences.pool(words), sizes))))
        states = self._in_context("context_2", states, is_sentence)

        by_sentence = xp.float32(dense("sentence_head", states))
        by_word = xp.float32(dense("word_head", words, before(xp, words))) + xp.float32(USUAL_LOGITS)
        chosen = xp.where(features.is_body, by_sentence[..., 0], IMPOSSIBLE)
        points = chosen + xp.float32(dense("point_head", states))[..., 0] if self.config.structure else chosen
        return SelectorLogits(chosen, by_word + sentences.spread(by_sentence[..., 1:]), points)

    def _in_context(self, block: str, states: Array, is_sentence: Array) -> Array:
        """Adds to each sentence [B, M, G] what follows from its neighbours, its section and the article."""
        xp, features, states = self.xp, self.features, states * is_sentence
        mean = xp.sum(states, axis=1, keepdims=True) / xp.sum(is_sentence, axis=1, keepdims=True)
        first = xp.sum(
            states * self._flags(features.is_body & (features.numbers == 0)), axis=1, keepdims=True
        )
        hidden = self._dense(f"{block}_neighbours", with_neighbours(xp, states))
        hidden += self._dense(f"{block}_article", mean, first)
        if self.sections:
            heading = self.sections.total(states * self._flags(features.kinds == HEADING))
            section = self.sections.total(states) / xp.maximum(self.sections.total(is_sentence), 1.0)
            hidden += self._dense(f"{block}_section", heading, section)
        return (states + self._dense(f"{block}_output", self.dropout(xp.relu(hidden)))) * is_sentence

    def _dense(self, name: str, *inputs: Array) -> Array:
        joined = self.xp.concat([self._cast(one) for one in inputs], axis=-1) if inputs[1:] else inputs[0]
        return self.xp.dense(self._cast(joined), self.weights[f"{name}/kernel"], self.weights[f"{name}/bias"])

    def _flags(self, flags: Array) -> Array:
        return self._cast(flags)[..., None]

    def _cast(self, values: Array) -> Array:
        return self.xp.cast_like(values, self.weights["words/kernel"])


def linear_inputs(features: Features, cues: Array, places: Array) -> tuple[Array, Array]:
    """Runs the linear selector, which scores sentences by cue words, and words by the sentences they are in.

    From a few thousand pairs it learns more than the network, and the two together more than either.

    Args:
        cues: [V, 2] the weight of any mention of each word, and what its first mention adds.
        places: [SENTENCE_FEATURES] the weights of a sentence's features.

    Returns:
        The sentences' logits [B, M], and the inputs [B, S, WORD_FEATURES + 3] to the words' regression.
    """
    xp, ids = features.xp, features.tokens.ids
    own = xp.take(cues, xp.where(ids < cues.shape[0], ids, UNK))
    by_word = own[..., 0] + own[..., 1] * xp.float32(features.first == features.places)
    logits = features.sentences.pool(by_word) + xp.sum(features.of_sentences() * places, axis=-1)
    logits = xp.where(features.is_body, logits, IMPOSSIBLE)
    salience = features.mentions.total(features.sentences.spread(xp.softmax(logits)))  # [B, S]
    more = xp.stack([salience, xp.log(salience + LEAST_SALIENCE), features.ones], axis=-1)
    return logits, xp.concat([features.of_words(), more], axis=-1)


def _shrunk(xp: Arrays, sums: Array, counts: Array) -> Array:
    """Returns something between a sum and a mean, so that a group's size still shows."""
    return sums / xp.maximum(counts, 1.0) ** 0.75
