"""What one guest seat may do: take a turn, read its group, reply, or hand the turn back.

Its messages are derived from the material that an API seat would get in the same turn.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress

from redis.asyncio import Redis
from redis.exceptions import RedisError

from bot import clock
from bot.config import SeatConfig
from bot.core.errors import Refusal
from bot.core.formatting import in_pieces, shorten
from bot.core.i18n import ENGLISH, _, in_language
from bot.engine.create import ChannelRoster
from bot.engine.engine import Engine, Gone
from bot.guests import notices
from bot.guests.convention import (
    CONTINUED,
    GROUP_PREFIX,
    INSTRUCTIONS,
    MAX_GROUP_MESSAGES,
    MAX_REPLY_CHARS,
    MESSAGE_BYTES,
    MIN_SECRET_CHARS,
    MODERATOR,
    NO_ROLE,
    PICTURE,
    Control,
    Mail,
    ToolResult,
    address_of,
)
from bot.seats.reasoning import clean_text, strip_reasoning
from bot.sources.rules import picture_keys_for
from bot.store.claims import Inbox, Ticket
from bot.table import results
from bot.table.flow import guest_deadlines
from bot.table.model_call import Answer, Cause, Failure
from bot.table.models import Status, Turn
from bot.table.prompts import TurnMaterial, material_for
from bot.table.roundtable import Roundtable
from bot.telemetry import log
from bot.text.credentials import REDACTED, redact

FIRST_REQUEST = "Read the group, and answer the User Question in its packet, as the packet's constraints ask."

LISTEN_S = 30
RESUBSCRIBE_S = 0.25

MAX_LEASE_S = 30
LEASES_PER_TURN = 3  # If a guest dies, its turn is delivered again while there is still time to answer.
LAPSE_CHECK_S = 0.5  # Nothing announces that a lease has lapsed.
MAX_REASON_CHARS = 500
# The words are the same whether or not the roundtable exists, so that a guest learns nothing of others.
NOT_SEATED = "This seat is in no such roundtable. Check the id; the roundtable may also have been deleted."

_CAUSES_A_GUEST_MAY_GIVE = {
    cause.value: cause for cause in Cause if cause not in (Cause.SKIPPED, Cause.STOPPED, Cause.OVER_BUDGET)
}


def group_messages(material: TurnMaterial, pictures: int = 0) -> list[tuple[str, str]]:
    """The subject and body of each message. The pictures come right after the packet, each in its own.

    A guest reads at most `MAX_GROUP_MESSAGES`, so in a very long round the last answers share one message.
    """
    opening = [(INSTRUCTIONS, material.system), ("packet", material.packet)]
    opening += [(PICTURE, f"Picture {number} of {pictures}") for number in range(1, pictures + 1)]
    closing = [("request", material.request)] if material.request else []
    # One place is for the shared message, and one read is for the `no_message` that ends the group.
    separate = MAX_GROUP_MESSAGES - len(opening) - len(closing) - 2
    answers = [("answer", text) for text in material.carried[:separate]]
    if rest := material.carried[separate:]:
        answers.append(("answers", "\n\n".join(rest)))
    return _in_small_messages([*opening, *answers, *closing])


def _in_small_messages(messages: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Long bodies are split, into pieces as small as the limit on the number of messages allows."""
    size = MESSAGE_BYTES
    while True:
        split = [
            (CONTINUED if number else subject, piece)
            for subject, body in messages
            for number, piece in enumerate(in_pieces(body, size))
        ]
        if len(split) < MAX_GROUP_MESSAGES:
            return split
        size *= 2


class Notifier:
    """Wakes the guests that wait at this replica when their inbox changes, through one Redis subscription."""

    def __init__(self, redis: Redis, channel: str) -> None:
        self.closed = False
        self._redis = redis
        self._channel = channel
        self._signals: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def next_signal(self, seat: str) -> asyncio.Event:
        """The event for the next change. Get it before reading the inbox, so that no turn in between is missed."""
        return self._signals[seat.lower()]

    def close(self) -> None:
        self.closed = True
        self._signal(*self._signals)

    async def listen(self) -> None:
        while not self.closed:
            with suppress(RedisError, OSError):
                await self._subscribe()
            await asyncio.sleep(RESUBSCRIBE_S)

    async def _subscribe(self) -> None:
        async with aclosing(self._redis.pubsub()) as subscription:
            await subscription.subscribe(self._channel)
            while not self.closed:
                message = await subscription.get_message(timeout=LISTEN_S)
                if message and message["type"] == "message":
                    self._signal(message["data"].decode())
                elif message:  # The subscription has just started, so any seat may have missed a message.
                    self._signal(*self._signals)

    def _signal(self, *seats: str) -> None:
        for seat in seats:
            if event := self._signals.pop(seat, None):
                event.set()


