"""Another roundtable as a source, whether it was chosen with a button or its permalink was pasted."""

from bot.core.domain.models import Channel
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.source import Evidence
from bot.core.formatting import shorten
from bot.core.notices.earlier_decisions import CompactForm, DecisionGone
from bot.core.prompts.earlier_decision import compact_form
from bot.slack.client.api import SlackApi
from bot.slack.delivery.links import root_link
from bot.slack.evidence.access import Access
from bot.sources import Unreadable
from bot.store.referenced import load_public
from bot.store.roundtables import RoundtableStore

NAME_CHARS = 80


async def read_decision(api: SlackApi, store: RoundtableStore, access: Access) -> Evidence:
    """The source's location is the id of the roundtable. Its channel is checked as a thread's is."""
    earlier = await load_public(store, access.source.location)
    if earlier is None or earlier.channel is None:
        raise Unreadable(DecisionGone())
    return await compact_reading(api, store, access, earlier, await access.open_channel(earlier.channel.id))


async def compact_reading(
    api: SlackApi, store: RoundtableStore, access: Access, earlier: PublicRoundtable, origin: Channel
) -> Evidence:
    """`origin` is the earlier roundtable's channel, which has passed `Access.open_channel`."""
    return Evidence(
        name=_name(earlier, is_from_here=origin.id == access.here.id),
        text=compact_form(earlier, await root_link(store, api.installation, earlier)),
        notes=() if earlier.imported else (CompactForm(),),
        private=True,
        restricted=await access.is_restricted(origin),
    )


def _name(earlier: PublicRoundtable, *, is_from_here: bool) -> str:
    """A client that may read this channel alone is given each source's name, so it quotes no other channel."""
    if not is_from_here:
        name = "Earlier decision from another channel" if earlier.decision else "Earlier roundtable"
        return f"{name} ({earlier.decided_on})" if earlier.decided_on else name
    name = "Earlier decision: {question}" if earlier.decision else "Earlier roundtable: {question}"
    return name.format(question=shorten(earlier.question, NAME_CHARS))
