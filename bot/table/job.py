"""What a background job is. Jobs are derived from the state, so resuming after a crash is no special case."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bot.core.notice import Notice
from bot.table.roundtable import Roundtable, RoundtableState


class Job(NamedTuple):
    """One piece of background work. It holds only ids, so that the queue holds nothing that anyone said."""

    kind: str
    table_id: str
    ref: int = 0  # Which turn or draft it is for, or a count that tells it from earlier jobs of its kind.
    attempt: int = 0

    @property
    def key(self) -> str:
        return f"{self.table_id}:{self.kind}:{self.ref}:{self.attempt}"


@dataclass(frozen=True, kw_only=True)
class JobKind:
    """One kind of job, with all of the rules for it. Only the function that does the work stands apart."""

    name: str  # It stands in the queue, so it can never change.
    pending: Callable[[RoundtableState], Iterable[tuple[int, int]]]  # The `ref` and `attempt` of each job.
    give_up: Callable[[Roundtable, Job, Notice], None]  # Ends a job without its result, for this reason.
    # Whether it is a paid call that a person asked for, or leads to one.
    spends: Callable[[RoundtableState, Job], bool] = lambda table, job: False
    waits_until_shown: bool = True  # It starts only once people can see the roundtable.

    is_side_call: bool = False  # The stage does not show it, and the team can steer meanwhile.
    # It is one call to the Host, apart from any round: it counts alone toward the limits, and Stop ends it.
    is_own_request: bool = False
    progress: str = ""  # What a terminal says while this side call runs.
    status: Callable[[RoundtableState], str] | None = None  # What a thread says meanwhile.

    def jobs(self, table: RoundtableState) -> list[Job]:
        return [Job(self.name, table.id, ref, attempt) for ref, attempt in self.pending(table)]


def once(is_needed: bool, ref: int = 0) -> list[tuple[int, int]]:
    """What is pending of a kind that has one job at a time, and no attempts."""
    return [(ref, 0)] if is_needed else []
