"""A thread's messages about its own decision and about others, and the tally of outcomes on the Home tab.

What the team records is never cut in its own message. What does not fit one message continues in the next.
"""

from collections.abc import Iterator
from functools import partial

from bot.core.formatting import calendar_day, integer, labelled, listing
from bot.core.i18n import _, ngettext
from bot.core.value import fingerprint
from bot.decisions import models, wording
from bot.decisions.models import Decision, DecisionEvent, DecisionLink, Rating
from bot.decisions.notices import Superseded
from bot.decisions.outcomes import is_reminder_open, version_to_judge
from bot.decisions.related import as_quoted
from bot.decisions.rules import RECORD_OUTCOME, RECORD_RESULTS, USE_AS_SOURCE
from bot.decisions.tally import MIN_OUTCOMES_TO_RANK, Score, Tally, standings
from bot.slack.client.api import Json
from bot.slack.views import text
from bot.slack.views.blocks import DIVIDER, Ref, actions, button, context, header, safe, section
from bot.slack.views.controls import action_button
from bot.slack.views.post import Line, Message, Post, host_says, labelled_messages
from bot.table.events import Event, RecordNote
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.quotations import Address
from bot.text.typed import excerpt

BRIEF_CHARS = 300
BRIEF_LINES = 5
RELATED_QUESTION_CHARS = 150
RELATED_RESULT_CHARS = 250
RELATED_LINES = 3

RELATED = "related"  # The key of the post.
Related = tuple[PublicRoundtable, str | None]  # With the link to its thread, if it has one.


def event_post(view: PublicView, key: str, event: Event, address: Address) -> Post | None:
    if not isinstance(event, DecisionEvent):
        return None
    revision = fingerprint(view.table.decisions, [each.number for each in view.table.open_objections])
    return Post(key, lambda: _messages(view, event), revision=revision)


def _messages(view: PublicView, event: DecisionEvent) -> list[Message]:
    table = view.table
    match event:
        case models.DecisionRecorded():
            return _decision(table, event.decision)
        case models.RevisitDue():
            return _reminder(view, event.decision)
        case models.ResultsDue():
            return _results_due(table, event)
        case models.ResultRecorded():
            return _result(table, event)
        case models.OutcomeRecorded():
            return _outcome(table, event)


def _decision(table: PublicRoundtable, number: int) -> list[Message]:
    made = table.decisions[number]
    title = _("*Decision* · amended by {name}") if number else _("*Decision* · recorded by {name}")
    title = title.format(name=safe(made.by.name))
    if number + 1 < len(table.decisions):
        title += f" · {_('a later version replaces it')}"
    lines = [*wording.reasoning(made), *wording.decision_facts(made).items(), (_("Dissent"), made.dissent)]
    head = [context(title), text.typed_block(made.what)]
    return labelled_messages(head, lines)


def _reminder(view: PublicView, number: int) -> list[Message]:
    """Asks the owner how it turned out, beside what the seats and the dissenters expected."""
    table = view.table
    owner = table.decisions[number].owner
    if not is_reminder_open(table, number) or owner.id != table.decisions[-1].owner.id:
        return _no_longer_due()
    made = table.decisions[version_to_judge(table, number)]
    ask = _("{owner}, it is time to revisit this decision.").format(owner=f"<@{owner.id}>")
    ask += f" {wording.outcome_question(made)}"
    lines = [
        *wording.reasoning(made),
        (_("Since fixed or withdrawn"), listing(_closed_risks(table, made))),
        *wording.verdicts_before(view, made),
        (_("Dissenting"), listing(person.name for person in made.dissenters)),
        (_("Dissent"), made.dissent),
    ]
    for test, progress in made.promised_tests.items():
        found = progress.result.text if progress.result else _("None yet.")
        lines += [(_("Promised test"), wording.promised_test(test, progress)), (_("Result"), found)]
    lines.append((_("Outcome so far"), made.outcome.text if made.outcome else ""))
    buttons = [action_button(RECORD_OUTCOME, table, item=number + 1)]
    buttons += [action_button(RECORD_RESULTS, table)] if made.open_tests else []
    return labelled_messages([section(ask), text.typed_block(made.what)], lines, [actions(*buttons)])


def _closed_risks(table: PublicRoundtable, made: Decision) -> list[str]:
    objections = {each.number: table.objection(each.number) for each in made.accepted_risks}
    return [f"#{number}" for number, now in objections.items() if now and now.status != "open"]


def _results_due(table: PublicRoundtable, event: models.ResultsDue) -> list[Message]:
    made, tester = table.decisions[-1], table.decisions[event.decision].test_runner
    due = {test: each for test, each in made.awaited_tests.items() if test in event.tests and each.reminded}
    if not due or tester.id != made.test_runner.id:
        return _no_longer_due()
    ask = ngettext(
        "{tester}, a test that was promised with this decision is due. What did it show?",
        "{tester}, tests that were promised with this decision are due. What did they show?",
        len(due),
    ).format(tester=f"<@{tester.id}>")
    lines = [_briefly(made), *((_("Test"), wording.promised_test(*each)) for each in due.items())]
    return labelled_messages([section(ask)], lines, [actions(action_button(RECORD_RESULTS, table))])


def _no_longer_due() -> list[Message]:
    return host_says(context(_("This reminder is no longer due.")))


def _result(table: PublicRoundtable, event: models.ResultRecorded) -> list[Message]:
    title = _("*Test result* · recorded by {name}").format(name=safe(event.by.name if event.by else ""))
    lines = [(_("Test"), event.test), (_("Result"), event.text)]
    results = (each for each in table.events if isinstance(each, models.ResultRecorded))
    *_earlier, latest = (each for each in results if each.test == event.test)
    foot = [] if latest == event else [context(_("A later result, further down, replaces this one."))]
    return labelled_messages([context(title)], lines, foot)


