"""What 10,000 stored roundtables cost beside 1,000. Run as `python -m benchmarks.scale`."""

import asyncio
import gc
import logging
import random
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import astuple, dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

from redis.asyncio import Redis

from benchmarks.table import table as tabulated
from benchmarks.targets import Ratio, report
from bot.store.keys import Keys
from bot.store.roundtables import RoundtableStore
from bot.table.models import Channel
from bot.table.roundtable import Roundtable
from bot.telemetry import start_logging
from tests.support.models import behave, is_confirmation, is_host
from tests.support.providers import ProviderStandIn, Request
from tests.support.redis_server import RedisServer
from tests.support.slack import ScriptedSlack
from tests.support.team import Team

SIZES = (1_000, 10_000)
CHANNELS = 100  # A fifth are private. The reader is in half of those, and in some of the rest.
ANSWER_CHARS = 2_000
RUNS = 9
STARTS = 3
LAST_WRITES = 300
SEARCH_TARGET_S = 0.15
TICK_S = 0.001
WORDS = "billing ledger queue cache region vendor schema release audit budget latency backup index migration"


@dataclass(frozen=True)
class Row:
    """Times are medians, in milliseconds."""

    stored: int
    start_ms: float  # Until the app is connected, with its libraries already imported.
    sweep_ms: float
    write_ms: float  # Storing a new roundtable, with all that is derived from it.
    ask_ms: float  # From the slash command to the channel message.
    home_ms: float  # From opening the tab until Slack has it.
    search_ms: float  # The same, for two words that every decision holds.
    longest_stall_ms: float  # Of the event loop, during those two. The stand-ins share it.
    kb_each: float  # Redis memory.


async def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder) / "redis") as server:
        async with (
            ScriptedSlack() as slack,
            ProviderStandIn() as providers,
            Redis.from_url(server.url) as redis,
        ):
            team = Team(slack, providers, server.url, Path(folder) / "data")
            providers.respond = _at_length
            try:
                bench = _Bench(team, RoundtableStore(redis, Keys(slack.team_id)), await _original(team))
                return [await bench.row(size) for size in SIZES]
            finally:
                await team.stop()


async def _original(team: Team) -> Roundtable:
    """One roundtable taken to its decision by the real app, with its long texts, for the rest to copy."""
    thread = await team.ask()
    await thread.press("Synthesize")
    await thread.fill("Record decision", {"what": "Pilot it.", "why": _prose(300)})
    await thread.record(holding="## Decision")
    table: Roundtable = await team.stored(thread)
    view = await team.engine.store.view(table)
    for turn, answer in view.answers:
        table.save_text(turn.text_key, answer)
    for draft in view.table.visible_drafts:
        table.save_text(draft.text_key, view.synthesis(draft))
    await team.stop()
    return table


class _Bench:
    def __init__(self, team: Team, store: RoundtableStore, original: Roundtable) -> None:
        self._team, self._tables, self._original = team, store, original
        self._stored = 0
        self._channels = [
            team.slack.add_channel(
                f"room-{n}", private=n % 5 == 0, members=[team.ann] if n % 10 < 2 else [], bot=True
            )
            for n in range(CHANNELS)
        ]

    async def row(self, size: int) -> Row:
        write_ms, kb_each = await self._fill(size)
        gc.freeze()  # As `serve` does once it has started.
        starts = []
        for _ in range(STARTS):
            await self._team.stop()
            starts.append(await _median_ms(lambda: self._team.start(limits={"per_user_per_hour": 0}), runs=1))
        sweep_ms = await _median_ms(self._team.engine.store.claim_due)
        views = asyncio.create_task(self._views())
        stall_ms = await _longest_stall_ms(views)
        ask_ms = statistics.median([await self._ask_ms() for _ in range(RUNS)])
        await self._team.stop()
        start_ms = statistics.median(starts)
        return Row(size, start_ms, sweep_ms, write_ms, ask_ms, *views.result(), stall_ms, kb_each)

    async def _fill(self, size: int) -> tuple[float, float]:
        """Returns the time that each of the last writes took, and the memory that each roundtable takes."""
        redis, keys = self._tables.redis, self._tables.keys
        receipts = await redis.hgetall(keys.receipts(self._original.id))
        wanted, before = size - await redis.zcard(keys.active), (await redis.info("memory"))["used_memory"]
        times = []
        for _ in range(wanted):
            table = self._copy()
            times.append(await _median_ms(partial(self._tables.save, table, 0), runs=1))
            # What its delivery would have left behind.
            await redis.hset(keys.receipts(table.id), mapping=receipts)
            await redis.zrem(keys.due, table.id)
        grown = (await redis.info("memory"))["used_memory"] - before
        return statistics.median(times[-LAST_WRITES:]), grown / wanted / 1024

    def _copy(self) -> Roundtable:
        self._stored += 1
        table, home = self._original.model_copy(deep=True), self._channels[self._stored % CHANNELS]
        table.id, table.question = f"{self._stored:012x}", f"Should we {_prose(200)}?"
        table.channel = Channel(id=home.id, name=home.name, private=home.kind != "public_channel")
        table.decisions[0].what = f"Pilot the {_prose(120)}."
        table.decisions[0].at -= timedelta(hours=random.uniform(0, 24 * 700))
        return table

    async def _views(self) -> tuple[float, float]:
        ann = self._team.ann
        home_ms = await _median_ms(lambda: self._drawn(ann.open_home(), "Decided ("))
        search_ms = await _median_ms(
            lambda: self._drawn(ann.enter(ann.home, "Search", "PILOT the ledgers"), "Page 1")
        )
        # Otherwise the tab would open on this search next time.
        await self._drawn(ann.click(ann.home, "Back to overview"), "Decided (")
        return home_ms, search_ms

    async def _drawn(self, action: Awaitable[object], holding: str) -> None:
        ann = self._team.ann
        before = ann.home and ann.home.hash
        await action
        await self._team.until(lambda: ann.home and ann.home.hash != before and holding in ann.home.shown)

    async def _ask_ms(self) -> float:
        started = time.monotonic()
        thread = await self._team.ask()
        await thread.offers("Synthesize")  # So that the next one has the app to itself.
        return float(thread.root.arrived_at - started) * 1000


async def _median_ms(action: Callable[[], Awaitable[object]], runs: int = RUNS) -> float:
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        await action()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


async def _longest_stall_ms(task: asyncio.Task[object]) -> float:
    stall = 0.0
    while not task.done():
        asleep = time.perf_counter()
        await asyncio.sleep(TICK_S)
        stall = max(stall, time.perf_counter() - asleep - TICK_S)
    return stall * 1000


def _prose(chars: int) -> str:
    return " ".join(random.choices(WORDS.split(), k=chars // 5))[:chars]


def _at_length(request: Request) -> str:
    return (
        behave(request)
        if is_host(request) or is_confirmation(request)
        else f"{behave(request)} {_prose(ANSWER_CHARS)}"
    )


def main() -> None:
    start_logging(logging.WARNING)
    measured = asyncio.run(measure())
    largest = measured[-1]
    report(Ratio(f"Search in {largest.stored:,}", largest.search_ms / 1000, "Its target", SEARCH_TARGET_S, 1))
    rows = [
        (f"{stored:,}", *(f"{ms:.1f} ms" for ms in times), f"{kb_each:.1f} KB")
        for stored, *times, kb_each in map(astuple, measured)
    ]
    timed = ("Start-up", "Sweep", "Write", "Ask", "Home tab", "Search", "Longest stall")
    print(tabulated(("Stored", *timed, "Memory each"), rows))


if __name__ == "__main__":
    main()
