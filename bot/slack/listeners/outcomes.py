"""Opening and reading the forms for a decision's promised tests and its outcome."""

from contextlib import suppress
from datetime import UTC, date, datetime

from bot.core.domain import decisions, outcomes
from bot.core.domain.arguments import NewOutcome, NewResults
from bot.core.domain.models import Person
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.team import Decision, Progress, Rating
from bot.core.errors import Refusal, Stale
from bot.core.formatting import shorten
from bot.core.i18n import _
from bot.slack.client.api import SlackError
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.forms import outcomes as outcome_forms
from bot.slack.views.forms.deciding import due_field, test_value
from bot.slack.views.forms.submission import Submission


def read_due_dates(table: Roundtable, form: Submission, time_zone: str | None) -> dict[str, Progress]:
    """When each ticked test is due. `time_zone` is the tester's."""
    before = table.decision.promised_tests if table.decision else {}
    today = datetime.now(UTC).astimezone(decisions.zone(time_zone)).date()
    progress = {}
    for test in decisions.settling_tests(table):
        day, is_ticked = form.day(due_field(test)), test_value(test) in form.choices("tests")
        if day is None:
            continue
        if test not in before or day != before[test].due_on:
            _check_new_date(test, day, today, is_ticked)
        if is_ticked:
            progress[test] = Progress(due_on=day, due_at=decisions.morning_of(day, time_zone))
    return progress


async def out_of_reach(act: Interaction, table: Roundtable, decision: Decision) -> tuple[Person, ...]:
    """Those of the owner and the tester who cannot see the channel. If Slack will not say, nobody is named."""
    assert table.channel
    directory, found = act.space.directory, []
    people = [decision.owner, *([decision.test_runner] if decision.tests else [])]
    with suppress(SlackError):
        for person in {each.id: each for each in people if each.id != act.user_id}.values():
            facts = await directory.channel(table.channel.id)
            if facts and not await directory.can_see(person.id, facts.channel):
                found.append(person)
    return tuple(found)


async def show_outcome(act: Interaction, table: Roundtable) -> None:
    """A reminder's button names the version that it asked about, counted from 1. Any other means the present one."""
    number = outcomes.version_to_judge(table, act.ref.item - 1 if act.ref.item else None)
    await act.open(outcome_forms.outcome(await act.space.engine.store.view(table), number))


async def read_outcome(act: Interaction, form: Submission) -> NewOutcome:
    if not act.ref.item:
        raise Stale(_("This form is out of date. Please open it again."))
    ticked, rating = form.choices("held_up"), form.choice("rating")
    held_up = [label for label in ticked if label != outcome_forms.NONE_HELD_UP]
    if held_up and held_up != ticked:
        raise Refusal(_("Tick either the seats whose verdicts held up, or “None of them”."))
    return NewOutcome(
        text=form.text("outcome"),
        rating=Rating(rating) if rating else None,
        held_up=held_up if ticked else None,
        version=act.ref.item - 1,
    )


async def read_results(act: Interaction, form: Submission) -> NewResults:
    """Every version's tests are looked for, so that the result of one that was since dropped is given back."""
    tests = (test for version in (await act.table()).decisions for test in version.tests)
    return NewResults(
        results={test: text for test in tests if (text := form.text(outcome_forms.result_field(test)))}
    )


def _check_new_date(test: str, day: date, today: date, is_ticked: bool) -> None:
    if not is_ticked:
        problem = _("“{test}” has a due date, but is not ticked. Tick it, or clear the date.")
    elif day < today:
        problem = _("The due date of “{test}” is in the past.")
    else:
        return
    raise Refusal(problem.format(test=shorten(test, 80)))
