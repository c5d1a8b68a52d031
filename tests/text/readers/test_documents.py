"""HTML, Markdown, Word, RTF and PDF become prose. The texts are model-written."""

import io
import subprocess
import sys
import zipfile

import pytest
from fpdf import FPDF
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.errors import UserError

TITLE = "The mill reopens"
FIRST = "The old mill at Harby did not grind for ten years, and it opened again on Friday."
SECOND = "Its owners hired twelve bakers & a miller, who will start before the harvest."
PROSE = f"{TITLE}\n\n{FIRST}\n\n{SECOND}"

PAGE = f"""<!DOCTYPE html><html><head><title>Harby News</title><style>p {{ color: red }}</style></head>
<body><header>Harby News, since 1901</header><nav>Home</nav><div class="cookie-bar">We use cookies.</div>
<ul><li><a href="/a">Sport</a> | <a href="/b">Weather</a></ul>
<div class="with-sidebar"><h1><a href="/mill">{TITLE}</a></h1><script>let a = "<p>";</script>
<p>The old <b>mill</b> at <a href="https://example.org">Harby</a> did not
   grind for <del>nine</del> ten years,<sup><a href="#1">[1]</a></sup> and it opened again on Friday.
<figure><img src="data:image/png;base64,{"A" * 9000}" alt="A wheel">
<figcaption>The wheel</figcaption></figure>
<table><tr><td>Year<td>Sacks</table><pre>grind --fine</pre><p hidden>Secret.</p>
<!-- A note. -->{SECOND.replace("&", "&amp;")}</div>
<aside>Read more.</aside><footer>All rights kept.</footer></body></html>"""

POST = f"""---
title: Mill
---
# {TITLE}
![A wheel](data:image/png;base64,{"A" * 9000})

The old **mill** at [Harby](https://example.org) did not
grind for ~~nine~~ ten years,[^1] and it `opened` again on Friday.
```sh
grind --fine
```
| Year | Sacks |
|---|---|
| 1990 | 12 |

> [!NOTE]
> {SECOND}

[^1]: A note.
"""

RTF = (
    rf"{{\rtf1\ansi{{\fonttbl\f0 Helvetica;}}{{\b {TITLE}}}\par {FIRST}\par"
    rf"\trowd\cellx1\cellx2 Year\cell Sacks\cell\row\pard {SECOND}\par}}"
)


def docx(padding=""):
    def paragraph(text, style="Normal"):
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'

    tracked = "</w:t></w:r><w:del><w:r><w:delText>once</w:delText></w:r></w:del>"
    tracked += "<w:ins><w:r><w:t>not</w:t></w:r></w:ins><w:r><w:t>"
    body = paragraph(TITLE, "Heading1") + paragraph(FIRST.replace("not", tracked)) + padding
    body += f"<w:tbl><w:tr><w:tc>{paragraph('Sacks')}</w:tc></w:tr></w:tbl>{paragraph('The wheel', 'C')}"
    body += paragraph(SECOND.replace("&", "&amp;"))
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    style = '<w:style w:type="paragraph" w:styleId="C"><w:name w:val="caption"/></w:style>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"<w:document {space}><w:body>{body}</w:body></w:document>")
        archive.writestr("word/styles.xml", f"<w:styles {space}>{style}</w:styles>")
    return file.getvalue()


def pdf(*pages, password=""):
    """Each page is a list of (x, y, font, size, text), in millimetres from the top left."""
    document = FPDF()
    if password:
        document.set_encryption(owner_password=password, user_password=password)
    for page in pages:
        document.add_page()
        for x, y, font, size, text in page:
            document.set_font(font, size=size)
            document.text(x, y, text)
    return bytes(document.output())


def report():
    def furniture(number):
        return [(20, 10, "times", 11, "Harby News"), (100, 285, "times", 11, f"Page {number}")]

    first = [
        (20, 40, "times", 16, TITLE),
        (20, 46, "times", 11, FIRST[:50]),
        (20, 260, "times", 7, "1 A note."),
    ]
    second = [
        (20, 40, "times", 11, FIRST[51:]),
        (20, 60, "times", 11, "Table 1: Sacks of flour in each year"),
    ]
    second += [(x, y, "times", 11, "Sacks sold") for x in (20, 90) for y in (70, 80)]
    second += [(20, 100, "courier", 11, "grind --fine"), (20, 120, "times", 11, SECOND)]
    second += [(20, 140, "times", 11, "The bakers . . . . . . . . . 12")]
    return pdf(first + furniture(1), second + furniture(2))


DOCUMENTS = {"a.html": PAGE, "a.md": POST, "a.rtf": RTF, "a.docx": docx(), "a.pdf": report()}


@pytest.fixture
def prose(read, write):
    def prose(name, content, **flags):
        [(article,)] = read(write(name, content), need_summary=False, **flags)
        return article

    return prose


