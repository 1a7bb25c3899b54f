"""App Home and `/roundtable list`: what each person sees, finds and can do there."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from bot.decisions.models import Decision
from bot.engine.create import Request, new_table
from bot.store import derived, server
from bot.table.model_call import Charge
from bot.table.models import Channel, Person
from tests.support.slack_reading import notified
from tests.support.team import QUESTION

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


async def redrawn(team, person, action):
    """The person's tab, once this action has drawn it again."""
    before = person.home and person.home.hash
    await action
    return await team.until(lambda: person.home and person.home.hash != before and person.home)


async def home(team, person):
    return await redrawn(team, person, person.open_home())


async def press(team, person, label):
    return await redrawn(team, person, person.click(person.home, label))


async def search(team, person, words):
    tab = person.home or await home(team, person)
    return (await redrawn(team, person, person.enter(tab, "Search", words))).shown


async def past(team, question, *, channel=None, decided=None, revisit_in=None):
    """Store a roundtable that Ann asked and stopped, without the wait for its answers."""
    ann, now, channel = Person(id=team.ann.id, name="Ann"), datetime.now(UTC), channel or team.channel
    name = f"t{len(await team.engine.store.ids())}"
    request = Request(name, ann, question, channel=Channel(id=channel.id, name=channel.name))
    table = new_table(team.engine.config, team.engine.roster, request)
    table.stopped = True
    if decided:
        revisit = now + timedelta(days=revisit_in) if revisit_in else None
        on = revisit and revisit.date()
        table.decisions = [
            Decision(by=ann, at=now, what=decided, owner=ann, revisit_at=revisit, revisit_on=on)
        ]
    assert await team.engine.store.save(table, 0)
    return table


async def indexed(team):
    redis, keys, channel = team.engine.store.redis, team.engine.store.keys, team.channel.id
    return b"".join(
        [*await redis.hvals(keys.index(channel)), *await redis.hvals(keys.search(channel))]
    ).decode()


async def test_a_newcomer_is_welcomed_and_asks_from_the_tab(team):
    await team.start()
    tab = await home(team, team.bob)
    assert "Welcome to Roundtable" in tab.shown

    await team.bob.enter(tab, "home_ask", "#eng")
    await team.bob.submit({"question": QUESTION})
    thread = await team.next_thread()
    assert QUESTION in thread.root.shown
    assert (await team.stored(thread)).asker.id == team.bob.id


async def test_the_tab_cannot_ask_in_a_channel_that_one_has_left(team):
    await team.start()
    legal = team.slack.add_channel("legal", private=True, members=[team.bob], bot=True)
    tab = await home(team, team.bob)
    legal.members.remove(team.bob.id)
    await team.bob.enter(tab, "home_ask", "#legal")
    assert "no longer in that channel" in team.bob.modal.shown


@pytest.mark.parametrize("in_memory", [False, True])
async def test_a_roundtable_moves_from_open_to_decided_to_its_outcome(team, in_memory, monkeypatch):
    if in_memory:
        monkeypatch.setattr(server, "MEMORY_URL", "memory://home")  # Apart from what other tests leave there.
        team.redis_url = "memory://"
    thread = await team.ask()
    await thread.offers("Synthesize")
    assert "Waiting for you (1)" in (await home(team, team.ann)).shown
    tab = await home(team, team.bob)
    assert "Open (1)" in tab.shown
    assert QUESTION in tab.shown
    assert team.slack.permalink(thread.root) in json.dumps(tab.blocks)

    await thread.press("Synthesize")
    await thread.concluded()
    assert "*Recommendation:* Pilot first" in (await home(team, team.bob)).shown

    day = (datetime.now(UTC) + timedelta(days=3)).date()
    await thread.fill("Record decision", {"what": "Pilot it.", "owner": team.bob, "revisit": day})
    await thread.record(holding="## Decision")
    assert "Due for a revisit (1)" in (await home(team, team.ann)).shown
    assert "Found (1)" in await search(team, team.ann, "PILOT billing")

    await team.clock.move(days=5)
    await team.idle()
    tab = await home(team, team.bob)
    assert "Waiting for you (1)" in tab.shown
    await team.bob.click(tab, "Record outcome")
    await redrawn(team, team.bob, team.bob.submit({"outcome": "It held up.", "rating": "As expected"}))
    assert "Decided (1)" in tab.shown
    assert "*Outcome:* It held up." in tab.shown