def _outcome(table: PublicRoundtable, event: models.OutcomeRecorded) -> list[Message]:
    number = version_to_judge(table, event.decision)
    made = table.decisions[number]
    shown = made.outcomes[event.outcome]
    title = _("*Outcome* · updated by {name}") if event.outcome else _("*Outcome* · recorded by {name}")
    if event.outcome + 1 < len(made.outcomes):
        hint = _("A later outcome, further down, replaces this one.")
    elif number + 1 < len(table.decisions):
        hint = _("This judges an earlier decision, which has since been amended.")
    else:
        hint = ""
    head = [context(title.format(name=safe(shown.by.name))), text.typed_block(shown.text)]
    lines = [*wording.outcome_facts(shown).items(), _briefly(made)]
    return labelled_messages(head, lines, [context(hint)] if hint else [])


def _briefly(made: Decision) -> Line:
    return _("Decision"), excerpt(made.what, BRIEF_CHARS, BRIEF_LINES)


def earlier_decision_posts(table: PublicRoundtable, related: list[Related]) -> Iterator[Post]:
    if related:
        yield Post(RELATED, partial(_related, table, related), revision=related_revision(related))
    if later := table.decision.superseded_by if table.decision else None:
        yield Post(f"superseded:{later.id}", partial(_superseded, table, later), revision=fingerprint(later))


def related_revision(related: list[Related]) -> str:
    return fingerprint([(as_quoted(earlier), url) for earlier, url in related])


def _related(table: PublicRoundtable, related: list[Related]) -> list[Message]:
    title = ngettext("Related decision", "Related decisions", len(related))
    head = context(f"*{title}* · {_('The seats get none of this, unless someone adds it for later turns.')}")
    return host_says(head, *(block for each in related for block in _related_row(table, *each)))


def _related_row(table: PublicRoundtable, earlier: PublicRoundtable, url: str | None) -> list[Json]:
    decision = earlier.decision
    assert decision and earlier.channel and table.channel
    question = excerpt(earlier.question, RELATED_QUESTION_CHARS, RELATED_LINES)
    results = [(_("Decision"), decision.what)]
    if not earlier.imported:
        results.append((_("Outcome"), decision.outcome.text if decision.outcome else _("None recorded yet.")))
    results += wording.links_and_origin(earlier)
    lines = text.labelled_block(
        (name, excerpt(words, RELATED_RESULT_CHARS, RELATED_LINES)) for name, words in results
    )
    day = calendar_day(earlier.decided_on)
    facts = [
        wording.not_in_force(earlier) or (_("Decided on {day}").format(day=day) if day else _("Undated"))
    ]
    if earlier.channel.id != table.channel.id:
        facts.append(f"<#{earlier.channel.id}>")
    use = button(USE_AS_SOURCE.label_for(table).text, USE_AS_SOURCE.id, Ref(id=table.id, key=earlier.id))
    title = text.rich_line(text.link_element(question, url) if url else text.bold(question))
    return [text.rich_text([title, *lines[0]["elements"]]), section(" · ".join(facts), use)]


def _superseded(table: PublicRoundtable, later: DecisionLink) -> list[Message]:
    lines = text.labelled_block([(_("Superseded by"), wording.described(later, with_address=False))])
    if later.where:
        lines[0]["elements"].append(
            text.rich_line(text.link_element(_("Open the later decision"), later.where))
        )
    notes = [e for e in table.events if isinstance(e, RecordNote) and isinstance(e.notice, Superseded)]
    by, owner = notes[-1].by if notes else None, table.decisions[-1].owner
    if by is None:  # Format 2 posted only rich text, which Slack refuses to edit.
        return host_says(*lines)
    if by.id == owner.id:
        return host_says(context(_("This decision is superseded.")), *lines)
    told = _("{owner}: {name} superseded your decision, so it sends no more reminders.").format(
        owner=f"<@{owner.id}>", name=safe(by.name)
    )
    return host_says(section(told), *lines)


def tally_blocks(tally: Tally | None) -> list[Json]:
    if tally is None or not tally.ratings:
        return []
    ratings = [labelled(wording.rating_label(rating), integer(tally.ratings[rating])) for rating in Rating]
    if unrated := tally.ratings[None]:
        ratings.append(_("Not rated: {count:,}").format(count=unrated))
    lines = [
        text.rich_line(" · ".join(ratings)),
        *_scores(_("Verdicts that held up, by family"), tally.families),
        *_scores(_("Verdicts that held up, by role"), tally.roles),
    ]
    scope = ngettext(
        "From the {count:,} roundtable with an outcome that you can see, as its team judged it.",
        "From the {count:,} roundtables with an outcome that you can see, as their teams judged them.",
        tally.ratings.total(),
    ).format(count=tally.ratings.total())
    rule = _("Nothing with fewer than {least} outcomes is ranked, and no model is ever told these counts.")
    return [
        DIVIDER,
        header(_("How decisions turned out")),
        text.rich_text(lines),
        context(f"{scope} {rule.format(least=MIN_OUTCOMES_TO_RANK)}"),
    ]


def _scores(title: str, scores: dict[str, Score]) -> list[Json]:
    lines = []
    for place, name in standings(scores):
        held, verdicts = scores[name].held_up, scores[name].verdicts
        counts = _("{name}: {held:,} of {verdicts:,}").format(name=name, held=held, verdicts=verdicts)
        lines.append(f"\n{place}. {counts}" if place else f"\n• {counts}")
    return [text.rich_line(text.bold(title), *lines)] if lines else []
