"""The roster of seats, and calls to their models. LiteLLM is imported only when a call needs it."""

from bot.seats.catalog import family_of, icon_for
from bot.seats.models import Models
from bot.seats.roster import Roster, build_roster
from bot.seats.search import always_searches, uses_google_search

__all__ = [
    "Models",
    "Roster",
    "always_searches",
    "build_roster",
    "family_of",
    "icon_for",
    "uses_google_search",
]
