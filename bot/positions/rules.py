"""Stating a position, inviting others to state theirs, and lifting the seal."""

from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.value import Value
from bot.options.models import NONE_FITS, Choice
from bot.positions.models import PeopleInvited, Position, PositionsOpened
from bot.table import flow
from bot.table.action import ANY_STAGE, ENDED, Action, Label, Requirement, TypedText, always, anyone, asker
from bot.table.models import Person
from bot.table.notices import PositionStated, Revealed
from bot.table.roundtable import Roundtable, RoundtableState, Stage


class NewPosition(Value):
    choice: Choice | None = None
    view: TypedText = ""
    reason: TypedText = ""
    for_host: bool = False  # The person was told that the Host may read it.


def choices_on_offer(table: RoundtableState) -> list[Choice]:
    return [*(Choice(option=each) for each in table.options), NONE_FITS] if table.options else []


def add_position(table: Roundtable, by: Person, new: NewPosition) -> None:
    offered = choices_on_offer(table)
    if not (new.view or new.choice):
        raise Refusal(
            _("Choose an option, or say in a line what you would do.")
            if offered
            else _("Say in a line what you would do.")
        )
    old = table.position_of(by.id)
    if old and (old.choice, old.view, old.reason) == (new.choice, new.view, new.reason):
        # The same words are no change of mind, but their author may now have agreed that the Host reads them.
        table.positions[table.positions.index(old)] = old.model_copy(update={"for_host": new.for_host})
        return
    _open_positions(table)
    table.add_record_note(PositionStated(name=by.name), by)
    had_sealed = any(each.sealed and each.by.id == by.id for each in table.positions)
    table.positions.append(
        Position(
            by=by,
            at=table.now,
            choice=new.choice,
            view=new.view,
            reason=new.reason,
            sealed=table.sealed,
            changed_after_reveal=had_sealed and not table.sealed,
            for_host=new.for_host,
        )
    )


def invite(table: Roundtable, by: Person, people: list[Person]) -> None:
    """Nobody is told twice, and nobody is told who has stated a position."""
    known = {person.id for person in (*table.invited, *(each.by for each in table.positions))}
    new = tuple({person.id: person for person in people if person.id not in known}.values())
    if not new:
        raise Refusal(_("Everyone whom you chose is already invited, or has stated a position."))
    table.add_event(PeopleInvited(at=table.now, by=by, people=new))
    _open_positions(table)
    table.invited += new


def awaited_people(table: RoundtableState) -> list[Person]:
    """Those who are missing, for as long as their position could still bear on the decision."""
    return [] if table.decision or table.stopped else table.missing_people


def _open_positions(table: Roundtable) -> None:
    if not (table.positions or table.invited):
        table.add_event(PositionsOpened(at=table.now))


def reveal(table: Roundtable, by: Person) -> None:
    table.add_note(Revealed(name=by.name), by)
    flow.lift_seal(table)


def _invites_positions(table: RoundtableState) -> bool:
    return table.sealed and table.stage not in (Stage.ASKING, Stage.READING, Stage.BRIEFING)


ADD_POSITION = Action(
    id="position",
    label=Label(N_("Add my position"), "m"),
    transition=add_position,
    who=anyone,
    offered=lambda table: (
        _invites_positions(table) or table.stage in (Stage.ANSWERING, Stage.INCOMPLETE, Stage.OPEN, *ENDED)
    ),
    main=_invites_positions,
)
INVITE = Action(
    id="invite",
    label=Label(N_("Invite people"), "invite"),
    transition=invite,
    stages=ANY_STAGE - {Stage.ASKING},
    requires=Requirement(
        lambda table: table.channel is not None and not table.channel.direct,
        N_("People can be invited only to a roundtable in a channel."),
    ),
    who=asker(N_("Only {asker}, who asked the question, can invite people.")),
    offered=lambda table: ADD_POSITION.offered(table) and not (table.decision or table.stopped),
)
REVEAL = Action(
    id="reveal",
    label=Label(N_("Reveal"), "v"),
    transition=reveal,
    requires=Requirement(lambda table: table.sealed, N_("The answers are already revealed.")),
    who=asker(N_("Only {asker}, who asked the question, can reveal the answers.")),
    limited=False,  # A spent budget must not keep answers hidden that are already paid for.
    offered=_invites_positions,
    main=always,
)

ACTIONS = {200: ADD_POSITION, 230: REVEAL, 240: INVITE}
