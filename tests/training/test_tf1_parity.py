"""Three checkpoints that the 2017 code trained, against what it computed with them on TensorFlow 1.2.1."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest

from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.checkpoint.restore import restore_model
from pgbidir.checkpoint.settings import config_for_use
from pgbidir.checkpoint.tf1 import NAMES
from pgbidir.data.corpus import load_corpus
from pgbidir.data.dataset import Dataset
from pgbidir.data.examples import number_source
from pgbidir.documents import read_corpus
from pgbidir.special import START
from pgbidir.summarizer import Summarizer
from pgbidir.systems.trained import Trained
from pgbidir.text.tokenizer import split_tokens
from pgbidir.training.device import device_kernels
from pgbidir.training.step import Step

CLOSE = {"abs": 1e-4, "rel": 0}


@dataclass
class Case:
    folder: Path
    tuned: bool
    cache: Path

    def __post_init__(self):
        self.expected = json.loads((self.folder / "expected.json").read_text())
        self.checkpoint = load_checkpoint(self.folder, optimizer=True)
        self.config = config_for_use(self.checkpoint, self.expected["flags"] | {"tuned": self.tuned})
        self.data = str(self.folder.parent / "test.bin")
        self.records = list(read_corpus(self.data, self.config))
        corpus = load_corpus(self.data, "", self.config, self.cache)
        dataset = Dataset(corpus, self.checkpoint.vocab, self.config)
        self.batches = [dataset.batch_of(rows) for rows in np.arange(32).reshape(2, 16)]

    @cached_property
    def _step(self):
        return Step(restore_model(self.checkpoint, self.config, device_kernels(self.config)), self.config)

    def fresh_step(self):
        """Compiled once, and put back to the checkpoint for each test."""
        self._step.model.assign(self.checkpoint.weights)
        self._step.optimizer.assign(self.checkpoint.optimizer)
        return self._step


@pytest.fixture(
    scope="module",
    params=[(name, path) for name in ("baseline", "pointer", "coverage") for path in ("plain", "tuned")],
    ids="-".join,
)
def case(request, shared, tmp_path_factory):
    name, path = request.param
    return Case(shared / "legacy" / name, path == "tuned", tmp_path_factory.mktemp("cache"))


def norms(arrays):
    return {NAMES[name]: np.linalg.norm(np.asarray(array, np.float64)) for name, array in arrays.items()}


def test_ids(case):
    expected, batch, vocab = case.expected["first_example"], case.batches[0], case.checkpoint.vocab
    source = batch.source[0, : batch.source_lengths[0]].tolist()
    target = batch.targets[0, 0, : batch.target_lengths[0]].tolist()

    def embedded(ids):
        return [id if id < len(vocab) else 0 for id in ids]

    assert embedded(source) == expected["enc_input"]
    assert target == expected["target"][: len(target)]
    assert embedded([START, *target[:-1]]) == expected["dec_input"][: len(target)]
    assert set(expected["target"][len(target) :]) <= {1}
    if case.config.pointer_gen:
        words = split_tokens(case.records[0].article, case.config.max_enc_steps)
        assert source == expected["enc_input_extend_vocab"]
        assert list(number_source(words, vocab.ids(words), len(vocab))[1]) == expected["article_oovs"]


def test_attention_and_p_gen(case):
    expected, network = case.expected["first_example"], case.fresh_step().model
    taught = network.as_graph(lambda batch: network(batch))(case.batches[0])["forward_decoder"]
    attention = np.exp(taught.log_attention[0, :3])
    assert attention == pytest.approx(np.array(expected["attention_steps_0_to_2"]), **CLOSE)
    if case.config.pointer_gen:
        steps = case.batches[0].target_lengths[0]
        assert 1 / (1 + np.exp(-taught.switch[0, :steps])) == pytest.approx(
            expected["p_gen"][:steps], **CLOSE
        )


def test_losses(case):
    step = case.fresh_step()
    for batch, expected in zip(case.batches, case.expected["batches"], strict=True):
        figures, _ = step.gradients(batch, case.config.coverage)
        assert float(figures["loss"]) == pytest.approx(expected["loss"], **CLOSE)
        assert float(figures["coverage_loss"]) == pytest.approx(expected.get("coverage_loss") or 0, **CLOSE)


def test_each_variables_gradient(case):
    _, gradients = case.fresh_step().gradients(case.batches[0], case.config.coverage)
    assert norms(gradients) == pytest.approx(case.expected["one_update_on_batch_0"]["gradient_l2"], rel=1e-3)


def test_one_adagrad_step(case):
    expected, step, coverage = case.expected["one_update_on_batch_0"], case.fresh_step(), case.config.coverage
    results = step(case.batches[0], case.checkpoint.progress.step, coverage)
    changes = {name: value - case.checkpoint.weights[name] for name, value in step.model.values().items()}
    # The 2017 code clips by a norm that does not add up the repeats of a word.
    clipped = expected["global_norm_dense"] > case.config.max_grad_norm
    assert results["gradient_norm"] == pytest.approx(expected["global_norm_dense"], rel=1e-3)
    assert norms(changes) == pytest.approx(expected["weight_change_l2"], rel=2e-2 if clipped else 1e-3)
    if not clipped:
        after, _ = step.gradients(case.batches[0], coverage)
        assert float(after["loss"]) == pytest.approx(expected["loss_on_batch_0_after"], **CLOSE)


def test_beam_searches(case):
    pairs = Summarizer(Trained(case.checkpoint, case.config)).pairs(case.records)
    for (_, summary), expected in zip(pairs, case.expected["decoded"], strict=True):
        stopped = len(summary.log_probs) > len(summary.tokens)
        assert [*summary.tokens, *["[STOP]"] * stopped] == expected["tokens"]
        assert summary.log_probs == pytest.approx(expected["log_probs"], **CLOSE)
        assert summary.score == pytest.approx(expected["avg_log_prob"], **CLOSE)
