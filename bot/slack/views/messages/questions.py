"""The gates, as the asker sees them: in the thread, or privately."""

from bot.core.domain import actions, gates
from bot.core.domain.models import Gate
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import Source
from bot.core.formatting import labels, shorten
from bot.core.i18n import _
from bot.core.render import phrases
from bot.core.stored_text import brief_text, source_name
from bot.core.text.credentials import redact
from bot.slack.client.api import Json
from bot.slack.views import blocks
from bot.slack.views.blocks import Ref, button, mention, safe, section, sections
from bot.slack.views.buttons import action_button, button_rows
from bot.slack.views.messages.post import Message, host_says
from bot.slack.views.text import clip, typed_block

MAX_BRIEF_SHOWN = 9_000


def public_question(table: PublicRoundtable) -> list[Json]:
    asker, buttons = mention(table.responsible), button_rows(actions.offered(table), table)
    if table.gate is Gate.SOURCES:
        ask = _("{asker}, *this is what the seats would get.* Go on with it?").format(asker=asker)
        return [*sections([ask, *source_lines(gates.new_sources(table))]), *buttons]
    if table.gate is Gate.BRIEF and table.brief:
        return [
            section(
                _("{asker}, *is this the decision?* The panel gets this brief beside your question.").format(
                    asker=asker
                )
            ),
            typed_block(clip(brief_text(table.brief.text), MAX_BRIEF_SHOWN)),
            *buttons,
        ]
    if table.gate is Gate.SEARCH:
        seats = safe(labels(each.label for each in gates.searchers(table)))
        return [
            section(
                _("{asker}, *may {seats} search the web?* {concern}").format(
                    asker=asker, seats=seats, concern=safe(gates.search_concern(table), 1500)
                )
            ),
            *buttons,
        ]
    ask = _("Waiting for {asker} to answer a private question.").format(asker=asker)
    ways_out = (action for action in (actions.TAKE_OUT_SOURCE, actions.STOP) if action.is_offered(table))
    return [
        section(ask),
        blocks.actions(review_button(table), *(action_button(each, table) for each in ways_out)),
    ]


def review_button(table: PublicRoundtable) -> Json:
    return button(_("Review"), "review", Ref(id=table.id, step=table.step), primary=True)


def private_question(table: Roundtable) -> Message:
    """Only the asker is shown this, so it is drawn from the whole roundtable, with the sources' names."""
    assert table.gate
    shown = []
    if (
        table.awaits_credential_check and table.client
    ):  # Whoever answers for a program has not seen its words.
        ask = _(
            "*{client} named you as responsible for this question, which seems to hold {credential}.* "
            "Nothing has been posted or sent. If it is real, cancel."
        ).format(client=safe(table.asker.name), credential=safe(table.credential))
        shown = [typed_block(clip(redact(f"{table.question}\n\n{table.context}".strip()), MAX_BRIEF_SHOWN))]
    elif table.awaits_credential_check:
        ask = _(
            "*Your question seems to hold {kind}.* Nothing has been posted or sent. If it is real, cancel "
            "and ask again without it."
        ).format(kind=safe(_(table.credential) if table.credential else ""))
    elif gates.holds_only_unchecked_pictures(table):
        ask = _("*A picture could not be checked for secrets.* It has not been sent to any seat.")
    elif table.gate is Gate.CREDENTIAL:
        ask = _("*A source seems to hold a credential.* It has not been sent to any seat.")
    else:
        ask = _(
            "*Not everyone here can see this source.* The answers may quote it, in a thread that they can read."
        )
    found = [
        f"• {safe(source_name(each.name), 200)}"
        + (f": {safe(concern)}" if (concern := phrases.secret_concern(each)) else "")
        for each in gates.concerned(table, table.gate)
    ]
    buttons = blocks.actions(
        action_button(actions.DECLINE, table, primary=True), action_button(actions.APPROVE, table)
    )
    return host_says(
        _("Roundtable has a private question for you."), *sections([ask, *found]), *shown, buttons
    )[0]


def source_lines(sources: list[Source]) -> list[str]:
    return [
        f"{':page_facing_up:' if source.status == 'read' else ':warning:'} "
        f"*{safe(shorten(source_name(source.name), 120), 160)}* · {safe(phrases.source_state(source), 300)}"
        for source in sources
    ]
