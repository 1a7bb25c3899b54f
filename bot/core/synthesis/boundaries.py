"""Where the sentences of one paragraph end, in any script.

A missed boundary only makes a quotation longer, while a false one can cut off a "not". So in every doubtful
case the text is left whole. The work is linear in the length of the text.
"""

from collections.abc import Iterator

import regex

from bot.core.synthesis.labels import MAX_LABEL_CHARS, is_label, opens_with_label
from bot.core.text.syntax import Span
from bot.core.text.unicode_pattern import Match, UnicodePattern

MAX_TITLE_LINE_CHARS = 300

CLOSERS = r"""[*_~"'’”»)\]）」』]*+"""
_BOUNDARY = UnicodePattern(
    rf"""
    # No sentence ends inside code, brackets or quotation marks.
    `[^`]{{1,400}}+` | \([^()]{{0,400}}+\) | \[[^\[\]]{{0,400}}+\] | "[^"]{{0,400}}+" | ~~[^~]{{1,400}}+~~
    | “[^“”]{{0,400}}+” | „[^„“]{{0,400}}+“ | «[^«»]{{0,400}}+» | 「[^「」]{{0,400}}+」 | （[^（）]{{0,400}}+）
    | (?P<spaced>[.!?]++){CLOSERS}
    | (?P<unspaced>[\p{{Sentence_Terminal}}--[.!?]]++)(?:[’”»）」』]|\*\*(?=\s|$))*+
    | (?P<line>\n)
    """,
    regex.VERBOSE | regex.V1,
)
_NEXT_SENTENCE = UnicodePattern(r"""\s[\s>]*+(?=[*_"'“„«(\[¿¡]{0,6}+(?P<first>[\p{Lu}\p{Lo}\p{N}`@]))""")
_MARGIN = UnicodePattern(r"[\s>]*+")
_LAST_WORD = UnicodePattern(r"[\p{L}\p{N}.]{0,20}", regex.REVERSE)
_ABBREVIATION = UnicodePattern(
    r"""
    \p{L} | \d\d? | (?:\p{L}{1,2}\.)+\p{L}{1,2}     # An initial, a German ordinal, "e.g" or "z.B"
    | (?!ms$)\p{L}[b-df-hj-np-tv-xz]{1,3}(?<![AEIOUaeiou]\p{L}*|[^\p{ASCII}]\p{L}*)  # "vs", "Dr", "bzw"
    | (?i: etc|approx|incl|excl|esp|est|inc|corp|co|prof|fig|eq|sec|ref|vol|dept|gov|gen|rev|al|viz|resp|ca
      | min|max|avg|ver|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|ex|env|mme|sra|ej|aprox|ecc|sig|ing
      | inkl|exkl|evtl|usw|sog|bspw|abs|abb|mio|zzgl|bijv|напр|см|ср|др|им|рис|стр|тыс|млн|руб|डॉ )
    """,
    regex.VERBOSE,
)
_NAMED_BY_LETTER = UnicodePattern(r"\b(?i:seat|plan|option|answer) \p{Lu}", regex.REVERSE)
_BOLD_LINE = UnicodePattern(r"\*\*[^*\n]{1,100}\*\*[:：]?\s*")
_BOLD_LABEL = UnicodePattern(r"[ \t>]*+\*\*[^*\n:：]{1,40}(?:[:：]\*\*|\*\*[:：])")


def sentence_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """The sentences of the paragraph between two offsets."""
    for found in _BOUNDARY.finditer(text, start, end):
        if found.lastgroup and found.start() >= start and _ends_sentence(text, found, start, end):
            yield start, found.end()
            margin = _MARGIN.match(text, found.end(), end)
            start = margin.end() if margin else found.end()
    yield start, end


def _ends_sentence(text: str, found: Match, start: int, end: int) -> bool:
    if found.lastgroup == "unspaced":
        return not (found[0] == "．" and text[found.end() : found.end() + 1].isdigit())
    if found.lastgroup == "line":
        return _ends_line_of_its_own(text, start, found.start(), end)
    following = _NEXT_SENTENCE.match(text, found.end(), end)
    if not following or ".." in found["spaced"]:
        return False
    if found["spaced"] != "." or _NAMED_BY_LETTER.match(text, start, found.start()):
        return True
    last_word = _LAST_WORD.match(text, start, found.start())
    word = last_word[0] if last_word else ""
    before_number = following["first"].isdigit() and 0 < len(word) <= 4  # "No. 5", "Art. 12"
    return not (before_number or _ABBREVIATION.fullmatch(word))


def _ends_line_of_its_own(text: str, start: int, line_end: int, end: int) -> bool:
    """Most line breaks only wrap a sentence. One after a title, or before a label, ends it."""
    if line_end - start > MAX_TITLE_LINE_CHARS:
        return False
    line = text[start:line_end].rstrip()
    if is_label(line):
        return True
    if line.rstrip("*").endswith((":", "：")):
        return False
    if opens_with_label(text[line_end + 1 : min(end, line_end + MAX_LABEL_CHARS)]):
        return True
    is_title = _BOLD_LINE.fullmatch(line) or _BOLD_LABEL.match(line)
    starts_anew = _BOLD_LINE.fullmatch(line) and _NEXT_SENTENCE.match(text, line_end, end)
    return bool(starts_anew or (is_title and _BOLD_LABEL.match(text, line_end + 1, end)))
