import gzip
import json
import os
from itertools import islice

import pytest

from pgbidir import score
from pgbidir.documents import write_bin
from pgbidir.evaluation.decode_folder import write_summary

# Each prediction has its reference's sentences in the other order, so ROUGE-L is 100 only by sentence.
REFERENCES = [["the cat sat .", "a dog ran ."], ["rain fell hard .", "some boats sank ."]]
PREDICTIONS = [sentences[::-1] for sentences in REFERENCES]


def written(path, texts):
    path.write_text("".join(f"{text}\n" for text in texts))
    return path


def running_text(path, summaries):
    return written(path, map(" ".join, summaries))


def tags(path, summaries):
    return written(path, (" ".join(f"<t> {sentence} </t>" for sentence in one) for one in summaries))


def json_lines(path, summaries):
    return written(path.with_suffix(".jsonl"), (json.dumps({"summary": "\n".join(one)}) for one in summaries))


def folder(path, summaries):
    path.mkdir()
    for index, sentences in enumerate(summaries):
        written(path / f"{index}.txt", sentences)
    return path


def binary(path, summaries):
    write_bin(path.with_suffix(".bin"), [("an article .", one) for one in summaries])
    return path.with_suffix(".bin")


def scores(cli, **flags):
    (result,) = cli("--json", mode="score", **flags).json
    return [result[key] for key in ("rouge1", "rouge2", "rougeL")]


@pytest.mark.parametrize("form", [running_text, tags, json_lines, folder, binary])
def test_every_form_gives_the_same_scores(cli, tmp_path, form):
    files = {"predictions": form(tmp_path / "p", PREDICTIONS), "references": form(tmp_path / "r", REFERENCES)}
    assert scores(cli, **files) == pytest.approx([100, 80, 100])


@pytest.mark.parametrize("forms", [(folder, running_text), (running_text, folder), (folder, folder)])
def test_numbered_files_pair_in_the_order_of_their_numbers(cli, tmp_path, forms):
    summaries = [[f"boat {number} sank ."] for number in range(12)]
    predictions, references = (
        form(tmp_path / name, summaries) for form, name in zip(forms, "pr", strict=True)
    )
    assert scores(cli, predictions=predictions, references=references) == [100, 100, 100]


def test_a_decode_folder_brings_its_references(cli, tmp_path):
    for index, (prediction, reference) in enumerate(zip(PREDICTIONS, REFERENCES, strict=True)):
        write_summary(tmp_path, index, "\n".join(prediction), ["\n".join(reference)])
    assert scores(cli, predictions=tmp_path) == pytest.approx([100, 80, 100])
    parts = {"predictions": tmp_path / "decoded", "references": tmp_path / "reference"}
    assert scores(cli, **parts) == pytest.approx([100, 80, 100])


@pytest.mark.parametrize(("form", "count"), [(binary, 1), (tags, 3), (json_lines, 3)])
def test_a_marked_sentence_is_not_split_at_an_inner_full_stop(cli, tmp_path, form, count):
    references = form(tmp_path / "r", [["a b . c d"], *REFERENCES][:count])
    predictions = written(tmp_path / "p", ["c d a b"] * count)
    flags = {"predictions": predictions, "references": references, "max_examples": 1}
    assert scores(cli, **flags)[2] == pytest.approx(50)


def test_lead3_takes_three_sentences(cli, tmp_path):
    record = {"article": "Cats sat. Dogs ran. Rain fell. Boats sank.", "summary": "Rain fell. Boats sank."}
    data = written(tmp_path / "data.jsonl", [json.dumps(record)])
    # Two words match, of six and of four.
    assert scores(cli, predictions="lead3", references=data)[0] == pytest.approx(40)


def test_unequal_counts_are_refused(cli, tmp_path):
    files = {
        "predictions": tags(tmp_path / "p", PREDICTIONS[:1]),
        "references": tags(tmp_path / "r", REFERENCES),
    }
    assert "1 predictions but references for 2" in cli(mode="score", **files).refusal


def test_the_published_figures_come_back(cli, shared):
    outputs = shared / "see2017/test_outputs.jsonl.gz"
    fields = {"prediction_field": "pointer_gen_cov", "target_field": "reference"}
    found = scores(cli, predictions=outputs, references=outputs, **fields)
    assert found == pytest.approx([39.53, 17.28, 36.38], abs=0.03)


def test_the_perl_script_agrees(cli, shared, tmp_path, pytestconfig):
    perl = pytestconfig.rootpath / ".venv" / "ROUGE-1.5.5"
    if not perl.is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("run .ci/install-perl-rouge")
    with gzip.open(shared / "see2017/test_outputs.jsonl.gz", "rt") as lines:
        sample = written(tmp_path / "sample.jsonl", map(str.strip, islice(lines, 20)))
    flags = {"predictions": sample, "references": sample, "prediction_field": "baseline"}
    flags["target_field"] = "reference"
    assert scores(cli, rouge="perl", rouge_dir=perl, **flags) == pytest.approx(
        scores(cli, **flags), abs=0.002
    )
    assert "ROUGE-1.5.5.pl is missing" in cli(mode="score", rouge="perl", rouge_dir=tmp_path, **flags).refusal


