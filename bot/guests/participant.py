"""`roundtable participant`: an MCP client that fills a guest seat with a model or a one-shot command.

In each turn it reads the group, gets an answer, sends it, and only then acknowledges.
"""

import asyncio
import math
import shutil
import signal
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import aclosing, suppress
from functools import partial
from urllib.parse import urlsplit

from pydantic import ValidationError

from bot.config import ModelConfig
from bot.core.errors import Refusal, SetupError
from bot.core.i18n import _, in_language, untranslated
from bot.guests.client import TOKEN_VARIABLE, MailboxClient
from bot.guests.command import run_command
from bot.guests.convention import (
    CONTINUED,
    INSTRUCTIONS,
    MAX_GROUP_MESSAGES,
    MAX_WAIT_S,
    Control,
    Mail,
    ToolResult,
    address_of,
)
from bot.seats import Models, always_searches
from bot.seats.exchange import LOOPBACK
from bot.settings import is_url
from bot.table.model_call import Answer, Failure, Prompt
from bot.telemetry import log, report

RENEWALS_PER_LEASE = 3
DEFAULT_LEASE_S = 30
RELEASE_TIMEOUT_S = 2
TURNS_AT_ONCE = 4
MIN_POLL_S = 0.5  # Avoids a busy loop, since a server that is stopping answers each long poll at once.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

WITHOUT_INSTRUCTIONS = (
    "Answer the request at the end, as the {role}. If it rests on something that you were not given, "
    "say what you lack, and do not guess."
)

Responder = Callable[[Prompt], Awaitable[Answer | Failure]]


class _Turn:
    """One delivery, from reading its group to its reply."""

    def __init__(self, client: MailboxClient, delivery: Mail) -> None:
        self._client = client
        self._delivery = delivery

    async def take(self, responder: Responder) -> None:
        """Answer the delivery. If that fails or is cancelled, hand the turn back to the mailbox."""
        try:
            control = Control.parse(self._delivery.body or "")
            with in_language(control.locale):
                await self._answer(control, responder)
        except Refusal as refusal:
            # The reply was late or too long, or the message was no turn. If the turn is open, the team sees why.
            await self._release(str(refusal))
        except asyncio.CancelledError:
            with suppress(TimeoutError):  # The next participant need not wait for the lease to end.
                async with asyncio.timeout(RELEASE_TIMEOUT_S):
                    await self._release("")
            raise

    async def _answer(self, control: Control, responder: Responder) -> None:
        log.info("taking a turn", roundtable=control.task, round=control.round)
        messages: list[Mail] = []
        while len(messages) < MAX_GROUP_MESSAGES and (last := await self._read(control)).status == "received":
            messages.append(last)
        if last.seconds_left == 0:
            return
        if last.status == "no_message" and last.total not in (None, len(messages)):
            await self._release("")  # A message was lost, so have the whole turn delivered again.
            return
        prompt = _prompt(control, messages)
        outcome = await self._with_lease(control, responder(prompt))
        if outcome is None:
            log.info("the table no longer waits for this turn", roundtable=control.task)
        elif isinstance(outcome, Failure):
            await self._release(outcome)
        else:
            await self._client.call(
                "mailbox_send",
                ToolResult,
                to_address=control.group,
                from_address=control.person,
                as_person=control.person,
                group=True,
                subject=control.reply_subject,
                body=_reply(outcome, prompt, read_all=last.status == "no_message"),
            )
            await self._client.call("mailbox_ack", ToolResult, delivery_id=self._delivery.delivery_id)
            log.info("replied", roundtable=control.task, round=control.round)

    async def _with_lease(
        self, control: Control, response: Awaitable[Answer | Failure]
    ) -> Answer | Failure | None:
        """Wait for the response, and renew the lease by reading the group. None means that the turn is over."""

        async def renew_lease() -> None:
            while True:
                await asyncio.sleep((self._delivery.lease_s or DEFAULT_LEASE_S) / RENEWALS_PER_LEASE)
                if (await self._read(control)).seconds_left == 0:
                    return

        answering, renewing = asyncio.ensure_future(response), asyncio.create_task(renew_lease())
        try:
            await asyncio.wait([answering, renewing], return_when=asyncio.FIRST_COMPLETED)
            return answering.result() if answering.done() else renewing.result()
        finally:
            answering.cancel()
            renewing.cancel()
            await asyncio.gather(answering, renewing, return_exceptions=True)

    async def _read(self, control: Control) -> Mail:
        return await self._client.call(
            "mailbox_recv", Mail, addresses=[control.group], as_person=control.person
        )

    async def _release(self, reason: Failure | str) -> None:
        delivery_id = self._delivery.delivery_id
        with untranslated():
            log.warning("handing the turn back", delivery=delivery_id, reason=_worded(reason) or None)
        with suppress(Refusal):  # The roundtable is gone.
            await self._client.call(
                "mailbox_release", ToolResult, delivery_id=delivery_id, reason=_worded(reason)
            )


