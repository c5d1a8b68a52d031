"""Each of TOPIARY's rules, on the real parser. The sample texts are model-written."""

import gzip
import importlib.util
import json
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir import score
from pgbidir.baselines import topiary
from pgbidir.baselines.simple import baseline
from pgbidir.data.tagger import load_parser
from pgbidir.documents import Record
from pgbidir.evaluation.measures import words_of
from tests.needs import require

PIPELINE = "en_core_web_sm"


@pytest.fixture(scope="module")
def parse():
    require(importlib.util.find_spec(PIPELINE), "spaCy's model is missing; run .ci/install-tagger")
    return lambda text: topiary.parse(load_parser(PIPELINE), text)


@pytest.fixture(scope="module")
def headline(parse):
    summarize = baseline("topiary", PIPELINE)
    return lambda text, tokenized=False: summarize(Record(text, (), "", tokenized))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        # The leftmost lowest clause.
        ("Flour prices rose sharply, officials said.", "Flour prices rose sharply"),
        ("Officials said flour prices rose.", "Officials said flour prices rose"),
        ("Prices rose, and bakers closed their shops.", "Prices rose"),
        ("Flour prices rose, according to officials.", "Flour prices rose"),
        ("He stole money, police allege.", "He stole money, police allege"),
        # Articles.
        ("Nearly a third of bakers closed.", "Nearly a third of bakers closed"),
        ("The mayor opened a bridge.", "mayor opened bridge"),
        ("The firm paid $5 a share.", "firm paid $5 a share"),
        ("The firm bought a state-of-the-art mill.", "firm bought state-of-the-art mill"),
        # Time expressions.
        ("Bakers raised prices on Tuesday.", "Bakers raised prices"),
        ("Bakers raised prices last week.", "Bakers raised prices"),
        ("Bakers raised prices in Paris.", "Bakers raised prices in Paris"),
        ("The mill posted its first loss in ten years.", "mill posted its first loss in ten years"),
        # Forms of "have" and "be", and "that".
        ("Two sailors have been rescued.", "Two sailors rescued"),
        ("The harbour is empty.", "harbour empty"),
        ("The winner is a baker.", "winner is baker"),
        ("Prices rose so fast that bakers closed.", "Prices rose so fast that bakers closed"),
        ("The town has no money.", "town has no money"),
        ("The harbour isn't empty.", "harbour isn't empty"),
        ("Police said that they were ready.", "Police said they were ready"),
    ],
)
def test_what_goes_even_if_there_is_room(parse, sentence, expected):
    assert topiary.trim(parse(sentence), 200) == expected


@pytest.mark.parametrize(
    ("rule", "sentence", "cuts"),
    [
        (
            topiary.leading_adjuncts,
            "After long talks, workers ended their strike in Leeds.",
            ["After long talks"],
        ),
        (topiary.leading_adjuncts, "If talks fail, workers will strike.", []),
        (topiary.asides, "Ann Lee, a retired baker, won the prize.", ["a retired baker"]),
        (topiary.asides, "The mill, which opened in Leeds, has closed.", ["which opened in Leeds"]),
        (topiary.asides, "Investment bank Morgan Stanley has won a seat.", ["Investment bank"]),
        (topiary.asides, "Police questioned his brother Tom Smith.", ["his brother"]),
        (topiary.asides, "The biggest carmaker, Toyota, raised prices.", ["The biggest carmaker , ,"]),
        (topiary.later_conjuncts, "Farmers sold wheat and barley.", ["and barley"]),
        (topiary.later_conjuncts, "Trade between France and Spain grew.", []),
        (topiary.later_conjuncts, "The Securities and Exchange Commission sued him.", []),
        (topiary.trailing_phrases, "Police found gold in a box of sand.", ["in a box of sand"]),
        (
            topiary.trailing_phrases,
            "Police found gold in a box near Leeds.",
            ["near Leeds", "in a box near Leeds"],
        ),
        (topiary.trailing_phrases, "Leaders will not sign the treaty in Rome.", []),
        (topiary.trailing_phrases, "Stocks suffered their biggest fall since 2008.", []),
        (topiary.trailing_phrases, "Police questioned his brother Tom Smith.", []),
        (topiary.trailing_phrases, "Shops will close until the river falls.", []),
        (topiary.long_names, "Prime Minister Ann Lee praised Intel Corp.", ["Corp.", "Prime Minister"]),
        (topiary.of_phrases, "The owners of the mill resigned in the wake of a fire.", ["of the mill"]),
        (topiary.modifiers, "The largest mill has no new orders.", []),
        (topiary.trailing_phrases, "Shops closed because the river rose.", ["because the river rose"]),
        (topiary.trailing_phrases, "Unions called for talks.", []),
        (topiary.trailing_phrases, "Workers sued the Bank of England.", []),
        (topiary.modifiers, "The chief financial officer chose cuts rather than loans.", ["chief"]),
        (topiary.modifiers, "Angry farmers blocked narrow roads.", ["narrow", "Angry"]),
        (topiary.modifiers, "The former mayor allegedly stole money.", []),
    ],
)
def test_what_each_rule_offers_to_cut(parse, rule, sentence, cuts):
    parsed = parse(sentence)
    offered = (sorted(cut.words) for cut in rule(topiary.main_verb(parsed)))
    assert [" ".join(parsed[place].text for place in cut) for cut in offered] == cuts


