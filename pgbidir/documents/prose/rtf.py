"""Reads RTF, by way of HTML. striprtf knows no formatting, so that is first spelled as tags in the text."""

import re
from collections.abc import Iterator
from html import escape

from striprtf.striprtf import remove_pict_groups, rtf_to_text

from pgbidir.documents.document import Document
from pgbidir.documents.prose import markup

# A character in Unicode is one token with the stand-in that follows it.
_TOKEN = re.compile(
    r"\\u-?\d+ ?(?:\\'\w\w|\?)?|\\(?P<word>[a-zA-Z]+)(?P<value>-?\d+)? ?|\\'\w\w|\\.|[{}]|[^\\{}]+", re.DOTALL
)
_TEXT_WORDS = re.compile(r"tab|line|e[mn](dash|space)|[lr](dbl)?quote|bullet")
_UNSEEN = ("deleted", "strike", "striked", "v")
_PARAGRAPHS = {"intbl": "pre", "outlinelevel": "h{}", "ls": "li"}  # the tag of one that has this word
_UNDOES = {"plain": (*_UNSEEN, "super"), "pard": (*_PARAGRAPHS,), "nosupersub": ("super",), "sub": ("super",)}
_LAYOUT_CELL = 200  # characters: a longer paragraph in a table is prose
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"  # stand for the "<" and ">" of our own tags


def read(data: bytes, name: str = "") -> Document:
    rtf = remove_pict_groups(data.decode("latin-1"))
    # Each byte is then decoded by the code page of its font.
    rtf = re.sub("[\x80-\xff]", lambda byte: f"\\'{ord(byte[0]):02x}", rtf)
    text = rtf_to_text("".join(_tagged(rtf)), "mac_roman" if r"\mac" in rtf[:12] else "cp1252", "replace")
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # RTF spells emoji in halves
    html = escape(text).replace(_OPEN, "<").replace(_CLOSE, ">").replace("\n", "<br>")
    paragraphs = re.findall(r"(.*?)<end (\w+)>", html.replace("</sup><sup>", "") + "<end p>")
    tagged = (("p" if tag == "pre" and len(text) > _LAYOUT_CELL else tag, text) for text, tag in paragraphs)
    return markup.whole("".join(f"<{tag}>{text}</{tag}>" for tag, text in tagged))


def _tagged(rtf: str) -> Iterator[str]:
    """Yields the tokens but for unseen text, with tags around raised text and at each paragraph's end."""
    groups: list[dict[str, int]] = [{}]  # for each open group, the control words that hold, with values
    for token in _TOKEN.finditer(rtf):
        text, word, state = token[0], token["word"], groups[-1]
        if text == "{":
            groups.append(dict(state))
        elif text == "}":
            del groups[max(len(groups) - 1, 1) :]
        elif word in ("par", "cell", "nestcell", "row", "sect") or text in ("\\\n", "\\\r"):
            tag = next((tag.format(state[one] + 1) for one, tag in _PARAGRAPHS.items() if one in state), "p")
            tag = "pre" if word in ("cell", "row") else tag
            text = "" if state.get("deleted") else f"{{}}{_OPEN}end {tag}{_CLOSE}"
        elif word in ("fldinst", "listtext"):
            text = "\\*"  # or striprtf would write out each link's address and each item's bullet
        elif word and not _TEXT_WORDS.fullmatch(word):
            for undone in _UNDOES.get(word, ()):
                state.pop(undone, 0)
            if word in (*_UNSEEN, *_PARAGRAPHS, "super"):
                state[word] = int(token["value"] or 1)
            text = text.rstrip() + " "  # so that it cannot run into other text than it had after it
        elif text != "\\*" and any(map(state.get, _UNSEEN)):
            text = ""
        elif text != "\\*" and "super" in state:
            text = f"{_OPEN}sup{_CLOSE}{text}{_OPEN}/sup{_CLOSE}"
        yield text
