"""Nallapati et al.'s presets from end to end, and each part on a task that needs it."""

import json
import random
import string
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from pgbidir import Summarizer, train
from pgbidir.checkpoint import native
from pgbidir.config.resolver import preset_names
from tests import toys

ARTICLES = [
    'Rain fell. "Captain Qzvbt sailed," they said. The river rose by the river mill.',
    "Captain Wlrrp landed",
    "",
    "A town. " * 40,
]
PLAIN = {"tuned": False}  # compiling would take longer than these tiny models run
LEARNER = toys.COPIER | PLAIN | {"coverage": False, "cell": "gru", "max_steps": 150}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def tagged(article, summary):
    words = article.split()
    tags = {"pos": [len(word) for word in words], "ner": ["NAME" * word.istitle() or "O" for word in words]}
    return {"article": article, "summary": summary} | tags


@pytest.mark.parametrize("preset", [name for name in preset_names() if "lvt2k" in name])
def test_a_preset_trains_saves_reloads_decodes_and_exports_unless_it_reads_tags(cli, tmp_path, preset):
    data = write_rows(tmp_path / "pairs.jsonl", (tagged(*pair) for pair in toys.pairs(8)))
    run = PLAIN | {"log_root": tmp_path, "exp_name": "run"}
    [trained] = cli("--json", preset=preset, data_path=data, max_steps=2, **toys.TINY, **run).json
    [decoded] = cli("--json", "--single_pass", mode="decode", data_path=data, **run).json
    assert trained["skipped_steps"] == 0 and decoded["checkpoint"] == trained["checkpoint"]
    assert decoded["examples"] == 8 and decoded["length"] > 0

    exported = cli("--json", mode="export", output=tmp_path / "served", **run)
    if preset.startswith("feats"):
        assert "reads pos and ner tags, and an export has no tagger" in exported.refusal
    else:
        assert_serves_as_python(exported.json[0]["export"], tmp_path / "run")


def assert_serves_as_python(export, checkpoint):
    served = tf.saved_model.load(export)
    outputs = served.signatures["serving_default"](article=tf.constant(ARTICLES))
    expected = list(Summarizer.load(checkpoint, **PLAIN).stream(ARTICLES))
    assert [text.decode() for text in outputs["summary"].numpy()] == [one.summary for one in expected]
    assert outputs["score"].numpy() == pytest.approx([one.score for one in expected], abs=1e-5)

    encoded = served.signatures["encode"](article=tf.constant(ARTICLES))
    assert encoded.pop("length").numpy().tolist() == [len(one.source) for one in expected]
    del encoded["own_words"]
    step = served.signatures["decode_step"](last_id=tf.fill([len(ARTICLES)], 2), **encoded)
    assert np.isfinite(step["log_probs"][:, 3]).all()


@pytest.mark.parametrize(
    "parts",
    [
        {"attention": "local", "local_radius": 2, "coverage": True, "features": "tf,idf", "wiring": "rev"},
        {"attention": "none", "cell": "gru"},
    ],
    ids=str,
)
def test_the_parts_that_no_preset_has_run_bbs_and_export(cli, tmp_path, parts):
    run = PLAIN | {"log_root": tmp_path, "exp_name": "run"}
    data, wide = toys.write_pairs(tmp_path / "pairs.jsonl", 8), {"trunc_norm_init_std": 0.5}
    train(
        toys.TINY
        | run
        | parts
        | wide
        | {"data_path": data, "max_steps": 2, "bidirectional": True, "search": "bbs"}
    )
    [exported] = cli("--json", mode="export", output=tmp_path / "served", **run).json
    assert exported["search"] == "bbs"
    assert_serves_as_python(exported["export"], tmp_path / "run")
    assert "the 2017 code cannot express" in cli(mode="convert", output=tmp_path / "tf1", **run).refusal


def learn(folder, rows, **settings):
    data = write_rows(folder / "train.jsonl", rows)
    return train(LEARNER | {"data_path": data, "log_root": folder, "exp_name": "run"} | settings)[
        "checkpoint"
    ]


