"""The team's own messages in a thread: positions, the decision, the reminder and the outcome."""

from bot.core.domain.actions import RECORD_OUTCOME
from bot.core.domain.public_view import PublicRoundtable
from bot.core.formatting import listing
from bot.core.render import phrases
from bot.core.text.typed import excerpt
from bot.slack.client.api import Json
from bot.slack.views.blocks import actions, context, safe, section
from bot.slack.views.buttons import action_button
from bot.slack.views.messages.post import Message, host_says
from bot.slack.views.text import clip, labelled_block, typed_block

POSITIONS_CHARS = 11_000
MAX_POSITIONS_SHOWN = 80
FACT_CHARS = 2_000  # As much as the form takes.


def positions(table: PublicRoundtable) -> list[Message]:
    """It goes under the app's own name, since an edit would reset any other."""
    return [Message("Team positions", _positions(table), sender=None, icon=None)]


def _positions(table: PublicRoundtable) -> list[Json]:
    latest = table.latest_positions
    if table.sealed:
        who = safe(listing(each.by.name for each in latest))
        return [context("*Team positions* · sealed"), section(f":lock: Stated so far: {who}")]
    shown = latest[:MAX_POSITIONS_SHOWN]
    room = min(POSITIONS_CHARS // len(shown), 1400)
    lines = [
        (clip(each.by.name, 40), clip(" — ".join(filter(None, [each.view, each.reason])), room - 46))
        for each in shown
    ]
    more = [context(f"{len(latest) - len(shown)} more in the record")] if len(latest) > len(shown) else []
    return [context("*Team positions*"), *labelled_block(lines), *more]


def decision(table: PublicRoundtable, number: int) -> list[Message]:
    made = table.decisions[number]
    title = f"*Decision* · {'amended' if number else 'recorded'} by {safe(made.by.name)}"
    facts = {"Why": made.why, **phrases.decision_facts(made), "Dissent": made.dissent}
    lines = labelled_block((name, excerpt(text, FACT_CHARS, FACT_CHARS)) for name, text in facts.items())
    return host_says(f"Decision: {made.what}", context(title), typed_block(made.what), *lines)


def reminder(table: PublicRoundtable, number: int) -> list[Message]:
    made = table.decisions[number]
    ask = f"<@{made.owner.id}>, it is time to revisit this decision. How did it turn out?"
    record = action_button(RECORD_OUTCOME, table, primary=True)
    return [Message(ask, [section(ask), typed_block(excerpt(made.what, 300, 5)), actions(record)])]


def outcome(table: PublicRoundtable, number: int) -> list[Message]:
    result = table.decisions[number].outcome
    assert result
    title = context(f"*Outcome* · recorded by {safe(result.by.name)}")
    return host_says(f"Outcome: {result.text}", title, typed_block(result.text))
