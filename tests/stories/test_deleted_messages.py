"""Someone deletes the channel message in Slack, or presses Delete."""

import json

from bot.slack.listeners import actions
from tests.stories.test_home import home, press, search
from tests.support.team import QUESTION, Thread


async def direct_message(team, holding):
    channels = team.slack.workspace.channels
    return await team.until(
        lambda: [
            each for dm in channels.values() if dm.is_dm for each in dm.messages if holding in each.shown
        ][-1]
    )


async def without_channel_message(team):
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    await team.until(lambda: "Record" in thread.root.shown)
    controls = await thread.offers("Get record")
    await team.idle()
    team.ann.delete(thread.root)
    return thread, controls


async def test_get_record_posts_nothing_and_the_asker_may_delete_the_rest(team):
    thread, controls = await without_channel_message(team)
    calls = len(team.slack.calls)
    await team.bob.click(controls, "Get record")
    await team.told("It waits for Ann", team.bob)
    asked = await direct_message(team, "delete the rest")
    assert QUESTION not in str([call.args for call in team.slack.calls[calls:]])
    assert not [each for each in team.channel.roots() if not each.deleted]

    assert "Welcome to Roundtable" in (await home(team, team.bob)).shown
    tab = await home(team, team.ann)
    assert "Waiting for you (1)" in tab.shown and QUESTION not in json.dumps(tab.blocks)
    assert "Found (0)" in await search(team, team.ann, "billing")

    await team.ann.click(asked, "Delete")
    await team.told("Deleted: the stored roundtable")
    assert not thread.messages and asked.deleted and QUESTION not in await team.dump()


async def test_home_notices_the_deletion_and_the_asker_may_keep_the_rest(team):
    thread, _controls = await without_channel_message(team)
    await home(team, team.bob)
    asked = await direct_message(team, "delete the rest")
    await team.until(lambda: QUESTION not in team.bob.home.shown)

    await home(team, team.ann)
    assert QUESTION in (await press(team, team.ann, "Keep the rest")).shown
    moved = await team.until(
        lambda: team.channel.messages[-1].ts > thread.root.ts and team.channel.messages[-1]
    )
    await Thread(team, moved).concluded()
    await team.ann.click(asked, "Keep the rest")
    await team.told("already been answered")


async def test_delete_names_the_question_and_reports_only_when_it_is_done(team, monkeypatch):
    monkeypatch.setattr(actions, "ANSWER_WITHIN_S", 0)
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    await thread.press("Delete")
    dialog = team.ann.modal
    assert QUESTION in dialog.shown and not (await team.stored(thread)).deleted

    team.slack.faults.error("chat.delete", "internal_error", times=2)
    await team.ann.click(dialog, "Delete")
    await team.until(lambda: "I will message you once that is done" in dialog.shown)
    await direct_message(team, "Deleted: the stored roundtable")
    assert not team.channel.messages and not await team.engine.store.ids()


async def test_delete_claims_no_success_if_messages_remain(team):
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    controls = await thread.offers("Delete")
    team.slack.archive(team.channel)
    await home(team, team.ann)
    shown = (await press(team, team.ann, "Delete")).shown
    assert "would not let me remove all" in shown and "Deleted:" not in shown and not controls.deleted
