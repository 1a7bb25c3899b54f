"""Choosing the related decisions that a thread may show: those that everyone in its channel can see."""

from contextlib import suppress

from bot.decisions.related import MAX_RELATED
from bot.decisions.search import Searcher
from bot.slack.client.api import SlackError
from bot.slack.client.directory import Directory
from bot.store.roundtables import RoundtableStore
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable

MAX_CHANNELS_CHECKED = 10  # Each takes a request to Slack.


async def related_decisions(store: RoundtableStore, directory: Directory, table: Roundtable) -> list[str]:
    """The ids of the closest decisions that everyone in this channel may see.

    Slack is asked only about the channels in which something close was found. If it does not answer, only this
    channel's decisions are given.
    """
    assert table.channel
    hits = await Searcher(store).related(table.question, sorted(await store.index.channels()))
    audience = _Audience(directory, table.channel.id)
    related: list[str] = []
    for hit in hits:
        if hit.id != table.id and await audience.may_see(hit.channel):
            related.append(hit.id)
        if len(related) == MAX_RELATED:
            break
    return related


async def still_visible(
    directory: Directory, table: Roundtable, related: list[PublicRoundtable]
) -> list[str]:
    """The ids of those related decisions that everyone in this channel may still see."""
    assert table.channel
    audience = _Audience(directory, table.channel.id)
    return [each.id for each in related if each.channel and await audience.may_see(each.channel.id)]


class _Audience:
    """The people in one channel, and which other channels are open to all of them."""

    def __init__(self, directory: Directory, channel_id: str) -> None:
        self._directory, self._channel_id = directory, channel_id
        self._known = {channel_id: True}
        self._all_are_members: bool | None = None

    async def may_see(self, origin_id: str) -> bool:
        if origin_id not in self._known:
            self._known[origin_id] = False
            if self._all_are_members is not False and len(self._known) <= MAX_CHANNELS_CHECKED + 1:
                with suppress(SlackError):
                    self._known[origin_id] = await self._is_open(origin_id)
        return self._known[origin_id]

    async def _is_open(self, origin_id: str) -> bool:
        origin = await self._directory.channel(origin_id, fresh=True)
        if origin is None or origin.channel.private:
            return False
        here = await self._directory.channel(self._channel_id, fresh=self._all_are_members is None)
        if here is None or not origin.is_open_to_members_of(here):
            return False
        if self._all_are_members is None:
            self._all_are_members = not await self._directory.has_outsiders(self._channel_id)
        return self._all_are_members
