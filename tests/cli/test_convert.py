import numpy as np

from pgbidir.checkpoint.experiment import Experiment, load_checkpoint
from pgbidir.files import sole_writer


def test_typed_search_settings_are_kept_in_a_single_file(cli, shared, tmp_path):
    output = tmp_path / "model.pgb"
    assert (
        cli(mode="convert", checkpoint=shared / "legacy/pointer", output=output, max_enc_steps=80).status == 0
    )
    config = load_checkpoint(output).config
    assert (config.max_enc_steps, config.attend_first, config.relax_min_dec_steps) == (80, True, False)


def test_nothing_is_replaced_unasked(cli, shared, tmp_path):
    for to, name in [("pgbidir", "one.pgb"), ("pgbidir", "ours"), ("tf1", "theirs")]:
        flags = {"mode": "convert", "to": to, "output": tmp_path / name}
        assert cli(checkpoint=shared / "legacy/coverage", **flags).status == 0
        assert "--overwrite" in cli(checkpoint=shared / "legacy/pointer", **flags).refusal
        assert load_checkpoint(tmp_path / name).config.coverage
        assert cli("--overwrite", checkpoint=shared / "legacy/pointer", **flags).status == 0
        assert not load_checkpoint(tmp_path / name).config.coverage


def test_the_2017_code_is_given_its_vocabulary_and_flags(cli, shared, tmp_path):
    said = cli(mode="convert", to="tf1", checkpoint=shared / "legacy/coverage", output=tmp_path).err
    assert "--vocab_size=3000 --emb_dim=32 --hidden_dim=48 --pointer_gen=True --coverage=True" in said
    ours, theirs = (
        path.read_bytes().split()[:5992:2] for path in (tmp_path / "vocab", shared / "legacy/vocab")
    )
    assert ours == theirs


def test_a_compact_checkpoint_is_half_the_size_and_names_no_data(cli, copier, tmp_path):
    output = tmp_path / "model.pgb"
    assert cli("--compact", mode="convert", checkpoint=copier, output=output).status == 0
    whole, compact = load_checkpoint(copier, optimizer=True), load_checkpoint(output, optimizer=True)
    assert whole.optimizer and not compact.optimizer
    assert whole.config.data_path.encode() not in output.read_bytes()
    assert compact.progress.coverage_since == 0
    for name, weight in whole.weights.items():
        stored = np.load(output)[f"weights/{name}"]
        assert stored.dtype == np.float16 and np.array_equal(stored, weight.astype(np.float16))
    refused = cli("--compact", mode="convert", checkpoint=copier, output=tmp_path, to="tf1")
    assert "drop --to=tf1" in refused.refusal


def test_a_pgb_file_is_written_in_our_format(cli, copier, tmp_path):
    assert cli(mode="convert", checkpoint=copier, output=tmp_path / "model.pgb").status == 0
    assert "manifest.json" in np.load(tmp_path / "model.pgb").zip.namelist()


def test_a_folder_that_another_command_writes_to_is_refused(cli, tmp_path):
    for held in (sole_writer(tmp_path), Experiment(tmp_path).locked()):
        with held:
            assert "another" in cli("convert", checkpoint="news", to="pgbidir", output=tmp_path).refusal
    assert not list(tmp_path.rglob("*.pgb"))
