"""Record decision offers the options, asks what would reverse it, and shows the blocking objections."""

from bot.api.result import Result
from bot.decisions.slack_listeners import due_field
from bot.objections.models import Entry
from tests.stories.test_outcomes import REVISIT, TEST, decided, recorded
from tests.support.team import QUESTION

REVERSAL = "Writes exceed what one node can take."


async def change_objections(team, thread, *entries):
    table = await team.stored(thread)
    await team.engine.change(table.id, lambda table: setattr(table, "objection_entries", list(entries)))
    await team.idle()


def entry(number, text, *, blocking=True, status="open"):
    return Entry(number=number, text=text, blocking=blocking, raised_by="GPT", status=status)


async def test_an_option_needs_no_retyping_and_the_reminder_asks_what_would_reverse_it(team):
    thread = await team.ask(f'--auto --options "Postgres,Mongo" {QUESTION}')
    await thread.concluded()
    await thread.press("Record decision")
    await team.ann.submit({"why": "Transactions."})
    assert "Say what was decided" in team.ann.modal.shown
    await team.ann.submit({"option": "Postgres", "reversal": REVERSAL, "revisit": REVISIT})
    assert REVERSAL in await thread.record(holding="> Postgres\n")

    await recorded(thread, "Amend decision", {"what": "From March."})
    await recorded(thread, "Amend decision", {"option": "Mongo"})
    await team.until(lambda: "Mongo — From March." in thread.root.shown)
    made = Result.of(await team.engine.store.view(await team.stored(thread))).decision
    assert (made.option, made.reversal, made.why) == ("Mongo", REVERSAL, "Transactions.")

    await team.clock.move(days=91)
    reminder = await thread.shows("Has a reason to reverse it come true?")
    await team.ann.click(reminder, "Record outcome")
    assert REVERSAL in reminder.shown and REVERSAL in team.ann.modal.shown


async def test_the_accepted_risks_are_the_blocking_objections_that_the_person_was_shown(team):
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    others = [entry(2, "A typo.", blocking=False), entry(3, "No backups.", status="fixed")]
    await change_objections(team, thread, entry(1, "No rollback plan."), *others)
    await thread.press("Record decision")
    shown = team.ann.modal.shown
    assert "1 blocking objection is still open" in shown and "No rollback plan." in shown
    assert "typo" not in shown and "backups" not in shown

    await change_objections(team, thread, entry(1, "Reworded."), *others, entry(4, "Raised meanwhile."))
    await team.ann.submit({"what": "Go ahead.", "revisit": REVISIT})
    record = (await thread.record(holding="> Go ahead.")).partition("\n## Decision\n")[2]
    assert "Accepted risk" in record and "> No rollback plan." in record and "meanwhile" not in record
    made = Result.of(await team.engine.store.view(await team.stored(thread))).decision
    assert [(each.number, each.text, each.raised_by) for each in made.accepted_risks] == [
        (1, "No rollback plan.", ["@GPT"])
    ]

    await team.clock.move(days=91)
    reminder = await thread.shows("time to revisit")
    assert "*Accepted risk #1 (@GPT):* No rollback plan." in reminder.shown
    await change_objections(team, thread, entry(1, "No rollback plan.", status="fixed"))
    assert "*Since fixed or withdrawn:* #1" in reminder.shown


async def test_more_keeps_what_was_typed_and_an_amendment_keeps_what_stays_hidden(team):
    earlier = await decided(team, what="Stay.")
    label = f"{(await team.stored(earlier)).decided_on} · Stay."
    hidden = {"owner": team.bob, "dissenters": [team.bob], "dissent": "Too slow.", "supersedes": label}
    thread = await decided(team, **hidden, tests=[TEST], tester=team.ann, **{due_field(TEST): REVISIT})
    before = (await team.stored(thread)).decision
    assert before.what == "Adopt Kubernetes" and before.supersedes and before.tests

    await thread.press("Amend decision")
    assert "Owner" not in team.ann.modal.shown and "Supersedes" not in team.ann.modal.shown
    await team.ann.submit({"why": "It scales."})
    after = (await team.stored(thread)).decision
    assert after.why == "It scales."
    assert after.model_dump(exclude={"why", "at"}) == before.model_dump(exclude={"why", "at"})
