"""How the budget holds, and what App Home says about the spending, to an admin and to everyone else."""

import asyncio
import json
from datetime import UTC, date, datetime
from unittest.mock import Mock

import pytest

from bot.engine.worker import run_job
from bot.table.model_call import Charge, Cost
from tests.stories.test_home import home
from tests.support.team import QUESTION, eventually


async def report(team, today=None):
    store = team.engine.store
    return await store.spending.report(today or datetime.now(UTC).date())


async def count(team, call, usd, channel_id, seat="Claude", is_estimate=False):
    charge = Charge(id=call, label=seat, usd=usd, is_estimate=is_estimate)
    await team.engine.store.spending.count(charge, channel_id=channel_id, seat=seat)


async def test_each_call_is_counted_for_its_channel_and_its_seat_or_the_host(team):
    seats = [team.seat("Claude", prices={"input": 100, "output": 100}), team.seat("GPT")]
    await team.start(seats=seats, channels={"eng": {"host": "GPT"}})
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    table = await team.stored(thread)

    async def counted():
        found = await report(team)
        is_whole = (
            found.month.unpriced_calls == table.cost.unpriced_calls
            and abs(found.month.usd - table.cost.usd) < 1e-5
        )
        return is_whole and found

    found = await eventually(counted)
    assert found.by_channel == {team.channel.id: found.month} and found.today == found.month
    assert found.month.usd > 0 and found.by_seat == {
        "Claude": Cost(usd=found.month.usd),
        "GPT": Cost(unpriced_calls=2),  # Its answer, and its right of reply.
        "Host": Cost(unpriced_calls=len(team.host_requests)),
    }


@pytest.mark.parametrize(
    ("kind", "after_the_call"),
    [
        ("turn", "bot.engine.turn_job.with_quotations_checked"),
        ("synthesis", "bot.synthesis.jobs.check"),
        ("confirmation", "bot.synthesis.jobs.confirmation_from"),
    ],
)
async def test_a_call_is_in_the_roundtables_cost_though_its_job_then_hits_a_bug(
    team, monkeypatch, kind, after_the_call
):
    reported = []
    monkeypatch.setattr(after_the_call, Mock(side_effect=KeyError))
    monkeypatch.setattr("bot.engine.worker.report", lambda where, error, **ids: reported.append(where))
    prices = {"input": 100, "output": 100}
    await team.start(seats=[team.seat("Claude", prices=prices), team.seat("GPT", prices=prices)])

    thread = await team.ask(f"--auto {QUESTION}")
    await team.until(lambda: reported)
    await team.idle()

    table, spent = await team.stored(thread), (await report(team)).month
    assert set(reported) == {kind} and len(table.charges) == len(team.providers.requests)
    assert table.cost.usd == pytest.approx(spent.usd, abs=1e-5) and spent.usd > 0


async def test_a_job_that_runs_twice_at_once_gives_one_answer_and_both_charges(team):
    release = team.hold("gpt-seat")
    await team.start(table={"prepare_synthesis": False})
    thread = await team.ask()
    await team.until(lambda: thread.by("Claude") and thread.by("Gemini") and len(team.seat_requests) == 3)

    (job,) = [each for each in team.engine.pending_jobs(await team.stored(thread)) if each.kind == "turn"]
    again = asyncio.create_task(run_job(team.engine, job))
    await team.until(lambda: len(team.seat_requests) == 4)
    release.set()
    await again
    await thread.offers("Synthesize")
    await team.idle()

    assert len(thread.by("GPT")) == 1 and len((await team.stored(thread)).charges) == 4


