"""A whole roundtable, from the slash command to the attached record."""

import re

from tests.support.models import VIEWS, lettered, parts
from tests.support.team import QUESTION


async def test_a_team_asks_argues_and_gets_a_record(team):
    thread = await team.ask()
    await thread.offers("Synthesize")
    assert QUESTION in thread.root.shown
    assert VIEWS["claude-seat"] in thread.by("Claude")[0].shown

    await thread.fill("Interject", {"words": "Assume that we have two engineers."}, team.bob)
    await thread.shows("Round 2 is in")
    await thread.press("Synthesize")
    record = await thread.concluded()

    assert [len(thread.by(seat)) for seat in ("Claude", "GPT", "Gemini")] == [2, 2, 2]
    assert thread.syntheses[0] in team.ann.pings
    assert re.findall(r"^## (.*)", record, re.M) == [
        "Summary",
        "Brief",
        "Seat Status",
        "Transcript",
        "Host Synthesis",
        "References",
        "Follow-up Candidates",
    ]
    assert "### Interjection by Bob, Round 2\n\n> Assume that we have two engineers." in record
    assert re.fullmatch(r"\d{8}-\d{4}-should-we-move-billing-to-postgres\.md", thread.files[0].name)
    await team.until(
        lambda: "*Recommendation:* Pilot first" in thread.root.shown and "Record" in thread.root.shown
    )
    await team.until(lambda: [each for each in thread.messages if each.buttons][:-1] == thread.syntheses)


async def test_first_turns_are_independent(team):
    gemini = team.hold("gemini-seat")
    thread = await team.ask()
    await team.until(lambda: thread.by("Claude") and thread.by("GPT"))
    gemini.set()
    await thread.offers("Synthesize")

    packets = [parts(request.user) for request in team.seat_requests]
    assert len(packets) == 3
    assert {tuple(packet) for packet in packets} == {
        ("User Question", "Original Sources", "Operational Constraints")
    }
    assert {(packet["User Question"], packet["Original Sources"]) for packet in packets} == {
        (QUESTION, "None.")
    }
    for request in team.seat_requests:
        assert len(re.findall("Claude|GPT|Gemini", request.system + request.user)) == 1  # Its own label.
        assert not any(view in request.user for view in VIEWS.values())


async def test_a_round_is_blind(team):
    team.providers.script("claude-seat", "As Claude, I say move.")
    team.providers.script("gpt-seat", "Stay.", "Seat A, Seat B and Seat C all miss the cost.")
    thread = await team.ask()
    await thread.fill("Response round")
    await thread.shows("Round 2 is in")

    for request in team.seat_requests[3:]:
        answers = lettered(request)
        assert len(answers) == 3
        assert not re.search("Claude|GPT|Gemini", " ".join(answers.values()))
        assert "Having read the table" not in request.user
    assert re.search(r"Seat [ABC] is @Claude", thread.by("GPT")[1].shown)


async def test_auto_goes_straight_to_the_synthesis_over_signed_http(team):
    await team.start(http=True)
    thread = await team.ask(f"—auto {QUESTION}")
    record = await thread.concluded()
    assert "Pilot first, then decide." in record
    assert len(team.host_requests) == 1


async def test_the_in_memory_back_end_runs_the_same_roundtable(team):
    team.redis_url = "memory://"
    thread = await team.ask()
    await thread.press("Synthesize")
    await thread.fill("Record decision", {"what": "Pilot it."})
    assert "> Pilot it." in await thread.record(holding="## Decision")
