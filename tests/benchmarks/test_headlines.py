import importlib.util
import signal

import pytest

from benchmarks import headlines
from pgbidir import train
from tests import toys
from tests.benchmarks.test_experiment import eagerly  # noqa: F401
from tests.needs import require


def test_a_budget_ends_in_sigterm_and_leaves_no_timer():
    caught = []
    before = signal.signal(signal.SIGTERM, lambda number, _: caught.append(number))
    try:
        with headlines.processor_time(1e-4):
            while signal.getitimer(signal.ITIMER_PROF)[0]:
                pass
        with headlines.processor_time(60):
            pass
    finally:
        signal.signal(signal.SIGTERM, before)
    assert caught == [signal.SIGTERM] and signal.getitimer(signal.ITIMER_PROF) == (0, 0)


@pytest.mark.usefixtures("eagerly")
@pytest.mark.filterwarnings("ignore:Even though")  # tf.data says that it still traces
def test_the_table_has_every_system_on_both_test_sets(tmp_path, capsys, monkeypatch):
    require(importlib.util.find_spec("en_core_web_sm"), "spaCy's model is missing; run .ci/install-tagger")

    def two_steps(settings):
        result = train(settings | {"max_steps": min(settings["max_steps"], 2)})
        signal.setitimer(signal.ITIMER_PROF, 0)  # as if the time were up
        return result

    monkeypatch.setattr(headlines, "train", two_steps)
    data = toys.write_pairs(tmp_path / "pairs.jsonl", 3)
    (tmp_path / "duc.txt").write_text("rain fell on a quiet town .\nthe river rose .\n")
    (tmp_path / "ref0.txt").write_text("Rain fell\nRiver rose\n")
    (tmp_path / "ref1.txt").write_text("Quiet town\nThe river\n")
    flags = toys.TINY | {"max_dec_steps": 14, "tuned": False, "output": tmp_path / "out"}
    flags |= {"data_path": data, "val_path": data, "test_path": data}
    flags |= {"duc_path": tmp_path / "duc.txt", "duc_target_path": tmp_path / "ref?.txt"}
    arguments = [f"--{name}={value}" for name, value in flags.items()]

    assert headlines.main(arguments) == 0
    tables = capsys.readouterr().out
    for system in {name for pair in headlines.ORDERINGS for name in pair} | headlines.SHIPPED.keys():
        assert tables.count(f"\n| {system} |") == 2
    assert "\n| prefix | 100.00 ±0.0 |" in tables.split("## DUC: recall")[1]

    monkeypatch.setattr(headlines, "train", pytest.fail)
    assert headlines.main(arguments) == 0 and capsys.readouterr().out == tables
    assert headlines.main([*arguments, "--minutes=1"]) == 2
