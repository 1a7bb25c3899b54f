"""Ask the Host in the terminal: its dialog, and how the question and the answer are printed."""

from bot.core.i18n import _
from bot.inquiry.models import HostAsked, InquiryEvent
from bot.inquiry.rules import ASK_HOST, NewInquiry
from bot.inquiry.wording import answer_facts, answer_markdown
from bot.table.events import Event
from bot.table.public_view import PublicView
from bot.terminal.keyboard import Dialog, Dialogs
from bot.terminal.screen import STYLE, Screen


async def _question(dialog: Dialog) -> NewInquiry | None:
    question = await dialog.keyboard.text(_("Your question to the Host: "))
    return NewInquiry(question=question) if question else None


def show_event(screen: Screen, view: PublicView, event: Event) -> None:
    if not isinstance(event, InquiryEvent):
        return
    inquiry = view.table.inquiries[event.inquiry]
    if isinstance(event, HostAsked):
        screen.heading(_("{name} asks the Host").format(name=inquiry.by.name))
        screen.say(inquiry.question)
    else:
        screen.heading(_("Host · answer"), answer_facts(view, inquiry))
        screen.markdown(answer_markdown(view, inquiry, STYLE))


DIALOGS: Dialogs = {ASK_HOST: _question}
