"""The page's web server, and what people do through it. It listens on loopback, and obeys only its own page."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler
from aiohttp.web import FileField
from markupsafe import Markup

from bot.sandbox.page.blocks import key_of, name_of
from bot.sandbox.page.screen import PageState
from bot.sandbox.serving import MAX_REQUEST_BYTES, serving
from bot.sandbox.slack import forms
from bot.sandbox.slack.forms import CannotDo
from bot.sandbox.slack.person import Person
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.standin import Ack
from bot.sandbox.slack.workspace import Channel, Message, View, Workspace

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


@dataclass
class Page:
    """The page for these people. Until `ready` is set, it says that it waits for the app, and takes no action."""

    space: Workspace
    people: Sequence[Person]
    notice: str = ""  # A banner.
    suggestion: Callable[[], str] = str  # Gives a sample that a click puts in the message box.
    ready: asyncio.Event = field(default_factory=asyncio.Event)
    _token: str = field(default_factory=secrets.token_urlsafe)

    @contextlib.asynccontextmanager
    async def running(self, port: int = 0) -> AsyncIterator[str]:
        """Yield the page's address. From then on, the stand-in's permalinks lead to it."""
        app = web.Application(middlewares=[_only_local], client_max_size=MAX_REQUEST_BYTES)
        app.on_response_prepare.append(_add_headers)
        app.router.add_get("/", self._index)
        app.router.add_get("/archives/{permalink:.+}", self._index)
        app.router.add_get("/files/{user}/{file}/{name:.+}", self._download)
        app.router.add_get("/live", self._live)
        app.router.add_post("/do/{action}", self._do)
        app.router.add_static("/static", STATIC)
        async with serving(app, port) as origin:
            self.space.team_url = f"{origin}/"
            yield self.space.team_url

    async def _index(self, _: web.Request) -> web.Response:
        html = _INDEX.format(
            token=self._token,
            notice=self.notice,
            suggestion=self.suggestion(),  # It can hold a permalink, which has the page's own address.
            app=self.space.bot.name,
        )
        return web.Response(text=str(html), content_type="text/html")

    async def _download(self, request: web.Request) -> web.Response:
        file = self.space.files.get(request.match_info["file"])
        if not file or file.state != "complete":
            raise web.HTTPNotFound(text="That file is gone.")
        # Always a download: shown in the page's origin, an uploaded HTML file could act as the page.
        disposition = f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"
        return web.Response(body=file.content, headers={"Content-Disposition": disposition})

    def _person(self, request: web.Request) -> Person:
        if not secrets.compare_digest(request.query.get("token", "").encode(), self._token.encode()):
            raise web.HTTPForbidden(text="This page is out of date. Reload it.")
        return next((p for p in self.people if p.id == request.query.get("person")), self.people[0])

    async def _do(self, request: web.Request) -> web.Response:
        person = self._person(request)
        sent = await request.post()
        await self.ready.wait()
        action = Action(self.space, person, {name: sent.getall(name) for name in sent})
        try:
            ack = await action.run(request.match_info["action"])
        except CannotDo as problem:
            raise web.HTTPConflict(text=str(problem)) from None
        if ack and ack.error:
            raise web.HTTPConflict(text=f"The app did not take that ({ack.error}). Try again.")
        return web.Response(status=204)

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        """One socket shows one place to one person. The page opens another when either changes."""
        screen = PageState(self.space, self.people, self._person(request))
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)

        async def keep_drawing() -> None:
            await self.ready.wait()
            last = None
            while not socket.closed:
                change = self.space.change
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


@dataclass
class Action:
    """One request from the page."""

    space: Workspace
    person: Person
    form: Mapping[str, list[Any]]  # A list of values for each name.

    async def run(self, name: str) -> Ack | None:
        match name:
            case "send":
                return await self._send()
            case "click":
                return await self.person.click(self._filled(self._surface()), self._control())
            case "enter":
                return await self._enter()
            case "submit":
                return await self._submit()
            case "shortcut":
                return await self.person.shortcut(self._message(), self._text("control"))
            case "home":
                return await self.person.open_home()
            case "close":
                await self.person.close_modal()
            case "delete":
                self.space.delete(self._message())
            case _:
                raise CannotDo(f"There is no action called {name!r}.")
        return None

    async def _send(self) -> Ack | None:
        text, channel, thread_ts = self._text("text").strip(), self._channel(), self._text("thread")
        if not text.startswith("/"):
            await self.person.say(channel, text, thread_ts or None)
            return None
        if thread_ts:
            raise CannotDo("Slash commands do not work in threads. Mention the app instead.")
        if (typed := text.split()[0]) != self.space.command:
            raise CannotDo(f"{typed} is not a command here. There is only {self.space.command}.")
        return await self.person.command(channel, text)

    async def _enter(self) -> Ack:
        surface = self._filled(self._surface())
        block, element = forms.find(surface.blocks, self._control())
        return await self.person.enter(surface, self._control(), self._value(block, element))

    async def _submit(self) -> Ack | None:
        modal = self.person.user.modal
        if not modal:
            raise CannotDo("That form is no longer open.")
        try:
            self._filled(modal)
            return await self.person.submit()
        except CannotDo as problem:
            if not problem.block_id:
                raise
            modal.errors = {problem.block_id: str(problem)}
            self.space.changed()
            return None

    def _filled(self, surface: Message | View) -> Message | View:
        if isinstance(surface, View):
            fields = forms.fields(surface.blocks)
            self.person.fill(surface, {forms.key(*each): self._value(*each) for each in fields})
        return surface

    def _value(self, block: Json, element: Json) -> object:
        name = name_of(block, element)
        if element["type"] == "file_input":
            sent = self.form.get(name, [])
            return [(file.filename, file.file.read()) for file in sent if isinstance(file, FileField)]
        return self.form.get(name) if element["type"] in forms.LISTS else self._text(name)

    def _text(self, name: str) -> str:
        # A browser sends each line break as CRLF.
        return str(self.form.get(name, [""])[0]).replace("\r\n", "\n")

    def _control(self) -> forms.Key:
        return key_of(self._text("control"))

    def _channel(self) -> Channel:
        if channel := self.space.channels.get(self._text("place")):
            return channel
        raise CannotDo("That channel is gone.")

    def _message(self) -> Message:
        ts = self._text("message")
        private = {message.ts: message for message in self.person.user.ephemerals}
        if message := private.get(ts) or self._channel().by_ts.get(ts):
            return message
        raise CannotDo("That message is gone.")

    def _surface(self) -> Message | View:
        if self._text("message"):
            return self._message()
        if view := self.person.user.modal or self.person.user.home:
            return view
        raise CannotDo("That form is no longer open.")
