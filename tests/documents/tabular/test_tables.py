"""Tables as people keep them: which line is the header, which column the text, and where a row ends."""

import csv
import io
import logging

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pgbidir.config import ReadConfig
from pgbidir.documents import read_corpus, read_summaries
from pgbidir.errors import UserError

A = "The mill at Harby opened again on Friday after ten years of standing idle by the river"
B = "Twelve bakers were hired in the spring and all of them will start before the harvest"


@pytest.fixture
def articles(read, write):
    return lambda *file, **flags: [record[0] for record in read(write(*file), need_summary=False, **flags)]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (f"Source,Title,Whole Report\nAP,Mill opens,{A}\nAP,Bakers hired,{B}", "whole_report"),
        (f"Article,Body\n17,{A}\n18,{B}", "body"),
        (f"Document,Words\nhttps://example.org/a,{A}\n,{B}", "words"),
    ],
)
def test_a_column_of_labels_gives_way_to_the_text(articles, caplog, content, column):
    assert articles("a.csv", content) == [A, B]
    assert f"the article is read from {column!r}" in caplog.text


def test_two_columns_of_text_are_not_guessed_between(articles):
    content = f"Source,Left,Right\nAP,{A},{B}"
    with pytest.raises(UserError, match=r"--source_field, such as 'left', 'right', 'source'"):
        articles("a.csv", content)
    assert articles("a.csv", content, source_field="source") == ["AP"]


def test_one_short_article_does_not_change_the_column(articles, caplog):
    assert articles("a.csv", f"text,note\nThanks,{A}\n{B},") == ["Thanks", B]
    assert articles("a.csv", f"text,note\nCall me.,{A}") == ["Call me."]
    assert not caplog.messages


def test_a_column_of_numbers_is_not_the_summary(read, write):
    assert read(write("a.csv", f"Reference,Text,Headline\n1041,{A},Mill opens")) == [(A, "Mill opens")]


@pytest.mark.parametrize(
    "values", [("17", "18"), ("2024-01-05", "5/1/2024 10:30"), ("https://example.org", "")]
)
@pytest.mark.parametrize(
    ("row", "flag"), [("{},Mill opens", "--source_field"), (A + ",{}", "--target_field")]
)
def test_a_column_without_words_is_refused_unless_it_is_named(read, write, values, row, flag):
    path = write("a.csv", "\n".join(["Article,Target", *map(row.format, values)]))
    with pytest.raises(
        UserError, match=f"a.csv:2: column .* holds '{values[0]}'.*'article', 'target'.*{flag}"
    ):
        read(path)
    assert values[0] in read(path, source_field="article", target_field="target")[0]


def test_a_publisher_with_a_full_stop_is_no_article(articles):
    assert articles("a.csv", f"Source,Report\nHarby Press Ltd.,{A}\nAcme Corp.,{B}") == [A, B]


def test_publishers_are_not_read_for_want_of_a_text(articles, caplog):
    with pytest.raises(UserError, match=r"holds 'AP', .*'source', 'headline'.*--source_field"):
        articles("a.csv", "Source,Headline\n" + "AP,Mill opens\n" * 3)
    assert articles("a.csv", "Source,Headline\nAP,Mill opens\nPA,Bakers hired") == ["AP", "PA"]
    assert "seems to hold labels" in caplog.text


def test_one_column_from_a_semicolon_locale_keeps_its_commas(articles):
    texts = [A, "On Friday, 1,400 came", "Well; they said 'no,' and left", 'One "word", two']
    file = io.StringIO()
    csv.writer(file, delimiter=";").writerows([text] for text in ["text", *texts])
    assert articles("a.csv", file.getvalue()) == texts
    for row in (f"{A},1", f'17,"{A}"', f'"{A}", {B}'):
        with pytest.raises(UserError, match="2 cells where the header has 1"):
            articles("a.csv", f"text\n{B}\n{row}")


@pytest.mark.parametrize("frame", ["text\n{}\n  \n{}\n", "```csv\nn,text\n1,{}\n2,{}\n```\n"])
def test_a_line_of_spaces_or_a_fence_is_no_row(articles, frame):
    assert articles("a.csv", frame.format(A, B)) == [A, B]


