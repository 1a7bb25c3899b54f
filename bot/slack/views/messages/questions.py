"""The gates, as the asker sees them: in the thread, or privately."""

from bot.core.domain import gates
from bot.core.domain.models import Gate
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import Source
from bot.core.render import phrases
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, actions, button, safe, section, sections
from bot.slack.views.messages.post import Message, host_says


def public_question(table: Roundtable) -> list[Json]:
    ref = Ref(id=table.id, step=table.step)
    asker, stop = f"<@{table.asker.id}>", button("Stop", "stop", ref)
    go_on = button("Continue", "approve", ref, primary=True)
    if table.gate is Gate.SOURCES:
        ask = f"{asker}, *this is what the seats would get.* Go on with it?"
        return [*sections([ask, *source_lines(gates.new_sources(table))]), actions(go_on, stop)]
    if table.gate is Gate.BRIEF and table.brief:
        return [
            section(f"{asker}, *is this the decision?* The panel gets this brief beside your question."),
            section(safe(table.brief.text, 3000)),
            actions(go_on, button("Edit brief", "edit_brief", ref), stop),
        ]
    if table.gate is Gate.SEARCH:
        seats = safe(phrases.labels(each.label for each in gates.searchers(table)))
        return [
            section(f"{asker}, *may {seats} search the web?* {safe(gates.search_concern(table), 1500)}"),
            actions(button("Allow search", "approve", ref), button("Disable seat", "decline", ref), stop),
        ]
    ask = f"Waiting for {asker} to answer a private question."
    return [section(ask), actions(button("Review", "review", ref, primary=True), stop)]


def private_question(table: Roundtable) -> Message:
    """`table` is the stored one, with the names of the sources."""
    assert table.gate
    if table.awaits_credential_check:
        ask = (
            f"*Your question seems to hold {safe(table.credential or '')}.* Nothing has been posted or sent. "
            "If it is real, cancel and ask again without it."
        )
        yes, no = "Send anyway", "Cancel"
    elif table.gate is Gate.CREDENTIAL:
        ask = "*A source seems to hold a credential.* It has not been sent to any seat."
        yes, no = "Send anyway", "Leave it out"
    else:
        ask = "*Not everyone here can see this source.* The answers may quote it, in a thread that they can read."
        yes, no = "Continue", "Leave it out"
    found = [
        f"• {safe(each.name, 200)}" + (f": {safe(each.credential)}" if each.credential else "")
        for each in gates.concerned(table, table.gate)
    ]
    ref = Ref(id=table.id, step=table.step)
    buttons = actions(button(no, "decline", ref, primary=True), button(yes, "approve", ref))
    return host_says("Roundtable has a private question for you.", *sections([ask, *found]), buttons)[0]


def source_lines(sources: list[Source]) -> list[str]:
    return [
        f"{':page_facing_up:' if source.status == 'read' else ':warning:'} "
        f"*{safe(phrases.shorten(source.name, 120), 160)}* · {safe(phrases.source_state(source), 300)}"
        for source in sources
    ]
