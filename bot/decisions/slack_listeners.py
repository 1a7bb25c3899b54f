"""Opening and reading the forms for a decision, the results of its tests and its outcome."""

import asyncio
from contextlib import suppress
from datetime import date
from typing import Any

from bot.core.errors import Refusal, Stale
from bot.core.formatting import shorten
from bot.core.i18n import _
from bot.core.value import fingerprint
from bot.decisions import outcomes
from bot.decisions.models import Agenda, DecisionLink, Rating
from bot.decisions.outcomes import NewOutcome, NewResults
from bot.decisions.related import NOT_SUPERSEDABLE, RelatedDecision, link_to, may_supersede
from bot.decisions.rules import (
    DECIDE,
    RECORD_OUTCOME,
    RECORD_RESULTS,
    TEST_CHARS,
    USE_AS_SOURCE,
    NewDecision,
    agenda,
    check_dates,
    due_on,
    kept_terms,
    settling_tests,
)
from bot.decisions.search import Searcher
from bot.decisions.slack_forms import (
    NONE_HELD_UP,
    OTHER,
    decision,
    due_field,
    more_of_decision,
    outcome,
    result_field,
    results,
    test_value,
)
from bot.slack.client.api import Json, SlackError
from bot.slack.delivery.thread_sync import root_link
from bot.slack.listeners.home import refreshing
from bot.slack.listeners.interaction import ActionForm, Interaction, Listeners, showing
from bot.slack.views.blocks import plain_text
from bot.slack.views.form_fields import MAX_OPTIONS, Submission, one_of
from bot.slack.workspace import Workspace
from bot.store.cache import LONGEST_OWNED_S
from bot.store.index import Index, load_all_public, load_public
from bot.table.models import Person
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable

SUPERSEDES = "supersedes"
NONE = "none"  # A menu that has a choice cannot be cleared on every client.
CLOSEST = 30


async def _supersedes_field(space: Workspace, table: Roundtable) -> list[Json]:
    """A menu of the channel's other decisions: the closest to the question, then the latest. It may be absent."""
    current = table.decision.supersedes if table.decision else None
    links = {current.id: current} if current else {}
    links |= {link.id: link for link in await _candidates(space, table)}
    if not links:
        return []
    choices = {NONE: _("None")} | {
        link.id: " · ".join(filter(None, (link.day, link.title or _("No longer stored"))))
        for link in list(links.values())[: MAX_OPTIONS - 1]
    }
    chosen = current and {"text": plain_text(choices[current.id]), "value": current.id}
    hint = _("An earlier decision of this channel that this one replaces. Both will say so.")
    return [one_of(SUPERSEDES, _("Supersedes"), choices, initial_option=chosen, hint=hint)]


async def _superseded_in(space: Workspace, table: Roundtable, form: Submission) -> DecisionLink | None:
    """The decision that the form names. With nothing chosen, an amendment keeps the one that stands."""
    current = table.decision.supersedes if table.decision else None
    chosen = form.choice(SUPERSEDES)
    if chosen is None or (current and chosen == current.id):
        return current
    if chosen == NONE:
        return None
    earlier = await load_public(space.engine.store, chosen)
    if earlier is None or not earlier.decision:  # The other rules are checked as the decision is saved.
        raise Refusal(_(NOT_SUPERSEDABLE))
    return link_to(earlier, await root_link(space.engine.store, space.api.installation, earlier))


async def _candidates(space: Workspace, table: Roundtable) -> list[DecisionLink]:
    assert table.channel
    store, channels = space.engine.store, [table.channel.id]
    closest = await Searcher(store).search(table.question.replace('"', " "), channels, decided_only=True)
    latest = [
        each.id for each in await Index(store).entries(channels) if each.status in ("decided", "reopened")
    ]
    ids = list(dict.fromkeys([*(hit.id for hit in closest[:CLOSEST]), *latest]))[:MAX_OPTIONS]
    found = await load_all_public(store, ids)
    return [link_to(each, None) for each in found if may_supersede(table, each)]


async def _show_decision(act: Interaction, table: Roundtable) -> None:
    engine, key = act.space.engine, ""
    view = await engine.store.view(table)
    if (shown := agenda(view)) != Agenda():
        key = f"agenda:{table.id}:{fingerprint(shown)}"
        await engine.cache.set_for(table.id, key, shown.model_dump_json(), for_s=LONGEST_OWNED_S)
    await act.open(decision(view.table, shown, key))


