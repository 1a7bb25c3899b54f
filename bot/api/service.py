"""What a program can do: start a roundtable, have a revision checked, read the result, and search the decisions."""

import asyncio
import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from bot.api.requests import (
    MAX_WAIT_S,
    ApiError,
    GetRequest,
    InlineFile,
    ReviseRequest,
    SearchRequest,
    StartRequest,
    blaming,
    invalid,
)
from bot.api.result import FoundDecision, FoundDecisions, Links, Result
from bot.core.errors import OverLimit, Stale
from bot.core.formatting import labels
from bot.core.i18n import _
from bot.decisions.search import Searcher
from bot.engine.create import ChannelRoster, Request, new_table
from bot.engine.engine import Engine, Transition
from bot.engine.long_texts import off_the_loop
from bot.options.names import checked_criteria, checked_options
from bot.revisions.notices import NotChecked
from bot.revisions.rules import CHECK_REVISION, NewVersion
from bot.revisions.versions import the_one
from bot.settings import is_url
from bot.sources.models import MAX_SOURCES, Source
from bot.store.roundtables import Stored
from bot.store.search_entries import TERMINAL
from bot.table import gates, steering
from bot.table.action import as_asker
from bot.table.flow import keep_file
from bot.table.models import Channel, ChannelSettings, ClientTerms, Gate, Person
from bot.table.notices import NeedsPerson
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable
from bot.telemetry import REFUSED
from bot.text.command import Flags, check_question
from bot.text.credentials import find_credential
from bot.text.typed import refuse_spaces

REQUESTS_A_MINUTE = 300
POLL_S = 0.2
READING_WAIT_S = 20  # How long a new request is held, so that a source that needs a person fails it directly.
ID_CHARS = 12


class Venue(Protocol):
    """What the service needs from the place where a roundtable is held."""

    async def enter(self, channel_id: str) -> Channel | None:
        """Make sure that a roundtable can be held in one of the client's channels. None is the terminal."""

    async def responsible(self, user_id: str, channel: Channel | None) -> Person:
        """The person whom a request names. Raises an `ApiError` if they could not answer there."""

    def sources_in(self, text: str, by: Person) -> list[Source]:
        """The links in a text, as sources."""

    async def attend(self, table: Roundtable) -> None:
        """Called when a client starts or reads a roundtable, to see that it is being worked on."""

    async def result_links(self, table: Roundtable) -> Links:
        """Where people can read a roundtable."""


def _check_fields(request: StartRequest, roster: ChannelRoster, settings: ChannelSettings) -> None:
    """`new_table` refuses these too, but cannot say which field of the request is at fault."""
    with blaming("question"):
        check_question(request.question)
    with blaming("context"):
        refuse_spaces(request.context)
    with blaming("options"):
        checked_options(request.options)
    with blaming("criteria"):
        checked_criteria(request.criteria)
    with blaming("search"):
        roster.named(request.flags.search)
    if request.standing_context and not settings.standing_context:
        raise invalid("standing_context", _("There is no standing context here."))


def _file(file: InlineFile, asker: Person, field: str) -> tuple[Source, bytes]:
    """An inline file as a source, with its content."""
    if not (file.name.strip() and file.name.isprintable()):
        raise invalid(f"{field}.name", _("A file's name must be one line of text."))
    try:
        data = file.data()
    except ValueError:
        raise invalid(f"{field}.content", _("The content is not valid base64.")) from None
    return Source(kind="inline", name=file.name, location=f"inline:{secrets.token_hex(8)}", by=asker), data


def _refuse_known_gates(table: Roundtable, request: StartRequest) -> None:
    """Refuse at once what is certain to need a person, so that nothing is stored or posted for it."""
    if table.credential:
        typed = {"question": request.question, "context": request.context, "lang": request.lang or ""}
        typed |= {"options": "\n".join(request.options), "criteria": "\n".join(request.criteria)}
        field = next((name for name, text in typed.items() if find_credential(text)), "links")
        message = _("This field seems to hold {credential}, and only a person may overrule that check.")
        raise _needs_person(field, message.format(credential=table.credential))
    is_private = request.files or table.standing_context or (table.channel and table.channel.private)
    if (searchers := gates.searchers(table)) and (table.search_unasked or is_private):
        message = (
            _("{seats} would search the web with private material, which only a person may allow.")
            if is_private
            else _(
                "{seats} would search the web unasked. Name that seat under search, or leave it out of seats."
            )
        )
        raise _needs_person("search", message.format(seats=labels(each.label for each in searchers)))
    if table.is_panel and not table.auto:
        raise _needs_person("auto", _("Without auto, a person must confirm the panel's topic brief."))


def _needs_person(field: str, message: str) -> ApiError:
    return ApiError(422, "needs_person", f"{message} {_('Nothing was stored or sent.')}", field)


