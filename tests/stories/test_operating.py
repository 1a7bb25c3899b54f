"""Limits, channel settings, workers, health, metrics, logs and retention."""

import time

import aiohttp
from structlog.testing import capture_logs

from tests.support.models import VIEWS
from tests.support.providers import Reply
from tests.support.team import QUESTION

AUTO = f"--auto {QUESTION}"


async def get(url):
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        return response.status, await response.text()


async def test_the_hourly_limit_holds_across_replicas_and_says_when_to_try_again(team):
    for _ in range(2):
        await team.start(limits={"per_user_per_hour": 2})
    await team.ask()
    thread = await team.ask()
    await team.ann.command(team.channel, "A third question?")
    note = await team.told("Try again in 1 hour")
    assert "A third question?" in note.shown and len(team.channel.messages) == 2

    await thread.fill("Response round", person=team.bob)
    await thread.shows("Round 2 is in")


async def test_the_daily_budget_counts_a_synthesis_that_nobody_asked_for(team):
    priced = team.model("Host") | {"params": {"input_cost_per_token": 0.01, "output_cost_per_token": 0.01}}
    await team.start(host=priced, limits={"daily_usd": 1})
    thread = await team.ask()
    await team.until(lambda: "$" in thread.root.shown)

    await team.bob.command(team.channel, QUESTION)
    await team.told("at midnight UTC", team.bob)
    await thread.press("Synthesize")
    await thread.concluded()


async def test_someone_from_another_organisation_cannot_spend(team):
    visitor = team.slack.add_user("Vic", external=True)
    channel = team.slack.add_channel("partners", members=[team.ann, visitor], bot=True, shared=True)
    thread = await team.ask(channel=channel)
    await thread.press("Response round", visitor)
    await team.told("only its own members", visitor)
    await visitor.say(channel, "@Roundtable what do you charge?")
    await team.until(lambda: len(visitor.ephemerals) == 2)
    assert len(team.seat_requests) == 3

    await team.stop()
    await team.start(limits={"allow_external_users": True})
    await thread.fill("Response round", person=visitor)
    await thread.shows("Round 2 is in")


async def test_a_private_channels_settings_apply_though_slack_hides_its_name(team):
    legal = team.slack.add_channel("legal", private=True, members=[team.ann], bot=True)
    await team.start(channels={"legal": {"allowed_seats": ["Claude"]}})
    await team.ann.command(legal, "seats")
    assert "GPT" not in (await team.told("@Claude")).shown


async def test_a_permalink_cannot_carry_a_thread_past_its_channels_allowed_seats(team):
    legal = team.slack.add_channel("legal", members=[team.ann], bot=True)
    await team.start(channels={"legal": {"allowed_seats": ["Claude"]}})
    thread = await team.ask(
        f"Summarise {team.slack.permalink(await team.ann.say(legal, 'We are being sued.'))}"
    )
    await thread.shows("kept to certain seats")
    await thread.press("Continue")
    await thread.offers("Synthesize")
    assert not any("sued" in request.user for request in team.providers.requests)


async def test_a_channel_keeps_to_its_own_seats_and_host_even_in_a_fallback(team):
    await team.start(channels={"#eng": {"allowed_seats": ["Claude", "Gemini"], "host": "Gemini"}})
    await team.ann.command(team.channel, f"--seats Claude,GPT {QUESTION}")
    await team.told("@GPT may not sit here")

    team.providers.script("gemini-seat", VIEWS["gemini-seat"], Reply(status=402))
    await (await team.ask(AUTO)).concluded()
    assert [request.model for request in team.host_requests] == ["gemini-seat", "claude-seat"]
    assert "openai" not in {request.provider for request in team.providers.requests}


async def test_a_channel_has_default_seats(team):
    await team.start(channels={team.channel.id: {"seats": ["GPT", "Gemini"]}})
    await (await team.ask()).offers("Synthesize")
    assert {request.model for request in team.seat_requests} == {"gpt-seat", "gemini-seat"}


async def test_a_worker_finishes_what_a_stopped_server_began(team):
    gemini = team.hold("gemini-seat")
    thread = await team.ask(AUTO)
    await team.until(lambda: thread.by("Claude") and thread.by("GPT"))
    await team.stop()
    gemini.set()
    await team.start(listens=False)
    await thread.concluded()
    assert [request.model for request in team.seat_requests].count("claude-seat") == 1


async def test_health_follows_redis(team, redis_server):
    service = await team.start()
    assert await get(f"{service.address}/healthz") == (200, '{"redis":"ok","slack":"ok"}')
    redis_server.stop()
    assert await get(f"{service.address}/healthz") == (503, '{"redis":"down","slack":"ok"}')
    redis_server.start()


async def test_logs_and_metrics_carry_ids_and_nothing_that_was_said(team):
    team.providers.script("gpt-seat", Reply(status=401, message=f"Bad key {team.providers.key}"))
    with capture_logs() as logs:
        thread = await team.ask(AUTO)
        record = await thread.concluded()
    _, metrics = await get(f"{team.service.address}/metrics")

    assert {entry["roundtable"] for entry in logs if entry["event"] == "model call"} == {
        (await team.stored(thread)).id
    }
    assert 'roundtable_model_calls_total{job="turn",model="openai/gpt-seat",outcome="bad key"}' in metrics
    assert not any(text in f"{logs}{metrics}" for text in ("Postgres", "Mongo", team.slack.bot_token))
    assert team.providers.key not in f"{logs}{metrics}{record}{thread.shown}{await team.dump()}"


async def test_a_retention_period_removes_idle_roundtables_and_leaves_slack_alone(team):
    old, recent = await team.ask(AUTO), await team.ask(AUTO)
    await old.concluded()
    await recent.concluded()
    store, old_id, recent_id = (
        team.engine.store,
        (await team.stored(old)).id,
        (await team.stored(recent)).id,
    )
    await store.redis.zadd(store.keys.active, {old_id: time.time() - 31 * 86400})

    await team.stop()
    await team.start(storage={"retention_days": 30})
    await team.forgotten(but=[recent_id])
    assert old.files
