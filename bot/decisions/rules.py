"""The actions and transitions for the team's decision."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from bot import clock
from bot.core.errors import Refusal, Stale
from bot.core.formatting import shorten
from bot.core.i18n import N_, _
from bot.core.value import Value
from bot.decisions.models import AcceptedRisk, Agenda, Decision, DecisionLink, DecisionRecorded, Progress
from bot.decisions.notices import OutOfReach
from bot.decisions.outcomes import publish, record_outcome, record_results
from bot.decisions.related import RELATED_JOB, SUPERSEDE_JOB, ask_with_related, use_as_source
from bot.options.choices import considered_options
from bot.table import rounds
from bot.table.action import (
    ENDED,
    GATHERING_ANSWERS,
    READY_FOR_A_ROUND,
    Action,
    Label,
    Requirement,
    TypedText,
    during,
    never,
)
from bot.table.events import Note
from bot.table.models import Person
from bot.table.public_view import PublicView
from bot.table.roundtable import Roundtable, RoundtableState, Stage

REMINDER_TIME = time(9)
TEST_CHARS = 80  # How much of a test a refusal quotes.


class NewDecision(Value):
    option: str = ""
    what: TypedText = ""  # Beside an option, any details.
    why: TypedText = ""
    reversal: TypedText = ""
    accepted_risks: tuple[AcceptedRisk, ...] = ()  # Those that the person was shown.
    dissent: TypedText = ""
    dissenters: Sequence[Person] = ()
    owner: Person
    tests: Mapping[str, date | None] = {}  # Those to run, each with its due date.
    tester: Person | None = None
    revisit_on: date | None = None
    supersedes: DecisionLink | None = None
    is_correction: bool | None = None  # Whether new words only correct the old. None if nobody said.
    known_decisions: int  # How many decisions there were when the form was opened.
    out_of_reach: tuple[Person, ...] = ()  # Its owner or tester, if they cannot see the channel.


def standing_or_blank(table: RoundtableState) -> Decision:
    """What a form starts from."""
    return table.decision or Decision(by=table.asker, at=table.now, what="", owner=table.asker)


def settling_tests(table: RoundtableState) -> list[str]:
    """The tests that a decision may take up: the synthesis's, and those that an earlier decision chose."""
    suggested = table.synthesis.tests if table.synthesis else []
    return list(dict.fromkeys(suggested + standing_or_blank(table).tests))


def agenda(view: PublicView) -> Agenda:
    """The options to choose from, with the one that the decision names now, and the open blocking objections."""
    table = view.table
    synthesis = view.synthesis(table.synthesis) if table.synthesis else None
    options = [each.name for each in considered_options(table, synthesis)]
    if table.decision and table.decision.option and table.decision.option not in options:
        options.append(table.decision.option)
    # The Host may have merged two that differ, so each raiser's blocking words are a risk of their own.
    risks = (
        AcceptedRisk(
            number=objection.number,
            text=entry.text,
            raised_by=(entry.raised_by if entry.person else f"@{entry.raised_by}",),
        )
        for objection in table.open_objections
        for entry in objection.standing
        if entry.blocking
    )
    return Agenda(options=tuple(options), risks=tuple(risks))


def decide(table: Roundtable, by: Person, request: NewDecision) -> None:
    """Record a decision, or amend the one that stands."""
    old, new = table.decision, _new_version(request, by, table.now)
    if not new.what.strip():
        raise Refusal(_("Say what was decided."))
    if old and _terms(old) == _terms(new):
        return
    if request.known_decisions != len(table.decisions):
        raise Stale(_("A decision was recorded while you were writing. Read it, then amend it if need be."))
    if old:
        if old.outcome and request.is_correction is None and not new.decides_the_same(old):
            raise Refusal(_("This decision has an outcome. Say whether you correct it or make a new one."))
        new.superseded_by = old.superseded_by
        if old.supersedes and new.supersedes and old.supersedes.id == new.supersedes.id:
            new.supersedes = old.supersedes  # The form's copy may hold words that were erased since.
        _carry_over_revisit(old, new)
        _carry_over_tests(old, new)
    table.decisions.append(new)
    if table.stage is Stage.OPEN and table.synthesis:  # After a revision or a round, deciding ends it again.
        table.concluded = True
    notes = [Note(at=table.now, notice=OutOfReach(name=each.name)) for each in request.out_of_reach]
    publish(table, DecisionRecorded(at=table.now, by=by, decision=len(table.decisions) - 1), *notes)


def check_dates(table: RoundtableState, by: Person, new: NewDecision) -> None:
    """Refuse a day that is past for the person who would be reminded, unless the decision already had it."""
    old, now = standing_or_blank(table), clock.now()
    owners_zone, testers_zone = _zones(new, by)
    if is_newly_past(new.revisit_on, old.revisit_on, now.astimezone(owners_zone)):
        raise Refusal(_("The revisit date is in the past."))
    for test, day in new.tests.items():
        if is_newly_past(day, old.due_dates.get(test), now.astimezone(testers_zone)):
            raise Refusal(
                _("The due date of “{test}” is in the past.").format(test=shorten(test, TEST_CHARS))
            )


def is_newly_past(day: date | None, before: date | None, now: datetime) -> bool:
    return day is not None and day != before and day < now.date()


def _zone(name: str | None) -> ZoneInfo:
    try:
        return ZoneInfo(name or "UTC")
    except (ZoneInfoNotFoundError, ValueError):
        return ZoneInfo("UTC")


