"""The summary that opens a record: one page that stands alone."""

from collections.abc import Callable

from bot.core.i18n import _, ngettext
from bot.record.outline import Outline, Part, Passage
from bot.text.quotes import word_count

PAGE_WORDS = 400


def summary_section(outline: Outline, link_to: Callable[[str], str]) -> str:
    """The page starts from what is essential, and takes more while there is room. `link_to` links to a section."""
    page: list[Part | str] = [
        outline.question,
        outline.byline,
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
        outline.documents,
        outline.context,
        outline.interjections,
    ]
    by_importance = [
        outline.documents,
        outline.question,
        outline.recommendation,
        outline.why,
        outline.outcome,
        outline.context,
        outline.positions,
        outline.interjections,
        outline.doubts,
        outline.objections,
        outline.verdicts,
    ]
    whole: set[Passage] = set()
    room = PAGE_WORDS - sum(word_count(_shown(each, whole, link_to)) for each in page)
    for part in by_importance:
        for passage in part.passages:
            cost = word_count(_shown(part, whole | {passage}, link_to)) - word_count(
                _shown(part, whole, link_to)
            )
            if cost <= max(room, 0):
                whole.add(passage)
                room -= cost
    return "\n\n".join(filter(None, (_shown(each, whole, link_to) for each in page)))


def _shown(part: Part | str, whole: set[Passage], link_to: Callable[[str], str]) -> str:
    """A part with these passages whole and the others short, and a note on what that leaves out."""
    if isinstance(part, str):
        return part
    body = part.body(each.whole if each in whole else each.short for each in part.passages)
    lacking = [each for each in part.passages if each not in whole and each.short != each.whole]
    if not lacking:
        return part.titled(body)
    if not body:
        note = (
            _("{count} left out here, see {section}.") if part.is_list else _("Left out here, see {section}.")
        )
    elif any(each.short for each in lacking):
        note = _("Shortened here, see {section}.")
    else:
        note = ngettext("{count} more in {section}.", "{count} more in {section}.", len(lacking))
    note = f"*{note.format(count=len(lacking), section=link_to(part.section))}*"
    separator = "\n\n" if "\n" in body or body.startswith((">", "- ")) else " "
    return part.titled(separator.join(filter(None, [body, note])))
