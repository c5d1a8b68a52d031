"""Work that is shared among processes gives what a plain loop gives."""

import logging
import os
import signal
import subprocess
import sys
import time

import pytest

from pgbidir import Summarizer, bundled, workers
from pgbidir.errors import UserError


@pytest.fixture(autouse=True)
def shared_at_once(monkeypatch):
    monkeypatch.setattr(workers, "WORTH_SHARING", 0)


def test_order_messages_and_the_results_before_an_error_are_kept(caplog):
    def work(batch):
        for number in batch:
            if number == 25:
                raise UserError("25 is bad")
            if number % 10 == 0:
                logging.getLogger("pgbidir.test").warning("saw %d", number)
            yield number, os.getpid()

    batches, found = iter([[2 * n, 2 * n + 1] for n in range(100)]), []
    with pytest.raises(UserError, match="25 is bad"):
        found.extend(workers.share(work, batches, 2))
    assert [number for number, _ in found] == list(range(25))
    assert found[0][1] != os.getpid()
    assert caplog.messages == ["saw 0", "saw 10", "saw 20"]
    assert batches.__length_hint__() > 80


def test_what_was_read_before_a_bad_record_is_given():
    def batches():
        yield from ([1], [2], [3])
        raise UserError("bad record")

    found = []
    with pytest.raises(UserError, match="bad record"):
        found.extend(workers.share(list, batches(), 2))
    assert found == [1, 2, 3]


def test_a_dead_worker_is_one_clear_line():
    with pytest.raises(UserError, match="worker process was killed"):
        list(workers.share(lambda _: os._exit(1), [[1], [2]], 2))


def test_summaries_and_their_details_are_those_of_one_process():
    paragraphs = bundled.ARTICLE.read_text(encoding="utf-8").split("\n\n")
    texts = ["\n\n".join(paragraphs[start:]) for start in range(len(paragraphs))] + [""]
    summarizer = Summarizer.load(decode_batch_size=2)
    alone, shared = (list(summarizer.stream(texts, workers=count)) for count in (1, 2))
    assert [one.summary for one in shared] == [one.summary for one in alone]
    assert [one.used for one in shared[0].chosen] == [one.used for one in alone[0].chosen]
    assert [one.tokens for one in shared[0].alternatives] == [one.tokens for one in alone[0].alternatives]
    assert shared[0].attention == pytest.approx(alone[0].attention)


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals to a process group")
@pytest.mark.parametrize("how", ["interrupt", "kill"])
def test_no_worker_outlives_its_parent(tmp_path, how):
    program = """if True:
        import os, signal, time
        from pgbidir import workers
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
        workers.WORTH_SHARING = 0
        def work(batch):
            print("working", flush=True)
            time.sleep(600)
        try:
            list(workers.share(work, [[1], [2]], 2))
        except KeyboardInterrupt:
            pass
    """
    process = subprocess.Popen(
        [sys.executable, "-c", program],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    assert process.stdout.readline() == process.stdout.readline() == b"working\n"
    time.sleep(0.1)
    if how == "interrupt":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.kill()
    _, errors = process.communicate(timeout=120)  # the pipes end only when every worker has
    assert b"Traceback" not in errors
