"""The whole model: an embedding, the encoder, and one decoder or two."""

from collections.abc import Callable, Mapping
from functools import partial

import keras
import numpy as np
import tensorflow as tf

from pgbidir.config import NetworkConfig
from pgbidir.layers.attention import Memory
from pgbidir.layers.decoder import Decoder, DecoderState
from pgbidir.layers.encoder import Encoder, EncoderOutputs, wired
from pgbidir.layers.features import Features
from pgbidir.layers.projection import Projection
from pgbidir.layers.sentences import SentenceEncoder
from pgbidir.layers.shortlist import shortlists
from pgbidir.special import UNK

Starts = list[tuple[DecoderState, Memory]]  # for each decoder


class PointerGenerator(keras.layers.Layer):
    """Built at once; `initialize` or `assign` then gives the weights their values."""

    def __init__(self, config: NetworkConfig, tuned: bool = True) -> None:
        super().__init__(name="network")
        self.config = config
        self.tuned = tuned
        self.embedding = keras.layers.Embedding(config.vocab_size, config.emb_dim, "zeros", name="embedding")
        self.features = Features(config) if config.features else None
        self.encoder = Encoder(config.cell, config.hidden_dim, tuned)
        self.sentence_encoder = (
            SentenceEncoder(config, tuned) if "sentence" in config.source_features else None
        )
        tied_to = self.embedding if config.tie_embedding else None
        projection = partial(Projection, config.vocab_size, tied_to, config.precision)
        shared = projection() if config.share_projection else None
        self.decoders = [
            Decoder(config, shared or projection(), tuned, name)
            for name in (("forward", "backward") if config.bidirectional else ("forward",))
        ]
        self.build(None)

    def build(self, input_shape: None) -> None:
        self.embedding.build(None)
        self.encoder.build((None, None, self.config.emb_dim + (self.features.width if self.features else 0)))
        for layer in filter(None, (self.features, self.sentence_encoder, *self.decoders)):
            layer.build(None)

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        """A copied word that the vocabulary lacks embeds as [UNK]."""
        return tf.gather(self.embedding.embeddings.value, tf.where(ids < self.config.vocab_size, ids, UNK))

    def read(
        self, source: tf.Tensor, lengths: tf.Tensor, source_features: tf.Tensor | None = None
    ) -> tuple[EncoderOutputs, EncoderOutputs]:
        """source [B, S], lengths [B], source_features [B, S, F] -> both directions."""
        embedded = self.embed(source)
        if self.features:
            features = self.features.embed(source, _mask(source, lengths), self._by_name(source_features))
            embedded = tf.concat([embedded, features], axis=-1)
        return self.encoder(embedded, lengths)

    def encode(
        self, source: tf.Tensor, lengths: tf.Tensor, source_features: tf.Tensor | None = None
    ) -> Starts:
        both, mask, marked = (
            self.read(source, lengths, source_features),
            _mask(source, lengths),
            self._by_name(source_features),
        )
        readings = wired(self.config.wiring, *both)
        sentences = self.sentence_encoder and self.sentence_encoder.read(*both, marked["sentence"], mask)
        return [
            decoder.start(readings[i], mask, source, sentences[i] if sentences else None)
            for i, decoder in enumerate(self.decoders)
        ]

    def encode_for_search(
        self, source: tf.Tensor, lengths: tf.Tensor, source_features: tf.Tensor | None = None
    ) -> Starts:
        starts = self.encode(source, lengths, source_features)
        if self.config.attend_first:
            state, memory = starts[0]
            starts[0] = self.decoders[0].attend(state, memory, coverage=False)[0], memory
        if self.config.uses_shortlist:
            ids = shortlists(source, self.config.shortlist, self.config.vocab_size)
            starts = [
                (state, memory._replace(shortlist=(ids, decoder.projection.words(ids))))
                for decoder, (state, memory) in zip(self.decoders, starts, strict=True)
            ]
        return starts

    def _by_name(self, source_features: tf.Tensor | None) -> dict[str, tf.Tensor]:
        return (
            {}
            if source_features is None
            else {name: source_features[..., i] for i, name in enumerate(self.config.source_features)}
        )

    def compiled(self, function: Callable) -> Callable:
        """`function` as a graph; on the tuned path, XLA compiles it once for each shape of its arguments."""
        return tf.function(function, jit_compile=self.tuned, autograph=False)

    def named_weights(self) -> dict[str, keras.Variable]:
        """By the names that checkpoints use, such as `forward/attention/w_h`."""
        return {weight.path.removeprefix("network/"): weight for weight in self.weights}

    def values(self) -> dict[str, np.ndarray]:
        return {name: weight.numpy() for name, weight in self.named_weights().items()}

    def assign(self, values: Mapping[str, np.ndarray]) -> None:
        weights = self.named_weights()
        for name, value in values.items():
            weights[name].assign(value)


def _mask(source: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    return tf.sequence_mask(lengths, tf.shape(source)[1])
