"""PDFs are drawn here operator by operator, as typesetters draw them. The texts are model-written."""

import random
import textwrap

import pytest

from tests.texts import FLOOD

FONT = "<</Type/Font/Subtype/Type1/BaseFont/{}/Encoding/WinAnsiEncoding>>"
FONTS = f"/Font<</R {FONT.format('Helvetica')}/B {FONT.format('Helvetica-Bold')}>>"
SCAN = "q 500 0 0 700 40 40 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def pdf(*pages, form=""):
    """Each page is its operators. `/X Do` draws the form."""

    def stream(content, keys=""):
        return f"<<{keys}/Length {len(content)}>>stream\n{content}\nendstream"

    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects.append(stream(form, f"/Subtype/Form/BBox[0 0 600 800]/Resources<<{FONTS}>>"))
    for page in pages:
        keys = (
            f"/MediaBox[0 0 600 800]/Resources<<{FONTS}/XObject<</X 3 0 R>>>>/Contents {len(objects) + 2} 0 R"
        )
        objects += [f"<</Type/Page/Parent 2 0 R{keys}>>", stream(page)]
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("cp1252")


def line(y, text, x=50, font="R 10"):
    """Text between braces is raised."""
    text = text.replace("(", "\\(").replace(")", "\\)")
    text = text.replace("{", ") Tj /R 6 Tf 4 Ts (").replace("}", f") Tj /{font} Tf 0 Ts (")
    return f"BT /{font} Tf {x} {y} Td ({text}) Tj ET "


SHUT = line(600, "The pier is shut.")
CELLS = "".join(line(580 - 9 * y, f"{x}a", 30 * x, "R 7") for y in range(50) for x in range(1, 20))


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (line(600, "It had 10{-6} g on 4 m{2} by the 3{rd} day."), "It had 10^-6 g on 4 m^2 by the 3rd day."),
        (line(600, "Fares{1,2} rise in 2031{3} or later.{4}"), "Fares rise in 2031 or later."),
        (
            line(600, "It has 45{1} boats.") + line(120, "1 In May.", font="R 8"),
            "It has 45 boats.\n\n% 1 In May.",
        ),
        (SHUT + line(600, "The pier is shut.", 50.3), "The pier is shut."),
        (SHUT + "".join(line(588 - 12 * y, f"So is gate {y}.") for y in range(9)) + SHUT, None),
        (
            "BT /R 10 Tf 50 600 Td [(Ren)-100(´)433(ee and Zoe)450(¨)-117( left.)] TJ ET",
            "Renée and Zoë left.",
        ),
        (
            line(588, "F", font="R 30") + line(600, "erries stop at", 70) + line(588, "noon.", 70),
            "Ferries stop at noon.",
        ),
        (
            line(588, "A", font="R 30") + line(600, "ferry is a", 72) + line(588, "ferry.", 72),
            "A ferry is a ferry.",
        ),
        (SHUT + CELLS, "The pier is shut."),
        (SHUT + "BT /R 40 Tf .7 .7 -.7 .7 99 400 Tm (DRAFT) Tj ET", "The pier is shut."),
        (
            "q 0 1 -1 0 700 0 cm " + SHUT + line(588, "So is the bar.") + "Q",
            "The pier is shut. So is the bar.",
        ),
        (
            line(600, "Never") + line(600, "is", 120) + line(600, "it", 180) + line(588, "safe."),
            "Never is it safe.",
        ),
        (
            line(600, "The well-") + line(588, "known cross-") + line(576, "ing shut."),
            "The well-known crossing shut.",
        ),
        (
            line(650, "Piers", font="R 20")
            + line(620, "Costs", font="B 10")
            + SHUT
            + line(588, "•")
            + line(588, "It rots.", 80),
            "# Piers\n\n## Costs\n\nThe pier is shut.\n\n- It rots.",
        ),
    ],
    ids=lambda value: "" if value is None or "BT" in value else value[:20],
)
def test_a_page_reads_as_it_looks(spelled, page, expected):
    text = spelled("a.pdf", pdf(page))
    assert text == expected if expected else text.count("shut") == 1


def test_the_body_may_be_a_form_under_a_stamp(spelled):
    assert (
        spelled("a.pdf", pdf("/X Do " + line(20, "Copy for the library"), form=SHUT)) == "The pier is shut."
    )


def test_scanned_pages_are_named_and_blank_ones_are_not(spelled, caplog):
    assert spelled("a.pdf", pdf(SHUT, SCAN, "", SCAN + " " + line(20, "Page 4"))) == "The pier is shut."
    assert "a.pdf: only a picture is on pages 2, 4," in caplog.text


@pytest.mark.parametrize("seed", range(12))
def test_no_word_is_lost_or_moved_in_columns_and_pages(spelled, seed):
    draw = random.Random(seed)
    lines = textwrap.wrap(FLOOD, draw.randint(36, 46), break_on_hyphens=False)
    rows, by_row, pages = draw.randint(8, 25), draw.random() < 0.5, []
    for start in range(0, len(lines), 2 * rows):
        places = [(*divmod(place, rows), text) for place, text in enumerate(lines[start : start + 2 * rows])]
        places.sort(key=lambda place: place[by_row])
        body = "".join(line(700 - 12 * row, text, 30 + 280 * column) for column, row, text in places)
        pages.append(line(780, "Harbour News") + body + line(20, f"{len(pages) + 1}"))
    assert spelled("a.pdf", pdf(*pages, line(780, "Harbour News"))).split() == FLOOD.split()
