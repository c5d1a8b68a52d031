"""Excel's number formats. But for padding, `SHOWN` is what LibreOffice 7.4 exports to CSV."""

import re
from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgbidir.documents.tabular.number_formats import show_number, show_text

EPOCH = datetime(1899, 12, 30)
ACCOUNTING = r'_(* #,##0.00_);_(* \(#,##0.00\);_(* "-"??_);_(@_)'
PHONE = "[<=9999999]###-####;(###) ###-####"
SCALED = '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0'
SHOWN = [
    ("General", 0.1 + 0.2, "0.3"),
    ("General", 123456789012, "123456789012"),
    ("General", 1e-7, "0.0000001"),
    ('General" units"', -1234.5, "-1234.5 units"),
    ("@", 2134, "2134"),
    ("00000", 2134, "02134"),
    ("000-00-0000", 2134, "000-00-2134"),
    (PHONE, 5551234567, "(555) 123-4567"),
    (PHONE, 999999, "99-9999"),
    ('"INV-"0000', 1, "INV-0001"),
    ("0%", 0.15, "15%"),
    ("0.0%", -0.004, "-0.4%"),
    (r"0.00\%", 0.15, "0.15%"),
    ("0.00", 2.675, "2.68"),
    ("0.00", -0.004, "0.00"),
    ("0", 0.5, "1"),
    ("0.0#", 1, "1.0"),
    (".00", 2134, "2134.00"),
    ("#,##0.00", 999.9999, "1,000.00"),
    ("#,###", 0, ""),
    ("000,000.0", 1, "000,001.0"),
    ("#,##0,", 1234567.891, "1,235"),
    (SCALED, 1234567.891, "1.2M"),
    (SCALED, 2134, "2.1K"),
    ('"$"#,##0.00', -1234.5, "-$1,234.50"),
    (r"#,##0.00\ [$€-40C]", 2134, "2,134.00 €"),
    ("[$-409]0.00", 1, "1.00"),
    (r"[$£-809]#,##0.00;[Red]\-[$£-809]#,##0.00", -1, "-£1.00"),
    (ACCOUNTING, -1234.5, "(1,234.50)"),
    (ACCOUNTING, 0, "-"),
    ('"Yes";"Yes";"No"', 0, "No"),
    ("0.00E+00", 999999, "1.00E+06"),
    ("0.0E-0", 1e-7, "1.0E-7"),
    ("##0.0E+0", 5551234567, "5.6E+9"),
    ("##0.0E+0", 0.15, "150.0E-3"),
    ("# ?/?", -1234.5, "-1234 1/2"),
    ("# ??/??", 3.14159, "3 14/99"),
    ("# ?/8", 0.5, "4/8"),
    ("# ?/?", 2134, "2134"),
    ("dd/mm/yyyy", 45296.4375, "05/01/2024"),
    ("d-mmm-yy", 45296, "5-Jan-24"),
    ("dddd, mmmm d, yyyy", 45296, "Friday, January 5, 2024"),
    ("mmmmm", 45296, "J"),
    ("m/d/yyyy;@", 61, "3/1/1900"),
    ('yyyy"年"m"月"d"日"', 45296, "2024年1月5日"),
    ("hh:mm:ss dd/mm/yyyy", 45296.4375, "10:30:00 05/01/2024"),
    ("dd.mm.yyyy hh:mm", 45657.99998842592, "31.12.2024 23:59"),
    ("h:mm:ss", 0.3958333333333333, "9:30:00"),
    ("h:mm AM/PM", 0.5, "12:00 PM"),
    ("mm:ss.0", 0.3958333333333333, "30:00.0"),
    ("[hh]:mm:ss", 1.083333333333333, "26:00:00"),
    ("[mm]:ss", 0.5, "720:00"),
]


