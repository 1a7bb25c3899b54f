"""Role panels."""

import re

from bot.engine.create import ROLES
from tests.support.models import behave, is_brief, parts
from tests.support.providers import Reply
from tests.support.team import QUESTION


def roles_in(request):
    return [role for role in ROLES if role in request.system + request.user]


async def test_five_roles_run_at_once_and_know_nothing_of_each_other(team):
    holds = [team.hold(model) for model in ("claude-seat", "gpt-seat", "gemini-seat")]
    thread = await team.ask(f"--participants 5 --auto {QUESTION}")
    await team.until(lambda: len(team.seat_requests) == 5)
    assert not any(request.ended for request in team.seat_requests)
    for hold in holds:
        hold.set()
    record = await thread.concluded()

    assert sorted(roles_in(request) for request in team.seat_requests) == sorted([role] for role in ROLES)
    assert all(len(re.findall("Claude|GPT|Gemini", request.user)) == 1 for request in team.seat_requests)
    assert len({request.model for request in team.seat_requests}) == 3
    assert "the Host's, not confirmed by the asker" in record and "### @Skeptic (Claude) Round 1" in record
    assert " as Contrarian, round 1" in team.host_requests[0].user


async def test_one_key_is_enough_and_the_asker_makes_the_brief_their_own(team):
    await team.start(seats=[team.seat("Claude")], host=None, table={"expert_field": "payments"})
    thread = await team.ask(f"--participants 4 {QUESTION}")
    assert "Whether to move the database" in (await thread.offers("Edit brief")).shown
    assert "one-family panel" in thread.root.shown and not team.seat_requests

    await thread.press("Continue", team.bob)
    await team.told("Only Ann", team.bob)
    await thread.fill("Edit brief", {"brief": "Decision: move before March?"})
    await thread.fill("Response round")
    await thread.shows("Round 2 is in")

    for request in team.seat_requests:
        packet = parts(request.user)
        assert (packet["User Question"], packet["Topic Brief"]) == (QUESTION, "Decision: move before March?")
    assert sorted(roles_in(request) for request in team.seat_requests[4:]) == sorted(
        [role] for role in ROLES[:4]
    )
    assert sum("Domain Expert, in payments" in request.user for request in team.seat_requests) == 2


async def test_without_a_brief_the_panel_works_from_the_question(team):
    team.providers.respond = lambda request: "I would rather not." if is_brief(request) else behave(request)
    thread = await team.ask(f"--roles {QUESTION}")
    await thread.offers("Synthesize")
    assert "could not draw a topic brief" in thread.shown
    assert [("Topic Brief" in parts(request.user)) for request in team.seat_requests] == [False] * 3


async def test_one_answer_is_enough_and_the_missing_perspectives_come_first(team):
    team.providers.script("gpt-seat", Reply(status=402))
    thread = await team.ask(f"--participants 2 {QUESTION}")
    await thread.press("Continue")
    await thread.press("Synthesize")
    await thread.concluded()
    assert (
        thread.syntheses[0]
        .shown.partition("for @Ann\n")[2]
        .splitlines()[0]
        .startswith("- ⚠️ Missing perspectives: @Optimist (GPT)")
    )


async def test_if_everyone_fails_there_is_a_cause_and_a_record(team):
    team.providers.respond = lambda request: Reply(status=401)
    thread = await team.ask(f"--roles --auto {QUESTION}")
    assert "bad key" in await thread.record(holding="Nobody has answered")
    await thread.offers("Retry")
