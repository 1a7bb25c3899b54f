"""Stale views, bursts and slow requests: access is checked again, money is counted, and nothing is lost."""

import asyncio
from datetime import UTC, datetime

import pytest

from bot.seats.pricing import TYPICAL_OUTPUT_TOKENS
from tests.support.models import is_confirmation
from tests.support.team import QUESTION, eventually

AUTO = f"--auto {QUESTION}"


@pytest.fixture
def legal(team):
    return team.slack.add_channel("legal", private=True, members=[team.ann, team.bob], bot=True)


async def test_someone_who_left_a_private_channel_cannot_delete_from_a_stale_home(team, legal):
    thread = await team.ask(AUTO, channel=legal)
    await thread.concluded()
    await team.ann.open_home()
    home = await team.until(lambda: "Delete" in team.ann.home.buttons and team.ann.home)
    legal.members.remove(team.ann.id)

    await team.ann.click(home, "Delete")
    await team.until(lambda: "can no longer see that channel" in team.ann.home.shown)
    assert QUESTION not in team.ann.home.shown and not (await team.stored(thread)).deleted


async def test_someone_who_left_a_private_channel_cannot_submit_an_open_form(team, legal):
    thread = await team.ask(channel=legal)
    await team.bob.click(await thread.offers("Interject"), "Interject")
    await team.ann.command(legal)
    await team.until(lambda: team.ann.modal and team.bob.modal)
    legal.members.remove(team.ann.id)
    legal.members.remove(team.bob.id)

    for person, values in ((team.bob, {"words": "And the cost?"}), (team.ann, {"question": "Another?"})):
        await person.submit(values)
        await team.until(lambda person=person: "can no longer see that channel" in person.modal.shown)
    assert len((await team.stored(thread)).rounds) == 1 and len(legal.messages) == 1


async def test_someone_who_left_a_private_channel_cannot_ask_anyway(team, legal):
    await team.start()
    await team.ann.command(legal, "add seat Grok")
    hint = await team.told("is not a command")
    press = asyncio.create_task(team.ann.click(hint, "Ask anyway"))
    await asyncio.sleep(0)  # The press is on its way, and has not reached the app.
    legal.members.remove(team.ann.id)
    await press
    await team.until(lambda: legal.messages or "can no longer see" in team.ann.ephemerals[-1].shown)
    assert not legal.messages and not await team.engine.store.ids()


async def start_priced(team, daily_usd):
    prices = {"input": 5, "output": 25}
    seats = [team.seat(label, prices=prices) for label in ("Claude", "GPT", "Gemini")]
    limits = {"daily_usd": daily_usd, "per_user_per_hour": 0}
    await team.start(seats=seats, host=team.model("Host") | {"prices": prices}, limits=limits)


async def spent_today(team):
    return (await team.engine.store.spending.report(datetime.now(UTC).date())).today.usd


async def test_the_calls_of_a_roundtable_that_was_deleted_meanwhile_still_count(team):
    await start_priced(team, daily_usd=25)
    releases = [team.hold(model) for model in ("claude-seat", "gpt-seat", "gemini-seat")]
    await team.ask()
    await eventually(lambda: asyncio.sleep(0, len(team.seat_requests) == 3))
    await team.ann.open_home()
    await team.ann.click(
        await team.until(lambda: "Delete" in team.ann.home.buttons and team.ann.home), "Delete"
    )
    await team.forgotten()
    assert await spent_today(team) == 0

    for release in releases:
        release.set()

    async def all_are_counted():
        store = team.engine.store
        items = await store.redis.hkeys(store.keys.spend_items(f"{datetime.now(UTC):%Y-%m}"))
        return sum(b":seat:" in item for item in items) == 3

    await eventually(all_are_counted)
    assert await spent_today(team) > 0