def test_a_column_of_classes_draws_a_warning(read, write, caplog):
    assert read(write("a.csv", "text,target\n" + f"{A},good\n" * 3)) == [(A, "good")] * 3
    [warning] = caplog.messages
    assert "'target' ('good') is read as the summary, though it seems to hold labels" in warning


def test_what_is_guessed_is_said_and_what_is_named_is_not(read, write, caplog):
    caplog.set_level(logging.INFO, "pgbidir")
    path = write("a.csv", f"Mill news\nSource,Headline,Full Text\nAP,Mill opens,{A}")
    assert read(path) == [(A, "Mill opens")]
    header, article, summary = caplog.messages
    assert "a.csv:2: read as the header ('Source', 'Headline', 'Full Text')" in header
    assert "column 'full_text' ('The mill at Harby opened again') is read as the article" in article
    assert "column 'headline' ('Mill opens') is read as the summary" in summary
    caplog.clear()
    read(path, source_field="full text", target_field="headline")
    assert caplog.messages == [header]


def test_the_column_that_is_scored_is_said_and_holds_words(write, caplog):
    caplog.set_level(logging.INFO, "pgbidir")
    assert list(read_summaries(write("a.csv", "n,Prediction\n1,Mill opens"), ReadConfig())) == [
        ("Mill opens",)
    ]
    assert "column 'prediction' ('Mill opens') is read as the summary" in caplog.text
    with pytest.raises(UserError, match="holds '1041', which is no summary"):
        list(read_summaries(write("a.csv", "Reference,Gold\n1041,Mill opens"), ReadConfig()))


def test_prepare_says_what_it_guessed(cli, write, tmp_path):
    path = write("a.csv", f"Source,AP\n\nBody,Headline\n{A},Mill opens")
    outcome = cli(mode="prepare", data_path=path, output=tmp_path / "out")
    assert outcome.status == 0
    assert all(f"read as the {part}" in outcome.err for part in ("header", "article", "summary"))


@pytest.mark.parametrize("above", ["Source,AP\n\n", "Content,News\nPages,2\n", "Summary\n"])
def test_a_note_above_the_header_is_not_the_header(articles, above):
    assert articles("a.csv", f"{above}Day,Body\nMonday,{A}\nFriday,{B}") == [A, B]


@pytest.mark.parametrize(
    "content", [f"text\nstory\n{A}", f"n,text\n1,story\n2,{A}", f"id,text\na,story\nb,{A}"]
)
def test_a_row_with_a_usual_name_is_not_the_header(articles, content):
    assert articles("a.csv", content) == ["story", A]


@pytest.mark.parametrize(
    "below",
    [
        f"\nDay,Report\nMonday,{A}",
        f"Day,Report\n2024-01-05,{A}\n2024-01-06,{B}",
        f"Day,Report,Headline\n2024-01-05,{A},Mill opens\n2024-01-06,{B},Bakers hired",
    ],
)
def test_a_note_above_unknown_columns_is_not_the_header(articles, below):
    with pytest.raises(UserError, match=r"'day', 'report'.*--source_field"):
        articles("a.csv", f"Source,AP\n{below}")


@pytest.mark.parametrize("label", ["17", "A-1023", "https://example.org/mill", "2024-01-05"])
def test_one_row_shows_that_a_code_is_no_article(articles, label):
    assert articles("a.csv", f"Article,Body\n{label},{A}") == [A]


@pytest.mark.parametrize("above", ["", "Mill news\t\r\n"])
def test_excels_unicode_text_is_a_table(articles, above):
    content = f"{above}Day\tStory\r\nMonday\t{A}\r\nFriday\t{B}\r\n"
    assert articles("a.txt", content.encode("utf-16")) == [A, B]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (f"Day\tReport\nMonday\t{A}\nFriday\t{B}", "report"),
        (f"Mill news\t\nDay\tReport\nMonday\t{A}\nFriday\t{B}", "report"),
        (f"Article\n{A}\n{B}", "article"),
    ],
)
def test_a_text_file_that_may_be_a_table_says_how_to_read_it(articles, caplog, content, column):
    assert articles("a.txt", content) == [content] and "--source_field" in caplog.text
    assert articles("a.txt", content, source_field=column) == [A, B]


