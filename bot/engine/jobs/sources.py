"""The job that reads new sources: all at once, once, and cut alike for every seat."""

import asyncio

from bot.core.domain import results
from bot.core.domain.results import Evidence
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import Source
from bot.engine.engine import Engine
from bot.engine.evidence import evidence_from
from bot.engine.pending_jobs import Job
from bot.sources import Unreadable

ASSUMED_INPUT_BYTES = 90_000  # For a seat whose window nobody knows: about 32,000 tokens.
SOURCES_SHARE = 0.7  # The rest of the window is for the rules, and for the answers that a round carries.


async def read_sources(engine: Engine, table: Roundtable, job: Job) -> None:
    pending = table.sources_to_read
    evidence = await asyncio.gather(*(_read(engine, table, source) for source in pending))
    found = {source.id: each for source, each in zip(pending, evidence, strict=True)}
    room = await asyncio.to_thread(_room, engine, table)
    await engine.change_with_retry(table.id, lambda latest: results.finish_reading(latest, found, room))


async def _read(engine: Engine, table: Roundtable, source: Source) -> Evidence:
    try:
        if source.kind != "link":
            return await engine.surface.read(table, source)
        reading = await engine.reader.read_link(source.location, table.channel)
    except Unreadable as reason:
        return Evidence(notes=(reason.notice,))
    return evidence_from(reading, table.channel)


def _room(engine: Engine, table: Roundtable) -> int:
    seats = (engine.roster.find(each.seat) for each in table.participants if not each.disabled)
    windows = [engine.models.input_bytes(seat) or ASSUMED_INPUT_BYTES for seat in seats if seat]
    asked = (table.question + table.context).encode()
    return int(min(windows, default=ASSUMED_INPUT_BYTES) * SOURCES_SHARE) - len(asked)
