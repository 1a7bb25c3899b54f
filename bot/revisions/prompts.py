"""What a seat is given to check a revision, besides the packet with the new version."""

from bot.revisions.versions import Change, changes, text_in_round
from bot.sources.models import Source
from bot.synthesis.notices import Unread
from bot.table.fitting import Part, cut_to_fit, size_of
from bot.table.models import Turn
from bot.table.public_view import PromptView
from bot.table.roundtable import RoundtableState
from bot.text.templates import prompt

MAX_CHANGES_BYTES = 60_000  # Even in a large window, since all that was added stands in the packet too.

_IN_THE_QUESTION = "The earlier version is the proposal as the question and its context give it."
_ONLY_SPACING = "No words have changed."
_CUT = "A version was cut to fit, so a passage may be listed here only because of that cut."


def how_to_reply(table: RoundtableState, turn: Turn) -> str:
    named = ", ".join(f"Objection {each.number}" for each in table.entries_to_mark(turn))
    marks = "\n" + prompt("revisions/marks", objections=named) if named else ""
    return prompt("revisions/check", version=str(_new_version(table, turn).version), marks=marks)


def objections_to_mark(table: RoundtableState, turn: Turn) -> list[Part]:
    listed = "\n".join(
        f"Objection {each.number}{' (blocking)' if each.blocking else ''}: {each.text}"
        for each in table.entries_to_mark(turn)
    )
    return [("Your open objections", listed)] if listed else []


def what_changed(view: PromptView, turn: Turn, free_bytes: int) -> tuple[list[Part], Unread | None]:
    """The changes since the version that this seat last answered on, as far as they fit."""
    table, new = view.table, _new_version(view.table, turn)
    title = f"What changed in {new.english_name}"
    if new.replaces is None:
        return [(title, _IN_THE_QUESTION)], None
    last_read = max(each.round for each in table.answered if each.label == turn.label and each.id < turn.id)
    found = changes(text_in_round(view, new, last_read), view.source_text(new))
    room = min(free_bytes - size_of(title, _CUT), MAX_CHANGES_BYTES)
    whole = dict(enumerate(map(_worded, found)))
    listed = []
    for text in cut_to_fit(whole, room).values():
        if (room := room - size_of(text)) < 0:
            break
        listed.append(text)
    unread = None if listed == list(whole.values()) else Unread(changes=True)
    if left_out := len(found) - len(listed):
        listed.append(f"[{left_out} more changes are left out, to fit your window.]")
    if new.is_cut or table.sources[new.replaces].is_cut:
        listed.append(_CUT)
    return [(title, "\n\n".join(listed) or _ONLY_SPACING)], unread


def _worded(change: Change) -> str:
    sides = {"Removed": change.removed, "Added": change.added}
    return "\n".join(f"{side}: {text}" for side, text in sides.items() if text)


def _new_version(table: RoundtableState, turn: Turn) -> Source:
    return table.sources[table.revision_in(turn.round).source]