def test_the_switch_copies_unseen_words_and_generates_the_rest(tmp_path):
    rows = ({"article": article, "summary": summary} for article, summary in toys.pairs(1200))
    checkpoint = learn(tmp_path, rows, pointer="switch")
    articles, summaries = zip(*toys.pairs(10, seed=1), strict=True)
    for search in ("backward", "bbs"):
        results = list(Summarizer.load(checkpoint, search=search, **PLAIN).stream(articles))
        assert [one.summary for one in results] == list(summaries)
        assert [one.copied.tolist() for one in results] == [[1, 0, 0]] * 10


def marked_sentences(count, seed):
    """Four sentences that each begin with a name. The summary is that of the one which ends in "!"."""
    generator = random.Random(seed)
    for _ in range(count):
        names = ["".join(generator.choices(string.ascii_lowercase, k=6)) for _ in range(4)]
        marked = generator.randrange(4)
        sentences = (
            [name, *generator.choices(toys.FILLER, k=generator.randint(1, 3)), "!" if i == marked else "."]
            for i, name in enumerate(names)
        )
        yield {"article": " ".join(map(" ".join, sentences)), "summary": names[marked]}


def test_hierarchical_attention_finds_the_marked_sentence(tmp_path):
    """With norev, the forward decoder reads a name before its mark. The sentence's state has both."""
    settings = {"attention": "hierarchical", "wiring": "norev", "tokenized": True, "vocab_size": 18}
    checkpoint = learn(tmp_path, marked_sentences(1200, seed=0), **settings)
    rows = list(marked_sentences(20, seed=1))
    for search in ("beam", "bbs"):
        summarizer = Summarizer.load(checkpoint, search=search, tokenized=True, **PLAIN)
        assert summarizer.summarize([row["article"] for row in rows]) == [row["summary"] for row in rows]

    # With every sentence weighted alike, it is left to guess.
    trained = native.read(Path(checkpoint))
    trained.weights["forward/attention/v_s"][:] = 0
    native.write(trained, tmp_path / "even.pgb")
    guesses = Summarizer.load(tmp_path / "even.pgb", search="beam", tokenized=True, **PLAIN)
    assert sum(guesses.summarize(row["article"]) == row["summary"] for row in rows) <= 12


def test_a_tag_alone_decides_the_output(cli, tmp_path):
    words = toys.FILLER[:5]
    rows = [
        {
            "article": " ".join(words),
            "ner": ["X" if word == chosen else "O" for word in words],
            "summary": chosen,
        }
        for chosen in words
    ]
    checkpoint = learn(tmp_path, rows * 8, features="ner", max_steps=60)
    told = cli(
        "--json", write_rows(tmp_path / "a.jsonl", rows), mode="summarize", checkpoint=checkpoint, **PLAIN
    )
    assert [result["tokens"] for result in told.json] == [[word] for word in words]

    foreign = write_rows(tmp_path / "b.jsonl", [rows[0] | {"ner": ["B-LOC"] * 5}] * 2)
    warned = cli(foreign, mode="summarize", checkpoint=checkpoint, **PLAIN).err
    assert warned.count("most ner tags of an article are new to the model, which learned 'X', 'O'") == 1


def test_term_frequency_alone_decides_the_output(tmp_path):
    """Every word is unknown, and so embeds alike. The summary is the one that occurs twice."""

    def rows(count, seed):
        generator = random.Random(seed)
        for _ in range(count):
            words = ["".join(generator.choices(string.ascii_lowercase, k=6)) for _ in range(5)]
            yield {"article": " ".join(generator.sample([*words, words[0]], 6)), "summary": words[0]}

    checkpoint = learn(tmp_path, rows(400, seed=0), features="tf", vocab_size=5, max_steps=60)
    unseen = list(rows(20, seed=1))
    results = Summarizer.load(checkpoint, **PLAIN).stream([row["article"] for row in unseen])
    for row, result in zip(unseen, results, strict=True):
        assert result.tokens == (row["summary"],)
        assert np.exp(result.log_probs[0]) > 0.9  # even attention would give it a third
