"""True sentences that would say something false outside their place. The texts are model-written."""

import pytest

from pgbidir import Summarizer
from pgbidir.documents.prose import html, markdown
from pgbidir.selecting.shortening import forms
from pgbidir.text.prose import Sentence, read_sentences
from pgbidir.text.tokenizer import tokenize

OPENING = "The kiln reaches full heat in about an hour."
CLAIM = "Open the door while the kiln is firing."


def html_prose(text):
    return str(html.read(text))


def markdown_prose(text):
    return str(markdown.read(text))


def eligible(text):
    return [one.text for one in read_sentences(text, "split_hyphens", False) if one.eligible]


@pytest.mark.parametrize("read", [str, markdown_prose])
@pytest.mark.parametrize(
    "above", ["Do not:", "NEVER", "It is dangerous to:", "You must not do these things."]
)
def test_an_item_is_not_chosen_from_under_a_warning(read, above):
    assert eligible(read(f"{OPENING}\n\n{above}\n\n- {CLAIM}\n- {CLAIM}\n")) == [OPENING]
    assert CLAIM in eligible(read(f"{OPENING}\n\nSteps:\n\n- {CLAIM}\n- {CLAIM}\n"))


@pytest.mark.parametrize(
    "text",
    [
        markdown_prose(f"{OPENING}\n\n## Don'ts\n\n1. {CLAIM}\n"),
        markdown_prose(f"{OPENING}\n\n- [ ] {CLAIM}\n"),
        html_prose(f"<p>{OPENING}<blockquote><p>{CLAIM}<br>{CLAIM}<p>{f'{CLAIM} ' * 12}</blockquote>"),
        f"{OPENING}\n\n-----Original Message-----\nFrom: Ana\n\n{CLAIM}\n\n{CLAIM}",
    ],
    ids=["heading", "task", "quotation", "reply"],
)
def test_what_the_writer_does_not_claim_is_not_chosen(text):
    assert eligible(text) == [OPENING]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Both must re-\nsign the lease for 2030-\n2035.", "Both must re-sign the lease for 2030-2035."),
        ("Never load more than\n\n8 shelves at once.", "Never load more than 8 shelves at once."),
        (html_prose("<p>Add 2<sup>1</sup>/<sub>4</sub> cups of it.</p>"), "Add 2 1/4 cups of it."),
        (html_prose("<p>It is <math><mn>1</mn><mn>4</mn></math> full.</p>"), "It is [formula] full."),
    ],
)
def test_layout_changes_no_word_or_number(text, read):
    assert eligible(text) == [read]


@pytest.mark.parametrize(
    "text", ["Acid phosphatase (AP)-stained cells were counted.", "Network (CNN) crews left."]
)
def test_letters_that_are_no_dateline_stay(text):
    assert [form.text for form in forms(Sentence(text, tokenize(text, "ptb"), True), "ptb", False)] == [text]


def test_html_from_python_gets_a_warning_and_none_is_no_length(caplog):
    assert Summarizer.load().summarize(f"<p>{OPENING}</p>", sentences=None)
    assert "looks like HTML" in caplog.text
