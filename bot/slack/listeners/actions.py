"""The listeners for the table of actions. An action's button opens its form if it has one, and otherwise acts."""

from functools import partial
from typing import Any

from bot.core.domain import actions, gates
from bot.core.domain.actions.action import Action
from bot.core.domain.arguments import NoArguments, RecordRequest, RelatedDecision
from bot.core.errors import Stale
from bot.core.i18n import _
from bot.slack.listeners import deleting
from bot.slack.listeners.action_forms import FORM_OF_ACTION
from bot.slack.listeners.deleted_messages import withdraw_if_deleted
from bot.slack.listeners.home import refreshing
from bot.slack.listeners.interaction import Interaction
from bot.slack.listeners.routing import Handler
from bot.slack.views.messages.questions import private_question


def button_handler(action: Action[Any]) -> Handler:
    if form := FORM_OF_ACTION.get(action):
        return form.open
    return refreshing(_OWN_HANDLERS.get(action) or partial(_press, action))


async def review(act: Interaction) -> None:
    """Show the asker a private question again, since Slack does not keep ephemeral messages."""
    table = await act.checked(actions.APPROVE)
    if table.gate not in gates.PRIVATE_GATES:
        raise Stale(_("That has already been answered."))
    question = private_question(table)
    await act.show(question.summary, question.blocks)


async def _press(action: Action[NoArguments], act: Interaction) -> None:
    await act.perform(action, NoArguments())
    await act.dismiss()


async def _get_record(act: Interaction) -> None:
    await withdraw_if_deleted(act.space, await act.table())  # If so, the action is refused with that reason.
    await act.perform(actions.GET_RECORD, RecordRequest(known_edition=act.ref.item))


async def _use_as_source(act: Interaction) -> None:
    await act.perform(actions.USE_AS_SOURCE, RelatedDecision(id=act.ref.key))


async def _decline(act: Interaction) -> None:
    table = await act.perform(actions.DECLINE, NoArguments())
    await act.dismiss()
    if table.deleted:
        typed = "\n\n".join(filter(None, [table.question, table.context]))
        await act.tell(_("Cancelled. Nothing was posted or sent, and nothing is kept."), give_back=typed)


async def _keep(act: Interaction) -> None:
    await act.perform(actions.KEEP, NoArguments())
    await act.tell(_("Kept. The thread will move under a new channel message."))


# The few buttons that carry an argument, or that answer the person in private afterwards.
_OWN_HANDLERS: dict[Action[Any], Handler] = {
    actions.GET_RECORD: _get_record,
    actions.USE_AS_SOURCE: _use_as_source,
    actions.DECLINE: _decline,
    actions.DELETE: deleting.delete,
    actions.KEEP: _keep,
}
