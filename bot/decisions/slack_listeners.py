"""The forms for a decision, the results of its tests and its outcome: drawing, opening and reading them."""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from bot.core.errors import Refusal, Stale
from bot.core.formatting import shorten
from bot.core.i18n import _, pgettext
from bot.core.value import fingerprint
from bot.decisions import outcomes, rules, wording
from bot.decisions.models import AcceptedRisk, Agenda, Decision, DecisionLink, Outcome, Rating
from bot.decisions.outcomes import NewOutcome, NewResults, advisers
from bot.decisions.related import NOT_SUPERSEDABLE, link_to, may_supersede
from bot.decisions.rules import DECIDE, RECORD_OUTCOME, RECORD_RESULTS, USE_AS_SOURCE, NewDecision
from bot.decisions.search import Searcher
from bot.slack.client.api import Json, SlackError
from bot.slack.listeners.home import refreshing
from bot.slack.listeners.interaction import ActionForm, Handler, Interaction, showing
from bot.slack.views.blocks import Ref, context, modal, section
from bot.slack.views.form_fields import (
    MAX_OPTIONS,
    Submission,
    day,
    field,
    more_button,
    one_of,
    radio,
    some_of,
    text,
)
from bot.slack.views.text import clip, labelled_block
from bot.slack.workspace import Workspace
from bot.store.cache import LONGEST_OWNED_S
from bot.table.models import Person
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.roundtable import Roundtable

DECISION_CHARS = 2000
RISKS_CHARS = 20_000  # Slack refuses a view that is too large.
CLOSEST = 30  # How many close decisions the menu of those to supersede starts with.

SUPERSEDES = "supersedes"
OTHER = "other"
NONE = "none"  # A menu that has a choice cannot be cleared on every client.
NONE_HELD_UP = "-"


def decision(table: PublicRoundtable, agenda: Agenda, agenda_key: str = "") -> Json:
    """An amendment starts from the decision that stands. `agenda_key` names the memo that holds the agenda."""
    old = rules.standing_or_blank(table)
    ref = Ref(id=table.id, item=len(table.decisions), key=agenda_key)
    what = _("Details, or something else") if agenda.options else _("What was decided")
    blocks = [
        *_risks(agenda.risks),
        _option(table, agenda.options, old) if agenda.options else None,
        text("what", what, value=old.typed, limit=DECISION_CHARS, required=not agenda.options),
        _kind_of_change() if table.decision else None,
        text("why", _("Why"), value=old.why, limit=DECISION_CHARS),
        text("reversal", _("What would make you reverse it?"), value=old.reversal, limit=DECISION_CHARS),
        day("revisit", _("Revisit on"), old.revisit_on, hint=_revisit_hint(old)),
        more_button(ref),
    ]
    title = _("Amend decision") if table.decision else _("Record decision")
    return modal(title, blocks, submit=pgettext("verb", "Record"), form="decision", ref=ref)


def more_of_decision(table: PublicRoundtable, user_id: str, supersedes: Sequence[Json] = ()) -> list[Json]:
    """The fields behind More. `supersedes` is the menu of earlier decisions."""
    old = rules.standing_or_blank(table)
    owner_id = old.owner.id if table.decision else user_id
    dissenter_ids = [each.id for each in old.dissenters]
    blocks = [
        field("owner", _("Owner"), "users_select", required=True, initial_user=owner_id),
        field("dissenters", _("Who dissents"), "multi_users_select", initial_users=dissenter_ids),
        text("dissent", _("Their objection"), value=old.dissent, limit=DECISION_CHARS),
        *supersedes,
    ]
    if tests := rules.settling_tests(table):
        choices, ticked = {test_value(test): test for test in tests}, [test_value(test) for test in old.tests]
        tester_id = old.tester and old.tester.id
        hint = _("By default, the owner. On a test's due date, I ask them what it showed.")
        blocks += [
            some_of("tests", _("Tests that someone will run"), choices, ticked),
            field("tester", _("Who runs them"), "users_select", initial_user=tester_id, hint=hint),
        ]
    for test in tests:  # An option's label is short, so each test stands whole above its due date.
        blocks.append(day(due_field(test), _("Due date: {test}").format(test=test), old.due_dates.get(test)))
    return blocks


