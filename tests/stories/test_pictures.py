"""Pictures as evidence: who sees them, what the team is told, and when they are erased."""

import pytest

from tests.guests.harness import TOKENS, seated
from tests.stories.test_evidence import ask_in_form
from tests.support.models import parts
from tests.support.pictures import drawn_pdf, picture, place_picture, saved, text
from tests.support.team import eventually

DASHBOARD = ("dashboard.png", saved(picture("Frankfurt: 840 ms")))
REPORT = (
    "report.pdf",
    drawn_pdf(
        text(72, 700, "The latency of the checkout is shown in the figure below.")
        + place_picture(72, 400, 450, 150),
        image=picture("Frankfurt: 840 ms"),
    ),
)
PNG_AS_BASE64 = "iVBORw0KGgo"
GUEST = {"label": "Repo", "route": "mailbox", "family": "Claude", "token_env": "REPO_SEAT_TOKEN"}


def pictures_in(request):
    return str(request.body).count(PNG_AS_BASE64)


@pytest.fixture
def seats(team):
    """Two seats that can see, and one that cannot."""
    return [team.seat(label, sees_pictures=label != "Gemini") for label in ("Claude", "GPT", "Gemini")]


async def test_seats_that_can_see_get_the_picture_and_everyone_is_told_who_did(team, seats):
    await team.start(seats=seats)
    thread = await ask_in_form(team, files=[DASHBOARD], switches=["auto"])
    record = await thread.concluded()

    assert {each.wire: pictures_in(each) for each in team.seat_requests} == {
        "anthropic": 1,
        "openai": 1,
        "gemini": 0,
    }
    (given,) = {parts(each.user)["Original Sources"] for each in team.seat_requests}
    assert "Frankfurt: 840 ms" in given
    assert not any(map(pictures_in, team.host_requests))
    for shown in (thread.shown, record):
        assert shown.count("saw the picture") == 2
        assert "got only the picture's recognised text" in shown
        assert "Only the pictures' recognised text reached @Gemini." in shown

    await thread.delete()
    await team.forgotten()


async def test_a_document_s_pictures_stop_nothing_and_reach_later_turns_if_the_asker_agrees(team, seats):
    await team.start(seats=seats)
    thread = await ask_in_form(team, files=[REPORT])
    await thread.offers("Synthesize")
    assert "1 picture left out" in thread.shown
    assert not any(pictures_in(each) or "Frankfurt" in each.user for each in team.seat_requests)
    assert PNG_AS_BASE64 not in await team.dump()

    await thread.press("Send pictures", team.bob)
    await team.told("can send the pictures inside documents", team.bob)
    await thread.press("Send pictures")
    await thread.shows("Pictures in report.pdf")
    await thread.fill("Response round")
    await thread.shows("got only the picture's recognised text")
    await thread.offers("Synthesize")

    second = team.seat_requests[3:]
    assert sorted(map(pictures_in, second)) == [0, 1, 1]
    assert all("Frankfurt: 840 ms" in each.user for each in second)


async def test_a_tick_in_the_form_sends_a_document_s_pictures_from_the_start(team, seats):
    await team.start(seats=seats)
    thread = await ask_in_form(team, files=[REPORT], switches=["auto", "pictures"])
    record = await thread.concluded()

    assert sorted(map(pictures_in, team.seat_requests)) == [0, 1, 1]
    assert "Pictures in report.pdf" in record and "left out" not in record


async def test_a_password_in_a_screenshot_is_held_and_erased_when_left_out(team, seats):
    await team.start(seats=seats)
    thread = await ask_in_form(
        team, files=[("env.png", saved(picture("password = Tr7kx94Hq2zW")))], switches=["auto"]
    )
    question = await team.told("seems to hold a credential")
    assert PNG_AS_BASE64 in await team.dump() and not team.seat_requests

    await team.ann.click(question, "Leave it out")
    await thread.concluded()

    assert PNG_AS_BASE64 not in await team.dump()
    assert not any(map(pictures_in, team.seat_requests))


