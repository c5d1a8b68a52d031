"""The parts of the default summarizer that know no model. The texts are model-written."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir import Config
from pgbidir.selecting import arrays, article, scoring
from pgbidir.selecting.features import ASIDE, HEADING, ITEM, QUERY, TEXT, TITLE
from pgbidir.selecting.reading import as_arrays
from pgbidir.text.prose import Sentence, read_sentences
from tests import texts

STYLE = "split_hyphens"
CITATION = "Roe has counted the moths of the northern valleys in a journal of 2019."
MILL = (
    "# The mill\n\nThe mill opened on Friday. It had been shut for years.\n\nWhat it needs\n\n"
    '- The wheel needs new paddles.\n\n"We are very glad of it."'
)


def arranged(*documents, query="", with_headings=True):
    read = as_arrays([read_sentences(one, STYLE, False) for one in documents], STYLE, query)
    return article.arranged(arrays, read, with_headings)[0]


def join(sentences):
    return "".join(article.joined(arrays, arrays.texts(sentences)))


def test_each_sentence_is_told_by_its_place_in_the_structure():
    read = arranged(MILL, query="Why?")
    assert read.kinds.tolist() == [QUERY, TITLE, TEXT, TEXT, HEADING, ITEM, ASIDE]
    assert read.opens.tolist() == [False, True, True, False, True, True, True]
    assert read.eligible.tolist() == [kind in (TEXT, ITEM) for kind in read.kinds]
    assert read.tokens[read.of_tokens == 4].tolist() == ["what", "it", "needs"]
    assert arranged(MILL, with_headings=False).kinds.tolist() == [TEXT, TEXT, ITEM, ASIDE]


@pytest.mark.parametrize("heading", ["## References", "Bibliography", "7. Works Cited", "# Further reading:"])
def test_a_bibliography_goes_from_each_of_several_documents(heading):
    paper = f"{texts.FLOOD}\n\n{heading}\n\n{CITATION}"
    assert arranged(paper).texts.tolist() == arranged(texts.FLOOD).texts.tolist()
    assert arranged(*[paper] * 3).texts.tolist() == arranged(texts.FLOOD).texts.tolist() * 3


def test_what_only_seems_a_bibliography_stays():
    assert CITATION in arranged(f"The moths are back.\n\nSources\n\n{CITATION}\n\n{texts.FLOOD}").texts
    assert (
        CITATION
        in arranged(f"{texts.FLOOD}\n\n## References\n\nRoe, 2019\n\n## Appendix\n\n{CITATION}").texts
    )
    assert CITATION in arranged(f"# Moths\n\n## References\n\n{CITATION}").texts  # there is nothing else


@pytest.mark.parametrize(
    ("query", "bears"),
    [
        ("Who pays the farmer?", True),
        ("FLOODING", True),
        ("Summarize the whole text.", True),
        ("What did they say about quantum zebras?", False),
        ("barrier zebra quantum violin sonnet", False),
    ],
)
def test_a_query_bears_on_a_text_that_has_enough_of_its_words(query, bears):
    read = arranged(texts.FLOOD, query=query)
    assert article.about_the_query(arrays, read).eligible.tolist() == (read.eligible & bears).tolist()


def test_only_sentences_near_the_querys_words_may_answer_it():
    read = arranged(
        f"{texts.article(0, 100)} The zebra has left the zoo. {texts.article(1, 100)}", query="zebra"
    )
    near = np.flatnonzero(article.about_the_query(arrays, read).eligible) - 101
    assert near.tolist() == list(range(-article.QUERY_REACH, article.QUERY_REACH + 1))


@pytest.mark.parametrize(("structure", "count"), [(False, 3), (True, 1)])
def test_a_long_text_is_cut_evenly_unless_the_model_reads_it_whole(structure, count):
    read = arranged(texts.article(0, 400))
    parts = scoring.parts_of(arrays, read, Config(model="selector", structure=structure))
    sizes = np.bincount(parts[read.of_tokens])
    assert len(sizes) == count and max(sizes) <= len(read.tokens) / count + 30 and np.ptp(sizes) < 30


@given(
    st.lists(st.lists(st.integers(1, 900), max_size=12), min_size=1).filter(any), st.sampled_from(["", "a b"])
)
def test_parts_keep_to_their_documents_and_run_over_by_a_sentence_at_most(lengths, query):
    read = as_arrays([[Sentence("", ["w"] * size) for size in own] for own in lengths], STYLE, query)
    parts, is_text = scoring.parts_of(arrays, read, Config()), read.documents >= 0
    assert parts[0] == parts[is_text][0] == 0 and set(np.diff(parts)) <= {0, 1}
    assert len(set(zip(parts[is_text], read.documents[is_text], strict=True))) == parts[-1] + 1
    assert np.bincount(parts[is_text], read.sizes(arrays)[is_text]).max() <= scoring.ARTICLE + 900


def test_a_heading_does_not_run_into_the_next_sentence():
    assert (
        join(["Outage (EU)", 'He said "go."', "Steps:", "Call us"])
        == 'Outage (EU). He said "go." Steps: Call us'
    )
    assert join(["下雨了。", "河水上涨。"]) == "下雨了。河水上涨。"


@pytest.mark.parametrize("end", [".[1]", ".[3][4]", '?")', ".²", ".[citation needed]"])
def test_a_stop_before_a_citation_is_not_doubled(end):
    assert join([f"It fell{end}", "See [2]", "It rose."]) == f"It fell{end} See [2]. It rose."
