"""Opening and reading the forms in which a teammate adds or closes an objection."""

from bot.objections.rules import ADD_OBJECTION, CLOSE_OBJECTION, Closing, NewObjection
from bot.objections.slack_views import closing_form, objection_form
from bot.slack.listeners.interaction import ActionForm, Interaction, showing
from bot.slack.views.form_fields import Submission


async def _read_objection(act: Interaction, form: Submission) -> NewObjection:
    return NewObjection(text=form.text("text"), blocking=bool(form.choices("blocking")))


async def _read_closing(act: Interaction, form: Submission) -> Closing:
    return Closing(
        numbers=[int(number) for number in form.choices("numbers")],
        status="fixed" if form.choice("status") == "fixed" else "withdrawn",
        reason=form.text("reason"),
    )


FORMS = [
    ActionForm("objection", ADD_OBJECTION, showing(objection_form), _read_objection),
    ActionForm("close_objection", CLOSE_OBJECTION, showing(closing_form), _read_closing),
]
