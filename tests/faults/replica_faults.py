"""Replicas race each other, stop, and start again."""

import asyncio
import time

from bot.service import GRACE_S
from tests.faults.promise import CALLS, at_rest, kept, store_of
from tests.faults.scenario import AUTO, Scenarios

REPLICAS = Scenarios()
SIGNALS = Scenarios()  # These need real processes.

WEEK_S = 7 * 86400


@REPLICAS.add("Two people press Synthesize at once, on two replicas")
async def two_clicks(team):
    for _ in range(2):
        await team.start(table={"prepare_synthesis": False})
    thread = await team.ask()
    controls = await thread.offers("Synthesize")
    await asyncio.gather(*(person.click(controls, "Synthesize") for person in (team.ann, team.bob)))
    await kept(team)
    assert len(team.host_requests) == thread.shown.count("asked for the synthesis") == 1
    assert sum("moved on" in note.shown for note in team.ann.ephemerals + team.bob.ephemerals) == 1


@REPLICAS.add("Two people interject at once, on two replicas")
async def two_forms(team):
    for _ in range(2):
        await team.start()
    thread, people = await team.ask(), (team.ann, team.bob)
    for person in people:
        await thread.press("Interject", person)
    await asyncio.gather(*(person.submit({"words": f"{person.name} has doubts."}) for person in people))
    await thread.shows("Round 2 is in")
    await thread.press("Synthesize", await winner(team, people))
    await kept(team, rounds=2)
    assert len(team.seat_requests) == 6


async def winner(team, people):
    """The one whose form closed. The other has their words back."""
    [loser] = [person for person in people if person.modal]
    await team.until(lambda: f"{loser.name} has doubts." in loser.modal.shown)
    return next(person for person in people if person is not loser)


@REPLICAS.add("A restart while a command waits for Slack's rate")
async def restart_before_the_start(team):
    await team.start()
    team.slack.faults.rate_limit("conversations.info", retry_after=7)
    assert (await team.ann.command(team.channel, AUTO)).ok
    await team.stop()
    assert not team.channel.messages

    for _ in range(2):
        await team.start()
    await kept(team)
    assert len(team.providers.requests) == CALLS


@REPLICAS.add("Buttons are pressed a week and a restart later")
async def a_week_later(team):
    thread = await team.ask()
    controls = (await thread.offers("Synthesize")).copy()
    await at_rest(team)
    await team.stop()
    await let_a_week_pass(team)

    await team.start()
    await thread.record()  # The day of silence has passed.
    await team.bob.click(controls, "Synthesize")
    await kept(team)
    await team.ann.click(controls, "Response round")
    await team.told("moved on")
    assert len(team.providers.requests) == CALLS


async def let_a_week_pass(team):
    """Whatever Redis would have let expire is gone, and every timer is due."""
    team.slack.skip(WEEK_S)
    async with store_of(team) as store:
        redis, timers = store.redis, f"{store.keys.prefix}:jobs:queue"
        async for key in redis.scan_iter():
            if 0 <= await redis.ttl(key) <= WEEK_S:
                await redis.delete(key)
        await redis.zadd(timers, dict.fromkeys(await redis.zrange(timers, 0, -1), 0))


@SIGNALS.add("SIGTERM in mid-answer, which ends within the grace", True)
@SIGNALS.add(f"SIGTERM in mid-answer, which outlasts the grace of {GRACE_S} s", False)
async def sigterm(team, in_time):
    leaving = await team.start()
    gemini = team.hold("gemini-seat")
    thread = await team.ask(AUTO)
    await team.until(lambda: len(team.seat_requests) == 3)
    await team.start(listens=False)

    signalled_at, status = time.monotonic(), asyncio.create_task(leaving.terminate())
    await team.until(lambda: not team.slack.link.sockets)
    if in_time:
        gemini.set()
    assert await status == 0
    left_s = time.monotonic() - signalled_at
    gemini.set()
    await kept(team)
    assert len(team.seat_requests) == (3 if in_time else 4)
    shown_s = thread.by("Gemini")[0].arrived_at - signalled_at
    return f"exit after {left_s:.1f} s, the answer after {shown_s:.1f} s"
