import pytest

from tests.support.models import MODELS, VIEWS
from tests.support.team import QUESTION

WRONG, RIGHT = "Verdict: Here is my shopping list.", "Verdict: Rent a database."


@pytest.fixture
async def thread(team):
    await team.start(seats=[team.seat("Claude"), {"label": "Grok", "route": "paste"}])
    thread = await team.ask(f"--seats claude,grok {QUESTION}")
    await thread.shows(VIEWS["claude-seat"])
    await thread.fill("Paste answer", {"answer": WRONG})
    await thread.shows("The answers are in")
    return thread


async def test_a_replaced_paste_leaves_no_trace_even_in_a_prepared_synthesis(team, thread):
    await team.until(lambda: team.host_requests)

    await thread.fill("Replace answer", {"answer": RIGHT})
    await thread.shows("Ann replaced the pasted answer of @Grok.")
    await thread.press("Synthesize")
    record = await thread.concluded()

    [answer] = [each for each in thread.messages if "pasted by Ann" in each.shown]
    assert RIGHT in answer.shown and record.count(f"> {RIGHT}") == 1
    assert "shopping" not in record + thread.shown + thread.root.shown
    assert "Rent a database" in team.host_requests[-1].user
    assert "Replace answer" not in thread.messages[-1].buttons


async def test_a_synthesis_under_way_starts_again_from_the_new_paste(team):
    await team.start(seats=[team.seat("Claude"), {"label": "Grok", "route": "paste"}])
    host = team.hold(MODELS["Host"])
    thread = await team.ask(f"--auto --seats claude,grok {QUESTION}")
    await thread.fill("Paste answer", {"answer": WRONG})
    await team.until(lambda: team.host_requests)

    await thread.fill("Replace answer", {"answer": RIGHT})
    await team.until(lambda: "Rent a database" in team.host_requests[-1].user)
    host.set()

    assert "shopping" not in await thread.concluded() + await team.dump()
    assert len(thread.syntheses) == 1


async def test_only_whoever_pasted_can_replace_it(team, thread):
    await thread.press("Replace answer", team.bob)

    assert await team.told("Only Ann, who pasted it", team.bob)


async def test_a_paste_that_a_round_has_read_stays(team, thread):
    await thread.press("Replace answer")
    await thread.fill("Response round", {}, team.bob)
    await thread.shows("Round 2")

    await team.ann.submit({"answer": RIGHT})

    assert "can no longer be replaced" in team.ann.modal.shown
    assert WRONG in thread.by("Grok")[0].shown
