"""HTML, Markdown, Word, RTF and PDF become prose. The texts are model-written."""

import io
import subprocess
import sys
import zipfile

import pytest
from fpdf import FPDF
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import pages
from pgbidir import UserError, read
from pgbidir.documents.prose import markup

TITLE = "The mill reopens"
FIRST = "The old mill at Harby did not grind for ten years, and it opened again on Friday."
SECOND = "Its owners hired twelve bakers & a miller, who will start before the harvest."
PROSE = f"# {TITLE}\n\n{FIRST}\n\n{SECOND}"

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
title: {TITLE}
---
# {TITLE}
![A wheel](data:image/png;base64,{"A" * 9000})

The old **mill** at [Harby](https://example.org) did not
grind for ~~nine~~ ten years, and it `opened` again on Friday.
```sh
grind --fine
```
| Year | Sacks |
|---|---|
| 1990 | 12 |

> [!NOTE]
> {SECOND}
"""

RTF = (
    rf"{{\rtf1\ansi{{\fonttbl\f0 Helvetica;}}\outlinelevel0{{\b {TITLE}}}\par\pard {FIRST}\par"
    rf"\trowd\cellx1\cellx2 Year\cell Sacks\cell\row\pard {SECOND}\par}}"
)


def docx(padding=""):
    def paragraph(text, style="Normal"):
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'

    tracked = "</w:t></w:r><w:del><w:r><w:delText>once</w:delText></w:r></w:del>"
    tracked += "<w:ins><w:r><w:t>not</w:t></w:r></w:ins><w:r><w:t>"
    body = paragraph(TITLE, "Heading1") + paragraph(FIRST.replace("not", tracked)) + padding
    cell = f"<w:tc>{paragraph('Sacks')}</w:tc>"
    body += f"<w:tbl><w:tr>{cell * 2}</w:tr></w:tbl>{paragraph('The wheel', 'C')}"
    body += paragraph(SECOND.replace("&", "&amp;"))
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    style = '<w:style w:type="paragraph" w:styleId="C"><w:name w:val="caption"/></w:style>'
    style += '<w:style w:type="character" w:styleId="H"><w:rPr><w:vanish/></w:rPr></w:style>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"<w:document {space}><w:body>{body}</w:body></w:document>")
        archive.writestr("word/styles.xml", f"<w:styles {space}>{style}</w:styles>")
    return file.getvalue()


def pdf(*contents, password=""):
    """Each page is a list of (x, y, font, size, text), in millimetres from the top left."""
    document = FPDF()
    if password:
        document.set_encryption(owner_password=password, user_password=password)
    for page in contents:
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
        (20, 260, "times", 7, "1 A note"),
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


@pytest.mark.parametrize("name", DOCUMENTS)
def test_only_the_prose_is_read_with_or_without_the_suffix(spelled, name):
    assert spelled(name, DOCUMENTS[name]) == spelled("no-suffix", DOCUMENTS[name]) == PROSE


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
        ('<?xml version="1.0" encoding="latin-1"?><html><meta charset="koi8-r">Café', "Café"),  # it is UTF-8
        ("<html>" + "<div>" * 400 + "Deep.", "Deep."),
    ],
    ids=lambda value: value[:25],
)
def test_a_page_in_a_text_file(spelled, html, expected):
    assert spelled("page.txt", html) == expected


@pytest.mark.parametrize(
    "text", ["<unk> wins a <b> prize", "<p> is the tag of a paragraph.", "# One\n\n    Two"]
)
def test_plain_text_is_not_taken_for_markup(spelled, text):
    assert spelled("a.txt", text) == text


def test_a_lone_tag_in_markdown_is_a_word(spelled):
    assert (
        spelled("a.md", "Put <name> in a <script> tag, <b>now</b>.") == "Put <name> in a <script> tag, now."
    )


def test_a_no_break_space_follows_a_mark_as_a_space_does(spelled):
    assert spelled("a.md", "#\xa0Mill opens\n\n*\xa0It grinds.") == "# Mill opens\n\n- It grinds."


def test_a_rule_is_no_front_matter(spelled):
    assert spelled("a.md", "---\n\nOne is kept.\n\n---\n\nTwo.") == "One is kept.\n\nTwo."
    assert spelled("a.md", '+++\ntitle = "Mill"\n+++\nOne.') == "# Mill\n\nOne."


@given(st.lists(st.text("ab<>&*é語\"'", min_size=1).map("a{}".format), min_size=1))
def test_escaped_text_comes_back(paragraphs):
    html = "".join(f"<p>{text.replace('&', '&amp;').replace('<', '&lt;')}" for text in paragraphs)
    assert [block.text for block in markup.whole(html).blocks] == paragraphs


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
def test_a_document_that_cannot_be_read_is_named_with_its_cure(spelled, name, content, message):
    with pytest.raises(UserError, match=f"{name}: .*{message}"):
        spelled(name, content)


@pytest.mark.parametrize(
    ("name", "module"),
    [("a.docx", "mammoth"), ("a.pdf", "pypdfium2"), ("a.rtf", "striprtf.striprtf")],
)
def test_without_the_extra_its_name_is_given(spelled, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    for reader in ("docx", "pdf", "pdf_lines", "rtf"):
        monkeypatch.delitem(sys.modules, f"pgbidir.documents.prose.{reader}", raising=False)
    with pytest.raises(UserError, match=r"pip install 'pgbidir\[documents\]'$"):
        spelled(name, DOCUMENTS[name])


def test_a_folder_counts_what_it_skips(tmp_path, caplog):
    (tmp_path / "old").mkdir()
    for name in ("a.md", "README.md", "wheel.png", "old/b.md"):
        (tmp_path / name).write_text(POST)
    assert [(one.name, str(one)) for one in read(tmp_path)] == [("a", PROSE)]
    assert "skipped 3 of 4 entries ('README.md', 'old/', 'wheel.png')" in caplog.text


def test_plain_text_loads_no_library_of_a_format(pytestconfig):
    examples = pytestconfig.rootpath / "examples/article.txt"
    program = "import sys, pgbidir as p; p.Summarizer.load().summarize(p.read(sys.argv[1]))\n"
    program += "print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, examples], text=True).split()
    heavy = {
        "tensorflow",
        "google.protobuf",
        "nltk",
        "lxml",
        "markdown_it",
        "mammoth",
        "pypdfium2",
        "pyarrow",
    }
    heavy |= {"chardet", "openpyxl", "trafilatura"}
    assert not heavy & set(modules)


STORY = f"<p>{FIRST}</p><p>{SECOND}</p><p>Flour goes on sale in May, at a stall beside the old wheel.</p>"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("It shuts on <time>4 May</time> for <button>repairs</button>.", "It shuts on 4 May for repairs."),
        (
            'Ask the <span class="author">clerk</span> to <a href="/e">edit</a> it.',
            "Ask the clerk to edit it.",
        ),
        ('See <a href="#law">§</a> 4 of the act.', "See § 4 of the act."),
        (
            'It is <span hidden="until-found">not </span>safe<b class="visually-hidden"> (link)</b>.',
            "It is not safe.",
        ),
        ('It costs <span style="text-decoration: line-through">9 </span>7 crowns.', "It costs 7 crowns."),
        (
            "On the 1<sup>st</sup> it had 9 m<sup>2</sup> of oats<sup>3</sup>.",
            "On the 1st it had 9 m^2 of oats.",
        ),
        ("It holds 2<sup><i>n</i></sup> or 10<sup><i>n</i></sup> sacks.", "It holds 2^n or 10^n sacks."),
        ("Add <math><mn>5</mn></math> grams to it.", "Add 5 grams to it."),
        ("&gt; 5 sacks is too many.", "\\> 5 sacks is too many."),
    ],
)
def test_a_sentence_of_a_page_reads_as_it_is_shown(spelled, html, expected):
    assert expected in spelled("a.html", f"<article>{STORY}<p>{html}</p></article>").split("\n\n")


@pytest.mark.parametrize("name", ["share-price", "social-care", "cookie-recipes", "author-rights", "naval"])
def test_a_topic_is_no_furniture_for_its_id(spelled, name):
    page = f"<div id=a>{STORY}</div><div id={name}><p>Prices fell by half.</p></div>"
    text = spelled("a.html", f"{page}<div id=comments><p>I hate mills.</p></div>")
    assert text.endswith("old wheel.\n\nPrices fell by half.")


def test_a_page_keeps_its_structure_and_loses_its_teasers(spelled):
    page = f"""<title>Harby News | {TITLE}</title><article>{STORY}<h2>Jobs</h2><ul><li>Two more come.</ul>
    <blockquote>We are glad.</blockquote><p>Read more: <a href=/b>Bakers strike</a><p>{FIRST[::-1]}.</article>
    <div><h2>More stories</h2><h3><a href=/c>Fire</a></h3><p>A barn burned down in Otley on Monday.</div>"""
    blocks = spelled("a.html", page).split("\n\n")
    assert blocks[0] == f"# {TITLE}"
    assert blocks[4:] == ["## Jobs", "- Two more come.", "> We are glad.", FIRST[::-1] + "."]


@pytest.mark.parametrize(
    ("text", "charset"),
    [("Łódź śpi.", "iso-8859-2"), ("Мост закрыт.", "koi8-r"), ("橋が落ちた。", "iso-2022-jp")],
)
@pytest.mark.parametrize("padding", [0, 100_000])
def test_a_page_is_read_in_its_own_charset(spelled, caplog, text, charset, padding):
    page = '<html><meta http-equiv="Content-Type" content="text/html; charset={}">' + " " * padding + "<p>{}"
    assert spelled("a.html", page.format(charset, text).encode(charset)) == text
    assert spelled("a.html", page.format("cp1251", text).encode(charset), encoding=charset) == text
    assert not caplog.messages


def test_real_pages_are_read_with_little_else(shared):
    assert pages.scores(pages.overlaps(shared / "pages/pages.jsonl.gz"))[2] >= 0.95


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<style name> sets it.\n\n*So* it is.", "<style name> sets it.\n\nSo it is."),
        ("Type <title>.\n\n    </title>\n\nThen go.", "Type <title>.\n\nThen go."),
        ("Use `List<T>` or <https://a.example>.", "Use List<T> or https://a.example."),
        (
            "---\nNote: it is shut.\n\nAlso: it rots.\n---\nGo.",
            "\\Note: it is shut.\n\n## Also: it rots.\n\nGo.",
        ),
        ("<div class=related>\n\n[Mills](/m)\n\n</div>", "Mills"),
        ("It is \x1b[1mshut\x1b[0m.", "It is shut."),
        ("It grinds.[^1]\n\n[^1]: Slowly.", "It grinds.\n\n% Slowly."),
        ("Ana: Go.  \nBo: No.\n\n**Ana:** Why?", "Ana: Go.\n\nBo: No.\n\nAna: Why?"),
        (
            "One.\n\n## References\n\n1. Roe 2019.\n\n## End\n\nTwo.",
            "One.\n\n% References\n\n% Roe 2019.\n\n## End\n\nTwo.",
        ),
        ("One.\n\n## References\n\nThey borrow a value.", "One.\n\n## References\n\nThey borrow a value."),
        (f"News\n\n> {FIRST}", f"News\n\n{FIRST}"),
    ],
)
def test_markdown_is_its_authors_whole_text(spelled, text, expected):
    assert spelled("a.md", text) == expected


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def equation(xml):
    xml = xml.replace("[", "<r><t>").replace("]", "</t></r>")
    return f'<oMath xmlns="http://schemas.openxmlformats.org/officeDocument/2006/math">{xml}</oMath>'


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        *((run("9", f"<w:{name}/>") + run("7"), "7") for name in ("vanish", "strike", "dstrike")),
        (run("9", '<w:rStyle w:val="H"/>') + run("7", '<w:rStyle w:val="H"/><w:vanish w:val="0"/>'), "7"),
        (f'<w:fldSimple w:instr="REF a">{run("7")}</w:fldSimple>', "7"),
        *(
            (f"{run('7')}<w:r>{end}</w:r>{run('big')}", "7\nbig")
            for end in ("<w:cr/>", '<w:br w:type="page"/>')
        ),
        (run("10") + run("6", '<w:vertAlign w:val="superscript"/>'), "10^6"),
        (equation("[x=]<f><fPr/><num>[a+1]</num><den>[2]</den></f>"), "x=(a+1)/2"),
        (equation("<sSup><e>[10]</e><sup>[-3]</sup></sSup>"), "10^-3"),
        (equation("<rad><deg/><e>[2]</e></rad>"), "[formula]"),
    ],
)
def test_word_reads_as_its_page_shows(spelled, xml, expected):
    assert f"\n\nAdd {expected} sacks.\n\n" in spelled(
        "a.docx", docx(f"<w:p>{run('Add ')}{xml}{run(' sacks.')}</w:p>")
    )


@pytest.mark.parametrize(
    ("rtf", "expected"),
    [
        (r"It is {\deleted not \u8220?so\rdblquote }safe.", "It is safe."),
        (r"Pay \strike 9 \strike0 7 \v or 8 \plain now{\striked1 ever}.", "Pay 7 now."),
        (r"Add 10\super -3\nosupersub  g of salt{\super 2}.", "Add 10^-3 g of salt."),
        (r"One{\deleted \par gone} line.\par Two\line lines.", "One line.\n\nTwo\nlines."),
        (r"It caf\'e9.\'9d", "It café.\ufffd"),
        ("\\ansicpg1250 Cho\\'9d, Le\x9d.", "Choť, Leť."),
        (r"\ls1{\listtext \'b7\tab}Oats <b>\par\pard Rye \u-10179?\u-8704?", "- Oats <b>\n\nRye 😀"),
        (r'See {\field{\*\fldinst{HYPERLINK "http://a.example"}}{\fldrslt{\ul this}}}.', "See this."),
    ],
)
def test_rtf_reads_as_its_page_shows(spelled, rtf, expected):
    assert spelled("a.rtf", ("{\\rtf1\\ansi " + rtf + "}").encode("latin-1")) == expected


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("<dt>Weir<dd>A low dam.<dd>It holds water back.", ["Weir: A low dam.", "It holds water back."]),
        ("<dt><p>Weir:</p><dd><p>A low dam.", ["Weir: A low dam."]),
        ("<dt>Weir</dt><dt>Sill</dt><dd>A low dam.", ["Weir", "Sill: A low dam."]),
        ("<dt><p>Weir<p>Sill<dd>A low dam.", ["Weir: Sill: A low dam."]),
        ("<dt>Is it safe?<dd>It is.", ["Is it safe? It is."]),
        ("<dt>Weir<dd><pre>x = 1</pre>", ["Weir"]),
    ],
)
def test_a_definition_makes_one_block_with_its_term(entry, expected):
    document = markup.whole(f"<dl>{entry}</dl><p>{FIRST}")
    assert [block.text for block in document.blocks] == [*expected, FIRST]
