"""The 2017 code's checkpoints: their names, the way there and back, and what can be wrong with them."""

import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from pgbidir import Config, UserError
from pgbidir.checkpoint import tf1
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.checkpoint.tf1 import ACCUMULATOR, STEP, in_their_shape, our_name
from pgbidir.models.pointer_generator import PointerGenerator
from pgbidir.runtime import import_tensorflow

tf = import_tensorflow()

PREFIX = "train/model.ckpt-994"
INDEX, DATA, METADATA = f"{PREFIX}.index", f"{PREFIX}.data-00000-of-00001", "train/vocab_metadata.tsv"
LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 2714000\n"


@pytest.fixture(scope="module")
def original(shared):
    return load_checkpoint(shared / "legacy" / "coverage", optimizer=True)


@pytest.fixture
def folder(shared, tmp_path):
    """A copy to spoil. Its `checkpoint` file holds another machine's paths."""
    copy = tmp_path / "run"
    shutil.copytree(shared / "legacy/coverage/train", copy / "train", copy_function=shutil.copyfile)
    (copy / "train").chmod(0o755)
    return copy


def variables(prefix):
    reader = tf.compat.v1.train.NewCheckpointReader(str(prefix))
    return {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}


def save(prefix, arrays):
    names, tensors = list(arrays), list(arrays.values())
    tf.raw_ops.SaveV2(
        prefix=str(prefix), tensor_names=names, shape_and_slices=[""] * len(names), tensors=tensors
    )


def bits(arrays):
    return {name: (array.dtype, array.shape, array.tobytes()) for name, array in arrays.items()}


def test_the_map_accounts_for_every_entry_of_the_released_checkpoint(shared):
    prefix = shared / "see2017" / "model-238410"
    entries = tf.compat.v1.train.NewCheckpointReader(str(prefix)).get_variable_to_shape_map()
    expected = {STEP: []}
    for name, weight in PointerGenerator(Config(coverage=True)).named_weights().items():
        expected[name] = expected[ACCUMULATOR + name] = list(
            in_their_shape(name, np.empty(weight.shape)).shape
        )
    assert {our_name(name): shape for name, shape in entries.items()} == expected
    assert len(entries) == len(expected)
    assert tf1.has_coverage(prefix)


@pytest.mark.parametrize("name", ["baseline", "pointer", "coverage"])
def test_the_architecture_is_read_from_the_shapes(shared, name):
    checkpoint = load_checkpoint(shared / "legacy" / name)
    config = checkpoint.config
    assert (config.vocab_size, config.emb_dim, config.hidden_dim, config.attend_first) == (3000, 32, 48, True)
    assert config.pointer_gen == (name != "baseline")
    assert config.coverage == tf1.has_coverage(checkpoint.path) == (name == "coverage")


def test_tensorflow_1_0_names_give_the_same_weights(folder, original):
    def old(name):
        return name.replace("cell/kernel", "cell/weights").replace("cell/bias", "cell/biases")

    save(folder / PREFIX, {old(name): array for name, array in variables(folder / PREFIX).items()})
    renamed = load_checkpoint(folder, optimizer=True)
    assert bits(renamed.weights | renamed.optimizer) == bits(original.weights | original.optimizer)


@pytest.mark.parametrize("name", ["baseline", "pointer", "coverage"])
def test_a_round_trip_is_bit_exact(cli, shared, tmp_path, name):
    start = load_checkpoint(shared / "legacy" / name).path
    (ours,) = cli("--json", mode="convert", checkpoint=start, output=tmp_path / "ours").json
    (back,) = cli("--json", mode="convert", checkpoint=ours["checkpoint"], output=tmp_path / "back").json
    assert ours["checkpoint"].endswith(".pgb")
    assert bits(variables(back["checkpoint"])) == bits(variables(start))
    assert (tmp_path / "back" / METADATA).read_bytes() == (start.parent.parent / METADATA).read_bytes()


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ({"bidirectional": True}, "--bidirectional"),
        ({"wiring": "rev"}, "--wiring=rev"),
        ({"tie_embedding": True}, "--tie_embedding"),
    ],
)
def test_what_tf1_cannot_express_is_refused_by_name(original, tmp_path, setting, named):
    with pytest.raises(UserError, match=named):
        tf1.write(replace(original, config=original.config.replace(**setting)), tmp_path)
    assert not any(tmp_path.iterdir())


