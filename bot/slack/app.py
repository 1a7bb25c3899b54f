"""The Bolt app: which handler answers each button, form and event, and how no request is lost."""

import asyncio
import json
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from redis.exceptions import RedisError
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot import clock
from bot.core.errors import Refusal, Stale
from bot.core.i18n import N_, _, in_language
from bot.engine.engine import despite_outage
from bot.slack.client.api import Json, Rejected, SlackError
from bot.slack.listeners import actions, home, settings, starting
from bot.slack.listeners.interaction import FormHandler, Handler, Interaction, MoreFields
from bot.slack.views.blocks import modal, safe, section
from bot.slack.views.controls import MENU
from bot.slack.views.form_fields import MORE, Submission
from bot.slack.views.private import given_back
from bot.slack.workspace import Workspace, follow_channel
from bot.store.claims import RENEW_S, Intake
from bot.store.client import is_full
from bot.telemetry import ACK_SECONDS, report

ACK_WAIT_S = 2  # Slack allows 3. A handler that needs longer goes on after the acknowledgement.
MAX_ACK_BYTES = 16_000  # Slack is reported to close a socket that sends a frame of more than 20,480.
AFTER_ACK_S = 0.5  # An update that overtook the acknowledgement would be undone by it.
HANDLER_LIMIT_S = 90
SWEEP_S = 1
QUICK_S = 1  # A click or a mention that takes longer than this is stored.
STALE_S = 60  # After this long, the person may well have tried again.

# The parts of a payload that handlers read. Slack's verification token and the clicked message are left out.
_STORED_FIELDS = (
    *("text", "team_id", "channel_id", "user_id", "user_name", "trigger_id", "response_url"),
    *("actions", "user", "channel", "container", "event", "event_id"),
)
_STORED_VIEW_FIELDS = ("id", "type", "private_metadata")
_WORKING = N_("One moment: this window will say how it went.")

Listener = Callable[..., Awaitable[None]]


async def explained(handler: Handler, act: Interaction) -> None:
    """Run a handler in the person's language. If it fails, tell the person why, and give back what they typed."""
    with in_language(await act.locale()):
        if problem := await _problem_in(handler(act), act):
            with suppress(SlackError):
                await act.tell(str(problem), give_back="" if act.took_effect else await act.typed())


def listener(space: Workspace, handler: Handler) -> Listener:
    """For a request that is not worth keeping if the process dies, such as one that opens a form."""

    async def listen(ack: AsyncAck, body: Json) -> None:
        with ACK_SECONDS.time():
            work = space.engine.spawn(explained(handler, Interaction(space, body)))
            await asyncio.wait([work], timeout=ACK_WAIT_S)
            await ack()

    return listen


def form_listener(space: Workspace, handler: FormHandler) -> Listener:
    """A form closes only once it is stored. Otherwise it stays open with the reason, and all that was typed."""

    async def run(act: Interaction, form: Submission) -> Json | None:
        with in_language(await act.locale()):
            problem = await _problem_in(handler(act, form), act)
            if problem is None or act.took_effect:
                return None
            return form.given_back(str(problem)) if isinstance(problem, Stale) else form.reopened(problem)

    async def finish(act: Interaction, form: Submission, work: asyncio.Task[Json | None]) -> None:
        view = await work or modal(form.title, [section(_("Done. You can close this."))])
        await asyncio.sleep(AFTER_ACK_S)
        await act.redraw(form.id, view)

    async def listen(ack: AsyncAck, body: Json) -> None:
        act = Interaction(space, body)
        with ACK_SECONDS.time(), in_language(space.directory.known_locale(act.user_id)):
            form = Submission(body["view"])
            work = space.engine.spawn(run(act, form))
            await asyncio.wait([work], timeout=ACK_WAIT_S)
            if work.done() and len(json.dumps(view := work.result())) <= MAX_ACK_BYTES:
                await (ack(response_action="update", view=view) if view else ack())
                return
            space.engine.spawn(finish(act, form, work))
            # It stays open, as typed.
            await ack(response_action="errors", errors={form.first_field: _(_WORKING)})

    return listen


