"""A deployment that commit 4302659 left in mid-work carries on under the present code.

The fixture is all that this commit held in Redis, its job queue included, and all that it had posted, at a moment
when five roundtables were in five different stages.
"""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from redis.asyncio import Redis
from slack_sdk.web.async_client import AsyncWebClient

from tests.support.models import MODELS, VIEWS
from tests.support.team import Thread

FIXTURE = Path(__file__).parent / "fixtures/format-1/store.json"


def moved_to_now(text):
    """Move every time in the fixture forward, so that no deadline has passed since it was taken."""
    age = datetime.now(UTC) - datetime.fromisoformat(json.loads(text)["taken_at"])
    return re.sub(
        r"\d{4}-\d\d-\d\dT[\d:.]+Z", lambda found: (datetime.fromisoformat(found[0]) + age).isoformat(), text
    )


async def repost(team, text):
    """Put the old messages into the stand-in. Returns the fixture, with the `ts` that each of them now has."""
    client, new_ts = AsyncWebClient(team.slack.bot_token, base_url=team.slack.api_url), {}
    for message in json.loads(text)["messages"]:
        old_ts, thread_ts = message.pop("ts"), new_ts.get(message.pop("thread_ts", None))
        posted = await client.chat_postMessage(channel=team.channel.id, thread_ts=thread_ts, **message)
        new_ts[old_ts] = posted["ts"]
    return re.sub("|".join(map(re.escape, new_ts)), lambda found: new_ts[found[0]], text)


async def fill_redis(team, keys):
    async with Redis.from_url(team.redis_url) as redis:
        for key, stored in keys.items():
            value = stored["value"]
            if stored["type"] == "zset":
                await redis.zadd(key, value)
            elif stored["type"] == "hash":
                await redis.hset(key, mapping=as_bytes(value))
            else:
                for entry in value:
                    await redis.xadd(key, as_bytes(entry))


def as_bytes(fields):
    """The fixture spells each byte as one character."""
    return {name: value.encode("latin-1") for name, value in fields.items()}


@pytest.fixture
async def old(team):
    """The old threads by their questions, once the present code has started on the old store."""
    text = await repost(team, moved_to_now(FIXTURE.read_text()))
    await fill_redis(team, json.loads(text)["redis"])
    threads = [Thread(team, root) for root in team.channel.messages]
    await team.start()
    return lambda question: next(thread for thread in threads if question in thread.root.shown)


async def test_jobs_that_were_running_finish_and_nothing_is_asked_or_posted_twice(team, old):
    assert "Pilot first, then decide." in await old("Is the synthesis being written?").concluded()

    thread = old("Is Gemini still thinking?")
    await thread.press("Synthesize")
    record = await thread.concluded()
    assert VIEWS["gemini-seat"] in record and "Move to Postgres now. The ledger needs" in record
    assert "Stay on Mongo this year. A migration would eat the whole quarter." in record
    assert [len(thread.by(seat)) for seat in ("Claude", "GPT", "Gemini")] == [1, 1, 1]
    assert [request.model for request in team.seat_requests] == [MODELS["Gemini"]]


async def test_the_old_buttons_still_steer_and_the_old_notes_stay_word_for_word(team, old):
    failed = old("Will the Host come back?")
    await failed.press("Retry")
    record = await failed.concluded()
    assert "Ann asked for the synthesis." in record
    assert "No Host could write the synthesis: openai/gpt-host (bad key)" in record

    waiting = old("Is the source any good?")
    await waiting.press("Continue")
    await waiting.shows("not used: ")
    await waiting.offers("Synthesize")

    decided = old("Concluded without Gemini?")
    view = await team.engine.store.view(await team.stored(decided))
    assert [reply.text for reply in view.replies] == ["Finance froze the budget."]
    await decided.press("Get record")
    record = await decided.record(holding="asked for the record")
    assert "Missing seats: @Gemini (bad key)." in record and "Pilot it." in record


async def test_a_row_in_a_newer_format_does_not_end_the_retention_job(team):
    keys = json.loads(FIXTURE.read_text())["redis"]
    active = next(stored["value"] for key, stored in keys.items() if key.endswith(":active"))
    active.update((table_id, seconds) for seconds, table_id in enumerate(active, 1))
    first = next(iter(active))
    next(stored for key, stored in keys.items() if key.endswith(f":table:{first}"))["value"]["format"] = "99"
    await fill_redis(
        team, {key: stored for key, stored in keys.items() if ":table:" in key or key.endswith(":active")}
    )

    await team.start(storage={"retention_days": 30})
    await team.forgotten(but=[first])
