"""The order in which the Hosts are tried, and skipping a slow one for the next."""

from bot.core.domain import flow
from bot.core.domain.models import HostModel, Person, Status
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.state import RoundtableState
from bot.core.notices.conversation import HostSkipped


def hosts_in_order(table: RoundtableState) -> list[HostModel]:
    """A seat that has just failed goes last, so that its timeout is not waited out a second time."""
    down = {table.participant(turn.label).seat for turn in table.turns_with(Status.FAILED)}
    return sorted(table.hosts, key=lambda each: each.seat in down)


def has_next_host(table: RoundtableState) -> bool:
    """Whether another Host could take over the synthesis that the team is waiting for."""
    if table.awaited_draft is None:
        return False
    disabled = {each.seat for each in table.participants if each.disabled}
    later = hosts_in_order(table)[table.drafts[table.awaited_draft].current_host + 1 :]
    return any(host.seat not in disabled for host in later)


def skip_host(table: Roundtable, by: Person) -> None:
    """Give up the awaited draft, and ask the next Host for a new one."""
    assert table.awaited_draft is not None
    slow = table.drafts[table.awaited_draft]
    notice = HostSkipped(name=by.name, model=hosts_in_order(table)[slow.current_host].model)
    slow.status, slow.problem = Status.FAILED, notice
    table.add_note(notice, by)
    draft = flow.request_draft(table, with_replies=slow.with_replies)
    draft.first_host = draft.current_host = slow.current_host + 1
    table.awaited_draft = draft.id


def move_to_host(table: Roundtable, draft_id: int, position: int) -> None:
    """Note which Host is at work now that an earlier one has failed, since that is the one to be skipped."""
    table.drafts[draft_id].current_host = position
