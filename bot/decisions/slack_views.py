"""The team's own messages in a thread: positions, the decision, its reminders, and related decisions."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from bot.core.formatting import calendar_day, labelled, listing
from bot.core.i18n import _, ngettext
from bot.decisions.models import Decision, DecisionLink, Position, standing_positions
from bot.decisions.notices import NoLongerSuperseded, Superseded
from bot.decisions.outcomes import version_to_judge
from bot.decisions.rules import RECORD_OUTCOME, RECORD_RESULTS, USE_AS_SOURCE
from bot.decisions.wording import (
    described,
    not_in_force,
    outcome_facts,
    promised_test,
    standing,
    verdicts_before,
)
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, actions, button, context, safe, section
from bot.slack.views.controls import action_button
from bot.slack.views.post import Message, Post, host_says
from bot.slack.views.text import (
    MAX_CHARACTERS,
    bold,
    chunks,
    fallback,
    labelled_block,
    link_element,
    rich_line,
    rich_text,
    size,
    typed_block,
)
from bot.table import events
from bot.table.events import RecordNote
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.wording import decision_facts
from bot.text.markdown import excerpt

# The messages about other decisions: those that are related, and the one that superseded this thread's.

QUESTION_CHARS = 150
RESULT_CHARS = 250
LINES = 3

Related = tuple[PublicRoundtable, str | None]  # With the link to its thread, if it has one.


def earlier_decision_posts(table: PublicRoundtable, related: list[Related]) -> Iterator[Post]:
    if related:
        revision = ",".join(earlier.id for earlier, _url in related)
        yield Post("related", partial(_related, table, related), revision=revision)
    if later := table.decision.superseded_by if table.decision else None:
        yield Post(f"superseded:{later.id}", partial(_superseded, table, later), live=True)


def _related(table: PublicRoundtable, related: list[Related]) -> list[Message]:
    title = ngettext("Related decision", "Related decisions", len(related))
    head = context(f"*{title}* · {_('The seats get none of this, unless someone adds it for later turns.')}")
    return host_says(title, head, *(block for each in related for block in _row(table, *each)))


def _row(table: PublicRoundtable, earlier: PublicRoundtable, url: str | None) -> list[Json]:
    decision = earlier.decision
    assert decision and earlier.channel and table.channel
    question = excerpt(earlier.question, QUESTION_CHARS, LINES)
    results = [(_("Decision"), decision.what)]
    if not earlier.imported:
        results.append((_("Outcome"), decision.outcome.text if decision.outcome else _("None recorded yet.")))
    lines = labelled_block(
        (name, excerpt(text, RESULT_CHARS, LINES)) for name, text in results + standing(earlier)
    )
    day = calendar_day(earlier.decided_on)
    facts = [not_in_force(earlier) or (_("Decided on {day}").format(day=day) if day else _("Undated"))]
    if earlier.channel.id != table.channel.id:
        facts.append(f"<#{earlier.channel.id}>")
    use = button(USE_AS_SOURCE.label_for(table).text, USE_AS_SOURCE.id, Ref(id=table.id, key=earlier.id))
    title = rich_line(link_element(question, url) if url else bold(question))
    return [rich_text([title, *lines[0]["elements"]]), section(" · ".join(facts), use)]


def _superseded(table: PublicRoundtable, later: DecisionLink) -> list[Message]:
    lines = labelled_block([(_("Superseded by"), described(later.model_copy(update={"where": ""})))])
    if later.where:
        lines[0]["elements"].append(rich_line(link_element(_("Open the later decision"), later.where)))
    notes = [e for e in table.events if isinstance(e, RecordNote) and isinstance(e.notice, Superseded)]
    by, owner = notes[-1].by if notes else None, table.decisions[-1].owner
    if by is None or by.id == owner.id:
        return host_says(_("This decision is superseded."), *lines)
    told = _("{owner}, {name} superseded your decision. It sends no more reminders.").format(
        owner=f"<@{owner.id}>", name=safe(by.name)
    )
    return [Message(told, [section(told), *lines])]


# The team's own messages in a thread: positions, the decision, its reminders, test results and the outcome.
#
# Nothing that a person wrote is cut here. What does not fit one message continues in the next.

MAX_LINES = 40  # Labelled texts in one message.
ROOM = (
    MAX_CHARACTERS - 2_000
)  # For the labelled texts of one message. The rest is for the decision above them.
BRIEF_CHARS = 300
BRIEF_LINES = 5

Line = tuple[str, str]  # A label, and the text after it.


def positions(table: PublicRoundtable) -> list[Message]:
    """They go under the app's own name, since an edit would reset any other."""
    title = _("Team positions")
    if table.sealed:
        who = safe(listing(each.by.name for each in table.latest_positions))
        stated = section(":lock: " + _("Stated so far: {people}").format(people=who))
        return [Message(title, [context(f"*{title}* · {_('sealed')}"), stated], sender=None, icon=None)]
    lines = [
        (_holder(each), " — ".join(filter(None, [each.view, each.reason])))
        for each in standing_positions(table.positions)
    ]
    messages = _messages(title, [context(f"*{title}*")], lines)
    return [Message(each.summary, each.head, sender=None, icon=None) for each in messages]


