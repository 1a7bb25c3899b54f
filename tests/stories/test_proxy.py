"""Behind a proxy, every way of reaching Slack goes through it."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from tests.support.team import QUESTION


class Proxy:
    """A forward proxy that leads only to the Slack stand-in, and keeps all that it is sent."""

    def __init__(self, origin):
        self.sent = b""
        self._port = urlsplit(origin).port

    async def serve(self, reader, writer):
        from_slack, to_slack = await asyncio.open_connection("127.0.0.1", self._port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(self._pipe(reader, to_slack, keep=True), self._pipe(from_slack, writer))

    async def _pipe(self, reader, writer, keep=False):
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                self.sent += data if keep else b""
                writer.write(data)
        writer.close()


@pytest.fixture
async def proxy(team, monkeypatch):
    proxy = Proxy(team.slack.workspace.origin)
    server = await asyncio.start_server(proxy.serve, "127.0.0.1", 0)
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
    yield proxy
    await team.stop()
    server.close()


async def test_the_api_the_socket_private_replies_uploads_and_downloads_use_the_proxy(team, proxy):
    await team.start()
    await team.ann.command(team.channel, "help")
    await team.until(lambda: team.ann.ephemerals)
    await team.ann.say(team.channel, f"@Roundtable --auto {QUESTION}", files=[("load.txt", b"900 writes")])
    await (await team.next_thread(number=1)).concluded()

    assert "900 writes" in team.seat_requests[0].user
    for path in ("/api/chat.postMessage", "/link", "/respond/", "/upload/", "/files-pri/"):
        assert f"{team.slack.workspace.origin.removeprefix('http')}{path}".encode() in proxy.sent


async def test_no_proxy_is_obeyed(team, proxy, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    await (await team.ask()).offers("Synthesize")
    assert not proxy.sent
