"""What the team is told that a roundtable costs, and what its rounds save."""

import re
from pathlib import Path

import pytest

from benchmarks import costs
from tests.support.hosts import AUTO
from tests.support.providers import Reply


async def test_the_packet_is_cached_from_round_2_on(team):
    await team.start(seats=[team.seat("Claude"), team.seat("GPT")])
    thread = await team.ask(
        "Should we move billing? " + "It takes 900 writes a second. " * 100 + "Пора? " * 100
    )
    for number in (2, 3):
        await thread.offers("Synthesize")
        await thread.fill("Response round", {})
        await thread.shows(f"Round {number} is in")

    first, second, third = (each for each in team.seat_requests if each.model == "claude-seat")
    assert (first.cache_written_tokens, second.cached_tokens) == (0, 0)
    assert third.cached_tokens == second.cache_written_tokens > 0


async def test_a_cost_that_holds_a_guess_says_so(team):
    prices = {"input": 0, "output": 100}
    await team.start(seats=[team.seat("Claude", prices=prices), team.seat("GPT", prices=prices)])
    team.providers.script("claude-seat", Reply(fault="hang_up"))

    thread = await team.ask()

    await thread.shows("about $0.20")
    await thread.offers("Synthesize")
    assert thread.shown.count("about $") == 1


async def test_the_channel_message_states_the_cost_once_the_seats_have_confirmed(team):
    prices = {"input": 100, "output": 100}
    await team.start(seats=[team.seat("Claude", prices=prices), team.seat("GPT", prices=prices)])
    thread = await team.ask(AUTO)
    await thread.concluded()
    await team.until(lambda: "$" in thread.root.shown)

    edits = [each.args.get("text", "") for each in team.slack.calls if each.args.get("ts") == thread.root.ts]
    assert len({cost for text in edits for cost in re.findall(r"\$[\d.]+", text)}) == 1


def test_the_manual_states_the_costs_that_the_list_prices_give():
    assert "\n".join(costs.rows()) in (Path(__file__).parents[2] / "docs/models.md").read_text()


async def test_the_records_rows_add_up_with_a_lost_call_and_say_which_hold_a_guess(team):
    prices = {"input": 10, "output": 10}
    seats = [team.seat(label, prices=prices) for label in ("Claude", "GPT")]
    await team.start(seats=seats, host=team.model("Host") | {"prices": prices})
    team.providers.script("claude-seat", *[Reply(fault="hang_up")] * 3)
    thread = await team.ask()
    await thread.press("Retry")
    await thread.press("Synthesize")

    status = (await thread.concluded()).partition("## Seat Status")[2].partition("## Transcript")[0]
    costs = re.findall(r"^(?:\| )?(@\w+|Host|Total).*?(about )?\\?\$([\d.]+)", status, re.MULTILINE)
    assert [(name, bool(about)) for name, about, _usd in costs] == [
        ("@Claude", True),
        ("@GPT", False),
        ("Host", False),
        ("Total", True),
    ]
    *rows, total = (float(usd) for _name, _about, usd in costs)
    assert sum(rows) == pytest.approx(total, abs=0.002)
    await team.until(lambda: "about $" in thread.root.shown)
