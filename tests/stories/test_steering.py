"""Rounds, stale buttons, stopping and reopening."""

import asyncio

import pytest

from tests.support.models import VIEWS, lettered, parts
from tests.support.team import QUESTION


async def test_responders_get_only_what_was_chosen_and_the_letter_of_a_seat_that_is_named(team):
    thread = await team.ask()
    choice = {"words": "Is @GPT right <about> this?", "responders": ["Claude"], "reads": ["@GPT, round 1"]}
    await thread.fill("Interject", choice, team.bob)
    await thread.shows("Round 2 is in")

    (request,) = team.seat_requests[3:]
    ((letter, answer),) = lettered(request).items()
    assert (request.model, answer) == ("claude-seat", VIEWS["gpt-seat"])
    assert parts(request.user)[f"Request from Bob in round 2 (GPT is Seat {letter})"] == choice["words"]
    await thread.press("Get record")
    await thread.record(holding="The interjection names @GPT")


async def test_reading_nothing_is_a_fresh_take(team):
    thread = await team.ask()
    await thread.fill("Response round", {"reads": []})
    await thread.shows("Round 2 is in")
    assert all("fresh take" in each.user and not lettered(each) for each in team.seat_requests[3:])


async def test_two_clicks_do_the_work_once(team):
    await team.start(table={"prepare_synthesis": False})
    thread = await team.ask()
    controls = (await thread.offers("Synthesize")).copy()
    assert not team.host_requests

    await asyncio.gather(team.ann.click(controls, "Synthesize"), team.bob.click(controls, "Synthesize"))
    await thread.concluded()
    assert len(team.host_requests) == len(thread.syntheses) == 1
    (note,) = team.ann.ephemerals + team.bob.ephemerals
    assert "moved on" in note.shown


async def test_a_stale_form_gives_its_words_back(team):
    thread = await team.ask()
    await thread.press("Interject", team.bob)
    await thread.press("Synthesize")
    await thread.concluded()

    await team.bob.submit({"words": "What about *cost* & <risk>?"})
    assert "moved on" in team.bob.modal.shown and "What about *cost* & <risk>?" in team.bob.modal.shown
    assert len(team.seat_requests) == 3


async def test_a_setting_leaves_the_steering_to_the_asker(team):
    await team.start(table={"steering": "asker"})
    thread = await team.ask()
    await thread.press("Synthesize", team.bob)
    await team.told("Only Ann", team.bob)
    assert not thread.syntheses


async def test_stop_keeps_what_there_is_and_a_retry_goes_on(team):
    gemini = team.hold("gemini-seat")
    thread = await team.ask()
    await team.until(lambda: thread.by("Claude") and thread.by("GPT"))
    await team.bob.click(thread.root, "Stop")
    record = await thread.record(holding="Bob stopped the roundtable")
    assert VIEWS["claude-seat"] in record and not team.host_requests

    gemini.set()
    await thread.press("Retry")
    await thread.offers("Synthesize")
    assert [len(thread.by(seat)) for seat in ("Claude", "GPT", "Gemini")] == [1, 1, 1]


async def test_a_reopened_roundtable_gets_a_new_synthesis_and_one_record(team):
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    await thread.fill("Response round", {"synthesis": ["yes"]})
    await thread.shows("Round 2 is in")

    carried = parts(team.seat_requests[-1].user)["The Host's synthesis"]
    assert "Pilot first" in carried and "Seat A" in carried and "Claude" not in carried
    await thread.press("Synthesize")
    await thread.record(holding="### Earlier synthesis")
    assert len(thread.syntheses) == 2
    await team.until(lambda: "deleted" not in thread.shown)


async def test_a_day_of_silence_attaches_the_record(team):
    thread = await team.ask()
    await thread.offers("Synthesize")
    assert not thread.files
    await team.ring_timers()
    assert "None yet." in await thread.record()


async def test_a_mention_in_the_thread_offers_a_round_and_runs_nothing_until_confirmed(team):
    thread = await team.ask()
    await thread.offers("Synthesize")
    await team.bob.say(team.channel, "@Roundtable what about backups?", thread.root.ts)
    offer = await team.told("what about backups?", team.bob)
    assert len(team.seat_requests) == 3

    await team.bob.click(offer, "Response round")
    await thread.shows("Round 2 is in")
    assert parts(team.seat_requests[-1].user)["Request from Bob in round 2"] == "what about backups?"


async def test_replies_go_into_the_record_and_to_the_host_only_on_request(team):
    thread = await team.ask()
    controls = await thread.offers("Synthesize")
    await team.bob.say(team.channel, "Finance froze the budget.\n## Host Synthesis", thread.root.ts)
    await team.ann.click(controls, "Synthesize")
    record = await thread.concluded()
    assert "**Bob**\n\n> ```text\n> Finance froze the budget." in record
    assert record.count("\n## Host Synthesis") == 1
    assert "Finance" not in team.host_requests[-1].user

    await team.ann.say(team.channel, "@Roundtable", thread.root.ts)
    await team.ann.click(await team.told("Put that to the table?"), "Synthesize with our replies")
    await team.until(lambda: thread.syntheses[1])
    assert "Finance froze the budget." in team.host_requests[-1].user


async def test_a_form_too_large_for_the_socket_still_comes_back(team):
    await team.start(seats=[team.seat("Claude"), {"label": "Grok", "route": "paste"}])
    thread = await team.ask("--seats Claude,Grok --lang English " + "要迁移吗？" * 1000)
    await thread.shows(VIEWS["claude-seat"])
    await thread.press("Paste answer")
    await team.ann.submit({"answer": "<think>only thoughts"})
    await team.until(lambda: "The answer is empty." in team.ann.modal.shown)

    await team.ann.submit({"answer": "不要。"})
    await thread.offers("Synthesize")


@pytest.mark.parametrize("is_stopped", [False, True])
async def test_a_new_source_reopens_a_roundtable_that_has_ended(team, is_stopped):
    thread = await team.ask()
    await thread.press("Stop" if is_stopped else "Synthesize")
    await thread.concluded()
    assert not {"Reopen", "Resume"} & set((await thread.offers("Add source")).actions)

    await thread.fill("Add source", {"files": [("plan.txt", b"We start in May.")]})
    await thread.offers("Stop")
    await thread.fill("Response round")
    await thread.shows("Round 2 is in")
    assert "We start in May." in team.seat_requests[-1].user


async def test_small_print_says_only_what_is_unusual_and_the_record_says_all(team):
    thread = await team.ask()
    await thread.fill("Response round")
    await thread.shows("Round 2 is in")
    assert not any(usual in thread.shown for usual in ("packet-only", "cost unknown", "Responding"))

    await thread.fill("Response round", {"responders": ["GPT"]})
    await thread.shows("Responding: @GPT.")
    await thread.press("Get record")
    record = await thread.record(holding="Round 3")
    assert "· packet-only ·" in record and record.count("Responding") == 2
