"""The twin of `generating.generator`, in stock TensorFlow ops: raw articles in, a search's summaries out."""

from functools import partial

import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.passages import TITLE
from pgbidir.export import graph_text
from pgbidir.export.graph_grounding import grounded
from pgbidir.export.graph_prose import own_words, padded, without_marks
from pgbidir.export.graph_text import sentence_numbers
from pgbidir.export.search.seam import Direction, Nest, Problem
from pgbidir.export.search.searches import search
from pgbidir.export.search.tensors import by_article, flat, nonzero, rows_of
from pgbidir.export.words import Sources, Words
from pgbidir.generating.grounding import free_words
from pgbidir.layers.decoder import Decoder, Readout, Starts
from pgbidir.models import Model
from pgbidir.text.marks import WITHOUT_BACK_MATTER, WITHOUT_TITLE
from pgbidir.text.rewrites import ASCII_SPACE
from pgbidir.text.tokenizer import window

ARTICLES = tf.TensorSpec([None], tf.string, "article")
_SOURCES = tuple(tf.TensorSpec([None] * rank, tf.int32) for rank in (2, 1, 3))
_CLEANING = (r"\r\n?", "\n"), (r"\x00", " "), (f"^[{ASCII_SPACE}]+", ""), (f"[{ASCII_SPACE}]+$", "")

graph = partial(tf.function, autograph=False)


def clean(articles: tf.Tensor, most_bytes: int) -> tf.Tensor:
    """Does what the readers' `clean` does, to the start of each article."""
    start = tf.strings.substr(articles, 0, most_bytes)
    text = tf.strings.unicode_transcode(start, "UTF-8", "UTF-8", errors="replace")
    for pattern, replacement in _CLEANING:
        text = tf.strings.regex_replace(text, pattern, replacement)
    return text


class Generator:
    """Runs a model's decoders on raw articles, as far as `config` lets them read."""

    def __init__(self, model: Model, words: Words, config: Config) -> None:
        self.model, self.words, self.config = model, words, config
        # Graphs of their own are traced once, however many signatures call them.
        self.tokenize = graph(self._tokens, input_signature=[ARTICLES])
        self.encode = graph(lambda *sources: model.encode_for_search(*sources), input_signature=_SOURCES)

    def summarize(self, articles: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns summaries and scores. It takes `search_batch_size` at a time, which bounds its memory."""
        articles, size = self.clean(articles), self.config.search_batch_size
        tokens = self.tokenize(articles)
        filled = nonzero(tokens.row_lengths() > 0)  # [n, 1]

        def advance(done: tf.Tensor, *results: tf.Tensor) -> tuple[tf.Tensor, ...]:
            rows = filled[done : done + size]
            _, *new = self.write(tf.gather(articles, rows[:, 0]), tf.gather(tokens, rows[:, 0]))
            pairs = zip(results, new, strict=True)
            return done + size, *(tf.tensor_scatter_nd_update(old, rows, part) for old, part in pairs)

        start = 0, tf.zeros_like(articles), tf.zeros_like(articles, tf.float32)
        loop = tf.while_loop(lambda done, *_: done < tf.size(filled), advance, start, parallel_iterations=1)
        return loop[1:]

    def write(
        self, articles: tf.Tensor, tokens: tf.RaggedTensor | None = None
    ) -> tuple[tf.RaggedTensor, tf.Tensor, tf.Tensor]:
        """Returns the tokens, text and score of the best summary of each of articles [B], none empty."""
        config, tokens = self.config, self.tokenize(articles) if tokens is None else tokens
        lengths = tf.cast(tokens.row_lengths(), tf.int32)
        sources, starts = self.read(tokens, tf.minimum(tf.reduce_max(lengths), config.max_enc_steps))
        directions = list(map(self._direction, self.model.decoders, starts))
        if config.grounded:
            free = free_words(self.words.vocab, config)
            directions = [
                grounded(one, sources.ids, tokens, free, i == 1) for i, one in enumerate(directions)
            ]
        forward, *backward = directions
        relaxed = (lengths == sources.lengths) & config.relax_min_dec_steps
        minimums = tf.where(relaxed, tf.minimum(config.min_dec_steps, lengths // 2), config.min_dec_steps)
        paths = search(Problem(forward, next(iter(backward), None), minimums, self.words.full_stop), config)
        words = self.words.spell(paths.ids[:, 0], sources.own_words)
        words = tf.RaggedTensor.from_tensor(words, tf.cast(paths.lengths[:, 0], tf.int64))
        summaries = graph_text.detokenize(words, articles, config.tokenizer, config.max_enc_steps)
        return words, summaries, tf.cast(paths.score[:, 0], tf.float32)

    def clean(self, articles: tf.Tensor) -> tf.Tensor:
        """Does `passages.as_read` to a start of each article, twice as long as the tokenizer can need."""
        start = clean(articles, 8 * window(self.config.max_enc_steps + 1))
        if not self.config.skip_title:
            return without_marks(start, WITHOUT_BACK_MATTER)
        return tf.strings.regex_replace(without_marks(own_words(padded(start)), WITHOUT_TITLE), TITLE, r"\1")

    def read(self, tokens: tf.RaggedTensor, positions: int | tf.Tensor) -> tuple[Sources, Starts]:
        """Cuts and numbers the articles as `data.passages` does, and encodes them."""
        config = self.config
        numbers = tf.zeros([tf.cast(tokens.nrows(), tf.int32), positions], tf.int32)
        if config.max_enc_sentences or "sentence" in config.source_features:
            numbers = sentence_numbers(tokens.to_tensor("", shape=tf.shape(numbers)))
        if config.max_enc_sentences:
            read = tf.math.count_nonzero(numbers < config.max_enc_sentences, axis=1)
            tokens = tf.RaggedTensor.from_tensor(tokens.to_tensor(""), tf.minimum(read, tokens.row_lengths()))
        sources = self.words.number(tokens, positions)
        # An empty article holds one [PAD], for attention to rest on.
        return sources, self.encode(sources.ids, tf.maximum(sources.lengths, 1), numbers[..., None])

    def _tokens(self, articles: tf.Tensor) -> tf.RaggedTensor:
        # One token more than the model reads shows whether the article is cut.
        return graph_text.tokenize(articles, self.config.tokenizer, self.config.max_enc_steps + 1)

    def _direction(self, decoder: Decoder, start: tuple[Nest, Nest]) -> Direction:
        """Wraps a decoder for a search, whose state is the decoder's and the last step's readout."""
        (first, whole_memory), words = start, decoder.projection.precomputed()

        def step(last_ids: tf.Tensor, state: Nest, memory: Nest) -> tuple[tf.Tensor, Nest, tf.Tensor]:
            embedded, memory = self.model.embed(flat(last_ids)), memory._replace(words=words)
            log_probs, after, readout = decoder.step(embedded, tf.nest.map_structure(flat, state[0]), memory)
            outputs = log_probs, (after, readout), readout.attention
            return tf.nest.map_structure(lambda tensor: by_article(tensor, last_ids), outputs)

        def recall(articles: tf.Tensor, state: Nest) -> tf.Tensor:
            return decoder.distribution(state[1], rows_of(whole_memory.without_states(), articles))

        output = tf.zeros([tf.shape(first.context)[0], decoder.output_dim])
        state = first, Readout(output, output[:, 0], tf.zeros_like(whole_memory.mask, tf.float32))
        state = tf.nest.map_structure(lambda tensor: tensor[:, None], state)
        return Direction(state, whole_memory, step, recall)
