"""The objections in Slack: the list in the thread, its line in the channel, and a teammate's forms."""

from bot.core.i18n import _, ngettext
from bot.core.value import fingerprint
from bot.objections.citing import seats_without_list
from bot.objections.models import ObjectionsListed
from bot.objections.rules import MAX_TYPED_CHARS, held_by
from bot.objections.wording import STATUSES, count_line, gap_line, item_markdown
from bot.slack.client.api import Json
from bot.slack.views import form_fields as fields
from bot.slack.views.blocks import Ref, context, modal, safe, section
from bot.slack.views.post import Message, Post, long_text
from bot.slack.views.text import inline
from bot.synthesis.markdown import Style
from bot.table.events import Event
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.quotations import Address
from bot.text.plain_text import one_line

LIST_CHARS = 8000  # It fits one message. Only blocking objections make the list longer.


def channel_line(table: PublicRoundtable) -> list[Json]:
    line = count_line(table)
    return [section(f"*{safe(line)}*")] if line else []


def event_post(view: PublicView, key: str, event: Event, address: Address) -> Post | None:
    if not isinstance(event, ObjectionsListed):
        return None
    revision = fingerprint(view.table.objection_entries, seats_without_list(view.table))
    return Post(key, lambda: list_messages(view), revision=revision)


def list_messages(view: PublicView) -> list[Message]:
    objections, items, size = view.table.objections, [], 0
    for each in objections:
        item = item_markdown(view, each, Style(inline), whole=False)
        size += len(item)
        if size > LIST_CHARS and not (each.blocking and each.status == "open"):
            break
        items.append(item)
    title, foot = _("Objections"), []
    if more := len(objections) - len(items):
        line = ngettext(
            "{count} more is in the record. It is not blocking, or is closed.",
            "{count} more are in the record. They are not blocking, or are closed.",
            more,
        )
        foot = [context(line.format(count=more))]
    if gap := gap_line(view.table):
        foot.append(context(safe(gap)))
    heading = f"*{safe(title)}*"
    markdown = "\n".join(items) if objections else _("None.")
    return long_text(markdown, [context(heading)], context(f"{heading} · {_('continued')}"), foot)


def objection_form(table: PublicRoundtable, user_id: str) -> Json:
    hint = _("It joins the list under your name, and only you can close it.")
    blocks = [
        fields.text("text", _("Your objection"), required=True, limit=MAX_TYPED_CHARS, hint=hint),
        fields.checkbox("blocking", _("Blocking"), _("It should stop the decision")),
    ]
    return modal(_("Add objection"), blocks, submit=_("Add"), form="objection", ref=Ref(id=table.id))


def closing_form(table: PublicRoundtable, user_id: str) -> Json:
    own = {str(each.number): f"#{each.number} {one_line(each.text)}" for each in held_by(table, user_id)}
    statuses = {status: _(STATUSES[status]) for status in ("fixed", "withdrawn")}
    blocks = [
        fields.some_of("numbers", _("Your objections"), own, own if len(own) == 1 else (), required=True),
        fields.radio("status", _("Close as"), statuses, "fixed", required=True),
        fields.text("reason", _("Why"), limit=MAX_TYPED_CHARS),
    ]
    return modal(
        _("Close my objection"), blocks, submit=_("Save"), form="close_objection", ref=Ref(id=table.id)
    )
