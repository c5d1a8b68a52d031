"""pgbidir's searches, from an article's text to its summary's, under several settings."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.drivers.protocol import ARTICLES, VOCAB, alternately, check_lengths, lines_of, serve
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config
from pgbidir.data.vocab import Vocab
from pgbidir.runtime import import_tensorflow, own_process
from pgbidir.summarizer import Summarizer
from pgbidir.systems.trained import Trained

own_process()
import_tensorflow()

from pgbidir.models.pointer_generator import PointerGenerator  # noqa: E402


def decode(job: dict) -> dict:
    """Each of the job's `variants`, which are settings by name, on the same articles."""
    articles = lines_of(job, ARTICLES)[: job["batch_size"]]
    works = {name: _warmed_up(_summarizer(job, given), articles) for name, given in job["variants"].items()}
    return {"seconds": alternately(works, job["repeats"]), "batch_size": len(articles)}


def _summarizer(job: dict, settings: dict) -> Summarizer:
    if job["checkpoint"]:
        return Summarizer.load(job["checkpoint"], **settings)
    config = Config.create(**settings)
    vocab = Vocab.read(Path(job["folder"], VOCAB))
    return Summarizer(Trained(Checkpoint(config, vocab, _random_weights(config)), config))


def _random_weights(config: Config) -> dict[str, np.ndarray]:
    """Wide weights under a Zipf bias. Training's own start gives flat distributions, unlike any model's."""
    random = np.random.default_rng(config.seed)
    zipf = -np.log(np.arange(1, config.vocab_size + 1, dtype=np.float32))
    return {
        name: zipf if name.endswith("projection/bias") else 0.1 * random.standard_normal(w.shape, np.float32)
        for name, w in PointerGenerator(config).named_weights().items()
    }


def _warmed_up(summarizer: Summarizer, articles: list[str]) -> Callable[[int], None]:
    def summarize(turn: int) -> None:
        lengths = [len(summary.tokens) for summary in summarizer.stream(articles)]
        check_lengths(lengths, summarizer.config.max_dec_steps)

    summarize(0)
    return summarize


if __name__ == "__main__":
    serve(decode=decode)
