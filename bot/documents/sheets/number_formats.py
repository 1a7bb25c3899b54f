"""Excel's number formats, applied for their meaning and not for their looks.

A format has up to four sections, for positive numbers, negative numbers, zero and text, unless conditions
such as `[>=1000]` choose among them. The chosen section's words, sign, unit and scale are kept. Its rounding
and its separators are not, and dates are written in ISO 8601, so that no reader has to guess a locale.
"""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Literal

from bot.documents.sheets.cells import Cell, Quantity, digits, text_of

# Files name these formats by number only. Those left out show a bare number.
BUILT_IN = {
    **dict.fromkeys((9, 10, 67, 68), "0%"),
    **dict.fromkeys((*range(14, 18), 22, *range(27, 32), 36, *range(50, 59), *range(71, 75)), "yyyy-mm-dd"),
    **dict.fromkeys((*range(18, 22), *range(32, 36), 45, 47, 75, 76), "h:mm:ss"),
    **dict.fromkeys(range(37, 41), "0;(0)"),
    **dict.fromkeys((5, 6, 7, 8, 42, 44), "$0;($0)"),
    46: "[h]:mm:ss",
}

_TOKEN = re.compile(r'"[^"]*"?|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d*\.?\d+)\]")
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_PLACEHOLDERS = {"0", "#", "?"}
_LEADING_CURRENCY = re.compile(r"([-+( ]*)([$€£¥₹])([-+( ]*)")
_SHOWS_SIGN = re.compile(r"[-−–(▼↓▲△]")
_MOST_PERCENT_SIGNS = 10  # Each multiplies by 100. Under a format with more, the stored number is shown.
_DAY_MS = 86_400_000
_MOST_DAYS = 2_958_466  # Up to the end of the year 9999. Excel shows no larger number as a date or a time.


@dataclass(frozen=True)
class Section:
    """One of the parts between a format's semicolons."""

    kind: Literal["words", "number", "code", "date", "time", "duration", "text"]
    before: str = ""  # For "words", everything that is shown.
    after: str = ""
    scale: float = 1  # 100 for a percentage, 0.001 for thousands.
    pattern: tuple[str, ...] = ()  # For a code such as a phone number: its literals, with "" for each digit.
    zeros: int = 1  # The least number of digits that are shown.
    condition: tuple[str, float] | None = None

    @property
    def unit(self) -> str:
        return f"{self.before} {self.after}".strip(" +-()")

    def accepts(self, value: float) -> bool:
        return self.condition is None or _COMPARISONS[self.condition[0]](value, self.condition[1])


class NumberFormat:
    """A parsed format code. Get one from `number_format`, which parses each code once."""

    def __init__(self, code: str, date_1904: bool) -> None:
        sections = [_parse(tokens) for tokens in _split(code or "General")]
        self._date_1904 = date_1904
        self._text = sections.pop() if len(sections) > 3 or sections[-1].kind == "text" else None
        self._sections = sections[:3] or [Section("number")]
        self._has_conditions = any(section.condition for section in self._sections)
        numeric = [section for section in self._sections if section.kind == "number"]
        # Under "1.5 M" and "20 K" in one format, only the stored values can be compared with each other.
        self._measure = numeric[0] if len({section.scale for section in numeric}) == 1 else Section("number")
        self._unit = self._measure.unit
        self._is_numeric = bool(numeric)
        self.is_general = self._sections == [Section("number")] and self._text in (None, Section("text"))

    def show_text(self, text: str) -> str:
        if self._text is None:
            return text
        return self._text.before + (text if self._text.kind == "text" else "") + self._text.after

    def show(self, value: float) -> Cell:
        """The cell for a number. It is an empty string if the format shows nothing."""
        if self.is_general or not math.isfinite(value):
            return value
        section, is_for_negatives = self._choose(value)
        if section.kind in ("date", "time", "duration"):
            return _moment(value, section.kind, self._date_1904)
        if section.kind == "code" and value >= 0 and value.is_integer():
            return _code(int(value), section)
        is_words = section.kind == "words"
        text = section.before.strip() if is_words else self._number(value, section, is_for_negatives)
        if not text or not self._is_numeric:
            return text
        return Quantity(text, value * self._measure.scale, self._unit)

    def show_saved(self, value: str) -> str:
        """A value that was saved with a chart. The chart draws it even if the format shows nothing."""
        try:
            return text_of(self.show(float(value))) or value
        except ValueError:
            return value

    def _choose(self, value: float) -> tuple[Section, bool]:
        """The section for a value, and whether that section takes negative numbers only."""
        sections = self._sections
        if not self._has_conditions:
            if value < 0 and len(sections) > 1:
                return sections[1], True
            return sections[2 if value == 0 and len(sections) > 2 else 0], False
        for index, section in enumerate(sections):
            if index == 1 and len(sections) == 3 and section.condition is None:
                if value < 0:
                    return section, True
            elif section.accepts(value):
                comparison, bound = section.condition or ("", 0)
                return section, comparison in ("<", "<=") and bound <= 0
        return Section("number"), False

    def _number(self, value: float, section: Section, is_for_negatives: bool) -> str:
        around = section.before + section.after
        if value == 0 and not section.zeros:
            return around.strip()
        # A section for negative numbers may differ in nothing but its colour, which text cannot show.
        says_sign = is_for_negatives and (
            _SHOWS_SIGN.search(around) or section.unit != self._choose(1)[0].unit
        )
        sign = "-" if value < 0 and not (says_sign and around) else ""
        return f"{sign}{section.before}{digits(abs(value) * section.scale)}{section.after}"


@cache
def number_format(code: str, date_1904: bool = False) -> NumberFormat:
    return NumberFormat(code, date_1904)


def duration(seconds: float) -> str:
    minutes, milliseconds = divmod(round(abs(seconds) * 1000), 60_000)
    fraction = f".{milliseconds % 1000:03}" if milliseconds % 1000 else ""
    sign = "-" if seconds < 0 else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{fraction}"


def _split(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append("0" if token.lower() == "general" else token)
    return sections


def _parse(tokens: list[str]) -> Section:
    found = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    condition = (found[1], float(found[2])) if found else None
    lowered = [token.lower() for token in tokens]
    if any(re.fullmatch(r"\[(h+|m+|s+)\]", token) for token in lowered):
        return Section("duration", condition=condition)
    places = [index for index, token in enumerate(lowered) if token in _PLACEHOLDERS]
    if {"h", "s"} & set(lowered) and not {"y", "d"} & set(lowered) and (not places or ":" in lowered):
        return Section("time", condition=condition)
    if {"y", "m", "d"} & set(lowered) and (not places or "s" in lowered):
        return Section("date", condition=condition)
    if not places:
        if "@" not in tokens:
            return Section("words", _literal(tokens), condition=condition)
        at = tokens.index("@")
        return Section("text", _literal(tokens[:at]), _literal(tokens[at + 1 :]))
    return _parse_number(tokens, places[0], places[-1] + 1, condition)


def _parse_number(tokens: list[str], start: int, end: int, condition: tuple[str, float] | None) -> Section:
    body = tokens[start:end]
    if start and tokens[start - 1] == ".":
        start, body = start - 1, [".", *body]
    if _is_code(body):
        pattern = tuple("" if token in _PLACEHOLDERS else _literal([token]) or " " for token in body)
        before, after = _literal(tokens[:start]), _literal(tokens[end:])
        return Section("code", before, after, pattern=pattern, zeros=body.count("0"), condition=condition)
    if tokens.count("%") > _MOST_PERCENT_SIGNS:
        return Section("number", condition=condition)
    scale = 100.0 ** tokens.count("%")
    # Each comma after the digits divides by 1,000. A fixed denominator, as in "# ?/16", is no unit.
    skipped = ",.0123456789/" if "?" in body else ",."
    while end < len(tokens) and tokens[end] in skipped:
        scale /= 1000 if tokens[end] == "," else 1
        end += 1
    before, after = _literal(tokens[:start]).lstrip(), _literal(tokens[end:]).strip()
    if after and after[0] not in ")-" and not (after[0] == "%" and "%" in tokens):
        after = f" {after}"
    if currency := _LEADING_CURRENCY.fullmatch(before):
        before, after = (currency[1] + currency[3]).replace(" ", ""), f" {currency[2]}{after}"
    # Accounting formats show zero as a dash, followed by placeholders that stay blank.
    zeros = int("0" in body or before.strip() not in ("-", "–", "—"))
    return Section("number", before, after, scale, zeros=zeros, condition=condition)


def _is_code(body: list[str]) -> bool:
    """Whether digits are padded or set apart as in a postal code or a phone number."""
    if {".", ",", "/", "e+", "e-"} & {token.lower() for token in body}:
        return False
    return body.count("0") > 1 or bool(
        _literal([token for token in body if token not in _PLACEHOLDERS]).strip()
    )


def _literal(tokens: list[str]) -> str:
    """What tokens show. Colours, conditions, locales and padding show nothing."""
    shown = []
    for token in tokens:
        if token.startswith("[$"):
            shown.append(token[2:-1].partition("-")[0])
        elif token.startswith('"'):
            shown.append(token.strip('"'))
        elif token[0] not in "[_*":
            shown.append(token[-1])
    return "".join(shown)


def _code(value: int, section: Section) -> str:
    left = list(f"{value:0{section.zeros}}")
    filled = [literal or (left.pop() if left else "") for literal in reversed(section.pattern)]
    return (section.before + "".join([*left, *reversed(filled)]) + section.after).strip()


def _moment(days: float, kind: str, date_1904: bool) -> Cell:
    if abs(days) > _MOST_DAYS:
        return days
    if kind == "duration" or days < 1:
        return duration(days * 86_400)
    if kind == "time":
        return duration(days % 1 * 86_400)
    # Excel counts a 29 February 1900, which never was.
    epoch = datetime(1904, 1, 1) if date_1904 else datetime(1899, 12, 30 if days >= 60 else 31)
    try:
        moment = epoch + timedelta(milliseconds=round(days * _DAY_MS))
    except OverflowError:
        return days
    return moment.isoformat(" ", "milliseconds").removesuffix(".000").removesuffix(" 00:00:00")


GENERAL = number_format("General")
