"""What a client can call. Dimension 0 of every input and output is the batch, and no row fails another."""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.vocab import Vocab
from pgbidir.export import graph_text
from pgbidir.export.graph_sentences import sentence_numbers
from pgbidir.export.search.seam import Direction, Nest, Problem
from pgbidir.export.search.searches import search
from pgbidir.export.search.tensors import by_article, flat, nonzero, rows_of
from pgbidir.export.words import Sources, Words
from pgbidir.layers.decoder import Decoder, Readout
from pgbidir.models import Model
from pgbidir.models.pointer_generator import Starts
from pgbidir.special import PAD, UNK
from pgbidir.text.rewrites import ASCII_SPACE
from pgbidir.text.tokenizer import window

Named = dict[str, tf.Tensor]

_ARTICLE = tf.TensorSpec([None], tf.string, "article")
_SOURCES = (
    tf.TensorSpec([None, None], tf.int32),
    tf.TensorSpec([None], tf.int32),
    tf.TensorSpec([None, None, None], tf.int32),
)
_CLEANING = (r"\r\n?", "\n"), (r"\x00", " "), (f"^[{ASCII_SPACE}]+", ""), (f"[{ASCII_SPACE}]+$", "")
_graph = partial(tf.function, autograph=False)


class Served:
    def __init__(self, network: Model, vocab: Vocab, config: Config) -> None:
        self.network, self.config = network, config
        self.words = Words(vocab)
        self._full_stop = vocab.full_stop
        # Graphs of their own are traced once, however many signatures call them.
        self._tokenize = _graph(self._tokens, input_signature=[_ARTICLE])
        self._encode = _graph(lambda *sources: network.encode_for_search(*sources), input_signature=_SOURCES)
        # Only a run tells every size of a state and a memory, and a client should see them in the signature.
        blank = tf.fill([1, config.max_enc_steps], PAD)
        self._examples = self._encode(blank, tf.constant([1]), tf.zeros_like(blank)[..., None])

    def signatures(self) -> dict[str, Callable]:
        signatures = {"serving_default": _graph(self.summarize).get_concrete_function(_ARTICLE)}
        for index, suffix in enumerate(("", "_backward")[: len(self.network.decoders)]):
            encode = _graph(partial(self.encode, index)).get_concrete_function(_ARTICLE)
            inputs = {
                name: tf.TensorSpec(tensor.shape, tensor.dtype, name)
                for name, tensor in encode.structured_outputs.items()
                if name.startswith(("state_", "memory_"))
            }
            inputs["last_id"] = tf.TensorSpec([None], tf.int32, "last_id")
            step = _graph(partial(self.decode_step, index)).get_concrete_function(**inputs)
            signatures |= {f"encode{suffix}": encode, f"decode_step{suffix}": step}
        return signatures

    def summarize(self, article: tf.Tensor) -> Named:
        """Takes `decode_batch_size` articles at a time, so that a large request needs no more memory."""
        article = self._clean(article)
        tokens, size = self._tokenize(article), self.config.decode_batch_size
        filled = nonzero(tokens.row_lengths() > 0)  # [n, 1]

        def advance(done: tf.Tensor, *results: tf.Tensor) -> tuple[tf.Tensor, ...]:
            rows = filled[done : done + size]
            new = self._summaries(tf.gather(tokens, rows[:, 0]), tf.gather(article, rows[:, 0]))
            pairs = zip(results, new, strict=True)
            return done + size, *(tf.tensor_scatter_nd_update(old, rows, part) for old, part in pairs)

        start = 0, tf.zeros_like(article), tf.zeros_like(article, tf.float32)
        _, summary, score = tf.while_loop(
            lambda done, *_: done < tf.size(filled), advance, start, parallel_iterations=1
        )
        return {"summary": summary, "score": score}

    def encode(self, index: int, article: tf.Tensor) -> Named:
        """Always `max_enc_steps` positions wide, so that a server can batch any two `decode_step` calls."""
        # A spare row keeps the model's reshapes defined for a request that has none.
        article = self._clean(tf.concat([article, [""]], axis=0))
        sources, starts = self._read(self._tokenize(article), self.config.max_enc_steps)
        state, memory = tf.nest.map_structure(_shaped_like, starts[index], self._examples[index])
        outputs = {"length": sources.lengths, "own_words": sources.own_words}
        outputs |= _named("state", state) | _named("memory", memory)
        return {name: tensor[:-1] for name, tensor in outputs.items()}

    def decode_step(self, index: int, /, **inputs: tf.Tensor) -> Named:
        """A row is one hypothesis."""
        state, memory = self._examples[index]
        inputs = {name: self._in_range(name, tensor) for name, tensor in inputs.items()}
        log_probs, state, readout = self.network.decoders[index].step(
            self.network.embed(inputs["last_id"]),
            _like(state, "state", inputs),
            _like(memory, "memory", inputs),
        )
        trace = {"attention": readout.attention, "p_gen": tf.sigmoid(readout.switch)}
        return {"log_probs": log_probs} | trace | _named("state", state)

    def _clean(self, article: tf.Tensor) -> tf.Tensor:
        """The twin of the readers' `clean`, on a start that is twice as long as the tokenizer can need."""
        start = tf.strings.substr(article, 0, 8 * window(self.config.max_enc_steps + 1))
        text = tf.strings.unicode_transcode(start, "UTF-8", "UTF-8", errors="replace")
        for pattern, replacement in _CLEANING:
            text = tf.strings.regex_replace(text, pattern, replacement)
        return text

    def _tokens(self, article: tf.Tensor) -> tf.RaggedTensor:
        # One token more than the model reads shows whether the article is cut.
        return graph_text.tokenize(article, self.config.tokenizer, self.config.max_enc_steps + 1)

    def _read(self, tokens: tf.RaggedTensor, positions: int | tf.Tensor) -> tuple[Sources, Starts]:
        """The twin of `text.passages`, and the encoder."""
        config = self.config
        numbers = tf.zeros([tf.cast(tokens.nrows(), tf.int32), positions], tf.int32)
        if config.max_enc_sentences or "sentence" in config.source_features:
            numbers = sentence_numbers(tokens.to_tensor("", shape=tf.shape(numbers)))
        if config.max_enc_sentences:
            read = tf.math.count_nonzero(numbers < config.max_enc_sentences, axis=1)
            tokens = tf.RaggedTensor.from_tensor(tokens.to_tensor(""), tf.minimum(read, tokens.row_lengths()))
        sources = self.words.number(tokens, positions)
        # An empty article holds one [PAD], for attention to rest on.
        return sources, self._encode(sources.ids, tf.maximum(sources.lengths, 1), numbers[..., None])

    def _summaries(self, tokens: tf.RaggedTensor, articles: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The best summary [B] and its score [B], of articles that are not empty."""
        config, lengths = self.config, tf.cast(tokens.row_lengths(), tf.int32)
        sources, starts = self._read(tokens, tf.minimum(tf.reduce_max(lengths), config.max_enc_steps))
        forward, *backward = map(self._direction, self.network.decoders, starts)
        minimums = self._min_lengths(lengths, sources.lengths)
        problem = Problem(forward, next(iter(backward), None), minimums, self._full_stop)
        paths = search(problem, config)
        words = self.words.spell(paths.ids[:, 0], sources.own_words)
        words = tf.RaggedTensor.from_tensor(words, tf.cast(paths.lengths[:, 0], tf.int64))
        summaries = graph_text.detokenize(words, articles, config.tokenizer, config.max_enc_steps)
        return summaries, tf.cast(paths.score[:, 0], tf.float32)

    def _direction(self, decoder: Decoder, start: tuple[Nest, Nest]) -> Direction:
        """The search's state is the decoder's, and the readout of the step that led to it."""
        first, whole_memory = start

        def step(last_ids: tf.Tensor, state: Nest, memory: Nest) -> tuple[tf.Tensor, Nest, tf.Tensor]:
            embedded = self.network.embed(flat(last_ids))
            log_probs, after, readout = decoder.step(embedded, tf.nest.map_structure(flat, state[0]), memory)
            outputs = log_probs, (after, readout), readout.attention
            return tf.nest.map_structure(lambda tensor: by_article(tensor, last_ids), outputs)

        def recall(articles: tf.Tensor, state: Nest) -> tf.Tensor:
            return decoder.distribution(state[1], rows_of(whole_memory.without_states(), articles))

        output = tf.zeros([tf.shape(first.context)[0], decoder.to_output.units])
        state = first, Readout(output, output[:, 0], tf.zeros_like(whole_memory.mask, tf.float32))
        return Direction(
            tf.nest.map_structure(lambda tensor: tensor[:, None], state), whole_memory, step, recall
        )

    def _min_lengths(self, lengths: tf.Tensor, read: tf.Tensor) -> tf.Tensor:
        config = self.config
        relaxed = (lengths == read) & config.relax_min_dec_steps
        return tf.where(relaxed, tf.minimum(config.min_dec_steps, lengths // 2), config.min_dec_steps)

    def _in_range(self, name: str, tensor: tf.Tensor) -> tf.Tensor:
        """An id that no word has reads as [UNK]: as an index it would fail the rows beside it."""
        if not tensor.dtype.is_integer:
            return tensor
        # A shortlist has no temporary ids, and is padded with V.
        words = self.config.vocab_size + (1 if "shortlist" in name else self.config.max_enc_steps)
        return tf.where((tensor >= 0) & (tensor < words), tensor, UNK)


def _named(prefix: str, parts: Nest) -> Named:
    """Each tensor by its path in the tuples, such as `state_c` or `memory_shortlist_0`."""
    if isinstance(parts, dict):
        return {f"{prefix}_{name}": parts[name] for name in sorted(parts)}
    if not isinstance(parts, tuple):
        return {prefix: parts}
    fields = zip(getattr(parts, "_fields", range(len(parts))), parts, strict=True)
    # The cell's and the attention's parts go straight under the state's name, which is how clients know them.
    paths = (
        (prefix if field in ("cell", "attention") else f"{prefix}_{field}", part) for field, part in fields
    )
    return {name: one for path, part in paths for name, one in _named(path, part).items()}


def _like(model: Nest, prefix: str, tensors: Named) -> Nest:
    """The inverse of `_named`."""
    return tf.nest.pack_sequence_as(model, [tensors[name] for name in _named(prefix, model)])


def _shaped_like(tensor: tf.Tensor, example: tf.Tensor) -> tf.Tensor:
    return tf.ensure_shape(tensor, [None, *example.shape[1:]])
