"""Opening and reading the form for a position."""

from typing import Any

from bot.positions.rules import ADD_POSITION, NewPosition
from bot.positions.slack_views import position_form
from bot.slack.listeners.interaction import ActionForm, Interaction, showing
from bot.slack.views.form_fields import Submission


async def _read_position(act: Interaction, form: Submission) -> NewPosition:
    return NewPosition(view=form.text("view"), reason=form.text("reason"))


POSITION_FORMS: tuple[ActionForm[Any], ...] = (
    ActionForm("position", ADD_POSITION, showing(position_form), _read_position),
)
