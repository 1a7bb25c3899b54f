import pytest
from aiohttp import web

from bot.sources.reader import Reader


class Site:
    """A web server on loopback that answers as a test tells it to, and remembers what it was asked."""

    def __init__(self):
        self.port = 0
        self.requests = []
        self._handlers = {}

    def url(self, path, host="127.0.0.1"):
        return f"http://{host}:{self.port}{path}"

    def handle(self, path, handler):
        self._handlers[path] = handler
        return self.url(path)

    def serve(self, path, body=b"", status=200, **headers):
        async def answer(request):
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            return web.Response(body=body, status=status, headers=named)

        return self.handle(path, answer)

    def redirect(self, path, to):
        return self.serve(path, status=302, location=to)

    async def answer(self, request):
        self.requests.append(request)
        return await self._handlers[request.path](request)


@pytest.fixture
async def open_site():
    runners = []

    async def start(ssl_context=None):
        site = Site()
        runner = web.ServerRunner(web.Server(site.answer, handler_cancellation=True, access_log=None))
        runners.append(runner)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=ssl_context).start()
        site.port = runner.addresses[0][1]
        return site

    yield start
    for runner in runners:
        await runner.cleanup()


@pytest.fixture
async def site(open_site):
    return await open_site()


@pytest.fixture(scope="session")
async def reader():
    """May reach the test's own server as 127.0.0.1, but not as localhost."""
    reader = Reader(["127.0.0.1"])
    yield reader
    await reader.aclose()


@pytest.fixture(scope="session")
async def default_reader():
    reader = Reader([])
    yield reader
    await reader.aclose()
