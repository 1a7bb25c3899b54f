"""What a process holds at once while it reads large sources."""

import asyncio
import gzip

import pytest

from bot.documents.extraction import extract
from bot.documents.model import Hints
from bot.sources.allowance import SMALL_BYTES, MemoryPool, allowing, make_room, time_limit
from bot.sources.reader import Reader
from tests.support.spreadsheets import Tab, xlsx

LARGE = ("Billing takes 900 writes a second 📈\n" * 60_000).encode()


async def test_the_pool_serves_in_order_and_lets_small_things_pass():
    pool, served = MemoryPool(5 * SMALL_BYTES), []

    async def hold(megabytes):
        async with pool.holding(megabytes * SMALL_BYTES):
            served.append(megabytes)

    async with pool.holding(3 * SMALL_BYTES):
        waiting = [asyncio.create_task(hold(megabytes)) for megabytes in (4, 5, 2, 1)]
        await waiting[-1]
        assert served == [1]
        waiting[0].cancel()
    await asyncio.wait(waiting)

    assert served == [1, 5, 2]


@pytest.mark.parametrize("packing", [None, "gzip"])
async def test_a_large_link_waits_for_room_and_keeps_only_what_could_fit(site, monkeypatch, packing):
    monkeypatch.setattr("bot.sources.reader.MAX_HELD_BYTES", 20 * SMALL_BYTES)
    reader, queued = Reader(["127.0.0.1"]), asyncio.Event()
    headers = {"content_encoding": packing} if packing else {}
    large = site.serve("/large.txt", gzip.compress(LARGE) if packing else LARGE, **headers)
    usual = MemoryPool.holding

    async def read(url):
        async with reader.one_source(max_chars=1000):
            return await reader.read_link(url)

    async with reader.one_source():
        await make_room(20 * SMALL_BYTES)
        monkeypatch.setattr(MemoryPool, "holding", lambda pool, size: queued.set() or usual(pool, size))
        waiting = asyncio.create_task(read(large))
        await queued.wait()
        assert (await read(site.serve("/small.txt", b"Forty tables."))).text == "Forty tables."
        assert not waiting.done()

    reading = await waiting
    assert reading.text == LARGE.decode()[:1000] and reading.untrimmed_chars == len(LARGE.decode())
    await reader.aclose()


async def test_the_wait_for_room_is_not_counted_against_the_time_limit():
    pool = MemoryPool(2 * SMALL_BYTES)

    async def read():
        async with allowing(pool, None), time_limit(0):
            await make_room(2 * SMALL_BYTES)

    async with pool.holding(2 * SMALL_BYTES):
        waiting = asyncio.create_task(read())
        for _turn_of_the_loop in range(10):  # A time limit that ran would end it in the second.
            await asyncio.sleep(0)
        assert not waiting.done()
    await waiting


def test_a_trimmed_workbook_is_shortened_to_the_same_text():
    long = [["day", "writes"], *([f"day {number}", number] for number in range(900))]
    sheets = [Tab(long[:750], "Load"), Tab([["plan", "usd"], ["small", 40]], "Prices"), Tab(long, "Peak")]
    whole = extract(xlsx(*sheets), Hints("load.xlsx"))

    trimmed = whole.trimmed(12_001)

    assert len(trimmed.text) < len(whole.text) == trimmed.untrimmed_chars
    assert trimmed.text[:12_001] == whole.text[:12_001]
    for room in (600, 5000, 12_000):
        assert trimmed.shortener.shorten(trimmed.text, room) == whole.shortener.shorten(whole.text, room)


def test_the_sample_of_a_trimmed_table_still_spans_it():
    rows = "".join(f"{number},{'remark ' * 100}\n" for number in range(3000))
    trimmed = extract(f"id,remark\n{rows}".encode(), Hints("log.csv")).trimmed(20_001)

    assert len(trimmed.shortener.model_dump_json()) < 50_000
    shortened = trimmed.shortener.shorten(trimmed.text, 20_000).text
    assert len(shortened) > 18_000 and "of the 3,000 rows" in shortened and "2999," in shortened
