"""`roundtable mcp`: the clients' tools over standard input and output, for a coding agent with no Slack."""

import asyncio
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mcp.server.stdio import stdio_server
from redis.exceptions import RedisError

from bot.api.requests import invalid
from bot.api.result import Links
from bot.api.service import ClientService
from bot.api.tools import mcp_server
from bot.config import Config
from bot.core.i18n import _
from bot.core.tasks import in_background
from bot.documents.model import Unreadable
from bot.engine.engine import Engine, Surface
from bot.engine.runtime import open_engine
from bot.engine.worker import working
from bot.record.files import Folder
from bot.record.markdown import record
from bot.settings import Settings
from bot.sources.models import Evidence, Source
from bot.sources.notices import ThreadInTerminal
from bot.store.claims import Claims, Lease
from bot.store.roundtables import RECHECK_S
from bot.store.search_entries import TERMINAL
from bot.store.server import MEMORY_URL, redis_url_for
from bot.table.models import Channel, Person
from bot.table.roundtable import Roundtable
from bot.telemetry import log
from bot.terminal.run import WORKSPACE, drop_queue
from bot.terminal.sources import links
from bot.text.languages import language_model

AGENT = Person.for_client("Agent")
CLAIM_S = 3 * RECHECK_S  # How long after its process has ended another may take a roundtable over.


async def serve_agent(settings: Settings, config: Config, environ: Mapping[str, str]) -> None:
    """Serve until the agent closes standard input."""
    queue = f"agent-{secrets.token_hex(8)}"  # Its own, since another process may have other seats and keys.
    async with (
        redis_url_for(settings, allow_memory=True) as url,
        open_engine(config, environ, url, WORKSPACE, queue=queue, in_terminal=True) as engine,
    ):
        if url == MEMORY_URL:
            log.warning("there is no Redis, so results and spending are forgotten when this process ends")
        engine.surface = venue = AgentVenue(engine, settings.data_dir.absolute())
        server = mcp_server(ClientService(engine, venue, AGENT, (TERMINAL,)))
        try:
            async with (
                in_background(venue.tend()),
                working(engine, grace_s=0, sweeps=False),
                stdio_server() as (reading, writing),
            ):
                await server.run(reading, writing, server.create_initialization_options())
        finally:
            if url != MEMORY_URL:
                with suppress(RedisError):
                    await drop_queue(engine)
                    await venue.give_up_claims()


class AgentVenue(Surface):
    """The surface and the venue of an agent's roundtables. It keeps their records on disk, and reads no path.

    Nothing sweeps the terminal's roundtables. So a process claims those that it works on, and when an agent
    asks for an unfinished one whose claim has lapsed, its process takes that one over.
    """

    def __init__(self, engine: Engine, data_dir: Path) -> None:
        self._engine = engine
        self._folder = Folder(data_dir, data_dir)
        self._claims = Claims(engine.store.redis, engine.store.keys, for_s=CLAIM_S)
        self._wanted: set[str] = set()  # The unfinished roundtables that the agent has started or asked for.

    async def tend(self) -> None:
        """Renew the claims, and make good any job that was lost."""
        while True:
            await asyncio.sleep(RECHECK_S)
            for table_id in list(self._wanted):
                with suppress(RedisError):
                    await self._tend(table_id)

    async def give_up_claims(self) -> None:
        """Let the next process go on at once with whatever this one leaves unfinished."""
        for table_id in self._wanted:
            await self._claims.drop(self._engine.store.keys.agent_claim(table_id))

    async def enter(self, channel_id: str) -> None:
        """There is no channel. A question is about to be asked, and its language is detected on the event loop."""
        await asyncio.to_thread(language_model)

    async def responsible(self, user_id: str, channel: Channel | None) -> Person:
        raise invalid("responsible", _("There is no Slack here, so no person could be asked."))

    def sources_in(self, text: str, by: Person) -> list[Source]:
        return links(text, by)

    async def attend(self, table: Roundtable) -> None:
        if table.asker == AGENT and table.id not in self._wanted and self._engine.pending_jobs(table):
            self._wanted.add(table.id)
            await self._tend(table.id)

    async def result_links(self, table: Roundtable) -> Links:
        return Links(record=await self._write_record(table))

    async def deliver(self, table: Roundtable, lease: Lease) -> float | None:
        await self._write_record(table)
        return None

    async def read(self, table: Roundtable, source: Source) -> Evidence:
        raise Unreadable(ThreadInTerminal())

    async def report_lost(self, table: Roundtable, cause: str) -> None:
        log.error("roundtable lost", roundtable=table.id)

    async def _tend(self, table_id: str) -> None:
        engine = self._engine
        stored = await engine.store.load(table_id)
        if not (stored and engine.pending_jobs(stored.table)):
            self._wanted.discard(table_id)
        elif await self._claims.take_or_renew(engine.store.keys.agent_claim(table_id)):
            await engine.queue_jobs(table_id)

    async def _write_record(self, table: Roundtable) -> str | None:
        """Only an agent's own roundtables are written. `ask` keeps its records wherever it was told to."""
        if table.asker != AGENT or table.deleted:
            return None
        text = record(await self._engine.store.view(table))
        try:
            return str(self._folder.write_record(table, text))
        except OSError as error:
            log.error("cannot write the record", folder=str(self._folder.path), cause=error.strerror)
            return None
