"""Whatever shows a decision shows it as it stands now."""

from datetime import date, timedelta

import pytest

from bot.decisions.slack_listeners import due_field, result_field
from tests.stories.test_earlier_decisions import DECIDED, EARLIER, decided
from tests.stories.test_home import home, past, search
from tests.stories.test_outcomes import REVISIT, TEST, WORKED, recorded
from tests.support.team import QUESTION

OKAPI, ZEBRA = "Move to the okapi cluster.", "Move to the zebra cluster."
CORRECTION, NEW_DECISION = "A correction of the same decision", "A new decision"


async def superseding(team, earlier, what, question=QUESTION):
    table = await team.stored(earlier)
    label = f"{table.decided_on} · {table.decision.what}"
    later = await decided(team, question, what=what, supersedes=label)
    await team.idle()
    return later


async def everything_in(thread):
    """The channel message, the thread and the record, once all work is done."""
    await thread.team.idle()
    return [thread.root.shown, thread.shown, await thread.record()]


async def listed(team):
    await team.bob.command(team.channel, "list")
    return (await team.told("Home tab", team.bob)).shown


async def test_a_superseded_decision_is_marked_everywhere_and_the_new_one_says_what_it_replaces(team):
    earlier = await decided(team, revisit=REVISIT)
    later = await superseding(team, earlier, OKAPI)
    for shown in await everything_in(earlier):
        assert "Superseded by" in shown and OKAPI in shown and str(REVISIT) not in shown
    for shown in await everything_in(later):
        assert "Supersedes" in shown and DECIDED in shown
    lines = (await listed(team)).splitlines()
    assert "Superseded" in next(line for line in lines if EARLIER in line)
    assert DECIDED in next(line for line in lines if QUESTION in line)
    for shown in ((await home(team, team.bob)).shown, await search(team, team.bob, "billing")):
        assert "Superseded by" in shown and "Supersedes" in shown

    await recorded(later, "Amend decision", {"supersedes": "None"})
    root, thread, _record = await everything_in(earlier)
    assert "Supersedes" not in later.root.shown
    assert "Superseded" not in root + thread and str(REVISIT) in root


async def test_each_of_a_chain_quotes_the_present_words_of_its_neighbours(team):
    first = await decided(team)
    second = await superseding(team, first, OKAPI)
    third = await superseding(team, second, ZEBRA, "Which font?")
    await recorded(second, "Amend decision", {"what": "Move to the quagga cluster."})
    for shown in [*await everything_in(first), *await everything_in(third)]:
        assert "quagga" in shown and "okapi" not in shown

    await recorded(first, "Amend decision", {"what": "Billing stays on MariaDB."})
    await recorded(third, "Amend decision", {"what": "Move to the tapir cluster."})
    for shown in await everything_in(second):
        assert "MariaDB" in shown and "tapir" in shown and "MySQL" not in shown and "zebra" not in shown


async def test_a_deleted_decision_leaves_even_a_version_that_no_longer_stands(team):
    earlier = await decided(team, what=ZEBRA)
    later = await superseding(team, earlier, OKAPI)
    await recorded(later, "Amend decision", {"supersedes": "None"})
    await team.engine.change((await team.stored(earlier)).id, lambda table: setattr(table, "deleted", True))
    await team.forgotten(but=[(await team.stored(later)).id])
    assert not any("zebra" in shown for shown in [*await everything_in(later), await team.dump()])


async def test_a_correction_keeps_the_outcome_and_the_form_asks_which_it_is(team):
    thread = await decided(team, what="Adopt Kubernetes")
    await recorded(thread, "Record outcome", WORKED)
    await thread.press("Amend decision")
    await team.ann.submit({"what": "Adopt Kubernetes."})
    assert "has an outcome" in team.ann.modal.shown
    await team.ann.submit({"change": CORRECTION})
    for shown in [*await everything_in(thread), (await home(team, team.bob)).shown]:
        assert "Adopt Kubernetes." in shown and "Worked great" in shown
    assert "judges an earlier decision" not in thread.shown


