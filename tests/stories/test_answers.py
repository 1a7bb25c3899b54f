"""Answers as models really write them, and seats that fail."""

import re

import pytest

from tests.support.models import VIEWS
from tests.support.providers import Reply
from tests.support.team import QUESTION

PASTE_SEAT = {"label": "Grok", "route": "paste"}


@pytest.mark.parametrize(
    "answer",
    [
        " ".join(f"word{number}." for number in range(4200)),
        "\n\n".join(f"## Part {number}\n\nword{number}." for number in range(60)),
        "```python\n" + "\n".join(f"word{number} = a < b and '<@U123>'" for number in range(900)) + "\n```",
        "| a | b |\n|---|---|\n| word1 | |",
        " ".join(f"Переходите word{number} сейчас." for number in range(1400)),
        "<!channel> <!here> @here <@{bob}> word1 [https://bank.example](https://evil.example)",
    ],
    ids=["long", "headings", "code", "table", "cyrillic", "pings"],
)
async def test_an_answer_arrives_whole_and_in_one_run(team, answer):
    answer = answer.replace("{bob}", team.bob.id)
    team.providers.script("claude-seat", answer)
    thread = await team.ask(f"--auto {QUESTION}")
    record = await thread.concluded()

    pieces = thread.by("Claude")
    words = re.findall(r"word\d+", answer)
    assert re.findall(r"word\d+", "\n".join(piece.shown for piece in pieces)) == words
    assert thread.messages[thread.messages.index(pieces[0]) :][: len(pieces)] == pieces
    assert all("@Claude" in piece.shown for piece in pieces)
    assert (
        re.findall(r"word\d+", record.partition("## Transcript")[2].partition("## Host Synthesis")[0])
        == words
    )
    assert not team.bob.pings and not team.channel.pings


async def test_hidden_reasoning_reaches_nothing(team):
    team.providers.script("claude-seat", "<think>secretly unsure</think>Yes, move it now.")
    team.providers.script("gpt-seat", Reply("No, stay where you are.", reasoning="secretly unsure"))
    thread = await team.ask(f"--auto {QUESTION}")
    record = await thread.concluded()

    stored = await team.engine.store.redis.hgetall(
        team.engine.store.keys.table((await team.stored(thread)).id)
    )
    assert "secretly" not in f"{thread.shown} {record} {stored} {team.host_requests}"


async def test_an_answer_that_hit_its_limit_is_kept_and_marked(team):
    team.providers.script("gpt-seat", Reply("Stay on Mongo, because", finish="length"))
    thread = await team.ask()
    assert "cut short" in (await thread.shows("Stay on Mongo, because")).shown


async def test_a_failed_seat_is_explained_and_retried(team):
    team.providers.script("gpt-seat", Reply(status=401))
    thread = await team.ask()
    controls = await thread.offers("Continue")
    assert "bad key" in controls.shown
    assert {"Retry", "Paste answer"} <= set(controls.buttons)

    await thread.press("Retry", team.bob)
    await thread.offers("Synthesize")
    assert "Bob retried @GPT (bad key)" in thread.shown
    assert sorted(request.model for request in team.seat_requests) == [
        "claude-seat",
        "gemini-seat",
        "gpt-seat",
        "gpt-seat",
    ]


async def test_a_missing_seat_is_named_first_in_the_synthesis(team):
    team.providers.script("gpt-seat", Reply(status=402))
    thread = await team.ask(f"--auto {QUESTION}")
    record = await thread.concluded()

    assert (
        thread.syntheses[0].shown.partition("for @Ann\n")[2].splitlines()[0]
        == "- ⚠️ Missing seats: @GPT (no credit)."
    )
    assert re.search(r"\| @GPT \| api \| openai/gpt-seat \| failed \|", record)


async def test_with_one_family_left_there_is_no_synthesis_but_a_record(team):
    team.providers.script("gpt-seat", Reply(status=404))
    team.providers.script("gemini-seat", "<think>only thoughts")
    thread = await team.ask(f"--auto {QUESTION}")

    assert VIEWS["claude-seat"] in await thread.record(holding="Only one model family")
    controls = await thread.offers("Retry")
    assert "unknown model" in controls.shown and "empty answer" in controls.shown
    assert "Continue" not in controls.buttons and not team.host_requests

    await thread.press("Retry")
    await thread.concluded()


async def test_the_team_goes_on_without_a_slow_seat_and_its_late_answer_is_ignored(team):
    gemini = team.hold("gemini-seat")
    thread = await team.ask()
    await team.until(
        lambda: thread.by("Claude") and thread.by("GPT") and "Skip slow seats" in thread.root.buttons
    )
    await team.bob.click(thread.root, "Skip slow seats")
    await thread.offers("Synthesize")

    gemini.set()
    await team.until(lambda: all(request.ended for request in team.providers.requests))
    await thread.press("Synthesize")
    record = await thread.concluded()
    assert "Bob continued without @Gemini (skipped)" in thread.shown
    assert VIEWS["gemini-seat"] not in record + thread.shown


async def test_a_paste_seat_gets_its_exact_prompt_and_the_thread_says_who_pasted(team):
    await team.start(seats=[team.seat("Claude"), PASTE_SEAT])
    thread = await team.ask(f"--seats claude,grok {QUESTION}")
    await thread.shows(VIEWS["claude-seat"])
    await thread.press("Paste answer", team.bob)

    api = team.seat_requests[0]
    assert api.system in team.bob.modal.shown
    assert (
        api.user.partition("Your label")[0] + "Your label: @Grok\nSource mode: external"
        in team.bob.modal.shown
    )
    await team.bob.submit()
    assert "empty" in team.bob.modal.shown

    await team.bob.submit(
        {"answer": "<think>hm</think>Neither.", "file": ("rest.txt", "Use SQLite.".encode("utf-16"))}
    )
    await thread.press("Synthesize")
    record = await thread.concluded()
    assert "pasted by Bob" in thread.by("Grok")[0].shown
    assert "> Neither.\n> Use SQLite." in record and "round 1 pasted by Bob" in record


async def test_a_long_prompt_is_handed_over_as_a_file(team):
    team.providers.script("gpt-seat", Reply(status=401))
    await team.start()
    await team.ann.command(team.channel, "")
    await team.ann.submit({"question": QUESTION, "files": [("notes.txt", b"A fact. " * 4000)]})
    thread = await team.next_thread()
    await thread.offers("Continue")
    await thread.press("Paste answer")

    sent = next(request for request in team.seat_requests if request.model == "gpt-seat")
    channels = team.slack.workspace.channels.values()
    file = await team.until(lambda: [each for each in channels if each.is_dm][0].messages[-1].files[0])  # noqa: RUF015
    assert file.text == f"{sent.system}\n\n{sent.user}" and not thread.files


async def test_a_failure_offers_continue_only_once_the_healthy_seats_are_done(team):
    thread = await team.ask()
    await thread.offers("Synthesize")
    gemini = team.hold("gemini-seat")
    team.providers.script("gpt-seat", Reply(status=401))
    await thread.fill("Response round")
    assert "Continue" not in (await thread.offers("Retry")).buttons

    gemini.set()
    await thread.press("Continue")
    await thread.shows("Ann continued without @GPT (bad key).")
