"""One Ollama server, which answers one call at a time. No call may spend its time limit waiting there."""

import asyncio

import pytest

from tests.support.models import is_confirmation, is_host
from tests.support.team import QUESTION

MODELS = ["llama3:8b", "qwen3:8b", "gemma3:4b"]


@pytest.fixture
def start(team):
    """Starts a replica that knows nothing but the server's address."""
    team.providers.ollama_models = MODELS
    team.environ = team.providers.environ("ollama")
    respond = team.providers.respond

    async def after_a_while(request):
        for _ in range(100):  # Calls that were sent together arrive meanwhile.
            await team.engine.store.ping()
        return respond(request)

    team.providers.respond = after_a_while
    return lambda **more: team.start(seats=[], host=None, **more)


def hold_first(team, when=lambda request: True):
    """Keep one call thinking until the returned event is set."""
    release, respond, held = asyncio.Event(), team.providers.respond, []

    async def holding(request):
        if when(request) and not held:
            held.append(request)
            await release.wait()
        return await respond(request)

    team.providers.respond = holding
    return release, held


async def test_seats_host_and_confirmations_take_turns_across_roundtables_and_replicas(team, start):
    await start()
    await start(listens=False)
    threads = [await team.ask(f"--auto {QUESTION} ({number})") for number in range(2)]

    for thread in threads:
        record = await thread.concluded()
        assert all(f"### @{label} Round 1" in record for label in ("Llama", "Qwen", "Gemma"))
    requests = team.providers.requests
    assert (sum(map(is_host, requests)), sum(map(is_confirmation, requests))) == (2, 6)
    assert not any(request.waited for request in requests)


@pytest.mark.parametrize("is_at_work", [lambda request: True, is_host], ids=["a seat", "the Host"])
async def test_a_stopped_roundtable_gives_way_to_the_next(team, start, is_at_work):
    await start()
    _, held = hold_first(team, is_at_work)
    stopped = await team.ask("--auto Which database?")
    await team.until(lambda: held)
    waiting = await team.ask("Which queue?")
    sent = len(team.providers.requests)

    await team.ann.click(stopped.root, "Stop")

    await waiting.offers("Synthesize")
    assert all("Which queue?" in request.user for request in team.providers.requests[sent:])


async def test_a_skipped_seat_gives_way_to_the_host(team, start):
    await start()
    hold_first(team, lambda request: len(team.providers.requests) == len(MODELS))
    thread = await team.ask()

    await team.until(
        lambda: len(team.providers.requests) == len(MODELS) and "Skip slow seats" in thread.root.buttons
    )
    await team.ann.click(thread.root, "Skip slow seats")
    await thread.press("Synthesize")

    assert "Pilot first, then decide." in await thread.concluded()


async def test_a_prepared_synthesis_gives_way_to_a_response_round(team, start):
    await start()
    _, held = hold_first(team, is_host)
    thread = await team.ask()
    await team.until(lambda: held)

    await thread.fill("Interject", {"words": "What about cost?"})

    await team.until(
        lambda: sum("What about cost?" in each.user for each in team.seat_requests) == len(MODELS)
    )


async def test_a_larger_server_can_be_given_several_calls_at_once(team, start):
    await start(limits={"ollama_calls": 3})
    release, _ = hold_first(team)
    thread = await team.ask()

    await team.until(lambda: len(team.providers.requests) == len(MODELS))
    release.set()
    await thread.offers("Synthesize")
