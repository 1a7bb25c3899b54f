"""The jobs that a roundtable needs. They are derived from its state, so resuming after a crash is no special case."""

from typing import Literal, NamedTuple

from bot.table.roundtable import Roundtable, Stage

JobKind = Literal[
    "read",
    "brief",
    "turn",
    "check",
    "synthesis",
    "confirmation",
    "inquiry",
    "archive",
    "related",
    "supersede",
]


class Job(NamedTuple):
    """One piece of background work. It holds only ids, so that the queue holds nothing that anyone said."""

    kind: JobKind
    table_id: str
    # Which turn, draft or inquiry it is for, or a count that tells it from earlier jobs of its kind.
    ref: int = 0
    attempt: int = 0

    @property
    def key(self) -> str:
        return f"{self.table_id}:{self.kind}:{self.ref}:{self.attempt}"

    @property
    def waits_until_shown(self) -> bool:
        """Model calls wait until people can see the roundtable. So does `related`, whose result is shown there."""
        return self.kind not in ("read", "archive", "supersede")


def pending_jobs(table: Roundtable, *, archives: bool) -> list[Job]:
    """`HANDLERS` in `worker.py` has the function that does each kind."""
    if table.deleted:
        return []
    jobs = [Job("turn", table.id, turn.id, turn.attempt) for turn in table.turns_to_call]
    jobs += [Job("check", table.id, turn.id, turn.attempt) for turn in table.turns_to_check]
    jobs += [Job("synthesis", table.id, draft.id) for draft in table.drafts_to_write]
    jobs += [Job("confirmation", table.id, draft.id) for draft in table.drafts_to_confirm]
    jobs += [Job("inquiry", table.id, each.id, each.first_host) for each in table.inquiries_to_answer]
    if table.stage is Stage.READING:
        jobs.append(Job("read", table.id, len(table.sources)))
    if table.stage is Stage.BRIEFING:
        jobs.append(Job("brief", table.id))
    if table.seeks_related and not table.awaits_credential_check:
        jobs.append(Job("related", table.id))
    if table.needs_superseding:
        jobs.append(Job("supersede", table.id, len(table.decisions)))
    if archives and table.needs_archive_commit:
        jobs.append(Job("archive", table.id, table.archive_wanted))
    return jobs


def spends(table: Roundtable, job: Job) -> bool:
    """Whether this job is a paid call that a person asked for, or leads to one."""
    if job.kind == "read":
        return table.has_round_in_waiting
    return job.kind in ("turn", "brief", "inquiry") or (
        job.kind == "synthesis" and job.ref == table.awaited_draft
    )
