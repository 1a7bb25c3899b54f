"""However the sample is run, the scripted Host quotes truly and the seats admit what they cannot do."""

import pytest

from bot.config import Config
from bot.sandbox.sample import KEY_VARIABLE, NOT_SHOWN, NOTHING_NEW, respond, review, script, scripted_models


@pytest.fixture
async def ask(team):
    """The sample's seats at the usual test table, without their pauses."""
    async with scripted_models(Config()) as (config, _):
        here = {"api_base": team.providers.base("openai")}
    team.environ[KEY_VARIABLE] = team.providers.key
    team.providers.respond = lambda request: respond(request.model, request.system, request.user)
    seats = [seat.model_copy(update=here) for seat in config.seats]
    await team.start(seats=seats, host=config.host.model_copy(update=here))
    return lambda options="": team.ask(f"{options} {script().question}")


def assert_checked(team, record):
    assert "quotations checked against the answers" in record
    assert not [request for request in team.host_requests if "You have replied once" in request.user]
    assert "confirmed by" in record and "no usable reply" not in record


@pytest.mark.parametrize(
    "room", ["", "--seats Owl,Turtle", "--participants 2", "--roles", "--participants 5"]
)
async def test_every_room_has_a_disagreement_and_a_round(team, ask, room):
    thread = await ask(f"--auto {room}")
    before = await thread.concluded()
    assert "What would settle it" in before
    assert "Changed Positions" not in before

    await thread.fill("Response round")
    await thread.shows("Round 2 is in")
    await thread.press("Synthesize")
    after = await thread.record(holding="Round 2")

    assert_checked(team, after)
    assert ("Changed Positions" in after) == ("--seats" not in room)  # Both of those answer @Fox.
    assert (NOT_SHOWN.splitlines()[-1] in after) == ("--seats" in room)


@pytest.mark.parametrize("rounds", [0, 1])
async def test_the_sample_synthesis_has_at_most_300_words(team, ask, rounds):
    thread = await ask()
    if rounds:
        await thread.fill("Response round")
        await thread.shows("Round 2 is in")
    await thread.press("Synthesize")
    await thread.concluded()
    (synthesis,) = thread.syntheses
    assert "confirm" not in synthesis.shown and len(synthesis.shown.split()) <= 300


async def test_a_panel_confirms_its_brief_and_each_role_speaks_as_itself(team, ask):
    thread = await ask("--roles")
    await thread.shows("Whether to move the job queue")
    await thread.press("Continue")
    await thread.offers("Synthesize")

    for role in ("Skeptic", "Optimist", "Pragmatist"):
        verdict = script().voices[role].answer.partition("\n")[0].strip("*")
        assert role in (await thread.shows(verdict)).sender


async def test_sealed_answers_wait_for_the_reveal(team, ask):
    thread = await ask("--sealed --auto")
    await thread.offers("Reveal")
    assert "outbox" not in thread.shown

    await thread.press("Reveal")
    assert_checked(team, await thread.concluded())


async def test_the_seats_say_when_the_script_has_run_out(ask):
    thread = await ask("--lang Italian")
    for number in (2, 3):
        await thread.fill("Response round")
        await thread.shows(f"Round {number} is in")

    assert thread.shown.count(NOTHING_NEW) == 3
    assert thread.shown.count("The script is in English only") == 9


def test_every_quotation_in_the_hosts_notes_is_somebodys_words():
    notes = script().host
    points = [*notes.agreements, *notes.lone_points, *(side for d in notes.divergences for side in d.sides)]
    endings = [each.ended_by for each in notes.divergences if each.ended_by]
    quotes = [*notes.changes, *endings, *(quote for each in points for quote in each.quotes)]
    spoken = "\n".join(voice.answer + voice.reply for voice in script().voices.values())

    assert [quote for quote in quotes if quote not in spoken] == []


async def test_the_scripted_host_looks_up_a_question_or_admits_that_it_cannot(team, ask):
    thread = await ask()
    await thread.fill("Ask the Host", {"question": "Who raised failover, and did anyone answer?"})
    shown = (await thread.shows("The Host answers")).shown
    assert "Jobs share your backups and failover" in shown and "1 quotation checked" in shown

    await thread.fill("Ask the Host", {"question": "What about zebras?"})
    await thread.shows("A scripted Host can only look up your words")


async def test_the_sample_plan_is_reviewed_and_its_second_version_checked(team, ask):
    await team.ann.command(team.channel, "")
    await team.ann.submit({"question": script().question, "files": [("plan.md", review().first.encode())]})
    thread = await team.next_thread()
    await thread.press("Synthesize")
    await thread.concluded()

    await thread.fill("Check revision", {"file": [("plan-2.md", review().second.encode())]})

    result = await thread.shows("Version 2: 3 fixed, 2 open and 1 new; 1 blocking")
    assert "it says fixed" not in result.shown and "script" not in thread.shown.replace("scripted-", "")
