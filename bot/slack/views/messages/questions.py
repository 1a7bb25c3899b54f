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
from bot.slack.views.blocks import Ref, button, mention, safe, section
from bot.slack.views.buttons import action_button, button_rows
from bot.slack.views.messages.post import Message, host_says
from bot.slack.views.text import clip, typed_block
from bot.slack.views.text.rich import rich_text
from bot.slack.views.text.typed import bold, emoji, rich_line

MAX_BRIEF_SHOWN = 9_000
SOURCE_NAME_CHARS = 120
SOURCE_STATE_CHARS = 300
SEARCH_CONCERN_CHARS = 1_500


def public_question(table: PublicRoundtable) -> list[Json]:
    asker, buttons = mention(table.responsible), button_rows(actions.offered(table), table)
    if table.gate is Gate.SOURCES:
        ask = _("{asker}, *this is what the seats would get.* Go on with it?").format(asker=asker)
        return [section(ask), *source_list(gates.new_sources(table)), *buttons]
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
            section(_("{asker}, *may {seats} search the web?*").format(asker=asker, seats=seats)),
            rich_text([rich_line(clip(gates.search_concern(table), SEARCH_CONCERN_CHARS))]),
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
    shown, kind = [], safe(_(table.credential)) if table.credential else ""
    if (
        table.awaits_credential_check and table.client
    ):  # Whoever answers for a program has not seen its words.
        ask = _(
            "*{client} named you as responsible for this question, which seems to hold {credential}.* "
            "Nothing has been posted or sent. If it is real, cancel."
        ).format(client=safe(table.asker.name), credential=kind)
        shown = [typed_block(clip(redact(f"{table.question}\n\n{table.context}".strip()), MAX_BRIEF_SHOWN))]
    elif table.awaits_credential_check:
        ask = _(
            "*Your question seems to hold {kind}.* Nothing has been posted or sent. If it is real, cancel "
            "and ask again without it."
        ).format(kind=kind)
    elif gates.holds_only_unchecked_pictures(table):
        ask = _("*A picture could not be checked for secrets.* It has not been sent to any seat.")
    elif table.gate is Gate.CREDENTIAL:
        ask = _("*A source seems to hold a credential.* It has not been sent to any seat.")
    else:
        ask = _(
            "*Not everyone here can see this source.* The answers may quote it, in a thread that they can read."
        )
    found = [
        rich_line(f"• {_name(each)}", f": {concern}" if (concern := phrases.secret_concern(each)) else "")
        for each in gates.concerned(table, table.gate)
    ]
    buttons = blocks.actions(
        action_button(actions.DECLINE, table, primary=True), action_button(actions.APPROVE, table)
    )
    listed = [rich_text(found)] if found else []
    return host_says(_("Roundtable has a private question for you."), section(ask), *listed, *shown, buttons)[
        0
    ]


def source_list(sources: list[Source]) -> list[Json]:
    """A line for each source. It is rich text, so a name such as `__init__.py` is not read as markup."""
    lines = [
        rich_line(
            emoji("page_facing_up" if source.status == "read" else "warning"),
            " ",
            bold(_name(source)),
            f" · {clip(phrases.source_state(source), SOURCE_STATE_CHARS)}",
        )
        for source in sources
    ]
    return [rich_text(lines)] if lines else []


def _name(source: Source) -> str:
    """Slack refuses an empty run of rich text, so a source without a name gets a general one."""
    return shorten(source_name(source.name), SOURCE_NAME_CHARS) or _("A source")
