"""See et al.'s pointer-generator, and with `--bidirectional` Al-Sabahi et al.'s model of two decoders."""

from typing import Any

import keras
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.examples import Batch
from pgbidir.layers.decoder import Decoder, Starts, teacher_force_all
from pgbidir.layers.encoder import Directions, Encoder, SentenceEncoder, small_normal, wired
from pgbidir.layers.features import Features
from pgbidir.layers.projection import Projection
from pgbidir.layers.rows import Dropout, after_start
from pgbidir.models.base import Figures, Model
from pgbidir.models.likelihood import likelihood
from pgbidir.registry import ATTENTIONS
from pgbidir.special import UNK


@keras.saving.register_keras_serializable("pgbidir")
class PointerGenerator(Model):
    """An embedding, a bidirectional encoder, and one attentional decoder or two.

    Its methods take `source` [B, S] ids, their `lengths` [B], and `source_features` [B, S, F], whose columns
    `config.source_features` names.
    """

    decoder_class: Any = Decoder

    def build(self, input_shape: None) -> None:
        config, kernels = self.config, self.kernels
        self.embedding = keras.layers.Embedding(
            config.vocab_size, config.emb_dim, small_normal(config), name="embedding"
        )
        self.dropout = Dropout(config.dropout, name="dropout")
        self.features = Features(config) if config.features else None
        names = ["encoder", *(f"encoder_{depth + 1}" for depth in range(1, config.encoder_layers))]
        self.encoders = [Encoder(config, kernels, name) for name in names]
        hierarchical = ATTENTIONS[config.attention].reads_sentences
        self.sentence_encoder = SentenceEncoder(config, kernels) if hierarchical else None
        shared = self.new_projection() if config.share_projection else None
        self.decoders = [
            self.decoder_class(config, shared or self.new_projection(), kernels, name=name)
            for name in (("forward", "backward") if config.bidirectional else ("forward",))
        ]

        self.embedding.build((None, None))
        width = config.emb_dim + (self.features.width if self.features else 0)
        for encoder in self.encoders:
            encoder.build((None, None, width))
            width = 2 * config.hidden_dim
        for layer in filter(None, (self.features, self.sentence_encoder, *self.decoders)):
            layer.build(None)

    def new_projection(self) -> Projection:
        return Projection(self.config, self.embedding if self.config.tie_embedding else None, self.kernels)

    def call(
        self,
        batch: Any,
        training: bool = False,
        coverage: bool | None = None,
        encode_only: bool = False,
        encoded: Directions | None = None,
    ) -> Any:
        """Can also run in two halves, as `training/halves.py` has it do."""
        if encode_only:
            return self.encode(batch.source, batch.source_lengths, batch.source_features)
        if encoded:
            return self._outputs_from(encoded, batch, bool(coverage))
        return super().call(batch, training, coverage)

    def outputs_for(self, batch: Batch, coverage: bool) -> dict[str, Any]:
        """Encodes the articles, and feeds each decoder [START] and then its targets."""
        encoded = self.encode(batch.source, batch.source_lengths, batch.source_features)
        return self._outputs_from(encoded, batch, coverage)

    def _outputs_from(self, encoded: Directions, batch: Batch, coverage: bool) -> dict[str, Any]:
        sources = batch.source, batch.source_lengths, batch.source_features
        outputs: dict[str, Any] = {"forward_encoder": encoded[0], "backward_encoder": encoded[1]}
        inputs = after_start(batch.targets)
        steps = tf.reduce_max(batch.target_lengths)
        starts = self._start_decoders(encoded, *sources)
        embedded = [self.embed(inputs[:, i]) for i in range(len(starts))]
        decoded = teacher_force_all(self.decoders, embedded, steps, starts, coverage)
        return outputs | {f"{one.name}_decoder": decoded[i] for i, one in enumerate(self.decoders)}

    def losses_for(self, batch: Batch, outputs: dict[str, Any], training: bool, coverage: bool) -> Figures:
        return likelihood(self, batch, outputs, training, coverage)

    def coverage_weights(self) -> list[keras.Variable]:
        return [decoder.attention.w_c for decoder in self.decoders if self.config.coverage]

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        """Embeds ids [...] as [..., E]. A copied word that the vocabulary lacks embeds as [UNK]."""
        known = tf.where(ids < self.config.vocab_size, ids, UNK)
        return self.dropout(tf.gather(self.embedding.embeddings.value, known))

    def encode(self, source: tf.Tensor, lengths: tf.Tensor, source_features: Any = None) -> Directions:
        """Returns the top encoder layer's forward and backward outputs."""
        embedded = self.embed(source)
        if self.features:
            features = self.features(source, _mask(source, lengths), self._columns(source_features))
            embedded = tf.concat([embedded, features], axis=-1)
        encoded = self.encoders[0](embedded, lengths)
        for encoder in self.encoders[1:]:
            encoded = encoder(self.dropout(tf.concat([one.outputs for one in encoded], axis=-1)), lengths)
        return encoded

    def encode_for_search(
        self,
        source: tf.Tensor,
        lengths: tf.Tensor,
        source_features: Any = None,
        encoded: Directions | None = None,
    ) -> Starts:
        """Returns the state and the memory from which each decoder's `step` begins.

        `encoded` is what `encode` returned, if that has been run.
        """
        sources = source, lengths, source_features
        starts = self._start_decoders(encoded or self.encode(*sources), *sources)
        if self.config.attend_first:
            state, memory = starts[0]
            starts[0] = self.decoders[0].attend(state, memory, coverage=False)[0], memory
        pairs = zip(self.decoders, starts, strict=True)
        return [(state, decoder.with_shortlist(memory)) for decoder, (state, memory) in pairs]

    def _start_decoders(
        self, encoded: Directions, source: tf.Tensor, lengths: tf.Tensor, source_features: Any
    ) -> Starts:
        mask, sentences = _mask(source, lengths), [None, None]
        if self.sentence_encoder:
            sentences = self.sentence_encoder(encoded, self._columns(source_features)["sentence"], mask)
        read = wired(self.config.wiring, *encoded)
        return [decoder.start(read[i], mask, source, sentences[i]) for i, decoder in enumerate(self.decoders)]

    def _columns(self, source_features: Any) -> dict[str, tf.Tensor]:
        names = [] if source_features is None else self.config.source_features
        return {
            name: source_features[..., i] for i, name in enumerate(names) if name not in ("block", "stem")
        }


def opening(batch: Batch, config: Config) -> Batch:
    """Cuts the articles to what the generator reads. A selector beside it may read further."""
    steps = config.max_enc_steps
    return batch._replace(
        source=batch.source[:, :steps],
        source_lengths=tf.minimum(batch.source_lengths, steps),
        source_features=batch.source_features[:, :steps],
    )


def _mask(source: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    return tf.sequence_mask(lengths, tf.shape(source)[1])
