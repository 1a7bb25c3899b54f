"""Following one roundtable: show what is new, then wait for the seats, a flag or the person."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from redis.exceptions import RedisError

from bot.core.errors import Refusal
from bot.core.formatting import labelled, labels, listing
from bot.core.i18n import N_, _
from bot.engine.engine import REDIS_RETRY_S, Engine, Transition, despite_outage
from bot.positions.rules import ADD_POSITION, REVEAL
from bot.revisions.rules import NewVersion
from bot.sources.models import Source
from bot.store.roundtables import RECHECK_S
from bot.table import actions, flow, gates
from bot.table.action import ENDED, AnyAction, Label, as_asker
from bot.table.events import BriefSettled
from bot.table.jobs import side_calls
from bot.table.models import Gate, Status, absent_seats
from bot.table.notices import NoSynthesis
from bot.table.public_view import PublicView
from bot.table.roundtable import WORKING, Roundtable, Stage
from bot.table.wording import secret_concern, shortfall
from bot.terminal.dialogs import arguments_for
from bot.terminal.keyboard import Dialog, Keyboard
from bot.terminal.surface import TerminalSurface
from bot.terminal.transcript import TranscriptScreen, source_lines
from bot.text.command import Command

T = TypeVar("T")

REDIS_PATIENCE_S = 30

_ON_A_TERMINAL = N_("To go on, resume it on a terminal.")
_GATE_ADVICE = {
    Gate.CREDENTIAL: N_("If that is a false alarm, add --allow-credential."),
    Gate.SOURCES: N_("To go on with that, add --accept-sources."),
    Gate.SEARCH: N_("Add --allow-search, or --no-search to go on without that seat."),
}
_STAGE_ADVICE = {
    Stage.SEALED: N_("To reveal them, add --reveal."),
    Stage.NO_QUORUM: N_("To run the failed seats again, resume with --retry."),
    Stage.HOST_FAILED: N_("To ask the Host again, resume with --retry."),
}


@dataclass(frozen=True)
class Order:
    """What `roundtable ask` was told to do."""

    command: Command
    files: list[Source]
    piped: bytes  # What came on standard input, which is kept off the disk until it is checked.
    context: str
    out: Path | None
    resume: str | None
    revision: NewVersion | None
    require: str | None  # The option that every seat must choose.
    as_json: bool
    # The flags that answer for the asker.
    accept_sources: bool
    search: bool | None
    allow_credential: bool
    allow_unchecked: bool
    reveal: bool
    retry: bool


def is_busy(table: Roundtable) -> bool:
    """Whether something is running, so that the roundtable will move without anyone's help."""
    if table.stage is Stage.ANSWERING and not table.turns_to_check:
        return any(table.participant(turn.label).route == "api" for turn in table.turns_with(Status.PENDING))
    return table.stage in WORKING or bool(side_calls(table))


def situation(table: Roundtable) -> str:
    match table.stage:
        case Stage.ASKING:
            return _question(table)
        case Stage.ANSWERING:
            seats = labels(turn.label for turn in table.turns_with(Status.PENDING))
            return _("Waiting for {seats}.").format(seats=seats)
        case Stage.NO_QUORUM:
            return shortfall(table)
        case Stage.INCOMPLETE:
            failed = absent_seats(table.turns_with(Status.FAILED))
            return _("No answer from {seats}.").format(seats=listing(map(str, failed)))
        case Stage.SEALED:
            return _("The answers are in, and sealed.")
        case Stage.OPEN:
            return _(
                "The answers are in. The Host can set them side by side, or the seats can respond first."
            )
        case Stage.HOST_FAILED if table.failed_draft and table.failed_draft.problem:
            return str(NoSynthesis(problem=table.failed_draft.problem))
        case Stage.CONCLUDED if table.awaits_facts:
            return _("The advice depends on facts that only you know.")
        case Stage.CONCLUDED if table.decision:
            return _("The decision is recorded.")
        case Stage.CONCLUDED:
            return _("A roundtable only advises. You decide.")
        case Stage.STOPPED:
            return _("The roundtable was stopped.")
        case _:
            return _("Work is under way.")


def advice(table: Roundtable) -> str:
    """Tell a run that nobody attends how to get past this point."""
    if table.gate is Gate.CREDENTIAL and "--allow-unchecked" in (needed := list(_credential_flags(table))):
        hint = _("To send them anyway, add {flags}.").format(flags=" ".join(needed))
    elif table.gate and not table.stopped:
        hint = _(_GATE_ADVICE.get(table.gate, _ON_A_TERMINAL))
    else:
        hint = _(_STAGE_ADVICE.get(table.stage, _ON_A_TERMINAL))
    return f"{situation(table)}\n{hint}"


