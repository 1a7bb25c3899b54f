"""The page's web server. It listens on loopback, and takes orders only from its own page."""

import asyncio
import contextlib
import os
import secrets
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler
from markupsafe import Markup

from bot.core.errors import SetupError
from bot.sandbox.page.actions import Action
from bot.sandbox.page.screen import PageState
from bot.sandbox.slack import CannotDo, Person, SlackStandIn
from bot.sandbox.slack.model import BOT_USER_ID
from bot.sandbox.slack.standin import MAX_REQUEST_BYTES

STATIC = Path(__file__).with_name("static")
# Changes come in bursts, and one drawing covers them all.
REDRAW_PAUSE_S = 0.03
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@contextlib.asynccontextmanager
async def serve_page(
    slack: SlackStandIn,
    people: Sequence[Person],
    port: int = 0,
    notice: str = "",
    suggestion: str = "",
    ready: asyncio.Event | None = None,
) -> AsyncIterator[str]:
    """Serve the page and yield its address. Meanwhile the stand-in's permalinks lead to it.

    `notice` is a banner, and `suggestion` a sample that a click puts in the message box. Until `ready` is
    set, the page says that it waits for the app, and takes no action.
    """
    page = _Page(slack, people, notice, suggestion, ready)
    runner = web.AppRunner(page.app(), access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    team_url = slack.workspace.team_url
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
        except OSError as error:
            raise SetupError(
                f"The sandbox cannot use port {port} ({os.strerror(error.errno or 0)}). Set PORT to another."
            ) from None
        slack.workspace.team_url = f"http://127.0.0.1:{runner.addresses[0][1]}/"
        yield slack.workspace.team_url
    finally:
        slack.workspace.team_url = team_url
        await runner.cleanup()


class _Page:
    def __init__(
        self,
        slack: SlackStandIn,
        people: Sequence[Person],
        notice: str,
        suggestion: str,
        ready: asyncio.Event | None,
    ) -> None:
        self._ready = ready
        self._space = slack.workspace
        self._people = list(people)
        self._token = secrets.token_urlsafe()
        self._html = Markup((STATIC / "index.html").read_text(encoding="utf-8")).format(
            token=self._token, notice=notice, suggestion=suggestion, app=self._space.users[BOT_USER_ID].name
        )

    def app(self) -> web.Application:
        app = web.Application(middlewares=[_only_local], client_max_size=MAX_REQUEST_BYTES)
        app.on_response_prepare.append(_add_headers)
        app.add_routes(
            [
                web.get("/", self._index),
                web.get("/archives/{permalink:.+}", self._index),
                web.get("/files/{user}/{file}/{name:.+}", self._download),
                web.get("/live", self._live),
                web.post("/do/{action}", self._do),
                web.static("/static", STATIC),
            ]
        )
        return app

    async def _index(self, _: web.Request) -> web.Response:
        return web.Response(text=str(self._html), content_type="text/html")

    async def _download(self, request: web.Request) -> web.Response:
        file = self._space.files.get(request.match_info["file"])
        if not file or file.state != "complete":
            raise web.HTTPNotFound(text="That file is gone.")
        # Always a download: shown in the page's origin, an uploaded HTML file could act as the page.
        disposition = f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"
        return web.Response(body=file.content, headers={"Content-Disposition": disposition})

    def _person(self, request: web.Request) -> Person:
        if not secrets.compare_digest(request.query.get("token", "").encode(), self._token.encode()):
            raise web.HTTPForbidden(text="This page is out of date. Reload it.")
        return next((p for p in self._people if p.id == request.query.get("person")), self._people[0])

    async def _until_ready(self) -> None:
        if self._ready:
            await self._ready.wait()

    async def _do(self, request: web.Request) -> web.Response:
        person = self._person(request)
        sent = await request.post()
        await self._until_ready()
        try:
            form = {name: sent.getall(name) for name in sent}
            await Action(self._space, person, form).run(request.match_info["action"])
        except CannotDo as problem:
            raise web.HTTPConflict(text=str(problem)) from None
        return web.Response(status=204)

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        """One socket shows one place to one person. The page opens another when either changes."""
        screen = PageState(self._space, self._people, self._person(request))
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)

        async def keep_drawing() -> None:
            await self._until_ready()
            last = None
            while not socket.closed:
                change = self._space.change
                drawn = screen.draw(request.query.get("place", ""), request.query.get("thread", ""))
                if drawn != last:
                    with contextlib.suppress(ConnectionError):
                        await socket.send_json(last := drawn)
                await change.wait()
                await asyncio.sleep(REDRAW_PAUSE_S)

        async with asyncio.TaskGroup() as tasks:
            drawing = tasks.create_task(keep_drawing())
            await socket.receive()
            drawing.cancel()
        return socket


@web.middleware
async def _only_local(request: web.Request, handler: Handler) -> web.StreamResponse:
    """The Host check stops a name that was pointed at loopback, and the Origin check any other page."""
    if request.host.rsplit(":", 1)[0] not in ("127.0.0.1", "localhost"):
        raise web.HTTPForbidden(text="The sandbox answers only at 127.0.0.1 and localhost.")
    if request.headers.get("Origin") not in (None, f"http://{request.host}"):
        raise web.HTTPForbidden(text="The sandbox takes requests only from its own page.")
    return await handler(request)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
