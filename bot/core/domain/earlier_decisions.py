"""The transitions that tie a roundtable to earlier decisions: suggesting, using and superseding them."""

from bot.core.domain import steering
from bot.core.domain.arguments import NewSources, RelatedDecision
from bot.core.domain.models import Person
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import Source
from bot.core.domain.state import RoundtableState
from bot.core.domain.team import DecisionLink
from bot.core.errors import Stale
from bot.core.formatting import shorten
from bot.core.i18n import _
from bot.core.notices.earlier_decisions import NoLongerSuperseded, Superseded

MAX_RELATED = 3
TITLE_CHARS = 150


def finish_seeking(table: Roundtable, related: list[str]) -> None:
    if table.seeks_related:
        table.seeks_related, table.related = False, related[:MAX_RELATED]


def keep_related(table: Roundtable, ids: list[str]) -> None:
    table.related = [each for each in table.related if each in ids]


def use_as_source(table: Roundtable, by: Person, chosen: RelatedDecision) -> None:
    """The decision is then read like any source, and has to pass the same gates."""
    if chosen.id not in table.related:
        raise Stale(_("That decision is not among those that were suggested here."))
    source = Source(kind="decision", name="An earlier decision", location=chosen.id, by=by)
    steering.add_sources(table, by, NewSources(sources=[source]))


def link_to(table: RoundtableState, url: str | None) -> DecisionLink:
    """How another roundtable refers to this one's decision."""
    assert table.decision
    return DecisionLink(
        id=table.id,
        title=shorten(table.decision.what, TITLE_CHARS),
        day=table.decided_on,
        where=table.imported.name if table.imported else url or "",
    )


def may_supersede(table: RoundtableState, earlier: RoundtableState) -> bool:
    """Both must be in one channel, since each will quote the other.

    A decision that is itself superseded can take on no other, so that no chain leads in a circle.
    """
    if earlier.deleted or not earlier.decision or earlier.id == table.id:
        return False
    if (table.channel and table.channel.id) != (earlier.channel and earlier.channel.id):
        return False
    if successor := earlier.decision.superseded_by:
        return successor.id == table.id
    return not (table.decision and table.decision.superseded_by)


def mark_superseded(table: Roundtable, successor: DecisionLink) -> None:
    if not (decision := table.decision) or decision.superseded_by == successor:
        return
    is_new = decision.superseded_by is None or decision.superseded_by.id != successor.id
    decision.superseded_by = successor
    if is_new:
        table.add_record_note(Superseded())
    _renew_copies(table)


def unmark_superseded(table: Roundtable, successor_id: str) -> None:
    """The later decision was amended to supersede another or none, or was deleted."""
    marked = [
        each for each in table.decisions if each.superseded_by and each.superseded_by.id == successor_id
    ]
    for decision in marked:
        decision.superseded_by = None
    if marked:
        table.add_record_note(NoLongerSuperseded())
        _renew_copies(table)


def forget(table: Roundtable, gone_id: str, *, deleted: bool) -> None:
    """Erase the words of a roundtable that is being removed. One that only expired still supersedes this one."""
    if deleted:
        unmark_superseded(table, gone_id)
    for decision in table.decisions:
        for link in (decision.supersedes, decision.superseded_by):
            if link and link.id == gone_id and link.title:
                link.title = link.where = ""
                _renew_copies(table)


def linked_ids(table: RoundtableState) -> set[str]:
    """The roundtables that may quote this one's decision."""
    return {link.id for each in table.decisions for link in (each.supersedes, each.superseded_by) if link}


def finish_marking(table: Roundtable, decisions: int) -> None:
    table.supersedings_done = max(table.supersedings_done, decisions)


def _renew_copies(table: Roundtable) -> None:
    if not table.imported:  # It has no thread and no record.
        table.request_archive_commit()
        table.request_record_upload()
