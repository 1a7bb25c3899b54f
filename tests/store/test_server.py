import asyncio
import contextlib
import os
import shutil
import signal
import socket
import sys

import pytest
from docket import Docket, Worker
from redis.asyncio import Redis
from redis.exceptions import RedisError

from bot.core.errors import SetupError
from bot.store.server import MEMORY_URL, _PrivateServer, redis_url
from tests.support.redis_server import RedisServer, free_port

PASSWORD = "open-sesame"
# Uses the private server until it is interrupted, and then stores one more thing.
OTHER_PROCESS = """
import asyncio, pathlib, signal, sys
from redis.asyncio import Redis
from bot.store.server import redis_url

async def main():
    async with redis_url(None, pathlib.Path(sys.argv[1]), allow_memory=False) as url:
        try:
            print(url, flush=True)
            await asyncio.sleep(60)
        finally:
            await asyncio.sleep(0.3)
            async with Redis.from_url(url) as client:
                await client.set("last words", "stored")

signal.signal(signal.SIGINT, signal.default_int_handler)
asyncio.run(main())
"""


def private(data_dir):
    return redis_url(None, data_dir, allow_memory=False)


async def command(url, *words):
    async with Redis.from_url(url, decode_responses=True) as client:
        return await client.execute_command(*words)


async def server_pid(url):
    try:
        return (await command(url, "INFO"))["process_id"]
    except RedisError:
        return None


async def other_process(data_dir):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", OTHER_PROCESS, data_dir),
        env={"PATH": os.environ["PATH"]},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        start_new_session=True,
    )
    return process, (await process.stdout.readline()).decode().strip()


async def refusal(configured, data_dir):
    with pytest.raises(SetupError) as caught:
        async with redis_url(configured, data_dir, allow_memory=False):
            pass
    return str(caught.value)


@pytest.mark.parametrize("name", ["data", "my données", "long-" * 40, "a 'b' \"c\" ?#%41\n"])
async def test_the_private_server_runs_jobs_and_keeps_its_data(tmp_path_factory, name):
    data_dir = tmp_path_factory.mktemp("d") / name
    async with private(data_dir) as url:

        async def remember():
            await command(url, "SET", "answer", "yes")

        async with Docket(url=f"{url}?max_connections=500") as docket, Worker(docket) as worker:
            await docket.add(remember)()
            await worker.run_until_finished()
    assert await server_pid(url) is None

    async with private(data_dir) as url:
        assert await command(url, "GET", "answer") == "yes"


async def test_only_its_owner_can_reach_the_private_server(tmp_path):
    async with private(tmp_path) as url:
        assert (await command(url, "INFO"))["tcp_port"] == 0
        assert (tmp_path / "redis").stat().st_mode & 0o077 == 0
        assert (tmp_path / "redis" / "redis.sock").stat().st_mode & 0o077 == 0


async def test_processes_share_one_server_and_the_last_one_out_stops_it(tmp_path):
    (first, url), (second, same_url) = await asyncio.gather(other_process(tmp_path), other_process(tmp_path))
    pid = await server_pid(url)
    assert pid and same_url == url

    first.send_signal(signal.SIGINT)
    await first.wait()
    assert await server_pid(url) == pid

    second.send_signal(signal.SIGINT)
    await second.wait()
    assert await server_pid(url) is None


async def test_a_server_left_by_a_killed_process_is_reused_and_then_stopped(tmp_path):
    process, url = await other_process(tmp_path)
    orphan = await server_pid(url)
    process.kill()
    await process.wait()

    async with private(tmp_path) as url:
        assert await server_pid(url) == orphan
    assert await server_pid(url) is None


async def test_ctrl_c_leaves_the_server_up_until_the_process_has_finished(tmp_path):
    process, _ = await other_process(tmp_path)
    os.killpg(process.pid, signal.SIGINT)
    await process.wait()

    async with private(tmp_path) as url:
        assert await command(url, "GET", "last words") == "stored"


async def test_a_server_that_dies_comes_back_with_its_data(tmp_path):
    async with private(tmp_path) as url, asyncio.timeout(30):
        await command(url, "SET", "answer", "yes")
        victim = await server_pid(url)
        os.kill(victim, signal.SIGKILL)
        while await server_pid(url) in (None, victim):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        assert await command(url, "GET", "answer") == "yes"


