from concurrent.futures import ThreadPoolExecutor

import pytest

from pgbidir import UserError
from pgbidir.checkpoint import native
from pgbidir.checkpoint.experiment import Experiment, load_checkpoint
from tests.checkpoint.samples import checkpoint


@pytest.fixture
def experiment(tmp_path):
    return Experiment(tmp_path / "run")


def chosen_step(experiment):
    return load_checkpoint(experiment.folder).progress.step


def test_the_last_few_are_kept_in_the_order_of_saving(experiment):
    for step in (8, 9, 10, 3):
        experiment.latest.save(checkpoint(step), keep=3)
    assert [path.name for path in experiment.latest.paths()] == [f"model.ckpt-{n}.pgb" for n in (3, 10, 9)]
    assert len(list(experiment.latest.folder.glob("*.pgb"))) == 3


def test_the_users_files_are_neither_deleted_nor_replaced(experiment):
    shelf = experiment.latest
    for step in (1, 2):
        shelf.save(checkpoint(step), keep=1)
    theirs = [shelf.folder / name for name in ("model.ckpt-1.pgb", "model.ckpt-4.pgb", "a.pgb", ".a.partial")]
    for path in theirs:
        path.write_text("mine")
    (leftover := shelf.folder / ".model.ckpt-3.pgb.77.partial").touch()
    with experiment.locked():
        for step in range(3, 7):
            shelf.save(checkpoint(step), keep=1)
    assert [path.read_text() for path in theirs] == ["mine"] * 4 and not leftover.exists()


def test_a_reader_always_finds_a_whole_checkpoint(experiment):
    experiment.latest.save(checkpoint(0), keep=1)
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(lambda: [experiment.latest.save(checkpoint(n), keep=1) for n in range(1, 80)])
        while not writer.done():
            read = load_checkpoint(experiment.folder)
            assert read.weights["a/kernel"][0, 0] == read.progress.step
    assert len(writer.result()) == 79


def test_a_checkpoint_that_is_cleared_away_under_a_reader_is_no_loss(experiment, monkeypatch, caplog):
    def overtaken(*arguments, **options):
        monkeypatch.undo()
        experiment.latest.save(checkpoint(2), keep=1)
        return native.read(*arguments, **options)

    experiment.latest.save(checkpoint(1), keep=1)
    monkeypatch.setattr(native, "read", overtaken)
    assert experiment.latest.load().progress.step == 2 and not caplog.records


def test_when_all_are_damaged_the_newest_is_named(experiment):
    for step in (1, 2):
        experiment.latest.save(checkpoint(step), keep=2).write_text("junk")
    with pytest.raises(UserError, match=r"model\.ckpt-2\.pgb: cut off"):
        chosen_step(experiment)


def test_only_a_lower_loss_or_one_that_cannot_be_compared_is_a_new_best(experiment):
    assert experiment.offer_best(checkpoint(1, loss=2.0))
    assert not experiment.offer_best(checkpoint(2, loss=2.0))
    assert experiment.offer_best(checkpoint(3, loss=1.0))
    assert experiment.offer_best(checkpoint(4, loss=5.0, basis="other"))
    assert experiment.offer_best(checkpoint(5, loss=6.0, basis="other", hidden_dim=3))


def test_a_damaged_best_is_kept_and_the_one_before_stands(experiment):
    experiment.offer_best(checkpoint(1, loss=2.0))
    experiment.offer_best(checkpoint(2, loss=1.0)).write_text("junk")
    assert not experiment.offer_best(checkpoint(3, loss=3.0))
    assert (experiment.best.folder / "bestmodel-2.pgb.damaged").read_text() == "junk"
    assert chosen_step(experiment) == 1


def test_a_folder_means_its_best_unless_that_is_of_an_earlier_model(experiment):
    experiment.latest.save(checkpoint(2), keep=3)
    assert chosen_step(experiment) == 2
    experiment.offer_best(checkpoint(1, loss=1.0))
    assert chosen_step(experiment) == 1
    experiment.latest.save(checkpoint(3, coverage_since=2, coverage=True), keep=3)
    experiment.latest.save(checkpoint(4, coverage_since=2, coverage=True), keep=3).write_text("junk")
    assert chosen_step(experiment) == 3
    experiment.latest.save(checkpoint(5, hidden_dim=3), keep=3)
    assert chosen_step(experiment) == 5


def test_a_moved_folder_still_loads(experiment, tmp_path):
    experiment.latest.save(checkpoint(7), keep=1)
    assert chosen_step(Experiment(experiment.folder.rename(tmp_path / "moved"))) == 7
