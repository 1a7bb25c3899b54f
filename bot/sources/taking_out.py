"""Taking out a source that was added after the roundtable began."""

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.sources.models import Source
from bot.table import gates
from bot.table.action import steerers
from bot.table.arguments import ChosenSources
from bot.table.models import Person
from bot.table.notices import SourcesTakenOut, TakenOut
from bot.table.roundtable import Roundtable, RoundtableState


def added_sources(table: RoundtableState) -> list[Source]:
    """The sources that came through Add source, and that later rounds would get or that wait at a gate."""
    return [
        source
        for source in table.sources
        if table.rounds
        and source.until_round is None
        and (source.from_round is None or (source.from_round > 1 and source.status == "read"))
    ]


def removable_by(table: RoundtableState, person_id: str) -> list[Source]:
    """A teammate may take out their own sources, and the asker anyone's."""
    return [source for source in added_sources(table) if person_id in (source.by.id, table.responsible.id)]


def check_permission(table: RoundtableState, by: Person) -> None:
    steerers(table, by)
    if added_sources(table) and not removable_by(table, by.id):
        sentence = _("Only the person who added a source, or {asker}, can take it out.")
        raise Refusal(sentence.format(asker=table.responsible.name))


def take_out(table: Roundtable, by: Person, chosen: ChosenSources) -> None:
    """No later round gets these sources. One that still waits at a gate is erased, with its name."""
    removable = {source.id: source for source in removable_by(table, by.id)}
    if not chosen.ids or not set(chosen.ids) <= removable.keys():
        raise Refusal(_("Choose a source that you added."))
    for source in (removable[source_id] for source_id in set(chosen.ids)):
        source.until_round, source.holds_pictures = len(table.rounds), False
        if source.from_round is None:
            gates.withdraw(table, source, TakenOut(name=by.name))
            source.from_round = source.until_round + 1  # It has left the gates, and is in no round.
    table.add_note(SourcesTakenOut(name=by.name, count=len(set(chosen.ids))), by)
