"""Following one roundtable: show what is new, then wait for the seats, a flag or the asker."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from redis.exceptions import RedisError

from bot.core.domain import actions, flow
from bot.core.domain.actions.action import Action, as_asker
from bot.core.domain.arguments import NoArguments
from bot.core.domain.public_view import PublicView
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.state import Stage
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.engine.engine import REDIS_RETRY_S, Engine, despite_outage
from bot.store.roundtables import RECHECK_S
from bot.terminal import menus, waiting
from bot.terminal.dialogs import Dialogs
from bot.terminal.keyboard import Keyboard
from bot.terminal.order import Answers
from bot.terminal.screen import TerminalOutput
from bot.terminal.surface import TerminalSurface

T = TypeVar("T")

REDIS_PATIENCE_S = 30


@dataclass
class Session:
    """Shows one roundtable as it changes, and passes on what the person at the terminal chooses."""

    engine: Engine
    surface: TerminalSurface
    screen: TerminalOutput
    keyboard: Keyboard | None  # None when piped.
    answers: Answers
    auto: bool

    async def check_for_credential(self, table: Roundtable) -> None:
        """Put the credential question before the table is stored, so that a secret reaches no disk."""
        flow.advance(table)
        transition = waiting.by_flag(table, self.answers)
        if not transition and not self.keyboard:
            raise Refusal(waiting.advice(table))
        if not transition and self.keyboard:
            self.screen.say(waiting.situation(table), "bold")
            choice = await menus.choose(menus.choices(table), self.screen, self.keyboard)
            transition = as_asker(choice.action, table, NoArguments()) if choice.action else None
        if transition:
            transition(table)
        if table.awaits_credential_check:
            raise Refusal(_("Cancelled. Ask again without it."))

    async def follow(self, table_id: str) -> Roundtable:
        """Until the roundtable is over, the asker leaves, or it needs an asker who is not there."""
        while True:
            table = await self._show(table_id)
            transition = waiting.by_flag(table, self.answers) or (
                waiting.unsteered(table) if self.auto else None
            )
            if transition:
                await self.engine.change_with_retry(table_id, transition)
            elif (self.auto and _is_over(table)) or not await self._attend(table):
                return table

    async def _attend(self, table: Roundtable) -> bool:
        """Wait for the next thing to happen. False means that nothing more will."""
        if not self.keyboard:
            if waiting.is_busy(table):
                await self._moved(table)
            return waiting.is_busy(table)
        if waiting.is_busy(table):
            with self.screen.progress(table, _("Enter: steer · Ctrl-C: leave")):
                if await self._unless_moved(table, self.keyboard.enter()) is None:
                    return True
        self.screen.say(f"\n{waiting.situation(table)}", "bold")
        choice = await self._unless_moved(
            table, menus.choose(menus.choices(table), self.screen, self.keyboard)
        )
        if choice is None:
            return True
        if action := choice.result().action:
            await self._act(action, Dialogs(self.engine, table, self.screen, self.keyboard))
        return not choice.result().quits

    async def _act(self, action: Action[Any], dialogs: Dialogs) -> None:
        try:
            if call := await dialogs.call_for(action):
                await despite_outage(partial(self.engine.perform, dialogs.table.id, call))
            if action is actions.GET_RECORD:
                self.screen.unbroken(str(self.surface.path))
        except EOFError:
            self.screen.say(_("Nothing was changed."), "dim")
        except Refusal as refusal:
            self.screen.say(str(refusal), "yellow")

    async def _show(self, table_id: str) -> Roundtable:
        table, view = await self._patiently_look(table_id)
        self.screen.catch_up(view)
        return table

    async def _unless_moved(
        self, table: Roundtable, asking: Coroutine[Any, Any, T]
    ) -> asyncio.Task[T] | None:
        """The finished question, or None if the roundtable moved first and made it pointless."""
        question, moved = asyncio.create_task(asking), asyncio.create_task(self._moved(table))
        try:
            await asyncio.wait([question, moved], return_when=asyncio.FIRST_COMPLETED)
        finally:
            question.cancel()
            moved.cancel()
            await asyncio.gather(question, moved, return_exceptions=True)
        if question.cancelled():
            return moved.result()
        question.result()
        return question

    async def _moved(self, table: Roundtable) -> None:
        while True:
            self.surface.changed.clear()
            if _progress((await self._patiently_look(table.id))[0]) != _progress(table):
                return
            try:
                # In Python 3.11, `wait_for` would swallow a cancellation that comes together with a change.
                async with asyncio.timeout(RECHECK_S):
                    await self.surface.changed.wait()
            except TimeoutError:
                with suppress(
                    RedisError
                ):  # No sweep runs in the terminal, so a lost job is queued again here.
                    await self.engine.wake(table.id)

    async def _patiently_look(self, table_id: str) -> tuple[Roundtable, PublicView]:
        for _attempt in range(int(REDIS_PATIENCE_S / REDIS_RETRY_S)):
            with suppress(RedisError):
                return await self.surface.look(table_id)
            await asyncio.sleep(REDIS_RETRY_S)
        return await self.surface.look(table_id)


def _is_over(table: Roundtable) -> bool:
    return table.stage is Stage.CONCLUDED and not waiting.is_busy(table)


def _progress(table: Roundtable) -> object:
    return table.stage, table.gate, table.step, table.turns, len(table.events), len(table.drafts_to_confirm)