async def _more_to_decide(act: Interaction) -> list[Json]:
    table = await act.checked(DECIDE)
    supersedes = await _supersedes_field(act.space, table)
    return more_of_decision(PublicRoundtable.of(table), act.user_id, supersedes)


async def _read_decision(act: Interaction, form: Submission) -> NewDecision:
    table, shown = await act.table(), await _agenda_shown(act)
    option, change = form.choice("option"), form.choice("change")
    hidden = (
        await _read_more(act, table, form) if form.has("owner") else kept_terms(table, await act.person())
    )
    new = NewDecision(
        option=shown.options[int(option)] if option and option != OTHER else "",
        what=form.text("what"),
        is_correction=change == "correction" if change else None,
        why=form.text("why"),
        reversal=form.text("reversal"),
        accepted_risks=shown.risks,
        revisit_on=form.day("revisit"),
        known_decisions=act.ref.item,
        **hidden,
    )
    check_dates(table, await act.person(), new)
    return new.model_copy(update={"out_of_reach": await _out_of_reach(act, table, new)})


async def _agenda_shown(act: Interaction) -> Agenda:
    if not act.ref.key:
        return Agenda()
    if stored := await act.space.engine.cache.get(act.ref.key):
        return Agenda.model_validate_json(stored)
    raise Stale(_("This form is out of date. Please open it again."))


async def _read_more(act: Interaction, table: Roundtable, form: Submission) -> dict[str, Any]:
    directory, testers = act.space.directory, form.users("tester")
    return {
        "owner": await directory.person(form.users("owner")[0]),
        "dissenters": await asyncio.gather(*map(directory.person, form.users("dissenters"))),
        "dissent": form.text("dissent"),
        "tests": _ticked_tests(table, form),
        "tester": await directory.person(testers[0]) if testers else None,
        "supersedes": await _superseded_in(act.space, table, form),
    }


def _ticked_tests(table: Roundtable, form: Submission) -> dict[str, date | None]:
    tests = {}
    for test in settling_tests(table):
        day = form.day(due_field(test))
        if test_value(test) in form.choices("tests"):
            tests[test] = day
        elif day and day != due_on(table, test):
            problem = _("“{test}” has a due date, but is not ticked. Tick it, or clear the date.")
            raise Refusal(problem.format(test=shorten(test, TEST_CHARS)))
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


async def _show_outcome(act: Interaction, table: Roundtable) -> None:
    """A reminder's button names the version that it asked about, counted from 1. Any other means the present one."""
    number = outcomes.version_to_judge(table, act.ref.item - 1 if act.ref.item else None)
    await act.open(outcome(await act.space.engine.store.view(table), number))


async def _read_outcome(act: Interaction, form: Submission) -> NewOutcome:
    if not act.ref.item:
        raise Stale(_("This form is out of date. Please open it again."))
    ticked, rating = form.choices("held_up"), form.choice("rating")
    held_up = [label for label in ticked if label != NONE_HELD_UP]
    if held_up and held_up != ticked:
        raise Refusal(_("Tick either the seats whose verdicts held up, or “None of them”."))
    return NewOutcome(
        text=form.text("outcome"),
        rating=Rating(rating) if rating else None,
        held_up=held_up if ticked else None,
        version=act.ref.item - 1,
        known_events=act.ref.events,
    )


async def _read_results(act: Interaction, form: Submission) -> NewResults:
    """Every version's tests are looked for, so that the result of one that was since dropped is given back."""
    tests = (test for version in (await act.table()).decisions for test in version.tests)
    return NewResults(
        results={test: text for test in tests if (text := form.text(result_field(test)))},
        known_events=act.ref.events,
    )


async def _use_as_source(act: Interaction) -> None:
    await act.perform(USE_AS_SOURCE, RelatedDecision(id=act.ref.key))


DECISION_LISTENERS = Listeners(
    forms=[
        ActionForm("decision", DECIDE, _show_decision, _read_decision, more=_more_to_decide),
        ActionForm("outcome", RECORD_OUTCOME, _show_outcome, _read_outcome, on_home=True),
        ActionForm("results", RECORD_RESULTS, showing(results), _read_results, on_home=True),
    ],
    buttons={USE_AS_SOURCE.id: refreshing(_use_as_source)},
)
