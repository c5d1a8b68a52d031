import shutil
import subprocess
import sys
import tempfile

import pytest

from pgbidir.errors import UserError
from pgbidir.evaluation.perl import check_perl_rouge
from pgbidir.evaluation.scoring import score_summaries

DATABASE = "data/WordNet-2.0.exc.db"


@pytest.fixture
def copy(perl_folder, tmp_path):
    return shutil.copytree(perl_folder, tmp_path / "a copy")


def test_a_run_leaves_no_files_and_no_noise(copy, tmp_path, monkeypatch, capfd):
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr(tempfile, "tempdir", str(home))
    monkeypatch.chdir(tmp_path)
    scores = score_summaries(["the children", ""], [["the child"], ["a"]], copy.relative_to(tmp_path))
    assert scores.values("rouge2").tolist() == [100, 0]
    assert not list(home.iterdir())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["R&D", "a<b>", "données d'été"])
def test_the_scratch_folder_may_have_any_name(perl_folder, tmp_path, monkeypatch, name):
    (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / name))
    assert score_summaries(["salt & oats"], [["salt oats"]], perl_folder).as_json()["rouge2"] == 100


def test_other_scripts_get_a_warning(perl_folder, caplog):
    assert score_summaries(["река"], [["река"]], perl_folder).as_json()["rouge1"] == 0
    assert "drop --rouge=perl" in caplog.text


def test_without_pyrouge(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyrouge", None)
    with pytest.raises(UserError, match="pip install pyrouge"):
        check_perl_rouge(tmp_path)


def test_without_perl(copy, monkeypatch):
    monkeypatch.setenv("PATH", str(copy))
    with pytest.raises(UserError, match="perl, which is not on PATH"):
        check_perl_rouge(copy)


@pytest.mark.parametrize("name", ["ROUGE-1.5.5.pl", "data/smart_common_words.txt", DATABASE])
def test_a_missing_file_is_named(copy, name):
    (copy / name).unlink()
    with pytest.raises(UserError, match=f"{name} is missing"):
        check_perl_rouge(copy)


@pytest.mark.parametrize("module", ["Parser", "DOM"])
def test_a_module_that_does_not_load_is_named(copy, module):
    (copy / "XML" / f"{module}.pm").write_text("die;")
    with pytest.raises(UserError, match=f"XML::{module}; .*libxml-{module.lower()}-perl"):
        check_perl_rouge(copy)


def test_an_empty_database(copy):
    (copy / DATABASE).unlink()
    subprocess.run(["perl", "-MDB_File", "-e", "tie %words, 'DB_File', shift", copy / DATABASE], check=True)
    with pytest.raises(UserError, match="is empty"):
        check_perl_rouge(copy)


def test_an_unreadable_database(copy):
    (copy / DATABASE).write_text("not a database")
    with pytest.raises(UserError, match="cannot open the exception database"):
        check_perl_rouge(copy)


def test_a_failing_script_gives_its_reason(copy):
    (copy / "ROUGE-1.5.5.pl").write_text('die "out of order\\n";')
    with pytest.raises(UserError, match=r"failed \(out of order\)"):
        score_summaries(["a"], [["a"]], copy)


def test_only_the_perl_route_cuts_a_line_at_an_angle_bracket(perl_folder, caplog):
    pair = ["<unk> wins"], [["<unk> wins"]]
    assert score_summaries(*pair).as_json()["rouge1"] == 100 and not caplog.messages
    assert score_summaries(*pair, perl_folder).as_json()["rouge1"] == 0 and "a '<'" in caplog.text
