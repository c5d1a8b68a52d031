"""Reads Markdown, by way of HTML."""

import re
from collections import defaultdict

from markdown_it import MarkdownIt
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from pgbidir.documents.document import Document
from pgbidir.documents.prose import markup

# Between two rules there may be prose instead. So each line must look like data, and some key be a usual one.
_FRONT_MATTER = re.compile(
    r"(?:---|\+\+\+)[ \t]*\n"
    r"((?:(?>[\w\"][\w\" .-]{0,40}[:=].*|[ \t#\[\]].*|- .*|)\n)*?)"
    r"(?:---|\+\+\+|\.\.\.)\s"
)
_USUAL_KEY = re.compile(r"(?m)^(\"?[a-z][\w\".-]*|Title|Date|Author) *[:=]")
_TITLE = re.compile(r"(?im)^title *[:=] *([\"']?)([^|>\n].*?)\1 *$")
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)(?=\s|>)(?![^<>]{0,500}/>)")
_ATTRIBUTE = re.compile(r"\s+[\w-]+=")
_NEED_NO_END = ("br", "wbr", "hr", "img", "input", "p", "li", "dt", "dd", "tr", "td", "th", "meta", "link")
_LESS_THAN = "\ufdd0"  # stands for a "<" that starts no tag


def read(text: str, name: str = "") -> Document:
    # A no-break space is easily typed after a "#", and would leave the mark in the prose.
    text, title = text.replace("\xa0", " ") + "\n", None
    if (front := _FRONT_MATTER.match(text)) and _USUAL_KEY.search(front[1]):
        text, title = text[front.end() :], _TITLE.search(front[1])
    # Past `maxNesting` the parser drops text in silence, so Python's recursion limit is to come first.
    parser = MarkdownIt("commonmark", {"maxNesting": 10_000}).enable(["table", "strikethrough"])
    parser.use(admon_plugin).use(footnote_plugin).use(tasklists_plugin)
    # Checked again afterwards, since what seemed to close a tag may have been code.
    html = _hide_lone_tags(parser.render(_hide_lone_tags(text))).replace(_LESS_THAN, "&lt;")
    # GitHub's "> [!NOTE]" is the writer's own text.
    html = re.sub(r"(?s)<blockquote>\n<p>\[![A-Z]+\](.*?)</blockquote>", r"<p>\1", html)
    return markup.whole(html, title[2] if title else "")


def _hide_lone_tags(text: str) -> str:
    """Keeps a tag that is never closed as a word: in "Run <script name>" it would swallow all after it."""
    unclosed: dict[str, list[int]] = defaultdict(list)
    for tag in _TAG.finditer(text):
        if tag[1]:
            del unclosed[tag[2].lower()][-1:]
        elif tag[2].lower() not in _NEED_NO_END and not _ATTRIBUTE.match(text, tag.end()):
            unclosed[tag[2].lower()].append(tag.start())
    lone = {place for places in unclosed.values() for place in places}
    return _TAG.sub(lambda tag: _LESS_THAN + tag[0][1:] if tag.start() in lone else tag[0], text)
