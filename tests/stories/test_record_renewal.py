"""The attached record is renewed when it falls behind, or the thread says that it is out of date."""

from datetime import timedelta

from bot.positions.rules import NewPosition, add_position
from bot.record import rules as record_renewal
from tests.support.hosts import AUTO, hold_round
from tests.support.models import VIEWS, behave
from tests.support.providers import Reply
from tests.support.team import QUESTION

OUT_OF_DATE = "The attached record is out of date"


def uploads(team):
    return sum(call.method == "files.completeUploadExternal" for call in team.slack.calls)


async def test_reveal_renews_a_record_that_was_attached_under_the_seal(team):
    thread = await team.ask(f"--sealed {QUESTION}")
    await thread.press("Get record")
    await thread.record(holding="sealed, and will stand here")
    await thread.press("Reveal")
    assert "will stand here" not in await thread.record(holding=VIEWS["gpt-seat"])
    await team.idle()
    assert "out of date" not in thread.shown + thread.root.shown


async def test_a_burst_of_later_positions_renews_the_record_once(team, monkeypatch):
    for wait in ("PAUSE", "LONGEST_WAIT"):  # So that the burst is one, however slow the machine is.
        monkeypatch.setattr(record_renewal, wait, timedelta(hours=1))
    thread = await team.ask(AUTO)
    await thread.concluded()
    before = uploads(team)
    for person, view in ((team.ann, "Go now"), (team.bob, "Wait a year"), (team.ann, "Go in May")):
        await thread.fill("Add my position", {"view": view}, person)
        await thread.shows(view)
    await team.ring_timers()
    assert "Wait a year" in await thread.record(holding="Go in May")
    assert uploads(team) == before + 1 and OUT_OF_DATE not in thread.shown


async def test_positions_that_never_pause_do_not_put_the_renewal_off_for_ever(team):
    thread = await team.ask(AUTO)
    await thread.concluded()
    table = await team.stored(thread)
    start = table.now
    for second in range(60):
        table.now = start + timedelta(seconds=second)
        add_position(table, table.asker, NewPosition(view=f"View {second}"))
    assert record_renewal.renewal_due(table) == start + record_renewal.LONGEST_WAIT


async def test_while_the_discussion_goes_on_the_record_is_said_to_be_out_of_date(team):
    thread = await team.ask(AUTO)
    await thread.concluded()
    before = uploads(team)
    await hold_round(thread, 2)
    assert OUT_OF_DATE in (await thread.offers("Synthesize")).shown and uploads(team) == before
    await team.until(lambda: "Record (out of date)" in thread.root.shown)

    await thread.press("Get record")
    await thread.record(holding="Round 2")
    await team.until(lambda: "out of date" not in thread.shown + thread.root.shown)


async def test_the_record_says_that_it_lacks_later_replies(team):
    thread = await team.ask(AUTO)
    await thread.concluded()
    await team.bob.say(team.channel, "Finance froze the budget.", thread.root.ts)
    await thread.shows("The record up to here.")
    await thread.press("Get record")
    await thread.record(holding="Finance froze the budget.")


async def test_a_seat_that_fails_after_the_record_was_attached_puts_it_out_of_date(team):
    team.providers.respond = lambda request: (
        Reply(status=402) if request.model == "gpt-seat" else behave(request)
    )
    gpt = team.hold("gpt-seat")
    thread = await team.ask()
    await team.until(lambda: thread.by("Claude") and thread.by("Gemini"))
    await team.engine.change((await team.stored(thread)).id, lambda table: table.request_record_upload())
    await thread.record(holding="| pending |")
    gpt.set()
    assert OUT_OF_DATE in (await thread.offers("Retry")).shown


async def test_the_cost_of_an_answer_that_comes_after_stop_reaches_the_record(team):
    gpt = team.hold("gpt-seat")
    thread = await team.ask()
    await team.until(lambda: thread.by("Claude") and thread.by("Gemini") and len(team.seat_requests) == 3)
    await team.ann.click(thread.root, "Stop")
    await thread.record(holding="The roundtable was stopped.")
    before = uploads(team)
    gpt.set()
    await team.until(lambda: uploads(team) == before + 1)
    assert (await team.stored(thread)).record_is_current