class MailboxService:
    """The mailbox of one guest seat. Its messages are derived from the seat's turns in stored roundtables."""

    def __init__(self, engine: Engine, notifier: Notifier, seat: SeatConfig, token: str) -> None:
        self.seat = seat
        self.token = token
        self.address = address_of(seat.label)
        self._engine = engine
        self._notifier = notifier
        lease_s = min(MAX_LEASE_S, engine.config.limits.seat_timeout_s / LEASES_PER_TURN)
        self._inbox = Inbox(engine.store.redis, engine.store.keys, seat.label, lease_s)

    async def next_turn(
        self, wait_s: float, is_disconnected: Callable[[], Awaitable[bool]] | None = None
    ) -> Mail:
        """Lease a turn, as soon as there is one. A caller that has disconnected meanwhile gets none."""
        deadline = time.monotonic() + wait_s
        while True:
            signal = self._notifier.next_signal(self.seat.label)
            waiting = await self._inbox.waiting()
            for ticket in waiting:
                if await self._inbox.claim(ticket) and (mail := await self._deliver(ticket)):
                    return mail
            left_s = deadline - time.monotonic()
            if not self._notifier.closed:
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(left_s, LAPSE_CHECK_S) if waiting else left_s):
                        await signal.wait()
            if (
                self._notifier.closed
                or time.monotonic() >= deadline
                or (is_disconnected and await is_disconnected())
            ):
                return Mail(status="no_message")

    async def read_group(self, table_id: str) -> Mail:
        table = await self._table(table_id)
        turn = next((turn for turn in self._turns(table) if turn.status is Status.PENDING), None)
        if turn is None or self._access_failure(table):
            return Mail(status="no_message", seconds_left=0)
        keys = picture_keys_for(table, turn.round)
        messages = group_messages(await self._material(table, turn), len(keys))
        position = await self._inbox.read(Ticket(table.id, turn.id, turn.attempt))
        if position is None:
            return Mail(status="no_message", seconds_left=0)
        if position >= len(messages):
            return Mail(status="no_message", total=len(messages), seconds_left=_seconds_left(table, turn))
        subject, body = messages[position]
        group = GROUP_PREFIX + table.id
        mail = Mail(from_address=MODERATOR, to_address=group, subject=subject, body=body, total=len(messages))
        if subject == PICTURE:
            key = keys[sum(earlier == PICTURE for earlier, _body in messages[:position])]
            mail.picture = next(iter(await self._engine.store.pictures(table, [key])), None)
        return mail

    async def reply(self, table_id: str, round_number: int, body: str) -> ToolResult:
        before = await self._table(table_id)
        turn_id = next((turn.id for turn in self._turns(before) if turn.round == round_number), None)
        if turn_id is None:
            raise Refusal(f"This seat has no turn in round {round_number} of that roundtable.")
        with in_language(before.locale):  # A participant passes a refusal on to the team.
            text = await asyncio.to_thread(self._reply_text, body)

        def answer(table: Roundtable) -> None:
            turn = table.turns[turn_id]
            if turn.status is Status.OK and not turn.pasted_by:
                raise _AlreadySent
            if turn.status is not Status.PENDING:
                ending = (
                    "a person pasted an answer for it" if turn.pasted_by else str(turn.failure or turn.status)
                )
                raise Refusal(
                    f"This reply is too late, and was not posted. The turn has ended ({ending.rstrip('.')})."
                )
            # A retry asks the very same thing, so a reply to an earlier attempt answers it too.
            seconds = (table.now - turn.started_at).total_seconds()
            results.finish_turn(table, turn.id, turn.attempt, Answer(text=text, seconds=seconds))

        try:
            await self._engine.change(table_id, answer)
        except _AlreadySent:
            return ToolResult(status="already_sent", note="This turn has its reply. The first one stands.")
        log.info("guest replied", roundtable=table_id, seat=self.seat.label)
        return ToolResult(status="sent")

    async def acknowledge(self, delivery_id: str) -> ToolResult:
        unanswered = await self._inbox.acknowledge(await self._ticket(delivery_id))
        note = "The table still waits for your reply." if unanswered else ""
        return ToolResult(status="acknowledged", note=note)

    async def release(self, delivery_id: str, reason: str) -> ToolResult:
        """With a reason the turn fails, and the table is told why. With none it is handed out again."""
        ticket = await self._ticket(delivery_id)
        if not (reason := self._without_secrets(clean_text(reason[:MAX_REPLY_CHARS])).strip()):
            await self._inbox.put_back(ticket)
            return ToolResult(status="released", note="The turn will come again, if it is still open.")
        name, _colon, rest = reason.partition(":")
        cause = _CAUSES_A_GUEST_MAY_GIVE.get(name.strip().lower())
        text = shorten(rest if cause else reason, MAX_REASON_CHARS)
        detail = notices.GuestReason(text=text) if text else None
        table = await self._fail(ticket, Failure(cause=cause or Cause.HANDED_BACK, detail=detail))
        told = (failure := table.turns[ticket.turn_id].failure) and failure.detail == detail
        return ToolResult(status="released", note="The table is told why." if told else "That turn was over.")

    async def _deliver(self, ticket: Ticket) -> Mail | None:
        try:
            table = await self._engine.get(ticket.table_id)
            if failure := self._access_failure(table):
                table = await self._fail(ticket, failure)
        except Gone:
            await self._inbox.discard(ticket)
            return None
        if not results.awaits(table, ticket.turn_id, ticket.attempt):
            return None
        turn = table.turns[ticket.turn_id]
        control = Control(
            task=table.id,
            round=str(turn.round),
            group=GROUP_PREFIX + table.id,
            person=self.address,
            role=table.participant(turn.label).role or NO_ROLE,
            request=(await self._material(table, turn)).request or FIRST_REQUEST,
            locale=None if table.locale == ENGLISH else table.locale,
        )
        return Mail(
            delivery_id=str(ticket),
            from_address=MODERATOR,
            to_address=self.address,
            subject=f"roundtable: {table.id} r{turn.round}",
            body=str(control),
            lease_s=self._inbox.lease_s,
            seconds_left=_seconds_left(table, turn),
        )

    def _access_failure(self, table: Roundtable) -> Failure | None:
        """Why the present config keeps this guest out of a roundtable that seated it, if it does."""
        if not self.token:
            detail = notices.GuestTokenNotSet(variable=self.seat.token_env or "")
            return Failure(cause=Cause.BAD_KEY, detail=detail)
        if self.seat not in ChannelRoster(self._engine.config, self._engine.roster, table.channel).allowed:
            return Failure(cause=Cause.UNREACHABLE, detail=notices.GuestNotAllowed())
        return None

    async def _fail(self, ticket: Ticket, failure: Failure) -> Roundtable:
        log.info("guest failed", roundtable=ticket.table_id, seat=self.seat.label, cause=failure.cause.value)
        return await self._engine.change(
            ticket.table_id, lambda table: results.finish_turn(table, ticket.turn_id, ticket.attempt, failure)
        )

    async def _table(self, table_id: str) -> Roundtable:
        with suppress(Gone):
            if self._turns(table := await self._engine.get(clean_text(table_id))):
                return table
        raise Refusal(NOT_SEATED)

    def _turns(self, table: Roundtable) -> list[Turn]:
        guests = (each for each in table.participants if each.route == "mailbox")
        labels = {each.label for each in guests if address_of(each.seat) == self.address}
        return [turn for turn in table.turns if turn.label in labels]

    async def _ticket(self, delivery_id: str) -> Ticket:
        with suppress(ValueError, Refusal):
            ticket = Ticket.parse(delivery_id)
            if any(turn.id == ticket.turn_id for turn in self._turns(await self._table(ticket.table_id))):
                return ticket
        raise Refusal("This seat has no such delivery. Pass the delivery_id that mailbox_recv gave you.")

    async def _material(self, table: Roundtable, turn: Turn) -> TurnMaterial:
        return material_for(await self._engine.store.prompt_view(table), turn)

    def _reply_text(self, body: str) -> str:
        if len(body) > MAX_REPLY_CHARS:
            raise Refusal(
                _("The reply has {length:,} characters; the most is {limit:,}. Send a shorter one.").format(
                    length=len(body), limit=MAX_REPLY_CHARS
                )
            )
        if not (text := self._without_secrets(strip_reasoning(body))).strip():
            raise Refusal(_("The reply is empty. Send an answer, or release the delivery with the cause."))
        return text

    def _without_secrets(self, text: str) -> str:
        """Redact credentials: a guest reads its owner's files, and nobody reviews its reply before it is posted."""
        return redact(text.replace(self.token, REDACTED) if len(self.token) >= MIN_SECRET_CHARS else text)


class _AlreadySent(Exception):
    """The turn already has this guest's reply."""


def _seconds_left(table: Roundtable, turn: Turn) -> float:
    deadline = next(deadline for each, deadline in guest_deadlines(table) if each.id == turn.id)
    return max(round((deadline - clock.now()).total_seconds(), 3), 0)
