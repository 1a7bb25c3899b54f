"""The transitions that tie a roundtable to earlier decisions: suggesting, using and superseding them.

A roundtable that shows another's decision is said to quote it. Whenever `as_quoted` changes, those that quote it
are saved in the same write, which renews their links and has their threads drawn again.
"""

from bot.core.errors import Refusal, Stale
from bot.core.formatting import shorten
from bot.core.i18n import N_, _
from bot.core.value import fingerprint
from bot.decisions.models import Decision, DecisionLink
from bot.decisions.notices import NoLongerSuperseded, Superseded
from bot.sources.models import Source
from bot.sources.notices import GenericName
from bot.sources.rules import add_sources
from bot.table import rounds
from bot.table.job import JobKind, once
from bot.table.models import Person
from bot.table.roundtable import Roundtable, RoundtableState

MAX_RELATED = 3
TITLE_CHARS = 150

NOT_SUPERSEDABLE = N_("The decision to supersede has been deleted or superseded meanwhile. Choose again.")


def finish_seeking(table: Roundtable, related: list[str]) -> None:
    if table.seeks_related:
        table.seeks_related, table.related = False, related[:MAX_RELATED]


def keep_related(table: Roundtable, ids: list[str]) -> None:
    table.related = [each for each in table.related if each in ids]


def use_as_source(table: Roundtable, by: Person, earlier_id: str) -> None:
    """The decision is then read like any source, and has to pass the same gates."""
    if earlier_id not in table.related:
        raise Stale(_("That decision is not among those that were suggested here."))
    _add_as_sources(table, by, [earlier_id])


def ask_with_related(table: Roundtable, by: Person) -> None:
    if not (unused := table.unused_related):
        raise Stale(_("No related decision is left to add."))
    _add_as_sources(table, by, unused)
    table.step += 1
    table.reopen()
    table.queued_round = rounds.fresh_round(table, by)


def _add_as_sources(table: Roundtable, by: Person, ids: list[str]) -> None:
    sources = [Source(kind="decision", name=GenericName(of="decision"), location=each, by=by) for each in ids]
    add_sources(table, by, sources)


def as_quoted(table: RoundtableState) -> str:
    """A fingerprint of all that another roundtable may show of this one's decision."""
    if not (made := table.decision):
        return ""
    heading = (table.is_withdrawn, table.question, table.imported, table.decided_on)
    return fingerprint(heading, made.what, made.outcome, made.supersedes, made.superseded_by)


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
    if earlier.deleted or earlier.is_withdrawn or not earlier.decision or earlier.id == table.id:
        return False
    if (table.channel and table.channel.id) != (earlier.channel and earlier.channel.id):
        return False
    if successor := earlier.decision.superseded_by:
        return successor.id == table.id
    return not (table.decision and table.decision.superseded_by)


def supersede(table: RoundtableState, others: list[Roundtable], url: str | None) -> None:
    """Mark the one of `others` that a new version of the decision supersedes, and unmark the rest."""
    *before, decision = table.decisions
    chosen = decision.supersedes.id if decision.supersedes else None
    is_new_choice = not before or before[-1].supersedes != decision.supersedes
    if chosen and is_new_choice and chosen not in (each.id for each in others):
        raise Refusal(_(NOT_SUPERSEDABLE))
    for other in others:
        if other.id == chosen:
            if not _is_marked(other.decisions[-1], table.id):
                _check_superseding(other, table, decision.by)
            _mark_superseded(other, table, url)
        else:
            _unmark_superseded(other, table.id)


def renew_links(table: Roundtable, others: list[Roundtable]) -> None:
    """Give the links between this roundtable and the others the present words of the decisions that they name."""
    for other in others:
        renew_links_to(table, other)
        renew_links_to(other, table)


def renew_links_to(quoted: RoundtableState, table: Roundtable) -> None:
    for link in stale_links(table, quoted):
        present = link_to(quoted, link.where)
        link.title, link.day, link.where = present.title, present.day, present.where
        _renew_copies(table)


def stale_links(table: RoundtableState, quoted: RoundtableState) -> list[DecisionLink]:
    links = (each for each in _links(table) if each.id == quoted.id and each.title)
    return [each for each in links if each != link_to(quoted, each.where)]


def mark_late(earlier: Roundtable, later: RoundtableState, url: str | None) -> None:
    """Bring one decision in line with a later one that has been accepted already, so that nothing can be refused."""
    chosen = later.decisions[-1].supersedes
    if chosen and chosen.id == earlier.id and may_supersede(later, earlier):
        _mark_superseded(earlier, later, url)
    else:
        _unmark_superseded(earlier, later.id)


def finish_superseding(table: Roundtable) -> None:
    table.needs_superseding = False


def _is_marked(decision: Decision, successor_id: str) -> bool:
    return decision.superseded_by is not None and decision.superseded_by.id == successor_id


def _mark_superseded(earlier: Roundtable, later: RoundtableState, url: str | None) -> None:
    decision, link = earlier.decisions[-1], link_to(later, url)
    if not _is_marked(decision, later.id):
        by = later.decisions[-1].by
        earlier.add_record_note(Superseded(name=by.name), by)
    if decision.superseded_by != link:
        decision.superseded_by = link
        _renew_copies(earlier)


def _check_superseding(earlier: RoundtableState, later: RoundtableState, by: Person) -> None:
    if later.decisions[-1].superseded_by:
        raise Refusal(_("This decision has itself been superseded meanwhile, so it can supersede no other."))
    if not may_supersede(later, earlier):
        raise Refusal(_(NOT_SUPERSEDABLE))
    if not (earlier.imported or earlier.may_decide(by)):  # An ADR has no owner in Slack.
        sentence = _(
            "Only those who may amend the earlier decision can supersede it: its owner, {owner}, "
            "its asker or a workspace admin. Record this one without it, or ask one of them."
        )
        raise Refusal(sentence.format(owner=earlier.decisions[-1].owner.name))


def _unmark_superseded(table: Roundtable, successor_id: str) -> None:
    """The later decision was amended to supersede another or none, or was deleted."""
    marked = [each for each in table.decisions if _is_marked(each, successor_id)]
    for decision in marked:
        decision.superseded_by = None
    if marked:
        table.add_record_note(NoLongerSuperseded())
        _renew_copies(table)


def forget(table: Roundtable, gone_id: str, *, deleted: bool) -> None:
    """Erase the words of a roundtable that is being removed. One that only expired still supersedes this one."""
    if deleted:
        _unmark_superseded(table, gone_id)
    for link in _links(table):
        if link.id == gone_id and link.title:
            link.title = link.where = ""
            _renew_copies(table)


def linked_ids(table: RoundtableState) -> set[str]:
    """The roundtables that any version of the decision supersedes, or is superseded by."""
    return {link.id for link in _links(table)}


def _links(table: RoundtableState) -> list[DecisionLink]:
    return [link for each in table.decisions for link in (each.supersedes, each.superseded_by) if link]


def _renew_copies(table: Roundtable) -> None:
    if not table.imported:  # It has no thread and no record.
        table.request_archive_commit()
        table.request_record_upload()


RELATED_JOB = JobKind(
    name="related",
    pending=lambda table: once(table.seeks_related and not table.awaits_credential_check),
    give_up=lambda table, job, reason: finish_seeking(table, []),
)
SUPERSEDE_JOB = JobKind(
    name="supersede",
    pending=lambda table: once(table.needs_superseding, len(table.decisions)),
    give_up=lambda table, job, reason: finish_superseding(table),
    waits_until_shown=False,
)
