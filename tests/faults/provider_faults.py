"""A provider refuses, fails, hangs up or never stops."""

from bot.seats.call import MAX_ATTEMPTS
from tests.faults.promise import kept
from tests.faults.scenario import AUTO, Scenarios
from tests.support.models import VIEWS
from tests.support.providers import Reply

PROVIDERS = Scenarios()

CUT = Reply(VIEWS["gpt-seat"] * 5, fault="cut")
SEAT_TIMEOUT_S = 8


async def start(team, **limits):
    """@GPT streams, since only a stream can be cut after some of its answer has come."""
    seats = [team.seat("Claude"), team.seat("GPT", params={"stream": True}), team.seat("Gemini")]
    await team.start(seats=seats, limits=limits)


@PROVIDERS.add("401, then Retry", "bad key", [Reply(status=401)])
@PROVIDERS.add("402, then Retry", "no credit", [Reply(status=402)])
@PROVIDERS.add("404, then Retry", "unknown model", [Reply(status=404)])
@PROVIDERS.add("429 that lasts, then Retry", "rate limit", [Reply(status=429, retry_after=0)] * MAX_ATTEMPTS)
@PROVIDERS.add("500 that lasts, then Retry", "provider error", [Reply(status=500)] * MAX_ATTEMPTS)
@PROVIDERS.add("A stream that is always cut, then Retry", "cut off", [CUT] * MAX_ATTEMPTS)
@PROVIDERS.add("An endless answer, then Retry", "cut off", [Reply(fault="endless")])
async def seat_fails(team, cause, replies):
    await start(team)
    team.providers.script("gpt-seat", *replies)
    thread = await team.ask()
    await team.until(lambda: thread.by("Claude") and thread.by("Gemini"))
    assert f"failed: *{cause}.*" in (await thread.offers("Retry")).shown
    await thread.press("Retry")
    await thread.press("Synthesize")
    await kept(team)
    assert len(team.seat_requests) == 3 + len(replies)


@PROVIDERS.add("An endless drip")
async def drip(team):
    await start(team, seat_timeout_s=SEAT_TIMEOUT_S)
    team.providers.script("gpt-seat", Reply(fault="drip"))
    await team.ask(AUTO)
    thread = await kept(team, seats=("Claude", "Gemini"))
    assert "@GPT* timeout" in thread.root.shown
    await team.until(lambda: all(request.ended for request in team.providers.requests))


@PROVIDERS.add("A 429, a 500 and a cut stream that pass")
async def passing(team):
    await start(team)
    team.providers.script("claude-seat", Reply(status=429, retry_after=1))
    team.providers.script("gemini-seat", Reply(status=500))
    team.providers.script("gpt-seat", CUT)
    await team.ask(AUTO)
    await kept(team)
    assert len(team.seat_requests) == 6


@PROVIDERS.add("The Host's provider fails")
async def host_fails(team):
    team.providers.script("gpt-host", *[Reply(status=500)] * MAX_ATTEMPTS)
    await team.ask(AUTO)
    await kept(team)
    assert team.host_requests[-1].model in VIEWS
