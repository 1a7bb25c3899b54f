"""An admin sets a channel's defaults and its standing context, and the config file keeps the last word."""

import asyncio
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from structlog.testing import capture_logs

from bot.slack.delivery.receipts import SETTLE_S
from bot.store.formats import FORMAT
from bot.table.models import ChannelSettings
from tests.stories.test_home import SECRET, home
from tests.support.team import QUESTION, eventually

FACTS = "Five engineers.\nPython 3.12 & *one* MySQL <!channel>"
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def admin(team):
    return team.slack.add_user("Ada", admin=True)


async def opened(team, person, text="settings", channel=None):
    """The dialog that this command opens, once it is filled."""
    person.user.keep_modals([])
    await person.command(channel or team.channel, text)
    return await team.until(lambda: person.modal and "One moment" not in person.modal.shown and person.modal)


async def save(team, admin, values):
    """Change the settings, and return the announcement."""
    before = len(team.channel.messages)
    await opened(team, admin)
    await admin.submit(values)
    await team.until(lambda: admin.modal is None or "Done." in admin.modal.shown)
    return team.channel.messages[before]


async def refused(team, person, values, reason):
    await person.submit(values)
    await team.until(lambda: reason in person.modal.shown)


async def stored(team):
    return await team.engine.channel_settings.get(team.channel.id)


async def test_an_admins_defaults_are_announced_and_used(team, admin):
    await team.start()
    assert "The config file wins on privacy and limits" in (await opened(team, admin)).shown
    told = await save(team, admin, {"seats": ["Gemini", "Claude"], "host": "Gemini", "language": "German"})
    for words in ("Ada changed", "@Claude and @Gemini (was: as the config file says)", "German (was: none)"):
        assert words in told.shown

    await (await team.ask(f"--auto {QUESTION}")).concluded()
    assert sorted(each.model for each in team.seat_requests) == ["claude-seat", "gemini-seat"]
    assert {each.model for each in team.host_requests} == {"gemini-seat"}
    assert not any("German" in each.user for each in team.seat_requests)
    assert (await team.stored(await team.ask("Kafka / NATS?"))).language == "German"

    table = await team.stored(await team.ask(f"--seats GPT,Claude --lang French {QUESTION}"))
    assert [each.seat for each in table.participants] == ["GPT", "Claude"]
    assert (table.language, table.fallback_language) == ("French", "German")


async def test_settings_open_from_home_and_can_be_given_back_to_the_config(team, admin):
    await team.start()
    await save(team, admin, {"seats": ["Claude", "GPT"], "host": "GPT", "standing_context": FACTS})
    before = await stored(team)

    admin.user.keep_modals([])
    await admin.enter(await home(team, admin), "home_settings", "#eng")
    await team.until(lambda: "Default seats" in admin.modal.shown if admin.modal else None)
    await admin.submit()
    assert (await stored(team), len(team.channel.messages)) == (before, 1)

    told = await save(team, admin, {"seats": [], "host": "As the config file says", "standing_context": ""})
    assert "removed" in told.shown and "Five engineers" not in told.shown
    assert await stored(team) == ChannelSettings()


async def test_only_someone_who_is_still_an_admin_can_save(team, admin):
    await team.start()
    await save(team, admin, {"standing_context": FACTS})
    view = await opened(team, team.bob)
    assert FACTS in view.shown and "Only a workspace admin" in view.shown and "submit" not in view.body

    await opened(team, admin)
    admin.user.admin = False
    await refused(team, admin, {"standing_context": "We are six now."}, "Only a workspace admin")
    assert "We are six now." in admin.modal.shown
    assert (await stored(team)).standing_context.text == FACTS


async def test_a_bad_setting_comes_back_with_its_cause(team, admin):
    await team.start()
    await opened(team, admin)
    await refused(team, admin, {"seats": ["GPT"]}, "needs two model families")
    await refused(team, admin, {"seats": [], "language": "Germna"}, "“Germna” is not a language")
    await refused(
        team, admin, {"language": "", "standing_context": f"Use {SECRET}"}, "never typed into Slack"
    )
    await refused(team, admin, {"standing_context": " \u200b"}, "only spaces")
    assert not team.channel.messages and SECRET not in await team.dump()


