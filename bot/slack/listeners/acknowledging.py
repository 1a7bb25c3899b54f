"""Joining handlers to Bolt, so that each is acknowledged in time and no failure goes unexplained."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from redis.exceptions import RedisError
from slack_bolt.async_app import AsyncAck

from bot.core.errors import Refusal, Stale
from bot.core.i18n import N_, _, in_language
from bot.slack.client.api import Json, Rejected, SlackError
from bot.slack.listeners.interaction import FormHandler, Handler, Interaction
from bot.slack.views.blocks import modal, section
from bot.slack.views.form_fields import Submission
from bot.slack.workspace import Workspace
from bot.store.client import is_full
from bot.telemetry import ACK_SECONDS, report

ACK_WAIT_S = 2  # Slack allows 3. A handler that needs longer goes on after the acknowledgement.
MAX_ACK_BYTES = 16_000  # Slack is reported to close a socket that sends a frame of more than 20,480.
AFTER_ACK_S = 0.5  # An update that overtook the acknowledgement would be undone by it.
HANDLER_LIMIT_S = 90
_WORKING = N_("One moment: this window will say how it went.")

Listener = Callable[..., Awaitable[None]]


async def explained(handler: Handler, act: Interaction) -> None:
    """Run a handler in the person's language. If it fails, tell the person why, and give back what they typed."""
    with in_language(await act.locale()):
        if problem := await _problem_in(handler(act), act):
            with suppress(SlackError):
                await act.tell(str(problem), give_back="" if act.took_effect else act.typed)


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

    async def finish(form: Submission, work: asyncio.Task[Json | None]) -> None:
        view = await work or modal(form.title, [section(_("Done. You can close this."))])
        await asyncio.sleep(AFTER_ACK_S)
        with suppress(SlackError):
            await space.api.call_with_retry("views.update", view_id=form.id, view=view)

    async def listen(ack: AsyncAck, body: Json) -> None:
        act = Interaction(space, body)
        with ACK_SECONDS.time(), in_language(space.directory.known_locale(act.user_id)):
            form = Submission(body["view"])
            work = space.engine.spawn(run(act, form))
            await asyncio.wait([work], timeout=ACK_WAIT_S)
            if work.done() and len(json.dumps(view := work.result())) <= MAX_ACK_BYTES:
                await (ack(response_action="update", view=view) if view else ack())
                return
            space.engine.spawn(finish(form, work))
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
        return _("Slack refused a call ({code}), so nothing was done. Please try again.").format(
            code=error.code
        )
    if isinstance(error, SlackError):
        return _("Slack did not answer, so nothing was done. Please try again.")
    return _("Roundtable hit an error of its own; its log says where. Please try again.")
