"""Every kind of job. A feature defines its own in its `rules.py`, and does the work in its `jobs.py`."""

from itertools import chain

from bot.core.features import feature_parts
from bot.record.rules import ARCHIVE_JOB
from bot.table.job import Job, JobKind
from bot.table.results import BRIEF_JOB, SYNTHESIS_JOB, TURN_JOB
from bot.table.roundtable import RoundtableState

JOB_KINDS: dict[str, JobKind] = {
    kind.name: kind
    for kind in chain([TURN_JOB, SYNTHESIS_JOB, BRIEF_JOB], *feature_parts("rules", "JOB_KINDS"))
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