async def test_a_form_cannot_undo_what_another_admin_saved_meanwhile(team, admin):
    await team.start()
    await opened(team, admin)
    await save(team, team.slack.add_user("Max", admin=True), {"language": "German"})
    await refused(team, admin, {"host": "GPT"}, "changed while your form was open")
    assert await stored(team) == ChannelSettings(fallback_language="German")


async def test_a_change_is_announced_once_or_not_made(team, admin):
    await team.start()
    team.slack.faults.error("chat.postMessage", "restricted_action")
    await opened(team, admin)
    await refused(team, admin, {"language": "German"}, "nothing was done")
    assert await stored(team) == ChannelSettings()

    team.slack.faults.lose_response("chat.postMessage")
    await save(team, admin, {"language": "German"})
    assert ((await stored(team)).fallback_language, len(team.channel.messages)) == ("German", 1)


async def test_an_announcement_that_lands_late_is_not_left_twice(team, admin):
    async def held_posts(count):
        return len(team.slack.workspace.planned) == count

    await team.start()
    await opened(team, admin)
    # The first post lands after a minute. The second is still under way when the look for a twin falls due.
    team.slack.faults.lose_response("chat.postMessage", lands_after=60)
    team.slack.faults.delay("chat.postMessage", 120)
    saving = asyncio.create_task(admin.submit({"language": "German"}))
    await eventually(lambda: held_posts(1))
    await team.clock.move(seconds=SETTLE_S)
    await eventually(lambda: held_posts(2))
    await team.clock.move(seconds=60)
    twin = await team.until(lambda: team.channel.messages[0])
    await team.clock.move(seconds=60)
    await saving
    await team.idle()
    (announcement,) = team.channel.roots()
    assert twin.deleted and "Ada changed" in announcement.shown
    assert (await stored(team)).fallback_language == "German"


async def test_no_placeholder_stands_in_for_an_announcement(team, admin):
    await team.start()
    team.slack.faults.error("chat.postMessage", "a_code_that_nobody_has_seen")
    await opened(team, admin)
    await refused(team, admin, {"language": "German"}, "nothing was done")
    assert await stored(team) == ChannelSettings() and not team.channel.messages


async def test_the_config_wins_when_it_changes_after_the_settings(team, admin):
    await team.start()
    await save(team, admin, {"seats": ["Claude", "GPT"], "host": "GPT"})
    await opened(team, admin)
    await team.stop()
    await team.start(channels={"eng": {"allowed_seats": ["Claude", "Gemini"], "host": "Claude"}})
    await refused(team, admin, {}, "@GPT may not sit here")

    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    assert {each.model for each in team.providers.requests} == {"claude-seat", "gemini-seat"}
    assert "no longer allows it here" in thread.shown and "no longer lets it host" in thread.shown
    form = await opened(team, admin)
    assert "The config file makes @Claude the Host" in form.shown and "gpt-seat" not in json.dumps(
        form.blocks
    )


async def test_standing_context_reaches_the_seats_only_on_request(team, admin):
    await team.start()
    await team.ann.command(team.channel, f"--context {QUESTION}")
    await team.told("this channel has none")
    await save(team, admin, {"standing_context": FACTS})

    await (await team.ask(f"--auto {QUESTION}")).concluded()
    assert not any("Five engineers" in each.user for each in team.providers.requests)

    thread = await team.ask(f"--auto {QUESTION} --context")
    record, day = await thread.concluded(), f"{datetime.now(UTC):%Y-%m-%d}"
    for request in team.seat_requests[3:]:
        field = request.user.partition("Objective Context")[2].partition("Original Sources")[0]
        assert FACTS in field and "Ada" in field and day in field
    assert FACTS in team.host_requests[-1].user
    for shown in (thread.shown, record):
        assert all(line in shown for line in [*FACTS.splitlines(), f"Standing context from Ada, {day}"])
    assert not team.bob.pings

    await save(team, admin, {"standing_context": "We are six now."})
    assert (await team.stored(thread)).standing_context.text == FACTS


