"""Choosing a new roundtable's language."""

from typing import NamedTuple

from bot.core.detect_language import detect_language
from bot.core.text.language_names import locale_for


class LanguageChoice(NamedTuple):
    """What the models are told to write in, and the catalogue for Roundtable's own words."""

    language: str | None  # None tells the models to write in the language of the question.
    locale: str | None  # None if the language is unknown or has no catalogue.


def choose_language(asked_for: str | None, question: str, channel_fallback: str | None) -> LanguageChoice:
    if not asked_for and (detected := detect_language(question)):
        return LanguageChoice(None, locale_for(detected))
    language = asked_for or channel_fallback
    return LanguageChoice(language, locale_for(language))
