"""All sentences here are model-written."""

import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.selecting.shortening import forms
from pgbidir.text.prose import Sentence
from pgbidir.text.tokenizer import tokenize
from tests import random_selectors
from tests.texts import FLOOD

STYLE = "split_hyphens"

# The shortest form lacks what is between braces.
SHORTENED = [
    "{LEEDS, England (CNN) -- }A ferry ran aground on Monday.",
    "{(CNN)}A ferry ran aground on Monday.",
    "{However, }the ferry did not sink that night.",
    "{But }Hale has not paid the fine, police said.",
    "{In this paper, }we propose a parser that runs on phones.",
    "{To address this issue, }we propose a parser that runs on phones.",
    "{To mitigate those two faults }we introduce a parser that runs on phones.",
    "{Motivated by this observation, }we propose a parser that runs on phones.",
    "{Therefore, }we propose a parser that runs on phones.",
    "{In this work }we show that the parser runs on phones.",
    "{Here, }we show that the parser runs on phones.",
    "Bo: {Um }I think that we could {uh }close the harbour.",
    "The crew{, however,} stayed on board all night.",
    "Ann Reed{ (pictured left)} won the race.",
    "Ann Reed{, 45, of Otley, West Yorkshire,} was fined on Monday.",
    "Ann Reed{, 45,} said the fine was unfair.",
    "Ann Reed{, a nurse at the clinic,} was fined on Monday.",
    "The ferry{, which was built in 1988,} has not sailed since May.",
    "The board voted on Monday to sell the old ferry{, which was built in Otley in 1988}.",
    "The storm closed the harbour for three days in May{, leaving 200 people on the island}.",
    "The firm paid £2 million{ ($3 million)} for the site.",
    "The firm bought a stake in Tansy Inc.{ ( TNS.N ).}",
    "Dropout reduces overfitting{ (Roe et al., 2014; Hale and Reed, 2016)}.",
]
KEPT = [
    "The film is 5 um thick at the edge.",
    'Hale said "we uh never agreed to it" on Monday.',
    "But for the rain, the match would have ended by six.",
    "However hard they tried, the door stayed shut.",
    "For example, a user deletes the wrong file.",
    "To solve this, we would have to close the harbour for a week.",
    "Based on this assumption, we show that the parser runs on phones.",
    "For these tenants, we propose a rise in the rent of a tenth.",
    "Here, the parser is slower than the one that it replaces.",
    "The pump works, however, it is far too loud.",
    "The report, which was later retracted, found that the drug caused cancer.",
    "The driver, who was not drunk, was taken to hospital.",
    "The driver, who allegedly stole the van, was taken to hospital.",
    "Ann Reed, the lawyer for the accused, said he was innocent.",
    "Ann Reed, a lawyer for the firm, said the claim was baseless.",
    "Patients, who had diabetes, were left out of the trial.",
    "The tenant, who has paid the deposit, has the right and may end the lease.",
    "On Monday, the driver, armed with a bat, entered the shop.",
    "Last year, the firm, owned by Hale, lost money.",
    "Reed, who was born in Otley, trained in Leeds and worked in York, has retired.",
    "We present Lark, a small parser, designed to run on phones.",
    "The board voted on Monday to sell the old ferry, which is unsafe according to Hale.",
    "The board agreed on Monday to sell the old ferry, provided that the town agrees.",
    "The firm has agreed to pay for all the damage, including the roof.",
    "The trial showed that the drug lowered blood pressure, but only in men.",
    "The alarm is raised if the tank has run dry and is still being heated.",
    "It is not true that the mayor took the money and has left the town.",
    "The man from the yard was accused of chasing, forcing and robbing a rider.",
    'Hale said: "The ferry, which was built in 1988, has sunk."',
    "Hale said: 'Ann Reed, 45, was fined on Monday.'",
    '"But the ferry did not sink that night," Hale said.',
    "The plan, the minister hopes, will cut bills.",
    "Tom Hale, the judges decided, was the winner.",
    "Tom Hale, the minister hopes, will cut bills.",
    "The email, a phishing attempt, came from the bank.",
    "An employee, who is absent for three days, has to bring a note.",
    "The device, which is switched off, is safe to open.",
    "The usual dose is two tablets four times a day, which has to be halved in kidney disease.",
    "The man was charged with the murder of his neighbour and was found innocent.",
    "The first alert was raised by the disk monitor at noon, which turned out to be a red herring.",
    "Sales at its larger shops rose 3 percent in the spring, including the effect of fuel.",
    "It was the captain of the visiting side, who scored.",
    "The last update broke the build on older systems, which has been mended in this one.",
    "The team compared the new model with the old one, which was better.",
    "In this work, the king is murdered by his own brother.",
    "The scan showed a cyst on the kidney (left) and no tumour.",
    "The dose is 5 mg (not 50 mg) each day.",
    "The proof is given in (Roe et al., 2014).",
    "The weights lie in the range [0, 1].",
]


