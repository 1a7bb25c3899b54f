"""The work that a roundtable is owed, read off its state. Resuming after a crash is therefore nothing special."""

from typing import Literal, NamedTuple

from bot.core.domain.models import Status
from bot.core.domain.roundtable import Roundtable, Stage

JobKind = Literal["read", "brief", "turn", "synthesis", "archive"]


class Job(NamedTuple):
    """Ids only, so that the queue holds nothing that anyone said."""

    kind: JobKind
    table_id: str
    ref: int = 0
    attempt: int = 0

    @property
    def key(self) -> str:
        return f"{self.table_id}:{self.kind}:{self.ref}:{self.attempt}"


def pending_jobs(table: Roundtable, *, archives: bool) -> list[Job]:
    if table.deleted:
        return []
    jobs = [
        Job("turn", table.id, turn.id, turn.attempt)
        for turn in table.turns_with(Status.PENDING)
        if table.participant(turn.label).route == "api"
    ]
    jobs += [Job("synthesis", table.id, draft.id) for draft in table.drafts if draft.status is Status.PENDING]
    if table.stage is Stage.READING:
        jobs.append(Job("read", table.id, len(table.sources)))
    if table.stage is Stage.BRIEFING:
        jobs.append(Job("brief", table.id))
    if archives and table.archive_done < table.archive_wanted:
        jobs.append(Job("archive", table.id, table.archive_wanted))
    return jobs


def spends(table: Roundtable, job: Job) -> bool:
    """Whether this job is a paid call that a person asked for."""
    return job.kind in ("turn", "brief") or (job.kind == "synthesis" and job.ref == table.awaited_draft)
