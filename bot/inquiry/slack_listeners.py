"""The two ways to ask the Host in Slack: the form, and the button of the offer that answers a mention."""

from bot.inquiry.rules import ASK_HOST, NewInquiry
from bot.inquiry.slack_views import ASK_FROM_OFFER, question_form
from bot.slack.listeners.interaction import ActionForm, Handler, Interaction, showing
from bot.slack.views.form_fields import Submission


async def _read_form(act: Interaction, form: Submission) -> NewInquiry:
    return NewInquiry(question=form.text("question"), request_id=form.id)


async def _ask_from_offer(act: Interaction) -> None:
    await act.perform(ASK_HOST, NewInquiry(question=await act.offered_words(), request_id=act.ref.key))
    await act.dismiss()


FORMS = [ActionForm("inquiry", ASK_HOST, showing(question_form), _read_form)]
BUTTONS: dict[str, Handler] = {ASK_FROM_OFFER: _ask_from_offer}
