import json
import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.drivers.summarizers import transformer
from pgbidir import Summarizer, UserError
from pgbidir.pretrained.checking import ENOUGH
from pgbidir.pretrained.store import stored
from pgbidir.pretrained.writer import Writer
from tests.pretrained.texts import ARTICLE, MISSPELLED, ORCHARD, SENTENCES, TRUE, WRITTEN

T5 = "google-t5/t5-small"
CHECKED = f"{TRUE} {SENTENCES[3]}"


@pytest.fixture(scope="module")
def t5():
    return Summarizer.load(f"hf:{T5}")


@pytest.fixture
def read(monkeypatch):
    """The texts that the model is given."""
    texts, write = [], Writer.write

    def noted(self, tasks, config):
        texts.extend(task.text for task in tasks)
        return write(self, tasks, config)

    monkeypatch.setattr(Writer, "write", noted)
    return texts


@pytest.fixture
def copy(bart, tmp_path):
    return shutil.copytree(bart, tmp_path / "model")


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_with_full_weights_t5_writes_what_it_does_under_transformers(monkeypatch, tmp_path):
    """Eight bits tip some near-ties, as do the two libraries' ways of ending a beam search."""
    monkeypatch.setattr("pgbidir.pretrained.conversion.WEIGHTS", "float32")
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    ours = Summarizer.load(f"hf:{T5}", faithful="free", beam_size=1).summarize([ARTICLE, ORCHARD])
    theirs = transformer(T5, num_beams=1)[0]([ARTICLE, ORCHARD])
    assert [one.lower().split() for one in ours] == [one.lower().split() for one in theirs]
    assert all(one[0].isupper() and " ." not in one for one in ours)


def test_a_folder_works_in_every_mode(cli, bart, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "val.jsonl").write_text(json.dumps({"article": ARTICLE, "summary": CHECKED}))
    name, data = f"hf:{bart}", {"data_path": "val.jsonl"}
    assert cli("summarize", checkpoint=name, faithful="free", **data).out == f"{WRITTEN}\n"
    (found,) = cli("summarize", "--json", checkpoint=name, report="report.html", **data).json
    assert found["summary"] == CHECKED and [one["rejected"] for one in found["checked"]] == ["", MISSPELLED]
    assert json.dumps(found["checked"][0]["support"]) in (tmp_path / "report.html").read_text(
        encoding="utf-8"
    )
    (decoded,) = cli("decode", "--json", "--single_pass", checkpoint=name, metrics="support", **data).json
    free, checked = cli(
        "compare", "--json", systems=f"{name}:faithful=free,{name}", metrics="support", **data
    ).json
    assert decoded["rouge1"] == checked["rouge1"] == 100 > free["rouge1"]
    assert decoded["support"] == checked["support"] > ENOUGH > free["support"]


def test_the_selector_chooses_among_the_beams_summaries(t5, monkeypatch):
    beam = [("Nobody knows what they would have thought of it.", -1.0), (TRUE, -2.0), ("It is a pier.", -3.0)]
    monkeypatch.setattr(Writer, "write", lambda *_: [beam])
    (summary,) = t5.stream(ARTICLE, faithful="free")
    assert (summary.summary, summary.score) == (TRUE, -2)


def test_lengths_hold(t5):
    both = f"{ARTICLE}\n\n{ORCHARD}"
    assert [len(next(t5.stream(both, sentences=count)).checked) for count in (1, 4)] == [1, 4]
    for faithful in ("checked", "free"):
        assert 10 <= len(t5.summarize(both, words=30, faithful=faithful).split()) <= 30
    assert 0 < len(t5.summarize(both, ratio=0.2).split()) <= 0.2 * len(both.split())


def test_the_texts_own_sentences_make_up_the_asked_number(bart):
    (summary,) = Summarizer.load(f"hf:{bart}", min_dec_steps=1).stream(ARTICLE, sentences=4)
    first, *rest = (one.text for one in summary.checked)
    assert first == TRUE and len({*rest} & {*SENTENCES[1:]}) == len(rest) == 3


def test_empty_short_and_tokenized_texts(t5):
    assert t5.summarize(["", SENTENCES[6], " "]) == ["", SENTENCES[6], ""]
    tokens = "the mill did n't open on monday . its owner , ann lee , blamed the rain . bakers bought flour ."
    written = t5.summarize(tokens, tokenized=True, faithful="free")
    assert written == written.lower() and written.endswith(" .")


def test_a_long_text_comes_through_the_selector_and_a_long_summary_in_parts(t5, read, pytestconfig):
    rows = (pytestconfig.rootpath / "examples/train.jsonl").read_text(encoding="utf-8").splitlines()
    long = "\n\n".join(json.loads(row)["article"] for row in rows)
    (summary,) = t5.stream(long, words=200, faithful="free", beam_size=1)
    assert len(read) == 2 and not summary.cut and 140 <= len(summary.summary.split()) <= 200
    assert long.index(read[-1][-40:]) > len(long) / 2 > 4 * 512


