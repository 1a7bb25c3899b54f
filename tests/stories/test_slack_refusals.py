"""What real Slack refuses, delays or drops, and how a thread still comes out whole."""

import pytest

from bot.slack.delivery import receipts, thread_sync
from tests.faults.promise import at_rest, kept, key_of, prepare
from tests.faults.scenario import AUTO
from tests.faults.slack_faults import direct_messages, posting
from tests.support.models import VIEWS, is_confirmation
from tests.support.team import QUESTION


@pytest.fixture(autouse=True)
def long_answers(team):
    prepare(team)


def holding(text):
    return lambda args: text in str(args.get("blocks"))


def standing_files(team):
    return [file for file in team.slack.workspace.files.values() if file.state == "complete"]


async def delete(team, thread):
    await thread.delete()
    await team.forgotten()


async def test_messages_that_slack_will_not_delete_are_blanked(team):
    team.slack.faults.keep_custom_names = True
    thread = await team.ask()
    await thread.press("Synthesize")
    await kept(team)
    await delete(team, thread)
    assert thread.root.deleted and {each.shown for each in thread.messages} == {"Removed."}
    assert {each.text for each in thread.messages} == {"Removed."} and not direct_messages(team)


@pytest.mark.parametrize("code", ["file_deleting_disabled", "delete_not_allowed"])
async def test_a_file_that_cannot_be_deleted_does_not_keep_the_messages(team, code):
    thread = await team.ask(AUTO)
    await thread.concluded()
    team.slack.faults.error("files.delete", code)
    await delete(team, thread)
    assert not team.channel.roots()
    assert "does not let me delete it" in direct_messages(team)[0].shown


@pytest.mark.parametrize("code", ["invalid_attachments", "a_code_that_nobody_has_seen"])
async def test_an_answer_that_slack_refuses_in_every_form_does_not_stop_the_thread(team, code):
    team.slack.faults.error("chat.postMessage", code, 99, when=holding(VIEWS["gpt-seat"][:25]))
    gpt = team.hold("gpt-seat")
    thread = await team.ask()
    gpt.set()
    await thread.offers("Synthesize")
    assert "would not show this message" in thread.by("GPT")[0].shown
    assert thread.by("Gemini") and not direct_messages(team)


async def test_an_answer_that_always_gets_an_internal_error_is_posted_in_a_plainer_form(team):
    def as_markdown(args):
        return (
            holding(VIEWS["gpt-seat"][:25])(args)
            and holding("'markdown'")(args)
            and not holding("synthesis")(args)
        )

    team.slack.faults.error("chat.postMessage", "internal_error", 99, when=as_markdown)
    team.slack.faults.error("chat.update", "internal_error", 99, when=as_markdown)
    await team.ask(AUTO)
    await kept(team)


async def test_an_outage_leaves_no_plainer_form_behind(team):
    team.slack.faults.server_error("chat.postMessage", 3, when=posting("controls"))
    thread = await team.ask()
    await team.until(lambda: "Synthesize" in thread.messages[-1].buttons and thread.messages[-1].edited_at)
    assert "would not show" not in thread.shown


async def test_a_channel_that_bars_file_links_gets_the_rest_of_the_message(team):
    team.channel.bars_file_links = True
    canvas = f"{team.slack.workspace.team_url}docs/T0STANDIN/F0CANVAS1"
    respond = team.providers.respond
    team.providers.respond = lambda request: (
        f"{VIEWS['gpt-seat']} See [the plan]({canvas})."
        if request.model == "gpt-seat" and not is_confirmation(request)
        else respond(request)
    )
    await team.ask(AUTO)
    thread = await kept(team)
    assert "the plan [a link that this channel does not allow]" in thread.by("GPT")[0].shown
    record = next(each for each in thread.messages if each.files)
    assert team.slack.permalink(record).replace("&", "&amp;") in str(thread.root.blocks)
    assert not direct_messages(team)


async def test_the_controls_end_up_below_a_record_that_is_shared_late(team, monkeypatch):
    monkeypatch.setattr(thread_sync, "RECORD_WAIT_S", 0)
    team.slack.faults.share_delay_s = 3
    await team.ask(AUTO)
    thread = await kept(team)
    assert thread.messages[-2].files and len(standing_files(team)) == 1


async def test_a_record_that_is_never_shared_is_uploaded_again_and_the_old_one_stays_until_then(
    team, monkeypatch
):
    monkeypatch.setattr(thread_sync, "RECORD_WAIT_S", 0)
    thread = await team.ask()
    await thread.press("Get record")
    old = await thread.record()
    team.slack.faults.lost_shares = 99
    await thread.press("Synthesize")
    await team.until(lambda: thread.syntheses and not thread.confirming)
    await thread.offers("Delete")
    assert [file.text for file in thread.files] == [old]

    team.slack.faults.lost_shares = 0
    await kept(team)
    assert standing_files(team) == thread.files


@pytest.mark.parametrize(
    ("method", "code"),
    [
        ("chat.postMessage", "rate_limited"),
        ("chat.postMessage", "ratelimited"),
        ("chat.postMessage", "team_added_to_org"),
        ("chat.postMessage", "org_login_required"),
        ("chat.update", "update_failed"),
        ("chat.update", "external_channel_migrating"),
    ],
)
async def test_a_passing_error_alarms_nobody_and_is_not_blamed_on_the_message(team, method, code):
    sent = []
    team.slack.faults.delay(method, 0, when=sent.append)  # It only watches, since `append` returns None.
    team.slack.faults.error(method, code, times=2)
    await team.ask(AUTO)
    await kept(team)
    assert not direct_messages(team)
    assert len(sent) > 2 and "would not show" not in str(sent)


async def test_an_edit_in_an_archived_channel_is_explained_in_words(team):
    thread = await team.ask(AUTO)
    await thread.concluded()
    await at_rest(team)
    team.slack.archive(team.channel)
    store, table = team.engine.store, await team.stored(thread)
    stale = receipts.Receipt(done=True, ts=[thread.root.ts], starts=[0], digests=["stale"])
    await store.redis.hset(store.keys.receipts(table.id), "root", stale.encode())
    await team.engine.wake(table.id)
    note = await team.until(lambda: direct_messages(team)[0])
    assert "it is archived" in note.shown and QUESTION in note.shown


async def test_short_and_empty_pages_hide_no_message(team):
    team.slack.faults.short_pages = True
    team.slack.faults.lose_response("chat.postMessage", when=posting("synthesis"))
    thread = await team.ask()
    controls = await thread.offers("Synthesize")
    await team.bob.say(team.channel, "Republishing takes 9 hours.", thread.root.ts)
    await team.ann.click(controls, "Synthesize")
    await kept(team)
    assert "Republishing takes 9 hours." in await thread.record()
    assert sum(key_of(each).startswith("synthesis") for each in thread.messages) == 1
