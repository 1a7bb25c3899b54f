"""The Bolt app, with a listener for every route."""

import logging
import os

from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.slack.listeners import starting
from bot.slack.listeners.channels import id_change_listener
from bot.slack.listeners.receiver import Receiver
from bot.slack.listeners.routes import BUTTONS, EVENTS, FORMS
from bot.slack.listeners.routing import form_listener, listener
from bot.slack.workspace import Workspace


def build_app(space: Workspace, receiver: Receiver, signing_secret: str | None) -> AsyncApp:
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
    app.command("/roundtable")(receiver.command)
    app.shortcut("start_roundtable")(listener(space, starting.shortcut))
    for action in BUTTONS:
        app.action(action)(receiver.click_or_mention)
    for form, form_handler in FORMS.items():
        app.view(form)(form_listener(space, form_handler))
    for event, handler in EVENTS.items():
        app.event(event)(receiver.click_or_mention if event == "app_mention" else listener(space, handler))
    app.event("channel_id_changed")(id_change_listener(space))
    return app
