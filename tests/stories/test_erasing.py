"""What is deleted also leaves the DMs that the bot sent, Redis's files and the caches of every process."""

import contextlib

import pytest

from bot.engine import runtime
from bot.store import server
from bot.store.search_entries import _analysed
from bot.table.actions import DELETE
from bot.text import cache
from tests.faults.slack_faults import direct_messages
from tests.support.hosts import ask_about
from tests.support.providers import Reply

WORD = "Zanzibar"


def files_holding(folder, word):
    """Redis compresses long values in a rewritten file, unless it is told not to."""
    found = []
    for path in folder.rglob("*.*"):
        with contextlib.suppress(OSError):  # It is a socket, or Redis has just removed it.
            if word.lower().encode() in path.read_bytes().lower():
                found.append(path.name)
    return found


async def delete_a_roundtable(team):
    """Its words are also in a mention that waits for a choice."""
    await team.start()
    await team.engine.store.redis.config_set("rdbcompression", "no")
    thread = await team.ask(f"Should we open an office in {WORD}? --auto")
    await thread.concluded()
    await team.ann.say(team.channel, f"@Roundtable is {WORD} too far?", thread.root.ts)
    await team.told("too far")
    assert files_holding(team.data_dir.parent, WORD)
    await thread.delete()
    await team.forgotten()


@pytest.mark.parametrize("private", [True, False])
async def test_a_clean_stop_leaves_no_copy_in_the_files_of_redis(team, private):
    if private:
        team.redis_url = None
    await delete_a_roundtable(team)

    await team.stop()

    assert files_holding(team.data_dir.parent, WORD) == []


async def test_the_files_and_caches_are_cleared_while_the_app_runs(team, monkeypatch):
    monkeypatch.setattr(server, "REWRITE_INTERVAL_S", 0.2)
    monkeypatch.setattr(runtime, "TEXTS_CACHED_S", 0.2)
    team.redis_url = None
    await delete_a_roundtable(team)

    def is_cached():
        return cache._SHARED or _analysed.cache_info().currsize

    await team.until(lambda: not files_holding(team.data_dir, WORD) and not is_cached())


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        (f"--seats Nobody Should we open in {WORD}?", "Here is what you wrote"),
        (f"--seats Claude and {WORD} should we?", "Nothing was posted"),
    ],
    ids=["refused", "held until it expires"],
)
async def test_a_command_that_starts_nothing_leaves_the_files_of_redis_too(team, typed, answer):
    await team.start()
    await team.engine.store.redis.config_set("rdbcompression", "no")
    await team.ann.command(team.channel, typed)
    await team.told(answer)
    await team.idle()
    assert files_holding(team.data_dir.parent, WORD)
    if answer == "Nothing was posted":
        await team.stop()  # This rewrites the files, with the held question still in them.
        await team.start()
        await team.clock.move(hours=2)

    await team.stop()

    assert files_holding(team.data_dir.parent, WORD) == []


async def delete(team, thread):
    table = await team.stored(thread)
    await team.engine.perform(table.id, DELETE, table.asker)
    await team.forgotten()


async def test_a_long_prompt_that_went_out_as_a_file_in_a_dm_is_deleted_too(team):
    team.providers.script("gpt-seat", Reply(status=401))
    thread = await ask_about(team, {"plan.md": f"We open in {WORD}. " * 2000}, switches=[])
    await thread.press("Paste answer")
    file = await team.until(lambda: direct_messages(team)[-1].files[0])
    assert WORD in file.text

    await delete(team, thread)

    assert not direct_messages(team) and file.state == "deleted"


async def test_the_question_that_was_given_back_in_a_dm_goes_even_if_the_thread_cannot(team):
    gemini = team.hold("gemini-seat")
    thread = await team.ask(f"Should we open an office in {WORD}? --auto")
    team.slack.archive(team.channel)
    gemini.set()
    await team.until(lambda: WORD in direct_messages(team)[0].shown)

    await delete(team, thread)

    (note,) = direct_messages(team)
    assert "some of what I posted" in note.shown and WORD not in note.shown