async def test_standing_context_is_private_material_to_a_search_seat(team, admin):
    await team.start(channels={"eng": {"search_approved": True}})
    await save(team, admin, {"standing_context": FACTS})
    await team.ann.click(await opened(team, team.ann, ""), "More")
    await team.until(lambda: "Five engineers" in team.ann.modal.shown)
    await team.ann.submit({"question": QUESTION, "search": ["Gemini"], "standing_context": ["yes"]})

    thread = await team.next_thread(number=1)
    assert "standing context" in (await thread.offers("Allow search")).shown
    assert not team.providers.requests
    await thread.press("Disable seat")
    await thread.offers("Synthesize")
    assert sorted(each.model for each in team.seat_requests if FACTS in each.user) == [
        "claude-seat",
        "gpt-seat",
    ]


@pytest.mark.parametrize(("number", "day"), [(2, "2026-12-25"), (3, "2027-01-02")])
async def test_stored_settings_open_and_follow_their_channel_to_a_new_id(team, number, day):
    await team.start()
    store = team.engine.store
    fields = json.loads((FIXTURES / f"format-{number}/channel_settings.json").read_text())
    await store.redis.hset(store.keys.channel_settings("G0OLD"), mapping=fields)
    event = {"type": "channel_id_changed", "old_channel_id": "G0OLD", "new_channel_id": team.channel.id}
    await team.slack.link.send_event(event)
    await eventually(lambda: store.redis.exists(store.keys.channel_settings(team.channel.id)))

    shown = (await opened(team, team.bob)).shown
    for words in ("@Claude and @Gemini", "gemini-seat", "German", f"from Ada, {day}", "Five engineers"):
        assert words in shown

    newer = json.dumps({"format": FORMAT + 1})
    await store.redis.hset(store.keys.channel_settings(team.channel.id), "settings", newer)
    assert "settings were stored by a newer version" in (await opened(team, team.bob)).shown


LEGAL = {"allowed_seats": ["Claude", "Gemini"]}


@pytest.mark.parametrize("new_name", ["counsel", "open"])
async def test_a_rule_follows_its_channel_through_a_rename_and_a_restart(team, new_name):
    legal = team.slack.add_channel("legal", members=[team.ann])
    rules = {"#Legal": LEGAL, "open": {"search_approved": True}}
    await team.start(channels=rules)
    await team.stop()
    legal.name = new_name
    await team.start(channels=rules)

    thread = await team.ask(f"--auto {QUESTION}", channel=legal)
    await thread.concluded()
    assert {request.model for request in team.providers.requests} == {"claude-seat", "gemini-seat"}

    link = team.slack.permalink(await team.ann.say(legal, "We will be sued."))
    await (await team.ask(f"Why? {link}")).offers("Continue")
    assert not any("sued" in request.user for request in team.providers.requests)


async def test_a_rule_follows_a_channel_that_was_made_later_and_then_gets_a_new_name_and_id(team):
    await team.start(channels={"legal": LEGAL})
    legal = team.slack.add_channel("legal", private=True, members=[team.ann], bot=True)
    await (await team.ask(channel=legal)).offers("Synthesize")
    legal.name = "counsel"
    await team.slack.change_channel_id(legal)
    await eventually(lambda: team.engine.channel_settings.aliases(legal.id))

    await (await team.ask(channel=legal)).offers("Synthesize")

    assert {request.model for request in team.providers.requests} == {"claude-seat", "gemini-seat"}


async def test_a_rule_under_an_id_follows_its_channel_to_a_new_id(team):
    await team.start(channels={team.channel.id: LEGAL})
    await team.slack.change_channel_id(team.channel)
    await eventually(lambda: team.engine.channel_settings.aliases(team.channel.id))

    await (await team.ask()).offers("Synthesize")

    assert {request.model for request in team.providers.requests} == {"claude-seat", "gemini-seat"}


async def test_serve_names_a_rule_that_matches_no_channel(team):
    with capture_logs() as logs:
        await team.start(channels={"eng": LEGAL, "legal": LEGAL})
        (problem,) = await team.until(lambda: [each["problem"] for each in logs if each["event"] == "config"])

    assert problem.startswith("[channels.legal] matches no channel")