def _prompt(control: Control, messages: list[Mail]) -> Prompt:
    """Join the messages into a prompt. If they open with instructions, they already include the request."""
    bodies: list[str] = []
    for mail in messages:
        if not mail.picture:
            start = bodies.pop() if mail.subject == CONTINUED else ""
            bodies.append(start + (mail.body or ""))
    images = tuple(mail.picture for mail in messages if mail.picture)
    if messages and messages[0].subject == INSTRUCTIONS:
        return Prompt(system=bodies[0], user="\n\n".join(bodies[1:]), images=images)
    system = WITHOUT_INSTRUCTIONS.format(role=control.role)
    return Prompt(system=system, user="\n\n".join([*bodies, control.request]), images=images)


def _reply(answer: Answer, prompt: Prompt, *, read_all: bool) -> str:
    """The answer, with a remark on each thing that it lacks."""
    remarks = []
    if answer.pictures_left_out:
        if seen := len(prompt.images) - answer.pictures_left_out:
            remarks.append(_("This guest saw only the first {seen} of the pictures.").format(seen=seen))
        else:
            remarks.append(_("This guest cannot see pictures, and got only their recognised text."))
    if answer.truncation_is_guess:
        remarks.append(_("This answer probably hit its length limit."))
    elif answer.truncated:
        remarks.append(_("This answer hit its length limit."))
    if not read_all:
        remarks.append(
            _("This reply rests on the first {count} messages of the group.").format(count=MAX_GROUP_MESSAGES)
        )
    return "\n\n".join([answer.text, *(f"_{remark}_" for remark in remarks)])


def _worded(reason: Failure | str) -> str:
    """The mailbox knows a failure's cause by its English name."""
    return f"{reason.cause.value}: {reason.detail or ''}" if isinstance(reason, Failure) else reason


async def participate(
    *,
    url: str,
    seat: str,
    token: str,
    model: str | None,
    api_base: str | None,
    api_key_env: str | None = None,
    command: Sequence[str] | None,
    timeout_s: float,
    environ: Mapping[str, str],
) -> None:
    """Take this seat's turns until SIGINT or SIGTERM, with the command or else the model. Raises `SetupError`."""
    _check_arguments(url, token, timeout_s)
    # Keep the token from the command. A `.env` that the server shares holds it under a second name too.
    environ = {
        name: value for name, value in environ.items() if name != TOKEN_VARIABLE and value.strip() != token
    }
    async with aclosing(Models(environ)) as models, aclosing(MailboxClient(url, token)) as client:
        if command:
            if not shutil.which(command[0], path=environ.get("PATH")):
                raise SetupError(
                    f"There is no program called {command[0]}. Install it, or give its full path."
                )
            responder = partial(run_command, command, timeout_s=timeout_s, environ=environ)
        else:
            config = _checked_model(models, model or "", api_base or None, api_key_env)
            responder = partial(models.ask, config, timeout_s=timeout_s)
        await _until_signal(_poll_for_turns(client, address_of(seat), responder))


