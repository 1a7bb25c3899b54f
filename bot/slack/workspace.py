"""Slack, as the engine sees it: a place to deliver to, and to read private sources from."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from redis.exceptions import RedisError

from bot.config import Config
from bot.core.errors import Refusal, SetupError
from bot.core.i18n import in_language
from bot.decisions.slack_related import related_decisions
from bot.engine.create import link_sources
from bot.engine.engine import Engine, Unanswered
from bot.settings import Settings
from bot.slack.client import threads
from bot.slack.client.api import Installation, Json, SlackApi, SlackError
from bot.slack.client.connection import signed_in
from bot.slack.client.directory import ChannelRules, Directory
from bot.slack.delivery.obstacles import mark_as_lost
from bot.slack.delivery.receipts import ROOT, Receipt, Receipts
from bot.slack.delivery.slack_thread import CLOCK_SKEW_S, SlackThread
from bot.slack.delivery.thread_sync import Delivery, root_link
from bot.slack.evidence.access import Access
from bot.slack.evidence.files import SlackFiles, upload_source, without_known_files
from bot.slack.evidence.messages import as_slack_source, read_slack_source
from bot.sources.models import Evidence, Source
from bot.store.cache import Cache
from bot.store.channel_settings import ChannelSettingsStore
from bot.store.claims import Lease
from bot.store.client import connected
from bot.store.keys import Keys
from bot.store.roundtables import RoundtableStore
from bot.store.server import redis_url_for
from bot.table.models import Channel, Person, Reply
from bot.table.roundtable import Roundtable, RoundtableState
from bot.table.steering import withdraw
from bot.telemetry import log


async def store_id(installation: Installation, url: str) -> str:
    """The workspace's id, or for an org-wide install, the organisation's.

    An app that moves from one workspace to its whole organisation keeps that workspace's id, so that its
    roundtables stay where they are.
    """
    if not installation.org_wide or url.startswith("memory://"):
        return installation.team_id
    async with connected(url) as redis:
        in_use = [
            each
            for each in (installation.team_id, *sorted(installation.workspaces))
            if await redis.exists(Keys(each).active, Keys(each).channels, Keys(each).spend)
        ]
    if not in_use or in_use[0] == installation.team_id:
        return installation.team_id
    if len(in_use) > 1:
        raise SetupError(
            f"This Redis holds roundtables of several of the organisation's workspaces ({', '.join(in_use)}). "
            f"Set ROUNDTABLE_STORE_ID to the one to carry on with, or to {installation.team_id} to start afresh."
        )
    return in_use[0]


@asynccontextmanager
async def slack_and_store(settings: Settings) -> AsyncIterator[tuple[SlackApi, RoundtableStore]]:
    """For a short command that needs the workspace and its roundtables, and no engine."""
    async with (
        signed_in(settings) as (client, installation),
        redis_url_for(settings) as url,
        connected(url) as redis,
    ):
        keys = Keys(settings.store_id or await store_id(installation, url))
        yield SlackApi(client, Cache(redis, keys), installation), RoundtableStore(redis, keys)


async def note_private_channels(settings: Settings, config: Config) -> None:
    """Ask Slack about each channel that has had a roundtable. The directory notes those that are private."""
    try:
        async with slack_and_store(settings) as (api, store):
            directory = Directory(api, ChannelRules(config, ChannelSettingsStore(store.redis, store.keys)))
            await store.update_index()
            for channel_id in await store.index.channels():
                await directory.channel(channel_id)
    except (SlackError, RedisError):
        raise SetupError(
            "Slack or Redis did not say which channels are private now, so nothing was written. Run it again."
        ) from None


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
        assert table.channel
        thread = SlackThread(self.api, receipts, table.id, table.channel.id)
        with in_language(table.locale):
            return await Delivery(self.engine, self.directory, thread, table, view).run()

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

    async def link(self, table: RoundtableState) -> str | None:
        return await root_link(self.engine.store, self.api.installation, table)

    async def report_lost(self, table: Roundtable, cause: str) -> None:
        assert table.channel
        oldest = table.created_at.timestamp() - CLOCK_SKEW_S
        await mark_as_lost(self.api, table.channel.id, table.id, cause, oldest=f"{oldest:.6f}")

    async def root_ts(self, table_id: str) -> str | None:
        return (await self.receipt(table_id, ROOT)).first_ts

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


async def follow_channel(space: Workspace, old_id: str, new_id: str) -> None:
    """Slack gives a channel a new id when, for example, an old private channel is first shared."""

    def move(table: Roundtable) -> None:
        if table.channel:
            table.channel = table.channel.model_copy(
                update={"id": new_id, "aliases": (*table.channel.aliases, old_id)}
            )

    with suppress(Refusal):  # A newer release stored them.
        await space.engine.channel_settings.move(old_id, new_id)
    store = space.engine.store
    await store.update_index()
    for entry in await store.index.entries([old_id]):
        with suppress(Refusal):  # It has been deleted meanwhile, or a newer release stored it.
            await space.engine.change(entry.id, move)
    await store.index.forget_channel(old_id)
    log.warning("channel id changed: update any setting that names the old one", old=old_id, new=new_id)


async def withdraw_if_deleted(space: Workspace, table: RoundtableState) -> bool:
    """Look at the channel message once, and return whether it has just been found deleted.

    The app gets no events for a channel's messages, but Slack leaves a marker where one with replies was deleted.
    A thread that is missing altogether may only have passed the workspace's retention period, which is no reason
    to take a decision out of the log.
    """
    ts = await space.root_ts(table.id)
    if ts is None or table.channel is None or table.is_withdrawn:
        return False
    with suppress(SlackError, Refusal):
        page = await space.api.call("conversations.replies", channel=table.channel.id, ts=ts, limit=1)
        if page["messages"] and threads.is_tombstone(page["messages"]):
            return (await space.engine.change(table.id, partial(withdraw, ts=ts))).is_withdrawn
    return False
