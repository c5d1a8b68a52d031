"""Shows a sheet's value under its number format, such as `00000`, `0%` or `d-mmm-yy` (ECMA-376, 18.8.31).

A format has up to four sections, parted by `;`: for positive numbers, negative ones, zero and text.
"""

import math
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import MAX_PREC, ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache

from pgbidir.documents.tabular.values import Shown, clock_time

_LONGEST_FORMAT = 255  # as in Excel
_TOKEN = re.compile(r'(?is)"[^"]*"?|[\\_*].?|\[[^\]]*\]|general|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|.')
_CONDITION = re.compile(r"\[([<>]=?|<>|=) *(-?\d*\.?\d+)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
# By a section's index and the number of sections. The last takes whatever is left.
_USUAL_CONDITIONS = {(0, 2): (">=", 0), (0, 3): (">", 0), (1, 3): ("<", 0)}
_PADDING = {"0": "0", "?": " ", "#": ""}  # what each placeholder shows when it has no digit
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
_NAMES = {"ddd": "%a", "dddd": "%A", "mmm": "%b", "mmmm": "%B"}


@dataclass
class _Section:
    """A section's tokens, in three forms that share their indices."""

    codes: list[str] = field(default_factory=list)  # in lower case; "" for quoted or escaped text
    kinds: str = ""  # "0" a placeholder, "d" a part of a date or time, "G" General, "E" an exponent, " " text
    texts: list[str] = field(default_factory=list)  # what a token shows unless it is filled in
    condition: tuple[str, float] | None = None

    def add(self, code: str, text: str) -> None:
        is_date = re.match(r"[ymdhs]|\[[hms]", code)
        others = {"general": "G", "e+": "E", "e-": "E"} | {sign: sign for sign in ".,%/@"}
        self.kinds += "0" if code in _PADDING else "d" if is_date else others.get(code, " ")
        self.codes.append(code)
        self.texts.append(text)

    @property
    def is_for_text(self) -> bool:
        return "@" in self.kinds and not {*"0dG"} & {*self.kinds}

    def places(self, start: int = 0, end: int | None = None) -> list[int]:
        """Lists the indices of the placeholders in a range of the tokens."""
        return [index for index in range(len(self.kinds))[start:end] if self.kinds[index] == "0"]


def show_text(text: str, number_format: str) -> str:
    """Adds what a format such as `"No. "@` puts around a text. No format hides one."""
    section = _parse(number_format)[-1]
    if not (text and section.is_for_text):
        return text
    before, after = section.texts[: (at := section.kinds.index("@"))], section.texts[at + 1 :]
    return "".join(before).lstrip() + text + "".join(after).rstrip()


def show_number(value: float, number_format: str, epoch: datetime) -> Shown:
    """Shows a number, without the spaces that align it. A date is a number of days since `epoch`."""
    if isinstance(value, float) and not math.isfinite(value):
        return Shown(str(value))
    with localcontext(prec=MAX_PREC, rounding=ROUND_HALF_UP):
        # Spreadsheets work to 15 digits, so that 0.1 + 0.2 is 0.3.
        number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
        section, is_signed = _section_for(number, number_format)
        whole_value = _general(Decimal(repr(value)))
        if "d" in section.kinds:
            try:
                return _date(value, section, epoch)
            except OverflowError:  # the sheet shows ####
                return Shown(whole_value)

        def finished(texts: list[str]) -> str:
            text = "".join(texts).strip()
            return "-" * (is_signed and bool(re.search("[1-9]", text))) + text

        if "0" not in section.kinds:
            pairs = zip(section.kinds, section.texts, strict=True)
            shown = finished([_general(abs(number)) if kind == "G" else text for kind, text in pairs])
            return Shown(shown, whole_value)
        if fraction := re.search(r"(0+)/(?=[0 ])", section.kinds):
            return Shown(finished(_fraction(abs(number), section, *fraction.span(1))), whole_value)
        shown, exact = (finished(_decimal(abs(number), section, rounds)) for rounds in (True, False))
        return Shown(shown, exact if re.search(r"\d", exact) else whole_value)


@lru_cache(maxsize=1024)
def _parse(number_format: str) -> list[_Section]:
    sections = [_Section()]
    for token in _TOKEN.findall(number_format if 0 < len(number_format) <= _LONGEST_FORMAT else "General"):
        section, first = sections[-1], token[0]
        if token == ";":
            sections.append(_Section())
        elif condition := _CONDITION.fullmatch(token):
            section.condition = condition[1], float(condition[2])
        elif token.startswith("[$"):  # a currency and a locale, as in [$€-407]
            section.add("", token[2:-1].partition("-")[0])
        elif first in '"\\_':  # _x is a space as wide as x
            section.add("", {'"': token.strip('"'), "\\": token[1:], "_": " "}[first])
        elif first not in "[*" or re.fullmatch(r"(?i)\[(h+|m+|s+)\]", token):  # not a colour, nor a fill
            section.add(token.lower(), "" if token == "@" else token)
    return sections


def _section_for(number: Decimal, number_format: str) -> tuple[_Section, bool]:
    """Gives the section that shows a number, and whether a minus sign goes before it."""
    general = _parse("General")
    sections = [section for section in _parse(number_format)[:3] if not section.is_for_text] or general

    def choose(number: float) -> _Section:
        for index, section in enumerate(sections):
            condition = section.condition or _USUAL_CONDITIONS.get((index, len(sections)))
            if not condition or _COMPARISONS[condition[0]](number, condition[1]):
                return section
        return general[0]

    def marks(section: _Section) -> str:
        pairs = zip(section.kinds, section.texts, strict=True)
        return "".join(text.strip() for kind, text in pairs if kind == " ")

    chosen = choose(float(number))
    if number >= 0:
        return chosen, False
    # A section for negative numbers alone has its own sign, such as brackets, unless that is just a colour.
    positive = [choose(other) for other in (math.ulp(0), float(-number), math.inf)]
    return chosen, marks(chosen) in map(marks, positive) or not marks(chosen)


def _general(number: Decimal) -> str:
    """Spells a number in full, where a sheet would cut it to its column's width."""
    return format(number.normalize() + 0, "f") if -10 < number.adjusted() < 21 else f"{number.normalize():E}"


def _decimal(number: Decimal, section: _Section, rounds: bool) -> list[str]:
    """Fills in a section such as `#,##0.00` or `0.0E+00`. Unless it `rounds`, further decimals are added."""
    kinds, texts = section.kinds, list(section.texts)
    end = (kinds + "E").index("E")
    point = (kinds[:end] + ".").index(".")
    integers, decimals = section.places(0, point), section.places(point, end)
    number, is_grouped = number.scaleb(2 * kinds.count("%")), False
    for commas in re.finditer(r"(?<=[0.]),+", kinds):
        texts[commas.start() : commas.end()] = [""] * len(commas[0])
        if integers and commas.start() < integers[-1]:
            is_grouped = True
        else:  # each comma after the digits divides by a thousand
            number = number.scaleb(-3 * len(commas[0]))

    def rounded(number: Decimal) -> Decimal:
        return number.quantize(Decimal(1).scaleb(-len(decimals))) if rounds else number

    if end < len(kinds):
        step = len(integers) or 1  # ##0.0E+0 has exponents of 0, 3, 6 and so on
        exponent = number.adjusted() // step * step if number else 0
        exponent += step * (rounded(number.scaleb(-exponent)) >= 10**step)
        number = number.scaleb(-exponent)
        texts[end] = texts[end][0] + ("-" if exponent < 0 else texts[end][1].strip("-"))
        _fill(texts, section.places(end), str(abs(exponent)))
    whole, _, fraction = format(rounded(number), "f").partition(".")
    whole, fraction = whole.lstrip("0"), fraction.rstrip("0")
    _fill(texts, integers, whole, is_grouped)
    for place, index in enumerate(decimals):
        texts[index] = fraction[place : place + 1] or _PADDING[texts[index]]
    if point < end:
        texts[point] = "." if integers else whole + "."
        texts[max([point, *decimals])] += fraction[len(decimals) :]
    elif fraction and integers:
        texts[integers[-1]] += "." + fraction
    return texts


def _fill(texts: list[str], places: Sequence[int], digits: str, is_grouped: bool = False) -> None:
    """Puts a whole number's digits in the placeholders at `places`. The first takes all that are left."""
    cells = [_PADDING[texts[index]] for index in places[: max(len(places) - len(digits), 0)]] + [*digits]
    for power in range(3, len(cells), 3) if is_grouped else ():
        cells[-1 - power] += "," * cells[-1 - power].isdigit()
    for index in reversed(places):
        texts[index] = "".join(cells) if index == places[0] else cells.pop()


def _fraction(number: Decimal, section: _Section, start: int, slash: int) -> list[str]:
    """Fills in a section such as `# ?/?` or `?/16`, whose numerator is the tokens from `start` to `slash`."""
    texts, integers = list(section.texts), section.places(0, start)
    below = re.split(r"[^0-9?#]", "".join((code or " ")[0] for code in section.codes[slash + 1 :]))[0]
    if below.isdigit() and int(below):
        numerator, denominator = int((number * int(below)).to_integral_value()), int(below)
    else:
        numerator, denominator = (
            Fraction(number).limit_denominator(10 ** (len(below) or 1) - 1).as_integer_ratio()
        )
    whole, numerator = divmod(numerator, denominator) if integers else (0, numerator)
    _fill(texts, integers, str(whole) if whole or not numerator else "")
    texts[start : slash + 1 + len(below)] = [
        f"{numerator}/{denominator}" if numerator or not integers else ""
    ]
    return texts


def _date(days: float, section: _Section, epoch: datetime) -> Shown:
    """Fills in a section such as `d-mmm-yy`, `h:mm AM/PM` or the duration `[h]:mm:ss.0`."""
    codes, texts = section.codes, list(section.texts)
    parts = [index for index, kind in enumerate(section.kinds) if kind == "d"]
    letters = "".join(codes[index].strip("[")[0] for index in parts)
    # m is the month, but the minute after an hour or before a second.
    minutes = {parts[found.start()] for found in re.finditer("(?<=h)m|m(?=s)", letters)}
    of_clock = {i for i in parts if codes[i][0] in "hs[" or (i in minutes and len(codes[i]) < 3)}
    is_duration = "[" in "".join(codes) or (days < 1 and len(of_clock) == len(parts))
    decimals = section.places(section.kinds.rfind("d."))[:3] if "d.0" in section.kinds else []
    milliseconds = round(Decimal(days) * 86_400_000)

    def moment(milliseconds: int) -> datetime:
        # Excel counts a 29 February 1900, which never was.
        is_early = epoch.year < 1904 and 1 <= days < 60
        return epoch + timedelta(days=is_early, milliseconds=milliseconds)

    exact = (
        clock_time(milliseconds * 10**6)
        if is_duration
        else str(moment(milliseconds)).removesuffix(" 00:00:00")
    )
    if {*codes} & {*"abeg上"}:  # the eras, years and names of other calendars
        return Shown(exact)
    ticks = Decimal(abs(milliseconds) if is_duration else milliseconds).scaleb(len(decimals) - 3)
    seconds, fraction = divmod(int(ticks.to_integral_value()), 10 ** len(decimals))
    when = epoch + timedelta(seconds=seconds % 86_400) if is_duration else moment(1000 * seconds)
    _fill(texts, decimals, f"{fraction:0{len(decimals)}}")
    halves = [index for index, code in enumerate(codes) if code in ("am/pm", "a/p")]
    for index in halves:
        texts[index] = texts[index].split("/")[when.hour >= 12]
    clock = {"h": (when.hour - 1) % 12 + 1 if halves else when.hour, "m": when.minute, "s": when.second}
    for index in parts:
        code = codes[index]
        if code[0] == "[":
            texts[index] = f"{seconds // _SECONDS_IN[code[1]]:0{len(code) - 2}}"
        elif index in of_clock:
            texts[index] = f"{clock[code[0]]:0{len(code[:2])}}"
        elif code[0] == "y":
            texts[index] = f"{when.year:04}"[-4 if len(code) > 2 else -2 :]
        elif len(code) > 2:
            texts[index] = when.strftime(_NAMES[code[:4]])[: 1 if code == "mmmmm" else None]
        else:
            texts[index] = f"{when.day if code[0] == 'd' else when.month:0{len(code)}}"
    text = "".join(texts).strip()
    return Shown("-" * (is_duration and days < 0 and not text.startswith(("-", "("))) + text, exact)