async def test_an_admin_sees_where_the_money_went_but_no_channel_that_is_closed_to_them(team):
    admin = team.slack.add_user("Ada", admin=True)
    own = team.slack.add_channel("leads", private=True, members=[admin], bot=True)
    closed = team.slack.add_channel("layoffs", private=True, members=[team.ann], bot=True)
    await team.start(limits={"daily_usd": 10})
    for _again in range(2):
        await count(team, "a", 3, own.id)
    await count(team, "b", 2, closed.id, "Host")
    await count(team, "c", None, own.id, "GPT")

    tab = await home(team, admin)
    for words in (
        "Of the daily budget of $10.00, $5.00 is left",
        ": $3.00 and 1 unpriced call",
        "channels that you cannot see: $2.00",
        "@Claude: $3.00\nHost: $2.00\n@GPT: 1 unpriced call",
        f"{datetime.now(UTC):%Y-%m-%d}: $5.00 and 1 unpriced call · 50% of the budget",
    ):
        assert words in tab.shown
    sent = json.dumps(tab.blocks)
    assert f"<#{own.id}>" in sent and closed.id not in sent and "layoffs" not in sent

    tab = await home(team, team.bob)
    assert "1 unpriced call is not in that sum" in tab.shown
    assert "By seat" not in tab.shown and "home_settings" not in json.dumps(tab.blocks)


async def test_unpriced_calls_never_read_as_free(team):
    await team.start()
    for call in "abc":
        await count(team, call, None, team.channel.id)
    for person in (team.bob, team.slack.add_user("Ada", admin=True)):
        shown = (await home(team, person)).shown
        assert "3 unpriced calls" in shown and "$0.00" not in shown


async def test_a_sum_that_holds_an_estimate_says_so(team):
    await team.start(limits={"daily_usd": 10})
    await count(team, "a", 3, team.channel.id, is_estimate=True)
    await count(team, "b", 2, team.channel.id, "GPT")

    assert "has spent *about $5.00* this month" in (await home(team, team.bob)).shown
    shown = (await home(team, team.slack.add_user("Ada", admin=True))).shown
    for words in ("Today: about $5.00", "about $5.00 is left", "@Claude: about $3.00\n@GPT: $2.00"):
        assert words in shown


async def start_at_a_price(team, daily_usd):
    """Each call is estimated at $0.20."""
    prices = {"input": 0, "output": 100}
    seats = [team.seat(label, prices=prices) for label in ("Claude", "GPT")]
    await team.start(
        seats=seats, host=team.model("Host") | {"prices": prices}, limits={"daily_usd": daily_usd}
    )


async def test_a_roundtable_that_costs_more_than_the_budget_is_refused_even_alone(team):
    await start_at_a_price(team, daily_usd=0.5)
    await team.ann.command(team.channel, QUESTION)

    await team.told("This would cost about $0.600, which is more than the whole daily budget of $0.500.")
    assert not any("midnight" in each.shown for each in team.ann.ephemerals)
    assert not team.providers.requests


async def test_no_seat_confirms_a_prepared_synthesis_once_the_budget_is_spent(team):
    await start_at_a_price(team, daily_usd=5)
    thread = await team.ask()
    await team.until(lambda: team.host_requests)
    await count(team, "others", 5, team.channel.id)

    await thread.press("Synthesize")

    assert "over budget" in await thread.concluded() and not team.confirmation_requests


async def test_the_host_is_not_called_if_the_answers_have_used_up_the_budget(team):
    await start_at_a_price(team, daily_usd=1.5)
    usual = team.providers.respond
    team.providers.respond = lambda request: usual(request).ljust(30_000)  # Each answer costs $0.75.
    thread = await team.ask(f"--auto {QUESTION}")

    await thread.offers("Retry")
    assert "(over budget)" in thread.shown and len(team.providers.requests) == 2
    assert not await team.engine.store.redis.hgetall(team.engine.store.keys.reserved)


async def test_the_days_reach_into_last_month_and_older_sums_still_count(team):
    await team.start()
    redis, keys = team.engine.store.redis, team.engine.store.keys
    await redis.hset(keys.spend, mapping={"2027-01-31": 7, "2027-02-01": 5, "2027-02": 5})
    await redis.hset(keys.spend_items("2027-01"), "unpriced:day:2027-01-31", 2)

    found = await report(team, date(2027, 2, 2))
    assert found.by_day == {
        date(2027, 2, 1): Cost(usd=5e-6),
        date(2027, 1, 31): Cost(usd=7e-6, unpriced_calls=2),
    }
    assert found.month == found.not_itemized == Cost(usd=5e-6)