@pytest.mark.parametrize(
    "content", [f"{A}\n\nYear\tOutput\n1990\t12\n1991\t14", f"Story, continued\nWell, {A}"]
)
def test_an_article_is_not_taken_for_a_table(articles, content):
    assert articles("a.txt", content) == [content]


@pytest.mark.parametrize("frame", ["{text}", "{n}\t{text}", "{text}\t{n}"])
@pytest.mark.parametrize(
    "texts", [['"We grind', "on and on", 'all day"'], ['"Go," he said', '"Now"', '"On', 'up"']]
)
def test_a_stray_quote_joins_no_rows_of_a_tsv(articles, frame, texts):
    lines = [frame.format(n=n or "n", text=text) for n, text in enumerate(["text", *texts])]
    assert articles("a.tsv", "\n".join(lines)) == texts


@pytest.mark.parametrize("texts", [["a\n\nb", "c"], ["a\nb", "c\nd"], ['a "b"\nc']])
def test_a_quoted_tsv_of_one_column_keeps_its_lines_together(articles, texts):
    file = io.StringIO()
    csv.writer(file, delimiter="\t").writerows([text] for text in ["text", *texts])
    assert articles("a.tsv", file.getvalue()) == texts


@given(st.lists(st.sampled_from(['"a', 'a"', '"a"', '"a," b', "a", 'a "b" c']), min_size=1, max_size=9))
def test_an_unquoted_tsv_has_a_record_for_each_line(read, tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "unquoted.tsv"
    path.write_text("id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)))
    assert [text.strip('"') for (text,) in read(path, need_summary=False)] == [
        text.strip('"') for text in texts
    ]


@pytest.mark.parametrize("frame", ["{text}", "{n}\t{text}"])
def test_a_stray_quote_joins_no_rows_across_blank_lines(articles, frame):
    texts = ['"We grind', 'a "fine" flour, ""they"" say', 'all day"']
    lines = [frame.format(n=n or "n", text=text) for n, text in enumerate(["text", *texts])]
    assert articles("a.tsv", "\n\n".join(lines)) == texts


@pytest.mark.parametrize("delimiter", ",;|")
def test_a_quote_that_may_join_rows_of_a_csv_draws_a_warning(articles, caplog, delimiter):
    content = 'n,text\n1,"We grind\n2,all day"'.replace(",", delimiter)
    assert articles("a.csv", content) == [f"We grind\n2{delimiter}all day"]
    assert "a.csv:2: a quote spans 2 lines, read as one row" in caplog.text


def test_real_sentences_without_quoting_are_a_record_each(shared, read, articles):
    texts = [text for text, _ in read(shared / "cnndm/raw-val.csv")[:200]]
    lines = [" ".join(part.split()) + "." for text in texts for part in text.split(". ") if part.strip()]
    assert len(lines) > 3000
    assert (
        articles("a.tsv", "id\ttext\n" + "".join(f"{n}\t{line}\n" for n, line in enumerate(lines))) == lines
    )


def tables(alphabet):
    """Draws rows of one to three cells, none of which is blank."""
    cell = st.text(alphabet, max_size=6).filter(str.strip)
    return st.integers(1, 3).flatmap(
        lambda width: st.lists(st.tuples(*[cell] * width), min_size=1, max_size=5)
    )


def read_back(folder, rows, **dialect):
    path = folder / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **dialect).writerows([("text", "note", "more")[: len(rows[0])], *rows])
    records = read_corpus(str(path), ReadConfig(source_field="text"), need_summary=False)
    return [tuple(cell.strip() for _, cell in record.row) for record in records]


def stripped(rows):
    return [tuple(map(str.strip, row)) for row in rows]


@settings(max_examples=300)
@given(
    tables('a é"""\'\\,;|\t\r\n'),
    st.sampled_from(sorted(csv.list_dialects())),
    st.sampled_from(",;|\t"),
    st.sampled_from([{}, {"quoting": csv.QUOTE_ALL}, {"quoting": csv.QUOTE_NONNUMERIC}]),
)
@example([("a", "'a''a'")], "excel", ",", {})
@example([("\\", "\t a")], "unix", "\t", {})
def test_what_the_csv_module_writes_reads_back(tmp_path_factory, rows, dialect, delimiter, quoting):
    # With one column the header shows no delimiter, so that the suffix's must be meant.
    delimiter = delimiter if len(rows[0]) > 1 else ","
    found = read_back(tmp_path_factory.getbasetemp(), rows, dialect=dialect, delimiter=delimiter, **quoting)
    assert found == stripped(rows)


PIECES = [A, '"Go,"', '5"', '"', "it's", "\\", "a;b", "a|b", "\t", "\n", "\n\n", "\n\nText,Summary\n"]
PROSE = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map(" ".join).filter(str.strip)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(PROSE, PROSE), min_size=1, max_size=4),
    st.sampled_from(",;|\t :~\x1f"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\r\n", "\n"]),
)
def test_paragraphs_that_the_csv_module_writes_read_back(tmp_path_factory, rows, delimiter, quoting, end):
    dialect = {"delimiter": delimiter, "quoting": quoting, "lineterminator": end}
    assert read_back(tmp_path_factory.getbasetemp(), rows, **dialect) == stripped(rows)