async def test_without_tesseract_a_picture_waits_for_the_asker(team, seats, monkeypatch, tmp_path):
    await team.start(seats=seats)
    monkeypatch.setenv("PATH", str(tmp_path))
    thread = await ask_in_form(team, files=[DASHBOARD], switches=["auto"])
    question = await team.told("could not be checked for secrets")
    assert "apt-get install tesseract-ocr" in question.shown and not team.seat_requests

    await team.ann.click(question, "Send anyway")

    assert "sent pictures that were not checked for secrets" in await thread.concluded()
    assert sorted(map(pictures_in, team.seat_requests)) == [0, 1, 1]


async def test_the_picture_past_the_limit_is_refused_with_advice(team, seats, monkeypatch):
    monkeypatch.setattr("bot.sources.rules.MAX_PICTURES", 1)
    await team.start(seats=seats)
    thread = await ask_in_form(team, files=[DASHBOARD, ("other.png", DASHBOARD[1])])

    await thread.shows("so upload only the ones that matter")


async def test_a_paste_seat_is_given_links_to_the_files(team):
    await team.start(seats=[team.seat("GPT"), {"label": "Grok", "route": "paste", "family": "Grok"}])
    thread = await ask_in_form(team, files=[DASHBOARD], seats=["GPT", "Grok"])
    await thread.press("Paste answer")

    location = (await team.stored(thread)).sources[0].location
    assert f"<{location}|dashboard.png>" in str(team.ann.modal.blocks)
    await team.ann.submit({"answer": "Stay, since Frankfurt is slow."})
    await thread.shows("had a link to the picture")


async def test_a_screenshot_is_not_taken_as_a_pasted_answer(team):
    await team.start(seats=[team.seat("GPT"), {"label": "Grok", "route": "paste", "family": "Grok"}])
    thread = await team.ask("--seats GPT,Grok Should we move billing to Postgres?")
    await thread.press("Paste answer")
    await team.ann.submit({"file": [DASHBOARD]})

    async def refused():
        return "is a picture" in str(
            team.ann.modal and (team.ann.modal.errors, team.ann.modal.blocks)
        ) or any("is a picture" in each.shown for each in team.ann.ephemerals)

    await eventually(refused)
    assert not thread.by("Grok")


@pytest.mark.parametrize("can_see", [True, False])
async def test_a_guest_gets_image_content_and_says_so_if_it_cannot_see(team, can_see):
    team.environ |= TOKENS
    service = await team.start(seats=[team.seat("GPT", sees_pictures=False), GUEST])
    model = {"model": "anthropic/claude-sonnet-4-5", "environ": team.providers.environ("anthropic")}

    async with seated(f"{service.address}/mcp", **(model if can_see else {"command": ["echo", "Stay."]})):
        thread = await ask_in_form(team, files=[DASHBOARD], seats=["GPT", "Repo"], switches=["auto"])
        record = await thread.concluded()

    assert sum(map(pictures_in, team.providers.requests)) == can_see
    assert ("This guest cannot see pictures" in record) is not can_see
    assert "The pictures were sent to @Repo" in record


async def test_a_seat_that_takes_fewer_pictures_answers_and_everyone_is_told(team):
    team.environ |= team.providers.environ("groq")
    groq = {"label": "Qwen", "model": "groq/qwen/qwen3.8-27b"}
    await team.start(seats=[team.seat("GPT", sees_pictures=True), groq])
    files = [(f"{city}.png", saved(picture(f"{city}: 840 ms"))) for city in ("Oslo", "Rome", "Bern", "Riga")]
    thread = await ask_in_form(team, files=files, switches=["auto"])
    record = await thread.concluded()

    taken = [each for each in team.seat_requests if each.provider == "groq"][-1]
    assert taken.pictures == 3 and "Riga: 840 ms" in taken.user
    for shown in (thread.shown, record):
        assert "saw all 4 pictures" in shown and "could take only 3 of 4 pictures" in shown
        assert "Riga.png: The pictures were seen by @GPT. Only the pictures' recognised text" in shown
        assert "Bern.png: The pictures" not in shown