def scores_of_a_pair(cli, tmp_path, prediction, reference):
    """Returns ROUGE-1 and ROUGE-L, on which every way of scoring has to agree."""
    row = {"article": reference, "prediction": prediction, "reference": reference}
    path = written(tmp_path / "pair.jsonl", [json.dumps(row)])
    fields = {"prediction_field": "prediction", "target_field": "reference"}
    results = [
        *cli("--json", mode="score", predictions=path, references=path, **fields).json,
        *cli("--json", mode="compare", systems=path, data_path=path, **fields).json,
        score(prediction, reference),
    ]
    (found,) = {(result["rouge1"], result["rougeL"]) for result in results}
    return found


# Model-written.
@pytest.mark.parametrize(
    ("first", "second", "gap"),
    [
        ("The mill reopened.", "Flour prices fell.", "<q>"),
        ("the mill reopened", "flour prices fell", " <q> "),
        ("The mill reopened .", "Flour prices fell .", "<n>"),
        ("<unk> wins a contract.", "Prices < costs in <UNK> towns.", "<q>"),
        ("<unk> wins a contract .", "<unk> prices fell .", " "),
        ("Flour prices fell.", "<unk> wins a contract.", " "),
        ("मिल आज खुली।", "आटा सस्ता हुआ।", " "),
        ("मिल आज खुली ।", "आटा सस्ता हुआ ।", " "),
        ("मिल आज खुली॥", "क्या आटा सस्ता हुआ?", " "),
        ("मिल आज खुली|", "आटा सस्ता हुआ||", " "),
        ("工場が開いた．", "小麦は安い．", ""),
        ("བོད་ཡིག་ཡིན།", "ང་འགྲོ་གི།", " "),
        ("কল আজ খুলেছে।", "আটা সস্তা হয়েছে।", ""),
        ("هل فتحت المطحنة؟", "انخفض سعر الدقيق.", " "),
        ("Ջրաղացը բացվեց։", "Ալյուրը էժանացավ։", " "),
        ("ወፍጮው ተከፈተ።", "ዱቄት ረከሰ።", " "),
        ("「工場が開いた。」", "小麦は安い！", ""),
        ("«Мельница открыта».", "— Мука дешевеет.", " "),
        ("Άνοιξε ο μύλος;", "Το αλεύρι έπεσε.", " "),
        ("»Das Werk bleibt offen.«", "Der Preis sinkt.", " "),
        ("»Bleibt das Werk offen?«", "›Der Preis sinkt!‹", " "),
        ("«\xa0Le moulin rouvre\xa0!\xa0»", "«\u202fLa farine baisse.\u202f»", " "),
        ("« Le moulin rouvre . »", "« La farine baisse . »", " "),
        ("» das werk bleibt offen . «", "der preis sinkt .", " "),
        ("”Kvarnen står kvar.”", "Priset sjunker…", " "),
    ],
)
def test_sentences_in_another_order_score_100(cli, tmp_path, first, second, gap):
    assert scores_of_a_pair(cli, tmp_path, first + gap + second, second + gap + first) == (100, 100)
    assert scores_of_a_pair(cli, tmp_path, second + gap + first, first + gap + second) == (100, 100)


def test_references_that_are_taken_for_the_predictions_draw_a_warning(cli, tmp_path):
    row = {"article": "The mill shut.", "reference": "Mill shuts", "ours": "Mill opens"}
    path = written(tmp_path / "out.jsonl", [json.dumps(row)])
    for flags in ({"mode": "score", "predictions": path}, {"mode": "compare", "systems": path}):
        assert "name it with --prediction_field" in cli(data_path=path, **flags).err
        assert "its own reference" not in cli(data_path=path, prediction_field="ours", **flags).err


def test_a_word_in_angle_brackets_is_a_word(cli, tmp_path):
    assert scores_of_a_pair(cli, tmp_path, "<unk> wins a contract", "Orrin wins a contract") == (75, 75)


@pytest.mark.parametrize(("prediction", "reference"), [("bà có cá", "bò cũ cỏ"), ("łąka żółw", "ręka łów")])
def test_words_that_match_only_without_their_accents_draw_a_warning(cli, tmp_path, prediction, reference):
    files = {
        "predictions": written(tmp_path / "p", [prediction]),
        "references": written(tmp_path / "r", [reference]),
    }
    assert "accented words" in cli(mode="score", **files).err
