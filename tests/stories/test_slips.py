"""No command starts a public, paid roundtable on something that its author did not mean."""

import unicodedata
from unittest.mock import AsyncMock

import pytest
from redis.exceptions import RedisError

from bot.store.channel_settings import ChannelSettingsStore
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable
from tests.support.team import QUESTION


async def test_a_likely_command_gets_a_private_hint_and_can_be_asked_anyway(team):
    await team.start()
    await team.ann.command(team.channel, "add seat Grok")
    hint = await team.told("is not a command")
    assert not await team.engine.store.ids()

    stale = hint.copy()
    await team.ann.click(hint, "Ask anyway")
    await team.ann.click(stale, "Ask anyway")
    thread = await team.next_thread()
    await thread.offers("Synthesize")
    assert (await team.stored(thread)).question == "add seat Grok"
    assert len(await team.engine.store.ids()) == 1


async def test_a_forgotten_language_does_not_take_the_questions_first_word(team):
    await team.start()
    await team.ann.command(team.channel, "--lang Should we migrate?")
    await team.ann.click(await team.told("--lang needs a language"), "Ask anyway")
    table = await team.stored(await team.next_thread())
    assert (table.question, table.language) == ("Should we migrate?", None)


async def test_the_options_that_the_command_took_are_stored(team):
    thread = await team.ask("--seats Claude, GPT and Gemini --lang Brazilian Portuguese Vale a pena? --auto")
    table = await team.stored(thread)
    assert table.question == "Vale a pena?"
    assert str(table.command_flags) == '--seats Claude,GPT,Gemini --auto --lang "Brazilian Portuguese"'


async def test_a_held_question_shows_in_neither_the_options_nor_the_file_name(team):
    secret = "ghp_" + "a1b2c3d4e5" * 3 + "f6g7h8"
    await team.start()
    await team.ann.command(team.channel, f"--lang {secret} {secret}?")
    await team.told("seems to hold")
    [table_id] = await team.engine.store.ids()
    assert "a1b2c3" not in PublicRoundtable.of(await team.engine.get(table_id)).model_dump_json()


async def test_a_mention_outside_a_thread_says_that_the_bot_sees_only_threads(team):
    await team.start()
    await team.ann.say(team.channel, "@Roundtable what do you make of the discussion above?")
    hint = await team.told("I see only threads")
    assert not await team.engine.store.ids()
    await team.ann.click(hint, "Ask anyway")
    await team.next_thread()

    await team.bob.say(team.channel, "@Roundtable is a latency above 200 ms acceptable?")
    assert "Ask anyway" not in (await team.told("The seats get your question alone", team.bob)).shown
    assert len(await team.engine.store.ids()) == 2


async def test_a_link_in_the_context_is_read_or_listed_as_not_read(team):
    await team.start()
    await team.ann.command(team.channel, "")
    assert "over 3,000 characters" in team.ann.modal.shown
    await team.ann.submit({"question": QUESTION, "context": "The plan:\n\n    http://127.0.0.1:9/plan"})
    assert "127.0.0.1:9/plan" in (await (await team.next_thread()).shows("not used")).shown


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ({"seats": ["Claude"]}, "Choose a panel under Roles"),
        ({"seats": ["Claude", "GPT"], "search": ["Gemini"]}, "under Web search, but not under Seats"),
        ({"question": "\u200b \u3000"}, "holds only spaces"),
        ({"context": " \n"}, "holds only spaces"),
    ],
)
async def test_the_forms_errors_speak_of_its_own_fields(team, values, problem):
    await team.start()
    await team.ann.command(team.channel, "")
    await team.ann.submit({"question": QUESTION} | values)
    await team.until(lambda: problem in team.ann.modal.shown)
    assert "--" not in team.ann.modal.shown


async def test_a_label_and_a_question_may_be_in_any_script(team):
    zoe = unicodedata.normalize("NFD", "Zoë")
    seats = [team.seat("Claude") | {"label": zoe}, team.seat("GPT") | {"label": "हिन्दी"}, team.seat("Gemini")]
    await team.start(seats=seats)
    thread = await team.ask(f"--lang English --auto --seats {zoe} and हिन्दी 我们该迁移吗？")
    record = await thread.concluded()
    assert "### @Zoë Round 1" in record
    assert "(#हिन्दी-round-1)" in record
    table = await team.stored(thread)
    assert table.record_name.endswith("-wo-men-gai-qian-yi-ma.md")

    stored_earlier = Roundtable.model_validate(table.model_dump(exclude={"stored_slug"}))
    assert stored_earlier.record_name.endswith("-roundtable.md")


@pytest.mark.parametrize("start", ["@Roundtable ", ""], ids=["mention", "command"])
async def test_a_refused_question_is_given_back_with_names_and_not_ids(team, start):
    await team.start()
    team.slack.add_user_group("devs")
    typed = f"{start}--seats Nobody Should @devs move #eng?"
    await (team.ann.say if start else team.ann.command)(team.channel, typed)
    assert (await team.told("Here is what you wrote")).shown.endswith(f"\n{typed}")


async def test_a_question_is_given_back_even_if_its_names_need_the_failed_storage(team, monkeypatch):
    await team.start(channels={"eng": {"allowed_seats": ["Claude", "GPT"]}})
    monkeypatch.setattr(ChannelSettingsStore, "aliases", AsyncMock(side_effect=RedisError))
    await team.ann.command(team.channel, "Should we close #eng?")
    assert "Should we close #" in (await team.told("can't reach its storage")).shown


async def test_a_short_storage_fault_never_puts_ids_into_a_question(team, monkeypatch):
    await team.start(channels={"eng": {"allowed_seats": ["Claude", "GPT"]}})
    sales, aliases = team.slack.add_channel("sales"), ChannelSettingsStore.aliases

    async def failing_for_sales(store, channel_id):
        if channel_id == sales.id:
            raise RedisError
        return await aliases(store, channel_id)

    monkeypatch.setattr(ChannelSettingsStore, "aliases", failing_for_sales)
    await team.ann.command(team.channel, "Should @Bob close #sales?")
    await team.until(lambda: team.channel.messages or team.ann.ephemerals)
    assert [each.shown for each in team.channel.messages] == []
    assert "Here is what you wrote" in (await team.told("can't reach its storage")).shown