def test_a_line_inside_a_quoted_text_is_not_the_header(articles):
    text = f"Notes\n\nSource,Summary\n{A}"
    assert articles("a.csv", f'n,text\n1,"{text}"\n2,{B}') == [text, B]


@pytest.mark.parametrize(
    "dialect",
    [
        {"escapechar": "\\", "doublequote": False},
        {"escapechar": "\\", "quoting": csv.QUOTE_NONE},
        {"escapechar": "\\", "doublequote": False, "quoting": csv.QUOTE_ALL},
        {"quotechar": "'"},
        {"quotechar": "'", "quoting": csv.QUOTE_ALL},
    ],
)
@given(rows=tables("a \"\"''\\,;|\t\n"), delimiter=st.sampled_from(",;|\t"))
def test_backslashes_and_single_quotes_read_back_once_a_cell_shows_them(
    tmp_path_factory, dialect, rows, delimiter
):
    rows = [("n", *row[:2]) for row in [(f'It\'s "on"{delimiter} he said',) * len(rows[0]), *rows]]
    assert read_back(tmp_path_factory.getbasetemp(), rows, delimiter=delimiter, **dialect) == stripped(rows)


@pytest.mark.parametrize("first", ['"We grind on', 'The 5" stone', '"Go," he said'])
def test_single_quotes_in_a_tsv_without_quoting_stay(articles, first):
    texts = [first, "'The mill is open'"]
    assert articles("a.tsv", "n\ttext\n" + "".join(f"1\t{text}\n" for text in texts)) == texts


def test_a_stray_quote_joins_no_cells_of_a_tsv(read, write):
    assert read(write("a.tsv", 'text\tsummary\n"We grind\tall day"\n')) == [('"We grind', 'all day"')]


@pytest.mark.parametrize(
    ("cell", "way"), [(r'"It\"s on, now"', "backslashes"), ("'It''s on, now'", "'"), ('"It""s on, now"', "")]
)
def test_quoting_that_is_not_excels_is_said(articles, caplog, cell, way):
    caplog.set_level(logging.INFO, "pgbidir")
    [text] = articles("a.csv", f"n,text\n1,{cell}\n", source_field="text")
    assert text.replace('"', "'") == "It's on, now"
    assert [message.partition("quoted with ")[2] for message in caplog.messages] == [way] * bool(way)


def test_a_note_above_a_single_column_is_not_the_header(articles):
    assert articles("a.csv", f"Source,AP\nArticle\n{A}\n{B}") == [A, B]


def test_a_name_of_two_words_is_not_two_columns(articles):
    with pytest.raises(UserError, match="no header"):
        articles("a.csv", f"Story Copy\n{A}")
    assert articles("a.csv", "Article Text\nMill opens") == ["Mill opens"]


def test_quotes_that_never_close_are_passed_over_once(read, write, monkeypatch):
    """On each line one quote would close a text and the next open another, so none ever ends."""
    lines_split = []

    def counting(lines, **dialect):
        return csv.reader((lines_split.append(line) or line for line in lines), **dialect)

    monkeypatch.setattr("pgbidir.documents.tabular.tables._split", counting)
    path = write("a.tsv", "summary\ttext\n" + 'Nails of 5"\t"They are sold out.\n' * 500)
    assert read(path) == [('"They are sold out.', 'Nails of 5"')] * 500
    assert len(lines_split) < 20 * 500
