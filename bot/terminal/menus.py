"""The terminal's menu, drawn from the table of actions. Its first choice is the default."""

from dataclasses import dataclass
from typing import Any

from bot.core.domain import actions
from bot.core.domain.actions.action import Action, Label
from bot.core.domain.roundtable import Roundtable
from bot.core.i18n import _
from bot.terminal.keyboard import Keyboard
from bot.terminal.screen import TerminalOutput
from bot.terminal.waiting import is_busy


@dataclass(frozen=True)
class Choice:
    """One line of the menu: an action, or else waiting or quitting, which change nothing."""

    label: Label
    action: Action[Any] | None = None
    quits: bool = False


def choices(table: Roundtable) -> list[Choice]:
    offered = actions.offered(table)
    if (
        table.positions and actions.REVEAL in offered
    ):  # The only person here has spoken, so revealing comes next.
        offered.remove(actions.ADD_POSITION)
        offered.insert(offered.index(actions.REVEAL) + 1, actions.ADD_POSITION)
    listed = [Choice(action.label_for(table), action) for action in offered]
    if table.awaits_credential_check:
        return listed
    if table.stage in actions.ENDED:
        return [_quit(), *listed]
    waiting = [Choice(Label(_("Keep waiting"), "w"))] if is_busy(table) else []
    return [*waiting, *listed, _quit()]


async def choose(offered: list[Choice], screen: TerminalOutput, keyboard: Keyboard) -> Choice:
    screen.say("\n".join(f"  {choice.label.key}  {choice.label.text}" for choice in offered))
    by_name = {name.lower(): choice for choice in offered for name in choice.label}
    keys = [choice.label.key for choice in offered]
    while True:
        try:
            typed = (await keyboard.line(_("Choose [{default}]: ").format(default=keys[0]))).lower() or keys[
                0
            ]
        except EOFError:
            return _quit()
        if typed in by_name:
            return by_name[typed]
        screen.say(_("Type one of {keys}, then Enter.").format(keys=", ".join(keys)), "yellow")


def _quit() -> Choice:
    return Choice(Label(_("Quit"), "q"), quits=True)