def _risks(risks: Sequence[AcceptedRisk]) -> list[Json]:
    """If they are many, each is cut to its share of the form."""
    if not risks:
        return []
    lines = (
        (label, clip(words, RISKS_CHARS // len(risks))) for label, words in map(wording.risk_line, risks)
    )
    return [section(f":warning: {wording.risks_warning(risks)}"), *labelled_block(lines)]


def _option(table: PublicRoundtable, options: Sequence[str], old: Decision) -> Json:
    """Each is named by its place. A radio button cannot be cleared, so the last one stands for none."""
    choices = {str(place): option for place, option in enumerate(options)} | {OTHER: _("Something else")}
    chosen = str(options.index(old.option)) if old.option else None
    return radio("option", wording.option_question(table), choices, chosen)


def _kind_of_change() -> Json:
    hint = _("An outcome stays with a corrected decision. A new decision starts without one.")
    return radio(
        "change", _("If you changed what was decided, this is"), wording.kinds_of_change(), None, hint=hint
    )


def _revisit_hint(old: Decision) -> str:
    if old.reminded and old.revisited:
        return _("This revisit is done. Choose a new date to be asked again.")
    return _("That morning, in the owner's time zone, I ask how it turned out.")


def due_field(test: str) -> str:
    return f"due:{test_value(test)}"


def test_value(test: str) -> str:
    """Names a test by its words, so that a choice still means the same if a new synthesis comes meanwhile."""
    return hashlib.sha256(test.encode()).hexdigest()[:12]


def outcome(view: PublicView, number: int) -> Json:
    """The form that judges version `number` of the decision. It starts from the outcome that stands, if any."""
    table = view.table
    decision = table.decisions[number]
    old = decision.outcome
    blocks = labelled_block([(_("Decision"), decision.what), (_("What would reverse it"), decision.reversal)])
    if number + 1 < len(table.decisions):
        note = _("The team has since decided otherwise. This outcome is for the decision above.")
        blocks.append(context(note))
    if old:
        blocks.append(context(_("An outcome is already recorded. What you change here replaces it.")))
    ratings = {rating.value: wording.rating_label(rating) for rating in Rating}
    question = wording.outcome_question(decision)
    blocks += [
        radio("rating", _("How did it go?"), ratings, old.rating if old else None, required=True),
        text("outcome", question, value=old.text if old else "", limit=DECISION_CHARS, required=True),
    ]
    if seats := advisers(table, decision):
        choices = {label: f"@{label}" for label in seats} | {NONE_HELD_UP: _("None of them")}
        hint = _("Those that you leave out count as not having held up. Tick nothing if you can't tell.")
        blocks += [
            *labelled_block(wording.verdicts_before(view, decision)),
            some_of("held_up", _("Whose verdicts held up?"), choices, _held_up(old), hint=hint),
        ]
    ref = Ref(id=table.id, item=number + 1, events=len(table.events))
    return modal(_("Record outcome"), blocks, submit=pgettext("verb", "Record"), form="outcome", ref=ref)


def results(table: PublicRoundtable, user_id: str) -> Json:
    assert table.decision
    blocks = []
    for test, progress in table.decision.promised_tests.items():
        so_far = progress.result.text if progress.result else ""
        label = _("Corrected result") if so_far else _("Result")
        blocks += [
            *labelled_block([(_("Test"), wording.promised_test(test, progress)), (_("Result"), so_far)]),
            text(result_field(test), label, limit=DECISION_CHARS),
        ]
    ref = Ref(id=table.id, events=len(table.events))
    return modal(_("Record test result"), blocks, submit=pgettext("verb", "Record"), form="results", ref=ref)


def result_field(test: str) -> str:
    return f"result:{test_value(test)}"


def _held_up(old: Outcome | None) -> list[str]:
    if not (old and old.verdicts):
        return []
    return [each.label for each in old.verdicts if each.held_up] or [NONE_HELD_UP]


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
    hint = _("An earlier decision of this channel that this one replaces. Both will say so.")
    return [one_of(SUPERSEDES, _("Supersedes"), choices, current.id if current else None, hint=hint)]


async def _superseded_in(space: Workspace, table: Roundtable, form: Submission) -> DecisionLink | None:
    """The decision that the form names. With nothing chosen, an amendment keeps the one that stands."""
    current = table.decision.supersedes if table.decision else None
    chosen = form.choice(SUPERSEDES)
    if chosen is None or (current and chosen == current.id):
        return current
    if chosen == NONE:
        return None
    earlier = await space.engine.store.load_public(chosen)
    if earlier is None or not earlier.decision:  # The other rules are checked as the decision is saved.
        raise Refusal(_(NOT_SUPERSEDABLE))
    return link_to(earlier, await space.link(earlier))


async def _candidates(space: Workspace, table: Roundtable) -> list[DecisionLink]:
    assert table.channel
    store, channels = space.engine.store, [table.channel.id]
    closest = await Searcher(store).search(table.question.replace('"', " "), channels, decided_only=True)
    entries = await store.index.entries(channels)
    latest = [each.id for each in entries if each.status in ("decided", "reopened")]
    ids = list(dict.fromkeys([*(hit.id for hit in closest[:CLOSEST]), *latest]))[:MAX_OPTIONS]
    found = await store.load_all_public(ids)
    return [link_to(each, None) for each in found if may_supersede(table, each)]


async def _show_decision(act: Interaction, table: Roundtable) -> None:
    engine, key = act.space.engine, ""
    view = await engine.store.view(table)
    if (shown := rules.agenda(view)) != Agenda():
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
    hidden = await _read_more(act, table, form) if form.has("owner") else await _kept(act, table)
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
    rules.check_dates(table, await act.person(), new)
    return new.model_copy(update={"out_of_reach": await _out_of_reach(act, table, new)})


async def _agenda_shown(act: Interaction) -> Agenda:
    if not act.ref.key:
        return Agenda()
    if stored := await act.space.engine.cache.get(act.ref.key):
        return Agenda.model_validate_json(stored)
    raise Stale(_("This form is out of date. Please open it again."))


async def _kept(act: Interaction, table: Roundtable) -> dict[str, Any]:
    """For a form in which More was not opened. An amendment keeps those fields, and a first decision is its author's."""
    if not (old := table.decision):
        return {"owner": await act.person()}
    kept: dict[str, Any] = {
        "dissenters": old.dissenters,
        "dissent": old.dissent,
        "tests": old.due_dates,
        "supersedes": old.supersedes,
    }
    for role, person in (("owner", old.owner), ("tester", old.tester)):
        if person:  # Their reminders need their time zones, which are not stored.
            kept[role] = await act.space.directory.person(person.id, name=person.name)
    return kept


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
    for test in rules.settling_tests(table):
        due_on = form.day(due_field(test))
        if test_value(test) in form.choices("tests"):
            tests[test] = due_on
        elif due_on and due_on != rules.standing_or_blank(table).due_dates.get(test):
            problem = _("“{test}” has a due date, but is not ticked. Tick it, or clear the date.")
            raise Refusal(problem.format(test=shorten(test, rules.TEST_CHARS)))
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
    await act.perform(USE_AS_SOURCE, act.ref.key)


FORMS = [
    ActionForm("decision", DECIDE, _show_decision, _read_decision, more=_more_to_decide),
    ActionForm("outcome", RECORD_OUTCOME, _show_outcome, _read_outcome, on_home=True),
    ActionForm("results", RECORD_RESULTS, showing(results), _read_results, on_home=True),
]
BUTTONS: dict[str, Handler] = {USE_AS_SOURCE.id: refreshing(_use_as_source)}
