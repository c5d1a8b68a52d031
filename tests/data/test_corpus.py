import json
import os
import subprocess
import sys

import pytest

from pgbidir import Config, UserError
from pgbidir.data import corpus as corpus_module
from pgbidir.data.corpus import load_corpus

PAIRS = [("The cat sat on the mat.", "A cat."), ("", "Nothing."), ("Dogs bark.", "The dogs bark.")]


def write(path, pairs):
    path.write_text("".join(json.dumps({"article": a, "summary": s}) + "\n" for a, s in pairs))


@pytest.fixture
def load(tmp_path):
    write(tmp_path / "pairs.jsonl", PAIRS)

    def load(limit=0, spare=None, **settings):
        config = Config.create(**{"tokenizer": "ptb"} | settings)
        return load_corpus(str(tmp_path / "pairs.jsonl"), "", config, tmp_path / "cache", limit, spare)

    return load


def texts(corpus):
    return [[" ".join(corpus.words[n] for n in text) for text in corpus.pair(r)] for r in range(len(corpus))]


def test_pairs_are_cut_and_empty_ones_counted(load):
    corpus = load(max_enc_steps=3, max_dec_steps=3)
    assert texts(corpus) == [["the cat sat", "a cat ."], ["dogs bark .", "the dogs bark"]]
    assert (corpus.empty, corpus.cut) == (1, 1)
    assert len(load(limit=1)) == 1


def test_counts_leave_rows_out(load):
    corpus = load()
    the = corpus.words.index("the")
    assert (corpus.counts()[the], corpus.counts(without=[0])[the]) == (3, 1)


def test_the_files_are_read_once(load, monkeypatch):
    first = load(tokenized=True)
    monkeypatch.delattr(corpus_module, "read_corpus")
    # Tokenized text does not depend on the tokenizer, which training settles only after the pass.
    assert texts(load(tokenized=True, tokenizer="whitespace")) == texts(first)


def test_other_text_or_settings_make_a_new_cache(load, tmp_path):
    prints = [load().fingerprint, load(tokenizer="characters").fingerprint, load(max_enc_steps=2).fingerprint]
    write(tmp_path / "pairs.jsonl", PAIRS[:1])
    assert len({*prints, load(max_enc_steps=2).fingerprint}) == 4


@pytest.mark.parametrize("name", ["tokens.int32", "lengths.npy", "notes.json"])
def test_a_cut_cache_is_made_again(load, tmp_path, name):
    before = texts(load())
    os.truncate(tmp_path / "cache" / name, 8)
    assert texts(load()) == before


def test_a_spare_folder_is_used_only_when_the_cache_will_not_do(load, tmp_path):
    first = load()
    assert load(spare=tmp_path / "spare").folder == first.folder
    assert load(spare=tmp_path / "spare", max_enc_steps=2).folder == tmp_path / "spare"
    assert texts(first)[0][0] == "the cat sat on the mat ."


def test_a_corpus_without_a_whole_pair_is_refused(load, tmp_path):
    write(tmp_path / "pairs.jsonl", PAIRS[1:2])
    with pytest.raises(UserError, match="no record has both"):
        load()


READS_BESIDE = """
import os, sys, time
from pathlib import Path
from pgbidir import Config, UserError, runtime
from pgbidir.data import corpus

def slowly(*arguments, write=corpus._write):
    print("in a child:", os.getpid() != parent, flush=True)
    time.sleep(1)
    write(*arguments)

parent, corpus._LARGE, corpus._write = os.getpid(), 0, slowly
runtime.import_tensorflow = lambda: print("importing", flush=True)
runtime.own_process()
for name in ("good.jsonl", "bad.jsonl"):
    try:
        print(len(corpus.load_corpus(name, "", Config(tokenizer="ptb"), Path("cache"))), flush=True)
    except UserError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_the_command_line_reads_a_large_corpus_while_tensorflow_starts(tmp_path, pytestconfig):
    record = '{"article": "One two.", "summary": "One."}\n'
    (tmp_path / "good.jsonl").write_text(3 * record)
    (tmp_path / "bad.jsonl").write_text(record + "{\n" + record)
    environment = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)}
    out = subprocess.check_output(
        [sys.executable, "-c", READS_BESIDE], cwd=tmp_path, env=environment, text=True
    )
    *lines, refusal = out.splitlines()
    assert sorted(lines) == ["3", *2 * ["importing"], *2 * ["in a child: True"]]
    assert refusal.startswith("bad.jsonl:2")
