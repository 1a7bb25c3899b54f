"""How a position is worded, wherever it is shown. Plain text."""

from bot.core.formatting import clauses, listing
from bot.core.i18n import _
from bot.options.choices import choosers
from bot.options.models import Choice
from bot.options.wording import chooser_names
from bot.positions.models import Position
from bot.table.events import Note
from bot.table.notices import Revealed, SealExpired
from bot.table.quotations import with_remarks
from bot.table.roundtable import RoundtableState


def stance(position: Position, *, with_reason: bool = False) -> str:
    parts = [str(position.choice or ""), position.view, position.reason if with_reason else ""]
    return " — ".join(filter(None, parts))


def reveal_remark(table: RoundtableState, position: Position) -> str:
    """It is empty unless the roundtable was sealed, and the person could read the answers before they spoke."""
    if position.changed_after_reveal:
        return _("changed after the reveal")
    return _("first stated after the reveal") if is_late(table, position) else ""


def is_late(table: RoundtableState, position: Position) -> bool:
    """Whether the roundtable was sealed, and this person stated nothing until the seal was lifted."""
    if position.sealed or position.changed_after_reveal:
        return False
    return any(
        isinstance(each, Note) and isinstance(each.notice, (Revealed, SealExpired)) for each in table.events
    )


def holder(table: RoundtableState, position: Position) -> str:
    return with_remarks(position.by.name, reveal_remark(table, position))


def everyones_choices(table: RoundtableState) -> dict[Choice, str]:
    """Each choice with the seats and then the people who make it now. A sealed public roundtable names nobody."""
    found = {}
    for choice, seats in choosers(table).items():
        people = listing(holder(table, each) for each in table.latest_positions if each.choice == choice)
        team = _("team: {people}").format(people=people) if people else ""
        found[choice] = clauses([chooser_names(table, seats), team])
    return found
