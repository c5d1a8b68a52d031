"""Exports, moved elsewhere and loaded as a server loads them."""

import csv
import itertools
import json
import pickle
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from pgbidir import Summarizer
from pgbidir.cli import main
from pgbidir.export.saving import WARMUP_FILE
from pgbidir.special import START, STOP, UNK
from pgbidir.text.tokenizer import window
from tests import toys
from tests.export import layouts
from tests.export.libtensorflow import assert_c_agrees

ARTICLES, SUMMARIES = map(list, zip(*toys.pairs(8, seed=1), strict=True))
FLAGS = {"block_ngram": 3, "block_unk": True, "max_enc_steps": 20, "min_dec_steps": 1, "shortlist": 16}


class Server:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder

    def call(self, signature, **inputs):
        pickle.dump((signature, inputs), self.process.stdin)
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def summarize(self, articles):
        outputs = self.call("serving_default", article=articles)
        return [summary.decode() for summary in outputs["summary"]], outputs["score"].tolist()


@contextmanager
def serving(checkpoint, folder, **flags):
    flags |= {"mode": "export", "checkpoint": checkpoint, "output": folder / "written"}
    assert main([f"--{name}={value}" for name, value in flags.items()]) == 0
    moved = (folder / "written").rename(folder / "moved") / "1"
    command = [sys.executable, "-I", Path(__file__).with_name("server.py"), moved]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Server(process, moved)


@pytest.fixture(scope="module")
def server(copier, tmp_path_factory):
    with serving(copier, tmp_path_factory.mktemp("export"), **FLAGS) as server:
        yield server


@pytest.fixture(scope="module")
def saved(server):
    [graph] = SavedModel.FromString((server.folder / "saved_model.pb").read_bytes()).meta_graphs
    return graph


@pytest.fixture(scope="module")
def real_articles(shared):
    with (shared / "cnndm/raw-val.csv").open(encoding="utf-8", newline="") as file:
        return [row["article"] for row in itertools.islice(csv.DictReader(file), 100)]


def assert_agrees(server, summarizer, articles):
    summaries, scores = server.summarize(articles)
    expected = list(summarizer.stream(articles))
    assert summaries == [one.summary for one in expected]
    assert scores == pytest.approx([one.score for one in expected], abs=1e-4)


def test_it_copies_unseen_names(server):
    assert server.summarize(ARTICLES)[0] == SUMMARIES


def test_bbs_gives_the_python_apis_summaries(server, copier, real_articles):
    awkward = ["captain [STOP] sailed.", "\ufeff captain Zed\0landed.\r\rRain\r\n", "Rain"]
    assert_agrees(server, Summarizer.load(copier, **FLAGS, tuned=False), [*real_articles, *awkward])


def test_bbs_in_libtensorflow(server, copier):
    summarizer = Summarizer.load(copier, **FLAGS, tuned=False)
    assert summarizer.config.search == "bbs"
    assert_c_agrees(server.folder, summarizer, [*ARTICLES, *layouts.documents(20), ""])


@pytest.fixture(scope="module")
def tf1(shared, tmp_path_factory):
    """A server of a 2017 checkpoint, and the same in Python."""
    checkpoint = shared / "legacy/coverage"
    flags = {
        "vocab_path": shared / "legacy/vocab",
        "max_enc_steps": 80,
        "min_dec_steps": 8,
        "max_dec_steps": 30,
    }
    with serving(checkpoint, tmp_path_factory.mktemp("tf1"), **flags) as server:
        yield server, Summarizer.load(checkpoint, **flags, tuned=False)


def test_a_tf1_checkpoint_gives_the_python_apis_summaries(tf1, real_articles):
    assert_agrees(*tf1, real_articles)


def test_beam_search_in_libtensorflow(tf1, real_articles):
    server, summarizer = tf1
    assert summarizer.config.search == "beam"
    assert_c_agrees(server.folder, summarizer, real_articles[:20])


def test_no_row_changes_or_fails_another(server):
    rows = ["", ARTICLES[0], b"\xff\xe2\x82", " \n", ARTICLES[1], "by NASA " * 1_250_000, "\0"]
    summaries, scores = server.summarize(rows)
    for row, summary, score in zip(rows, summaries, scores, strict=True):
        assert server.summarize([row]) == ([summary], [pytest.approx(score, abs=1e-5)])


def test_an_empty_article_has_an_empty_summary(server):
    assert server.summarize(["", " \r\n"]) == (["", ""], [0, 0])
    assert server.summarize([]) == ([], [])


