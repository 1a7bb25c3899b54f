"""The forms for a position and an invitation, and their messages."""

from functools import partial

from bot.core.formatting import listing
from bot.core.i18n import _
from bot.options.models import Choice
from bot.positions.models import PeopleInvited, Position, PositionsOpened, standing_positions
from bot.positions.rules import ADD_POSITION, choices_on_offer
from bot.positions.wording import holder, stance
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, context, mention, modal, safe, section
from bot.slack.views.controls import action_button
from bot.slack.views.form_fields import field, radio, text
from bot.slack.views.post import Message, Post, labelled_messages
from bot.slack.views.text import labelled_block
from bot.table.events import Event
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.quotations import Address
from bot.table.roundtable import RoundtableState

VIEW_CHARS = 300
REASON_CHARS = 1000
MAX_INVITED_AT_ONCE = 25
FOR_HOST = "for host"  # A form that an earlier release opened lacks this key, and made another promise.


def choice_values(table: RoundtableState) -> dict[str, Choice]:
    return {str(number): choice for number, choice in enumerate(choices_on_offer(table))}


def position_form(table: PublicRoundtable, mine: Position | None) -> Json:
    """`mine` is the position of the person who opens it. They may see that even while it is sealed."""
    mine = mine or Position(by=table.asker, at=table.now, view="")
    choices = choice_values(table)
    chosen = next((value for value, choice in choices.items() if choice == mine.choice), None)
    names = {value: str(choice) for value, choice in choices.items()}
    blocks = [radio("choice", _("Your choice"), names, chosen)] if choices else []
    blocks += [
        text(
            "view",
            _("What would you do?"),
            value=mine.view,
            limit=VIEW_CHARS,
            lines=False,
            required=not choices,
        ),
        text("reason", _("Why?"), value=mine.reason, limit=REASON_CHARS),
        context(
            _("It stays sealed until the reveal.") if table.sealed else _("The thread will show it."),
            _("*Synthesize with our replies* gives it to the Host, with your name and your reason."),
        ),
    ]
    return modal(
        _("Add my position"), blocks, submit=_("Add"), form="position", ref=Ref(id=table.id, key=FOR_HOST)
    )


def invitation_form(table: PublicRoundtable, user_id: str) -> Json:
    people = field(
        "people",
        _("Whose position do you want?"),
        "multi_users_select",
        required=True,
        hint=_("Members of this channel. I mention each of them once, in the thread."),
        max_selected_items=MAX_INVITED_AT_ONCE,
    )
    blocks = [*labelled_block([_missing(table)]), people]
    return modal(_("Invite people"), blocks, submit=_("Invite"), form="invite", ref=Ref(id=table.id))


def event_post(view: PublicView, key: str, event: Event, address: Address) -> Post | None:
    if isinstance(event, PositionsOpened):
        return Post(key, partial(_positions, view.table), live=True)
    if isinstance(event, PeopleInvited):
        return Post(key, partial(_invitation, view.table, event))
    return None


def _invitation(table: PublicRoundtable, event: PeopleInvited) -> list[Message]:
    ask = _("{people}: {name} asks what you would do.").format(
        people=listing(map(mention, event.people)), name=safe((event.by or table.asker).name)
    )
    return [Message([section(ask, action_button(ADD_POSITION, table))])]


def _positions(table: PublicRoundtable) -> list[Message]:
    """They go under the app's own name, since an edit would reset any other."""
    title = _("Team positions")
    if table.sealed:
        heading = f":lock: *{title}* · {_('sealed')}"
        lines = [(_("Stated so far"), listing(each.by.name for each in table.latest_positions))]
    else:
        heading = f"*{title}*"
        lines = [
            (holder(table, each), stance(each, with_reason=True))
            for each in standing_positions(table.positions)
        ]
    return [Message(each.blocks) for each in labelled_messages([context(heading)], [*lines, _missing(table)])]


def _missing(table: PublicRoundtable) -> tuple[str, str]:
    return _("Still missing"), listing(person.name for person in table.missing_people)