async def _problem_in(work: Awaitable[Any], act: Interaction) -> Refusal | None:
    try:
        async with asyncio.timeout(HANDLER_LIMIT_S):
            await work
    except Refusal as refusal:
        return refusal
    except Exception as error:
        if not isinstance(error, RedisError | TimeoutError | SlackError):
            report("listener", error)
        if act.took_effect:
            return Refusal(_("That is done, though my reply to you failed. There is no need to try again."))
        return Refusal(_explanation(error))
    return None


def _explanation(error: Exception) -> str:
    if is_full(error):
        return _(
            "Roundtable's storage is full: Redis has reached its memory limit, so nothing was done. "
            "Ask an admin to raise that limit, or delete roundtables that are no longer needed."
        )
    if isinstance(error, RedisError | TimeoutError):
        return _(
            "Roundtable can't reach its storage just now. If nothing comes of this, try again in a minute."
        )
    if isinstance(error, Rejected):
        sentence = _("Slack refused a call ({code}), so nothing was done. Please try again.")
        return sentence.format(code=error.code)
    if isinstance(error, SlackError):
        return _("Slack did not answer, so nothing was done. Please try again.")
    return _("Roundtable hit an error of its own; its log says where. Please try again.")


# The buttons' ids stand in old threads, so none may ever be dropped.
BUTTONS: dict[str, Handler] = {
    **actions.ACTION_BUTTONS,
    MENU: actions.choose_from_menu,
    "review": actions.review,
    "ask_anyway": starting.ask_anyway,
    "accept_offer": actions.start_round,
    "offer_round_form": actions.open_round_form,
    "home_search": home.search,
    "home_shelf": home.turn_to,
    "home_previous": home.turn_to,
    "home_next": home.turn_to,
    "home_ask": home.ask_in,
    "home_settings": settings.open_from_home,
}
FORMS: dict[str, FormHandler] = {
    "start": starting.submit_start,
    settings.FORM: settings.submit,
    **{form.id: partial(actions.submit_form, form) for form in actions.ACTION_FORMS},
}
MORE_FIELDS: dict[str, MoreFields] = {
    "start": starting.more_to_start,
    **{form.id: form.more for form in actions.ACTION_FORMS if form.more},
}
EVENTS: dict[str, Handler] = {"app_mention": starting.mention, "message": starting.direct_message}


class Receiver:
    """Acknowledges slash commands, clicks and mentions in time, and sees each of them through to its end.

    Slack sends none of them again once it is acknowledged. A slash command is stored as it came and acknowledged at
    once, because what follows asks Slack about the channel and the asker, which under its rate limits can take a
    minute. A click or a mention is acknowledged when it is done, or if that takes long, once it is stored. If this
    process dies, another one takes a stored request up, or gives it back if it is too late for that.
    """

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._spawn = space.engine.spawn
        self._intake = Intake(space.engine.store.redis, space.engine.store.keys)

    async def receive(self, ack: AsyncAck, body: Json) -> None:
        act = Interaction(self._space, body)
        # An empty command has nothing to lose, and its form has to open at once.
        if act.is_command and not body.get("text", "").strip():
            await listener(self._space, starting.slash_command)(ack, body)
            return
        with ACK_SECONDS.time():
            work = self._begin(_handle, act)
            quick_s = 0 if act.is_command else QUICK_S
            await asyncio.wait([work], timeout=quick_s)
            if not work.done():
                request = _worth_storing(body)
                storing = self._spawn(self._intake.keep(act.request_id, request))
                self._spawn(self._keep_until_done(act, request, work, storing))
                await asyncio.wait([storing], timeout=ACK_WAIT_S - quick_s)
            await ack()

    async def sweep(self) -> None:
        """Keep taking up the requests that dead processes have left behind."""
        while True:
            with suppress(RedisError):
                for request in await self._intake.claim_abandoned():
                    act = Interaction(self._space, request)
                    is_stale = clock.timestamp() - request["received_at"] > STALE_S
                    work = self._begin(_give_back if is_stale else _handle, act)
                    self._spawn(self._keep_until_done(act, request, work))
            await asyncio.sleep(SWEEP_S)

    def _begin(self, handler: Handler, act: Interaction) -> asyncio.Task[None]:
        work = self._spawn(explained(handler, act))
        if act.is_command:
            self._spawn(_look_up_channel(act))
            self._spawn(_say_if_slow(act, work))
        return work

    async def _keep_until_done(
        self,
        act: Interaction,
        request: Json,
        work: asyncio.Task[None],
        storing: asyncio.Task[None] | None = None,
    ) -> None:
        """Renew the claim on a request while it runs. If this process stops first, the request stays for the next."""
        await asyncio.wait([work], timeout=RENEW_S)
        while not work.done():
            with suppress(RedisError):
                await self._intake.keep(act.request_id, request)
            await asyncio.wait([work], timeout=RENEW_S)
        if storing:
            await asyncio.wait([storing])
        # Even a write that seemed to fail can land late, and would start what the person was told had failed.
        if not work.cancelled():
            await despite_outage(lambda: self._intake.drop(act.request_id, erase=not act.took_effect))


