import sys

import pytest

from benchmarks.drivers.protocol import alternately, check_lengths
from benchmarks.flops import step_flops
from benchmarks.processes import Caps, Failure, run_capped
from benchmarks.table import Line, rates, ratios
from benchmarks.workload import typical_batches
from pgbidir.config import ModelConfig


def test_flops_of_a_case_worked_by_hand():
    # Multiply-adds, with an encoder output of 6 and an LSTM step of (2 + 3) * 12 = 60:
    #   the bridge        2 * 6 * 3                                                     = 36
    #   5 source tokens   5 * (2 * 60 + 6 * 6)                                          = 780
    #   2 target tokens   2 * (input 16 + LSTM 60 + query 36 + scores 30 + context 30
    #                          + switch 14 + output 27 + projection 30)                 = 486
    config = ModelConfig(emb_dim=2, hidden_dim=3, vocab_size=10)
    assert step_flops(config, [(5, 2)]) == 6 * 1302
    assert step_flops(config, [(5, 2), (1, 0)]) == 6 * (1302 + 36 + 156)


def test_ratios_pair_the_turns_that_both_sides_took():
    assert ratios([8, 30], [2, 10, 1]) == [4, 3]
    assert rates(16, [2, 8]) == [8, 2]


def test_a_line_gives_the_median_and_the_spread():
    line = Line("speed", [9, 1, 2], "x", "a note")
    assert " ".join(str(line).split()) == "speed 2 x 1 to 9 a note"
    assert line.as_json()["median"] == 2


def test_batches_span_the_lengths_with_the_middle_first():
    lengths = list(range(14, 0, -1))
    batches = typical_batches(lengths, batch_size=2, count=3)
    assert [[lengths[row] for row in rows] for rows in batches] == [[7, 8], [3, 4], [11, 12]]


def test_variants_take_turns():
    calls = []
    works = {"a": lambda turn: calls.append(f"a{turn}"), "b": lambda turn: calls.append(f"b{turn}")}
    seconds = alternately(works, rounds=2)
    assert calls == ["a0", "b0", "a1", "b1"]
    assert {name: len(times) for name, times in seconds.items()} == {"a": 2, "b": 2}


def test_a_search_that_stops_early_is_refused():
    with pytest.raises(RuntimeError, match=r"\[12, 60\] words, not 60"):
        check_lengths([60, 12], 60)


@pytest.mark.parametrize(
    ("program", "caps", "reason"),
    [
        ("raise SystemExit('no such peer')", Caps(60, 100), "status 1:\nno such peer"),
        ("import time; time.sleep(60)", Caps(0, 100), "--cap_seconds=0"),
        pytest.param(
            "import time; held = b'x' * 80_000_000; time.sleep(60)",
            Caps(60, 0.05),
            "--cap_gigabytes=0.05",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="memory is watched through /proc"),
        ),
    ],
)
def test_a_process_that_fails_or_passes_a_cap_says_why(program, caps, reason):
    with pytest.raises(Failure, match=reason):
        run_capped([sys.executable, "-c", program], caps)
