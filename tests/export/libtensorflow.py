"""Holds an export's summaries equal to Python's in a runtime that is not ours: see `server.c`."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tests.needs import require

PREFIX = Path(__file__).parents[2] / ".venv/libtensorflow"


def assert_c_agrees(folder, summarizer, articles, lengths=()):
    """Sends the articles to `serving_default`, and to `summarize` with each of lengths, as `{"words": 9}`."""
    require((PREFIX / "ready").exists(), "libtensorflow is missing: run .ci/install-libtensorflow")
    require(shutil.which("cc"), "there is no C compiler")
    [saved] = SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs
    requests, expected = [], []
    for length in (None, *lengths):
        signature = saved.signature_def["serving_default" if length is None else "summarize"]
        requests.append(_request(signature, articles, length))
        expected += summarizer.stream(articles, **length or {})
    answers = [line.decode().split(" ", 1) for line in _serve(folder, " ".join(requests)).splitlines()]
    assert [summary for _, summary in answers] == [one.summary for one in expected]
    assert [float(score) for score, _ in answers] == pytest.approx([one.score for one in expected], abs=1e-4)


def _request(signature, articles, length):
    parts = [signature.outputs[name].name for name in ("summary", "score")]
    parts += [len(signature.inputs), len(articles)]
    for name, tensor in signature.inputs.items():
        parts.append(tensor.name)
        parts += [
            f"{len(one.encode())}:{one}" if name == "article" else length.get(name, 0) for one in articles
        ]
    return " ".join(map(str, parts))


def _serve(folder, requests):
    with tempfile.TemporaryDirectory() as scratch:
        source, server = Path(__file__).with_name("server.c"), Path(scratch) / "server"
        library = [f"-I{PREFIX}/include", f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib", "-ltensorflow"]
        subprocess.run(["cc", source, "-o", server, *library], check=True)
        # With no environment it logs as a server would, whatever the tests have set for TensorFlow.
        done = subprocess.run([server, folder], input=requests.encode(), capture_output=True, env={})
    log = done.stderr.decode(errors="replace")
    assert done.returncode == 0, log
    # An older TensorFlow passes over an attribute that it does not know, and only logs it.
    assert "not in the op definition" not in log, log
    return done.stdout
