"""Words such as "Verdict" and "Reasons", which introduce what a seat says and say nothing themselves.

Only a known label is ever left out of a quotation. "Do not approve:" looks just like one.
"""

import regex

from bot.core.text.unicode_pattern import UnicodePattern

MAX_LABEL_CHARS = 60

_VERDICT = r"""
    (?:(?:my|our|the|final|overall|short|present|current|updated|revised|mein|meine|mon|ma|mi)\s){0,2}
    (?: verdict|position|recommendation|conclusion|bottom\sline
      | urteil|fazit|empfehlung|standpunkt|recommandation|avis|veredicto|posición|postura|recomendación
      | conclusión|veredito|posição|recomendação|conclusão|verdetto|posizione|raccomandazione|oordeel|advies
      | werdykt|stanowisko|вердикт|позиция|позиція|вывод|висновок|рекомендация|karar
      | 结论|結論|立场|立場|裁定|判断|判定|見解|결론|입장|판정|الحكم|الموقف|निष्कर्ष )
"""
_OTHER = r"""
    (?:(?:my|short|executive|key|main)\s)?
    (?:answer|summary|tl;?dr|decision|assessment|reasons?|reasoning|rationale|why|challenge\sor\squestion)
"""
_MARKUP = r"[\s*_\#]*+"
_OPENING = r"{markup}(?:\d[.)]\s{markup})?(?:{words}){markup}(?:[:：]{markup}|[—–-]\s{markup}|\.?{markup}$)"


def _pattern(words: str) -> UnicodePattern:
    return UnicodePattern(_OPENING.format(markup=_MARKUP, words=words), regex.VERBOSE | regex.IGNORECASE)


_ANY_LABEL = _pattern(f"{_VERDICT}|{_OTHER}")
_VERDICT_LABEL = _pattern(_VERDICT)


def is_label(text: str) -> bool:
    """Whether the text is a label and nothing more."""
    return len(text) <= MAX_LABEL_CHARS and bool(_ANY_LABEL.fullmatch(text))


def announces_verdict(text: str) -> bool:
    """Whether the text is, or opens with, a label such as "Verdict" or "Position"."""
    return bool(_VERDICT_LABEL.match(text))


def without_label(text: str) -> str:
    """Plain text without the label that it opens with."""
    found = _ANY_LABEL.match(text)
    return text[len(found[0].rstrip("*_# ")) :].lstrip() if found else text
