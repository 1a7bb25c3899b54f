"""What someone does on the page, done as their person in the stand-in."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from aiohttp.web import FileField

from bot.sandbox.page.controls import key_of, name_of
from bot.sandbox.slack import Ack, CannotDo, Channel, Message, Person, View, forms
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace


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
