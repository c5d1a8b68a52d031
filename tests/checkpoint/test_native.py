import io
import json
import struct
import tracemalloc
import zipfile
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgbidir import Config, UserError
from pgbidir.checkpoint import native
from pgbidir.checkpoint.contents import DamagedCheckpoint
from tests.checkpoint.samples import checkpoint

ORIGINAL = checkpoint(3, loss=1.5)


def plain(one):
    arrays = {name: array.tolist() for name, array in (one.weights | one.optimizer).items()}
    return one.config, one.vocab.words, arrays, one.progress, one.validation


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("native") / "model.pgb"


@pytest.fixture(scope="module")
def data(path):
    native.write(ORIGINAL, path)
    return path.read_bytes()


def rewritten(path, data, name, change, compression=zipfile.ZIP_STORED):
    """With one member changed, and its CRC right."""
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(path, "w", compression) as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return path


def with_manifest(path, data, change):
    def changed(text):
        manifest = json.loads(text)
        change(manifest)
        return json.dumps(manifest)

    return rewritten(path, data, "manifest.json", changed)


def test_it_reads_back_and_equal_checkpoints_are_equal_files(path, data):
    path.write_bytes(data)
    read = native.read(path)
    assert plain(read) == plain(ORIGINAL)
    native.write(read, path)
    assert path.read_bytes() == data


@given(st.data())
def test_a_cut_file_is_damaged(path, data, draw):
    path.write_bytes(data[: draw.draw(st.integers(0, len(data) - 1))])
    with pytest.raises(DamagedCheckpoint, match=path.name):
        native.read(path)


@settings(max_examples=400)
@given(st.data())
def test_a_changed_file_reads_right_or_is_damaged(path, data, draw):
    # The directory at the end has no CRC, so it gets more than its share of the changes.
    start = draw.draw(st.integers(0, len(data) - 1) | st.integers(len(data) - 300, len(data) - 1))
    removed, added = draw.draw(st.integers(0, 4)), draw.draw(st.binary(max_size=4))
    removed = draw.draw(st.sampled_from([removed, len(added)]))
    path.write_bytes(data[:start] + added + data[start + removed :])
    with suppress(DamagedCheckpoint):
        assert plain(native.read(path)) == plain(ORIGINAL)


def huge_array(_):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (2**28,)})
    return header.getvalue()


@pytest.mark.parametrize("claim", ["array", "member", "compressed"])
def test_a_huge_claimed_size_allocates_nothing(path, data, claim):
    if claim == "array":
        rewritten(path, data, "weights/a/kernel.npy", huge_array)
    elif claim == "member":
        sizes = data.index(b"PK\x01\x02") + 20
        path.write_bytes(data[:sizes] + struct.pack("<II", 2**30, 2**30) + data[sizes + 8 :])
    else:
        rewritten(path, data, "vocab.json", lambda text: text + b" " * 5_000_000, zipfile.ZIP_DEFLATED)
    tracemalloc.start()
    try:
        with pytest.raises(DamagedCheckpoint):
            native.read(path)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_a_pickled_array_is_not_loaded(path, data):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}]), allow_pickle=True)
    with pytest.raises(DamagedCheckpoint, match="of type object"):
        native.read(rewritten(path, data, "weights/a/kernel.npy", lambda _: pickled.getvalue()))


def test_float16_is_stored_as_it_is_and_read_as_float32(path):
    native.write(replace(ORIGINAL, weights={"w": np.full(10_000, 0.5, np.float16)}), path)
    weight = native.read(path).weights["w"]
    assert path.stat().st_size < 30_000 and weight.dtype == np.float32 and (weight == 0.5).all()


def test_what_an_older_file_lacks_takes_its_default_and_added_notes_are_passed_over(path, data):
    def change(manifest):
        del manifest["config"]["lr_half_life"], manifest["progress"]["skipped"]
        manifest["progress"]["later"] = manifest["later"] = 1

    read = native.read(with_manifest(path, data, change))
    assert (read.config, read.progress) == (Config(vocab_size=6), ORIGINAL.progress)


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest.update(format_version=2),
        lambda manifest: manifest["config"].update(layers=3),
        lambda manifest: manifest["config"].update(optimizer="later"),
    ],
)
def test_a_later_releases_file_is_not_called_damaged(path, data, change):
    with pytest.raises(UserError, match=r"model\.pgb: .*upgrade pgbidir") as caught:
        native.read(with_manifest(path, data, change))
    assert not isinstance(caught.value, DamagedCheckpoint)


def test_progress_of_the_wrong_type_is_damage(path, data):
    with pytest.raises(DamagedCheckpoint, match="step is 'three'"):
        native.read(with_manifest(path, data, lambda manifest: manifest["progress"].update(step="three")))