def _zones(new: NewDecision, by: Person) -> tuple[ZoneInfo, ZoneInfo]:
    """The time zones of the owner and of the tester. Slack gives none for people from other organisations."""
    owners = new.owner.time_zone or by.time_zone
    return _zone(owners), _zone((new.tester or new.owner).time_zone or owners)


def _morning_of(day: date, time_zone: ZoneInfo) -> datetime:
    return datetime.combine(day, REMINDER_TIME, time_zone).astimezone(UTC)


def _new_version(new: NewDecision, by: Person, now: datetime) -> Decision:
    owners_zone, testers_zone = _zones(new, by)
    return Decision(
        by=by,
        at=now,
        option=new.option,
        details=new.what if new.option else "",
        what=" — ".join(filter(None, [new.option, new.what])),
        is_correction=bool(new.is_correction),
        why=new.why,
        reversal=new.reversal,
        accepted_risks=list(new.accepted_risks),
        dissenters=list(new.dissenters),
        dissent=new.dissent,
        owner=new.owner,
        tests=list(new.tests),
        test_progress={
            test: Progress(due_on=day, due_at=_morning_of(day, testers_zone))
            for test, day in new.tests.items()
            if day
        },
        tester=new.tester,
        revisit_on=new.revisit_on,
        revisit_at=_morning_of(new.revisit_on, owners_zone) if new.revisit_on else None,
        supersedes=new.supersedes,
    )


def _terms(made: Decision) -> tuple[object, ...]:
    """All that a person can change in an amendment, in a form that can be compared."""
    words = made.option, made.details, made.what, made.why, made.reversal, made.dissent, made.accepted_risks
    people = made.owner.id, made.test_runner.id, {each.id for each in made.dissenters}
    return words, people, made.revisit_on, made.due_dates, made.supersedes and made.supersedes.id


def _carry_over_revisit(old: Decision, new: Decision) -> None:
    """An outcome stays for as long as what was decided does. A reminder comes again for a new date or owner."""
    if new.decides_the_same(old):
        new.outcome, new.earlier_outcomes = old.outcome, list(old.earlier_outcomes)
    if old.revisit_on == new.revisit_on:
        date_has_come = old.reminded or (old.revisit_at is not None and old.revisit_at <= new.at)
        new.revisited = old.revisited and (date_has_come or new.decides_the_same(old))
        new.reminded = old.reminded and old.owner.id == new.owner.id


def _carry_over_tests(old: Decision, new: Decision) -> None:
    """A result stays with its test. A reminder comes again for a new date or tester."""
    same_tester = old.test_runner.id == new.test_runner.id
    for test, progress in new.promised_tests.items():
        if before := old.promised_tests.get(test):
            progress.result = before.result
            progress.reminded = before.reminded and same_tester and before.due_on == progress.due_on
            new.test_progress[test] = progress


def deciders(table: RoundtableState, by: Person) -> None:
    if not table.may_decide(by):
        raise Refusal(_("Only the asker, the decision's owner or a workspace admin can do that."))


def testers(table: RoundtableState, by: Person) -> None:
    named = [table.decision.owner, table.decision.test_runner] if table.decision else []
    if not (by.admin or table.acts_as_asker(by) or by.id in (each.id for each in named)):
        raise Refusal(_("Only the tester, the decision's owner, the asker or a workspace admin can do that."))


DECIDE = Action(
    id="decide",
    label=lambda table: Label(N_("Amend decision") if table.decision else N_("Record decision"), "d"),
    transition=decide,
    who=deciders,
    offered=lambda table: (
        table.stage in ENDED
        or (table.stage is Stage.OPEN and bool(table.synthesis or table.decision or table.is_just_revised))
    ),
    main=lambda table: (table.concluded or table.is_just_revised) and not table.decision,
)
RECORD_OUTCOME = Action(
    id="outcome",
    label=Label(N_("Record outcome"), "u"),
    transition=record_outcome,
    requires=Requirement(lambda table: bool(table.decisions), N_("No decision is recorded yet.")),
    who=deciders,
    offered=during(Stage.OPEN, *ENDED),
    main=lambda table: table.stage in ENDED and bool(table.decision and not table.decision.outcome),
)
RECORD_RESULTS = Action(
    id="results",
    label=Label(N_("Record test result"), "l"),
    transition=record_results,
    requires=Requirement(
        lambda table: bool(table.decision and table.decision.tests), N_("The decision promises no tests.")
    ),
    who=testers,
    offered=during(Stage.OPEN, *ENDED),
)
USE_AS_SOURCE = Action(
    id="use_as_source",
    label=Label(N_("Use as source"), "f"),
    transition=use_as_source,
    stages=[Stage.READING, *GATHERING_ANSWERS, Stage.SEALED, *READY_FOR_A_ROUND],
    reopens=True,
    offered=never,  # Its buttons stand beside the related decisions.
)
ASK_WITH_RELATED = Action(
    id="ask_with_related",
    label=Label(N_("Ask afresh with related"), "rel"),
    transition=ask_with_related,
    stages=READY_FOR_A_ROUND,
    requires=rounds.HAS_RESPONDERS,
    reopens=True,
    offered=lambda table: table.has_unused_related and table.synthesis is not None,
    main=lambda table: table.concluded and not table.decision,
)

ACTIONS = {160: DECIDE, 170: RECORD_OUTCOME, 190: RECORD_RESULTS, 260: USE_AS_SOURCE, 270: ASK_WITH_RELATED}
JOB_KINDS = [RELATED_JOB, SUPERSEDE_JOB]
