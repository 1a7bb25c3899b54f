"""`ask seats` and `ask list`. They belong to no one roundtable, so they are in English."""

from contextlib import suppress

from rich.cells import cell_len, set_cell_size

from bot.core.domain.public_view import PublicRoundtable
from bot.core.errors import NewerFormat, Refusal
from bot.core.formatting import shorten
from bot.core.text.command import Subcommand
from bot.engine.create import NO_SEATS
from bot.engine.engine import Engine

MAX_LISTED = 30
QUESTION_CHARS = 60


async def listing(engine: Engine, subcommand: Subcommand) -> str:
    return _seats(engine) if subcommand == "seats" else await _roundtables(engine)


def _seats(engine: Engine) -> str:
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
        with suppress(NewerFormat):
            if stored := await engine.store.load(table_id):
                tables.append(PublicRoundtable.of(stored.table))
    lines = [
        f"{table.id}  {table.created_at.astimezone():%Y-%m-%d %H:%M}  {table.stage:12}  "
        + shorten(table.question, QUESTION_CHARS)
        for table in tables
    ]
    return "\n".join(lines) or "No roundtable has been held in the terminal yet."
