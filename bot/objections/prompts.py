"""The objections as parts of a prompt: a seat's own in a response round, and all open ones for the Host."""

from bot.core.formatting import shorten
from bot.objections.models import Entry
from bot.table import blinding
from bot.table.models import Turn
from bot.table.roundtable import RoundtableState
from bot.text.templates import prompt

REMINDER_CHARS = 300  # It only has to tell which objection a number stands for. The answers hold the rest.
SHARE_OF_WINDOW = 0.2


def own_objections(table: RoundtableState, turn: Turn) -> list[tuple[str, str]]:
    """The part of a prompt that numbers what the seat holds open, so that it can withdraw any of it."""
    if table.rounds[turn.round - 1].is_fresh_take:
        return []
    lines = [f"#{each.number} {reminder(table, each)}" for each in table.open_entries_of(turn.label)]
    return [("Your open objections", "\n".join([*lines, prompt("objections/withdraw")]))] if lines else []


def reminder(table: RoundtableState, entry: Entry) -> str:
    """The start of an objection on one line, in which its seat does not name itself."""
    text = entry.text if entry.turn is None else blinding.masked(table, table.turns[entry.turn], entry.text)
    return ("Blocking: " if entry.blocking else "") + shorten(text, REMINDER_CHARS)


def listed_for_host(table: RoundtableState, free_bytes: int) -> list[tuple[str, str]]:
    """The open objections under letters. If they would take more than their share of the room, the last are left out."""
    lines, size = [], 0
    for objection in table.open_objections:
        entry = objection.standing[0]
        who = "A teammate" if entry.person else blinding.token(table.participant(entry.raised_by))
        line = f"#{objection.number} {who}: {reminder(table, entry)}"
        size += len(line.encode())
        if size > free_bytes * SHARE_OF_WINDOW:
            break
        lines.append(line)
    title = "Numbered objections, which the team already sees: make no agreement or lone point of them"
    return [(title, "\n".join(lines))] if lines else []
