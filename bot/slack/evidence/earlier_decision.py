"""Another roundtable as a source, whether it was chosen with a button or its permalink was pasted."""

from bot.core.domain.models import Channel
from bot.core.domain.public_view import PublicRoundtable
from bot.core.formatting import shorten
from bot.core.notices.earlier_decisions import CompactForm, DecisionGone
from bot.core.prompts.earlier_decision import compact_form
from bot.slack.client.api import SlackApi
from bot.slack.delivery.links import root_link
from bot.slack.evidence.access import Access
from bot.sources import Reading, Unreadable
from bot.store.referenced import load_public
from bot.store.roundtables import RoundtableStore

NAME_CHARS = 80


async def read_decision(api: SlackApi, store: RoundtableStore, access: Access) -> Reading:
    """The source's location is the id of the roundtable. Its channel is checked as a thread's is."""
    earlier = await load_public(store, access.source.location)
    if earlier is None or earlier.channel is None:
        raise Unreadable(DecisionGone())
    return await compact_reading(api, store, access, earlier, await access.open_channel(earlier.channel.id))


async def compact_reading(
    api: SlackApi, store: RoundtableStore, access: Access, earlier: PublicRoundtable, origin: Channel
) -> Reading:
    """`origin` is the earlier roundtable's channel, which has passed `Access.open_channel`."""
    name = "Earlier decision: {question}" if earlier.decision else "Earlier roundtable: {question}"
    return Reading(
        name.format(question=shorten(earlier.question, NAME_CHARS)),
        compact_form(earlier, await root_link(store, api.installation, earlier)),
        notes=() if earlier.imported else (CompactForm(),),
        private=True,
        restricted=access.is_restricted(origin),
    )