async def _until_signal(work: Coroutine[None, None, None]) -> None:
    loop, working = asyncio.get_running_loop(), asyncio.create_task(work)
    for number in STOP_SIGNALS:
        loop.add_signal_handler(number, working.cancel)
    try:
        await asyncio.wait([working])
    finally:
        working.cancel()
        await asyncio.wait([working])
        for number in STOP_SIGNALS:
            loop.remove_signal_handler(number)
    if not working.cancelled():
        working.result()


def _check_arguments(url: str, token: str, timeout_s: float) -> None:
    if not is_url(url, "http", "https") or urlsplit(url).username is not None:
        raise SetupError("--url must be an address such as https://HOST/mcp, with no user name or password.")
    if not (token.isascii() and token.isprintable()):
        raise SetupError(f"{TOKEN_VARIABLE} holds a character that no token has. Paste the token again.")
    if not 0 < timeout_s < math.inf:
        raise SetupError("The time limit must be a number of seconds above 0.")
    if urlsplit(url).scheme == "http" and urlsplit(url).hostname not in LOOPBACK:
        log.warning("the token and the questions travel unencrypted; use an https:// address")


def _checked_model(models: Models, model: str, api_base: str | None, api_key_env: str | None) -> ModelConfig:
    if api_base and not is_url(api_base, "http", "https"):
        raise SetupError("--api-base goes with --model, and must be an http:// or https:// address.")
    try:
        config = ModelConfig(model=model, api_base=api_base, api_key_env=api_key_env)
    except ValidationError:
        raise SetupError("--api-key-env takes the name of a variable, never the key itself.") from None
    if failure := models.check(config):
        raise SetupError(str(failure.detail))
    if always_searches(config):
        raise SetupError(f"{model} always searches the web, which the asker must allow. Make it an API seat.")
    return config


async def _poll_for_turns(client: MailboxClient, address: str, responder: Responder) -> None:
    turns: dict[str, asyncio.Task[None]] = {}
    try:
        mail = await _next_turn(client, address, wait_s=0)
        log.info("seated", address=address)
        while True:
            turns = {delivery_id: task for delivery_id, task in turns.items() if not task.done()}
            # After an outage, a turn that is still being worked on here comes again.
            if mail.delivery_id and mail.delivery_id not in turns:
                turns[mail.delivery_id] = asyncio.create_task(_run_turn(client, mail, responder))
            if len(turns) >= TURNS_AT_ONCE:
                await asyncio.wait(turns.values(), return_when=asyncio.FIRST_COMPLETED)
            mail = await _next_turn(client, address, wait_s=MAX_WAIT_S)
    finally:
        for task in turns.values():
            task.cancel()
        await asyncio.gather(*turns.values(), return_exceptions=True)


async def _next_turn(client: MailboxClient, address: str, wait_s: float) -> Mail:
    started = time.monotonic()
    try:
        mail = await client.call("mailbox_recv", Mail, addresses=[address], as_person=address, wait_s=wait_s)
    except Refusal as refusal:
        if not wait_s:  # A refusal of the very first call means that the token is another seat's.
            raise SetupError(f"{refusal} Check --seat.") from None
        log.warning("the mailbox refused", reason=str(refusal))
        mail = Mail(status="no_message")
    if wait_s and not mail.delivery_id:
        await asyncio.sleep(started + MIN_POLL_S - time.monotonic())
    return mail


async def _run_turn(client: MailboxClient, mail: Mail, responder: Responder) -> None:
    try:
        with suppress(SetupError):  # The polling loop gets the same error, and ends the run.
            await _Turn(client, mail).take(responder)
    except Exception as error:
        report("guest turn", error)