@pytest.mark.parametrize("change", [CORRECTION, NEW_DECISION])
async def test_answering_a_reminder_after_an_amendment_clears_it(team, change):
    thread = await decided(team, revisit=REVISIT)
    await team.clock.move(days=91)
    reminder = await thread.shows("time to revisit")
    await recorded(thread, "Amend decision", {"what": OKAPI, "change": change})
    assert "Outcome due" in (await home(team, team.ann)).shown
    await team.ann.click(reminder, "Record outcome")
    await team.ann.submit(WORKED)
    await team.idle()
    assert "Outcome due" not in (await home(team, team.ann)).shown
    assert "time to revisit" not in reminder.shown


async def test_a_reminder_stops_asking_once_its_decision_is_superseded_or_its_test_has_a_result(team):
    soon = date.today() + timedelta(days=2)
    thread = await decided(team, revisit=REVISIT, tests=[TEST], **{due_field(TEST): soon})
    await team.clock.move(days=91)
    reminder, due = await thread.shows("time to revisit"), await thread.shows("What did it show?")
    await team.idle()
    await recorded(thread, "Record test result", {result_field(TEST): "It lost two writes."})
    first = await thread.shows("*Test result*")
    await recorded(thread, "Record test result", {result_field(TEST): "It lost none."})
    await team.idle()
    assert "It lost none." in reminder.shown and "What did it show?" not in due.shown
    assert "replaces this one" in first.shown

    await superseding(team, thread, OKAPI)
    assert "time to revisit" not in reminder.shown and not reminder.buttons


async def test_an_offer_follows_its_decision(team):
    earlier = await decided(team)
    offer = await (await team.ask()).shows("Related decision")
    await recorded(earlier, "Record outcome", WORKED)
    await team.idle()
    assert "Worked great" in offer.shown and "None recorded yet" not in offer.shown
    later = await superseding(team, earlier, OKAPI, "Which font?")
    assert "Superseded by" in offer.shown and OKAPI in offer.shown
    await recorded(later, "Amend decision", {"what": ZEBRA})
    await team.idle()
    assert ZEBRA in offer.shown and OKAPI not in offer.shown


async def test_an_offer_gets_no_news_from_a_channel_that_has_become_private(team):
    await team.start()
    db = team.slack.add_channel("db", bot=True)
    earlier = await past(team, QUESTION, decided=ZEBRA, channel=db)
    thread = await team.ask()
    offer = await thread.shows("Related decision")
    db.kind = "private_channel"
    await team.engine.change(earlier.id, lambda table: setattr(table.decision, "what", OKAPI))
    await team.idle()
    assert offer.deleted and OKAPI not in offer.shown + thread.shown


async def test_a_change_edits_only_the_messages_that_show_it(team):
    thread = await decided(team)
    await team.idle()
    team.slack.calls.clear()
    await recorded(thread, "Record outcome", WORKED)
    await team.idle()
    assert {call.args["ts"] for call in team.slack.calls if call.method == "chat.update"} == {thread.root.ts}


async def test_a_link_that_an_earlier_release_left_stale_is_renewed(team):
    earlier = await decided(team)
    later = await superseding(team, earlier, OKAPI)
    store = team.engine.store
    for thread, words in ((earlier, "Billing stays on MariaDB."), (later, ZEBRA)):
        stored = await store.load((await team.stored(thread)).id)
        stored.table.decision.what = words
        assert await store.save(stored.table, stored.version)
    await store.redis.delete(store.keys.indexed, store.keys.due)

    await home(team, team.bob)
    await team.until(lambda: ZEBRA in earlier.root.shown and "MariaDB" in later.root.shown)
    for shown in [*await everything_in(earlier), *await everything_in(later)]:
        assert "okapi" not in shown and "MySQL" not in shown
