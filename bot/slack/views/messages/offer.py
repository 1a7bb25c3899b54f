"""The private offer that answers a mention in a roundtable's own thread. Nothing runs until a button is pressed."""

from bot.core.domain.actions import ASK_HOST, GET_RECORD, RESPONSE_ROUND, SYNTHESIZE_WITH_REPLIES
from bot.core.domain.public_view import PublicRoundtable
from bot.core.formatting import listing
from bot.core.i18n import _, ngettext
from bot.core.text.typed import excerpt
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, actions, button, context, section
from bot.slack.views.buttons import action_button
from bot.slack.views.forms.fields import MAX_INPUT
from bot.slack.views.forms.steering import UNREAD_LINKS
from bot.slack.views.text import typed_blocks

# The `item` of a button whose round also reads the synthesis and the replies. Older offers promised neither.
WITH_CONVERSATION = 1


def offer(table: PublicRoundtable, words: str, replies: int, ref: Ref) -> list[Json]:
    """`ref` names the memo that holds the words, and `replies` is how many the team has written."""
    record = action_button(GET_RECORD, table)
    ask = None
    if ASK_HOST.is_possible(table):
        label = ASK_HOST.label_for(table).text
        ask = button(label, "offer_ask_host" if words else ASK_HOST.id, ref, primary=True)
    if not RESPONSE_ROUND.is_offered(table):
        wait = _("A round can start once the table is open. Mention me again then.")
        return [section(wait), actions(ask, record)]
    start = ref.model_copy(update={"item": WITH_CONVERSATION})
    choices = _(
        "*Put that to the table?* The Host can answer it from what has been said. "
        "In a round the seats respond, having read {material}."
    )
    return [
        section(choices.format(material=_material(table, replies))),
        *typed_blocks(excerpt(words, 600, 12)),
        actions(
            ask,
            button(RESPONSE_ROUND.label_for(table).text, "accept_offer", start),
            button(_("Adjust the round"), "offer_round_form", ref) if len(words) <= MAX_INPUT else None,
            action_button(SYNTHESIZE_WITH_REPLIES, table),
            record,
        ),
        context(_(UNREAD_LINKS)),
    ]


def _material(table: PublicRoundtable, replies: int) -> str:
    read = [_("the latest answers")]
    if table.synthesis:
        read.append(_("the synthesis"))
    if replies:
        phrase = ngettext("{count} reply in this thread", "{count} replies in this thread", replies)
        read.append(phrase.format(count=replies))
    return listing(read)
