"""A document's spelling, and what the summarizers make of it. The texts are model-written."""

import random
from pathlib import Path

import pytest

import pgbidir
from pgbidir import Block, Document, Summarizer, UserError
from pgbidir.baselines.simple import baseline
from pgbidir.config.summary import SummaryConfig
from pgbidir.documents import Record
from pgbidir.systems.lengths import asked_length
from pgbidir.text.marks import without_marks
from pgbidir.text.prose import read_sentences
from tests.texts import FLOOD

PIECES = [
    *["# ", "## ", "####### ", "- ", "> ", ">", "% ", "%", "-", "\\", "Ana Roe: ", "of ", "5", ": "],
    *["mill ", "It grinds. ", "\n", "\n", "\n\n", "\t", "\xa0", "\u2028", "é"],
]
MILL = Document(
    "The mill reopens",
    [
        Block("paragraph", "It grinds again."),
        Block("heading", "Jobs", 3),
        Block("item", "Two bakers come."),
        Block("turn", "Dr. Ana de Roe (owner): We are glad."),
        Block("quotation", "It was shut.\nIt rotted."),
        Block("back matter", "Roe wrote a history of the mill in 2019."),
    ],
)


def any_text(draw):
    return "".join(draw.choices(PIECES, k=draw.randrange(8)))


def any_document(draw):
    kinds = draw.choices(["heading", "paragraph", "item", "turn", "quotation", "back matter"], k=4)
    blocks = [Block(kind, "Bo: a" * (kind == "turn") + any_text(draw), draw.randint(2, 6)) for kind in kinds]
    return Document(any_text(draw), blocks)


@pytest.fixture(scope="module")
def summarizer():
    return Summarizer.load()


def test_the_spelling():
    assert str(MILL) == (
        "# The mill reopens\n\nIt grinds again.\n\n### Jobs\n\n- Two bakers come.\n\n"
        "Dr. Ana de Roe (owner): We are glad.\n\n> It was shut.\n> It rotted.\n\n"
        "% Roe wrote a history of the mill in 2019."
    )
    assert [block.speaker for block in MILL.blocks if block.speaker] == ["Dr. Ana de Roe (owner)"]


def test_any_document_comes_back_from_its_spelling_and_loses_only_its_marks():
    draw = random.Random(0)
    for document in (any_document(draw) for _ in range(3000)):
        assert Document.parse(str(document)) == document
        words = " ".join([document.title, *(block.text for block in document.blocks)]).split()
        assert without_marks(str(document)).split() == words


def test_any_text_comes_back_from_its_document():
    draw = random.Random(0)
    for text in (any_text(draw) + any_text(draw) for _ in range(1000)):
        assert str(Document.parse(text)) == text


def test_typed_text_needs_no_blank_lines():
    document = Document.parse(
        "# Mill\nIt rose by 5\n% in May.\n- Oats\n  and rye\n- Salt\nAna: Hi.\nBo: Hello."
    )
    assert document.title == "Mill"
    assert [(block.kind, block.text) for block in document.blocks] == [
        ("paragraph", "It rose by 5\n% in May."),
        *[("item", "Oats\nand rye"), ("item", "Salt"), ("turn", "Ana: Hi."), ("turn", "Bo: Hello.")],
    ]


@pytest.mark.parametrize(("kind", "message"), [("note", "no kind of block"), ("turn", "no speaker")])
def test_a_block_that_has_no_spelling_is_refused(kind, message):
    with pytest.raises(UserError, match=message):
        Block(kind, "We are glad.")


@pytest.mark.parametrize("start", ["# 1", "- 5", "> 5", "% shares", "% of", ">5", "Note:", "\\- 5"])
@pytest.mark.parametrize("kind", ["paragraph", "item"])
def test_text_that_only_looks_marked_is_a_whole_sentence(kind, start):
    text = f"{start} is what the scale shows."
    (sentence,) = read_sentences(str(Document("", [Block(kind, text)])), "ptb", False)
    assert (sentence.text, sentence.eligible) == (text, True)


@pytest.mark.parametrize("text", ["% of voters rose in May.", "# of cases fell in May.", ">5 mg is unsafe."])
def test_a_sign_that_is_a_word_needs_no_escape(summarizer, text):
    assert summarizer.summarize(text) == text


@pytest.mark.parametrize("name", ["default", "free", "lead9", "prefix999", "topiary"])
def test_no_mark_and_no_back_matter_is_in_a_summary(summarizer, name):
    if name == "topiary":
        pytest.importorskip("en_core_web_sm")
    if name == "free":
        (result,) = Summarizer.load("headline", faithful="free", skip_title=False).stream(MILL)
        text = " ".join(result.source)  # all that it could copy
    elif name == "default":
        text = summarizer.summarize(MILL)
    else:
        text = baseline(name, "en_core_web_sm")(Record(str(MILL), (), "", False))
    assert "grinds" in text and "history" not in text and not {*text} & {*"#->%"}


def test_back_matter_is_not_chosen_even_for_lack_of_prose(summarizer):
    notes = [Block("back matter", text) for text in FLOOD.split("\n\n")]
    assert summarizer.summarize(Document("", [Block("paragraph", "see below"), *notes])) == "see below"


def test_marks_are_no_words():
    record = Record("# One\n\n- two\n\n> three\n> four\n\n% five", (), "", tokenized=False)
    assert asked_length([record], SummaryConfig(ratio=1.0)).words == 5


def test_a_summarizer_takes_documents_and_paths(summarizer, tmp_path):
    (page := tmp_path / "a.md").write_text(f"# Flood\n\n{FLOOD}", encoding="utf-8")
    (table := tmp_path / "b.csv").write_text("id,text\nx7,It is shut.", encoding="utf-8")
    expected, (document,) = summarizer.summarize(f"# Flood\n\n{FLOOD}"), pgbidir.read(page)
    assert summarizer.summarize(page) == summarizer.summarize(document) == expected
    assert summarizer.summarize(table) == ["It is shut."]
    assert summarizer.summarize(tmp_path) == summarizer.summarize(pgbidir.read(tmp_path / "*.*"))
    assert [one.summary for one in summarizer.stream([page, "Hi.", document])] == [expected, "Hi.", expected]
    assert [one.name for one in pgbidir.read(tmp_path)] == ["a", "x7"]
    with pytest.raises(UserError, match="no such file"):
        summarizer.summarize(Path("missing.pdf"))


def test_a_str_is_never_read_as_a_file(summarizer, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("It is secret.")
    assert summarizer.summarize(["b.txt", "a\0b", "c" * 900])[0] == "b.txt" and "Path" not in caplog.text
    assert summarizer.summarize("a.txt") == "a.txt" and "give Path('a.txt')" in caplog.text


def test_read_takes_the_flags_of_reading_and_changes_no_plain_text(tmp_path):
    text = "Łódź: one\n\n\n- a\n-  b\n% c\n\\> d"
    (path := tmp_path / "a.txt").write_bytes(text.encode("cp1250"))
    assert [*map(str, pgbidir.read(path, encoding="cp1250"))] == [text]
    with pytest.raises(UserError, match="beam_size is no flag of reading"):
        pgbidir.read(path, beam_size=2)
