import dataclasses
from pathlib import Path

import numpy as np
import pytest

from pgbidir import Config, UserError
from pgbidir.config import Flags
from pgbidir.config.resolver import preset_names
from pgbidir.registry import MODELS, Entry


def resumed(first, then):
    return Config.layered(then, Config.create(**first).stored())


def test_typed_beats_preset_beats_checkpoint_beats_default():
    stored = {"gamma": 0.1, "batch_size": 5, "beam_size": 6}
    config = Config.layered({"preset": "bidir_rev_cov", "gamma": 0.2}, stored)
    assert (config.gamma, config.batch_size, config.beam_size, config.seed) == (0.2, 32, 6, 111)


def test_a_flag_typed_at_its_default_still_wins():
    assert Config.layered({"preset": "bidir_rev_cov", "batch_size": 16}, {"batch_size": 5}).batch_size == 16


def test_a_config_is_frozen_and_takes_paths():
    config = Config.create(data_path=Path("a/b"))
    assert config.data_path == str(Path("a/b"))
    with pytest.raises(dataclasses.FrozenInstanceError):
        config.lr = 1.0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hidden_dim": 0}, "at least 1"),
        ({"hidden_dim": True}, "of type int"),
        ({"hidden_dim": "8"}, "of type int"),
        ({"lr": 0}, "more than 0"),
        ({"lr": float("nan")}, "finite"),
        ({"gamma": 1.5}, "at most 1"),
        ({"search": "best"}, "one of auto, greedy"),
        ({"hiden_dim": 8}, "did you mean --hidden_dim"),
        ({"preset": "large"}, "choose one of .*pointer_gen"),
        ({"coverage": False, "coverage_steps": 5}, "need --coverage"),
    ],
)
def test_an_impossible_setting_is_refused(settings, message):
    with pytest.raises(UserError, match=message):
        Config.create(**settings)


def test_a_rate_goes_with_its_optimizer():
    assert Config.create(optimizer="adam").lr == 0.001
    assert Config.create(preset="small").lr == Flags({"preset": "small"})["lr"]
    assert Config.create(preset="small", optimizer="adagrad").lr == 0.15
    assert resumed({"optimizer": "adam", "lr": 0.02}, {}).lr == 0.02
    assert resumed({"lr": 0.5}, {"optimizer": "adam"}).lr == 0.001


def test_turning_coverage_off_drops_the_presets_second_phase():
    assert not Config.create(preset="pointer_gen_cov", coverage=False).two_phases
    assert Config.create(coverage_steps=5).coverage


def test_a_new_limit_replaces_the_stored_ones():
    config = resumed({"max_steps": 10}, {"max_minutes": 2})
    assert (config.max_steps, config.max_minutes) == (-1, 2)


def test_new_validation_data_replaces_the_stored():
    assert resumed({"val_fraction": 0.1}, {"val_path": "val.bin"}).val_fraction == 0


def test_coverage_alone_means_at_once():
    assert not resumed({"preset": "pointer_gen_cov"}, {"coverage": True}).two_phases
    assert resumed({"preset": "pointer_gen_cov"}, {"max_steps": 9}).two_phases
    assert Config.create(preset="pointer_gen_cov", coverage=True).two_phases
    assert Config.create(preset="pointer_gen", coverage_steps=3).coverage


def test_a_paper_preset_is_that_model_whatever_the_checkpoint_was():
    config = resumed({"preset": "small"}, {"preset": "pointer_gen"})
    assert (config.bidirectional, config.coverage, config.optimizer, config.lr) == (
        False,
        False,
        "adagrad",
        0.15,
    )


def test_dropping_the_backward_decoder_drops_the_presets_search():
    assert Config.create(preset="bidir_rev_cov", bidirectional=False).search == "beam"


def test_a_config_acts_as_the_flags_that_it_was_made_from():
    assert Config.create(preset="small", lr=0.15).as_typed() == {"preset": "small", "lr": 0.15}
    assert dataclasses.replace(Config.create(seed=1), beam_size=2).as_typed() == {"seed": 1, "beam_size": 2}
    assert Config(hidden_dim=9).as_typed() == {"hidden_dim": 9}


def test_a_typed_minimum_stays():
    config = resumed({"max_dec_steps": 10, "min_dec_steps": 3}, {"max_dec_steps": 100})
    assert (config.min_dec_steps, config.relax_min_dec_steps) == (3, False)


