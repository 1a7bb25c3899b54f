"""Ask the Host in Slack: its form, its button in an offer, and the question and the answer in the thread."""

from functools import partial

from bot.core.i18n import _
from bot.inquiry.models import HostAnswered, HostAsked, Inquiry, InquiryEvent
from bot.inquiry.rules import ASK_HOST
from bot.inquiry.wording import answer_facts, answer_markdown
from bot.slack.client.api import Json
from bot.slack.views import form_fields as fields
from bot.slack.views.blocks import Ref, button, context, modal, safe
from bot.slack.views.post import Message, Post, long_text, typed_text
from bot.slack.views.text import inline, typed_block
from bot.synthesis.markdown import Style
from bot.table.events import Event, RecordNote
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.quotations import Address
from bot.text.typed import excerpt

ASK_FROM_OFFER = "offer_ask_host"
REPEATED_CHARS = 200
REPEATED_LINES = 3


def question_form(table: PublicRoundtable, user_id: str) -> Json:
    hint = _(
        "The Host answers in the thread, from the seats' answers, the team's replies and the sources that it "
        "may read. No seat is asked."
    )
    field = fields.text("question", _("Your question about this roundtable"), required=True, hint=hint)
    return modal(_("Ask the Host"), [field], submit=_("Ask"), form="inquiry", ref=Ref(id=table.id))


def offer_button(table: PublicRoundtable, words: str, ref: Ref) -> Json | None:
    """It asks what a mention said. If that was nothing, it opens the form."""
    if not ASK_HOST.is_possible(table):
        return None
    return button(ASK_HOST.label_for(table).text, ASK_FROM_OFFER if words else ASK_HOST.id, ref, primary=True)


def event_post(view: PublicView, key: str, event: Event, address: Address) -> Post | None:
    if isinstance(event, HostAsked):
        return Post(key, partial(_question, view.table.inquiries[event.inquiry]))
    if isinstance(event, HostAnswered):
        return Post(key, partial(_answer, view, view.table.inquiries[event.inquiry], address))
    return None


def _question(inquiry: Inquiry) -> list[Message]:
    title = _("{name} asks the Host").format(name=inquiry.by.name)
    heading = context(f"*{safe(title)}*")
    return typed_text(inquiry.question, [heading], heading)


def _answer(view: PublicView, inquiry: Inquiry, address: Address) -> list[Message]:
    title = _("The Host answers {person}").format(person=f"<@{inquiry.by.id}>")
    head = [context(title)]
    if not _follows_its_question(view.table, inquiry):
        head.append(typed_block(excerpt(inquiry.question, REPEATED_CHARS, REPEATED_LINES)))
    facts = " · ".join(answer_facts(view, inquiry))
    return long_text(
        answer_markdown(view, inquiry, Style(inline=inline, address=address)),
        head,
        context(_("The Host's answer, continued")),
        [context(safe(facts))] if facts else [],
    )


def _follows_its_question(table: PublicRoundtable, inquiry: Inquiry) -> bool:
    shown = [event for event in table.events if not isinstance(event, RecordNote)]
    places = [
        place
        for place, event in enumerate(shown)
        if isinstance(event, InquiryEvent) and event.inquiry == inquiry.id
    ]
    return places[-1] - places[0] == 1
