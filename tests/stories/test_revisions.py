"""Check revision in Slack."""

import pytest

from tests.stories.test_outcomes import WORKED
from tests.support.models import parts
from tests.support.providers import Reply
from tests.support.review import FIRST, NO_BACKUP, ROLLBACK, SECOND, review
from tests.support.team import QUESTION

SECRET = "AKIA" + "Q7X2MZP4R8KD3VNB"


def upload(text, name="plan-2.md"):
    return {"file": [(name, text.encode())]}


async def reviewed(team, more=None, **config):
    team.providers.respond = review
    await team.start(**config)
    await team.ann.command(team.channel, "")
    await team.ann.submit({"question": QUESTION, "files": [("plan.md", FIRST.encode())]} | (more or {}))
    return await team.next_thread()


async def test_a_revision_is_one_step_after_a_decision(team):
    thread = await reviewed(team)
    await thread.press("Synthesize")
    await thread.concluded()
    await thread.fill("Record decision", {"what": "Revise the plan."})
    await thread.shows("Revise the plan.")
    assert "Check revision" in (await thread.offers("Check revision")).buttons

    await thread.fill("Check revision", upload(SECOND), person=team.bob)

    result = (await thread.shows("Version 2: 2 fixed, 1 open and 1 new")).shown
    assert f"fixed by “{ROLLBACK}”" in result and f"fixed by removing “{NO_BACKUP}”" in result
    assert (
        "@Gemini: One weekend is too short. → it says fixed, but its quotation is not in the new version"
        in result
    )
    assert "Nobody is named to run it." in result
    assert "replaces plan.md" in (await thread.shows("Bob asked to check a revision")).shown
    given = parts(next(each for each in team.seat_requests[3:] if each.model == "claude-seat").user)
    assert ROLLBACK in given["Original Sources"] and NO_BACKUP not in given["Original Sources"]
    assert given["What changed in plan-2.md"] == f"Removed: {NO_BACKUP}\nAdded: {ROLLBACK}"
    assert given["Your open objections"].endswith("(blocking): There is no way back.")
    assert "\n" not in given["Your open objections"]

    await thread.press("Get record")
    record = await thread.record(holding="### Version 2: 2 fixed, 1 open and 1 new")
    assert "replaced after round 1" in record and "Revise the plan." in record

    await thread.fill("Amend decision", {"what": "Go ahead."})
    assert "Synthesize" not in (await thread.shows("The decision is recorded.")).buttons
    assert (await thread.offers("Record outcome")).buttons[0] == "Record outcome"


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (upload(FIRST.replace("\n", "\r\n")), "The document is unchanged, so no seat was asked."),
        ({"file": [("plan.bin", bytes(range(9)) * 9)]}, "was not checked, and the old one stays"),
    ],
)
async def test_a_version_with_nothing_to_check_costs_no_call_and_changes_nothing(team, given, said):
    thread = await reviewed(team)
    await thread.press("Synthesize")
    await thread.concluded()
    calls = len(team.providers.requests)

    await thread.fill("Check revision", given)
    await thread.shows(said)
    await team.idle()

    table = await team.stored(thread)
    assert table.stage == "concluded" and len(team.providers.requests) == calls
    assert [each.name for each in table.sources_for(2)] == ["plan.md"]


@pytest.mark.parametrize("way_out", ["Leave it out", "Stop"])
async def test_a_version_with_a_credential_is_held_and_the_old_one_stays(team, way_out):
    thread = await reviewed(team)
    await thread.fill("Check revision", upload(f"{SECOND}KEY={SECRET}", "leaky.md"))
    warning = await team.told("AWS")

    await (thread.press("Stop") if way_out == "Stop" else team.ann.click(warning, way_out))
    await thread.shows("the old one stays")
    assert SECRET not in await team.dump() and "leaky" not in thread.shown and len(team.seat_requests) == 3

    await thread.fill("Check revision", upload(SECOND))
    await thread.shows("Version 2: 2 fixed")


async def test_a_retried_seat_amends_the_result(team):
    thread = await reviewed(team)
    await thread.offers("Synthesize")
    team.providers.respond = lambda request: (
        Reply(status=401) if request.model == "claude-seat" else review(request)
    )
    await thread.fill("Check revision", upload(SECOND))
    await thread.shows("*@Gemini* · round 2")
    await thread.shows("*@GPT* · round 2")
    await thread.press("Continue")
    result = await thread.shows("Version 2: 1 fixed, 2 open and 1 new; 1 blocking")
    assert "Not checked by @Claude." in result.shown

    team.providers.respond = review
    await thread.press("Retry")

    await team.until(lambda: "Version 2: 2 fixed, 1 open and 1 new" in result.shown)


async def test_a_pasted_reply_is_checked_and_can_be_replaced(team):
    seats = [team.seat("Claude"), {"label": "Grok", "route": "paste"}]
    thread = await reviewed(team, {"seats": ["Claude", "Grok"]}, seats=seats)
    await thread.shows("There is no way back")
    await thread.fill("Paste answer", {"answer": "Verdict: No.\n\nObjections\n- It cannot be undone."})
    await thread.shows("The answers are in")
    await thread.fill("Check revision", upload(SECOND))
    await thread.shows("*@Claude* · round 2")

    await thread.fill("Paste answer", {"answer": f'Objection 2: fixed "{ROLLBACK}"'})
    result = await thread.shows("Version 2: 2 fixed, 0 open")
    await thread.fill("Replace answer", {"answer": "Objection 2: open, as an hour is too long"})

    await team.until(lambda: "Version 2: 1 fixed, 1 open" in result.shown)


async def test_a_revision_counts_toward_the_hourly_limit(team):
    thread = await reviewed(team, limits={"per_user_per_hour": 1})
    await thread.press("Check revision")
    await team.ann.submit(upload(SECOND))

    assert "limit of 1" in team.ann.modal.shown and not (await team.stored(thread)).revisions


async def test_the_same_link_is_read_anew(team, wiki):
    wiki.pages["/plan.md"] = FIRST
    thread = await reviewed(
        team, {"files": [], "links": f"{wiki.url}/plan.md"}, sources={"allow_hosts": ["127.0.0.1"]}
    )
    await thread.fill("Check revision")
    await thread.shows("The document is unchanged")

    wiki.pages["/plan.md"] = SECOND
    await thread.fill("Check revision")

    await thread.shows("Version 2: 2 fixed, 1 open and 1 new")


async def test_the_buttons_lead_from_a_revision_to_the_decision_and_end_with_the_outcome(team):
    thread = await reviewed(team)
    await thread.fill("Check revision", upload(SECOND))
    await thread.shows("The new version is checked.")
    assert await next_steps(thread) == ["Synthesize", "Record decision", "Check revision"]
    await thread.fill("Record decision", {"what": "Go ahead."})
    await thread.press("Stop")
    assert await next_steps(thread) == ["Record outcome", "Check revision"]
    await thread.fill("Record outcome", WORKED)
    assert await next_steps(thread) == ["Get record"]


async def next_steps(thread):
    await thread.team.idle()
    return thread.messages[-1].buttons
