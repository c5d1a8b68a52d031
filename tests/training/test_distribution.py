import json
import signal
import weakref
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

import pytest
import tensorflow as tf

from pgbidir import UserError
from pgbidir.training.cluster import MultiWorkerCluster, place_in
from tests import toys
from tests.training import network, processes
from tests.training.processes import Child, as_worker, largest_difference, no_gpu, signal_after, two_cpus


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    """Each epoch has a batch of one example, which leaves a replica nothing but padding."""
    folder = tmp_path_factory.mktemp("distribution")
    return toys.TINY | {
        "data_path": toys.write_pairs(folder / "train.jsonl", 11),
        "val_path": toys.write_pairs(folder / "val.jsonl", 3, seed=1),
        "batch_size": 5,
        "rand_unif_init_mag": 0.3,
        "trunc_norm_init_std": 0.3,
        "max_grad_norm": 0.1,  # so that clipping before the sum would show
        "max_steps": 9,
        "coverage_steps": 3,
        "val_every_steps": 5,
        "save_every_steps": 2,
        "keep_checkpoints": 9,
        "tuned": False,
        "log_root": folder,
    }


@pytest.fixture(scope="module")
def alone(flags):
    return Child(flags | {"exp_name": "alone"}, no_gpu).result()


def difference_from_one_device(result, alone):
    path = Path(result["checkpoint"])
    return largest_difference(path, Path(alone["checkpoint"]).with_name(path.name))


def test_two_devices_that_accumulate_on_the_tuned_path_match_one(flags, alone):
    changes = {"exp_name": "mirrored", "accumulate": 2, "tuned": True}
    # It stops before validation and coverage, which XLA would compile for each device again.
    stop = partial(signal_after, 4, signal.SIGTERM)
    status, [result], err = Child(flags | changes, no_gpu, two_cpus, stop).wait()
    assert (status, result["step"]) == (0, 4) and "on CPU:0, CPU:1 (2 replicas in all)" in err
    assert difference_from_one_device(result, alone) < 1e-5


def test_two_devices_match_one_in_self_critical_steps(flags, alone):
    flags = flags | {"objective": "self_critical", "rl_weight": 0.5, "init_from": alone["checkpoint"]}
    flags |= {"max_steps": 3, "coverage_steps": 0, "val_path": "", "val_fraction": 0}
    one = Child(flags | {"exp_name": "critical"}, no_gpu)
    two = Child(flags | {"exp_name": "critical_mirrored"}, no_gpu, two_cpus)
    assert difference_from_one_device(two.result(), one.result()) < 1e-5


def workers(flags, second_flags=None, second_setups=()):
    addresses = processes.free_addresses(2)
    chief = Child(flags, no_gpu, partial(as_worker, addresses, 0))
    second = Child(flags | (second_flags or {}), no_gpu, partial(as_worker, addresses, 1), *second_setups)
    return chief.wait(), second.wait()


def test_two_workers_match_one_device_after_a_kill_and_a_signal(flags, alone):
    flags = flags | {"exp_name": "workers"}
    chief, second = workers(flags, second_setups=[partial(signal_after, 3)])
    assert second[0] == -signal.SIGKILL
    assert chief[0] == 2 and "contact with a worker is lost" in chief[2].splitlines()[-1]

    chief, second = workers(flags, second_setups=[partial(signal_after, 4, signal.SIGTERM)])
    assert all("model.ckpt-2.pgb, the latest" in err for _, _, err in (chief, second))
    assert (chief[0], chief[1][0]["step"], chief[1][0]["stopped_by"]) == (0, 4, "SIGTERM")
    assert second[:2] == (0, [])

    chief, second = workers(flags)
    assert (chief[0], *second[:2]) == (0, 0, [])
    [result] = chief[1]
    assert result["step"] == 9 and difference_from_one_device(result, alone) < 1e-5
    assert result["val_loss"] == pytest.approx(alone["val_loss"], abs=1e-5)
    assert len((flags["log_root"] / "workers/commands.jsonl").read_text().splitlines()) == 3