def by_flag(table: Roundtable, order: Order) -> Transition | None:
    if table.stage is Stage.SEALED and order.reveal:
        return as_asker(REVEAL, table)
    if table.stage is not Stage.ASKING:
        return None
    given = {"--allow-credential": order.allow_credential, "--allow-unchecked": order.allow_unchecked}
    match table.gate:
        case Gate.CREDENTIAL if all(given[flag] for flag in _credential_flags(table)):
            return as_asker(actions.APPROVE, table)
        case Gate.SOURCES if order.accept_sources:
            return as_asker(actions.APPROVE, table)
        case Gate.SEARCH if order.search is not None:
            return as_asker(actions.APPROVE if order.search else actions.DECLINE, table)
    return None


def _credential_flags(table: Roundtable) -> Iterator[str]:
    """The flags that it takes to pass the credential check. Neither stands in for the other."""
    held = gates.concerned(table, Gate.CREDENTIAL)
    if table.awaits_credential_check or any(source.credential for source in held):
        yield "--allow-credential"
    if any(source.has_unchecked_pictures for source in held):
        yield "--allow-unchecked"


def unsteered(table: Roundtable) -> Transition | None:
    """What `--auto` does for a resumed roundtable that was opened without it."""
    if table.stage is Stage.ASKING and table.gate is Gate.BRIEF:
        return _skip_brief
    action = {Stage.INCOMPLETE: actions.CONTINUE, Stage.OPEN: actions.SYNTHESIZE}.get(table.stage)
    return as_asker(action, table) if action else None


def _skip_brief(table: Roundtable) -> None:
    table.auto = True
    table.add_event(BriefSettled(at=table.now))


def _question(table: Roundtable) -> str:
    if table.awaits_credential_check:
        return _("Your question seems to hold {kind}. Nothing has been stored or sent.").format(
            kind=_(str(table.credential))
        )
    match table.gate:
        case Gate.CREDENTIAL:
            held = gates.concerned(table, Gate.CREDENTIAL)
            found = (labelled(f"- {each.name!s}", secret_concern(each)) for each in held)
            if gates.holds_only_unchecked_pictures(table):
                return "\n".join(
                    [_("A picture could not be checked for secrets. No seat has been sent it."), *found]
                )
            return "\n".join([_("A source seems to hold a credential. No seat has been sent it."), *found])
        case Gate.SEARCH:
            seats = labels(each.label for each in gates.searchers(table))
            return _("May {seats} search the web? {concern}").format(
                seats=seats, concern=gates.search_concern(table)
            )
        case Gate.BRIEF if table.brief:
            return _("Is this the decision? The panel gets this brief beside your question.\n{brief}").format(
                brief=str(table.brief.text)
            )
        case _:
            return _("This is what the seats would get:\n{sources}").format(
                sources=source_lines(gates.new_sources(table))
            )


@dataclass(frozen=True)
class Choice:
    """One line of the menu: an action, or else waiting or quitting, which change nothing."""

    label: Label
    action: AnyAction | None = None
    quits: bool = False
    in_menu: bool = False  # It is listed only under More, though its key always works.


def choices(table: Roundtable) -> list[Choice]:
    """The menu, drawn from the table of actions. Its first choice is the default."""
    offered = actions.offered(table)
    if table.positions and REVEAL in offered:  # The only person here has spoken, so revealing comes next.
        offered.remove(ADD_POSITION)
        offered.insert(offered.index(REVEAL) + 1, ADD_POSITION)
    prominent = actions.next_steps(table) if len(offered) > actions.MAX_BUTTONS else offered
    listed = [Choice(each.label_for(table), each, in_menu=each not in prominent) for each in offered]
    if table.awaits_credential_check:
        return listed
    if table.stage in ENDED and not table.awaits_facts:
        return [_quit(), *listed]
    waiting = [Choice(Label(_("Keep waiting"), "w"))] if is_busy(table) else []
    return [*waiting, *listed, _quit()]


async def choose(offered: list[Choice], screen: TranscriptScreen, keyboard: Keyboard) -> Choice:
    def show(lines: list[Label]) -> None:
        screen.say("\n".join(f"  {label.key}  {label.text}" for label in lines))

    more = Label(_("More"), "+")
    first = [choice.label for choice in offered if not choice.in_menu]
    rest = [choice.label for choice in offered if choice.in_menu]
    show([*first, more] if rest else first)
    by_name = {name.lower(): choice for choice in offered for name in choice.label}
    keys = [choice.label.key for choice in offered]
    while True:
        try:
            typed = (await keyboard.line(_("Choose [{default}]: ").format(default=keys[0]))).lower()
        except EOFError:
            return _quit()
        if choice := by_name.get(typed or keys[0]):
            return choice
        if rest and typed in (more.key, more.text.lower()):
            show(rest)
        else:
            screen.say(_("Type one of {keys}, then Enter.").format(keys=", ".join(keys)), "yellow")


