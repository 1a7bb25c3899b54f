"""How soon a waiting guest has its turn, and what waiting costs Redis. Run as `python -m benchmarks.guests`."""

import asyncio
import logging
import statistics
import tempfile
import time
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path

from redis.asyncio import Redis

from bot.guests.client import MailboxClient
from bot.guests.convention import MAX_WAIT_S, Mail, ToolResult
from bot.telemetry import start_logging
from bot.text.languages import language_model
from tests.guests.harness import TOKENS, Replica, replica
from tests.support.redis_server import RedisServer

TOKEN = TOKENS["REPO_SEAT_TOKEN"]
TURNS = 25
SETTLE_S = 0.1
IDLE_S = MAX_WAIT_S  # A whole long poll, so that its start is counted.


@dataclass(frozen=True)
class Result:
    turns: int
    median_ms: float  # From just before one replica stores a turn until a guest at another replica has it.
    worst_ms: float
    idle_s: float
    idle_commands_per_s: float  # For one waiting guest, with the commands inside scripts.


async def measure(*, turns: int = TURNS, idle_s: float = IDLE_S) -> Result:
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as server:
        async with (
            replica(server.url, "busy", TOKENS) as storing,
            replica(server.url, "busy", TOKENS) as serving,
            aclosing(MailboxClient(serving.url, TOKEN)) as client,
        ):
            delays = [await _delay_ms(storing, client) for _ in range(turns)]
        async with (
            # With no worker, every command that Redis counts is the mailbox's.
            replica(server.url, "idle", TOKENS, works=False) as serving,
            aclosing(MailboxClient(serving.url, TOKEN)) as client,
            Redis.from_url(server.url) as redis,
        ):
            commands = await _commands_while_waiting(redis, client, idle_s)
    return Result(turns, statistics.median(delays), max(delays), idle_s, commands / idle_s)


async def _wait_for_turn(client: MailboxClient) -> Mail:
    while not (mail := await client.call("mailbox_recv", Mail, wait_s=MAX_WAIT_S)).delivery_id:
        pass
    return mail


async def _delay_ms(storing: Replica, client: MailboxClient) -> float:
    waiting = asyncio.create_task(_wait_for_turn(client))
    await asyncio.sleep(SETTLE_S)
    started = time.perf_counter()
    await storing.ask()
    mail = await waiting
    delay_s = time.perf_counter() - started
    await client.call("mailbox_release", ToolResult, delivery_id=mail.delivery_id, reason="Only measuring.")
    return delay_s * 1000


async def _commands_while_waiting(redis: Redis, client: MailboxClient, idle_s: float) -> int:
    async def processed() -> int:
        return int((await redis.info("stats"))["total_commands_processed"])

    await asyncio.sleep(SETTLE_S)
    before = await processed()
    waiting = asyncio.create_task(_wait_for_turn(client))
    await asyncio.sleep(idle_s)
    after = await processed()
    waiting.cancel()
    await asyncio.wait([waiting])
    return after - before - 1  # The first INFO counts too.


def main() -> None:
    start_logging(logging.WARNING)
    language_model()  # `serve` loads it before it listens. Here the first turn would wait for it.
    result = asyncio.run(measure())
    print(f"From stored to received, {result.turns} turns: median {result.median_ms:.1f} ms, ", end="")
    print(f"worst {result.worst_ms:.1f} ms")
    print(
        f"One guest waiting for {result.idle_s:g} s: {result.idle_commands_per_s:.2f} Redis commands a second"
    )


if __name__ == "__main__":
    main()
