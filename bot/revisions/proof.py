"""Checking that an objection is fixed: by words that are new in the document, or by a passage that is gone from it."""

from bot.core.formatting import shorten
from bot.documents.notices import needs_confirmation
from bot.objections.models import Entry
from bot.revisions.models import Mark, MarkFinding
from bot.revisions.replies import Marked, marks_of
from bot.revisions.versions import documents, lineage, text_in_round
from bot.sources.models import Source
from bot.table.models import Turn
from bot.table.public_view import PromptView
from bot.text.quotes import holds_words, locate, word_count

MIN_WORDS = 4  # Fewer, such as a heading, name a subject and say nothing about it.
MAX_PASSAGES = 20  # Of one mark.
MAX_KEPT_CHARS = 600  # Every mark is kept in the state, which has to stay small.

# When a seat quotes several passages, the first of these that any of them has is the one that counts.
_BEST_FIRST: tuple[MarkFinding, ...] = ("added", "removed", "cut", "not_new", "not_found", "too_short")


def checked_marks(view: PromptView, turn: Turn) -> list[Mark]:
    """What a seat's reply shows for each objection that it was asked about."""
    table = view.table
    new, entries = table.sources[table.revision_in(turn.round).source], table.entries_to_mark(turn)
    written = marks_of(table, turn, view.answer(turn).text)
    marks = []
    for entry in entries:
        own = [each for each in written if each.number == entry.number]
        # An objection that is marked in two ways stays open.
        marked = next((each for each in own if each.claim == "open"), own[0] if own else None)
        finding, words = _finding(view, new, entry, marked)
        marks.append(Mark(number=entry.number, label=turn.label, finding=finding, words=_kept(words)))
    return marks


def undone_fixes(view: PromptView, old: Source | None, new_text: str) -> list[int]:
    """The fixed objections whose proof no longer holds. A fix in another document is not touched."""
    table = view.table
    others = [version.id for each in documents(table) if each != old for version in lineage(table, each)]
    latest = {mark.number: (mark, each.source) for each in table.revisions for mark in each.marks}
    return [
        mark.number
        for mark, source_id in latest.values()
        if mark.status == "fixed"
        and source_id not in others
        and (locate(mark.words, new_text) is None) == (mark.finding == "added")
    ]


def _finding(view: PromptView, new: Source, entry: Entry, marked: Marked | None) -> tuple[MarkFinding, str]:
    if marked is None:
        # It may have withdrawn it in the words that any round allows.
        return ("withdrawn", entry.reason) if entry.status == "withdrawn" else ("silent", "")
    if marked.claim == "open":
        return "open", marked.reason
    if marked.claim == "withdrawn":
        return ("withdrawn", marked.reason) if word_count(marked.reason) else ("no_reason", "")
    # A fix is measured against the version that was objected to, which need not be the last one.
    assert entry.turn is not None
    old_text = text_in_round(view, new, view.table.turns[entry.turn].round)
    is_cut = new.is_cut or needs_confirmation(new.notes)
    found = [
        (_proof(passage, old_text, view.source_text(new), is_cut=is_cut), passage)
        for passage in (marked.quotations or marked.clauses)[:MAX_PASSAGES]
    ]
    if not marked.quotations:  # Its own words are no failed quotation.
        found = [each for each in found if each[0] not in ("not_found", "too_short")]
    return min(found, key=lambda each: _BEST_FIRST.index(each[0]), default=("no_quotation", ""))


def _proof(passage: str, old: str, new: str, *, is_cut: bool) -> MarkFinding:
    if word_count(passage) < MIN_WORDS:
        return "too_short"
    was_there = locate(passage, old) is not None
    if locate(passage, new):
        return "not_new" if was_there else "added"
    if not was_there or _mostly_remains(passage, new):
        return "not_found"
    return "cut" if is_cut else "removed"


def _mostly_remains(passage: str, new: str) -> bool:
    """A passage in which a word was corrected has not been removed."""
    words = passage.split()
    remaining = [holds_words(new, " ".join(run)) for run in zip(words, words[1:], words[2:], strict=False)]
    return sum(remaining) > len(remaining) / 2


def _kept(words: str) -> str:
    """Whole words only, so that a quotation can be found again."""
    kept = shorten(words, MAX_KEPT_CHARS)
    return kept if len(words) <= MAX_KEPT_CHARS or " " not in kept else f"{kept.rpartition(' ')[0]} …"