@pytest.mark.parametrize(("number_format", "value", "shown"), SHOWN)
def test_a_number_is_shown_as_a_spreadsheet_shows_it(number_format, value, shown):
    assert show_number(value, number_format, EPOCH) == shown


@pytest.mark.parametrize(
    ("number_format", "value", "shown", "exact"),
    [
        ("0.00", 3.14159, "3.14", "3.14159"),
        ("0.00", 0.1 + 0.2, "0.30", "0.30"),
        ("0%", 0.1537, "15%", "15.37%"),
        ('"$"#,##0;("$"#,##0)', -1234.5, "($1,235)", "($1,234.5)"),
        ('0.0,,"M"', 1234567, "1.2M", "1.234567M"),
        ("0.0E+00", 999999, "1.0E+06", "9.99999E+05"),
        ("# ?/?", 0.33, "1/3", "0.33"),
        (";;;", 7, "", "7"),
        (ACCOUNTING, 0, "-", "0"),
        ("General", 1 / 3, "0.333333333333333", "0.3333333333333333"),
        ("0", 12345678901234567891, "12345678901234567891", "12345678901234567891"),
        ("mmm-yy", 45296.4375, "Jan-24", "2024-01-05 10:30:00"),
        ("h:mm", 0.3958449, "9:30", "09:30:00.999000"),
        ("[h]:mm", -1.5, "-36:00", "-36:00:00"),
        ("d/m/yyyy", 59, "28/2/1900", "1900-02-28"),
        ("yyyy-mm-dd", 20240105, "20240105", "20240105"),  # too late for a date
        ('[$-411]ggge"年"m"月"', 45296, "2024-01-05", "2024-01-05"),
        ("0.00;[Red]0.00", -5, "-5.00", "-5.00"),  # a file has no colours
        (SCALED, -5, "-5", "-5"),
    ],
)
def test_what_a_format_hides_is_kept_too(number_format, value, shown, exact):
    text = show_number(value, number_format, EPOCH)
    assert (text, text.exact) == (shown, exact)


@pytest.mark.parametrize(
    ("number_format", "shown"), [('"No. "@', "No.  a"), (ACCOUNTING, " a"), (";;;", " a"), ("0.00", " a")]
)
def test_a_text_gets_its_formats_words_and_is_never_hidden(number_format, shown):
    assert show_text(" a", number_format) == shown


@settings(derandomize=True)
@given(
    st.decimals(-(10**9), 10**9, places=5),
    st.from_regex(r'("\$")?(#,##0|0{1,6})(\.0{1,3}#?)?(%|E\+00)?', fullmatch=True),
)
def test_the_exact_text_is_the_value(value, number_format):
    exact = show_number(float(value), number_format, EPOCH).exact
    assert Decimal(re.sub("[$,%]", "", exact)) == value * (100 if "%" in exact else 1)


@settings(derandomize=True)
@given(
    st.datetimes(datetime(1900, 3, 1), datetime(9999, 1, 1)), st.sampled_from([EPOCH, datetime(1904, 1, 1)])
)
def test_a_date_is_shown_to_the_second(when, epoch):
    when = when.replace(microsecond=0)
    shown = show_number((when - epoch) / timedelta(days=1), "d mmm yyyy h:mm:ss AM/PM", epoch)
    assert datetime.strptime(shown, "%d %b %Y %I:%M:%S %p") == when == datetime.fromisoformat(shown.exact)


TOKENS = [*'0#?.,%/@;"\\_*[] 18ymdhse²', "E+", "General", "AM/PM", "[h]", "[<0]", "[$€-407]", "ss.0"]


@settings(derandomize=True, max_examples=500)
@given(st.lists(st.sampled_from(TOKENS), max_size=10).map("".join), st.floats() | st.integers())
def test_no_format_fails_or_leaves_a_value_without_digits(number_format, value):
    assert re.search(r"\d|nan|inf", show_number(value, number_format, EPOCH).exact)
    assert "a" in show_text("a", number_format)