def test_only_the_start_of_an_article_is_read(server):
    lengths = server.call("encode", article=["rain " * 1000, "a" * window(21) + " rain"])["length"]
    assert lengths.tolist() == [20, 1]


@pytest.mark.parametrize(("suffix", "order"), [("", 1), ("_backward", -1)])
def test_a_client_can_search_for_itself(server, suffix, order):
    vocab = (server.folder / "assets/vocab.txt").read_text(encoding="utf-8").splitlines()
    tensors, written = server.call(f"encode{suffix}", article=ARTICLES), [np.full(len(ARTICLES), START)]
    for _ in range(4):
        tensors |= server.call(f"decode_step{suffix}", **tensors, last_id=written[-1])
        written.append(tensors["log_probs"].argmax(axis=1))
    assert (written[-1] == STOP).all()
    for ids, own_words, summary in zip(
        np.transpose(written[1:-1]), tensors["own_words"], SUMMARIES, strict=True
    ):
        words = [*vocab, *map(bytes.decode, own_words)]
        assert [words[id] for id in ids[::order]] == summary.lower().replace(".", " .").split()


def test_a_wrong_id_fails_no_row(server):
    tensors = server.call("encode", article=["", *ARTICLES[:2]])
    expected = server.call("decode_step", **tensors, last_id=[UNK, UNK, START])["log_probs"]
    tensors["memory_source"][0] = 10**6
    found = server.call("decode_step", **tensors, last_id=[10**6, -1, START])["log_probs"]
    np.testing.assert_array_equal(found[1:], expected[1:])


def test_only_the_batch_varies_and_it_comes_first(saved):
    signatures = {name: one for name, one in saved.signature_def.items() if not name.startswith("__")}
    default = signatures["serving_default"]
    assert (set(default.inputs), set(default.outputs)) == ({"article"}, {"summary", "score"})
    for signature in signatures.values():
        for tensor in signature.inputs.values():
            batch, *rest = (dim.size for dim in tensor.tensor_shape.dim)
            assert batch == -1 and -1 not in rest
        assert all(tensor.tensor_shape.dim[0].size == -1 for tensor in signature.outputs.values())


def test_the_graph_needs_no_python_xla_or_gpu(saved):
    functions = saved.graph_def.library.function
    nodes = [*saved.graph_def.node, *(node for function in functions for node in function.node_def)]
    ops = {node.op for node in nodes}
    assert "TopKV2" in ops
    assert not [op for op in ops if any(part in op for part in ("PyFunc", "Xla", "Cudnn", ">"))]
    assert not [one for one in (*nodes, *functions) if "_XlaMustCompile" in one.attr]
    assert not [node.device for node in nodes if "GPU" in node.device]


def warmup_requests(folder):
    logs = pytest.importorskip("tensorflow_serving.apis.prediction_log_pb2")
    records = tf.data.TFRecordDataset(str(folder / WARMUP_FILE)).as_numpy_iterator()
    return {
        request.model_spec.signature_name: {
            name: tf.make_ndarray(one) for name, one in request.inputs.items()
        }
        for request in (logs.PredictionLog.FromString(record).predict_log.request for record in records)
    }


def test_every_signature_has_a_warmup_request_and_an_answer_that_json_can_hold(server, saved):
    requests = warmup_requests(server.folder)
    assert requests.keys() == {name for name in saved.signature_def if not name.startswith("__")}
    for signature, inputs in requests.items():
        for output in server.call(signature, **inputs).values():
            assert len(output) == 1 and (output.dtype.kind != "f" or np.isfinite(output).all())


def test_a_client_can_pass_tensors_on_through_json(server):
    def through_json(outputs):
        numbers = {name: one.tolist() for name, one in outputs.items() if name != "own_words"}
        return json.loads(json.dumps(numbers, allow_nan=False))

    exact = server.call("encode", article=[ARTICLES[0], ""])
    passed = through_json(exact)
    for _ in range(2):
        exact |= server.call("decode_step", **exact, last_id=[START, START])
        passed |= through_json(server.call("decode_step", **passed, last_id=[START, START]))
    assert passed == through_json(exact)


def test_a_lone_value_is_a_batch_of_one(server):
    """As REST sends `{"inputs": "text"}`."""
    assert server.summarize(ARTICLES[0]) == server.summarize(ARTICLES[:1])
    tensors = server.call("encode", article=ARTICLES[0])
    lone, listed = (server.call("decode_step", **tensors, last_id=id)["log_probs"] for id in (START, [START]))
    np.testing.assert_array_equal(lone, listed)
    assert lone.min() == np.float32(-1e30) and np.exp(lone).sum() == pytest.approx(1)
