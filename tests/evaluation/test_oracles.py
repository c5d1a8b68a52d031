"""Our ROUGE against the published figures, the Perl script and WordNet. Inline texts are model-written."""

import gzip
import json
import random
import re
import subprocess
from functools import partial

import pytest

from pgbidir.evaluation.scoring import score_summaries
from pgbidir.metrics.rouge import METRICS
from pgbidir.metrics.stemming import irregular_forms, stem

PUBLISHED = {
    "baseline": (31.33, 11.81, 28.83),
    "pointer_gen": (36.44, 15.66, 33.42),
    "pointer_gen_cov": (39.53, 17.28, 36.38),
}


@pytest.mark.parametrize("system", PUBLISHED)
def test_published_figures(see_outputs, system):
    predictions = [row[system] for row in see_outputs]
    scores = score_summaries(predictions, [[row["reference"]] for row in see_outputs])
    assert [scores.values(metric).mean() for metric in METRICS] == pytest.approx(PUBLISHED[system], abs=0.03)


def assert_agrees_with_perl(pairs, perl_folder, max_bytes=0):
    predictions, references = zip(*pairs, strict=True)
    cut = partial(re.sub, "<.*", "")  # what pyrouge's HTML hides from the script
    seen = list(map(cut, predictions)), [list(map(cut, own)) for own in references]
    ours = score_summaries(*seen, max_bytes=max_bytes).per_article
    theirs = score_summaries(predictions, references, perl_folder, max_bytes).per_article
    for pair, our, their in zip(pairs, ours, theirs, strict=True):
        for metric in METRICS:
            # The script rounds precision and recall to five decimals, then F1 from those.
            assert our[metric] == pytest.approx(their[metric], abs=2e-5), (metric, pair)


def test_news_summaries_agree_with_perl(see_outputs, perl_folder):
    accented = [row for row in see_outputs if not row["reference"].isascii()]
    rows = see_outputs[::50] + accented[:60]
    assert_agrees_with_perl([(row["pointer_gen_cov"], [row["reference"]]) for row in rows], perl_folder)


def test_several_references_agree_with_perl(shared, perl_folder):
    with gzip.open(shared / "scitldr" / "test.jsonl.gz") as lines:
        rows = [json.loads(line) for line in lines][:150]
    assert_agrees_with_perl([("\n".join(row["source"][:2]), row["target"]) for row in rows], perl_folder)


def test_a_byte_limit_on_several_sentences_agrees_with_perl(see_outputs, perl_folder):
    pairs = [(row["pointer_gen_cov"], [row["reference"], row["baseline"]]) for row in see_outputs[:80]]
    assert_agrees_with_perl(pairs, perl_folder, max_bytes=100)


@pytest.mark.parametrize("system", ["prefix-baseline", "article"])  # only the second has over 75 bytes
def test_duc_recall_at_75_bytes_agrees_with_perl(cli, shared, perl_folder, system):
    paths = [shared / f"headlines/duc2004.{name}.txt" for name in (system, "ref0", "ref1", "ref2", "ref3")]
    predictions, *references = (path.read_text(encoding="utf-8").splitlines() for path in paths)
    theirs = score_summaries(predictions, list(zip(*references, strict=True)), perl_folder, 75).as_json()
    flags = {"mode": "score", "predictions": paths[0], "references": shared / "headlines/duc2004.ref?.txt"}
    [ours], [uncut] = cli("--json", max_bytes=75, **flags).json, cli("--json", **flags).json
    for key in (metric + part for metric in METRICS for part in ("", "_recall")):
        assert ours[key] == pytest.approx(theirs[key], abs=0.002)
    assert (uncut["rouge1_recall"] > ours["rouge1_recall"]) == (system == "article")


@pytest.mark.parametrize("max_bytes", [0, 9])
def test_awkward_text_agrees_with_perl(perl_folder, max_bytes):
    texts = [
        "",
        "...\n\n--",
        "one",
        "Zoë's CAFÉ sold 2\u00a01/2 naïve cakes for $5.50 in İzmir",
        "the cafe\u0301 sold <unk> cakes\n<b>one</b> &amp; -lrb- two -rrb-\r\nthe [UNK] geese > one goose",
        "an ε-greedy one-to-one rule\u2028the best, better and well\n\nthe the one",
    ]
    pairs = [(one, [other]) for one in texts for other in texts] + [(one, texts * 5) for one in texts]
    assert_agrees_with_perl(pairs, perl_folder, max_bytes)


def perl_stems(words, perl_folder):
    """Runs the stemmer at the foot of the script by itself."""
    source = (perl_folder / "ROUGE-1.5.5.pl").read_text(encoding="latin-1")
    program = (
        source[source.index("local %step2list") :]
        + '; initialise(); print stem($_), "\\n" for <STDIN> =~ /\\w+/g'
    )
    result = subprocess.run(["perl", "-e", program], input=" ".join(words), capture_output=True, text=True)
    return result.stdout.split()


def test_stems_agree_with_perl(shared, perl_folder):
    with gzip.open(shared / "see2017" / "vocab.gz", "rt", encoding="utf-8") as vocab:
        real = re.findall("^([a-z0-9]+) ", vocab.read(), re.MULTILINE)[:30_000]
    pieces = [*"abeilswxy1", "ed", "ing", "ll", "ment", "ent", "tion", "al", "iz", "at", "ness", "ous"]
    generator = random.Random(0)
    invented = ["".join(generator.choices(pieces, k=generator.randint(1, 6))) for _ in range(20_000)]
    words = [word for word in real + invented if len(word) > 3 and word not in irregular_forms()]
    assert len(words) > 30_000
    assert [stem(word) for word in words] == perl_stems(words, perl_folder)


def exceptions(folder):
    lines = [line.split() for path in sorted(folder.glob("*.exc")) for line in path.read_text().splitlines()]
    return {word: base for word, base, *_ in lines if re.fullmatch("[a-z0-9]{4,}", word)}


def test_the_table_is_wordnet_less_what_was_added_after_2_0(wordnet):
    added = {"ashes", "cognosenti", "halfpence", "lisente", "morses", "staretsy"}
    assert irregular_forms() == {
        word: base for word, base in exceptions(wordnet).items() if word not in added
    }


def test_the_table_is_the_one_that_perl_uses(perl_folder):
    assert irregular_forms() == exceptions(perl_folder / "data" / "WordNet-2.0-Exceptions")