def test_documents_are_summarized_together(t5, read, tmp_path):
    for name, text in {"pier": ARTICLE, "frost": ORCHARD}.items():
        (tmp_path / f"{name}.txt").write_text(text, encoding="utf-8")
    (summary,) = t5.stream(tmp_path, together=True, words=70)
    assert len(read) == 1 and "pier" in read[0] and "frost" in read[0]
    assert all(
        one.passage[:30] in {"pier": ARTICLE, "frost": ORCHARD}[one.document] for one in summary.checked
    )


def test_a_query_chooses_what_is_read(t5, caplog):
    both = f"{ARTICLE}\n\n{ORCHARD}"
    answer = t5.summarize(both, query="What did the frost do to the apple crop?", sentences=1)
    assert "pier" not in answer and any(word in answer for word in ("frost", "crop"))
    assert (
        t5.summarize(both, query="Who won the chess tournament?") == ""
        and "nothing in it bears" in caplog.text
    )


def test_an_answer_is_not_lost_behind_a_short_texts_lead(t5, pytestconfig):
    article = pytestconfig.rootpath / "examples/article.txt"
    assert "$18 million" in t5.summarize(article, query="What are the costs?", sentences=1)


def test_a_used_one_works_in_a_spawned_process(bart):
    summarizer = Summarizer.load(f"hf:{bart}")
    assert summarizer.summarize(ARTICLE) == CHECKED
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(summarizer.summarize, [ARTICLE]) == [CHECKED]


def test_the_second_time_needs_no_download_and_no_torch(t5, tmp_path):
    program = (
        f"import sys, pgbidir; print(pgbidir.Summarizer.load('hf:{T5}', faithful='free').summarize(input()));"
        "assert not {'torch', 'tensorflow'} & {*sys.modules}"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, "-c", program], input=ORCHARD, env=offline, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout.strip()) == (0, t5.summarize(ORCHARD, faithful="free")), run.stderr


def test_a_models_own_code_is_never_run(copy, tmp_path):
    (copy / "custom_generate").mkdir()
    for name in ("own.py", "custom_generate/generate.py"):
        (copy / name).write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = dict.fromkeys(["AutoConfig", "AutoModelForSeq2SeqLM"], "own.Own")
    edit_config(copy, auto_map=classes | {"AutoTokenizer": ["own.Own", "own.Own"]})
    assert Summarizer.load(f"hf:{copy}", faithful="free").summarize(ARTICLE) == WRITTEN
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "config.json").unlink(), "cannot be converted"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"), "cannot be converted"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "cannot be converted"),
        (lambda folder: edit_config(folder, encoder_layers=2), "its weights lack"),
        (lambda folder: edit_config(folder, model_type="gpt2"), "no plain BART or T5"),
    ],
)
def test_a_damaged_folder_is_refused_though_it_was_sound_before(cli, copy, damage, message):
    Summarizer.load(f"hf:{copy}", faithful="free")
    damage(copy)
    assert message in cli("demo", checkpoint=f"hf:{copy}").refusal


def test_what_it_cannot_do(cli, bart, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for flags, message in [
        ({"checkpoint": "hf:"}, "neither a folder nor"),
        ({"checkpoint": "hf:./nowhere"}, "neither a folder nor"),
        ({"checkpoint": "hf:not/cached"}, "cannot be downloaded"),
        ({"faithful": "whole"}, "writes its own sentences"),
        ({"max_enc_steps": 257}, "has 256 positions"),
        ({"n_best": 2}, "no runners-up"),
    ]:
        assert message in cli("demo", **{"checkpoint": f"hf:{bart}"} | flags).refusal
    assert "--block_unk cannot change" in cli("demo", "--block_unk", checkpoint=f"hf:{bart}").err
    with pytest.raises(UserError, match="no Keras model"):
        _ = Summarizer.load(f"hf:{bart}").model


def test_neither_a_killed_nor_a_second_conversion_damages_the_cache(tmp_path):
    program = (
        "import os, sys; from pgbidir.pretrained.store import stored\n"
        "def convert(source, folder): folder.mkdir(); (folder / 'half').touch(); os._exit(9)\n"
        "stored(sys.argv[1], convert)"
    )
    assert subprocess.run([sys.executable, "-c", program, tmp_path]).returncode == 9
    calls = []

    def convert(source, folder):
        calls.append(folder.mkdir())
        (folder / "whole").write_bytes(bytes(10**7))

    with ThreadPoolExecutor(4) as pool:
        (folder,) = set(pool.map(stored, [str(tmp_path)] * 4, [convert] * 4))
    assert (
        len(calls) == 1 and [*folder.iterdir()] == [folder / "whole"] and not list(folder.parent.glob(".*"))
    )
