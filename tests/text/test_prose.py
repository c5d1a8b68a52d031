"""All texts here are model-written."""

import re
import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.data.texts import tokens_of
from pgbidir.text.layout import unwrap
from pgbidir.text.prose import LONGEST, read_sentences
from pgbidir.text.styles import STYLES

STYLE = "split_hyphens"
STORY = [
    "The café on Mill Lane will close for five weeks while its floor is replaced, the owner said on Monday.",
    "Dr. Renée Okafor, who bought it from Tansy Corp. Europe in 2019, has offered staff their full pay.",
    "Work by the U.S. firm Halden Floors starts on Jan. 5 and should cost about 3.5 million crowns.",
    "Regulars can use a stall in Market Square until then.",
]
LONG_QUOTATION = "We looked at every plan that came in over the winter and found none we could pay for. " * 14

CHATS = [
    [
        f"{start} the backup of the billing database has failed again since",
        f"{start} i will look at the disk on the second host, and then",
        f"{start} thanks",
    ]
    for start in ("[09:07] cho:", "9:07 PM <cho>", "12/03/24, 09:07 - Cho Min:", "[2024-03-12 09:07:33] cho:")
]

# A text, and its sentences with a bar between them. A tilde marks one that is not eligible.
RAW = [
    *(("\n".join(lines), "~" + "|~".join(lines)) for lines in CHATS),
    (
        "The clerk wrote down each word of the call, and shortly after\n9:07 he said: the line is dead.",
        "The clerk wrote down each word of the call, and shortly after 9:07 he said: the line is dead.",
    ),
    (
        "Pool to reopen\n\nThe pool opens in May. It has a new roof.",
        "~Pool to reopen|The pool opens in May.|It has a new roof.",
    ),
    (
        "Pool to reopen\nBy Ann Reed\nSwimmers can return in May.\nFees will not rise.",
        "~Pool to reopen|~By Ann Reed|Swimmers can return in May.|Fees will not rise.",
    ),
    (
        "Town pool to reopen after two years of repairs to roof\n" + "\n".join(STORY[1:]),
        "~Town pool to reopen after two years of repairs to roof|" + "|".join(STORY[1:]),
    ),
    (
        "Some salts (e.g. Epsom) help, as Roe et al. [4] show in Fig. 3 and Eq. (2). Lt. Col. "
        "J. R. Hale agrees.",
        "Some salts (e.g. Epsom) help, as Roe et al. [4] show in Fig. 3 and Eq. (2).|Lt. Col. "
        "J. R. Hale agrees.",
    ),
    (
        "She moved to the U.S. The firm stayed at 4 Elm St. It took 20 ms. Then add 2 tbsp. of oil.",
        "She moved to the U.S.|The firm stayed at 4 Elm St.|It took 20 ms.|Then add 2 tbsp. of oil.",
    ),
    ("The van was Tom's. Police took it away.", "The van was Tom's.|Police took it away."),
    ("The dam was built in 1931.[4] Work took years.", "The dam was built in 1931.[4]|Work took years."),
    (
        "It rose in May.[note 2] It fell in June.[a] It held in July.² So it is.",
        "It rose in May.[note 2]|It fell in June.[a]|It held in July.²|So it is.",
    ),
    ("On Monday, Bo wrote:\n> The disk is full.", "~On Monday, Bo wrote:|~The disk is full."),
    (
        "From: Ana <a@example.org>\nTo: Bo\n\n"
        "On 3 May at 9:07, Bo J. Roe <b@example.org>\nwrote:\n>> Keep it.\n"
        ">Sell it.\nwe sold the van\n\n-- \nAna Roe\nShe signs all of her mail like this.",
        "~we sold the van",
    ),
    (
        "On Monday at 9:30 the mayor quit. She wrote:\n\n> I am tired.",
        "On Monday at 9:30 the mayor quit.|~She wrote:|~I am tired.",
    ),
    ("It is sold.\n" + "_" * 40 + "\nVans mailing list\nvans@example.org", "It is sold."),
    ("The van is sold.It was too old.", "The van is sold.|It was too old."),
    (
        "The van was sold in May.Drivers had asked for a new one all winter.Repairs cost $4.50 a mile.",
        "The van was sold in May.|Drivers had asked for a new one all winter.|Repairs cost $4.50 a mile.",
    ),
    ("Use os.Path or java.io.File at Roe.Com today.", "Use os.Path or java.io.File at Roe.Com today."),
    (
        "\x1b[1;31mThe van\x1b(B\x1b[m is \x1b]8;;http://a.b\x1b\\sold\x1b]8;;\x07 now.\x1b[2K",
        "The van is sold now.",
    ),
    ("the disk is full. dr. lee has the key.", "the disk is full.|dr. lee has the key."),
    ("今天下雨了。我们不出去！好吗？", "今天下雨了。|我们不出去！|好吗？"),
    ("आज बारिश हुई। हम घर पर रहे।", "आज बारिश हुई।|हम घर पर रहे।"),
    ("Il a dit : « Je pars. » Elle est restée ici.", "Il a dit : « Je pars. »|Elle est restée ici."),
    (
        '"It is safe. We checked it," Hale said. "Is it?" Roe asked. "I doubt it very much."',
        '"It is safe. We checked it," Hale said.|"Is it?" Roe asked.|~"I doubt it very much."',
    ),
    (
        "Hale said: 'The players' bus is late. It's stuck.' The fans' patience held.",
        "Hale said: 'The players' bus is late. It's stuck.'|The fans' patience held.",
    ),
    (
        "They sang 'Two Sisters' at dusk. Nobody went home.",
        "They sang 'Two Sisters' at dusk.|Nobody went home.",
    ),
    (
        'Hale said: "The mayor lied. The bridge is safe.\n\n"Nobody was hurt. That is '
        'all."\n\nRoe did not reply.',
        '~Hale said: "The mayor lied.|~The bridge is safe.|~"Nobody was hurt. That is '
        'all."|Roe did not reply.',
    ),
    ('The 27" screen is new. It costs less now.', 'The 27" screen is new.|It costs less now.'),
    (
        "What changed:\n- The cache is now shared.\n- faster start\n2. Logs are kept for a week.",
        "~What changed:|The cache is now shared.|~faster start|Logs are kept for a week.",
    ),
    (
        "Rest for a day. Do not:\n\n* Drive a car.\n* Drink any alcohol.\n\nCall us on Monday.",
        "Rest for a day.|~Do not:|~Drive a car.|~Drink any alcohol.|Call us on Monday.",
    ),
    (
        "# Plans\n\n- The mill will open. It has a new roof.\n\na | b | c\n- Fares will not rise.",
        "~Plans|The mill will open.|It has a new roof.|~a | b | c|Fares will not rise.",
    ),
    (
        "## Rejected ideas\n\n- Sell the old mill.\n- Close the ferry too.\n\nWe met on Monday.",
        "~Rejected ideas|~Sell the old mill.|~Close the ferry too.|We met on Monday.",
    ),
    (
        "Subject: Disk\nHi Sam,\nI freed some space.\n> The disk is full. We lost it "
        "all.\nTell me if it helps.",
        "~Subject: Disk|~Hi Sam,|I freed some space.|Tell me if it helps.",
    ),
    (
        "Sales rose in May.\nnorth\t12\t14\nsouth\t9\t11\nCosts fell in June.",
        "Sales rose in May.|~north 12 14|~south 9 11|Costs fell in June.",
    ),
    (
        "Run it like this.\n```sh\nmake all\n\nThis builds the tree.\n```\nIt takes a minute.",
        "Run it like this.|~make all|~This builds the tree.|It takes a minute.",
    ),
    (
        "Updated: 10:42 GMT, 3 May.\n\nFigure 2: The valve from above.\n\nThe pier in 2009 (file photo).",
        "~Updated: 10:42 GMT, 3 May.|~Figure 2: The valve from above.|~The pier in 2009 (file photo).",
    ),
    (
        "A cross-\ning for the dry-dock is well-\nknown. The dry-\ndock suits pre-\nand "
        "post-war anti-\nNazi art.",
        "A crossing for the dry-dock is well-known.|The dry-dock suits pre- and post-war anti-Nazi art.",
    ),
]
TOKENIZED = [
    "~by . ann reed and tom hale .|~published : . 10:01 est , 3 may 2013 .|the pool opens in may .",
    "( cnn ) -- a 42 - year - old u.s. pilot has landed .|~scroll down for video .|was he hurt at all ?",
    '" it is safe . we checked it , " hale said .|the pool opens in may .|~" i am very glad . "|so is roe .',
    "hale said : ' the bus is late . it is stuck . '|the fans ' patience held .|they sang ' abide ' twice .",
    "~hale said : ' the mayor lied .|~' the bridge is safe .|~' nobody was hurt . '|roe did not reply .",
    "`` it is safe . we checked it , '' hale said .|~the pier at dusk -lrb- file photo "
    "-rrb-|it is shut now .",
]

