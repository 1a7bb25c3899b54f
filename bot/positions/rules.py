"""Stating a position, and lifting the seal."""

from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.positions.models import Position
from bot.table import flow
from bot.table.action import (
    ANY_STAGE,
    ENDED,
    Action,
    Label,
    Requirement,
    always,
    anyone,
    asker,
    without_arguments,
)
from bot.table.arguments import Arguments, NoArguments, TypedText
from bot.table.events import PositionsOpened
from bot.table.models import Person
from bot.table.notices import PositionStated, Revealed
from bot.table.roundtable import Roundtable, RoundtableState, Stage


class NewPosition(Arguments):
    view: TypedText
    reason: TypedText = ""


def add_position(table: Roundtable, by: Person, new: NewPosition) -> None:
    if not new.view.strip():
        raise Refusal(_("Say in a line what you would do."))
    if any(
        (each.by.id, each.view, each.reason) == (by.id, new.view, new.reason)
        for each in table.latest_positions
    ):
        return
    if not table.positions:
        table.add_event(PositionsOpened(at=table.now))
    table.add_record_note(PositionStated(name=by.name), by)
    had_sealed = any(each.sealed and each.by.id == by.id for each in table.positions)
    table.positions.append(
        Position(
            by=by,
            at=table.now,
            view=new.view,
            reason=new.reason,
            sealed=table.sealed,
            changed_after_reveal=had_sealed and not table.sealed,
        )
    )


def reveal(table: Roundtable, by: Person) -> None:
    table.add_note(Revealed(name=by.name), by)
    flow.lift_seal(table)


def _invites_positions(table: RoundtableState) -> bool:
    return table.sealed and table.stage not in (Stage.ASKING, Stage.READING, Stage.BRIEFING)


ADD_POSITION = Action(
    id="position",
    label=Label(N_("Add my position"), "m"),
    arguments=NewPosition,
    transition=add_position,
    stages=ANY_STAGE,
    who=anyone,
    offered=lambda table: (
        _invites_positions(table) or table.stage in (Stage.ANSWERING, Stage.INCOMPLETE, Stage.OPEN, *ENDED)
    ),
    main=_invites_positions,
)
REVEAL = Action(
    id="reveal",
    label=Label(N_("Reveal"), "v"),
    arguments=NoArguments,
    transition=without_arguments(reveal),
    stages=ANY_STAGE,
    requires=Requirement(lambda table: table.sealed, N_("The answers are already revealed.")),
    who=asker(N_("Only {asker}, who asked the question, can reveal the answers.")),
    limited=False,  # A spent budget must not keep answers hidden that are already paid for.
    offered=_invites_positions,
    main=always,
)