async def test_people_see_and_count_only_what_their_channels_hold(team):
    await team.start()
    slack, ann = team.slack, team.ann
    member, admin = slack.add_user("Cy"), slack.add_user("Di", admin=True)
    guest, outsider = slack.add_user("Ed", guest=True), slack.add_user("Flo", external=True)
    channels = {
        "public": team.channel,
        "private": slack.add_channel("legal", private=True, members=[ann, team.bob], bot=True),
        "shared": slack.add_channel("partners", members=[ann, guest, outsider], bot=True, shared=True),
        "direct": slack.add_dm(ann, bot=True),
    }
    for name, channel in channels.items():
        await past(team, f"A {name} matter?", channel=channel, decided="Yes.")

    for person, expected in {
        ann: {"public", "private", "shared", "direct"},
        team.bob: {"public", "private", "shared"},
        member: {"public", "shared"},
        admin: {"public", "shared"},
        guest: {"shared"},
        outsider: {"shared"},
    }.items():
        await person.command(channels["shared"], "list")
        listed = (await team.told("Decided", person)).shown
        for shown in (listed, (await home(team, person)).shown, await search(team, person, "matter")):
            assert {name for name in channels if f"A {name} matter?" in shown} == expected
            assert f"({len(expected)})" in shown


async def test_a_channel_that_turns_private_is_hidden_at_once(team):
    await team.start()
    cy = team.slack.add_user("Cy")
    await past(team, QUESTION)
    assert QUESTION in (await home(team, cy)).shown

    team.channel.kind = "private_channel"
    assert "Welcome" in (await home(team, cy)).shown
    assert QUESTION in (await home(team, team.bob)).shown
    team.channel.members.remove(team.bob.id)
    assert "Found (0)" in await search(team, team.bob, "billing")


@pytest.mark.parametrize("method", ["users.conversations", "users.info"])
async def test_nothing_is_shown_when_slack_will_not_say_who_sees_what(team, method):
    await team.start()
    await past(team, QUESTION)
    team.slack.faults.error(method, "team_access_not_granted", times=100)
    tab = await home(team, team.bob)
    assert "Slack did not say which channels" in tab.shown
    assert QUESTION not in tab.shown
    await team.bob.command(team.channel, "list")
    await team.told("Slack did not say which channels", team.bob)

    team.slack.faults.clear()
    assert QUESTION in (await press(team, team.bob, "Try again")).shown


async def test_a_member_who_becomes_a_guest_loses_the_public_channels_at_once(team):
    await team.start()
    cy = team.slack.add_user("Cy")
    await past(team, QUESTION)
    assert QUESTION in (await home(team, cy)).shown

    team.slack.workspace.users[cy.id].guest = True

    assert QUESTION not in (await home(team, cy)).shown


async def test_only_members_of_the_team_see_its_spend(team):
    await team.start()
    guest, outsider = team.slack.add_user("Ed", guest=True), team.slack.add_user("Flo", external=True)
    team.channel.members += [guest.id, outsider.id]
    await past(team, QUESTION)
    charge = Charge(id="call", label="GPT", usd=12.5)
    await team.engine.store.spending.count(charge, channel_id=team.channel.id, seat="GPT")

    assert "*$12.50* this month (UTC)." in (await home(team, team.bob)).shown
    for person in (guest, outsider):
        shown = (await home(team, person)).shown
        assert QUESTION in shown
        assert "$" not in shown


async def test_search_reads_any_script_and_takes_no_patterns(team):
    await team.start()
    found_by = {
        "Стоит ли МЕНЯТЬ базу?": "менять",
        "データベースを移行すべきか": "移行",
        "Büro in der Hauptstraße?": "HAUPTSTRASSE buro",
        "İzmir mi, Iğdır mı?": "izmir IĞDIR",
        "Is 100% of [a-z].* enough?": "% [a-z].*",
        "A long one. " * 500 + "Or Kafka?": "ｋａｆｋａ",
    }
    for question in found_by:
        await past(team, question)
    for question, words in found_by.items():
        shown = await search(team, team.bob, words)
        assert "Found (1)" in shown
        assert question[:100] in shown
    assert "Found (0)" in await search(team, team.bob, "ended")  # A word of the index's own.
    assert "Ended without a decision (6)" in await search(team, team.bob, " ")


async def test_long_shelves_and_searches_come_in_pages(team):
    await team.start()
    for number in range(45):
        await past(team, f"Plan {number}?", decided="Odd." if number % 2 else "Even.")
    assert (await home(team, team.ann)).shown.count("Plan ") == 5

    pages = [(await press(team, team.ann, label)).shown for label in ("Show all 45", "Next", "Next")]
    assert [page.count("Plan ") for page in pages] == [20, 20, 5]
    assert all(f"Plan {number}?" in "".join(pages) for number in range(45))
    assert "Next" not in team.ann.home.buttons
    assert "Page 3 of 3" in (await press(team, team.ann, "Delete")).shown

    assert "Found (22)" in await search(team, team.ann, "odd")
    assert (await press(team, team.ann, "Next")).shown.count("Odd.") == 2
    assert "Decided (44)" in (await press(team, team.ann, "Back to overview")).shown


