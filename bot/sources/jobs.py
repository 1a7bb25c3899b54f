"""The job that reads new sources: all at once, once, and cut alike for every seat."""

import asyncio
from dataclasses import replace

from bot.documents.model import MAX_PICTURES, Unreadable
from bot.documents.notices import CannotRead
from bot.engine.engine import Engine, Handlers
from bot.revisions.jobs import compare
from bot.sources.allowance import make_room
from bot.sources.models import Evidence, Source
from bot.sources.rules import BYTES_PER_PICTURE, finish_reading
from bot.table.job import Job
from bot.table.notices import FileErased
from bot.table.roundtable import Roundtable
from bot.text.languages import detect_language

ASSUMED_INPUT_BYTES = 90_000  # For a seat whose window nobody knows: about 32,000 tokens.
SOURCES_SHARE = 0.7  # The rest of the window is for the rules, and for the answers that a round carries.


async def read_sources(engine: Engine, table: Roundtable, job: Job) -> None:
    pending = table.sources_to_read
    room_bytes = await asyncio.to_thread(_smallest_seat_bytes, engine, table, 0)
    language = await asyncio.to_thread(detect_language, table.question) or table.locale or ""

    async def read(source: Source) -> Evidence:
        # With one character more than could ever fit, a trimmed text cannot pass for a whole one.
        async with engine.reader.one_source(max_chars=max(room_bytes, 0) + 1, language=language):
            return (await _read(engine, table, source)).storable()

    evidence = await asyncio.gather(*map(read, pending))
    found = {source.id: each for source, each in zip(pending, evidence, strict=True)}
    arriving = (each for one in evidence for each in (one, *(file for _source, file in one.attached)))
    count = sum(len(each.pictures) for each in arriving)
    count += sum(source.pictures for source in table.staying_sources)
    free_bytes = await asyncio.to_thread(_smallest_seat_bytes, engine, table, min(count, MAX_PICTURES))
    finish_comparing = await compare(engine, table, found)
    # The transition runs on the event loop. A trial on a copy puts its slow search for credentials into the cache.
    await asyncio.to_thread(finish_reading, table.model_copy(deep=True), found, free_bytes)

    def finish(latest: Roundtable) -> None:
        finish_reading(latest, found, free_bytes)
        if finish_comparing:
            finish_comparing(latest)

    await engine.change_with_retry(table.id, finish)


async def _read(engine: Engine, table: Roundtable, source: Source) -> Evidence:
    try:
        if source.kind == "inline":
            return await _read_inline(engine, table, source)
        if source.kind != "link":
            return await engine.surface.read(table, source)
        if source.pictures_of is None:
            reading = await engine.reader.read_link(source.location, table.channel)
        else:
            reading = await engine.reader.read_public_link(source.location, pictures_only=True)
    except Unreadable as reason:
        holds_pictures = reason.notice == CannotRead(reason="only_pictures")
        return Evidence(notes=(reason.notice,), holds_pictures=holds_pictures)
    if reading.for_members and await engine.surface.has_outsiders(table):
        reading = replace(reading, restricted=True)
    return reading


async def _read_inline(engine: Engine, table: Roundtable, source: Source) -> Evidence:
    """Read a file that came in a client's request."""
    await make_room(2 * await engine.store.text_bytes(table, source.location))  # As stored, and decoded.
    data = await engine.store.inline_file(table, source.location)
    if data is None:
        raise Unreadable(FileErased())
    return await engine.reader.read_given_file(source, data)


def _smallest_seat_bytes(engine: Engine, table: Roundtable, picture_count: int) -> int:
    """How many bytes of text the smallest seat has room for. A seat that can see needs room for the pictures."""
    seats = (engine.roster.find(each.seat) for each in table.participants if not each.disabled)
    windows = [
        (engine.models.input_bytes(seat) or ASSUMED_INPUT_BYTES)
        - (picture_count * BYTES_PER_PICTURE if picture_count and engine.models.sees_pictures(seat) else 0)
        for seat in seats
        if seat
    ]
    return int(min(windows, default=ASSUMED_INPUT_BYTES) * SOURCES_SHARE) - table.asked_bytes


HANDLERS: Handlers = {"read": read_sources}
