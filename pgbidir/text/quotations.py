"""Tables that find where quotations open and close, and leave a note at each place.

A note stands before an opening mark and after a closing one. An apostrophe gets none.
"""

from pgbidir.text import english
from pgbidir.text.layout import ITEM, PARAGRAPH, one_of
from pgbidir.text.rewrites import ALNUM, LETTER, WHOLE_MATCH, Cued, Rewrite, Table, any_of

OPEN, CLOSE = "\x01", "\x02"  # double quotes
OPEN_SINGLE, CLOSE_SINGLE = "\x03", "\x04"
QUOTE_NOTES = "\x01-\x04"

SPEECH_VERB = one_of(english.SPEECH_VERBS)

_DOUBLES = (*'"“”„«»「」『』', "``", "''")
_DOUBLE = any_of(_DOUBLES)
_SPACE = f" {PARAGRAPH}{ITEM}"
_IN_SINGLE = f"[^{OPEN_SINGLE}{CLOSE_SINGLE}{PARAGRAPH}{ITEM}]"

# In raw text, a mark opens if it leans on what follows.
RAW_QUOTES: Table = (
    *(Rewrite(mark, mark + CLOSE) for mark in _DOUBLES),
    Cued(f"([{_SPACE}(\\[])({_DOUBLE}){CLOSE}", rf"\1{OPEN}\2", CLOSE),
    Rewrite(f"{OPEN}({_DOUBLE})([{_SPACE}])", rf"\1{CLOSE}\2"),
    Cued(f"([{_SPACE}])([“«]){CLOSE} ", rf"\1{OPEN}\2 ", *"“«"),
    Cued(f'([,:)—–-])"{CLOSE}({ALNUM})', rf'\1{OPEN}"\2', f'"(?<=[,:)—–-].){CLOSE}[^ ]'),
    Cued(f"([“„«「『]){CLOSE}({ALNUM})", rf"{OPEN}\1\2", *"“„«「『"),
    Cued(f"([{_SPACE}(\\[—\"“])(['‘`]{LETTER}|‘[0-9$£])", rf"\1{OPEN_SINGLE}\2", "'(?<![A-Za-z].)", "‘", "`"),
    Rewrite(f"{OPEN_SINGLE}(['‘](?:em|til|tis|Tis|twas|cause|n)\\b|`[^`'’]{{1,80}}`)", r"\1"),
    Rewrite(
        f"({OPEN_SINGLE}{_IN_SINGLE}*?[^s{_SPACE}{OPEN_SINGLE}]['’])([^A-Za-z0-9])", rf"\1{CLOSE_SINGLE}\2"
    ),
    # After an s, the mark closes only a phrase that nothing else does: it may be a possessive's.
    Rewrite(f"({OPEN_SINGLE}{_IN_SINGLE}*){CLOSE_SINGLE}", f"{CLOSE_SINGLE}{WHOLE_MATCH}"),
    Cued(
        f"([^{CLOSE_SINGLE}]{OPEN_SINGLE}[^{OPEN_SINGLE}{CLOSE_SINGLE}{PARAGRAPH}.]*?s['’])([^A-Za-z0-9])",
        rf"\1{CLOSE_SINGLE}\2",
        OPEN_SINGLE,
    ),
    Rewrite(CLOSE_SINGLE + OPEN_SINGLE, OPEN_SINGLE),
)

_FIRST_PERSON = one_of("i we my our me you your")
# A straight mark after any other word that ends in s is taken for a possessive's.
_BEFORE_QUOTE = " (?:as|was|is|his|has|its|this|says|words|(?:said|says|saying|added|wrote) ,)"


def _orient(mark: str, opens: str, closes: str) -> Table:
    """Notes for a straight mark with a space on each side, which only its neighbours can orient.

    After a full stop it may close a quotation, open one, or open the next paragraph of one. A doubt is
    settled by calling text quoted, since that only keeps a sentence out of a summary.
    """
    bare = f"[^{mark}{opens}{closes}{PARAGRAPH}]"
    clause = f"[^{mark}{opens}{closes}.!?]"
    before_phrase = f"[^s ,.!?{closes}]" if mark == "'" else f"[^ ,.!?{closes}]"
    # A possessive does not end the search for the next mark.
    body = f"(?:{bare}|{mark}[a-z]|[a-z] {mark} )" if mark == "'" else bare
    opened = rf"\1{opens}{mark}\2"
    goes_on = Rewrite(f"([.!?] ){mark}( {body}{{1,600}}?[.!?] {mark} )", opened)
    return (
        Rewrite(f" {mark} {mark} ", f" {mark}{closes} {opens}{mark} "),
        Rewrite(f"([:({PARAGRAPH}] ){mark}( )", opened),
        Rewrite(f"([,!?] {mark})( (?:[^ {mark},.:]+ |'s ){{0,12}}{SPEECH_VERB} )", rf"\1{closes}\2"),
        Rewrite(f"( {mark})( [.,;:)] )", rf"\1{closes}\2"),
        Rewrite(f"({_BEFORE_QUOTE} ){mark}( )", opened),
        Rewrite(f"({opens}{mark} {clause}*[^s.!?{mark}{opens}{closes}] {mark}) ", rf"\1{closes} "),
        Rewrite(
            f"({before_phrase} ){mark}( (?:{clause}|{mark}[a-z]){{1,300}}?(?: [.!?])? {mark})(?: |{closes} )",
            rf"\1{opens}{mark}\2{closes} ",
        ),
        Rewrite(f"([.!?,] ){mark}( {body}{{1,600}}? {mark}{closes})", opened),
        Rewrite(f"([.!?] ){mark}( (?:[^ .:{opens}]+ ){{0,12}}{_FIRST_PERSON} )", opened),
        Rewrite(
            f"([.!?] ){mark}( {clause}{{1,40}}[^s,.!?{mark}{opens}{closes}] {mark}) ", opened + f"{closes} "
        ),
        Rewrite(f"([{closes}{PARAGRAPH}]{body}*?[.!?] ){mark}( )", opened),  # nothing is open
        goes_on,
        goes_on,  # each match has used up the mark that the next one starts with
        Rewrite(f"([.!?,] {mark}) ", rf"\1{closes} "),
        Rewrite(f"({before_phrase} ){mark}( )", opened),
    )


# For text that is already split into tokens, with a space at each end.
TOKENIZED_QUOTES: Table = (
    Rewrite(" (``|[“«„])", rf" {OPEN}\1"),
    Rewrite(" (?:''|[”»])", WHOLE_MATCH + CLOSE),
    Rewrite(" ([‘`] )", rf" {OPEN_SINGLE}\1"),
    Rewrite("([^s] ’) ", rf"\1{CLOSE_SINGLE} "),
    Rewrite(
        f"({OPEN_SINGLE}[‘`] [^{OPEN_SINGLE}{CLOSE_SINGLE}.]*? [’']) ",
        rf"\1{CLOSE_SINGLE} ",
    ),
    *_orient('"', OPEN, CLOSE),
    *_orient("'", OPEN_SINGLE, CLOSE_SINGLE),
)