@pytest.mark.parametrize("name", DOCUMENTS)
def test_only_the_prose_is_read_with_or_without_the_suffix(prose, name):
    expected = PROSE.replace("years, ", "years,\n") if name == "a.pdf" else PROSE
    assert prose(name, DOCUMENTS[name]) == prose("no-suffix", DOCUMENTS[name]) == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>One<br>two<br><br>Three</p><ul><li>Four<li>Five</ul>", "One\ntwo\n\nThree\n\n- Four\n\n- Five"),
        ("<div>One<pre>code</pre>Two</div>", "One\n\nTwo"),
        ("<p>It holds 10<sup>6</sup> grains.<sup>2</sup> <q>No</q></p>", 'It holds 10^6 grains. "No"'),
        ("<html><body><p>One.</p></body></html><p>Two.</p>", "One.\n\nTwo."),
        (f"<html><div>Sign in.</div><main>{FIRST}</main>", FIRST),
        (f"<html><article>{FIRST}</article><article>Two.</article>", f"{FIRST}\n\nTwo."),
        (f"<html><form><table><tr><td>{FIRST * 8}</table></form>", FIRST * 8),
        (f"<html><section id='cookies'>We bake.</section>{FIRST}", f"We bake.\n\n{FIRST}"),
        ('<?xml version="1.0" encoding="latin-1"?><html><meta charset="koi8-r">Café', "Café"),
        ("<html>" + "<div>" * 400 + "Deep.", "Deep."),
    ],
    ids=lambda value: value[:25],
)
def test_a_page_in_a_text_file(prose, html, expected):
    assert prose("page.txt", html) == expected


@pytest.mark.parametrize(
    "text", ["<unk> wins a <b> prize", "<p> is the tag of a paragraph.", "# One\n\n    Two"]
)
def test_plain_text_is_not_taken_for_markup(prose, text):
    assert prose("a.txt", text) == text


def test_a_lone_tag_in_markdown_is_a_word(prose):
    assert prose("a.md", "Put <name> in a <script> tag, <b>now</b>.") == "Put <name> in a <script> tag, now."


def test_a_no_break_space_follows_a_mark_as_a_space_does(prose):
    assert prose("a.md", "#\xa0Mill opens\n\n*\xa0It grinds.") == "Mill opens\n\n- It grinds."


def test_a_rule_is_no_front_matter(prose):
    assert prose("a.md", "---\n\nOne is kept.\n\n---\n\nTwo.") == "One is kept.\n\nTwo."
    assert prose("a.md", '+++\ntitle = "Mill"\n+++\nOne.') == "One."


@given(st.lists(st.text("ab<>&*é語\"'", min_size=1).map("a{}".format), min_size=1))
def test_escaped_text_comes_back(read, tmp_path_factory, paragraphs):
    path = tmp_path_factory.getbasetemp() / "any.html"
    path.write_bytes(
        "".join(f"<p>{text.replace('&', '&amp;').replace('<', '&lt;')}" for text in paragraphs).encode()
    )
    assert read(path, need_summary=False) == [("\n\n".join(paragraphs),)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.md", "```\ncode\n```", "no prose is left"),
        ("a.pdf", pdf([]), "a scan needs OCR"),
        ("a.pdf", pdf([(20, 40, "times", 11, FIRST)], password="oats"), "without a password"),
        ("a.pdf", report()[:300], "damaged"),
        ("a.pdf", "<html>Not found", "no .pdf file inside"),
        ("a.docx", docx()[:-30], "damaged"),
        ("a.docx", docx(" " * 33_000_000), "over the limit"),
        ("a.html", "<div>" * 5000 + "Deep.", "nested too deeply"),
        ("a.md", ">" * 5000 + " Deep.", "nested too deeply"),
        ("a.odt", b"PK\x03\x04\x14\0\0\0", "save it as .docx"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as .docx"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_document_that_cannot_be_read_is_named_with_its_cure(prose, name, content, message):
    with pytest.raises(UserError, match=f"{name}: .*{message}"):
        prose(name, content)


@pytest.mark.parametrize(
    ("name", "module"),
    [("a.docx", "mammoth"), ("a.pdf", "pdfminer.high_level"), ("a.rtf", "striprtf.striprtf")],
)
def test_without_the_extra_its_name_is_given(prose, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UserError, match=r"pip install 'pgbidir\[documents\]'$"):
        prose(name, DOCUMENTS[name])


def test_a_folder_counts_what_it_skips(read, write, tmp_path, caplog):
    for name, content in {"a.md": POST, "README.md": POST, "wheel.png": b"\x89PNG", "old/b.md": POST}.items():
        write(name, content)
    assert read(tmp_path, need_summary=False) == [(PROSE,)]
    assert "skipped 3 of 4 entries ('README.md', 'old/', 'wheel.png')" in caplog.text


def test_importing_loads_no_library_of_a_format():
    program = "import sys, pgbidir.text.writers, pgbidir.text.rouge; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = {"tensorflow", "google.protobuf", "nltk", "lxml", "markdown_it", "mammoth", "pdfminer", "pyarrow"}
    heavy |= {"chardet", "openpyxl"}
    assert not heavy & set(modules)
