"""Tries an export on a real tensorflow_model_server, and compares its answers with the Python API's.

python tools/check_serving.py CHECKPOINT [--search=beam ...]
"""

import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from pgbidir import Summarizer
from pgbidir.cli import main as pgbidir
from pgbidir.cli.parsing import parse

SERVER = "tensorflow_model_server"
MODEL = "/v1/models/pgbidir"
LOAD_SECONDS = 300
EXAMPLES = Path(__file__).parent.parent / "examples" / "test.jsonl"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def request(port: int, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("POST" if body else "GET", path, json.dumps(body) if body else None)
        return json.load(connection.getresponse())
    finally:
        connection.close()


def is_ready(port: int) -> bool:
    try:
        return any(
            one["state"] == "AVAILABLE" for one in request(port, MODEL).get("model_version_status", [])
        )
    except ConnectionError:
        return False


@contextmanager
def serving(base: Path) -> Iterator[int]:
    """The REST port of a server that has loaded the model."""
    port, deadline = free_port(), time.monotonic() + LOAD_SECONDS
    flags = [f"--port={free_port()}", f"--rest_api_port={port}", "--model_name=pgbidir"]
    with subprocess.Popen([SERVER, *flags, f"--model_base_path={base}"]) as process:
        try:
            while not is_ready(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{SERVER} did not load the export: see its log above")
                time.sleep(0.5)
            yield port
        finally:
            process.kill()


def main(checkpoint: str, *flags: str) -> None:
    if not shutil.which(SERVER):
        sys.exit(f"{SERVER} is not on the PATH, so nothing was checked: install TensorFlow Serving")
    articles = [json.loads(line)["article"] for line in EXAMPLES.read_text(encoding="utf-8").splitlines()] + [
        ""
    ]
    with tempfile.TemporaryDirectory() as base:
        if status := pgbidir(["--mode=export", f"--checkpoint={checkpoint}", f"--output={base}", *flags]):
            sys.exit(status)
        with serving(Path(base)) as port:
            answer = request(port, f"{MODEL}:predict", {"instances": articles})
    expected = Summarizer.load(checkpoint, **parse(flags)[1].typed).summarize(articles)
    if [row["summary"] for row in answer.get("predictions", [])] != expected:
        sys.exit(f"the server answered {answer}, but the Python API gives {expected}")
    print(f"{SERVER} gave the Python API's summaries for {len(articles)} articles")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