def decision(table: PublicRoundtable, number: int) -> list[Message]:
    made = table.decisions[number]
    title = _("*Decision* · amended by {name}") if number else _("*Decision* · recorded by {name}")
    facts = {_("Why"): made.why, **decision_facts(made), _("Dissent"): made.dissent}
    head = [context(title.format(name=safe(made.by.name))), typed_block(made.what)]
    return _messages(fallback(labelled(_("Decision"), made.what)), head, facts.items())


def decision_revision(table: PublicRoundtable, number: int) -> str:
    """A decision's message is amended whenever it loses the words of another decision that it may have quoted."""
    made = table.decisions[number]
    erased = sum(not link.title for link in (made.supersedes, made.superseded_by) if link)
    unmarked = sum(
        isinstance(each, events.RecordNote) and isinstance(each.notice, NoLongerSuperseded)
        for each in table.events
    )
    return f"{erased}:{unmarked}" if erased or unmarked else ""


def reminder(view: PublicView, number: int) -> list[Message]:
    """Asks the owner how it turned out, beside what the seats and the dissenters expected."""
    table = view.table
    made = table.decisions[number]
    ask = _("{owner}, it is time to revisit this decision. How did it turn out?").format(
        owner=f"<@{made.owner.id}>"
    )
    lines = [
        (_("Why"), made.why),
        *verdicts_before(view, made),
        (_("Dissenting"), listing(person.name for person in made.dissenters)),
        (_("Dissent"), made.dissent),
        *(line for test in made.tests for line in _test_and_result(made, test)),
        (_("Outcome so far"), made.outcome.text if made.outcome else ""),
    ]
    buttons = [action_button(RECORD_OUTCOME, table, primary=True, item=number + 1)]
    buttons += [action_button(RECORD_RESULTS, table)] if made.open_tests else []
    return _messages(ask, [section(ask), typed_block(made.what)], lines, [actions(*buttons)])


def results_due(table: PublicRoundtable, event: events.ResultsDue) -> list[Message]:
    made = table.decisions[event.decision]
    ask = ngettext(
        "{tester}, a test that was promised with this decision is due. What did it show?",
        "{tester}, tests that were promised with this decision are due. What did they show?",
        len(event.tests),
    ).format(tester=f"<@{made.test_runner.id}>")
    lines = [
        _briefly(made),
        *((_("Test"), promised_test(test, made.promised_tests[test])) for test in event.tests),
    ]
    return _messages(
        ask, [section(ask)], lines, [actions(action_button(RECORD_RESULTS, table, primary=True))]
    )


def result(event: events.ResultRecorded) -> list[Message]:
    title = _("*Test result* · recorded by {name}").format(name=safe(event.by.name if event.by else ""))
    lines = [(_("Test"), event.test), (_("Result"), event.text)]
    return _messages(fallback(labelled(_("Result"), event.text)), [context(title)], lines)


def outcome(table: PublicRoundtable, event: events.OutcomeRecorded) -> list[Message]:
    made = table.decisions[event.decision]
    shown = made.outcomes[event.outcome]
    title = _("*Outcome* · updated by {name}") if event.outcome else _("*Outcome* · recorded by {name}")
    if is_replaced(table, event):
        hint = _("A later outcome, further down, replaces this one.")
    elif version_to_judge(table, event.decision) + 1 < len(table.decisions):
        hint = _("This judges an earlier decision, which has since been amended.")
    else:
        hint = _("To correct it, press Record outcome again.")
    head = [context(title.format(name=safe(shown.by.name))), typed_block(shown.text)]
    lines = [*outcome_facts(shown).items(), _briefly(made)]
    return _messages(fallback(labelled(_("Outcome"), shown.text)), head, lines, [context(hint)])


def outcome_revision(table: PublicRoundtable, event: events.OutcomeRecorded) -> str:
    """An outcome's message is amended when a correction replaces it, or the team decides otherwise."""
    if is_replaced(table, event):
        return "replaced"
    return "amended" if version_to_judge(table, event.decision) + 1 < len(table.decisions) else ""


def is_replaced(table: PublicRoundtable, event: events.OutcomeRecorded) -> bool:
    return event.outcome + 1 < len(table.decisions[version_to_judge(table, event.decision)].outcomes)


def _holder(position: Position) -> str:
    if position.changed_after_reveal:
        return _("{name} (changed after the reveal)").format(name=position.by.name)
    return position.by.name


def _briefly(made: Decision) -> Line:
    return _("Decision"), excerpt(made.what, BRIEF_CHARS, BRIEF_LINES)


def _test_and_result(made: Decision, test: str) -> list[Line]:
    progress = made.promised_tests[test]
    found = progress.result.text if progress.result else _("None yet.")
    return [(_("Promised test"), promised_test(test, progress)), (_("Result"), found)]


def _messages(
    summary: str, head: Sequence[Json], lines: Iterable[Line], foot: Sequence[Json] = ()
) -> list[Message]:
    """Labelled texts between a heading and the small print, in as many messages as they need."""
    pages: list[list[Line]] = [[]]
    used = 0
    for label, part in ((label, part) for label, text in lines for part in chunks(text, ROOM)):
        if pages[-1] and (used + size(label + part) > ROOM or len(pages[-1]) == MAX_LINES):
            pages.append([])
            used = 0
        pages[-1].append((label, part))
        used += size(label + part)
    continued = _("Continued")
    return [
        Message(
            continued if number else summary,
            [*([context(continued)] if number else head), *labelled_block(page)],
            foot=foot if page is pages[-1] else (),
        )
        for number, page in enumerate(pages)
    ]
