"""Opening and reading the forms for a decision, the results of its tests and its outcome."""

import asyncio
from contextlib import suppress
from datetime import date

from bot.core.domain import decisions, outcomes
from bot.core.domain.arguments import NewDecision, NewOutcome, NewResults
from bot.core.domain.models import Person
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.team import Rating
from bot.core.errors import Refusal, Stale
from bot.core.formatting import shorten
from bot.core.i18n import _
from bot.slack.client.api import SlackError
from bot.slack.listeners import superseding
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.forms import deciding as deciding_forms
from bot.slack.views.forms import outcomes as outcome_forms
from bot.slack.views.forms.submission import Submission


async def show_decision(act: Interaction, table: Roundtable) -> None:
    supersedes = await superseding.supersedes_field(act.space, table)
    await act.open(deciding_forms.decision(PublicRoundtable.of(table), act.user_id, supersedes))


async def read_decision(act: Interaction, form: Submission) -> NewDecision:
    directory, table = act.space.directory, await act.table()
    testers = form.users("tester")
    new = NewDecision(
        what=form.text("what"),
        why=form.text("why"),
        dissenters=await asyncio.gather(*map(directory.person, form.users("dissenters"))),
        dissent=form.text("dissent"),
        owner=await directory.person(form.users("owner")[0]),
        tests=_ticked_tests(table, form),
        tester=await directory.person(testers[0]) if testers else None,
        revisit_on=form.day("revisit"),
        supersedes=await superseding.superseded_in(act.space, table, form),
        known_decisions=act.ref.item,
    )
    decisions.check_dates(table, await act.person(), new)
    return new.model_copy(update={"out_of_reach": await _out_of_reach(act, table, new)})


def _ticked_tests(table: Roundtable, form: Submission) -> dict[str, date | None]:
    tests = {}
    for test in decisions.settling_tests(table):
        day = form.day(deciding_forms.due_field(test))
        if deciding_forms.test_value(test) in form.choices("tests"):
            tests[test] = day
        elif day and day != decisions.due_on(table, test):
            problem = _("“{test}” has a due date, but is not ticked. Tick it, or clear the date.")
            raise Refusal(problem.format(test=shorten(test, decisions.TEST_CHARS)))
    return tests


async def _out_of_reach(act: Interaction, table: Roundtable, new: NewDecision) -> tuple[Person, ...]:
    """Those of the owner and the tester who cannot see the channel. If Slack will not say, nobody is named."""
    assert table.channel
    directory, found = act.space.directory, []
    people = [new.owner, new.tester] if new.tests and new.tester else [new.owner]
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
        known_events=act.ref.events,
    )


async def read_results(act: Interaction, form: Submission) -> NewResults:
    """Every version's tests are looked for, so that the result of one that was since dropped is given back."""
    tests = (test for version in (await act.table()).decisions for test in version.tests)
    return NewResults(
        results={test: text for test in tests if (text := form.text(outcome_forms.result_field(test)))},
        known_events=act.ref.events,
    )
