"""A mention in a roundtable's own thread: the private offer that answers it, and that offer's buttons."""

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.slack.listeners.actions import FEATURES
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.blocks import Ref
from bot.slack.views.forms import WITH_CONVERSATION, offer, response_round
from bot.table import actions
from bot.table.arguments import RoundRequest
from bot.table.public_view import PublicRoundtable
from bot.text.credentials import find_credential

OFFER_S = 86400


async def make_offer(act: Interaction, table_id: str, words: str) -> None:
    engine = act.space.engine
    table = await engine.get(table_id)
    if kind := find_credential(words):
        sentence = _(
            "That seems to hold {kind}, so I won't pass it on. If it is harmless, use Interject or Ask the Host."
        )
        raise Refusal(sentence.format(kind=_(kind)))
    ref = Ref(id=table.id, step=table.step, key=f"offer:{act.table_id}")
    await engine.cache.set_for(table.id, ref.key, words, for_s=OFFER_S)
    replies = sum(not reply.to_bot for reply in await act.space.replies(table))
    public = PublicRoundtable.of(table)
    others = [each.offer_button(public, words, ref) for each in FEATURES if each.offer_button]
    await act.show(_("Put that to the table?"), offer(public, words, replies, ref, others))


async def start_round(act: Interaction) -> None:
    words, with_conversation = await act.offered_words(), act.ref.item == WITH_CONVERSATION
    replies = await act.space.replies(await act.checked(actions.RESPONSE_ROUND)) if with_conversation else []
    request = RoundRequest(words=words, with_synthesis=with_conversation, replies=replies)
    await act.perform(actions.RESPONSE_ROUND, request)
    await act.dismiss()


async def open_round_form(act: Interaction) -> None:
    table = PublicRoundtable.of(await act.checked(actions.RESPONSE_ROUND))
    await act.open(response_round(table, act.user_id, mention=await act.offered_words()))
