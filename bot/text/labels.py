"""Labels such as "Verdict:", which introduce what a seat says and say nothing themselves."""

import regex

from bot.text.unicode_pattern import UnicodePattern

MAX_LABEL_CHARS = 60

_VERDICT = r"""
    (?:(?:my|our|the|final|overall|short|present|current|updated|revised|new|mein|meine|mon|ma|mi)\s){0,2}
    (?: verdict|position|recommendation|conclusion|bottom\sline
      | urteil|fazit|empfehlung|standpunkt|recommandation|avis|veredicto|posición|postura|recomendación
      | conclusión|veredito|posição|recomendação|conclusão|verdetto|posizione|raccomandazione|oordeel|advies
      | werdykt|stanowisko|вердикт|позиция|позиція|вывод|висновок|рекомендация|karar
      | 结论|結論|立场|立場|裁定|判断|判定|見解|결론|입장|판정|الحكم|الموقف|निष्कर्ष )
"""
_OTHER = r"""
    (?:(?:my|short|executive|key|main)\s)?
    (?:answer|choice|summary|tl;?dr|decision|assessment|reasons?|reasoning|rationale|why|challenge\sor\squestion)
"""
_MARKUP = r"[\s*_\#\p{So}\ufe0f]*+"  # With emoji, as in "✅ Verdict".
# As in "Verdict (revised):". Any other remark, such as "withdrawn" or "Option A", changes what the label means.
_REMARKS = r"revised|updated|unchanged|final|new|now|short|(?:in\s)?one\s(?:sentence|line)"
_REMARK = rf"(?:\((?:{_REMARKS})\){_MARKUP})?"
_COLON = r"[:：][\s*_]*+"
_ANY_ENDING = rf"{_COLON}|(?:—|[–-]\s)[\s*_]*+|\.?[\s*_]*+$"


def _pattern(words: str, ending: str) -> UnicodePattern:
    opening = rf"{_MARKUP}(?:\d{{1,2}}[.)]\s{_MARKUP})?(?P<words>{words}){_MARKUP}{_REMARK}(?:{ending})"
    return UnicodePattern(opening, regex.VERBOSE | regex.IGNORECASE)


_ANY_LABEL = _pattern(f"{_VERDICT}|{_OTHER}", _ANY_ENDING)
_LABEL_AND_COLON = _pattern(f"{_VERDICT}|{_OTHER}", _COLON)
_VERDICT_LABEL = _pattern(_VERDICT, _ANY_ENDING)
_PRESENT = (
    "my|final|current|updated?|revised|new|corrected|correction|amended|changed|actual(?:ly)?|edit|overall"
)
_CHOICE_LABEL = _pattern(rf"(?:(?:{_PRESENT})[:,]?\s){{0,2}}choice", _ANY_ENDING)


def is_label(text: str) -> bool:
    """Whether the text is a label and nothing more."""
    return len(text) <= MAX_LABEL_CHARS and bool(_ANY_LABEL.fullmatch(text))


def opens_with_label(line: str) -> bool:
    """Whether a line opens with a label, and not with the last word of a sentence that was wrapped."""
    return not line[:1].islower() and bool(_LABEL_AND_COLON.match(line))


def verdict_label(text: str) -> str:
    """The label such as "verdict" or "final position" that the text is or opens with, or an empty string."""
    found = _VERDICT_LABEL.match(text)
    return found["words"].casefold() if found else ""


def without_verdict_label(text: str) -> str:
    """Plain text without the verdict label that it opens with.

    Only a known label is ever left out of a quotation. "Do not approve:" looks just like one.
    """
    found = _VERDICT_LABEL.match(text)
    return text[len(found[0].rstrip("*_ ")) :].lstrip() if found else text


def after_choice_label(line: str) -> str | None:
    """What follows the label "Choice" that a line opens with, or None if it opens with none."""
    found = _CHOICE_LABEL.match(line)
    return line[len(found[0].rstrip("*_ ")) :].strip() if found else None