def test_the_rules_take_turns_only_until_it_fits(parse):
    sentence = parse("After long talks, Ann Lee, a baker, sold old ovens and mixers to a firm in Leeds.")
    expected = [
        "After long talks, Ann Lee, baker, sold old ovens and mixers to firm in Leeds",
        "Ann Lee, baker, sold old ovens and mixers to firm in Leeds",
        "Ann Lee sold old ovens and mixers to firm in Leeds",
        "Ann Lee sold old ovens to firm in Leeds",
        "Ann Lee sold old ovens to firm",
        "Ann Lee sold old ovens",
        "Ann Lee sold ovens",
    ]
    assert [topiary.trim(sentence, len(text)) for text in expected] == expected


def test_an_early_cut_is_undone_if_a_later_one_leaves_room(parse):
    sentence = parse("Farmers sold wheat and oats because neighbouring governments guaranteed everything.")
    assert topiary.trim(sentence, 30) == "Farmers sold wheat and oats"


def test_what_no_rule_shortens_ends_at_a_word_that_does_not_dangle(parse):
    assert topiary.trim(parse("Farmers agreed to sell wheat."), 18) == "Farmers agreed…"
    assert topiary.trim(parse("Farmers set up cooperatives, officials said."), 18) == "Farmers set up…"


def test_a_cut_takes_only_its_own_conjunction(parse):
    sentence = parse("Profit doubled and beat estimates, but its shares fell.")
    assert topiary.trim(sentence, 200) == "Profit doubled and beat estimates"


def test_an_apposition_does_not_outlive_its_noun(parse):
    sentence = parse("The bank expects a decline in net interest margin, a key measure.")
    assert topiary.trim(sentence, 35) == "bank expects decline"


def test_placeholders_are_single_words(parse):
    text = "the u.n. paid <unk> ##.# million for ##th-century art"
    assert [token.text for token in parse(text)] == text.split()


def test_topics_are_names_and_nouns_by_frequency_and_rarity(parse):
    parts = [parse("People in Hong Kong love the ferry, and the ferry needs a captain.")[:]]
    ranks = {"people": 2, "hong": 50, "kong": 60, "ferry": 100, "captain": 500}
    assert topiary.topics(parts, ranks) == ["ferry", "captain", "Hong Kong", "People"]
    later = parse("The crew saw fog, and the fog hid a lighthouse.")[:]
    assert set(topiary.topics([*parts, later], ranks)) - set(topiary.topics(parts, ranks)) == {"fog"}


def test_topics_that_the_headline_lacks_go_in_front_in_the_bytes_left():
    terms = ["Ferries", "Hong Kong", "harbourmaster", "Kong", "fog", "ice"]
    assert topiary.with_topics("ferry sinks", terms, 28) == "[Hong Kong, fog] ferry sinks"
    assert topiary.with_topics("ferry sinks", terms, 15) == "ferry sinks"


@pytest.mark.parametrize(
    "text",
    [
        "LONDON (Reuters) - Orrin Corp ( ORN.L ) raised prices.",
        "LONDON — Orrin Corp raised prices.",
        "(CNN) -- Orrin Corp raised prices.",
        "Market news\n\nBy Ann Lee\n\nOrrin Corp raised prices [1].",
    ],
)
def test_titles_datelines_and_brackets_are_left_out(headline, text):
    assert headline(text) == "Orrin Corp raised prices"


def test_tokens_stay_tokens(headline):
    text = "the union -lrb- twu -rrb- rejected the mayor 's `` final '' offer ."
    assert headline(text, tokenized=True) == "union rejected mayor 's final offer"


def test_later_sentences_give_topics(headline):
    assert headline("Two sailors were rescued. They left Madagascar.") == "[Madagascar] Two sailors rescued"


WORDS = 'the a is and of , . ( ) " - Ann mill ran Monday é 河 \n ' + "ü" * 60


@given(st.lists(st.sampled_from(WORDS.split(" "))))
def test_any_text_gets_one_line_within_the_limit(headline, words):
    found = headline(" ".join(words))
    assert len(found.encode()) <= 75 and "\n" not in found
    assert bool(found) >= ("mill" in words)


def test_it_beats_the_prefix_with_the_articles_own_words(headline, shared):
    with gzip.open(shared / "reuters/val.jsonl.gz") as lines:
        articles, references = zip(
            *(json.loads(line).values() for line in islice(lines, 500, 600)), strict=True
        )
    ours = list(map(headline, articles))
    assert (
        score(ours, references)["rouge1"] > score([text[:75] for text in articles], references)["rouge1"] + 2
    )
    for found, article in zip(ours, articles, strict=True):
        assert set(words_of(found.split())) <= set(words_of(article.split()))
