"""A TF1 checkpoint does not record its lengths, but the name of its decode folder does."""

import shutil

import pytest

from pgbidir import Summarizer
from pgbidir.checkpoint.experiment import load_checkpoint


def lengths(config):
    return config.max_enc_steps, config.min_dec_steps, config.max_dec_steps


@pytest.fixture
def old(shared, tmp_path):
    """An experiment at step 994 that has no decode folder."""
    shutil.copytree(shared / "legacy/coverage/train", tmp_path / "old/train")
    return tmp_path / "old"


def decoded(old, read, least, most, step=994, beam=4):
    folder = old / f"decode_val_{read}maxenc_{beam}beam_{least}mindec_{most}maxdec_ckpt-{step}"
    folder.mkdir()
    return folder


def test_compare_gives_a_checkpoint_the_score_of_its_own_decode_folder(cli, shared):
    run = shared / "legacy/coverage"
    [folder] = run.glob("decode_*")
    outcome = cli("compare", "--json", systems=f"{folder},{run}", data_path=shared / "legacy/test.bin")
    theirs, ours = outcome.json
    assert ours["rouge1"] == theirs["rouge1"] == pytest.approx(34.75, abs=0.01)
    assert "assuming" not in outcome.err


def test_convert_and_init_from_keep_them(cli, old, shared, tmp_path):
    decoded(old, 80, 8, 30, beam=2)
    assert cli("convert", checkpoint=old / "train/model.ckpt-994", output=tmp_path / "a.pgb").status == 0
    data = shared / "legacy/test.bin"
    assert cli("train", init_from=old, data_path=data, log_root=tmp_path / "b", max_steps=0).status == 0
    for name in ("a.pgb", "b"):
        config = load_checkpoint(tmp_path / name).config
        assert (lengths(config), config.beam_size) == ((80, 8, 30), 2)


def test_with_no_folder_the_lengths_that_were_not_typed_are_named(cli, old, shared, tmp_path, caplog):
    (decoded(old, 50, 5, 20) / "settings.json").touch()  # ours, and so no evidence
    decoded(old, 0, 9, 3)  # impossible
    said = cli("convert", checkpoint=old, output=tmp_path / "a.pgb", min_dec_steps=8).err
    assert "assuming --max_enc_steps=400 --max_dec_steps=100, since no decode folder" in said
    data = shared / "legacy/test.bin"
    assert "assuming" in cli("train", init_from=old, data_path=data, log_root=tmp_path / "b", max_steps=0).err
    Summarizer.load(old, max_enc_steps=80, min_dec_steps=8, max_dec_steps=30)
    assert "assuming" not in caplog.text


def test_of_folders_that_disagree_its_own_step_is_taken_and_the_doubt_is_named(old, caplog):
    decoded(old, 80, 8, 30)
    decoded(old, 80, 8, 60, step=2000)
    assert lengths(Summarizer.load(old).config) == (80, 8, 30)
    assert "assuming --max_dec_steps=30, since the decode folders beside it disagree" in caplog.text
