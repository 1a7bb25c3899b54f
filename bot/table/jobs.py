"""Every kind of job. A feature defines its own in its `rules.py`, and they are only listed here."""

from bot.decisions.related import RELATED_JOB, SUPERSEDE_JOB
from bot.inquiry.rules import INQUIRY_JOB
from bot.record.rules import ARCHIVE_JOB
from bot.revisions.rules import CHECK_JOB
from bot.sources.rules import READ_JOB
from bot.synthesis.rules import CONFIRMATION_JOB
from bot.table.job import Job, JobKind
from bot.table.results import BRIEF_JOB, SYNTHESIS_JOB, TURN_JOB
from bot.table.roundtable import RoundtableState

# `HANDLERS` in `engine/worker.py` has the function that does each.
JOB_KINDS = {
    each.name: each
    for each in (
        TURN_JOB,
        CHECK_JOB,
        SYNTHESIS_JOB,
        INQUIRY_JOB,
        CONFIRMATION_JOB,
        READ_JOB,
        BRIEF_JOB,
        RELATED_JOB,
        SUPERSEDE_JOB,
        ARCHIVE_JOB,
    )
}


def pending_jobs(table: RoundtableState, *, archives: bool) -> list[Job]:
    kinds = (kind for kind in JOB_KINDS.values() if archives or kind is not ARCHIVE_JOB)
    return [] if table.deleted else [job for kind in kinds for job in kind.jobs(table)]


def side_calls(table: RoundtableState) -> list[JobKind]:
    """The kinds of work that are under way although the stage does not show them."""
    return [kind for kind in JOB_KINDS.values() if kind.is_side_call and kind.jobs(table)]


def own_requests(table: RoundtableState) -> list[Job]:
    """The pending calls to the Host that people asked for apart from any round."""
    return [job for kind in JOB_KINDS.values() if kind.is_own_request for job in kind.jobs(table)]