@pytest.fixture
def hosts():
    with network.two_hosts() as names:
        yield names


def assert_both_say(words, outcomes):
    for status, _, err in outcomes:
        assert (status, err.count("error: ")) == (2, 1) and words in err.splitlines()[-1], err


def test_workers_stop_when_their_link_is_cut_and_resume_to_one_devices_weights(hosts, flags, alone):
    run, link = partial(network.workers, hosts, flags), f"-netns {hosts[1]} link set wire"
    lost = "contact with a worker is lost"
    assert_both_say(lost, run({3: partial(network.ip, f"{link} down")}, _SILENCE_SECONDS=8))
    assert_both_say("the workers cannot start", run({}, _START_SECONDS=2))
    network.ip(f"{link} up")

    # A chief that is only slow is waited for, and so gets to step 5.
    acts = {3: partial(network.hold_the_interpreter, 12), 5: partial(network.drop_packets, hosts)}
    assert_both_say(lost, run(acts, _SILENCE_SECONDS=8))
    for name in hosts:
        network.ip(f"-netns {name} neighbour flush dev wire nud permanent")

    (status, results, err), second = run(
        {6: partial(network.freeze, 12)}
    )  # too long for TensorFlow's own limit
    assert (status, *second[:2]) == (0, 0, []) and "model.ckpt-4.pgb, the latest" in err, err
    assert results[0]["step"] == 9 and difference_from_one_device(results[0], alone) < 1e-5


def test_a_lost_worker_leaves_no_thread_pool_to_complain_at_exit():
    cluster, pools = object.__new__(MultiWorkerCluster), weakref.WeakSet()
    cluster._tf = tf

    def reduce():  # as TensorFlow's does
        pools.add(pool := ThreadPool(1))
        pool.close()
        raise tf.errors.UnavailableError(None, None, "gone")

    with pytest.raises(UserError, match="is lost") as kept, cluster.in_contact():
        reduce()
    assert kept.value.__cause__ and not pools


def test_workers_that_differ_are_all_refused(flags):
    elsewhere = flags["log_root"] / "elsewhere"
    for status, _, err in workers(flags | {"exp_name": "differing"}, {"seed": 5, "log_root": elsewhere}):
        assert status == 2 and "--seed is 5 on worker 1 but 111 on the chief" in err
    assert not elsewhere.exists()


def tf_config(role, index, **cluster):
    return json.dumps({"cluster": cluster, "task": {"type": role, "index": index}})


def test_the_chief_is_the_first_task():
    assert place_in("") == place_in("{}") == place_in(tf_config("worker", 0, worker=["a"])) == (1, 0)
    assert place_in(tf_config("worker", 0, worker=["a", "b"], chief=["c"])) == (3, 1)
    assert place_in(tf_config("chief", 0, worker=["a", "b"], chief=["c"])) == (3, 0)


def test_a_role_with_no_task_is_no_role():
    assert place_in(tf_config("worker", 1, worker=["a", "b"], ps=[], evaluator=[])) == (2, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((text, "does not place") for text in ("{", "[]", tf_config("worker", 2, worker=["a", "b"]))),
        (tf_config("worker", 0, worker=["a"], ps=["b"]), "has 'ps' tasks"),
        (tf_config("worker", 0, worker=["a"], evaluator=["b"]), "has 'evaluator' tasks.*--mode=eval"),
        (tf_config("evaluator", 0, worker=["a", "b"]), "has 'evaluator' tasks"),
        (tf_config("worker", 0, worker="a,b"), "'worker' is not a list"),
    ],
)
def test_a_bad_tf_config_is_refused(text, message):
    with pytest.raises(UserError, match=f"^TF_CONFIG: {message}"):
        place_in(text)
