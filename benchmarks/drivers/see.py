"""The 2017 code's training step and beam search, on Python 3.7 and TensorFlow 1.15."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import tensorflow as tf

from benchmarks.drivers.protocol import EXAMPLES, VOCAB, check_lengths, serve, timed

if TYPE_CHECKING:
    from benchmarks.drivers.protocol import Json


class Peer:
    """Its model in a session. pgbidir's settings have the names of its flags, so they stand in for them."""

    def __init__(self, job: Json, **graph_settings: Any) -> None:
        sys.path.insert(0, job["code"])
        import batcher
        import beam_search
        import data
        import model
        import util

        self.batcher, self.data = batcher, data
        model.FLAGS = beam_search.FLAGS = SimpleNamespace(**{**job["config"], "log_root": job["folder"]})
        Path(job["folder"], "train").mkdir(exist_ok=True)  # building its graph writes there
        self.settings = SimpleNamespace(**{**job["config"], **graph_settings})
        self.vocab = data.Vocab(str(Path(job["folder"], VOCAB)), self.settings.vocab_size)
        self.records = list(data.example_generator(str(Path(job["folder"], EXAMPLES)), single_pass=True))
        self.model = model.SummarizationModel(self.settings, self.vocab)
        self.model.build_graph()
        self.session = tf.Session(config=util.get_config())
        self.session.run(tf.global_variables_initializer())
        self.search = partial(beam_search.run_beam_search, self.session, self.model, self.vocab)

    def example(self, row: int) -> Any:
        features = self.records[row].features.feature
        article, abstract = (features[name].bytes_list.value[0].decode() for name in ("article", "abstract"))
        return self.batcher.Example(article, self.data.abstract2sents(abstract), self.vocab, self.settings)

    def batch(self, examples: list[Any]) -> Any:
        return self.batcher.Batch(examples, self.settings, self.vocab)

    def facts(self) -> Json:
        parameters = sum(weight.shape.num_elements() for weight in tf.trainable_variables())
        return {"parameters": parameters, "version": f"TensorFlow {tf.__version__}"}


def train(job: Json) -> Json:
    peer = Peer(job, mode="train")
    batches = [peer.batch([peer.example(row) for row in rows]) for rows in job["batches"]]
    step = partial(peer.model.run_train_step, peer.session)
    step(batches[0])
    return {"seconds": [timed(step, batch) for batch in batches], **peer.facts()}


def decode(job: Json) -> Json:
    # Its graph for decoding is one step long, and its batch is one article's beam.
    beam_size = job["config"]["beam_size"]
    peer = Peer(job, mode="decode", max_dec_steps=1, batch_size=beam_size)

    def summarize(row: int) -> None:
        best = peer.search(peer.batch([peer.example(row)] * beam_size))
        check_lengths([len(best.tokens[1:])], job["config"]["max_dec_steps"])

    summarize(0)
    seconds = [timed(summarize, row) for row in range(job["repeats"])]
    return {"seconds": seconds, "batch_size": 1, **peer.facts()}


if __name__ == "__main__":
    serve(train=train, decode=decode)
