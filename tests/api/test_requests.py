"""Bad requests, and the limits on size and rate. Each error is JSON, and names the field."""

import asyncio

import pytest
from pydantic import ValidationError

from bot.api import service
from bot.api.requests import MAX_REQUEST_BYTES
from bot.api.server import MAX_HELD_BYTES, BoundedBodies
from bot.config import Config
from bot.sources.allowance import MemoryPool
from tests.api.program import bearing, refusal


async def test_each_bad_field_is_named(team, program):
    await program.serve()
    file = {"name": "a.md", "content": "Text."}
    for field, status, request in [
        ("question", 422, {"question": None}),
        ("question", 422, {"question": " \n"}),
        ("question", 422, {"question": 7}),
        ("question", 413, {"question": "x" * 12_001}),
        ("channel", 422, {"channel": None}),
        ("channel", 403, {"channel": "#eng"}),
        ("qestion", 422, {"qestion": "Why?"}),
        ("seats", 422, {"seats": ["Nobody"]}),
        ("seats", 422, {"seats": ["Claude"]}),
        ("search", 422, {"search": ["Nobody"]}),
        ("standing_context", 422, {"standing_context": True}),
        ("options", 422, {"options": ["approve"]}),
        ("options", 422, {"options": "approve,Approve"}),
        ("criteria", 422, {"criteria": list("abcdefg")}),
        ("participants", 422, {"participants": 9}),
        ("links[0]", 422, {"links": ["docs/adr.md"]}),
        ("files[0]", 422, {"files": ["docs/adr.md"]}),
        ("files[0].path", 422, {"files": [{"path": "docs/adr.md"}]}),
        ("files[0].content", 422, {"files": [file | {"encoding": "base64"}]}),
        ("files[1].name", 422, {"files": [file, file | {"name": "a\nb"}]}),
        ("files", 413, {"files": [file] * 21}),
    ]:
        found_status, _, found_field = refusal(await program.post(**request))
        assert (found_status, found_field) == (status, field), request

    http = program.http
    assert refusal(await http.post("roundtables", content=b"{")) == (400, "bad_json", None)
    assert refusal(await http.post("roundtables", content=b"[]")) == (422, "invalid", None)
    assert refusal(await http.post("roundtables", content=rb'{"question": "\ud800"}'))[2] == "question"
    assert refusal(await http.get("roundtables/abc?wait=soon")) == (422, "invalid", "wait")
    assert refusal(await http.get("decisions")) == (422, "invalid", "q")
    assert refusal(await http.delete("roundtables/abc"))[:2] == (405, "wrong_method")
    for path in ("tables", "roundtables//", "roundtables//revisions"):
        for method in ("GET", "POST"):
            assert refusal(await http.request(method, path)) == (404, "not_found", None)
    async with bearing("another-token") as stranger:
        assert refusal(await stranger.get(f"{http.base_url}decisions?q=x"))[:2] == (401, "unauthorized")
    assert not await team.engine.store.ids()


async def test_too_much_and_too_often_are_refused(team, program, monkeypatch):
    await program.serve(limits={"per_user_per_hour": 1})

    async def chunks():
        for _ in range(9):
            yield b" " * (MAX_REQUEST_BYTES // 8)

    for body in (b" " * (MAX_REQUEST_BYTES + 1), chunks()):
        assert refusal(await program.http.post("roundtables", content=body))[:2] == (413, "too_large")

    table_id = await program.start(key="first")
    assert refusal(await program.post())[:2] == (429, "per_user_per_hour")
    assert (await program.post(key="first")).json()["id"] == table_id

    monkeypatch.setattr(service, "REQUESTS_A_MINUTE", 3)
    response = await program.http.get(f"roundtables/{table_id}")
    assert refusal(response)[:2] == (429, "requests_per_minute") and "Retry-After" in response.headers


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"channels": ["#eng"]}, "must be a channel's id"),
        ({"channels": []}, "channels must hold"),
        ({"name": "pipeline"}, "two clients are named"),
        ({"token_env": "FIRST_TOKEN"}, "a token of its own"),
    ],
)
def test_a_wrong_client_in_the_config_is_refused(changes, problem):
    first = {"name": "Pipeline", "token_env": "FIRST_TOKEN", "channels": ["C0123456"]}
    with pytest.raises(ValidationError, match=problem):
        Config.model_validate(
            {"clients": [first, first | {"name": "Bot", "token_env": "BOT_TOKEN"} | changes]}
        )


@pytest.mark.parametrize("headers", [[(b"content-length", b"8000000")], []], ids=["whole", "chunked"])
async def test_the_largest_bodies_are_read_one_at_a_time(headers):
    read, may_end = [], asyncio.Event()

    async def receive():
        return {"type": "http.request", "body": bytes(2_000_000), "more_body": True}

    async def app(scope, receive, send):
        for _chunk in range(4):
            await receive()
        read.append(scope)
        await may_end.wait()

    bounded = BoundedBodies(app, MemoryPool(MAX_HELD_BYTES))
    requests = asyncio.gather(
        *(bounded({"type": "http", "headers": headers}, receive, None) for _ in range(10))
    )
    await asyncio.sleep(0)  # Each request runs until it has to wait.
    assert len(read) == 1

    may_end.set()
    await requests
    assert len(read) == 10


async def test_large_files_wait_their_turn_and_are_reported_at_their_whole_length(team, program):
    await program.serve()
    content = "Billing takes 900 writes a second.\n" * 200_000
    files = [{"name": "load.txt", "content": content}]

    started = await asyncio.gather(*(program.start(files=files, accept_sources=True) for _ in range(3)))

    for table_id in started:
        await program.done(table_id)
        [source] = (await team.engine.get(table_id)).sources
        assert 0 < source.kept_chars < source.chars == len(content)