@pytest.mark.parametrize(
    ("config", "lr"),
    [
        (Config(optimizer="adam", lr=0.15), 0.15),
        (Config(optimizer="adam").replace(lr=0.15), 0.15),
        (dataclasses.replace(Config.create(optimizer="adam"), lr=0.15), 0.15),
        (Config(optimizer="adam"), 0.001),
        (Config.create(preset="small").replace(optimizer="adadelta"), 1.0),
    ],
)
def test_what_is_passed_counts_as_typed_even_at_its_default(config, lr):
    assert Flags(config, "train").resolve().lr == lr


def test_each_value_knows_its_origin():
    config = Config.layered({"preset": "small", "optimizer": "adagrad"}, {"seed": 111})
    origins = {"optimizer": "typed", "emb_dim": "preset", "seed": "checkpoint", "gamma": "default"}
    assert {name: config.origin(name) for name in [*origins, "lr"]} == origins | {"lr": "fitted"}
    assert config.fitted(max_dec_steps=70).origin("max_dec_steps") == "fitted"


def test_a_loaded_models_config_describes_that_model():
    loaded = Config.layered({}, {"hidden_dim": 9, "seed": 111})
    assert loaded.replace(max_steps=1).as_typed() == {"hidden_dim": 9, "max_steps": 1}


def test_one_length_turns_the_others_off():
    for config in (resumed({"words": 50}, {"sentences": 2}), Config(ratio=0.5).replace(sentences=2)):
        assert (config.sentences, config.words, config.ratio) == (2, 0, 0)


def test_unread_flags_get_one_warning_and_a_presets_get_none(caplog):
    typed = {"preset": "small", "lr": 1, "val_path": "a", "val_fraction": 0.1, "local_radius": 3, "seed": 1}
    flags = Flags(typed | {"beam_size": 2}, "summarize")
    flags.warn_of_unread()
    for again in (flags, flags.replace(tuned=False)):
        again.warn_of_unread(again.resolve())
    assert caplog.messages == [
        "--lr, --val_path, --val_fraction, --seed have no effect in --mode=summarize",
        "--local_radius has no effect without --attention=local",
    ]


def test_a_model_without_decoders_takes_none_of_their_settings(caplog, monkeypatch):
    monkeypatch.setitem(MODELS._entries, "picker", Entry(None, generates=False, selects=True))
    flags = Flags({"preset": "small", "model": "picker", "search": "bbs", "max_dec_steps": 9}, "train")
    flags.warn_of_unread(config := flags.resolve())
    assert (config.coverage, config.bidirectional, config.search, config.emb_dim) == (
        False,
        False,
        "beam",
        64,
    )
    assert caplog.messages == ["--search has no effect with --model=picker"]


def test_finetuning_inherits_what_the_model_may_write():
    assert Config.layered({"preset": "finetune"}, Config(faithful="whole").of_model()).faithful == "whole"


def test_numpy_numbers_and_a_config_as_a_dict_are_settings():
    assert Config.create(sentences=np.int64(2)).sentences == 2
    assert Config().replace(**dataclasses.asdict(Config(seed=3))).seed == 3


def test_presets_combine_and_a_later_one_beats_an_earlier():
    config = Config.create(preset="bidir_rev_cov,quick", hidden_dim=9)
    assert (config.wiring, config.optimizer, config.hidden_dim) == ("crossed", "adam", 9)
    assert config.coverage and not config.two_phases and config.origin("lr") == "preset"
    assert not Config.create(preset="pointer_gen, quick").coverage
    with pytest.raises(UserError, match="--preset=quik does not exist"):
        Config.create(preset="pointer_gen,quik")


@pytest.mark.parametrize(
    ("presets", "name", "value"),
    [
        ("quick,pointer_gen", "lr", 0.15),
        ("bidir_rev_cov,bidir_rev_nocov", "coverage", False),
        ("bidir_rev_cov,pointer_gen", "search", "beam"),
        ("words_lvt2k_ptr,seq2seq_attn", "pointer_kind", "none"),
    ],
)
def test_what_went_with_an_overruled_setting_goes_too(presets, name, value):
    assert getattr(Config.create(preset=presets), name) == value


def test_quick_goes_with_every_preset():
    for name in preset_names():
        assert Config.create(preset=f"{name},quick").optimizer == "adam"
