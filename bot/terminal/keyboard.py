"""Asking the person at the terminal, without holding up the event loop."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from prompt_toolkit import PromptSession
from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from bot.core.i18n import _
from bot.engine.engine import Engine
from bot.table.action import AnyAction
from bot.table.roundtable import Roundtable
from bot.terminal.screen import Screen
from bot.text.credentials import find_credential
from bot.text.typed import printable, trimmed

T = TypeVar("T")

NONE = "none"

_KEYS = KeyBindings()


@_KEYS.add("escape", "enter")
@_KEYS.add("c-j")
def _new_line(event: KeyPressEvent) -> None:
    event.current_buffer.newline(copy_margin=False)


@_KEYS.add("c-d")
def _back_out(event: KeyPressEvent) -> None:
    event.app.exit(exception=EOFError)


class Interrupted(Exception):
    """Ctrl-C. While keys are being read, it arrives as a key and not as a signal."""


class Keyboard:
    """Every question raises `EOFError` on Ctrl-D."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._input = create_input()

    async def line(self, question: str, default: str = "") -> str:
        return (await self._typed(question, default)).strip()

    async def _typed(self, question: str, default: str) -> str:
        session = PromptSession[str](input=self._input, key_bindings=_KEYS, interrupt_exception=Interrupted)
        typed = await session.prompt_async(
            [("bold", printable(question))],
            default=printable(default),
            handle_sigint=False,
            set_exception_handler=False,
        )
        return typed.encode(errors="replace").decode()

    async def text(self, question: str, default: str = "") -> str:
        """Words that will be kept or sent, and so are checked for credentials first."""
        while True:
            default = trimmed(await self._typed(question, default))
            kind = find_credential(default)
            if not kind or await self.confirm(
                _("That seems to hold {kind}. Use it anyway?").format(kind=_(kind))
            ):
                return default

    async def confirm(self, question: str) -> bool:
        return (await self.line(f"{question} [y/N] ")).lower() in ("y", "yes")

    async def several(self, question: str, names: Mapping[T, str], preset: Sequence[T] = ()) -> list[T]:
        """The keys of the names that were chosen by their numbers."""
        number_of = {key: str(number) for number, key in enumerate(names, 1)}
        key_of = {number: key for key, number in number_of.items()}
        self._screen.say("\n".join(f"  {number_of[key]}  {name}" for key, name in names.items()))
        default = " ".join(number_of[key] for key in preset) or NONE
        while True:
            typed = (await self.line(f"{question} [{default}] ")).lower() or default
            numbers = [] if typed == NONE else re.findall(r"[^\s,]+", typed)
            if all(number in key_of for number in numbers):
                return [key_of[number] for number in dict.fromkeys(numbers)]
            hint = _("Give numbers from 1 to {count}, with spaces between, or {none}.")
            self._screen.say(hint.format(count=len(names), none=NONE), "yellow")

    async def one(self, question: str, names: Mapping[T, str], preset: Sequence[T] = ()) -> T:
        chosen: list[T] = []
        while len(chosen) != 1:
            chosen = await self.several(question, names, preset)
        return chosen[0]

    async def enter(self) -> bool:
        """Wait for the Enter key, showing nothing of what is typed."""
        pressed: asyncio.Queue[str] = asyncio.Queue()

        def read() -> None:
            for press in self._input.read_keys():
                pressed.put_nowait(press.key)

        with self._input.raw_mode(), self._input.attach(read):
            while (key := await pressed.get()) not in (Keys.Enter, Keys.ControlJ):
                if key == Keys.ControlC:
                    raise Interrupted
        return True


@dataclass(frozen=True)
class Dialog:
    """What it takes to ask for an action's arguments. `table` is as it was when the person chose the action."""

    engine: Engine
    table: Roundtable
    screen: Screen
    keyboard: Keyboard


Dialogs = dict[AnyAction, Callable[[Dialog], Awaitable[object | None]]]
