"""Role panels: which roles there are, and which seat plays each."""

from collections import Counter

from bot.core.domain.models import Participant
from bot.core.errors import Refusal
from bot.core.i18n import _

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
