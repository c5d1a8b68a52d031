import json
import random

from tools.extracts import OPENING, extract, main

LEAD = "the council has approved a new flood barrier ."
ASIDE = "the rowing club will lose its old boathouse ."
COST = "the project will cost 18 million over two years"


def extracted(article, reference):
    return [" ".join(sentence) for sentence in extract(f"{article} and so".split(), reference.split())]


def test_the_lead_comes_first_without_its_dateline_or_byline():
    article = f"by . ada . last updated at noon on the third day . london ( cnn ) -- {LEAD} {ASIDE} {COST} ."
    assert extracted(article, COST) == [LEAD, f"{COST} ."]


def test_a_sentence_ends_early_at_a_comma_but_not_inside_quotes():
    assert extracted(f"{LEAD} {COST} , a spokesman said .", COST)[1] == f"{COST} ."
    quoted = f'" {COST} , " a spokesman said .'
    assert extracted(f"{LEAD} {quoted}", COST)[1] == quoted


def test_extracts_are_runs_of_the_opening_in_its_order():
    rng = random.Random(0)
    for _ in range(200):
        article = [rng.choice([".", ",", "--", *[f"w{chr(300 + i)}"] * 25]) for i in range(250)]
        sentences = extract(article, rng.sample(article, 40))
        starts = [" ".join(article[:OPENING]).index(" ".join(one[:-1])) for one in sentences]
        assert starts == sorted(set(starts)) and len(starts) <= 4


def test_a_record_with_nothing_to_extract_is_left_out(tmp_path, capsys):
    records = [{"article": text, "summary": COST} for text in ("", f"{LEAD} {ASIDE}")]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    main(str(tmp_path / "a.jsonl"))
    assert [json.loads(line)["summary"] for line in capsys.readouterr().out.splitlines()] == [LEAD]
