"""Tables as people keep them: which line is the header, which column the text, and where a row ends."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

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


@pytest.mark.parametrize("above", ["Source,AP\n\n", "Content,News\nPages,2\n", "Summary\n"])
def test_a_note_above_the_header_is_not_the_header(articles, above):
    assert articles("a.csv", f"{above}Day,Body\nMonday,{A}\nFriday,{B}") == [A, B]


@pytest.mark.parametrize(
    "content", [f"text\nstory\n{A}", f"n,text\n1,story\n2,{A}", f"id,text\na,story\nb,{A}"]
)
def test_a_row_with_a_usual_name_is_not_the_header(articles, content):
    assert articles("a.csv", content) == ["story", A]


def test_a_note_above_unknown_columns_is_not_the_header(articles):
    with pytest.raises(UserError, match=r"'day', 'report'.*--source_field"):
        articles("a.csv", f"Source,AP\n\nDay,Report\nMonday,{A}")


@pytest.mark.parametrize("above", ["", "Mill news\t\r\n"])
def test_excels_unicode_text_is_a_table(articles, above):
    content = f"{above}Day\tStory\r\nMonday\t{A}\r\nFriday\t{B}\r\n"
    assert articles("a.txt", content.encode("utf-16")) == [A, B]


def test_a_text_file_with_unknown_columns_says_how_to_read_them(articles, caplog):
    content = f"Day\tReport\nMonday\t{A}\nFriday\t{B}"
    assert articles("a.txt", content) == [content] and "--source_field" in caplog.text
    assert articles("a.txt", content, source_field="report") == [A, B]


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
