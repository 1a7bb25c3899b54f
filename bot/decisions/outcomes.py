"""What comes of a decision: its reminders, its outcome, and the results of the tests that were promised."""

from datetime import datetime

from bot.core.errors import Refusal, Stale
from bot.core.i18n import _
from bot.core.value import Value
from bot.decisions.models import (
    Decision,
    JudgedVerdict,
    Outcome,
    OutcomeRecorded,
    Rating,
    RecordedResult,
    ResultRecorded,
    ResultsDue,
    RevisitDue,
)
from bot.synthesis.models import Draft
from bot.table.action import TypedText
from bot.table.events import AnswerShown, Event, SynthesisShown
from bot.table.models import Person, Turn
from bot.table.roundtable import Roundtable, RoundtableState


class NewOutcome(Value):
    text: TypedText
    rating: Rating | None = None
    held_up: list[str] | None = None  # The labels of the seats whose verdicts held up. None judges none.
    version: int | None = None  # The version of the decision that was shown. None means the latest.
    known_events: int  # How many events there were when the form was opened.


class NewResults(Value):
    results: dict[str, TypedText]  # What each test showed, by the test's words.
    known_events: int  # How many events there were when the form was opened.


def record_outcome(table: Roundtable, by: Person, new: NewOutcome) -> None:
    """File an outcome against the decision that the person was shown. An earlier outcome is kept beneath it."""
    number = version_to_judge(table, new.version)
    decision = table.decisions[number]
    outcome = Outcome(
        by=by, at=table.now, text=new.text, rating=new.rating, verdicts=_judged(table, decision, new.held_up)
    )
    is_asked = is_reminder_open(table, number)  # If so, even the same words are news.
    if (old := decision.outcome) and _content(old) == _content(outcome) and not is_asked:
        return
    for event in table.events[new.known_events :]:
        if isinstance(event, OutcomeRecorded) and version_to_judge(table, event.decision) == number:
            raise Stale(
                _("An outcome was recorded while you were writing. Read it, then correct it if need be.")
            )
    decision.earlier_outcomes, decision.outcome, decision.revisited = decision.outcomes, outcome, True
    if is_asked:  # The reminder is answered, even if the team has since decided otherwise.
        table.decisions[-1].revisited = True
    publish(table, OutcomeRecorded(at=table.now, by=by, decision=number, outcome=len(decision.outcomes) - 1))


def record_results(table: Roundtable, by: Person, new: NewResults) -> None:
    decision = table.decisions[-1]
    if not new.results:
        raise Refusal(_("Write what at least one of the tests showed."))
    if not set(new.results) <= set(decision.tests):
        raise Stale(_("The decision was amended while you were writing, and no longer promises that test."))
    recorded_since = {
        each.test for each in table.events[new.known_events :] if isinstance(each, ResultRecorded)
    }
    for test, text in new.results.items():
        progress = decision.promised_tests[test]
        if not progress.result or progress.result.text != text:
            if test in recorded_since:
                raise Stale(
                    _("A result was recorded while you were writing. Read it, then correct it if need be.")
                )
            progress.result = RecordedResult(by=by, at=table.now, text=text)
            decision.test_progress[test] = progress
            publish(table, ResultRecorded(at=table.now, by=by, test=test, text=text))


def version_to_judge(table: RoundtableState, number: int | None) -> int:
    """The last version that still decides what version `number` did. None stands for the present decision."""
    versions = table.decisions
    if number is None:
        return len(versions) - 1
    if not 0 <= number < len(versions):
        raise Stale(_("That version of the decision is no longer stored."))
    while number + 1 < len(versions) and versions[number + 1].decides_the_same(versions[number]):
        number += 1
    return number


def answers_before(table: RoundtableState, decision: Decision) -> list[Turn]:
    """The answers that the team could read when it decided, oldest first."""
    shown = {each.turn for each in table.events if isinstance(each, AnswerShown) and each.at <= decision.at}
    return [turn for turn in table.answered if turn.id in shown]


def advisers(table: RoundtableState, decision: Decision) -> dict[str, Turn]:
    """The participants whose verdicts can be judged, by label, each with its last answer before the decision."""
    return {turn.label: turn for turn in answers_before(table, decision)}


def synthesis_before(table: RoundtableState, decision: Decision) -> Draft | None:
    """The synthesis that the team had in front of it when it decided."""
    shown = [
        each.draft for each in table.events if isinstance(each, SynthesisShown) and each.at <= decision.at
    ]
    return table.drafts[shown[-1]] if shown else None


def publish(table: Roundtable, *events: Event) -> None:
    """Add events that the record and the archive should have at once."""
    for event in events:
        table.add_event(event)
    table.request_archive_commit()
    table.request_record_upload()


def _judged(
    table: RoundtableState, decision: Decision, held_up: list[str] | None
) -> tuple[JudgedVerdict, ...]:
    if held_up is None:
        return ()
    return tuple(
        JudgedVerdict(
            label=label,
            family=table.family_of(turn),
            role=table.participant(label).role,
            held_up=label in held_up,
        )
        for label, turn in advisers(table, decision).items()
    )


def _content(outcome: Outcome) -> tuple[object, ...]:
    return outcome.text, outcome.rating, outcome.verdicts


def is_reminder_open(table: RoundtableState, number: int) -> bool:
    """Whether the revisit that is due now is the one of version `number`. An amendment can carry it over."""
    asked, latest = table.decisions[number], table.decisions[-1]
    return latest.is_outcome_due and asked.reminded and asked.revisit_on == latest.revisit_on


def next_reminder(table: RoundtableState) -> datetime | None:
    if not (decision := table.decision):
        return None
    return min(
        filter(None, [_revisit_to_announce(decision), *_tests_to_announce(decision).values()]), default=None
    )


def remind(table: Roundtable) -> None:
    """Add an event for whatever has come due."""
    if not (decision := table.decision):
        return
    number = len(table.decisions) - 1
    if tests := tuple(test for test, due_at in _tests_to_announce(decision).items() if due_at <= table.now):
        for test in tests:
            decision.test_progress[test].reminded = True
        table.add_event(ResultsDue(at=table.now, decision=number, tests=tests), outdates_record=False)
    if (revisit_at := _revisit_to_announce(decision)) and revisit_at <= table.now:
        decision.reminded = True
        table.add_event(RevisitDue(at=table.now, decision=number), outdates_record=False)


def _revisit_to_announce(decision: Decision) -> datetime | None:
    return decision.revisit_at if decision.awaits_revisit and not decision.reminded else None


def _tests_to_announce(decision: Decision) -> dict[str, datetime]:
    return {
        test: each.due_at
        for test, each in decision.awaited_tests.items()
        if each.due_at and not each.reminded
    }