def test_another_models_variables_are_refused_by_name(folder):
    arrays = variables(folder / PREFIX)
    save(folder / PREFIX, arrays | {"seq2seq/extra": np.zeros(1)})
    with pytest.raises(UserError, match="unknown variable seq2seq/extra"):
        load_checkpoint(folder)
    del arrays["seq2seq/output_projection/w"]
    save(folder / PREFIX, arrays)
    with pytest.raises(UserError, match="lacks seq2seq/output_projection/w"):
        load_checkpoint(folder)


def cut_off(path):
    path.write_bytes(path.read_bytes()[:-100])


@pytest.mark.parametrize("file", [INDEX, DATA])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "missing"),
        (cut_off, "cut off"),
        (lambda path: path.write_bytes(b""), "cut off"),
        (lambda path: path.write_text(LFS_POINTER), "git lfs pull"),
    ],
)
def test_a_spoiled_file_is_named_with_the_cause(folder, capfd, file, spoil, cause):
    spoil(folder / file)
    with pytest.raises(UserError, match=cause) as refusal:
        load_checkpoint(folder)
    assert str(refusal.value).startswith(f"{folder / file}: ")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("file", [INDEX, DATA])
def test_a_changed_byte_is_refused_quietly_or_changes_nothing(folder, original, capfd, file):
    sound, generator, refused = (folder / file).read_bytes(), random.Random(0), 0
    for place in generator.sample(range(len(sound)), 40):
        (folder / file).write_bytes(sound[:place] + bytes([sound[place] ^ 0x55]) + sound[place + 1 :])
        try:
            assert bits(load_checkpoint(folder).weights) == bits(original.weights)
        except UserError as error:
            assert str(error).startswith(f"{folder / file}: cut off or damaged")
            refused += 1
    assert refused
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "name", ["my run", "run[1]", "what?*", "résumé 模型", "a:b,c", "back\\slash", "v1.index"]
)
def test_a_moved_folder_loads_whatever_its_name(folder, original, tmp_path, name):
    moved = folder.rename(tmp_path / name)
    assert bits(load_checkpoint(moved).weights) == bits(original.weights)
    assert bits(load_checkpoint(tf1.write(original, moved / name)).weights) == bits(original.weights)


@pytest.mark.parametrize("part", ["train", PREFIX, INDEX, DATA])
def test_any_of_its_paths_names_it(folder, part):
    assert load_checkpoint(folder / part).path == folder / PREFIX


def test_the_state_file_outranks_step_numbers(folder):
    """As after the 2017 code's --restore_best_model."""
    save(folder / "train/model.ckpt-2000", variables(folder / PREFIX))
    assert load_checkpoint(folder).path == folder / PREFIX
    (folder / "train/checkpoint").unlink()
    assert load_checkpoint(folder).path.name == "model.ckpt-2000"


def test_a_folder_means_its_best_model(folder):
    (folder / "eval").mkdir()
    save(folder / "eval/bestmodel-900", variables(folder / PREFIX))
    assert load_checkpoint(folder).path.name == "bestmodel-900"


def test_a_best_model_from_before_coverage_is_passed_over(folder, shared):
    (folder / "eval").mkdir()
    save(folder / "eval/bestmodel-768", variables(shared / "legacy/pointer/train/model.ckpt-768"))
    assert load_checkpoint(folder).path == folder / PREFIX


@pytest.mark.parametrize("spoil", [lambda path: path.unlink(), lambda path: path.write_text(LFS_POINTER)])
def test_without_its_recorded_vocabulary_it_needs_the_given_one(folder, shared, original, spoil):
    spoil(folder / METADATA)
    with pytest.raises(UserError, match="give its vocabulary as --vocab_path"):
        load_checkpoint(folder)
    assert load_checkpoint(folder, str(shared / "legacy/vocab")).vocab.words == original.vocab.words
    (folder / "short").write_text("the 5\n")
    with pytest.raises(UserError, match=r"has 5 words, but .* has 3,000"):
        load_checkpoint(folder, str(folder / "short"))
