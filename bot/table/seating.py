"""Who sits at a new roundtable, in which role, and in which language."""

from collections import Counter
from typing import NamedTuple

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.table.models import Participant
from bot.text.languages import detect_language, locale_for

# Role panels: which roles there are, and which seat plays each.

ROLES = ("Skeptic", "Optimist", "Pragmatist", "Domain Expert", "Contrarian")


def cast(seats: list[Participant], size: int) -> list[Participant]:
    """Spread the first `size` roles over as many families, and then as many seats, as there are."""
    panel: list[Participant] = []
    for role in ROLES[:size]:
        by_family = Counter(each.family for each in panel)
        by_seat = Counter(each.seat for each in panel)
        # A guest or a paste seat would remember its first role while playing a second.
        free = [seat for seat in seats if seat.route == "api" or not by_seat[seat.seat]]
        if not free:
            raise Refusal(
                _("A paste or guest seat plays one role. Name more seats for a panel of {size}.").format(
                    size=size
                )
            )
        seat = min(free, key=lambda seat: (by_family[seat.family], by_seat[seat.seat]))
        panel.append(seat.model_copy(update={"role": role}))
    return panel


# Choosing a new roundtable's language.


class LanguageChoice(NamedTuple):
    """What the models are told to write in, and the catalogue for Roundtable's own words."""

    language: str | None  # None tells the models to write in the language of the question.
    locale: str | None  # None if the language is unknown or has no catalogue.


def choose_language(asked_for: str | None, question: str, channel_fallback: str | None) -> LanguageChoice:
    if not asked_for and (detected := detect_language(question)):
        return LanguageChoice(None, locale_for(detected))
    language = asked_for or channel_fallback
    return LanguageChoice(language, locale_for(language))
