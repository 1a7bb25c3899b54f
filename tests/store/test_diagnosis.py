"""A Redis that cannot run the bot is told from one that can, and from one that may lose data."""

import pytest
from redis.asyncio import Redis

from bot.store.diagnosis import _setting_problems, diagnose
from bot.store.keys import Keys
from tests.support.redis_server import HOST, RedisServer, free_port


async def problems_of(url):
    async with Redis.from_url(url) as redis:
        return await diagnose(redis, Keys("T1"))


async def as_user(server, rules):
    async with Redis.from_url(server.url) as redis:
        await redis.execute_command("ACL", "SETUSER", "bot", "on", ">secret", "resetchannels", *rules.split())
    return await problems_of(f"redis://bot:secret@{HOST}:{server.port}/0")


async def test_a_sound_server_has_no_problems_and_is_left_empty(redis_server):
    assert await problems_of(redis_server.url) == []
    assert await as_user(redis_server, "~roundtable:* &* +@all -@admin") == []
    async with Redis.from_url(redis_server.url) as redis:
        assert await redis.keys() == []


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("~* +@all", "may not publish"),
        ("~* &roundtable:* +@all", "may not subscribe to a pattern"),
        ("~* &* +@all -@scripting", "may not run scripts"),
        ("~* &* +@all -@stream", "may not run scripts"),
        ("~other:* &* +@all", "may not run scripts"),
    ],
)
async def test_access_rules_that_would_stop_the_bot_are_fatal(redis_server, rules, cause):
    first, *_ = await as_user(redis_server, rules)
    assert first.fatal and cause in first.text and "secret" not in first.text


async def test_without_info_it_says_what_was_not_checked(redis_server):
    (problem,) = await as_user(redis_server, "~* &* +@all -@dangerous -@admin")
    assert not problem.fatal and "not checked" in problem.text


@pytest.mark.parametrize(
    ("options", "fatal", "cause"),
    [
        ("--cluster-enabled yes --cluster-port {port}", True, "cluster mode"),
        ("--replicaof 127.0.0.1 {port}", True, "read-only replica"),
        ("--maxmemory 1", True, "maxmemory"),
        ("--maxmemory-policy allkeys-lru", False, "allkeys-lru"),
        ("--appendonly no", False, "appendonly yes"),
    ],
)
async def test_a_servers_settings_are_judged(tmp_path, options, fatal, cause):
    with RedisServer(tmp_path, options=options.format(port=free_port()).split()) as server:
        (problem,) = await problems_of(server.url)
    assert problem.fatal is fatal and cause in problem.text


def test_a_server_older_than_the_job_queue_needs_is_fatal():
    (problem,) = _setting_problems({"redis_version": "6.0.16"})
    assert problem.fatal and "6.0.16" in problem.text
    for version in ("6.2.6", "10.0.1"):
        assert list(_setting_problems({"redis_version": version})) == []