async def test_text_stays_text_however_full_the_tab(team):
    await team.start()
    nasty = f"<!channel> <@{team.bob.id}> <https://example.com|here> " + "&<😀" * 600
    for revisit_in in (None, 2) * 6:
        await past(team, nasty, decided=nasty, revisit_in=revisit_in)
        await past(team, nasty)
    await team.ann.command(team.channel, "list")
    listed = await team.told("Decided (6)")
    for surface in (listed, await home(team, team.ann)):
        assert f"<!channel> <@{team.bob.id}> <https://example.com|here>" in surface.shown
        assert notified("", surface.blocks) == set()
    assert "<!here>" in await search(team, team.ann, "<!here>")
    assert notified("", team.ann.home.blocks) == set()


async def test_the_fullest_tab_and_list_fit_slacks_limits(team):
    await team.start()
    long = "&" * 3000
    for number in range(30):
        table = await past(team, long, decided=long, revisit_in=2 if number % 5 < 2 else None)

        def shelve(table, kind=number % 5):
            table.decisions[0].reminded = kind == 0
            if kind == 2:
                table.stopped = False
                table.asker = Person(id=team.bob.id, name="Bob")
            if kind == 3:
                table.decisions = []

        await team.engine.change(table.id, shelve)
    team.ann.user.admin = True
    await team.ann.command(team.channel, "list")
    for surface in (await team.told("Decided (12)"), await home(team, team.ann)):
        assert surface.shown.count(" (6)") == 4  # The six that were reopened are also among the decided.
    assert "Deleted" in (await press(team, team.ann, "Delete")).shown


async def test_the_asker_or_an_admin_deletes_from_the_tab(team):
    thread = await team.ask()
    await thread.offers("Synthesize")
    admin = team.slack.add_user("Di", admin=True)
    assert "Delete" not in (await home(team, team.bob)).buttons
    await home(team, team.ann)
    await home(team, admin)

    shown = (await press(team, admin, "Delete")).shown
    assert "Deleted: the stored roundtable" in shown
    assert QUESTION not in shown
    assert "bill" not in await indexed(team)
    await team.until(lambda: thread.root.deleted)
    assert "no longer exists" in (await press(team, team.ann, "Delete")).shown


async def test_a_purged_roundtable_leaves_the_index(team):
    await team.start()
    table = await past(team, QUESTION)
    assert "bill" in await indexed(team)
    await team.engine.purge(await team.engine.store.load(table.id))
    assert await indexed(team) == ""


async def hold_a_question(team):
    await team.start()
    await team.ann.command(team.channel, f"Is the token {SECRET} safe?")
    await team.told("seems to hold")
    tab = await home(team, team.ann)
    await team.ann.click(tab, "Review")
    return tab


async def test_a_held_question_is_known_to_its_asker_alone_who_can_send_it_from_the_tab(team):
    tab = await hold_a_question(team)
    assert "Waiting for you (1)" in tab.shown
    assert "token" not in tab.shown + await indexed(team)
    assert "Welcome" in (await home(team, team.slack.add_user("Di", admin=True))).shown

    await redrawn(team, team.ann, team.ann.click(team.ann.modal, "Send anyway"))
    assert "Done" in team.ann.modal.shown
    assert "Is the token" in tab.shown
    await (await team.next_thread()).offers("Synthesize")


async def test_a_held_question_that_is_cancelled_from_the_tab_is_given_back(team):
    tab = await hold_a_question(team)
    await redrawn(team, team.ann, team.ann.click(team.ann.modal, "Cancel"))
    assert f"Is the token {SECRET} safe?" in team.ann.modal.shown
    assert "Welcome" in tab.shown
    assert not team.channel.messages


async def test_nothing_sealed_shows_or_can_be_found(team):
    thread = await team.ask(f"--sealed {QUESTION}")
    await thread.shows("stay sealed")
    await team.until(lambda: len(team.seat_requests) == 3 and "Sealed: add" in thread.root.shown)
    await thread.fill("Add my position", {"view": "Zebras first."}, team.bob)
    shown = (await home(team, team.ann)).shown
    assert "Sealed" in shown
    for word in ("Zebras", "ledger"):
        assert word not in shown
        assert "Found (0)" in await search(team, team.ann, word)


async def test_another_version_of_the_index_is_written_again(team):
    await team.start()
    table = await past(team, QUESTION, decided="Pilot it.")
    redis, keys = team.engine.store.redis, team.engine.store.keys
    await redis.hset(keys.index(team.channel.id), table.id, f"5 {table.id} decided 1 0   worse;GPT::0\n")
    await redis.zadd(keys.indexed, {table.id: 5})
    assert "Decided (1)" in (await home(team, team.bob)).shown
    assert (await indexed(team)).startswith(f"{derived.VERSION} ")


async def test_a_view_costs_a_few_calls_however_many_channels_there_are(team):
    await team.start()
    for number in range(30):
        await past(team, QUESTION, channel=team.slack.add_channel(f"room-{number}", bot=True))
    before = len(team.slack.calls)
    assert "(30)" in (await home(team, team.bob)).shown
    methods = [call.method for call in team.slack.calls[before:] if call.method.startswith(("users", "conv"))]
    assert methods == ["users.info", "users.info", "users.conversations", "users.conversations"]
