"""A revision's result, as the thread, the record, the terminal and programs all get it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from bot.core.formatting import clauses, in_quotes, labelled, labels, listing, shorten
from bot.core.i18n import _, ngettext
from bot.objections.models import Entry, Objection
from bot.objections.wording import raiser
from bot.revisions.models import Mark, Revision, RevisionChecked
from bot.revisions.notices import FixUndone, Found
from bot.table.events import Event
from bot.table.public_view import PublicView
from bot.table.quotations import Address
from bot.table.roundtable import RoundtableState
from bot.text import markdown

Group = Literal["open", "new", "fixed", "withdrawn"]

TEXT_CHARS = 140  # The list of objections and the seats' answers have the whole.


@dataclass(frozen=True)
class Outcome:
    """What one revision made of one objection, whatever has become of it since."""

    objection: Objection
    entries: list[Entry]  # Those that the revision checked, and those that its round raised.
    marks: dict[int, Mark]  # For each entry that it checked, by the entry's number.

    def left_open(self, entry: Entry) -> bool:
        return entry.number not in self.marks or self.marks[entry.number].status == "open"

    @property
    def group(self) -> Group:
        if not self.marks:
            return "new"
        if any(map(self.left_open, self.entries)):
            return "open"
        return "fixed" if any(mark.status == "fixed" for mark in self.marks.values()) else "withdrawn"

    @property
    def blocks(self) -> bool:
        return any(entry.blocking and self.left_open(entry) for entry in self.entries)


def outcomes(table: RoundtableState, revision: Revision) -> dict[Group, list[Outcome]]:
    """Each objection that the revision checked or led to, with the blocking ones first."""
    turns = {turn.id for turn in table.turns if turn.round == revision.round}
    marks = {mark.number: mark for mark in revision.marks}
    found = []
    for objection in table.objections:
        if entries := [each for each in objection.entries if each.number in marks or each.turn in turns]:
            own_marks = {each.number: marks[each.number] for each in entries if each.number in marks}
            found.append(Outcome(objection, entries, own_marks))
    groups: dict[Group, list[Outcome]] = {"open": [], "new": [], "fixed": [], "withdrawn": []}
    for outcome in sorted(found, key=lambda each: (not each.blocks, each.objection.number)):
        groups[outcome.group].append(outcome)
    return groups


def missing_seats(table: RoundtableState, revision: Revision) -> list[str]:
    return [turn.label for turn in table.turns if turn.round == revision.round and turn not in table.answered]


def headline(table: RoundtableState, revision: Revision) -> str:
    """As in "Version 2: 3 fixed, 2 open and 1 new; 1 blocking"."""
    groups = outcomes(table, revision)
    counts = {group: len(members) for group, members in groups.items()}
    # Translators: How many objections.
    parts = [
        ngettext("{count} fixed", "{count} fixed", counts["fixed"]).format(count=counts["fixed"]),
        ngettext("{count} open", "{count} open", counts["open"]).format(count=counts["open"]),
        ngettext("{count} new", "{count} new", counts["new"]).format(count=counts["new"]),
    ]
    if count := counts["withdrawn"]:
        parts.append(ngettext("{count} withdrawn", "{count} withdrawn", count).format(count=count))
    count = sum(each.blocks for each in (*groups["open"], *groups["new"]))
    blocking = ngettext("{count} blocking", "{count} blocking", count).format(count=count) if count else ""
    version = _("Version {number}").format(number=table.sources[revision.source].version)
    return labelled(version, clauses([listing(parts), blocking]))


def result_markdown(table: RoundtableState, revision: Revision, inline: Callable[[str], str]) -> str:
    """What stands under the headline. `inline` makes text inert in the medium that shows it."""
    titles = {"open": _("Still open"), "new": _("New"), "fixed": _("Fixed"), "withdrawn": _("Withdrawn")}
    parts = []
    if silent := missing_seats(table, revision):
        parts.append(inline(_("Not checked by {seats}.").format(seats=labels(silent))))
    for group, members in outcomes(table, revision).items():
        if members:
            parts += [f"**{titles[group]}**", "\n".join(_item(each, revision, inline) for each in members)]
    return "\n\n".join(parts)


def record_section(view: PublicView, event: Event, address: Address) -> Iterator[str]:
    if isinstance(event, RevisionChecked):
        yield revision_section(view.table, view.table.revision_in(event.round))


def revision_section(table: RoundtableState, revision: Revision) -> str:
    """The result as a part of the record's transcript."""
    title = f"### {markdown.inline(headline(table, revision))}"
    return f"{title}\n\n{result_markdown(table, revision, markdown.inline)}".rstrip()


def _item(outcome: Outcome, revision: Revision, inline: Callable[[str], str]) -> str:
    """Each raiser has a line with their own words, so a wrong merge hides nothing. What blocks comes first."""
    lines = []
    for entry in sorted(outcome.entries, key=lambda each: not (each.blocking and outcome.left_open(each))):
        line = inline(labelled(raiser(entry), shorten(entry.text, TEXT_CHARS)))
        if mark := outcome.marks.get(entry.number):
            is_undone = entry.number in revision.undone and mark.status == "open"
            line += f" → {inline(clauses([str(FixUndone()) if is_undone else '', _worded(mark)]))}"
        lines.append(line)
    title = ", ".join(f"#{entry.number}" for entry in outcome.objection.entries)
    blocking = f"**{_('Blocking')}** · " if outcome.blocks else ""
    return f"- **{title}** {blocking}" + "\n  - ".join(lines)


def _worded(mark: Mark) -> str:
    match mark.finding:
        case "added":
            return _("fixed by {quotation}").format(quotation=in_quotes(mark.words))
        case "removed":
            return _("fixed by removing {quotation}").format(quotation=in_quotes(mark.words))
        case "open" | "withdrawn" if mark.words:
            return labelled(str(Found(finding=mark.finding)), shorten(mark.words, 2 * TEXT_CHARS))
        case _:
            return str(Found(finding=mark.finding))