def _is_read(result: Result) -> bool:
    return result.stage != "reading"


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
        is_retry = await self._was_started(table_id, request)
        is_new = not is_retry and await self._open(table_id, channel_id, request)
        if not is_new:
            await self._was_started(table_id, request)  # Two requests with one key may have raced.
        result = await self._wait(table_id, 0 if request.responsible else READING_WAIT_S)
        if result.error and result.error.code == "daily_usd":
            # Its sources made it too dear. It either fits by now, or this raises what a program can wait out.
            await self.engine.change(table_id, self._retry, payer=self.asker)
            result = await self._wait(table_id, 0)
        if result.stage == "stopped" and (error := result.error):
            raise ApiError(422, error.code, error.message, error.field, table_id=table_id)
        return result, is_new

    async def revise(self, request: ReviseRequest) -> Result:
        """Returns once the new version is read. Sending it again is safe: it is then found to be unchanged."""
        if (await self._load(request.id)).table.asker.id != self.asker.id:
            raise ApiError(403, "forbidden", _("A client can revise only its own roundtables."), "id")
        field = "file" if request.file else "link"
        try:
            table = await self.engine.change(request.id, self._revising(request), payer=self.asker)
        except Stale as refusal:
            raise ApiError(409, "conflict", str(refusal), "id") from None
        result = await self._wait(request.id, READING_WAIT_S)
        match (await self.engine.get(request.id)).revisions[len(table.revisions) - 1].problem:
            case NeedsPerson(gate=gate) as problem:
                field = "accept_sources" if gate == "sources" else field
                raise ApiError(422, "needs_person", str(problem), field)
            case NotChecked() as problem:
                raise invalid(field, str(problem))
        return result

    def _revising(self, request: ReviseRequest) -> Transition:
        if request.file and request.link:
            raise invalid("link", _("Give one file or one link."))
        inline = _file(request.file, self.asker, "file") if request.file else None
        links = self._link(request.link, "link") if request.link else []
        given = NewVersion(source=inline[0] if inline else the_one(links), replaces=request.replaces)

        def revise(table: Roundtable) -> None:
            as_asker(CHECK_REVISION, table, given)(table)
            if request.accept_sources:
                table.sources[-1].cleared.append(Gate.SOURCES)
            if inline:
                keep_file(table, inline[0].location, inline[1])

        return revise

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
            found += await self._decisions([hit.id])
            if len(found) == request.limit:
                break
        return FoundDecisions(decisions=found)

    async def _decisions(self, ids: list[str]) -> list[FoundDecision]:
        """The decisions of those of these roundtables that this client may read."""
        found = []
        for table_id in ids:
            stored = await self.engine.store.load_if_readable(table_id)
            if stored and stored.table.decision and self._may_read(stored.table):
                links = await self.venue.result_links(stored.table)
                found.append(FoundDecision.of(PublicRoundtable.of(stored.table), links))
        return found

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
        if request.channel:
            raise ApiError(403, "forbidden", message, "channel")
        raise invalid("channel", message)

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
        """Each refusal names the field at fault, and nothing is then stored."""
        engine, asker, flags = self.engine, self.asker, request.flags
        channel = await self.venue.enter(channel_id)
        responsible = (
            await self.venue.responsible(request.responsible, channel) if request.responsible else None
        )
        settings = await engine.channel_settings.get(channel.id) if channel else ChannelSettings()
        _check_fields(request, ChannelRoster(engine.config, engine.roster, channel), settings)
        files = [_file(file, asker, f"files[{number}]") for number, file in enumerate(request.files)]
        sources = self._sources(request, [source for source, _content in files])
        asked = Request(
            table_id, asker, request.question, flags, channel, request.context, sources, settings=settings
        )
        with blaming("seats"):
            table = new_table(engine.config, engine.roster, asked)
        table.client = ClientTerms(
            responsible=responsible,
            accepts_sources=request.accept_sources,
            daily_usd=self.daily_usd,
            request_digest=request.digest,
        )
        table.command_flags = Flags()  # They came as fields, so nothing was taken off the question.
        if not channel and (outside := [each.label for each in table.participants if each.route != "api"]):
            message = _("Paste and guest seats need Slack. Leave {seats} out.")
            raise invalid("seats", message.format(seats=labels(outside)))
        if not responsible:
            _refuse_known_gates(table, request)
        for source, content in files:
            keep_file(table, source.location, content)
        return await engine.open(table, payer=asker)

    def _sources(self, request: StartRequest, files: list[Source]) -> list[Source]:
        sources = self.venue.sources_in(request.question, self.asker)
        sources += self.venue.sources_in(request.context, self.asker)
        for number, link in enumerate(request.links):
            sources += self._link(link, f"links[{number}]")
        sources += files
        if (count := len({source.location for source in sources})) > MAX_SOURCES:
            message = _("That makes {count} sources; a roundtable takes at most {limit}.")
            field = "files" if files else "links"
            raise ApiError(413, "too_large", message.format(count=count, limit=MAX_SOURCES), field)
        return sources

    def _link(self, link: str, field: str) -> list[Source]:
        is_one_link = is_url(link.strip(), "http", "https") and len(link.split()) == 1
        # Angle brackets keep a full stop or a bracket at its end a part of the link.
        if is_one_link and (found := self.venue.sources_in(f"<{link.strip()}>", self.asker)):
            return found
        message = _(
            "This is not a link that starts with http:// or https://. Send a file inline, under files."
        )
        raise invalid(field, message)

    async def _wait(
        self, table_id: str, wait_s: float, is_awaited: Callable[[Result], bool] = _is_read
    ) -> Result:
        """The result, once it is the awaited one or the time is up. Any replica may be the one that changes it."""
        store, deadline = self.engine.store, asyncio.get_running_loop().time() + wait_s
        while True:
            stored = await self._load(table_id)
            await self.venue.attend(stored.table)
            # Finding the references parses every answer, which takes a while for long ones.
            view = await store.view(stored.table)
            related = await self._decisions(stored.table.related)
            result = await off_the_loop(view, partial(Result.of, view, related=related))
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
            message = _("There is no such roundtable that this client may read.")
            raise ApiError(404, "not_found", message, "id")
        return stored

    def _may_read(self, table: Roundtable) -> bool:
        is_held_by_another = table.awaits_credential_check and table.asker.id != self.asker.id
        channel_id = table.channel.id if table.channel else TERMINAL
        return channel_id in self.channels and not (table.deleted or table.is_withdrawn or is_held_by_another)