def _worth_storing(body: Json) -> Json:
    request = {name: body[name] for name in _STORED_FIELDS if name in body}
    request["received_at"] = clock.timestamp()
    if view := body.get("view"):
        request["view"] = {name: view.get(name, "") for name in _STORED_VIEW_FIELDS}
    return request


async def _handle(act: Interaction) -> None:
    if act.is_command:
        await starting.slash_command(act)
    elif "actions" in act.body:
        await BUTTONS[act.action["action_id"]](act)
    else:
        await EVENTS[act.body["event"]["type"]](act)


async def _show_more(act: Interaction) -> None:
    form = Submission(act.body["view"])
    view = form.with_more(await MORE_FIELDS[form.view["callback_id"]](act))
    await act.space.api.call_with_retry("views.update", view_id=form.id, view=view)


async def _give_back(act: Interaction) -> None:
    """The note goes in a DM, since the address for a private reply lapses after half an hour."""
    if "actions" not in act.body:
        note = _(
            "I was interrupted, and may have missed your command in {channel}. If nothing came of it, ask again."
        )
        note = note.format(channel=f"<#{act.channel_id}>")
    elif label := _label_of(act.action):
        note = _(
            "I was interrupted, and may have missed that you pressed *{button}*. "
            "If nothing came of it, press it again."
        )
        note = note.format(button=safe(label))
    else:
        return  # A search or a menu in the Home tab is not worth a message.
    with suppress(SlackError):
        for blocks in given_back(note, await act.typed()):
            await act.space.api.call_with_retry("chat.postMessage", channel=act.user_id, blocks=blocks)


def _label_of(action: Json) -> str:
    chosen = action["selected_option"] if action["action_id"] == MENU else action
    return str(chosen.get("text", {}).get("text", ""))


async def _look_up_channel(act: Interaction) -> None:
    """A command first waits for its sender's language. The directory can learn about its channel meanwhile."""
    with suppress(SlackError):
        await act.space.directory.channel(act.channel_id)


async def _say_if_slow(act: Interaction, work: asyncio.Task[None]) -> None:
    await asyncio.wait([work], timeout=RENEW_S)
    if not work.done():
        with suppress(SlackError), in_language(act.space.directory.known_locale(act.user_id)):
            note = _(
                "This is taking longer than usual. If nothing comes of it in a minute or two, ask again."
            )
            await act.tell(note, give_back=await act.typed())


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
    app.command("/roundtable")(receiver.receive)
    app.shortcut("start_roundtable")(listener(space, starting.shortcut))
    for action in BUTTONS:
        app.action(action)(receiver.receive)
    app.action(MORE)(listener(space, _show_more))
    for form, form_handler in FORMS.items():
        app.view(form)(form_listener(space, form_handler))
    for event in EVENTS:
        app.event(event)(receiver.receive)
    app.event("app_home_opened")(listener(space, home.opened))

    @app.event("channel_id_changed")
    async def channel_id_changed(ack: AsyncAck, event: Json) -> None:
        """No person is behind this event, so there is nobody to answer."""
        move = partial(follow_channel, space, event["old_channel_id"], event["new_channel_id"])
        await asyncio.wait([space.engine.spawn(despite_outage(move))], timeout=ACK_WAIT_S)
        await ack()

    return app