def _quit() -> Choice:
    return Choice(Label(_("Quit"), "q"), quits=True)


@dataclass
class Session:
    """Shows one roundtable as it changes, and passes on what the person at the terminal chooses."""

    engine: Engine
    surface: TerminalSurface
    screen: TranscriptScreen
    keyboard: Keyboard | None  # None when piped.
    order: Order

    @property
    def auto(self) -> bool:
        return self.order.command.flags.auto or not self.keyboard

    async def check_for_credential(self, table: Roundtable) -> None:
        """Put the credential question before the table is stored, so that a secret reaches no disk."""
        flow.advance(table)
        if transition := by_flag(table, self.order):
            transition(table)
        elif not self.keyboard:
            raise Refusal(advice(table))
        else:
            self.screen.say(situation(table), "bold")
            if action := (await choose(choices(table), self.screen, self.keyboard)).action:
                as_asker(action, table)(table)
        if table.awaits_credential_check:
            raise Refusal(_("Cancelled. Ask again without it."))

    async def follow(self, table_id: str, *, until: Callable[[Roundtable], bool]) -> Roundtable:
        """It also ends when the roundtable is over, the asker leaves, or it needs an asker who is not there."""
        while True:
            table, view = await self._patiently_look(table_id)
            self.screen.catch_up(view)
            if until(table):
                return table
            transition = by_flag(table, self.order) or (unsteered(table) if self.auto else None)
            if transition:
                await self.engine.change_with_retry(table_id, transition)
            elif (self.auto and _is_over(table)) or not await self._attend(table):
                return table

    async def _attend(self, table: Roundtable) -> bool:
        """Wait for the next thing to happen. False means that nothing more will."""
        if not self.keyboard:
            if is_busy(table):
                await self._moved(table)
            return is_busy(table)
        if is_busy(table):
            with self.screen.progress(table, _("Enter: steer · Ctrl-C: leave")):
                if not await self._unless_moved(table, self.keyboard.enter()):
                    return True
        self.screen.say(f"\n{situation(table)}", "bold")
        choice = await self._unless_moved(table, choose(choices(table), self.screen, self.keyboard))
        if choice and choice.action:
            await self._act(choice.action, Dialog(self.engine, table, self.screen, self.keyboard))
        return not (choice and choice.quits)

    async def _act(self, action: AnyAction, dialog: Dialog) -> None:
        try:
            if (arguments := await arguments_for(dialog, action)) is not None:
                table = dialog.table
                perform = partial(
                    self.engine.perform, table.id, action, table.asker, *arguments, step=table.step
                )
                await despite_outage(perform)
            if action is actions.GET_RECORD:
                self.screen.unbroken(str(self.surface.path))
            elif action is actions.GET_ADR:
                self.screen.unbroken(str(await self.surface.write_adr(dialog.table.id)))
        except EOFError:
            self.screen.say(_("Nothing was changed."), "dim")
        except Refusal as refusal:
            self.screen.say(str(refusal), "yellow")

    async def _unless_moved(self, table: Roundtable, asking: Coroutine[Any, Any, T]) -> T | None:
        """The answer to a question, or None if the roundtable moved first and made the question pointless."""
        question, moved = asyncio.create_task(asking), asyncio.create_task(self._moved(table))
        try:
            await asyncio.wait([question, moved], return_when=asyncio.FIRST_COMPLETED)
        finally:
            question.cancel()
            moved.cancel()
            await asyncio.gather(question, moved, return_exceptions=True)
        return (moved if question.cancelled() else question).result()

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
                # No sweep runs in the terminal, so a lost job is queued again here.
                with suppress(RedisError):
                    await self.engine.wake(table.id)

    async def _patiently_look(self, table_id: str) -> tuple[Roundtable, PublicView]:
        for _attempt in range(int(REDIS_PATIENCE_S / REDIS_RETRY_S)):
            with suppress(RedisError):
                return await self.surface.look(table_id)
            await asyncio.sleep(REDIS_RETRY_S)
        return await self.surface.look(table_id)


def _is_over(table: Roundtable) -> bool:
    return table.stage is Stage.CONCLUDED and not is_busy(table)


def _progress(table: Roundtable) -> object:
    return table.stage, table.gate, table.step, table.turns, len(table.events), len(table.drafts_to_confirm)
