from types import SimpleNamespace

import pytest
from aiohttp import web

from tests.support.pseudo_language import PseudoLanguage


@pytest.fixture
async def team(team, monkeypatch, request):
    """Whatever a story shows in Slack or in a record must be translatable."""
    language = PseudoLanguage(team, monkeypatch, request.path)
    yield team
    assert not (stray := language.stray_english()), f"Not translatable: {stray}"


@pytest.fixture
async def wiki():
    """An internal site. It serves `pages`, and counts its visits."""

    async def serve(request):
        wiki.visits.append(request.path)
        if request.path not in wiki.pages:
            raise web.HTTPForbidden
        return web.Response(text=wiki.pages[request.path])

    runner = web.ServerRunner(web.Server(serve))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    wiki = SimpleNamespace(url=f"http://127.0.0.1:{runner.addresses[0][1]}", pages={}, visits=[])
    yield wiki
    await runner.cleanup()
