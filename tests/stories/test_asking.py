"""What people type, and what they are told when it cannot be used."""

import pytest

from bot.core.errors import SetupError
from tests.support.models import parts
from tests.support.team import QUESTION


@pytest.mark.parametrize(
    "question",
    [
        "Is a < b && c > d safe? What about &amp; itself?",
        "Should we ban `git push --force`",
        "Should we ban git push --force",
        "First line\n\n```\nif a < b:\n    go()\n```\nlast line 🎉",
        "我们应该把计费迁移到 Postgres 吗？",
        "هل يجب أن ننقل الفوترة إلى Postgres؟",
        "Does @Bob own this, or #eng? Ask <!channel> and <@U123>.",
        "Why? " * 2399 + "Well?",
    ],
    ids=range(8),
)
async def test_the_question_reaches_the_seats_as_typed_and_pings_nobody(team, question):
    thread = await team.ask(f"--lang=English --auto {question}")
    await thread.concluded()

    asked = {parts(request.user)["User Question"] for request in team.seat_requests}
    assert {text.replace("@bob", "@Bob") for text in asked} == {question}
    assert not team.bob.pings and not team.channel.pings
    assert not any(message.may_unfurl for message in [thread.root, *thread.messages])


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("x" * 12_001, "12,000"),
        (
            f"--seats Claude,Llama {QUESTION}",
            "no seat called Llama. The seats here are @Claude, @GPT and @Gemini",
        ),
        (f"--seats Claude {QUESTION}", "needs two model families"),
        (f"--atuo {QUESTION}", "--auto"),
        (f"--participants 6 {QUESTION}", "Usage"),
        ("--roles", "Usage"),
        (f"--seats Claude,GPT --search Gemini {QUESTION}", "not among"),
    ],
    ids=range(7),
)
async def test_bad_input_gets_its_cause_and_its_text_back(team, typed, cause):
    await team.start()
    await team.ann.command(team.channel, typed)

    await team.told(cause)

    def given_back():
        return "".join(
            note.shown.partition("what you wrote:\n")[2] or note.shown for note in team.ann.ephemerals
        )

    await team.until(lambda: len(given_back()) >= len(typed))  # A long text comes in several notes.
    assert given_back() == typed
    assert not team.channel.messages and not team.providers.requests


async def test_two_models_of_one_family_count_once(team):
    await team.start(seats=[team.seat("GPT"), {"label": "Mini", **team.model("Host")}])
    await team.ann.command(team.channel, QUESTION)
    assert "--roles" in (await team.told("has only GPT")).shown


async def test_with_no_seats_the_asker_learns_how_to_add_one(team):
    await team.start(seats=[], host=None)
    await team.ann.command(team.channel, QUESTION)
    assert QUESTION in (await team.told("OPENROUTER_API_KEY")).shown


async def test_the_bot_joins_a_public_channel(team):
    channel = team.slack.add_channel("design", members=[team.ann])
    thread = await team.ask(f"{QUESTION} --auto", channel=channel)
    assert "## Host Synthesis" in await thread.concluded()


async def test_a_private_channel_needs_an_invitation_and_costs_nothing(team):
    channel = team.slack.add_channel("board", private=True, members=[team.ann])
    await team.start()
    await team.ann.command(channel, QUESTION)

    assert QUESTION in (await team.told("/invite")).shown
    assert not team.providers.requests

    team.ann.invite_bot(channel)
    await (await team.ask(channel=channel)).offers("Synthesize")


async def test_help_and_seats_are_subcommands_only_as_the_whole_text(team):
    await team.start(
        seats=[team.seat("Claude"), team.seat("GPT"), team.seat("Gemini", api_key_env="UNSET_KEY")]
    )
    await team.ann.command(team.channel, "help")
    await team.told("--sealed")
    await team.ann.command(team.channel, "Seats")
    await team.told("UNSET_KEY is not set")

    thread = await team.ask("help me choose a database")
    assert "help me choose" in thread.root.shown


async def test_an_empty_command_opens_a_form(team):
    await team.start()
    await team.ann.command(team.channel, "")
    await team.ann.submit({"question": QUESTION, "context": "We have 40 GB.", "seats": ["Claude"]})
    assert "needs two model families" in team.ann.modal.shown

    await team.ann.submit(
        {"seats": ["Claude", "Gemini"], "host": "Gemini", "language": "Italian", "switches": ["auto"]}
    )
    record = await (await team.next_thread()).concluded()

    for request in team.seat_requests:
        packet = parts(request.user)
        assert packet["Objective Context"] == "From Ann:\nWe have 40 GB."
        assert "Write in Italian." in packet["Operational Constraints"]
    assert [request.model for request in team.host_requests] == ["gemini-seat"]
    assert "the Host shares a family with @Gemini" in record


async def test_a_missing_token_is_named(team):
    team.slack.bot_token = ""
    with pytest.raises(SetupError, match="SLACK_BOT_TOKEN is not set"):
        await team.start()


async def test_a_wrong_token_is_named_but_not_shown(team):
    team.slack.app_token = "xapp-not-the-one"
    with pytest.raises(SetupError, match=r"refused SLACK_APP_TOKEN \(invalid_auth\)") as error:
        await team.start()
    assert "not-the-one" not in str(error.value)


@pytest.mark.parametrize("opens_more", [False, True])
async def test_the_form_is_short_and_more_keeps_what_was_entered(team, opens_more):
    await team.start()
    await team.ann.command(team.channel)
    form = await team.until(lambda: team.ann.modal)
    assert form.fields == ["Question", "Files", "Options"]
    team.ann.fill(form, {"question": QUESTION, "files": [("plan.txt", b"We start in May.")]})
    if opens_more:
        await team.ann.click(form, "More")
        await team.until(lambda: "Seats" in form.fields and not form.buttons)
    await team.ann.submit()

    await (await team.next_thread()).offers("Synthesize")
    assert len(team.seat_requests) == 3
    assert all(QUESTION in each.user and "We start in May." in each.user for each in team.seat_requests)
