"""The jobs that look at other roundtables: finding related decisions, and marking a superseded one."""

from contextlib import suppress
from functools import partial

from bot.core.domain import earlier_decisions
from bot.core.domain.earlier_decisions import mark_superseded, unmark_superseded
from bot.core.domain.roundtable import Roundtable
from bot.engine.engine import Engine, Gone
from bot.engine.pending_jobs import Job


async def find_related(engine: Engine, table: Roundtable, job: Job) -> None:
    related = await engine.surface.related(table)
    await engine.change_with_retry(table.id, lambda latest: earlier_decisions.finish_seeking(latest, related))


async def supersede(engine: Engine, table: Roundtable, job: Job) -> None:
    """Mark the decision that this one supersedes, and unmark any that an earlier version did."""
    assert table.decision
    current = table.decision.supersedes
    link = earlier_decisions.link_to(table, await engine.surface.link(table))
    for other_id in {each.supersedes.id for each in table.decisions if each.supersedes}:
        try:
            if current and other_id == current.id:
                await engine.change(other_id, partial(mark_superseded, successor=link))
            else:
                await engine.change(other_id, partial(unmark_superseded, successor_id=table.id))
        except Gone:  # It went before it was marked, and so did not know that it is quoted here.
            await engine.change(table.id, partial(earlier_decisions.forget, gone_id=other_id, deleted=True))
    try:
        await engine.change_with_retry(table.id, partial(earlier_decisions.finish_marking, decisions=job.ref))
    except Gone:  # This roundtable went meanwhile, perhaps before the mark that its purge should remove.
        with suppress(Gone):
            if current:
                await engine.change(current.id, partial(unmark_superseded, successor_id=table.id))
        raise
