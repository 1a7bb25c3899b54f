"""A revision's result, as the thread, the record, the terminal and programs all get it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from bot.core.formatting import clauses, in_quotes, labelled, labels, listing, shorten
from bot.core.i18n import _, ngettext
from bot.objections.models import Entry, Objection
from bot.objections.wording import raiser
from bot.revisions.models import Mark, Revision
from bot.revisions.notices import FixUndone, Found
from bot.table.roundtable import RoundtableState
from bot.text import markdown

Group = Literal["open", "new", "fixed", "withdrawn"]

TEXT_CHARS = 140  # The list of objections and the seats' answers have the whole.


@dataclass(frozen=True)
class Outcome:
    """What one revision made of one objection, whatever has become of it since."""

    objection: Objection
    marks: list[Mark]
    raised_anew: list[int]  # The numbers of its entries that come from the revision's own round.
    was_undone: bool  # An earlier version had fixed it.

    @property
    def group(self) -> Group:
        if not self.marks:
            return "new"
        statuses = {mark.status for mark in self.marks}
        if "open" in statuses or self.raised_anew:
            return "open"
        return "fixed" if "fixed" in statuses else "withdrawn"

    @property
    def blocks(self) -> bool:
        held = [*self.raised_anew, *(mark.number for mark in self.marks if mark.status == "open")]
        return any(entry.blocking for entry in self.objection.entries if entry.number in held)


def outcomes(table: RoundtableState, revision: Revision) -> dict[Group, list[Outcome]]:
    """Each objection that the revision checked or led to, with the blocking ones first."""
    turns = {turn.id for turn in table.turns if turn.round == revision.round}
    marks = {mark.number: mark for mark in revision.marks}
    found = [
        Outcome(
            each,
            [marks[entry.number] for entry in each.entries if entry.number in marks],
            [entry.number for entry in each.entries if entry.turn in turns],
            any(entry.number in revision.undone for entry in each.entries),
        )
        for each in table.objections
    ]
    groups: dict[Group, list[Outcome]] = {"open": [], "new": [], "fixed": [], "withdrawn": []}
    for outcome in sorted(found, key=lambda each: (not each.blocks, each.objection.number)):
        if outcome.marks or outcome.raised_anew:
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
            parts += [f"**{titles[group]}**", "\n".join(_item(outcome, inline) for outcome in members)]
    return "\n\n".join(parts)


def revision_section(table: RoundtableState, revision: Revision) -> str:
    """The result as a part of the record's transcript."""
    title = f"### {markdown.inline(headline(table, revision))}"
    return f"{title}\n\n{result_markdown(table, revision, markdown.inline)}".rstrip()


def _item(outcome: Outcome, inline: Callable[[str], str]) -> str:
    entries = outcome.objection.entries
    title = ", ".join(f"#{entry.number}" for entry in entries)
    blocking = f"**{_('Blocking')}** · " if outcome.blocks else ""
    text = shorten(entries[0].text, TEXT_CHARS)
    lines = [_said_by(entries, text)] if outcome.group == "new" else [text, *_reasons(outcome)]
    return f"- **{title}** {blocking}" + "\n  - ".join(map(inline, lines))


def _reasons(outcome: Outcome) -> list[str]:
    """Why an objection stands as it does. Raisers who say the same share a line."""
    words = dict.fromkeys(outcome.raised_anew, _("raised now"))
    words |= {mark.number: _worded(mark) for mark in outcome.marks}
    alike: dict[str, list[Entry]] = {}
    for entry in outcome.objection.entries:
        if entry.number in words:
            alike.setdefault(words[entry.number], []).append(entry)
    undone = [str(FixUndone())] if outcome.was_undone and outcome.group == "open" else []
    return [*undone, *(_said_by(entries, text) for text, entries in alike.items())]


def _said_by(entries: Iterable[Entry], text: str) -> str:
    return labelled(listing(dict.fromkeys(map(raiser, entries))), text)


def _worded(mark: Mark) -> str:
    match mark.finding:
        case "added":
            return _("fixed by {quotation}").format(quotation=in_quotes(mark.words))
        case "removed":
            return _("fixed by removing {quotation}").format(quotation=in_quotes(mark.words))
        case "open" | "withdrawn" if mark.words:
            return shorten(mark.words, 2 * TEXT_CHARS)
        case _:
            return str(Found(finding=mark.finding))
