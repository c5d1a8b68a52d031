"""SummaRuNNer (Nallapati, Zhai and Zhou 2017), trained on the oracle's labels or through a decoder.

Shapes: W words that are read of each sentence, and D = 2H, the width of a sentence.
"""

from typing import Any

import keras
import tensorflow as tf

from pgbidir.data.examples import Batch
from pgbidir.layers import arrays
from pgbidir.layers.encoder import Encoder, new_cell, small_normal
from pgbidir.layers.packing import weighted_sum
from pgbidir.layers.projection import Projection, Words
from pgbidir.layers.rows import Dropout, after_start
from pgbidir.models.base import Figures, Model
from pgbidir.models.selector import all_sentences, mean_over_examples, sentence_labels, trained_sentences
from pgbidir.selecting.features import Groups
from pgbidir.selecting.network import SelectorScores
from pgbidir.special import UNK

SENTENCE_WORDS = 50
POSITIONS, SEGMENTS = 100, 10  # later sentences share the last position


@keras.saving.register_keras_serializable("pgbidir")
class SummaRuNNer(Model):
    """One bidirectional encoder reads each sentence's words, and a second one reads the sentences.

    A sentence's logit is the sum of four terms: its content, its salience in the article, its novelty beside
    the summary so far, and its position.
    """

    def build(self, input_shape: None) -> None:
        config, width = self.config, 2 * self.config.hidden_dim
        self.embedding = keras.layers.Embedding(
            config.vocab_size, config.emb_dim, small_normal(config), name="embedding"
        )
        self.dropout = Dropout(config.dropout, name="dropout")
        self.word_encoder = Encoder(config, self.kernels, "word_encoder")
        self.sentence_encoder = Encoder(config, self.kernels, "sentence_encoder")
        self.sentence = keras.layers.Dense(width, "tanh", name="sentence")
        self.article = keras.layers.Dense(width, "tanh", name="article")
        self.content = keras.layers.Dense(1, name="content")
        self.salience = keras.layers.Dense(width, use_bias=False, name="salience")
        self.novelty = keras.layers.Dense(width, use_bias=False, name="novelty")
        # The paper embeds a position and takes one product of that, which comes to one number for each.
        self.positions = keras.layers.Embedding(POSITIONS, 1, "zeros", name="positions")
        self.segments = keras.layers.Embedding(SEGMENTS, 1, "zeros", name="segments")
        self.word_encoder.build((None, None, config.emb_dim))
        for layer in (self.embedding, self.positions, self.segments, self.sentence_encoder):
            layer.build((None, None, width))
        for layer in (self.sentence, self.article, self.content, self.salience, self.novelty):
            layer.build((None, width))

    def outputs_for(self, batch: Batch, coverage: bool) -> dict[str, Any]:
        terms, summary, _ = self._read(batch.source, *trained_sentences(batch, self.config))
        return {"logits": sum(terms.values()), "summary": summary}

    def losses_for(self, batch: Batch, outputs: dict[str, Any], training: bool, coverage: bool) -> Figures:
        labels = sentence_labels(batch, self.config)
        entropies = tf.nn.sigmoid_cross_entropy_with_logits(labels["oracle"], outputs["logits"])
        loss = mean_over_examples(tf.reduce_sum(labels["real"] * entropies, axis=1), batch)
        return {"total": loss, "loss": loss}

    def score_sentences(self, source: tf.Tensor, lengths: tf.Tensor, source_features: Any) -> SelectorScores:
        """Scores articles as `SentenceSelector.score_sentences` does, with the four terms of each logit."""
        terms, _, real = self._read(source, *all_sentences(lengths, source_features))
        return SelectorScores(real * tf.sigmoid(sum(terms.values())), terms=terms)

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        known = tf.where(ids < self.config.vocab_size, ids, UNK)
        return self.dropout(tf.gather(self.embedding.embeddings.value, known))

    def _read(
        self, source: tf.Tensor, mask: tf.Tensor, numbers: tf.Tensor, slots: Any
    ) -> tuple[dict[str, tf.Tensor], tf.Tensor, tf.Tensor]:
        """Returns the terms [B, M], the summary after the last sentence [B, D], and which are real [B, M]."""
        sizes = Groups(arrays, numbers, slots, mask).pool(tf.ones_like(source)[..., None])[..., 0]  # [B, M]
        counts = tf.math.count_nonzero(sizes, axis=1, dtype=tf.int32)
        real = tf.cast(sizes > 0, tf.float32)
        encoded, mean = _encode(self.sentence_encoder, self._sentence_vectors(source, sizes), counts)
        sentences, article = self.sentence(encoded), self.article(mean)
        places = tf.zeros_like(sizes) + tf.range(slots)
        segments = tf.minimum(places * SEGMENTS // counts[:, None], SEGMENTS - 1)
        position = tf.gather(self.positions.embeddings.value[:, 0], tf.minimum(places, POSITIONS - 1))
        terms = {
            "content": self.content(sentences)[..., 0],
            "salience": tf.reduce_sum(sentences * self.salience(article)[:, None], axis=-1),
            "position": position + tf.gather(self.segments.embeddings.value[:, 0], segments),
        }
        terms = {name: tf.cast(term, tf.float32) for name, term in terms.items()}

        def add_sentence(state: tuple, inputs: tuple) -> tuple:
            (_, summary), (sentence, query, others, is_real) = state, inputs
            novelty = -tf.reduce_sum(query * tf.tanh(summary), axis=-1)
            return novelty, summary + (is_real * tf.sigmoid(others + novelty))[:, None] * sentence

        vectors = [
            tf.transpose(tf.cast(one, tf.float32), [1, 0, 2]) for one in (sentences, self.novelty(sentences))
        ]
        steps = *vectors, tf.transpose(sum(terms.values())), tf.transpose(real)
        novelties, summaries = tf.scan(add_sentence, steps, (real[:, 0], tf.zeros_like(vectors[0][0])))
        position = terms.pop("position")
        return terms | {"novelty": tf.transpose(novelties), "position": position}, summaries[-1], real

    def _sentence_vectors(self, source: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
        """Encodes each sentence by itself, and averages over its words: -> [B, M, D]."""
        places = tf.cumsum(sizes, axis=1, exclusive=True)[..., None] + tf.range(SENTENCE_WORDS)  # [B, M, W]
        ids = tf.gather(source, tf.minimum(places, tf.shape(source)[1] - 1), batch_dims=1)
        lengths = tf.clip_by_value(tf.reshape(sizes, [-1]), 1, SENTENCE_WORDS)
        _, means = _encode(self.word_encoder, self.embed(tf.reshape(ids, [-1, SENTENCE_WORDS])), lengths)
        return self.dropout(tf.reshape(means, [tf.shape(sizes)[0], tf.shape(sizes)[1], means.shape[-1]]))


@keras.saving.register_keras_serializable("pgbidir")
class AbstractiveSummaRuNNer(SummaRuNNer):
    """Learns with no labels: a decoder that sees only the final summary vector must write the reference."""

    def build(self, input_shape: None) -> None:
        super().build(input_shape)
        config, inputs = self.config, self.config.emb_dim + 2 * self.config.hidden_dim
        self.cell = new_cell(config, "decoder")
        self.readout = keras.layers.Dense(config.hidden_dim, "tanh", name="readout")
        self.projection = Projection(config, None, self.kernels)
        self.cell.build((None, inputs))
        self.readout.build((None, inputs + config.hidden_dim))
        self.projection.build((None, config.hidden_dim))

    def outputs_for(self, batch: Batch, coverage: bool) -> dict[str, Any]:
        outputs = super().outputs_for(batch, coverage)
        embedded = self.embed(after_start(batch.targets[:, 0]))
        summary = tf.cast(outputs["summary"], embedded.dtype)[:, None] + tf.zeros_like(embedded[..., :1])
        inputs = tf.concat([embedded, summary], axis=-1)  # [B, T, E + D]
        scan = self.cell.scan_tuned if self.kernels.tuned else self.cell.scan_plain
        states = tf.transpose(scan(tf.transpose(inputs, [1, 0, 2])).h, [1, 0, 2])
        return outputs | {"decoder": self.readout(tf.concat([states, inputs], axis=-1))}

    def losses_for(self, batch: Batch, outputs: dict[str, Any], training: bool, coverage: bool) -> Figures:
        projection, targets, tuned = self.projection, batch.targets[:, 0], self.kernels.tuned
        log_prob = projection.log_prob_tuned if tuned else projection.log_prob_plain

        def term(words: Words, output: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
            return -log_prob(output, words, tf.where(targets < self.config.vocab_size, targets, UNK))

        mask = tf.sequence_mask(batch.target_lengths, targets.shape[1], tf.float32)
        weights = tf.math.divide_no_nan(mask, tf.reduce_sum(mask, 1, keepdims=True))
        rows = [tf.cast(outputs["decoder"], tf.float32), targets]
        total = weighted_sum(term, projection.words(), rows, weights, self.kernels)
        return dict.fromkeys(("total", "loss"), total / batch.examples)


def _encode(encoder: Encoder, inputs: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns both directions' outputs side by side [N, L, D], and their means over the lengths [N, D]."""
    outputs = tf.concat([direction.outputs for direction in encoder(inputs, lengths)], axis=-1)
    mask = tf.sequence_mask(lengths, tf.shape(outputs)[1], outputs.dtype)[..., None]
    return outputs, tf.reduce_sum(outputs * mask, axis=1) / tf.reduce_sum(mask, axis=1)
