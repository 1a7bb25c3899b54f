"""The work on a revision that needs the documents' texts, which no transition has."""

import asyncio
from functools import partial

from bot.engine.engine import Engine, Handlers, Transition
from bot.engine.long_texts import off_the_loop
from bot.revisions.proof import checked_marks, undone_fixes
from bot.revisions.rules import finish_check, finish_comparing
from bot.sources.models import Evidence
from bot.table.job import Job
from bot.table.roundtable import Roundtable


async def compare(engine: Engine, table: Roundtable, found: dict[int, Evidence]) -> Transition | None:
    """Hold a new version that has just been read against the old one. None if no version is among these sources."""
    revision = table.awaited_revision
    if revision is None or revision.source not in found:
        return None
    view, replaces = await engine.store.prompt_view(table), table.sources[revision.source].replaces
    old = None if replaces is None else view.table.sources[replaces]
    old_texts = [view.source_text(old)] if old else [table.question, table.context]
    if old and not any(old in view.table.sources_for(turn.round) for turn in table.answered):
        old_texts = []  # No seat has answered on it, so even the same text is still worth a round.
    undone = await asyncio.to_thread(undone_fixes, view, old, found[revision.source].text)
    return partial(finish_comparing, source_id=revision.source, old_texts=old_texts, undone=undone)


async def check_marks(engine: Engine, table: Roundtable, job: Job) -> None:
    """It is a job of its own, so that a pasted reply and a guest's are checked like any other."""
    view = await engine.store.prompt_view(table)
    marks = await off_the_loop(view, checked_marks, view, table.turns[job.ref])
    await engine.change_with_retry(table.id, lambda latest: finish_check(latest, job.ref, job.attempt, marks))


HANDLERS: Handlers = {"check": check_marks}
