"""`roundtable ask`, from start to finish."""

import asyncio
import secrets
import shlex
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from redis.exceptions import RedisError
from rich.cells import cell_len, set_cell_size

from bot.config import Config
from bot.core.errors import OverLimit, Refusal, SetupError, Stale
from bot.core.formatting import shorten
from bot.core.i18n import N_, _, in_language
from bot.core.notice import Notice
from bot.core.tasks import in_background
from bot.engine.create import NO_SEATS, Request, new_table
from bot.engine.engine import Engine, Gone
from bot.engine.runtime import open_engine
from bot.engine.worker import working
from bot.options.names import required_option
from bot.options.wording import unmet_requirement
from bot.record.files import Folder
from bot.record.jobs import archive
from bot.revisions.notices import NotChecked, Unchanged
from bot.revisions.rules import CHECK_REVISION, NewVersion, give_up
from bot.settings import Settings
from bot.store.server import MEMORY_URL, redis_url_for
from bot.table import actions
from bot.table.action import as_asker
from bot.table.gates import PRIVATE_GATES
from bot.table.notices import TakenOut
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable, Stage
from bot.table.wording import cost
from bot.terminal.json_report import AskReport
from bot.terminal.keyboard import Interrupted, Keyboard
from bot.terminal.session import Order, Session, advice
from bot.terminal.sources import links, local_person
from bot.terminal.surface import TerminalSurface
from bot.terminal.transcript import TranscriptScreen

MAX_LISTED = 30
QUESTION_CHARS = 60
WORKSPACE = "terminal"
NOT_CHOSEN = 3  # A seat did not choose the option that --require names.
INTERRUPTED = 130
NOTHING_KEPT = N_("There is no Redis, so nothing is kept but the record, and this run cannot be resumed.")


def _seats(engine: Engine) -> str:
    """Like the list of roundtables, this belongs to no one roundtable, so it is in English."""
    roster = engine.roster
    if not roster.seats:
        raise Refusal(" ".join([*roster.notes, NO_SEATS]))
    width = max(cell_len(seat.label) for seat in roster.seats)
    lines = [
        f"@{set_cell_size(seat.label, width)}  {seat.model or f'{seat.route} seat'}, {seat.family} family"
        + (", searches the web" if seat.search else "")
        for seat in roster.seats
    ]
    return "\n".join([*lines, *roster.notes])


async def _roundtables(engine: Engine) -> str:
    tables = []
    for table_id in (await engine.store.ids())[-MAX_LISTED:]:
        if stored := await engine.store.load_if_readable(table_id):
            tables.append(PublicRoundtable.of(stored.table))
    lines = [
        f"{table.id}  {table.created_at.astimezone():%Y-%m-%d %H:%M}  {table.stage:12}  "
        + shorten(table.question, QUESTION_CHARS)
        for table in tables
    ]
    return "\n".join(lines) or "No roundtable has been held in the terminal yet."


async def ask(
    settings: Settings, config: Config, environ: Mapping[str, str], order: Order, report: AskReport
) -> int:
    """Returns the exit status, and leaves what came of the run in `report`."""
    screen, queue = TranscriptScreen(), f"ask-{secrets.token_hex(8)}"
    # The hourly limit shares a budget fairly among people, and here there is only one.
    config = config.model_copy(update={"limits": config.limits.model_copy(update={"per_user_per_hour": 0})})
    async with (
        redis_url_for(settings, allow_memory=True) as url,
        open_engine(config, environ, url, WORKSPACE, queue=queue, in_terminal=True) as engine,
    ):
        if subcommand := order.command.subcommand:
            screen.say(_seats(engine) if subcommand == "seats" else await _roundtables(engine))
            return 0
        folder = Folder((order.out or settings.data_dir).absolute(), settings.data_dir)
        engine.surface = surface = TerminalSurface(engine, folder, order.piped)
        is_attended = not order.as_json and sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
        session = Session(engine, surface, screen, Keyboard(screen) if is_attended else None, order)
        try:
            status = await _Run(session, report, kept=url != MEMORY_URL).hold()
        finally:
            report.view, report.record = surface.view, surface.path
    if surface.path:
        screen.unbroken(str(surface.path))
    return status


