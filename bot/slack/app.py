"""The Bolt app: which handler answers what. These ids stand in old threads, so none may ever be dropped."""

import logging
import os

from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.core.domain.actions import ACTIONS
from bot.slack.listeners import home, starting
from bot.slack.listeners.action_forms import ACTION_FORMS
from bot.slack.listeners.actions import button_handler, review
from bot.slack.listeners.command_receiver import CommandReceiver
from bot.slack.listeners.routing import FormHandler, Handler, form_listener, listener
from bot.slack.workspace import Workspace

BUTTONS: dict[str, Handler] = {
    **{action.id: button_handler(action) for action in ACTIONS.values()},
    "review": review,
    "ask_anyway": starting.ask_anyway,
    "accept_offer": starting.accept_offer,
    "home_search": home.search,
    "home_shelf": home.turn_to,
    "home_previous": home.turn_to,
    "home_next": home.turn_to,
    "home_ask": home.ask_in,
}
FORMS: dict[str, FormHandler] = {
    "start": starting.submit_start,
    **{form.id: form.submit for form in ACTION_FORMS},
}
EVENTS: dict[str, Handler] = {"app_mention": starting.mention, "app_home_opened": home.opened}


def build_app(space: Workspace, receiver: CommandReceiver, signing_secret: str | None) -> AsyncApp:
    installation, client = space.api.installation, space.api.client

    async def authorize() -> AuthorizeResult:
        """One token for one workspace, whichever organisation the person acting belongs to."""
        return AuthorizeResult(
            enterprise_id=installation.enterprise_id,
            team_id=installation.team_id,
            bot_user_id=installation.bot_user_id,
            bot_token=client.token,
        )

    # Bolt would take it as a wish for OAuth, and ignore the token.
    os.environ.pop("SLACK_CLIENT_SECRET", None)
    logger = logging.getLogger("slack_bolt")
    logger.setLevel(logging.ERROR)
    app = AsyncApp(
        client=client,
        authorize=authorize,
        signing_secret=signing_secret or "",
        process_before_response=True,  # Else Bolt acknowledges an event before it is stored.
        logger=logger,
    )
    app.command("/roundtable")(receiver.listen)
    app.shortcut("start_roundtable")(listener(space, starting.shortcut))
    for action, handler in BUTTONS.items():
        app.action(action)(listener(space, handler))
    for form, form_handler in FORMS.items():
        app.view(form)(form_listener(space, form_handler))
    for event, handler in EVENTS.items():
        app.event(event)(listener(space, handler))
    return app
