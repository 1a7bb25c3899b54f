"""What the asker may do at each stage. The first choice is the obvious one."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from bot.core.domain import decisions, gates, steering
from bot.core.domain.models import Gate, Status
from bot.core.domain.roundtable import Roundtable, Stage
from bot.engine.engine import Transition
from bot.terminal.dialogs import Dialogs
from bot.terminal.keyboard import Keyboard
from bot.terminal.screen import Screen
from bot.terminal.waiting import is_busy


@dataclass(frozen=True)
class Choice:
    key: str
    label: str
    transition: Transition | None = None
    dialog: Callable[[Dialogs], Awaitable[Transition | None]] | None = None


QUIT = Choice("q", "Quit")

_WAIT = Choice("w", "Keep waiting")
_PASTE = Choice("p", "Paste answer", dialog=Dialogs.paste)
_ROUND = Choice("r", "Response round", dialog=Dialogs.response_round)
_INTERJECT = Choice("i", "Interject", dialog=Dialogs.interject)
_SOURCE = Choice("a", "Add source", dialog=Dialogs.add_source)
_POSITION = Choice("m", "Add my position", dialog=Dialogs.position)


def choices(table: Roundtable) -> list[Choice]:
    if table.stage in (Stage.CONCLUDED, Stage.STOPPED):
        return [QUIT, *_closed(table)]
    if table.awaits_credential_check:
        return _gate(table)
    stop = Choice("x", "Stop", partial(steering.stop, by=table.asker))
    return [*([_WAIT] if is_busy(table) else []), *_open(table), stop, QUIT]


async def choose(offered: list[Choice], screen: Screen, keyboard: Keyboard) -> Choice:
    screen.say("\n".join(f"  {choice.key}  {choice.label}" for choice in offered))
    by_name = {name.lower(): choice for choice in offered for name in (choice.key, choice.label)}
    while True:
        try:
            typed = (await keyboard.line(f"Choose [{offered[0].key}]: ")).lower() or offered[0].key
        except EOFError:
            return QUIT
        if typed in by_name:
            return by_name[typed]
        screen.say(f"Type one of {', '.join(choice.key for choice in offered)}, then Enter.", "yellow")


def _open(table: Roundtable) -> list[Choice]:
    retry = [_step(table, "t", "Retry", steering.retry)]
    mend = (retry if table.turns_with(Status.FAILED) else []) + ([_PASTE] if steering.pastable(table) else [])
    match table.stage:
        case Stage.ASKING:
            return _gate(table)
        case Stage.ANSWERING | Stage.INCOMPLETE:
            go_on = [_step(table, "c", "Continue without them", steering.go_on)] if table.has_quorum else []
            return [*mend, *go_on, _POSITION]
        case Stage.NO_QUORUM:
            return mend
        case Stage.SEALED:
            reveal = Choice("v", "Reveal", partial(decisions.reveal, by=table.asker))
            return [*([reveal, _POSITION] if table.positions else [_POSITION, reveal]), _SOURCE, *mend]
        case Stage.OPEN:
            synthesize = _step(table, "s", "Synthesize", steering.synthesize)
            return [synthesize, _ROUND, _INTERJECT, _SOURCE, _POSITION, *mend]
        case Stage.HOST_FAILED:
            return [*retry, _ROUND]
        case _:
            return []


def _gate(table: Roundtable) -> list[Choice]:
    """Where something private is at stake, the careful choice comes first."""
    match table.gate:
        case Gate.CREDENTIAL:
            keep_back = _step(
                table, "n", "Cancel" if table.awaits_credential_check else "Leave it out", gates.decline
            )
            return [keep_back, _step(table, "y", "Send anyway", gates.approve)]
        case Gate.SEARCH:
            disable = _step(table, "n", "Disable seat", gates.decline)
            return [disable, _step(table, "y", "Allow search", gates.approve)]
        case _:
            edit = [Choice("e", "Edit brief", dialog=Dialogs.edit_brief)] if table.gate is Gate.BRIEF else []
            return [_step(table, "c", "Continue", gates.approve), *edit]


def _closed(table: Roundtable) -> list[Choice]:
    offered = [Choice("d", "Amend decision" if table.decision else "Record decision", dialog=Dialogs.decide)]
    if table.decision and not table.decision.outcome:
        offered.append(Choice("u", "Record outcome", dialog=Dialogs.outcome))
    return [*offered, _POSITION, _step(table, "o", "Reopen", steering.reopen)]


def _step(table: Roundtable, key: str, label: str, transition: Callable[..., None]) -> Choice:
    return Choice(key, label, partial(transition, by=table.asker, step=table.step))
