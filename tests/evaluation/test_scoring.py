import json
import subprocess
import sys

import pytest

from pgbidir.config import ReadConfig
from pgbidir.errors import UserError
from pgbidir.evaluation.inputs import read_predictions, read_references
from pgbidir.evaluation.scoring import score_summaries


def test_json_and_text_give_the_mean_f1():
    scores = score_summaries(["a b", "x"], [["a b"], ["y"]])
    assert json.loads(json.dumps(scores.as_json())) == {
        **{f"rouge{order}_{part}": 50 for order in "12L" for part in ("precision", "recall")},
        **dict.fromkeys(["rouge1", "rouge2", "rougeL"], 50),
        **{f"{metric}_interval": [0, 100] for metric in ("rouge1", "rouge2", "rougeL")},
        "examples": 2,
    }
    assert "ROUGE-L  F1  50.00  (95% interval 0.00 to 100.00)" in scores.as_text()


def test_the_2017_results_file():
    text = score_summaries(["a b"], [["a b c d"]]).as_2017_text()
    assert text.startswith(
        "\nROUGE-1:\n"
        "rouge_1_f_score: 0.6667 with confidence interval (0.6667, 0.6667)\n"
        "rouge_1_recall: 0.5000 with confidence interval (0.5000, 0.5000)\n"
        "rouge_1_precision: 1.0000 with confidence interval (1.0000, 1.0000)\n"
        "\nROUGE-2:\nrouge_2_f_score: 0.5000 "
    )
    assert "\n\nROUGE-l:\nrouge_l_f_score: " in text


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        (["a", "b"], [["a"]], "2 predictions but references for 1"),
        ([], [], "no summaries"),
        (["a", "b"], [["a"], []], "Article 2 has no reference"),
    ],
)
def test_bad_input(predictions, references, message):
    with pytest.raises(UserError, match=message):
        score_summaries(predictions, references)


@pytest.mark.parametrize(
    ("reference", "problem"),
    [("lúa đã chín", "accented"), ("lu\u0301a", "accented"), (" ", "an empty reference")],
)
def test_text_that_cannot_count_gets_a_warning(caplog, reference, problem):
    score_summaries(["a", "b"], [["a"], [reference]])
    (message,) = caplog.messages
    assert f"1 of 2 articles (first: 2) have {problem}" in message


def test_importing_loads_nothing_slow():
    program = "import sys, pgbidir.evaluation.comparison; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"tensorflow", "keras", "nltk", "pyrouge"} & set(modules)


def test_the_odd_accent_in_english_gets_no_warning(caplog):
    score_summaries(["the café shut for a week"] + ["it rained"] * 9, [["the shop shut"]] * 10)
    assert not caplog.messages


@pytest.mark.parametrize(
    ("first", "second", "gap"),
    [
        ("the oats grew", "rain fell hard", "<q>"),
        ("The oats grew .", "Rain fell hard .", "<n>"),
        ("नदी में बाढ़ आई।", "गाँव खाली हुआ।", " "),
        ("بارش بہت ہوئی۔", "دریا بھر گیا۔", " "),
        ("»Der Hafer reift.«", "Es regnet stark.", " "),
        ("„Der Hafer reift.“", "Es regnet stark.", " "),
        ("« Le vent tombe. »", "Il pleut fort.", " "),
        ("¿Sube el agua?", "Llueve mucho hoy.", " "),
    ],
)
def test_the_order_of_sentences_does_not_lower_rouge_l(tmp_path, first, second, gap):
    (tmp_path / "p").write_text(first + gap + second, encoding="utf-8")
    (tmp_path / "r").write_text(second + gap + first, encoding="utf-8")
    predictions = read_predictions(str(tmp_path / "p"), ReadConfig(), "")
    assert predictions == [f"{first}\n{second}"]
    assert score_summaries(predictions, read_references(str(tmp_path / "r"), ReadConfig())).values(
        "rougeL"
    ) == [100]
