"""A synthesis in the thread, and the one line that it shrinks to once there is a newer one."""

from bot.core.domain.draft import Draft
from bot.core.domain.public_view import PublicRoundtable, PublicView
from bot.core.i18n import _
from bot.core.render.provenance import provenance
from bot.core.render.short_synthesis import short_synthesis_markdown
from bot.core.render.synthesis import Style
from bot.core.synthesis.gaps import source_gaps
from bot.slack.views.blocks import Ref, actions, button, context, link, mention, plain_context
from bot.slack.views.messages.post import Message, host_says, long_text
from bot.slack.views.messages.verdicts import Address
from bot.slack.views.text import fallback, inline
from bot.slack.views.text.encoding import ELLIPSIS

SHOW_QUOTATIONS = "quotations"  # The button's action id.


def synthesis(view: PublicView, draft: Draft, address: Address) -> list[Message]:
    table, asker = view.table, mention(view.table.responsible)
    style = Style(inline=inline, block=str, heading=lambda text: f"**{text}**", address=address)
    title = _("The synthesis for {asker}").format(asker=asker)
    if table.is_outdated(draft):
        title += f" · :warning: *{_('written before the latest answers')}*"
    return long_text(
        f"{asker} {_notification(draft)}",
        short_synthesis_markdown(view, draft, style),
        [context(title)],
        context(_("The synthesis, continued")),
        [
            plain_context(" · ".join(provenance(view, draft))),
            actions(button(_("Show quotations"), SHOW_QUOTATIONS, Ref(id=table.id, item=draft.id))),
        ],
    )


def _notification(draft: Draft) -> str:
    """A notification gives the recommendation only if it fits whole, because a cut could drop its "not"."""
    ready = _("The synthesis is ready.")
    whole = fallback(f"{ready} {draft.headline.recommendation}")
    return fallback(ready) if whole.endswith(ELLIPSIS) else whole


def revision(table: PublicRoundtable, draft: Draft) -> str:
    """A synthesis is amended when the seats have had their say, after a later answer, and for a late source."""
    confirmation = "" if draft.confirmation in ("off", "pending") else draft.confirmation
    if table.is_outdated(draft):
        return f"{confirmation}:outdated"
    gaps = len(source_gaps(table))
    return f"{confirmation}:{gaps}" if gaps else confirmation


def replaced(table: PublicRoundtable, draft: Draft, newer_url: str) -> list[Message]:
    number = max(turn.round for turn in table.as_shown(draft).turns)
    sentence = _("The synthesis for round {round} is replaced by {newer}. The record keeps both.")
    line = sentence.format(round=number, newer=link(newer_url, _("a newer one")))
    return host_says(_("This synthesis is replaced by a newer one."), context(line))
