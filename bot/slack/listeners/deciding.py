"""The buttons and forms for the team's own part: positions, the decision, its outcome, and deleting."""

import asyncio
from datetime import UTC, datetime

from bot.core.domain import decisions
from bot.core.domain.team import Decision
from bot.core.errors import Refusal, Stale
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.forms import deciding as forms
from bot.slack.views.forms.submission import Submission
from bot.slack.views.messages.controls import ARCHIVE_WARNING


async def add_position(act: Interaction) -> None:
    await act.open(forms.position(await act.table(), act.user_id))


async def submit_position(act: Interaction, form: Submission) -> None:
    await act.apply(form.screened(decisions.add_position), form.text("view"), form.text("reason"))


async def reveal(act: Interaction) -> None:
    by = await act.person()  # No payer: a spent budget must not keep answers hidden that are paid for.
    await act.space.engine.change(act.ref.id, lambda table: decisions.reveal(table, by))


async def decide(act: Interaction) -> None:
    table = await act.table()
    decisions.ensure_may_decide(table, await act.person())
    await act.open(forms.decision(table, act.user_id))


async def submit_decision(act: Interaction, form: Submission) -> None:
    directory, now = act.space.directory, datetime.now(UTC)
    table = await act.table()
    owner = await directory.person(form.users("owner")[0])
    testers = [await directory.person(user) for user in form.users("tester")]
    day = form.day("revisit")
    unchanged = table.decision is not None and table.decision.revisit_on == day
    if day and not unchanged and day < now.astimezone(decisions.zone(owner.time_zone)).date():
        raise Refusal("The revisit date is in the past.")
    if day and owner.time_zone is None:
        raise Refusal(f"Slack did not say which time zone {owner.name} is in. Please submit again.")
    decision = Decision(
        by=await act.person(),
        at=now,
        what=form.text("what"),
        why=form.text("why"),
        dissenters=list(await asyncio.gather(*map(directory.person, form.users("dissenters")))),
        dissent=form.text("dissent"),
        owner=owner,
        tests=[
            test
            for test in decisions.settling_tests(table)
            if forms.test_value(test) in form.choices("tests")
        ],
        tester=next(iter(testers), None),
        revisit_on=day,
        revisit_at=decisions.morning_of(day, owner.time_zone) if day else None,
    )
    await act.apply(form.screened(decisions.decide), decision, act.ref.item)


async def record_outcome(act: Interaction) -> None:
    table = await act.table()
    decisions.ensure_may_decide(table, await act.person())
    if table.decision is None or table.decision.outcome:
        raise Stale("The outcome is already recorded.")
    await act.open(forms.outcome(table))


async def submit_outcome(act: Interaction, form: Submission) -> None:
    await act.apply(form.screened(decisions.record_outcome), form.text("outcome"))


async def delete(act: Interaction) -> None:
    table = await act.apply(decisions.delete)
    archived = f" {ARCHIVE_WARNING}" if table.archive_done else ""
    await act.tell(f"Deleted: the stored roundtable, its reminders, my messages and the record.{archived}")
