"""A question to the Host under its author's name, and the Host's answer."""

from bot.core.i18n import _
from bot.inquiry.models import Inquiry
from bot.inquiry.wording import answer_facts, answer_markdown
from bot.slack.views.blocks import context, safe
from bot.slack.views.channel_message import Address
from bot.slack.views.post import Message, long_text, typed_text
from bot.slack.views.text import fallback, inline, typed_block
from bot.synthesis.markdown import Style
from bot.table.events import HostAnswered, HostAsked, RecordNote
from bot.table.public_view import PublicRoundtable, PublicView
from bot.text.markdown import excerpt

REPEATED_CHARS = 200
REPEATED_LINES = 3


def question(inquiry: Inquiry) -> list[Message]:
    title = _("{name} asks the Host").format(name=inquiry.by.name)
    heading = context(f"*{safe(title)}*")
    return typed_text(fallback(title), inquiry.question, [heading], heading)


def answer(view: PublicView, inquiry: Inquiry, address: Address) -> list[Message]:
    title = _("The Host answers {person}").format(person=f"<@{inquiry.by.id}>")
    head = [context(title)]
    if not _follows_its_question(view.table, inquiry):
        head.append(typed_block(excerpt(inquiry.question, REPEATED_CHARS, REPEATED_LINES)))
    facts = " · ".join(answer_facts(view, inquiry))
    return long_text(
        title,
        answer_markdown(view, inquiry, Style(inline=inline, block=str, heading=str, address=address)),
        head,
        context(_("The Host's answer, continued")),
        [context(safe(facts))] if facts else [],
    )


def _follows_its_question(table: PublicRoundtable, inquiry: Inquiry) -> bool:
    shown = [event for event in table.events if not isinstance(event, RecordNote)]
    places = [
        place
        for place, event in enumerate(shown)
        if isinstance(event, HostAsked | HostAnswered) and event.inquiry == inquiry.id
    ]
    return places[-1] - places[0] == 1