FRAGMENTS = [
    *STORY,
    *["The", "it", "Dr.", "U.S.", "Inc.", "No.", "5", "e.g.", "well", "said", "if", "[1]", "...", "``"],
    *".,!?:\"'-é雨。«»“”‘’()",
    *[" ", " ", " ", " ", ". ", "\n", "\n\n", "-\n", "\t", "\xa0", "\x01", "\x1d", "\u241e"],
]
LAYOUT = ["\n- ", "\n1. ", "\n> ", "\n```\n", "\n# ", "\r\n", "e\u0301", "ﬁ", "x" * 210, "|"]


def generated(fragments):
    return st.lists(st.sampled_from(fragments), max_size=30).map("".join)


def shown(text, tokenized=False):
    return "|".join("~" * (not s.eligible) + s.text for s in read_sentences(text, STYLE, tokenized))


@pytest.mark.parametrize(("text", "expected"), RAW)
def test_raw_text_is_split_and_judged(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize("expected", TOKENIZED)
def test_tokenized_text_is_split_and_judged(expected):
    assert shown(expected.replace("~", "").replace("|", " "), tokenized=True) == expected


@pytest.mark.parametrize("width", range(30, 125, 7))
def test_hard_wrapped_text_reads_as_the_plain_text(width):
    assert shown("Café to close\n\n" + textwrap.fill(" ".join(STORY), width)) == "~Café to close|" + "|".join(
        STORY
    )


@pytest.mark.parametrize(
    "disguise",
    [
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("fl", "ﬂ").replace("fi", "ﬁ").replace("ff", "ﬀ"),
        lambda text: "\xa0" * 6000 + text.replace(" ", "\xa0 "),
        lambda text: "data:image/png;base64," + "iVBORw0KGg+/" * 800 + " " + text,
        lambda text: ("iVBORw0KGg+/" * 6 + "\r\n") * 50 + "Zg==\r\n" + text,
        lambda text: text.replace("replaced", "re\xad\nplaced").replace(". W", ".\r\nW"),
    ],
)
def test_encoding_and_padding_change_nothing(disguise):
    assert shown(disguise(" ".join(STORY))) == "|".join(STORY)


@pytest.mark.parametrize("marks", ['""', "“”", "''", "‘’"])
def test_no_part_of_a_long_quotation_is_eligible(marks):
    text = f"Hale said: {marks[0]}{LONG_QUOTATION}So we stop.{marks[1]} The vote is in May."
    *quoted, last = read_sentences(text, STYLE, False)
    assert [sentence.eligible for sentence in quoted] == [False] * 15
    assert (last.text, last.eligible) == ("The vote is in May.", True)


@pytest.mark.parametrize("tokenized", [False, True])
@pytest.mark.parametrize("unit", ["and so on ", "雨", '" a ', "( b ", "A, "])
def test_text_without_stops_gives_bounded_pieces(unit, tokenized):
    sentences = read_sentences(unit * 3000, STYLE, tokenized)
    assert max(len(sentence.text) for sentence in sentences) <= LONGEST
    assert "".join(sentence.text for sentence in sentences).replace(" ", "") == unit.replace(" ", "") * 3000


@pytest.mark.parametrize("text", ["", " \n\xa0\n", "\x01\x05"])
def test_blank_text_has_no_sentences(text):
    assert read_sentences(text, STYLE, False) == []


@given(generated(FRAGMENTS + LAYOUT), st.sampled_from(list(STYLES)), st.booleans())
def test_tokens_are_those_of_the_text_alone(text, style, tokenized):
    for sentence in read_sentences(text, style, tokenized):
        assert sentence.tokens == tokens_of(sentence.text, tokenized, style) != []
        assert sentence.text == sentence.text.strip(" ")
        assert not re.search("[\x00-\x1f]", sentence.text)


@given(generated(FRAGMENTS), st.booleans())
def test_no_character_of_prose_is_lost(text, tokenized):
    def visible(text):
        return re.sub("[\x00- \xa0\u241e-]", "", text)

    # Bullets and rules are no prose, so no line starts with one here.
    text = "So " + text.replace("\n", "\nso ")
    assert visible("".join(s.text for s in read_sentences(text, STYLE, tokenized))) == visible(text)


def test_a_quote_that_never_closes_does_not_take_the_rest_of_the_text():
    sentences = read_sentences('Hale said "no. ' + "The vote is in May. " * 30, STYLE, False)
    assert [sentence.eligible for sentence in sentences] == [False] * 10 + [True] * 21


def test_a_soft_hyphen_does_not_take_the_break_after_its_paragraph():
    assert unwrap(STORY[3] + "\xad") == unwrap(STORY[3])
    assert shown(f"Caf\xad\ne to close\xad\n\n{STORY[3]}\xad") == f"~Cafe to close|{STORY[3]}"
