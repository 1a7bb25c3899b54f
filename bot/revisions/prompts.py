"""What a seat is given to check a revision, besides the packet with the new version."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from bot.revisions.versions import text_in_round
from bot.sources.models import Source
from bot.synthesis.notices import Unread
from bot.table.fitting import Part, cut_to_fit, size_of
from bot.table.models import Turn
from bot.table.public_view import PromptView
from bot.table.roundtable import RoundtableState
from bot.text.cache import cached_by_text
from bot.text.sentences import sentence_spans
from bot.text.syntax import with_line_feeds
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
    listed = []
    for text in cut_to_fit(dict(enumerate(found)), room).values():
        if (room := room - size_of(text)) < 0:
            break
        listed.append(text)
    unread = None if listed == found else Unread(changes=True)
    if left_out := len(found) - len(listed):
        listed.append(f"[{left_out} more changes are left out, to fit your window.]")
    if new.is_cut or table.sources[new.replaces].is_cut:
        listed.append(_CUT)
    return [(title, "\n\n".join(listed) or _ONLY_SPACING)], unread


def _new_version(table: RoundtableState, turn: Turn) -> Source:
    return table.sources[table.revision_in(turn.round).source]


# What changed between two versions of a text. Where its lines wrap makes no difference.

MAX_SENTENCE_CHARS = 600  # Anything longer is mostly code or data, which is compared line by line.
CHANGE_BYTES = 60

# A blank line ends a paragraph, and so does a line that starts a list item, a table row or a heading.
_PARAGRAPH_END = re.compile(r"\n(?=[ \t]*(?:\n|[-*+•] |\d+[.)] |[|#]))")


@cached_by_text(lambda found: sum(CHANGE_BYTES + len(each) for each in found))
def changes(old: str, new: str) -> list[str]:
    """The changes in the order of the text, in whole sentences. A passage that moved is removed and added."""
    before, after = list(_sentences(old)), list(_sentences(new))
    found = []
    old_start = new_start = 0
    for old_end, new_end in [*_kept(before, after), (len(before), len(after))]:
        removed, added = "\n".join(before[old_start:old_end]), "\n".join(after[new_start:new_end])
        if "".join(removed.split()) != "".join(added.split()):
            sides = {"Removed": removed, "Added": added}
            found.append("\n".join(f"{side}: {text}" for side, text in sides.items() if text))
        old_start, new_start = old_end + 1, new_end + 1
    return found


def _sentences(text: str) -> Iterator[str]:
    for paragraph in _PARAGRAPH_END.split(with_line_feeds(text)):
        for start, end in sentence_spans(paragraph, 0, len(paragraph)):
            sentence = paragraph[start:end]
            pieces = sentence.split("\n") if len(sentence) > MAX_SENTENCE_CHARS else [sentence]
            yield from (" ".join(piece.split()) for piece in pieces if piece.strip())


def _kept(before: list[str], after: list[str]) -> Iterator[tuple[int, int]]:
    """The places, in both versions, of each sentence that stayed.

    difflib takes quadratic time over many scattered changes, so it gets only the sentences that both versions have.
    """
    shared = set(before) & set(after)
    in_old = [place for place, sentence in enumerate(before) if sentence in shared]
    in_new = [place for place, sentence in enumerate(after) if sentence in shared]
    matcher = SequenceMatcher(None, [before[place] for place in in_old], [after[place] for place in in_new])
    for old_start, new_start, size in matcher.get_matching_blocks():
        yield from ((in_old[old_start + step], in_new[new_start + step]) for step in range(size))
