"""What depends on the date: reminders on later days and in other time zones, and budgets that start afresh."""

from datetime import UTC, date, datetime, timedelta

import pytest

from bot import clock
from bot.decisions.slack_listeners import due_field
from tests.stories.test_home import home
from tests.stories.test_spending import count, report
from tests.support.team import QUESTION

YEAR = date.today().year + 1
REMINDER = "How did it turn out?"


def utc(month, day, hour, minute=0):
    return datetime(YEAR, month, day, hour, minute, tzinfo=UTC)


def member_in(team, zone):
    person = team.slack.add_user("Cy", tz=zone)
    team.channel.members.append(person.id)
    return person


@pytest.mark.parametrize(
    ("zone", "nine_there"),
    [
        ("Pacific/Kiritimati", utc(7, 14, 19)),  # It is still the day before in UTC.
        ("Asia/Kathmandu", utc(7, 15, 3, 15)),
        ("America/Los_Angeles", utc(7, 15, 16)),  # Summer time has begun since the decision.
        ("Australia/Sydney", utc(7, 14, 23)),  # Summer time has ended since the decision.
    ],
)
async def test_the_owner_is_reminded_once_at_nine_in_their_own_morning(team, zone, nine_there):
    owner = member_in(team, zone)
    await team.clock.move_to(utc(1, 15, 12))
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.fill("Record decision", {"what": "Pilot.", "owner": owner, "revisit": date(YEAR, 7, 15)})
    await team.idle()

    await team.clock.move_to(nine_there - timedelta(minutes=5))
    await team.idle()
    assert REMINDER not in thread.shown

    await team.clock.move_to(nine_there)
    assert await thread.shows(REMINDER) in owner.pings
    await team.idle()
    await team.clock.move(days=30)
    await team.idle()
    assert thread.shown.count(REMINDER) == 1


async def test_someone_elses_amendment_leaves_the_reminders_in_the_mornings_of_those_who_get_them(team):
    owner, tester = member_in(team, "America/Los_Angeles"), member_in(team, "Asia/Kathmandu")
    await team.clock.move_to(utc(1, 15, 12))
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    (test,) = (await team.stored(thread)).synthesis.tests
    more = {"owner": owner, "tester": tester, "tests": [test], due_field(test): date(YEAR, 7, 1)}
    await thread.fill("Record decision", {"what": "Pilot.", "revisit": date(YEAR, 7, 15), **more})
    await team.idle()

    await thread.fill("Amend decision", {"why": "It is cheap."})
    await team.idle()

    amended = (await team.stored(thread)).decision
    assert (amended.why, amended.revisit_at) == ("It is cheap.", utc(7, 15, 16))
    assert amended.test_progress[test].due_at == utc(7, 1, 3, 15)


async def test_an_amended_date_moves_the_reminder(team):
    await team.clock.move_to(utc(1, 15, 12))
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.fill("Record decision", {"what": "Pilot.", "revisit": date(YEAR, 2, 1)})
    await team.idle()
    await thread.fill("Amend decision", {"revisit": date(YEAR, 3, 1)})
    await team.idle()

    await team.clock.move_to(utc(2, 20, 12))
    await team.idle()
    assert REMINDER not in thread.shown
    await team.clock.move_to(utc(3, 1, 12))
    await thread.shows(REMINDER)


@pytest.mark.parametrize(("zone", "is_past"), [("America/Los_Angeles", False), ("Asia/Tokyo", True)])
async def test_whether_a_day_has_passed_depends_on_where_the_owner_is(team, zone, is_past):
    owner = member_in(team, zone)
    await team.clock.move_to(utc(3, 2, 1))
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.press("Record decision")
    await team.ann.submit({"what": "Pilot.", "owner": owner, "revisit": date(YEAR, 3, 1)})
    assert "in the past" in team.ann.modal.shown if is_past else team.ann.modal is None


async def test_a_new_month_starts_the_budget_and_the_sums_afresh_and_keeps_the_days(team):
    await team.clock.move_to(utc(1, 31, 23))
    seats = [team.seat(label, prices={"input": 1, "output": 1}) for label in ("Claude", "GPT")]
    await team.start(seats=seats, limits={"daily_usd": 1})
    await (await team.ask()).offers("Synthesize")
    await team.idle()
    await count(team, "a dear call", 1, team.channel.id)
    january = (await report(team, clock.now().date())).month
    assert january.usd > 1
    await team.bob.command(team.channel, QUESTION)
    await team.told("today's budget", team.bob)

    await team.clock.move_to(utc(2, 1, 0))
    found = await report(team, clock.now().date())
    assert found.month.usd == found.today.usd == 0 and not found.by_seat
    assert "$1.00 is left" in (await home(team, team.slack.add_user("Ada", admin=True))).shown

    await (await team.ask(person=team.bob)).offers("Synthesize")
    await team.idle()
    found = await report(team, clock.now().date())
    assert found.month == found.today and found.month.usd > 0
    assert found.by_day == {date(YEAR, 1, 31): january, date(YEAR, 2, 1): found.today}
