"""Slack, as the engine sees it: a place to deliver to, and to read private sources from."""

import asyncio
from dataclasses import dataclass, field

from bot.core.domain.models import Channel, Person, Reply
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import Evidence, Source
from bot.core.i18n import in_language
from bot.engine.create import link_sources
from bot.engine.engine import Engine
from bot.engine.surface import Unanswered
from bot.slack.client import threads
from bot.slack.client.api import Json, SlackApi, SlackError
from bot.slack.client.directory import Directory
from bot.slack.delivery.links import root_link
from bot.slack.delivery.lost import mark_as_lost
from bot.slack.delivery.receipts import ROOT, Receipt, Receipts
from bot.slack.delivery.slack_thread import CLOCK_SKEW_S
from bot.slack.delivery.thread_sync import Delivery
from bot.slack.evidence.access import Access
from bot.slack.evidence.files import SlackFiles
from bot.slack.evidence.links import as_slack_source, upload_source, without_known_files
from bot.slack.evidence.reading import read_slack_source
from bot.slack.related import related_decisions
from bot.store.lease import Lease


@dataclass(frozen=True)
class Workspace:
    """The surface for one Slack workspace, and what its listeners need: the engine, the API and the directory."""

    engine: Engine
    api: SlackApi
    directory: Directory
    # A burst of questions looks for related decisions one at a time, which leaves Redis free for the seats.
    _seeking: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def deliver(self, table: Roundtable, lease: Lease) -> float | None:
        if table.imported:
            return None
        if table.deleted:
            await self.engine.cache.forget(table.id)
        receipts, view = await asyncio.gather(Receipts.load(lease), self.engine.store.view(table))
        with in_language(table.locale):
            return await Delivery(self.engine, self.api, self.directory, table, view, receipts).run()

    async def shows(self, table_id: str) -> bool:
        return (await self.receipt(table_id, ROOT)).was_posted

    async def read(self, table: Roundtable, source: Source) -> Evidence:
        return await read_slack_source(
            self._files, self.engine.store, Access(self.engine.config, self.directory, table, source)
        )

    async def replies(self, table: Roundtable) -> list[Reply]:
        assert table.channel
        root_ts = await self.root_ts(table.id)
        return await threads.team_replies(self.api, self.directory, table.channel.id, root_ts) or []

    async def related(self, table: Roundtable) -> list[str]:
        async with self._seeking:
            return await related_decisions(self.engine.store, self.directory, table)

    async def channel_now(self, table: Roundtable) -> Channel:
        assert table.channel
        try:
            facts = await self.directory.channel(table.channel.id, fresh=True)
        except SlackError:
            raise Unanswered from None
        # Slack hides only a private channel from the bot.
        return facts.channel if facts else table.channel.model_copy(update={"private": True})

    async def has_outsiders(self, table: Roundtable) -> bool:
        assert table.channel
        return await self.directory.has_outsiders(table.channel.id)

    async def link(self, table: Roundtable) -> str | None:
        return await root_link(self.engine.store, self.api.installation, table)

    async def report_lost(self, table: Roundtable, cause: str) -> None:
        assert table.channel
        oldest = table.created_at.timestamp() - CLOCK_SKEW_S
        await mark_as_lost(self.api, table.channel.id, table.id, cause, oldest=f"{oldest:.6f}")

    async def root_ts(self, table_id: str) -> str | None:
        return next(iter((await self.receipt(table_id, ROOT)).ts), None)

    async def receipt(self, table_id: str, key: str) -> Receipt:
        """What has been sent under this key. It is empty if nothing has."""
        stored = await self.engine.store.receipt(table_id, key)
        return Receipt.decode(stored) if stored else Receipt()

    async def read_upload(self, name: str, url: str) -> Evidence:
        return await self._files.read_upload(name, url)

    def sources_in(self, text: str, files: list[Json], by: Person) -> list[Source]:
        """The links, permalinks and uploads that a person gave."""
        links = [as_slack_source(link, self.api.installation) for link in link_sources(text, by)]
        return links + without_known_files([upload_source(file, by) for file in files], links)

    @property
    def _files(self) -> SlackFiles:
        return SlackFiles(self.api, self.directory, self.engine.reader)
