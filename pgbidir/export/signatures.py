"""What a client can call. Dimension 0 of every input and output is the batch, and no row fails another."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import tensorflow as tf

from pgbidir.config import Config
from pgbidir.config.summary import NO_LENGTH
from pgbidir.export.generator import Generator, graph
from pgbidir.export.graph_faithful import Extractor
from pgbidir.export.graph_headline import Headliner
from pgbidir.export.search.seam import Nest
from pgbidir.export.words import Words
from pgbidir.layers.rows import IMPOSSIBLE
from pgbidir.models import Model
from pgbidir.registry import MODELS
from pgbidir.special import PAD, START, UNK

Named = dict[str, tf.Tensor]

_UNSET = {name: tf.constant([off]) for name, off in (NO_LENGTH | {"query": ""}).items()}
# REST sends `{"inputs": "text"}` as a scalar, so a graph takes any shape where a row has one value.
_ARTICLES = tf.TensorSpec(None, tf.string, "article")
# Longer than a text that is its own summary, so that a warm-up runs the model.
_EXAMPLE = (
    "The harbour at Quillon reopened on Monday after a storm closed it for nine days. "
    '"Ferries (all six) will run from tomorrow," said its master, Ada Verne. '
    "Engineers rebuilt 40 metres of the north wall, which waves had broken in two places. "
    "The council will pay for the repairs from a fund that it set up last winter."
)


class Signature(NamedTuple):
    function: Callable
    example: Named  # a request of one row


def signatures(model: Model, words: Words, config: Config) -> dict[str, Signature]:
    """Returns the signatures by name: those that summarize, and for a model that generates, its steps."""
    generator = Generator(model, words, config)
    if config.faithful == "free" and not MODELS[config.model].selects:
        found = {"serving_default": _of_articles(lambda rows: _summaries(*generator.summarize(rows)))}
    elif config.faithful == "clause":
        found = _extracting(Headliner(generator, config), config)
    else:
        found = _extracting(Extractor(model, words, config), config)
    return found | (_Steps(generator).signatures() if MODELS[config.model].generates else {})


def _of_articles(function: Callable[[tf.Tensor], Named]) -> Signature:
    served = graph(lambda article: function(_rows(article))).get_concrete_function(_ARTICLES)
    return Signature(served, {"article": tf.constant([_EXAMPLE])})


def _rows(values: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [-1])


def _summaries(summary: tf.Tensor, score: tf.Tensor) -> Named:
    return _finite({"summary": summary, "score": score})


def _finite(outputs: Named) -> Named:
    """Puts -1e30 for -inf and NaN, which a server would write as they are, though JSON has neither."""
    floats = {name: one for name, one in outputs.items() if one.dtype.is_floating}
    return outputs | {name: tf.where(one > IMPOSSIBLE, one, IMPOSSIBLE) for name, one in floats.items()}


def _extracting(extractor: Extractor | Headliner, config: Config) -> dict[str, Signature]:
    """Returns the signatures that pick sentences.

    REST must send every input of a signature. So the default has one, and a query has a signature of its own.
    """
    specs = {name: tf.TensorSpec(None, one.dtype, name) for name, one in _UNSET.items()}

    @graph(input_signature=[_ARTICLES, *specs.values()])
    def summarize(
        article: tf.Tensor,
        sentences: tf.Tensor = _UNSET["sentences"],
        words: tf.Tensor = _UNSET["words"],
        ratio: tf.Tensor = _UNSET["ratio"],
        query: tf.Tensor = _UNSET["query"],
    ) -> Named:
        article, options = _rows(article), []
        # An option that is given once holds for every article.
        for given, unset in zip((sentences, words, ratio, query), _UNSET.values(), strict=True):
            places = tf.minimum(tf.range(tf.size(article)) + 1, tf.size(given))
            options.append(tf.gather(tf.concat([unset, _rows(given)], axis=0), places))
        outputs = tf.TensorSpec([], tf.string), tf.TensorSpec([], tf.float32)
        each = tf.map_fn(
            lambda row: extractor.summarize(*row), (article, *options), fn_output_signature=outputs
        )
        return _summaries(*each)

    @graph(input_signature=[_ARTICLES, *list(specs.values())[:-1]])
    def without_query(
        article: tf.Tensor,
        sentences: tf.Tensor = _UNSET["sentences"],
        words: tf.Tensor = _UNSET["words"],
        ratio: tf.Tensor = _UNSET["ratio"],
    ) -> Named:
        return summarize(article, sentences, words, ratio)

    found = {"serving_default": _of_articles(summarize)}
    example = found["serving_default"].example | {
        name: _UNSET[name] for name in ("sentences", "words", "ratio")
    }
    if config.faithful != "free":
        found["summarize"] = Signature(without_query, example)
    if config.extracts and config.reads_structure:
        found["query"] = Signature(summarize, example | {"query": tf.constant(["Who pays for the repairs?"])})
    return found


class _Steps:
    """The signatures with which a client runs a search of its own."""

    def __init__(self, generator: Generator) -> None:
        self.generator, self.model, self.config = generator, generator.model, generator.config
        # Only a run tells every size of a state and a memory, and a client should see them in the signature.
        blank = tf.fill([1, self.config.max_enc_steps], PAD)
        self._examples = generator.encode(blank, tf.constant([1]), tf.zeros_like(blank)[..., None])

    def signatures(self) -> dict[str, Signature]:
        found = {}
        for index, suffix in enumerate(("", "_backward")[: len(self.model.decoders)]):
            state, memory = self._examples[index]
            example = _named("state", state) | _named("memory", memory)
            inputs = {
                name: tf.TensorSpec([None, *one.shape[1:]], one.dtype, name) for name, one in example.items()
            }
            inputs["last_id"] = tf.TensorSpec(None, tf.int32, "last_id")
            step = graph(partial(self.decode_step, index)).get_concrete_function(**inputs)
            found[f"encode{suffix}"] = _of_articles(partial(self.encode, index))
            found[f"decode_step{suffix}"] = Signature(step, example | {"last_id": tf.constant([START])})
        return found

    def encode(self, index: int, article: tf.Tensor) -> Named:
        """Encodes at a width of `max_enc_steps`, so that a server can batch any two `decode_step` calls."""
        # A spare row keeps the model's reshapes defined for a request that has none.
        tokens = self.generator.tokenize(self.generator.clean(tf.concat([article, [""]], axis=0)))
        sources, starts = self.generator.read(tokens, self.config.max_enc_steps)
        state, memory = tf.nest.map_structure(_shaped_like, starts[index], self._examples[index])
        outputs = {"length": sources.lengths, "own_words": sources.own_words}
        outputs |= _named("state", state) | _named("memory", memory)
        return _finite({name: tensor[:-1] for name, tensor in outputs.items()})

    def decode_step(self, index: int, /, **inputs: tf.Tensor) -> Named:
        """Extends one hypothesis in each row."""
        state, memory = self._examples[index]
        inputs = {name: self._in_range(name, tensor) for name, tensor in inputs.items()}
        log_probs, state, readout = self.model.decoders[index].step(
            self.model.embed(_rows(inputs["last_id"])),
            _like(state, "state", inputs),
            _like(memory, "memory", inputs),
        )
        trace = {"attention": readout.attention, "p_gen": tf.sigmoid(readout.switch)}
        return _finite({"log_probs": log_probs} | trace | _named("state", state))

    def _in_range(self, name: str, tensor: tf.Tensor) -> tf.Tensor:
        """Reads an id that no word has as [UNK]: as an index it would fail the rows beside it."""
        if not tensor.dtype.is_integer:
            return tensor
        # A shortlist has no temporary ids, and is padded with V.
        words = self.config.vocab_size + (1 if "shortlist" in name else self.config.max_enc_steps)
        return tf.where((tensor >= 0) & (tensor < words), tensor, UNK)


def _named(prefix: str, parts: Nest) -> Named:
    """Names each tensor by its path in the tuples, such as `state_c` or `memory_shortlist_0`."""
    if isinstance(parts, dict):
        return {f"{prefix}_{name}": parts[name] for name in sorted(parts)}
    if not isinstance(parts, tuple):
        return {prefix: parts}
    fields = getattr(parts, "_fields", range(len(parts)))
    # The cell's and the attention's parts go straight under the state's name, which is how clients know them.
    paths = [prefix if field in ("cell", "attention") else f"{prefix}_{field}" for field in fields]
    return {name: one for pair in zip(paths, parts, strict=True) for name, one in _named(*pair).items()}


def _like(model: Nest, prefix: str, tensors: Named) -> Nest:
    """Undoes `_named`: it packs the tensors into the structure of `model`."""
    return tf.nest.pack_sequence_as(model, [tensors[name] for name in _named(prefix, model)])


def _shaped_like(tensor: tf.Tensor, example: tf.Tensor) -> tf.Tensor:
    return tf.ensure_shape(tensor, [None, *example.shape[1:]])
