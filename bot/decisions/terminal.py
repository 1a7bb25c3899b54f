"""The team's own part in the terminal: the dialogs for a decision and what came of it, and their display."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from itertools import starmap

from bot import clock
from bot.core.formatting import labelled
from bot.core.i18n import _
from bot.decisions import rules, wording
from bot.decisions.models import Decision, DecisionRecorded, OutcomeRecorded, Rating, ResultRecorded
from bot.decisions.outcomes import NewOutcome, NewResults, advisers
from bot.table.events import Event
from bot.table.models import Person
from bot.table.public_view import PublicView
from bot.terminal.keyboard import Dialog, Dialogs, Keyboard
from bot.terminal.screen import Screen


async def _decision(dialog: Dialog) -> rules.NewDecision | None:
    table, keyboard, ask = dialog.table, dialog.keyboard, dialog.keyboard.text
    before = rules.standing_or_blank(table)
    shown = rules.agenda(await dialog.engine.store.view(table))
    if shown.risks:
        dialog.screen.say(wording.risks_warning(shown.risks), "yellow")
        dialog.screen.say("\n".join(labelled(*wording.risk_line(each)) for each in shown.risks))
    option = await _option(dialog, shown.options, before.option)
    what = await ask(_("Any details? ") if option else _("What was decided? "), before.typed)
    if not (what or option):
        return None
    is_correction = None
    if before.outcome and (option, what) != (before.option, before.typed):
        change = await keyboard.one(
            _("This decision has an outcome. What is this?"), wording.kinds_of_change()
        )
        is_correction = change == "correction"
    why = await ask(_("Why? "), before.why)
    reversal = await ask(_("What would make you reverse it? "), before.reversal)
    dissent = await ask(_("Who dissents, and why? "), before.dissent)
    owner = await ask(_("Who owns it? "), before.owner.name) or table.asker.name
    return rules.NewDecision(
        option=option,
        what=what,
        is_correction=is_correction,
        why=why,
        reversal=reversal,
        accepted_risks=shown.risks,
        dissent=dissent,
        owner=before.owner if owner == before.owner.name else Person(id=owner, name=owner),
        tests=await _tests(dialog, before),
        revisit_on=await _date(dialog, _("Revisit on (YYYY-MM-DD, or nothing): "), before.revisit_on),
        known_decisions=len(table.decisions),
    )


async def _option(dialog: Dialog, options: Sequence[str], before: str) -> str:
    if not options:
        return ""
    names = {each: each for each in options} | {"": _("Something else")}
    return await dialog.keyboard.one(wording.option_question(dialog.table), names, [before])


async def _tests(dialog: Dialog, before: Decision) -> dict[str, date | None]:
    """The tests to run, each with its due date."""
    tests, due_dates = {each: each for each in rules.settling_tests(dialog.table)}, {}
    if not tests:
        return {}
    for test in await dialog.keyboard.several(_("Which tests will be run?"), tests, before.tests):
        dialog.screen.say(test)
        due_dates[test] = await _date(
            dialog, _("Due on (YYYY-MM-DD, or nothing): "), before.due_dates.get(test)
        )
    return due_dates


async def _date(dialog: Dialog, question: str, before: date | None) -> date | None:
    typed = before.isoformat() if before else ""
    while typed := await dialog.keyboard.line(question, typed):
        with suppress(ValueError):
            day = date.fromisoformat(typed)
            if not rules.is_newly_past(day, before, clock.now().astimezone()):
                return day
        dialog.screen.say(_("That is not a date from today on."), "yellow")
    return None


async def _outcome(dialog: Dialog) -> NewOutcome | None:
    """It starts from the outcome that stands, if there is one."""
    view, keyboard = await dialog.engine.store.view(dialog.table), dialog.keyboard
    table = view.table
    decision = table.decisions[-1]
    old = decision.outcome
    if decision.reversal:
        dialog.screen.say(labelled(_("What would reverse it"), decision.reversal))
    text = await keyboard.text(f"{wording.outcome_question(decision)} ", old.text if old else "")
    if not text:
        return None
    names = {each: wording.rating_label(each) for each in Rating}
    rating = await keyboard.one(
        _("How did it go? Choose one."), names, [old.rating] if old and old.rating else []
    )
    return NewOutcome(
        text=text,
        rating=rating,
        held_up=await _held_up(view, decision, keyboard),
        version=len(table.decisions) - 1,
        known_events=len(table.events),
    )


async def _held_up(view: PublicView, decision: Decision, keyboard: Keyboard) -> list[str] | None:
    """None if the person does not judge the verdicts. The last choice says that none of them held up."""
    seats = list(advisers(view.table, decision))
    if not seats:
        return None
    judged = decision.outcome.verdicts if decision.outcome else ()
    preset = [each.label for each in judged if each.held_up] or ([""] if judged else [])
    verdicts = starmap(labelled, wording.verdicts_before(view, decision))
    names = dict(zip(seats, verdicts, strict=True)) | {"": _("All were wrong")}
    question = _("Whose verdicts held up? With none, they are not judged.")
    chosen = await keyboard.several(question, names, preset)
    return [seat for seat in chosen if seat] if chosen else None


async def _results(dialog: Dialog) -> NewResults | None:
    table, results = dialog.table, {}
    for test, progress in table.decisions[-1].promised_tests.items():
        dialog.screen.say(wording.promised_test(test, progress))
        so_far = progress.result.text if progress.result else ""
        if text := await dialog.keyboard.text(_("What did it show? "), so_far):
            results[test] = text
    return NewResults(results=results, known_events=len(table.events)) if results else None


def show_event(screen: Screen, view: PublicView, event: Event) -> None:
    match event:
        case DecisionRecorded():
            decision = view.table.decisions[event.decision]
            screen.heading(_("Decision"), starmap(labelled, wording.decision_facts(decision).items()))
            lines = (decision.what, *starmap(labelled, wording.reasoning(decision)), decision.dissent)
            screen.say("\n".join(filter(None, lines)))
        case OutcomeRecorded():
            outcome = view.table.decisions[event.decision].outcomes[event.outcome]
            screen.heading(_("Outcome"), starmap(labelled, wording.outcome_facts(outcome).items()))
            screen.say(outcome.text)
        case ResultRecorded():
            screen.heading(_("Test result"), [event.test])
            screen.say(event.text)


DIALOGS: Dialogs = {rules.DECIDE: _decision, rules.RECORD_OUTCOME: _outcome, rules.RECORD_RESULTS: _results}
