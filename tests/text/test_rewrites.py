"""Each shortcut through the tables gives what `re.sub` gives without it."""

import random
import re
from re import _parser

import pytest

from pgbidir.text import layout, marks, prose, styles
from pgbidir.text.rewrites import SEPARATOR, Cued, Rewrite, rewrite
from tests.text.test_prose import FRAGMENTS, LAYOUT

TABLES = [
    *(layout.CHARACTERS, layout.LINES, prose.RAW_STOPS, prose.CASED, prose.PLAIN_TEXT),
    *(marks.WITHOUT_BACK_MATTER, marks.WITHOUT_MARKS, marks.WITHOUT_QUOTED, layout.SPACE_BEFORE_OPENING),
    *(style.split + style.spell for style in styles.STYLES.values()),
]
CUED = list(dict.fromkeys(rule for table in TABLES for rule in table if isinstance(rule, Cued)))
PIECES = [
    *FRAGMENTS,
    *LAYOUT,
    *[", ", ", ", ". ", f" {SEPARATOR} ", "plain words ", "and", "A", "anti- ", "n't", "'s", "'90 ", "ol'"],
    *["cannot", "gonna", "http://a.b/c", "a@b.c", "1,000", "1 1/2", "555 123 4567", ":)", "Yahoo!", "&nbsp;"],
]


def plainly(text, table):
    for pattern, replacement in table:
        text = re.sub(pattern, replacement, text, flags=re.ASCII)
    return text


def texts(count):
    draw = random.Random(0)
    return [f" {''.join(draw.choices(PIECES, k=draw.randrange(25)))} " for _ in range(count)]


def spelled(parsed, draw):
    """Draws a text that should match a parsed pattern. Hypothesis's `from_regex` is too slow for ours."""

    def one(kind, value):
        match kind.name:
            case "LITERAL":
                return chr(value)
            case "RANGE":
                return chr(draw.randint(*value))
            case "IN" if value[0][0].name != "NEGATE":
                return one(*draw.choice(value))
            case "BRANCH":
                return spelled(draw.choice(value[1]), draw)
            case "SUBPATTERN":
                return spelled(value[-1], draw)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, repeated = value
                return spelled(list(repeated) * draw.randint(least, min(most, least + 2)), draw)
            case "AT":
                return ""
        return draw.choice("azAZ05é雨" * 4 + ".,:'- ")

    return "".join(one(*node) for node in parsed)


@pytest.mark.parametrize("rule", CUED, ids=range(len(CUED)))
def test_no_match_lacks_a_cue(rule):
    draw, parsed = random.Random(0), _parser.parse(rule.pattern)
    matches = [spelled(parsed, draw) for _ in range(200)]
    expected = [plainly(match, [rule]) for match in matches]
    assert [rewrite(match, (rule,)) for match in matches] == expected != matches


def test_tables_do_what_they_would_without_shortcuts():
    for text in texts(300):
        for table in TABLES:
            assert rewrite(text, table) == plainly(text, table)
        marked = layout.unwrap(text)
        assert rewrite(marked, prose.RAW_STOPS) == plainly(marked, prose.RAW_STOPS)


@pytest.mark.parametrize("style", ["ptb", "split_hyphens"])
def test_passing_over_plain_words_changes_no_token(style):
    table, lone_mark = styles.STYLES[style].split, f"{styles._LONE_MARK}|"
    one_by_one = [
        (rule.pattern.removeprefix(styles._PLAIN_WORDS).replace(lone_mark, ""), rule.replacement)
        for rule in table
        if rule != styles._BEFORE_COMMA
    ]
    assert len({*table} - {*one_by_one}) == 2
    for text in texts(1000):
        assert rewrite(text, table) == plainly(text, one_by_one)


@pytest.mark.parametrize(
    "replacement", ["x", r"\n", r"\2\1", r"<\1>", r"\g<1>0", r"\g<0>>", r"{\1}", r"\1\n", r"\\1", r"\101"]
)
def test_a_replacement_means_what_it_does_to_re(replacement):
    table = (Rewrite("(a)|(b)", replacement),)
    assert rewrite("a b c", table) == plainly("a b c", table)
