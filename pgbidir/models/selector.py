"""A model that only chooses sentences, with our selector, and the parts that all selecting models share."""

from typing import Any

import keras
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.examples import Batch
from pgbidir.data.labels import LABELS
from pgbidir.layers import arrays
from pgbidir.layers.rows import is_possible
from pgbidir.layers.selector import Selector
from pgbidir.models.base import Figures, Model
from pgbidir.selecting.features import OPENS, Groups, Tokens, in_body
from pgbidir.selecting.network import SelectorLogits, SelectorScores

TRAINED_SENTENCES = 100  # of each article, unless --max_enc_sentences is set
_TOKENS_PER_SENTENCE = 10  # with --structure, a longer document gets room for a sentence in so many tokens
_USUAL_TOKENS = 800  # with --structure, the words of a longer document each count for less
_WORD_WEIGHTS = 0.04, 0.02, 0.08  # of each word's three losses, beside 1 for the article's sentence loss
_SHARPNESS = 12.0  # of the softmax over the sentences' own ROUGE
_POINT_SHARPNESS, _POINT_WEIGHT = (
    15.0,
    0.5,
)  # the same for the sentence that makes the point; its loss's weight


@keras.saving.register_keras_serializable("pgbidir")
class SentenceSelector(Model):
    """Our selector alone. Its summaries are made of the article's sentences."""

    def build(self, input_shape: None) -> None:
        self.selector = Selector(self.config)
        self.selector.build(None)

    @property
    def embedding(self) -> keras.layers.Embedding:
        return self.selector.embedding

    def outputs_for(self, batch: Batch, coverage: bool) -> dict[str, Any]:
        return {"selector": selector_logits(self.selector, batch)}

    def losses_for(self, batch: Batch, outputs: dict[str, Any], training: bool, coverage: bool) -> Figures:
        return selector_losses(outputs["selector"], batch, self.config)

    def score_sentences(self, source: tf.Tensor, lengths: tf.Tensor, source_features: Any) -> SelectorScores:
        """Scores articles of any shape. Past an article's end, its sentences have the probability 0.

        Args:
            source: ids [B, S], with temporary ones for unknown words.
            lengths: [B], each at least 1.
            source_features: [B, S, F], whose first column is each word's sentence number.
        """
        return selector_scores(self.selector, source, lengths, source_features)


def all_sentences(lengths: tf.Tensor, source_features: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Returns the mask of words [B, S], their sentence numbers [B, S], and the longest row's count M."""
    numbers = source_features[..., 0]
    mask = tf.sequence_mask(lengths, tf.shape(numbers)[1])
    return mask, numbers, tf.reduce_max(tf.where(mask, numbers, 0)) + 1


def trained_sentences(batch: Batch, config: Config) -> tuple[tf.Tensor, tf.Tensor, int]:
    """Returns what `all_sentences` does, but for a fixed M, as XLA needs. Later sentences are masked."""
    mask, numbers, _ = all_sentences(batch.source_lengths, batch.source_features)
    room = (numbers.shape[1] or 0) // _TOKENS_PER_SENTENCE * config.reads_structure
    most = config.max_enc_sentences or max(TRAINED_SENTENCES, room)
    slots = min(most, numbers.shape[1] or most)
    return mask & (numbers < slots), numbers, slots


def sentence_labels(batch: Batch, config: Config) -> dict[str, tf.Tensor]:
    """Returns each of `LABELS` as its mean over each sentence [B, M], and which sentences are `real`."""
    mask, numbers, slots = trained_sentences(batch, config)
    groups = Groups(arrays, numbers, slots, mask)
    sizes = groups.pool(tf.ones_like(batch.labels[..., :1]))
    means = tf.math.divide_no_nan(groups.pool(batch.labels), sizes)
    return {name: means[..., i] for i, name in enumerate(LABELS)} | {"real": tf.sign(sizes[..., 0])}


def mean_over_examples(losses: tf.Tensor, batch: Batch) -> tf.Tensor:
    """Averages losses [B] over the rows that do not just pad the batch."""
    return tf.reduce_sum(tf.where(batch.target_lengths > 0, losses, 0.0)) / batch.examples


def selector_logits(selector: Selector, batch: Batch) -> SelectorLogits:
    mask, numbers, slots = trained_sentences(batch, selector.config)
    return selector(
        batch.source, mask, numbers, *_structure(batch.source_features, selector.config), slots=slots
    )


def selector_scores(
    selector: Selector, source: tf.Tensor, lengths: tf.Tensor, source_features: tf.Tensor
) -> SelectorScores:
    mask, numbers, slots = all_sentences(lengths, source_features)
    return selector.scores(
        Tokens(source, mask, numbers, slots, *_structure(source_features, selector.config))
    )


def _structure(source_features: tf.Tensor, config: Config) -> list[tf.Tensor]:
    """Returns each token's block and stem [B, S], if the model reads them."""
    return [source_features[..., 1], source_features[..., 2]] if config.reads_structure else []


def selector_losses(logits: SelectorLogits, batch: Batch, config: Config) -> Figures:
    """Returns the cross-entropies of the sentences and of the words, and their sum."""
    labels, mask = sentence_labels(batch, config), trained_sentences(batch, config)[0]
    is_body = tf.cast(is_possible(logits.sentences), tf.float32)  # [B, M]

    def cross_entropy(target: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        target = tf.math.divide_no_nan(target * is_body, tf.reduce_sum(target * is_body, 1, keepdims=True))
        return mean_over_examples(-tf.reduce_sum(target * tf.nn.log_softmax(logits), axis=1), batch)

    # Half of the target is the oracle's picks. The other half also credits the sentences that nearly were.
    halves = labels["oracle"], tf.exp(_SHARPNESS * labels["rouge"])
    losses = {"sentence_loss": sum(cross_entropy(half, logits.sentences) for half in halves) / 2}
    entropies = tf.nn.sigmoid_cross_entropy_with_logits(batch.labels[..., :3], logits.words)
    if config.reads_structure:
        point = tf.exp(_POINT_SHARPNESS * (labels["rouge"] + labels["point"]))
        losses["point_loss"] = _POINT_WEIGHT * cross_entropy(point, logits.points)
        mask &= in_body(batch.source_features[..., 1] % OPENS)
        entropies *= tf.sqrt(_USUAL_TOKENS / arrays.float32(tf.maximum(batch.source_lengths, _USUAL_TOKENS)))[
            :, None, None
        ]
    by_word = tf.reduce_sum(tf.where(mask[..., None], entropies * _WORD_WEIGHTS, 0.0), axis=[1, 2])
    losses["word_loss"] = mean_over_examples(by_word, batch)
    return dict.fromkeys(("total", "loss"), sum(losses.values())) | losses