def texts(sentence, tokenized=False):
    text = " ".join(tokenize(sentence, STYLE)) if tokenized else sentence
    return [form.text for form in forms(Sentence(text, tokenize(sentence, STYLE), True), STYLE, tokenized)]


def unbraced(example):
    short = re.sub("{.*?}", "", example)
    return re.sub("[{}]", "", example), short[0].upper() + short[1:]


@pytest.mark.parametrize("example", SHORTENED)
def test_what_is_harmless_goes(example):
    whole, short = unbraced(example)
    assert texts(whole) == [whole, short]


@pytest.mark.parametrize("example", SHORTENED[:-2])
def test_tokenized_text_gets_the_same_cuts(example):
    whole, short = unbraced(example)
    assert texts(whole, tokenized=True)[1:] == [" ".join(tokenize(short, STYLE))]


@pytest.mark.parametrize("tokenized", [False, True])
@pytest.mark.parametrize("sentence", KEPT)
def test_what_bears_on_the_meaning_stays(sentence, tokenized):
    assert texts(sentence, tokenized)[1:] == []


def test_cuts_combine_with_the_whole_sentence_first():
    whole = "But Reed, a nurse, was given the keys of the old ferry, which was built at the yard."
    assert texts(whole) == [
        whole,
        "Reed, a nurse, was given the keys of the old ferry, which was built at the yard.",
        "Reed was given the keys of the old ferry, which was built at the yard.",
        "Reed, a nurse, was given the keys of the old ferry.",
        "Reed was given the keys of the old ferry.",
    ]


def test_a_name_is_no_filler():
    assert texts("The ship left Um Qasr on Monday.")[1:] == []


def test_a_name_keeps_its_case_at_the_start():
    assert texts("However, iPhone sales fell in the spring.")[1] == "iPhone sales fell in the spring."


def test_the_middle_of_a_quotation_is_not_taken_even_shortened():
    middle = "But Ann Reed, 45, was fined on Monday."
    (result,) = random_selectors.summarizer().stream(f'{FLOOD}\n\n"I saw it. {middle} So', sentences=99)
    assert middle in [one.text for one in result.sentences] and "Reed" not in result.summary


PROTECTED = ["not", "never", "n't", "if", "unless", "only", "may", "allegedly", "said", "according", '"']
_FILLER = st.sampled_from(
    ["", "", "", "", " not", " never", " didn't", " if asked", " unless told", " only", " may", " allegedly"]
) | st.sampled_from(["", "", " Hale said", " according to Hale", ' "in, a word, fine"'])
SENTENCES = st.tuples(
    st.sampled_from(["", "But ", "However, ", "(CNN)", "If so, ", 'Roe said "yes" and ']),
    st.sampled_from(["Ann Reed", "The old ferry"]),
    st.sampled_from(["", ", 45,", ", who was{} there,", ", a{} nurse,", " (pictured with{} Roe)"]),
    st.sampled_from([" was{} seen near the harbour wall on Monday", " has{} gone to the yard at Otley"]),
    st.sampled_from(["", ", which was{} shut for the winter", ", leaving{} a gap", ", who was{} paid"]),
    st.tuples(_FILLER, _FILLER, _FILLER),
).map(lambda parts: "".join(parts[:-1]).format(*parts[-1]) + ".")


@given(SENTENCES, st.booleans())
def test_a_form_only_deletes_and_keeps_what_is_protected(sentence, tokenized):
    tokens = tokenize(sentence, STYLE)
    text = " ".join(tokens) if tokenized else sentence
    found = forms(Sentence(text, tokens, True), STYLE, tokenized)
    assert found[0] == (text, tokens)
    assert len({form.text for form in found}) == len(found) <= 6
    for form in found:
        rest = iter(tokens)
        assert all(token in rest for token in form.tokens)
        assert not (Counter(tokens) - Counter(form.tokens)).keys() & PROTECTED
        assert re.findall('".*?"', form.text) == re.findall('".*?"', text)
        assert form.tokens[-1] == "." and {"seen", "gone"} & set(form.tokens)
