"""Ways in which real Slack differs from the plain case, as the people who start and steer roundtables meet them."""

from datetime import UTC, date, datetime

import pytest

from bot.slack.listeners.interaction import LOOKUP_S
from tests.faults.promise import at_rest
from tests.faults.slack_faults import direct_messages, posting
from tests.support.team import QUESTION, eventually


@pytest.mark.parametrize("restriction", ["read_only", "thread_only", "non_threadable", "frozen"])
async def test_a_restricted_channel_is_refused_before_anything_is_stored(team, restriction):
    team.channel.restriction = restriction
    await team.start()
    await team.ann.command(team.channel, QUESTION)
    assert QUESTION in (await team.told("does not let me post")).shown
    assert not await team.engine.store.ids() and not team.providers.requests


async def test_nothing_is_paid_for_if_the_channel_message_is_refused_without_warning(team):
    team.channel.restriction, team.channel.hides_restriction = "read_only", True
    await team.start()
    await team.ann.command(team.channel, QUESTION)
    note = await team.until(lambda: direct_messages(team)[0])
    assert "posting there is restricted" in note.shown and QUESTION in note.shown
    await team.forgotten()
    await at_rest(team)
    assert not team.providers.requests and direct_messages(team) == [note]


async def test_the_seats_are_called_only_once_the_channel_message_is_there(team):
    team.slack.faults.rate_limit("chat.postMessage", when=posting("root"))
    thread = await team.ask()
    await thread.offers("Synthesize")
    assert min(each.started for each in team.providers.requests) > thread.root.arrived_at


async def test_a_bare_command_opens_the_form_even_if_its_empty_text_is_left_out(team, monkeypatch):
    send = team.slack.link.send

    def send_without_text(kind, payload):
        return send(kind, {name: value for name, value in payload.items() if name != "text"})

    monkeypatch.setattr(team.slack.link, "send", send_without_text)
    await team.start()
    await team.ann.command(team.channel)
    assert "Question" in (await team.until(lambda: team.ann.modal)).fields


async def test_a_mention_that_an_edit_adds_starts_one_roundtable(team):
    await team.start()
    message = await team.ann.say(team.channel, QUESTION)
    await team.ann.edit(message, f"@Roundtable {QUESTION}")
    thread = await team.next_thread(number=1)
    await thread.offers("Synthesize")
    await team.ann.edit(message, f"@Roundtable {QUESTION} Please.")
    await at_rest(team)
    assert len(await team.engine.store.ids()) == 1 and len(team.seat_requests) == 3


async def test_an_edit_can_add_the_question_that_a_mention_lacked(team):
    await team.start()
    message = await team.ann.say(team.channel, "@Roundtable")
    await team.until(lambda: team.ann.ephemerals)
    await team.ann.edit(message, f"@Roundtable {QUESTION}")
    assert QUESTION in (await team.next_thread(number=1)).root.shown


async def test_an_owner_from_another_organisation_is_reminded_in_the_deciders_time_zone(team):
    pat = team.slack.add_user("Pat", external=True)
    team.channel.members.append(pat.id)
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    await thread.fill("Record decision", {"what": "Pilot it.", "owner": pat, "revisit": "2099-01-31"})
    decision = (await team.stored(thread)).decision
    assert decision.revisit_on == date(2099, 1, 31)
    assert decision.revisit_at == datetime(2099, 1, 31, 0, tzinfo=UTC)  # 9:00 in Tokyo, where Ann is.


async def test_a_private_note_stays_in_its_thread(team):
    team.slack.faults.ignore_response_thread = True
    thread = await team.ask()
    stale = (await thread.offers("Synthesize")).copy()
    await thread.press("Stop")
    await team.bob.click(stale, "Synthesize")
    assert (await team.until(lambda: team.bob.ephemerals[0])).thread_ts == thread.root.ts


async def choose_in_home(team):
    await team.ann.enter(team.ann.home, "home_ask", "#eng")


@pytest.fixture
async def at_home(team):
    await team.start()
    await team.ann.open_home()
    await team.until(lambda: team.ann.home)


async def test_the_form_from_home_opens_even_if_slack_is_slow_to_say_who_is_in_the_channel(team, at_home):
    team.slack.faults.delay("conversations.info", LOOKUP_S + 2.5)
    await choose_in_home(team)
    await team.until(lambda: team.ann.modal and "Question" in team.ann.modal.fields)


async def test_a_failure_that_comes_too_late_for_a_dialog_is_sent_as_a_direct_message(team, at_home):
    team.slack.faults.error("views.open", "expired_trigger_id")
    await choose_in_home(team)
    assert "expired_trigger_id" in (await team.until(lambda: direct_messages(team)[0])).shown


async def test_the_menu_in_home_forgets_its_choice(team, at_home):
    version = team.ann.home.version
    await choose_in_home(team)
    await team.until(lambda: team.ann.home.version > version)
    assert not team.ann.home.entered


async def test_a_roundtable_follows_its_channel_to_a_new_id(team):
    old = team.slack.add_channel("old", private=True, members=[team.ann], bot=True)
    thread = await team.ask(channel=old)
    await thread.offers("Synthesize")
    await at_rest(team)
    old_id = old.id
    await team.slack.change_channel_id(old)
    store = team.engine.store

    async def moved():
        return not await store.redis.exists(store.keys.index(old_id))

    await eventually(moved)
    await thread.press("Synthesize")
    await thread.concluded()
    await team.ann.open_home()
    await team.until(lambda: team.ann.home and QUESTION in team.ann.home.shown)