async def test_a_burst_of_asks_reserves_its_cost_and_gives_back_what_it_did_not_spend(team):
    await start_priced(team, daily_usd=1)
    release = team.hold("gemini-seat")
    await asyncio.gather(
        *(team.ann.command(team.channel, f"--auto Question {number}?") for number in range(25))
    )
    refused = lambda: [each for each in team.ann.ephemerals if "is reserved for" in each.shown]  # noqa: E731
    await team.until(lambda: len(team.channel.messages) + len(refused()) == 25)
    started = len(team.channel.messages)
    assert 1 < started < 12 and "Question" in refused()[0].shown

    release.set()
    for number in range(started):
        await (await team.next_thread(number=number)).concluded()
    assert 0 < await spent_today(team) < 1
    await (await team.ask(AUTO)).concluded()


async def test_a_burst_keeps_to_the_budget_when_every_call_costs_its_estimate(team):
    """Each roundtable makes seven calls of about $0.05: three answers, the synthesis and three confirmations."""
    usual = team.providers.respond
    team.providers.respond = lambda request: usual(request).ljust(4 * TYPICAL_OUTPUT_TOKENS)
    await start_priced(team, daily_usd=1)
    release = team.hold("gemini-seat")
    await asyncio.gather(*(team.ann.command(team.channel, AUTO) for _ in range(5)))
    await team.until(lambda: len(team.channel.messages) + len(team.ann.ephemerals) == 5)

    release.set()
    for number in range(len(team.channel.messages)):
        await (await team.next_thread(number=number)).concluded()
    assert 0.5 < await spent_today(team) < 1


async def test_the_reservation_lasts_until_the_seats_have_confirmed(team):
    usual, release = team.providers.respond, asyncio.Event()

    async def slow_to_confirm(request):
        if is_confirmation(request):
            await release.wait()
        return usual(request)

    team.providers.respond = slow_to_confirm
    await start_priced(team, daily_usd=0.5)
    thread = await team.ask(AUTO)
    await team.until(lambda: thread.confirming)
    await team.bob.command(team.channel, AUTO)
    await team.until(lambda: team.bob.ephemerals or team.channel.messages[1:])
    assert not team.channel.messages[1:] and await team.told("is reserved for", team.bob)

    release.set()
    await thread.concluded()
    await (await team.ask(AUTO)).concluded()


async def test_a_failed_reply_after_the_start_does_not_claim_that_nothing_was_done(team):
    await team.start()
    discussion = await team.bob.say(team.channel, "Mongo keeps timing out.")
    team.slack.faults.error("chat.postEphemeral", "restricted_action")
    await team.ann.say(team.channel, f"@Roundtable {QUESTION}", discussion.ts)

    assert "nothing was done" not in (await team.told("That is done")).shown
    assert QUESTION in (await team.next_thread(number=1)).root.shown


async def stored_requests(team):
    return await team.engine.store.redis.hvals(team.engine.store.keys.intake)


async def test_a_slow_mention_is_stored_before_it_is_acknowledged_and_outlives_its_process(team):
    await team.start()
    team.slack.faults.delay("conversations.info", 10)
    await team.ann.say(team.channel, f"@Roundtable --auto {QUESTION}")
    (stored,) = await eventually(lambda: stored_requests(team))
    assert b'"token"' not in stored
    await team.stop()
    assert not team.channel.messages[1:]

    await team.start()
    await team.until(lambda: team.channel.messages[1:], timeout=60)
    assert "Pilot first" in await (await team.next_thread(number=1)).concluded()


async def test_a_slow_click_is_stored_before_it_is_acknowledged_and_outlives_its_process(team, legal):
    thread = await team.ask(channel=legal)
    controls = await thread.offers("Synthesize")
    team.slack.faults.delay("conversations.members", 10)
    await team.ann.click(controls, "Synthesize")
    assert await eventually(lambda: stored_requests(team))
    await team.stop()
    assert not thread.syntheses

    await team.start()
    await team.until(lambda: thread.syntheses, timeout=60)
    assert thread.shown.count("Ann asked for the synthesis") == 1
