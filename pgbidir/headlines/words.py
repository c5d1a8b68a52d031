"""From a sentence to its words, and from those that stay to a line. Splitting respells nothing."""

from pgbidir.selecting.arrays import Array, Arrays
from pgbidir.text.rewrites import GLUE, Rewrite, Table, any_of

_DASH = "(?: ?(?:--+|[–—―]) ?| -+(?: -)? )"
_AGENCY = (
    r"\( ?(?i:reuters|ap|afp|upi|dpa|pti|ians|ani|xinhua|bloomberg|cnn[a-z ]*|[a-z]+\.com"
    r"|thomson reuters foundation) ?\)"
)
_NAME = "[A-Z][^ ]*(?: (?:[A-Z0-9][^ ]*|de|of|and)){0,5}"
_CAPITALS = "(?:[A-Z]{5,}|[A-Z.]{2,}(?:[ /-][A-Z.'’]{2,}){1,3})"  # a shorter word may be a speaker: "NASA:"
_PLACE_AND_DATE = f"(?:, {_NAME})?(?: \\([^()]{{1,30}}\\))?"
_DATELINE = any_of(
    [
        f"(?:\\([^()]*\\) )?(?:[^ ]+ ){{0,12}}?{_AGENCY}(?:{_DASH}| ?[-:] ?)",  # with any byline before it
        f"(?:{_NAME} )?\\(CNN[A-Za-z ]*\\) ?",
        f"{_CAPITALS}{_PLACE_AND_DATE}(?:{_DASH}|: )",
        "[–—―-]+ ",
    ]
)
# A sentence stands between two line feeds. What these take from it is no part of what it says.
_BARE: Table = (
    Rewrite(f"\n{_DATELINE}([^ a-z])", "\n\\1"),
    Rewrite(f"\n(?:[^ ]+ ){{0,4}}(?:{_AGENCY}{_DASH}|\\([Cc]nn\\) )([^\n])", "\n\\1"),  # in lower-cased text
    # Any other name is a dateline only if its dash is the last: two of them hold an insertion.
    Rewrite(f'\n{_NAME}{_PLACE_AND_DATE}{_DASH}(["“]?[A-Z](?:[^\n–—―-]|-[^ -])*\n)', "\n\\1"),
    Rewrite(r" (?:\( ?[A-Z0-9][A-Za-z0-9_]{0,8}\.[A-Z]{1,2} \)|[A-Z0-9]{2,6}_?[a-z]?\.[A-Z]{1,2}\b)", ""),
    Rewrite(r" \((?i:nyse|nasdaq) ?: ?[A-Z.]+ ?\)|\[[0-9]{1,3}\]", ""),
    Rewrite(r"([ -](?:[A-Z]\.){2,})\n", "\\1.\n"),  # the stop of "U.S." ended the sentence too
    Rewrite(" ?[.,;:]([\"'”’)]*)\n", "\\1\n"),
)
_SPLIT: Table = (
    Rewrite(r"""[;!?()\[\]"“”‘…–—―]|--+|n['’]t\b""", f"{GLUE}\\g<0>{GLUE}"),
    Rewrite("([,:])([^0-9/])", f"{GLUE}\\1{GLUE}\\2"),
    Rewrite(f"([^ \n{GLUE}])(['’](?:s|re|ve|ll|d|m)?)([ \n{GLUE}])", f"\\1{GLUE}\\2\\3"),
    Rewrite(f"([ \n{GLUE}]')([A-Za-z]{{3}}|[A-Z])", f"\\1{GLUE}\\2"),
    Rewrite(f"[ {GLUE}]*\n[ {GLUE}]*", ""),
    Rewrite(f"[ {GLUE}]* [ {GLUE}]*", " "),
    Rewrite(f"{GLUE}+", f" {GLUE}"),
)


def split(xp: Arrays, sentence: Array) -> Array:
    """Returns the words and marks [N] of a sentence [1]. One that touched the last starts with GLUE."""
    return xp.split(xp.rewrite("\n" + sentence + "\n", _BARE + _SPLIT))


def plain(xp: Arrays, words: Array) -> Array:
    """Returns words [N] in small letters, without GLUE, and with straight apostrophes."""
    return xp.lower(xp.rewrite(words, (Rewrite(GLUE, ""), Rewrite("’", "'"))))
