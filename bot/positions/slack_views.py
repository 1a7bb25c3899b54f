"""The form for a position, and the message that shows them all."""

from bot.core.formatting import listing
from bot.core.i18n import _
from bot.positions.models import Position, standing_positions
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, context, modal, safe, section
from bot.slack.views.form_fields import text
from bot.slack.views.post import Message, labelled_messages
from bot.table.public_view import PublicRoundtable

VIEW_CHARS = 300
REASON_CHARS = 1000


def position_form(table: PublicRoundtable, user_id: str) -> Json:
    mine = next((each for each in table.latest_positions if each.by.id == user_id), None)
    who_sees = _("It stays sealed until the reveal.") if table.sealed else _("The thread will show it.")
    blocks = [
        text(
            "view",
            _("What would you do?"),
            value=mine.view if mine else "",
            limit=VIEW_CHARS,
            lines=False,
            required=True,
        ),
        text("reason", _("Why?"), value=mine.reason if mine else "", limit=REASON_CHARS),
        context(
            who_sees
            + " "
            + _("No model is given it, unless someone quotes it or uses this thread as a source.")
        ),
    ]
    return modal(_("Add my position"), blocks, submit=_("Add"), form="position", ref=Ref(id=table.id))


def positions(table: PublicRoundtable) -> list[Message]:
    """They go under the app's own name, since an edit would reset any other."""
    title = _("Team positions")
    if table.sealed:
        who = safe(listing(each.by.name for each in table.latest_positions))
        stated = section(":lock: " + _("Stated so far: {people}").format(people=who))
        return [Message(title, [context(f"*{title}* · {_('sealed')}"), stated], sender=None, icon=None)]
    lines = [
        (_holder(each), " — ".join(filter(None, [each.view, each.reason])))
        for each in standing_positions(table.positions)
    ]
    messages = labelled_messages(title, [context(f"*{title}*")], lines)
    return [Message(each.summary, each.head, sender=None, icon=None) for each in messages]


def _holder(position: Position) -> str:
    if position.changed_after_reveal:
        return _("{name} (changed after the reveal)").format(name=position.by.name)
    return position.by.name
