"""Redis fills up, restarts empty or fails over, and people are told the true cause."""

import asyncio
import shutil

import aiohttp
import pytest
from redis.asyncio import Redis
from structlog.testing import capture_logs

from tests.support.models import VIEWS
from tests.support.redis_server import HOST, RedisServer
from tests.support.team import QUESTION, eventually

AUTO = f"--auto {QUESTION}"


async def get(team, path):
    async with aiohttp.ClientSession() as session, session.get(team.service.address + path) as response:
        return response.status, await response.text()


async def shows(team, path, text):
    async def look():
        status, body = await get(team, path)
        return text in body and status

    return await eventually(look)


async def run(server, *command):
    async with Redis.from_url(server.url) as redis:
        return await redis.execute_command(*command)


async def restart_empty(server):
    server.kill()
    shutil.rmtree(server.directory)
    await asyncio.to_thread(server.start)


async def test_a_full_redis_is_named_keeps_the_replica_in_service_and_allows_deleting(team, redis_server):
    thread = await team.ask(AUTO)
    await thread.concluded()
    await run(redis_server, "CONFIG", "SET", "maxmemory", "1")

    assert await shows(team, "/healthz", '"redis":"full"') == 200
    await shows(team, "/metrics", "roundtable_redis_full 1.0")
    await team.bob.command(team.channel, "Do we need a second region?")
    assert "Do we need a second region?" in (await team.told("storage is full", team.bob)).shown

    await thread.delete()
    await team.forgotten()
    assert thread.root.deleted

    await run(redis_server, "CONFIG", "SET", "maxmemory", "0")
    await shows(team, "/metrics", "roundtable_redis_full 0.0")
    await (await team.ask(AUTO)).concluded()


async def test_a_pause_that_slack_asks_for_holds_while_redis_is_full(team, redis_server):
    await team.start()
    pauses = team.engine.cache.pauses
    await run(redis_server, "CONFIG", "SET", "maxmemory", "1")
    try:
        await pauses.begin("chat.update:", 600)
        assert await pauses.left_s("chat.update:") > 0
    finally:
        await run(redis_server, "CONFIG", "SET", "maxmemory", "0")


async def test_after_redis_restarts_empty_the_channel_says_so_in_place_of_thinking(team, redis_server):
    release = team.hold("gemini-seat")
    thread = await team.ask()
    await team.until(lambda: thread.root.shown.count("thinking") == 1 and len(team.seat_requests) == 3)
    await restart_empty(redis_server)
    release.set()

    await team.until(lambda: "storage has lost it" in thread.root.shown)
    assert QUESTION in thread.root.shown and "thinking" not in thread.root.shown and not thread.root.buttons
    assert "Move to Postgres now." in thread.root.shown and VIEWS["claude-seat"] in thread.shown
    await (await team.ask(AUTO)).concluded()


async def test_after_redis_restarts_empty_a_button_names_that_cause(team, redis_server):
    thread = await team.ask(AUTO)
    await thread.concluded()
    await team.until(lambda: "Pilot first" in thread.root.shown)
    await team.stop()
    await restart_empty(redis_server)
    await team.start()

    await thread.press("Record decision")
    assert "retention" not in (await team.told("storage has lost it")).shown
    assert "Pilot first" in thread.root.shown


async def test_serve_warns_at_the_start_of_a_redis_that_can_lose_data(team, redis_server):
    await run(redis_server, "CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    await run(redis_server, "CONFIG", "SET", "appendonly", "no")
    with capture_logs() as logs:
        await team.start()
        await eventually(lambda: asyncio.sleep(0, sum("problem" in line for line in logs) == 2))
    problems = " ".join(line.get("problem", "") for line in logs)
    assert "allkeys-lru" in problems and "appendonly yes" in problems


class Endpoint:
    """A managed service's one address. After a failover only new connections lead to the new primary."""

    def __init__(self, port):
        self.target = port

    async def connect(self, reader, writer):
        target_reader, target_writer = await asyncio.open_connection(HOST, self.target)
        await asyncio.gather(
            self._copy(reader, target_writer), self._copy(target_reader, writer), return_exceptions=True
        )

    async def _copy(self, reader, writer):
        try:
            while data := await reader.read(65536):
                writer.write(data)
        finally:
            writer.close()


@pytest.fixture
async def replica(redis_server, tmp_path):
    with RedisServer(tmp_path / "replica") as server:
        await run(redis_server, "CONFIG", "SET", "repl-diskless-sync-delay", "0")
        await run(server, "REPLICAOF", HOST, redis_server.port)
        yield server


async def test_after_a_failover_the_bot_leaves_the_old_primary(team, redis_server, replica):
    endpoint = Endpoint(redis_server.port)
    listener = await asyncio.start_server(endpoint.connect, HOST, 0)
    team.redis_url = f"redis://{HOST}:{listener.sockets[0].getsockname()[1]}/0"
    thread = await team.ask()
    await thread.offers("Synthesize")
    await eventually(lambda: run(replica, "KEYS", "*:table:*"))
    await eventually(lambda: run(redis_server, "WAIT", 1, 100))

    endpoint.target = replica.port
    await run(redis_server, "FAILOVER")
    await eventually(lambda: is_primary(replica))

    await shows(team, "/healthz", '"redis":"ok"')
    await thread.press("Synthesize")
    assert "Pilot first" in await thread.concluded()
    await (await team.ask(AUTO)).concluded()
    await team.stop()
    listener.close()


async def is_primary(server):
    return (await run(server, "ROLE"))[0] == b"master"


async def test_a_sentinel_url_leads_to_the_primary(team, redis_server, tmp_path):
    watch = f"sentinel monitor main {HOST} {redis_server.port} 1\n"
    with RedisServer(tmp_path / "sentinel", sentinel_config=watch) as sentinel:
        team.redis_url = f"redis+sentinel://{HOST}:{sentinel.port}/main/0"
        await (await team.ask(AUTO)).concluded()
        await team.stop()
    assert await run(redis_server, "KEYS", "*:table:*")
