"""One turn, as a participant takes it: read the group, think, send the reply, and only then acknowledge."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from bot.core.domain.model_call import Answer, Failure, Prompt
from bot.core.errors import Refusal
from bot.mailbox.convention import INSTRUCTIONS, MAX_GROUP_MESSAGES, Control, Mail, ToolResult
from bot.mailbox.link import Link
from bot.telemetry import log

Responder = Callable[[Prompt], Awaitable[Answer | Failure]]

RENEWALS_PER_LEASE = 3
USUAL_LEASE_S = 30
PUT_BACK_S = 2
WITHOUT_INSTRUCTIONS = (
    "Answer the request at the end, as the {role}. If it rests on something that you were not given, "
    "say what you lack, and do not guess."
)
STOPPED_READING = f"_This reply rests on the first {MAX_GROUP_MESSAGES} messages of the group._"
HIT_LIMIT = "_This answer hit its length limit._"


async def take_turn(link: Link, delivery: Mail, responder: Responder) -> None:
    try:
        await _take(link, delivery, responder)
    except (
        Refusal
    ) as refusal:  # Late, too long, or not a turn at all. If it is still open, the table is told.
        await _release(link, delivery, str(refusal))
    except asyncio.CancelledError:
        with suppress(TimeoutError):  # The next participant need not wait for the lease to end.
            await asyncio.wait_for(_release(link, delivery, ""), PUT_BACK_S)
        raise


async def _take(link: Link, delivery: Mail, responder: Responder) -> None:
    try:
        control = Control.parse(delivery.body or "")
    except ValueError as missing:
        raise Refusal(str(missing)) from None
    log.info("taking a turn", roundtable=control.task, round=control.round)
    messages, last = await _read_group(link, control)
    if last.seconds_left == 0:
        return
    if last.status == "no_message" and last.total not in (None, len(messages)):
        await _release(link, delivery, "")  # A message was lost on its way. The turn comes again, whole.
        return
    outcome = await _while_wanted(link, control, delivery, responder(_prompt(control, messages)))
    if outcome is None:
        log.info("the table no longer waits for this turn", roundtable=control.task)
    elif isinstance(outcome, Failure):
        await _release(link, delivery, f"{outcome.cause.value}: {outcome.detail or ''}")
    else:
        notes = [HIT_LIMIT * outcome.truncated, STOPPED_READING * (last.status == "received")]
        await _send(link, control, "\n\n".join(filter(None, [outcome.text, *notes])))
        await link.call("mailbox_ack", ToolResult, delivery_id=delivery.delivery_id)
        log.info("replied", roundtable=control.task, round=control.round)


async def _read_group(link: Link, control: Control) -> tuple[list[Mail], Mail]:
    """The unread messages, and the last thing that the group gave."""
    messages: list[Mail] = []
    while (mail := await _read(link, control)).status == "received":
        messages.append(mail)
        if len(messages) == MAX_GROUP_MESSAGES:
            break
    return messages, mail


def _prompt(control: Control, messages: list[Mail]) -> Prompt:
    """A group that opens with instructions holds the whole prompt of an API seat, request included."""
    bodies = [mail.body or "" for mail in messages]
    if messages and messages[0].subject == INSTRUCTIONS:
        return Prompt(system=bodies[0], user="\n\n".join(bodies[1:]))
    system = WITHOUT_INSTRUCTIONS.format(role=control.role)
    return Prompt(system=system, user="\n\n".join([*bodies, control.request]))


async def _while_wanted(
    link: Link, control: Control, delivery: Mail, thought: Awaitable[Answer | Failure]
) -> Answer | Failure | None:
    """Keep the lease by looking at the group, and stop thinking if the table has moved on."""

    async def keep_lease() -> None:
        while True:
            await asyncio.sleep((delivery.lease_s or USUAL_LEASE_S) / RENEWALS_PER_LEASE)
            if (await _read(link, control)).seconds_left == 0:
                return

    thinking, keeping = asyncio.ensure_future(thought), asyncio.create_task(keep_lease())
    try:
        await asyncio.wait([thinking, keeping], return_when=asyncio.FIRST_COMPLETED)
        return thinking.result() if thinking.done() else keeping.result()
    finally:
        thinking.cancel()
        keeping.cancel()
        await asyncio.gather(thinking, keeping, return_exceptions=True)


async def _read(link: Link, control: Control) -> Mail:
    return await link.call("mailbox_recv", Mail, addresses=[control.group], as_person=control.person)


async def _send(link: Link, control: Control, body: str) -> None:
    await link.call(
        "mailbox_send",
        ToolResult,
        to_address=control.group,
        from_address=control.person,
        as_person=control.person,
        group=True,
        subject=control.reply_subject,
        body=body,
    )


async def _release(link: Link, delivery: Mail, reason: str) -> None:
    log.warning("handing the turn back", delivery=delivery.delivery_id, reason=reason or None)
    with suppress(Refusal):  # The roundtable is gone.
        await link.call("mailbox_release", ToolResult, delivery_id=delivery.delivery_id, reason=reason)
