"""The HTTP port: who may read the metrics, and what becomes of a client that stalls."""

import asyncio
from types import SimpleNamespace

import httpx
import pytest
from starlette.responses import Response
from starlette.routing import Route

from bot import web
from bot.service import MAX_EVENT_BYTES

HEAD = b"POST /echo HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"


async def get(address, path, token=None):
    async with httpx.AsyncClient(trust_env=False) as client:
        return await client.get(
            f"{address}{path}", headers={"Authorization": f"Bearer {token}"} if token else {}
        )


async def test_in_http_mode_the_metrics_are_closed_and_health_is_open(team):
    service = await team.start(http=True)

    refused = await get(service.address, "/metrics", token="anything")

    assert refused.status_code == 401 and web.METRICS_TOKEN in refused.text
    assert (await get(service.address, "/metrics")).status_code == 401
    assert (await get(service.address, "/healthz")).status_code == 200


async def test_the_token_opens_the_metrics(team):
    team.environ[web.METRICS_TOKEN] = "for-prometheus"
    service = await team.start(http=True)

    assert "roundtable_spent_usd" in (await get(service.address, "/metrics", token="for-prometheus")).text
    assert (await get(service.address, "/metrics", token="another")).status_code == 401


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(MAX_EVENT_BYTES, 401), (MAX_EVENT_BYTES + 1, 413)])
async def test_slacks_route_reads_no_body_beyond_its_limit(team, size, status, chunked):
    async def chunks():
        yield b"x" * size

    service = await team.start(http=True)
    async with httpx.AsyncClient(trust_env=False) as client:
        body = chunks() if chunked else b"x" * size
        response = await client.post(f"{service.address}/slack/events", content=body)

    assert response.status_code == status


@pytest.fixture
async def port(monkeypatch):
    """A server whose `/echo` reads a request's body only while `may_read` is set."""
    monkeypatch.setattr(web, "PATIENCE_S", 0.5)
    monkeypatch.setattr(web, "TICK_S", 0.02)

    may_read, writers = asyncio.Event(), []

    async def send(data):
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        writers.append(writer)
        writer.write(data)
        return reader

    async def echo(request):
        await may_read.wait()
        return Response(str(len(await request.body())))

    may_read.set()
    with web.claim_port("127.0.0.1", 0) as listener:
        async with web.serving(listener, [Route("/echo", echo, methods=["POST"])]):
            yield SimpleNamespace(send=send, may_read=may_read, writers=writers)
            for writer in writers:
                writer.close()


async def test_200_clients_that_stall_are_dropped_without_an_error(port, caplog):
    stalls = [b"", b"POST /ec", (HEAD % 100)[:-2], HEAD % 100 + b"half", HEAD % 1 + b"x" + b"POST /ec"]

    readers = [await port.send(stall) for stall in stalls * 40]

    replies = [await reader.read() for reader in readers]
    assert [reply.count(b"200 OK") for reply in replies] == [0, 0, 0, 0, 1] * 40
    assert not [record for record in caplog.records if record.name.startswith("uvicorn")]


async def test_a_client_that_drips_is_dropped(port):
    reader = await port.send(HEAD % 1_000_000)
    dropped = asyncio.create_task(reader.read())

    while not dropped.done():
        port.writers[0].write(b"x")
        await asyncio.wait([dropped], timeout=0.05)

    assert dropped.exception() or dropped.result() == b""


@pytest.mark.parametrize("size", [1, 2_000_000], ids=["a long poll", "an upload that waits its turn"])
async def test_a_client_that_waits_for_us_is_kept(port, size):
    port.may_read.clear()
    waiting = await port.send(HEAD % size + b"x" * size)
    for _ in range(2):  # Each is dropped after the whole patience.
        await (await port.send(b"")).read()

    port.may_read.set()

    assert b"200 OK" in await waiting.readline()
