"""The page's web server, and what people do through it. It listens on loopback, and obeys only its own page."""

import asyncio
import contextlib
import os
import secrets
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from aiohttp import web
from aiohttp.typedefs import Handler
from aiohttp.web import FileField
from markupsafe import Markup

from bot.core.errors import SetupError
from bot.sandbox.page.blocks import key_of, name_of
from bot.sandbox.page.screen import PageState
from bot.sandbox.slack import Ack, CannotDo, Channel, Message, Person, SlackStandIn, View, forms
from bot.sandbox.slack.model import BOT_USER_ID
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.standin import MAX_REQUEST_BYTES
from bot.sandbox.slack.workspace import Workspace

STATIC = Path(__file__).with_name("static")
_INDEX = Markup((STATIC / "index.html").read_text(encoding="utf-8"))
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
    suggestion: Callable[[], str] = str,
    ready: asyncio.Event | None = None,
) -> AsyncIterator[str]:
    """Serve the page and yield its address. Meanwhile the stand-in's permalinks lead to it.

    `notice` is a banner, and `suggestion` gives a sample that a click puts in the message box. Until `ready` is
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
        suggestion: Callable[[], str],
        ready: asyncio.Event | None,
    ) -> None:
        self._ready = ready
        self._space = slack.workspace
        self._people = list(people)
        self._token = secrets.token_urlsafe()
        self._notice, self._suggestion = notice, suggestion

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
        html = _INDEX.format(
            token=self._token,
            notice=self._notice,
            suggestion=self._suggestion(),  # It can hold a permalink, which has the page's own address.
            app=self._space.users[BOT_USER_ID].name,
        )
        return web.Response(text=str(html), content_type="text/html")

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


class Action:
    """One request from the page. `form` has a list of values for each name."""

    def __init__(self, space: Workspace, person: Person, form: Mapping[str, list[Any]]) -> None:
        self._space = space
        self._person = person
        self._form = form

    async def run(self, name: str) -> None:
        ack = await self._dispatch(name)
        if ack and not ack.ok:
            raise CannotDo(f"The app did not take that ({ack.error}). Try again.")

    async def _dispatch(self, name: str) -> Ack | None:
        match name:
            case "send":
                return await self._send()
            case "click":
                return await self._person.click(self._filled(self._surface()), self._control())
            case "enter":
                return await self._enter()
            case "submit":
                return await self._submit()
            case "shortcut":
                return await self._person.shortcut(self._message(), self._text("control"))
            case "home":
                return await self._person.open_home()
            case "close":
                await self._person.close_modal()
            case "delete":
                self._person.delete(self._message())
            case _:
                raise CannotDo(f"There is no action called {name!r}.")
        return None

    async def _send(self) -> Ack | None:
        text, channel, thread_ts = self._text("text").strip(), self._channel(), self._text("thread")
        command = self._space.manifest["features"]["slash_commands"][0]["command"]
        if not text.startswith("/"):
            await self._person.say(channel, text, thread_ts or None)
            return None
        typed = text.split()[0]
        if thread_ts:
            raise CannotDo("Slash commands do not work in threads. Mention the app instead.")
        if typed == command:
            return await self._person.command(channel, text)
        if typed != "/invite":
            raise CannotDo(f"{typed} is not a command here. There are {command} and /invite.")
        self._person.invite_bot(channel)
        await self._person.say(channel, "_added the app to this channel_")
        return None

    async def _enter(self) -> Ack:
        surface = self._filled(self._surface())
        block, element = forms.find(forms.fields(surface.blocks), self._control())
        return await self._person.enter(surface, self._control(), self._value(block, element))

    async def _submit(self) -> Ack | None:
        modal = self._person.modal
        if not modal:
            raise CannotDo("That form is no longer open.")
        try:
            self._filled(modal)
            return await self._person.submit()
        except CannotDo as problem:
            if not problem.block_id:
                raise
            modal.errors = {problem.block_id: str(problem)}
            self._space.changed()
            return None

    def _filled(self, surface: Message | View) -> Message | View:
        if isinstance(surface, View):
            fields = forms.fields(surface.blocks)
            self._person.fill(surface, {forms.key(*field): self._value(*field) for field in fields})
        return surface

    def _value(self, block: Json, element: Json) -> object:
        name = name_of(block, element)
        if element["type"] == "file_input":
            sent = self._form.get(name, [])
            return [(file.filename, file.file.read()) for file in sent if isinstance(file, FileField)]
        if element["type"] in forms.LISTS:
            return self._form.get(name)
        text = self._text(name)
        if text and element["type"] == "datetimepicker":
            return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(self._person.user.tz))
        return text

    def _text(self, name: str) -> str:
        # A browser sends each line break as CRLF.
        return str(self._form.get(name, [""])[0]).replace("\r\n", "\n")

    def _control(self) -> tuple[str, str]:
        return key_of(self._text("control"))

    def _channel(self) -> Channel:
        if channel := self._space.channels.get(self._text("place")):
            return channel
        raise CannotDo("That channel is gone.")

    def _message(self) -> Message:
        ts = self._text("message")
        private = {message.ts: message for message in self._person.ephemerals}
        if message := private.get(ts) or self._channel().by_ts.get(ts):
            return message
        raise CannotDo("That message is gone.")

    def _surface(self) -> Message | View:
        if self._text("message"):
            return self._message()
        if view := self._person.modal or self._person.home:
            return view
        raise CannotDo("That form is no longer open.")
