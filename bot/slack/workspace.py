"""Slack, as the engine sees it: a place to deliver to, and to read private sources from."""

import asyncio
from dataclasses import dataclass
from urllib.parse import urlsplit

from bot.core.domain.models import Person, Reply
from bot.core.domain.results import Evidence
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import Source
from bot.core.formatting import count
from bot.core.notices import Verbatim
from bot.engine.create import Screen, link_sources
from bot.engine.engine import Engine
from bot.slack.client import threads
from bot.slack.client.api import Json, Rejected, SlackApi, SlackError
from bot.slack.client.directory import ChannelFacts, Directory
from bot.slack.delivery.receipts import ROOT, Receipt, Receipts
from bot.slack.delivery.thread_sync import Delivery
from bot.sources import TIME_LIMIT_S, Reading, Unreadable
from bot.store.lease import Lease

_FILE_HOSTS = ("files.slack.com", "files-origin.slack.com")
# The same words whether or not the channel exists, so that a link reveals nothing about it.
_CANNOT_SEE = "Either the asker or the bot cannot see that channel. For a private one, invite the bot to it."


@dataclass(frozen=True)
class Workspace:
    """The surface for one Slack workspace, and what its listeners need: the engine, the API and the directory."""

    engine: Engine
    api: SlackApi
    directory: Directory
    screen: Screen | None = None

    async def deliver(self, table: Roundtable, lease: Lease) -> float | None:
        return await Delivery(self.engine, self.api, self.directory, table, await Receipts.load(lease)).run()

    async def read(self, table: Roundtable, source: Source) -> Evidence:
        if source.kind == "upload":
            reading = await self.read_upload(source.name, source.location)
            return Evidence(text=reading.text, notes=reading.notes, private=True, shortener=reading.shortener)
        try:
            async with asyncio.timeout(TIME_LIMIT_S):
                return await self._read_thread(table, source)
        except Rejected as rejected:
            raise Unreadable(f"Slack would not give the thread ({rejected.code}).") from None
        except (SlackError, TimeoutError):
            raise Unreadable(f"Slack did not give the thread within {TIME_LIMIT_S} seconds.") from None

    async def replies(self, table: Roundtable) -> list[Reply]:
        assert table.channel
        root_ts = await self.root_ts(table.id)
        return await threads.team_replies(self.api, self.directory, table.channel.id, root_ts) or []

    async def root_ts(self, table_id: str) -> str | None:
        stored = await self.engine.store.receipt(table_id, ROOT)
        return next(iter(Receipt.model_validate_json(stored).ts), None) if stored else None

    async def read_upload(self, name: str, url: str) -> Reading:
        hosts = [*_FILE_HOSTS, urlsplit(self.api.client.base_url).hostname or ""]
        headers = {"Authorization": f"Bearer {self.api.client.token}"}
        data = await self.engine.reader.download(url, headers=headers, trusted_hosts=hosts)
        return await self.engine.reader.read_file(name, data)

    def sources_in(self, text: str, files: list[Json], by: Person) -> list[Source]:
        """The links, permalinks and uploads that a person gave."""
        links = [
            source.model_copy(update={"kind": "thread", "name": "A Slack thread"})
            if threads.thread_address(source.location, self.api.installation)
            else source
            for source in link_sources(text, by)
        ]
        uploads = [
            Source(
                kind="upload", name=file.get("name") or "A file", location=file.get("url_private", ""), by=by
            )
            for file in files
        ]
        return links + uploads

    async def _read_thread(self, table: Roundtable, source: Source) -> Evidence:
        address = threads.thread_address(source.location, self.api.installation)
        assert address and table.channel
        origin = await self._visible_channel(address.channel, {table.asker.id, source.by.id})
        rules = self.engine.config.channel(origin.channel.id, origin.channel.name)
        readers = [
            *(each.seat for each in table.participants),
            *(host.seat or "Host" for host in table.hosts),
        ]
        if not all(map(rules.allows, readers)):
            raise Unreadable(
                "Its channel is kept to certain seats, and this table or its Host is not among them."
            )
        messages = await threads.messages_in(self.api, address.channel, address.ts)
        if not messages:
            raise Unreadable("There is no such message: it may have been deleted.")
        kept = messages[: threads.MAX_MESSAGES]
        wider = origin.channel.private or table.channel.shared
        where = f"#{origin.channel.name}" if origin.channel.name else "a DM"
        return Evidence(
            text=await threads.transcript(self.directory, kept),
            name=f"Slack thread in {where} ({count(len(kept), 'message')})",
            notes=(Verbatim(text=f"only its first {len(kept):,} messages were read"),)
            if len(kept) < len(messages)
            else (),
            private=True,
            restricted=wider and origin.channel.id != table.channel.id,
        )

    async def _visible_channel(self, channel_id: str, readers: set[str]) -> ChannelFacts:
        facts = await self.directory.channel(channel_id, fresh=True)
        if facts is None or not all([await self.directory.can_see(user, facts.channel) for user in readers]):
            raise Unreadable(_CANNOT_SEE)
        if not facts.has_bot:
            await self.directory.join(channel_id)
        return facts
