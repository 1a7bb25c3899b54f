"""What a program can do: start a roundtable, read its result, and search the decisions."""

import asyncio
import hashlib
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from bot.api.drafting import draft_table
from bot.api.errors import ApiError, invalid
from bot.api.requests import MAX_WAIT_S, GetRequest, SearchRequest, StartRequest
from bot.api.result.roundtable import FoundDecision, FoundDecisions, Result
from bot.api.venue import Venue
from bot.core.domain import steering
from bot.core.domain.channel_settings import ChannelSettings
from bot.core.domain.models import ClientTerms, Person
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.roundtable import Roundtable
from bot.core.errors import NewerFormat, OverLimit
from bot.core.i18n import _
from bot.engine.engine import Engine
from bot.engine.long_texts import off_the_loop
from bot.store.roundtables import Stored
from bot.store.search.entries import TERMINAL
from bot.store.search.searcher import Searcher
from bot.telemetry import REFUSED

REQUESTS_A_MINUTE = 300
POLL_S = 0.2
READING_WAIT_S = 20  # How long a new request is held, so that a source that needs a person fails it directly.
ID_CHARS = 12


@dataclass(frozen=True)
class ClientService:
    """Acts for one client, within its channels. HTTP, `/mcp` and `roundtable mcp` only translate to and from it."""

    engine: Engine
    venue: Venue
    asker: Person
    channels: tuple[str, ...]  # `(TERMINAL,)` if there is no Slack.
    daily_usd: float = 0
    stopping: asyncio.Event = field(default_factory=asyncio.Event)  # Once it is set, no request waits.

    @property
    def in_slack(self) -> bool:
        return TERMINAL not in self.channels

    async def count_request(self) -> None:
        """Raise `OverLimit` if this client is sending too many requests, of whatever kind."""
        window, ticket = f"requests:{self.asker.id}", secrets.token_hex(8)
        if free_at := await self.engine.cache.take(window, ticket, limit=REQUESTS_A_MINUTE, span_s=60):
            REFUSED.labels("requests_per_minute").inc()
            message = _("A client may send {limit} requests a minute. Use wait in place of polling.")
            raise OverLimit(
                message.format(limit=REQUESTS_A_MINUTE), limit="requests_per_minute", retry_at=free_at
            )

    async def start(self, request: StartRequest) -> tuple[Result, bool]:
        """Returns the result so far, and whether the roundtable is new. For a retry it is not."""
        channel_id, table_id = self._channel_for(request), self._id_for(request)
        is_new = not await self._was_started(table_id, request) and await self._open(
            table_id, channel_id, request
        )
        if not is_new:
            await self._was_started(table_id, request)  # Two requests with one key may have raced.
        wait_s = 0 if request.responsible else READING_WAIT_S
        result = await self._wait(table_id, wait_s, lambda latest: latest.stage != "reading")
        if result.error and result.error.code == "daily_usd":
            # Its sources made it too dear. It either fits by now, or this raises what a program can wait out.
            await self.engine.change(table_id, self._retry, payer=self.asker)
            result = await self._wait(table_id, 0, lambda latest: True)
        if result.stage == "stopped" and (error := result.error):
            raise ApiError(422, error.code, error.message, error.field, table_id=table_id)
        return result, is_new

    async def get(self, request: GetRequest) -> Result:
        known = request.revision

        def is_awaited(latest: Result) -> bool:
            nonlocal known
            known = known or latest.revision
            return not latest.working if request.until_done else latest.revision != known

        return await self._wait(request.id, min(request.wait, MAX_WAIT_S), is_awaited)

    async def search(self, request: SearchRequest) -> FoundDecisions:
        found: list[FoundDecision] = []
        for hit in await Searcher(self.engine.store).search(request.q, self.channels, decided_only=True):
            with suppress(NewerFormat):
                stored = await self.engine.store.load(hit.id)
                if stored and stored.table.decision and self._may_read(stored.table):
                    links = await self.venue.result_links(stored.table)
                    found.append(
                        FoundDecision.of(PublicRoundtable.of(stored.table), links.thread or links.record)
                    )
            if len(found) == request.limit:
                break
        return FoundDecisions(decisions=found)

    def _retry(self, table: Roundtable) -> None:
        if steering.can_retry(table) and not table.stopped:
            steering.retry(table, self.asker)

    def _channel_for(self, request: StartRequest) -> str:
        if not self.in_slack:
            if request.channel:
                raise invalid("channel", _("There is no Slack here. Leave the channel out."))
            return TERMINAL
        if request.channel in self.channels:
            return request.channel
        message = _("Give the id of a channel where this client may ask: {channels}.")
        message = message.format(channels=", ".join(self.channels))
        raise (
            ApiError(403, "forbidden", message, "channel") if request.channel else invalid("channel", message)
        )

    def _id_for(self, request: StartRequest) -> str:
        """A key leads to the same id each time, so the store itself refuses a second roundtable for it."""
        unique = request.idempotency_key or secrets.token_hex(16)
        return hashlib.sha256(f"{self.asker.id} {unique}".encode()).hexdigest()[:ID_CHARS]

    async def _was_started(self, table_id: str, request: StartRequest) -> bool:
        """Whether this very request was already stored. Raises if its key was used for something else."""
        store = self.engine.store
        stored = await store.load(table_id)
        if stored.table.deleted if stored else await store.why_removed(table_id):
            message = _("The roundtable that this key started has been removed. Use a new key to ask again.")
            raise ApiError(410, "gone", message, "idempotency_key")
        if stored and not (stored.table.client and stored.table.client.request_digest == request.digest):
            message = _("This key was already used for a different request.")
            raise ApiError(409, "conflict", message, "idempotency_key")
        return stored is not None

    async def _open(self, table_id: str, channel_id: str, request: StartRequest) -> bool:
        channel = await self.venue.enter(channel_id)
        terms = ClientTerms(
            responsible=await self.venue.responsible(request.responsible, channel)
            if request.responsible
            else None,
            accepts_sources=request.accept_sources,
            daily_usd=self.daily_usd,
            request_digest=request.digest,
        )
        table = draft_table(
            self.engine,
            self.venue,
            request,
            table_id=table_id,
            asker=self.asker,
            channel=channel,
            settings=await self.engine.channel_settings.get(channel.id) if channel else ChannelSettings(),
            terms=terms,
        )
        return await self.engine.open(table, payer=self.asker)

    async def _wait(self, table_id: str, wait_s: float, is_awaited: Callable[[Result], bool]) -> Result:
        """The result, once it is the awaited one or the time is up. Any replica may be the one that changes it."""
        store, deadline = self.engine.store, asyncio.get_running_loop().time() + wait_s
        while True:
            stored = await self._load(table_id)
            await self.venue.attend(stored.table)
            # Finding the references parses every answer, which takes a while for long ones.
            view = await store.view(stored.table)
            result = await off_the_loop(view, Result.of, view)
            if is_awaited(result) or not await self._changes_before(deadline, stored):
                return result.model_copy(update={"links": await self.venue.result_links(stored.table)})

    async def _changes_before(self, deadline: float, stored: Stored) -> bool:
        clock = asyncio.get_running_loop().time
        while (left_s := deadline - clock()) > 0 and not self.stopping.is_set():
            await asyncio.sleep(min(POLL_S, left_s))
            if await self.engine.store.version(stored.table.id) != stored.version:
                return True
        return False

    async def _load(self, table_id: str) -> Stored:
        """A roundtable that the client may not read looks the same as one that does not exist."""
        stored = await self.engine.store.load(table_id)
        if stored is None or not self._may_read(stored.table):
            raise ApiError(
                404, "not_found", _("There is no such roundtable that this client may read."), "id"
            )
        return stored

    def _may_read(self, table: Roundtable) -> bool:
        is_held_by_another = table.awaits_credential_check and table.asker.id != self.asker.id
        channel_id = table.channel.id if table.channel else TERMINAL
        return channel_id in self.channels and not (table.deleted or table.is_withdrawn or is_held_by_another)
