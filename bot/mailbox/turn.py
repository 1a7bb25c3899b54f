"""One turn, as a participant takes it: read the group, get an answer, send it, and only then acknowledge."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from bot.core.domain.model_call import Answer, Failure, Prompt
from bot.core.errors import Refusal
from bot.core.i18n import _, in_language, untranslated
from bot.mailbox.client import MailboxClient
from bot.mailbox.convention import INSTRUCTIONS, MAX_GROUP_MESSAGES, Control, Mail, ToolResult
from bot.telemetry import log

Responder = Callable[[Prompt], Awaitable[Answer | Failure]]

RENEWALS_PER_LEASE = 3
DEFAULT_LEASE_S = 30
RELEASE_TIMEOUT_S = 2
WITHOUT_INSTRUCTIONS = (
    "Answer the request at the end, as the {role}. If it rests on something that you were not given, "
    "say what you lack, and do not guess."
)


def text_only_responder(responder: Responder) -> Responder:
    """A responder that cannot see, and says so when a turn has pictures."""

    async def respond(prompt: Prompt) -> Answer | Failure:
        outcome = await responder(replace(prompt, images=()))
        if prompt.images and isinstance(outcome, Answer):
            remark = _("This guest cannot see pictures, and got only their recognised text.")
            return outcome.model_copy(update={"text": _with_remark(outcome.text, remark)})
        return outcome

    return respond


async def take_turn(client: MailboxClient, delivery: Mail, responder: Responder) -> None:
    """Answer one delivery. If that fails or is cancelled, hand the turn back to the mailbox."""
    try:
        control = _control_in(delivery)
        with in_language(control.locale):
            await _answer_turn(client, delivery, control, responder)
    except Refusal as refusal:
        # The reply was late or too long, or the message was no turn. If the turn is open, the team sees why.
        await _release(client, delivery, str(refusal))
    except asyncio.CancelledError:
        with suppress(TimeoutError):  # The next participant need not wait for the lease to end.
            async with asyncio.timeout(RELEASE_TIMEOUT_S):
                await _release(client, delivery, "")
        raise


def _control_in(delivery: Mail) -> Control:
    try:
        return Control.parse(delivery.body or "")
    except ValueError as missing:
        raise Refusal(str(missing)) from None


async def _answer_turn(client: MailboxClient, delivery: Mail, control: Control, responder: Responder) -> None:
    log.info("taking a turn", roundtable=control.task, round=control.round)
    messages, last = await _read_group(client, control)
    if last.seconds_left == 0:
        return
    if last.status == "no_message" and last.total not in (None, len(messages)):
        await _release(client, delivery, "")  # A message was lost, so have the whole turn delivered again.
        return
    outcome = await _answer_with_lease(client, control, delivery, responder(_prompt(control, messages)))
    if outcome is None:
        log.info("the table no longer waits for this turn", roundtable=control.task)
    elif isinstance(outcome, Failure):
        await _release(client, delivery, outcome)
    else:
        await _send(client, control, _reply(outcome, read_all=last.status != "received"))
        await client.call("mailbox_ack", ToolResult, delivery_id=delivery.delivery_id)
        log.info("replied", roundtable=control.task, round=control.round)


def _reply(answer: Answer, *, read_all: bool) -> str:
    text = answer.text
    if answer.truncated:
        text = _with_remark(text, _("This answer hit its length limit."))
    if not read_all:
        remark = _("This reply rests on the first {count} messages of the group.")
        text = _with_remark(text, remark.format(count=MAX_GROUP_MESSAGES))
    return text


def _with_remark(text: str, remark: str) -> str:
    return f"{text}\n\n_{remark}_"


async def _read_group(client: MailboxClient, control: Control) -> tuple[list[Mail], Mail]:
    """The unread messages, and the result of the last read."""
    messages: list[Mail] = []
    while (mail := await _read(client, control)).status == "received":
        messages.append(mail)
        if len(messages) == MAX_GROUP_MESSAGES:
            break
    return messages, mail


def _prompt(control: Control, messages: list[Mail]) -> Prompt:
    """Join the messages into a prompt. If they open with instructions, they already include the request."""
    bodies = [mail.body or "" for mail in messages if not mail.picture]
    images = tuple(mail.picture for mail in messages if mail.picture)
    if messages and messages[0].subject == INSTRUCTIONS:
        return Prompt(system=bodies[0], user="\n\n".join(bodies[1:]), images=images)
    system = WITHOUT_INSTRUCTIONS.format(role=control.role)
    return Prompt(system=system, user="\n\n".join([*bodies, control.request]), images=images)


async def _answer_with_lease(
    client: MailboxClient, control: Control, delivery: Mail, response: Awaitable[Answer | Failure]
) -> Answer | Failure | None:
    """Wait for the response, and renew the lease by reading the group. None means that the turn is over."""

    async def renew_lease() -> None:
        while True:
            await asyncio.sleep((delivery.lease_s or DEFAULT_LEASE_S) / RENEWALS_PER_LEASE)
            if (await _read(client, control)).seconds_left == 0:
                return

    answering, renewing = asyncio.ensure_future(response), asyncio.create_task(renew_lease())
    try:
        await asyncio.wait([answering, renewing], return_when=asyncio.FIRST_COMPLETED)
        return answering.result() if answering.done() else renewing.result()
    finally:
        answering.cancel()
        renewing.cancel()
        await asyncio.gather(answering, renewing, return_exceptions=True)


async def _read(client: MailboxClient, control: Control) -> Mail:
    return await client.call("mailbox_recv", Mail, addresses=[control.group], as_person=control.person)


async def _send(client: MailboxClient, control: Control, body: str) -> None:
    await client.call(
        "mailbox_send",
        ToolResult,
        to_address=control.group,
        from_address=control.person,
        as_person=control.person,
        group=True,
        subject=control.reply_subject,
        body=body,
    )


async def _release(client: MailboxClient, delivery: Mail, reason: Failure | str) -> None:
    with untranslated():
        log.warning("handing the turn back", delivery=delivery.delivery_id, reason=_worded(reason) or None)
    with suppress(Refusal):  # The roundtable is gone.
        await client.call(
            "mailbox_release", ToolResult, delivery_id=delivery.delivery_id, reason=_worded(reason)
        )


def _worded(reason: Failure | str) -> str:
    """The mailbox knows a failure's cause by its English name."""
    return f"{reason.cause.value}: {reason.detail or ''}" if isinstance(reason, Failure) else reason
