"""The summary that opens a record: one page that stands alone."""

from collections.abc import Callable, Iterator

from bot.core.i18n import _
from bot.record.outline import Outline, Part, Passage
from bot.text.quotes import word_count

PAGE_WORDS = 400


def summary_section(outline: Outline, link_to: Callable[[str], str]) -> str:
    """The page starts from what is essential, and takes more while there is room. `link_to` links to a section."""
    page: list[Part | str] = [
        outline.question,
        outline.byline,
        outline.documents,
        outline.missing,
        outline.decision,
        outline.terms,
        outline.why,
        outline.dissent,
        outline.reversal,
        outline.outcome,
        outline.choices,
        outline.recommendation,
        outline.doubts,
        outline.verdicts,
        outline.positions,
        outline.accepted_risks,
        outline.objections,
        outline.closed_objections,
        outline.context,
        outline.interjections,
    ]
    by_importance = [
        outline.recommendation,
        outline.why,
        outline.outcome,
        outline.question,
        outline.positions,
        outline.doubts,
        outline.context,
        outline.interjections,
        outline.objections,
        outline.accepted_risks,
        outline.verdicts,
    ]
    whole: set[Passage] = set()
    room = PAGE_WORDS - sum(word_count(_shown(each, whole, link_to)) for each in page)
    for part in by_importance:
        before = word_count(_shown(part, whole, link_to))
        fits = word_count(str(part)) - before <= max(room, 0)
        whole.update(part.passages if fits else _fitting(part, room))
        room -= word_count(_shown(part, whole, link_to)) - before
    return "\n\n".join(filter(None, (_shown(each, whole, link_to) for each in page)))


def _fitting(part: Part, room: float) -> Iterator[Passage]:
    for passage in part.passages:
        if (cost := word_count(passage.whole) - word_count(passage.short)) <= room:
            room -= cost
            yield passage


def _shown(part: Part | str, whole: set[Passage], link_to: Callable[[str], str]) -> str:
    """A part with these passages whole and the others short, and a note on what that leaves out."""
    if isinstance(part, str):
        return part
    body = part.body(each.whole if each in whole else each.short for each in part.passages)
    lacking = [each for each in part.passages if each not in whole and each.short != each.whole]
    if not lacking:
        return part.titled(body)
    dropped = sum(not each.short for each in lacking)
    if dropped and part.is_list:
        note = _("{count} more in {section}.") if body else _("{count} left out here: see {section}.")
    else:
        note = _("Shortened here: see {section}.") if body else _("Left out here: see {section}.")
    note = f"*{note.format(count=dropped, section=link_to(part.section))}*"
    separator = "\n\n" if "\n" in body or body.startswith((">", "- ")) else " "
    return part.titled(separator.join(filter(None, [body, note])))
