"""The flags that pick a model's parts."""

import pytest

from pgbidir import Config, UserError
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.settings import config_for_use
from pgbidir.data.vocab import Vocab


@pytest.mark.parametrize(
    ("typed", "kind"),
    [
        ({}, "soft"),
        ({"pointer_gen": False}, "none"),
        ({"pointer": "none", "pointer_gen": True}, "none"),
        ({"pointer": "switch", "pointer_gen": False}, "switch"),
        ({"preset": "seq2seq_attn", "pointer": "soft"}, "soft"),
        ({"preset": "words_lvt2k_ptr", "pointer_gen": True}, "switch"),
        ({"preset": "words_lvt2k_ptr", "pointer_gen": False}, "none"),
        ({"preset": "words_lvt2k", "pointer_gen": True}, "soft"),
        ({"preset": "bidir_rev_cov", "attention": "none"}, "none"),
    ],
    ids=str,
)
def test_pointer_overrides_pointer_gen_unless_only_that_is_typed(typed, kind):
    config = Config.create(**typed)
    assert (config.pointer_kind, config.pointer_gen) == (kind, kind != "none")


@pytest.mark.parametrize(
    ("typed", "flag"),
    [
        ({"pointer": "switch"}, "--pointer=switch"),
        ({"pointer_gen": True}, "--pointer=soft"),
        ({"coverage": True}, "--coverage"),
        ({"coverage_steps": 5}, "--coverage"),
        ({"coverage_penalty": 1}, "--coverage_penalty"),
        ({"attend_first": True}, "--attend_first"),
    ],
)
def test_what_needs_attention_is_refused_without_it(typed, flag):
    with pytest.raises(UserError, match=f"^{flag} needs attention, so not --attention=none"):
        Config.create(attention="none", **typed)


def test_a_presets_pointer_gen_beats_a_checkpoints_pointer():
    assert Config.layered({"preset": "pointer_gen"}, {"pointer": "none"}).pointer_kind == "soft"
    assert Config.layered({"preset": "seq2seq_attn"}, {"pointer": "switch"}).pointer_kind == "none"


def test_features_have_one_spelling():
    assert Config(features="idf, pos,idf").features == "pos,idf"
    with pytest.raises(UserError, match="--features has no tfidf: list some of pos,ner,tf,idf"):
        Config(features="tfidf")


def test_a_rate_follows_its_optimizer():
    assert Config.create(optimizer="adadelta").lr == 1
    assert Config.create(preset="words_lvt2k", optimizer="adam").lr == 0.001


def test_a_checkpoint_takes_either_name_of_its_pointer_but_no_other_pointer():
    checkpoint = Checkpoint(Config(vocab_size=6), Vocab("ab"), {})
    assert config_for_use(checkpoint, {"pointer": "soft"}).pointer_gen
    for other in ("switch", "none"):
        with pytest.raises(UserError, match=rf"was trained with --pointer=soft \(not {other}\): "):
            config_for_use(checkpoint, {"pointer": other})


def test_a_flag_that_the_checkpoints_model_ignores_is_no_mismatch(caplog):
    checkpoint = Checkpoint(Config(vocab_size=6), Vocab("ab"), {})
    assert config_for_use(checkpoint, {"local_radius": 3}).architecture() == checkpoint.config.architecture()
    assert caplog.messages == ["--local_radius has no effect without --attention=local"]
