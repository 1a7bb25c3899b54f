"""The messages about other decisions: those that are related, and the one that superseded this thread's."""

from collections.abc import Iterator
from functools import partial

from bot.core.domain.actions import USE_AS_SOURCE
from bot.core.domain.events import RecordNote
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.team import DecisionLink
from bot.core.formatting import calendar_day
from bot.core.i18n import _, ngettext
from bot.core.notices.earlier_decisions import Superseded
from bot.core.render.earlier_decisions import described, not_in_force, standing
from bot.core.text.typed import excerpt
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, button, context, safe, section
from bot.slack.views.messages.post import Message, Post, host_says
from bot.slack.views.text import labelled_block
from bot.slack.views.text.rich import rich_text
from bot.slack.views.text.typed import bold, link_element, rich_line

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