async def test_leaving_ends_the_watcher_even_if_a_call_to_redis_swallows_its_cancellation(
    tmp_path, monkeypatch
):
    restarting, start = asyncio.Event(), _PrivateServer._start

    async def start_and_swallow(server):
        await start(server)
        restarting.set()
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()

    async with asyncio.timeout(15), private(tmp_path) as url:
        monkeypatch.setattr(_PrivateServer, "_start", start_and_swallow)
        os.kill(await server_pid(url), signal.SIGKILL)
        await restarting.wait()
    assert await server_pid(url) is None


async def test_damaged_data_is_reported_and_left_alone(tmp_path):
    async with private(tmp_path) as url:
        await command(url, "SET", "answer", "yes")
    journal = max(tmp_path.rglob("*.aof"))
    journal.write_text("not a journal\n")

    message = await refusal(None, tmp_path)
    assert "stopped as it started" in message and "redis-check-aof" in message
    assert journal.read_text() == "not a journal\n"


async def test_a_data_directory_that_is_a_file_is_named(tmp_path):
    (tmp_path / "file").touch()
    assert "ROUNDTABLE_DATA_DIR" in await refusal(None, tmp_path / "file")


async def test_with_no_server_it_is_memory_or_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    async with redis_url(None, tmp_path, allow_memory=True) as url:
        assert url == MEMORY_URL
    assert "apt-get install redis-server" in await refusal(None, tmp_path)


async def test_memory_can_be_asked_for_only_where_it_will_do(tmp_path):
    async with redis_url("memory://", tmp_path, allow_memory=True) as url:
        assert url == MEMORY_URL
    assert "not a Redis URL" in await refusal("memory://", tmp_path)


async def test_a_program_that_cannot_start_is_quoted(tmp_path, monkeypatch):
    program = tmp_path / "valkey-server"
    program.write_text(f"#!{shutil.which('sh')}\necho 'missing library' >&2\nexit 1\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "missing library" in await refusal(None, tmp_path)


async def test_a_configured_server_is_used_if_the_password_is_right(tmp_path):
    with RedisServer(tmp_path / "theirs") as server:
        await command(server.url, "CONFIG", "SET", "requirepass", PASSWORD)
        right = server.url.replace("//", f"//:{PASSWORD}@")
        async with redis_url(right, tmp_path, allow_memory=False) as url:
            assert url == right

        for wrong in (server.url, right.replace(PASSWORD, f"{PASSWORD}2")):
            message = await refusal(wrong, tmp_path)
            assert "password" in message and PASSWORD not in message


async def test_an_unreachable_server_is_named_without_the_password(tmp_path):
    place = f"127.0.0.1:{free_port()}"
    message = await refusal(f"redis://:{PASSWORD}@{place}", tmp_path)
    assert place in message and PASSWORD not in message


async def test_a_silent_server_is_given_up_on(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "did not answer" in await refusal(f"redis://127.0.0.1:{silent.getsockname()[1]}", tmp_path)


@pytest.mark.parametrize(
    "template",
    [
        "{password}@127.0.0.1:{port}",
        "http://:{password}@127.0.0.1:{port}",
        "redis://:{password}/x@127.0.0.1:{port}",
        "redis://:{password}#x@127.0.0.1:{port}",
        "redis://127.0.0.1:{password}",
        "redis://:{password}@[::1:{port}",
        "redis://:{password}@127.0.0.1:{port}?no_such_option=1",
    ],
)
async def test_a_malformed_url_is_explained_without_the_password(tmp_path, template):
    message = await refusal(template.format(password=PASSWORD, port=free_port()), tmp_path)
    assert "not a Redis URL" in message and PASSWORD not in message


async def test_the_test_server_restarts_with_its_port_and_data(tmp_path):
    with RedisServer(tmp_path) as server:
        for turn, end in enumerate([server.kill, server.stop], start=1):
            await command(server.url, "INCR", "starts")
            end()
            assert await server_pid(server.url) is None
            server.start()
            assert await command(server.url, "GET", "starts") == str(turn)