class _Run:
    def __init__(self, session: Session, report: AskReport, kept: bool) -> None:
        self._session, self._report, self._kept = session, report, kept
        self._engine, self._screen, self._order = session.engine, session.screen, session.order
        self._required: str | None = None

    async def hold(self) -> int:
        table = await self._stored(self._order.resume) if self._order.resume is not None else self._new()
        if self._order.require is not None:
            self._required = required_option(table.options, self._order.require)
        with in_language(None if self._order.as_json else table.locale):  # JSON is always in English.
            return await self._hold(table)

    async def _hold(self, table: Roundtable) -> int:
        try:
            if table.awaits_credential_check:
                await self._session.check_for_credential(table)
        except Interrupted:
            return INTERRUPTED
        await self._session.surface.write_record(table)
        self._screen.opening(PublicRoundtable.of(table))
        for note in (*self._engine.roster.notes, *([] if self._kept else [_(NOTHING_KEPT)])):
            self._screen.warn(note)
        # LiteLLM loads while the sources are read. A resumed roundtable may need no model at all.
        loading = [self._engine.models.warm_up([])] if self._order.resume is None else []
        try:
            async with working(self._engine, grace_s=0, sweeps=False), in_background(*loading):
                return await self._outcome(table)
        finally:
            if self._kept:
                with suppress(RedisError):
                    await _tidy(self._engine, table.id)

    async def _outcome(self, table: Roundtable) -> int:
        following = asyncio.create_task(self._follow(table))
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(ending, following.cancel)
        try:
            ended = await following
        except (asyncio.CancelledError, Interrupted):
            self._end_with("interrupted", _("Interrupted. {advice}").format(advice=self._way_back(table)))
            return INTERRUPTED
        except OverLimit as refusal:
            if self._order.resume is None:
                await self._session.surface.remove_record()
            self._end_with(refusal.limit, str(refusal))
            return 1
        except Gone:
            await self._session.surface.remove_record()
            self._screen.say(_("The roundtable and its record are deleted."))
            self._report.fail("gone", _("The roundtable and its record are deleted."))
            return NOT_CHOSEN if self._required else 0
        except (RedisError, SetupError) as error:
            cause = _("Redis has stopped answering.") if isinstance(error, RedisError) else error
            self._end_with("unavailable", f"{cause} {self._way_back(table)}")
            return 1
        return self._conclude(ended)

    def _conclude(self, ended: Roundtable) -> int:
        if (unchecked := self._unchecked(ended)) and not isinstance(unchecked, Unchanged):
            self._report.fail("invalid", str(unchecked))
            return 1
        self._screen.say("\n" + _("Total: {cost}").format(cost=cost(ended.cost)), "dim")
        if ended.stage is not Stage.CONCLUDED and not unchecked:
            hint = "" if self._session.keyboard else f"{advice(ended)}\n"
            self._screen.warn(f"{hint}{self._way_back(ended)}")
            if ended.gate in PRIVATE_GATES:  # Only the last line, which has the flag, names no held source.
                hint = f"{_('A source is held for a private check.')} {advice(ended).splitlines()[-1]}\n"
            self._report.fail("needs_person", f"{hint}{self._way_back(ended)}")
        if self._required and (problem := unmet_requirement(PublicRoundtable.of(ended), self._required)):
            self._end_with("not_chosen", problem)
            return NOT_CHOSEN
        is_done = unchecked or ended.stage is Stage.CONCLUDED or (ended.synthesis and self._session.keyboard)
        return 0 if is_done else 1

    def _unchecked(self, table: Roundtable) -> Notice | None:
        """Why `--revision` led to no round. A run that nobody attends then ends, and calls no model."""
        return table.revisions[-1].problem if self._order.revision and not self._session.keyboard else None

    def _end_with(self, code: str, message: str) -> None:
        self._screen.warn(f"\n{message}")
        self._report.fail(code, message)

    async def _follow(self, table: Roundtable) -> Roundtable:
        engine = self._engine
        if self._order.resume is None:
            await engine.open(table, payer=table.asker)
        elif self._order.revision:
            await engine.change(table.id, partial(_revise, given=self._order.revision), payer=table.asker)
        else:
            await engine.change(table.id, partial(_pick_up, retry=self._order.retry))
            await engine.wake(table.id)
        table = await self._session.follow(table.id, until=lambda latest: bool(self._unchecked(latest)))
        for job in engine.pending_jobs(table):
            if job.kind == "archive":  # Nothing would be left to run it.
                await archive(engine, table, job)
        table, view = await self._session.surface.look(table.id)
        self._screen.catch_up(view)
        return table

    def _new(self) -> Roundtable:
        order, asker = self._order, local_person()
        request = Request(
            id=secrets.token_hex(5),
            asker=asker,
            question=order.command.question,
            flags=order.command.flags.model_copy(update={"auto": self._session.auto}),
            context=order.context,
            sources=[*links(order.command.question, asker), *links(order.context, asker), *order.files],
        )
        table = new_table(self._engine.config, self._engine.roster, request)
        table.command_flags = order.command.flags  # Without the --auto that a pipe implies.
        for each in table.participants:
            if each.route == "mailbox":
                raise Refusal(
                    f"@{each.seat} is a guest seat, whose mailbox only `roundtable serve` runs. "
                    "Ask in Slack, or leave it out of --seats."
                )
            if each.route == "paste" and not self._session.keyboard:
                raise Refusal(
                    f"@{each.seat} is a paste seat, which needs a terminal. Leave it out of --seats."
                )
        return table

    async def _stored(self, table_id: str) -> Roundtable:
        try:
            return await self._engine.get(table_id.strip())
        except Stale:
            hint = "`roundtable ask list` shows those that are." if self._kept else NOTHING_KEPT
            raise Refusal(f"No roundtable {shorten(table_id, 40)} is stored. {hint}") from None

    def _way_back(self, table: Roundtable) -> str:
        if not self._kept:
            return _("The record holds all that there is.")
        out = f" --out {shlex.quote(str(self._order.out))}" if self._order.out else ""
        return _("To go on: roundtable ask --resume {id}{flags}").format(id=table.id, flags=out)


def _pick_up(table: Roundtable, retry: bool) -> None:
    if retry:
        with suppress(Stale):  # Nothing has failed.
            as_asker(actions.RETRY, table)(table)


def _revise(table: Roundtable, given: NewVersion) -> None:
    if table.awaited_revision:  # An earlier run left its version at a gate, and this one takes its place.
        give_up(table, NotChecked(reasons=(TakenOut(name=table.asker.name),)))
    as_asker(CHECK_REVISION, table, given)(table)


async def _tidy(engine: Engine, table_id: str) -> None:
    """Nobody will read this run's queue again, and nothing sweeps the terminal's roundtables."""
    await engine.store.redis.zrem(engine.store.keys.due, table_id)
    await engine.store.spending.release(table_id)
    await drop_queue(engine)


async def drop_queue(engine: Engine) -> None:
    """Remove the keys of a queue that belonged to this process alone."""
    redis = engine.store.redis
    async for key in redis.scan_iter(f"{engine.docket.prefix}:*", count=1000):
        await redis.delete(key)
