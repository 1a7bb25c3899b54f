"""Who may bring a thread or a file to a roundtable, since the bot can see much that the asker cannot."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from bot.config import Config
from bot.documents.model import TIME_LIMIT_S, Unreadable
from bot.slack.client.api import Json, Rejected, SlackError
from bot.slack.client.directory import Directory
from bot.sources.models import Source
from bot.sources.notices import NotInSlack, ScopeMissing, SlackRefused, SlackTooSlow
from bot.table.model_call import HOST
from bot.table.models import CLIENT_PREFIX, Channel, Person
from bot.table.roundtable import Roundtable

MAX_SHARES = 20  # Each channel in which a file is shared takes a request.


@asynccontextmanager
async def asking_slack(optional_scope: str | None = None) -> AsyncIterator[None]:
    """If Slack refuses or is too slow, that is why the source is not read."""
    try:
        async with asyncio.timeout(TIME_LIMIT_S):
            yield
    except Rejected as rejected:
        if optional_scope and rejected.code == "missing_scope":
            raise Unreadable(ScopeMissing(scope=optional_scope)) from None
        raise Unreadable(SlackRefused(code=rejected.code)) from None
    except (SlackError, TimeoutError):
        raise Unreadable(SlackTooSlow(seconds=TIME_LIMIT_S)) from None


@dataclass(frozen=True)
class Access:
    """The checks for one source. It must be visible both to the asker and to whoever added it."""

    config: Config
    directory: Directory
    table: Roundtable
    source: Source

    @property
    def here(self) -> Channel:
        assert self.table.channel
        return self.table.channel

    async def open_channel(self, channel_id: str) -> Channel:
        """A channel whose messages may be read for this table. The bot joins it if it has to."""
        facts = await self.directory.channel(channel_id, fresh=True)
        if facts is None or not await self._all_can_see(facts.channel):
            raise Unreadable(NotInSlack(reason="channel_hidden"))
        self._check_seats(facts.channel)
        if not facts.has_bot:
            await self.directory.join(channel_id)
        return facts.channel

    async def check_file(self, file: Json) -> bool:
        """Refuse a file that may not be read for this table. Returns whether it is restricted here."""
        shared_in = _channels_of(file)
        if self.here.id in shared_in:
            return False
        known = [facts for id_ in shared_in[:MAX_SHARES] if (facts := await self.directory.channel(id_))]
        visible = [facts.channel.id for facts in known if await self._all_can_see(facts.channel)]
        if not visible and self._readers != {file.get("user")}:
            raise Unreadable(NotInSlack(reason="file_hidden"))
        for facts in known:
            self._check_seats(facts.channel)
        return all([await self.is_restricted(id_) for id_ in visible])

    async def is_restricted(self, channel_id: str) -> bool:
        """Whether some people who can see this roundtable cannot see that channel."""
        if channel_id == self.here.id:
            return False
        there, here = await self.directory.channel(channel_id), await self.directory.channel(self.here.id)
        if not (there and here and there.is_open_to_members_of(here)):
            return True
        return await self.directory.has_outsiders(self.here.id)

    @property
    def _readers(self) -> set[str]:
        return {self.table.asker.id, self.table.responsible.id, self.source.by.id}

    async def _all_can_see(self, channel: Channel) -> bool:
        return all([await self._can_see(reader, channel) for reader in self._readers])

    async def _can_see(self, reader_id: str, channel: Channel) -> bool:
        """A client sees its own channels alone. The person who answers for it lends it no others."""
        if not reader_id.startswith(CLIENT_PREFIX):
            return await self.directory.can_see(reader_id, channel)
        return any(
            Person.for_client(client.name).id == reader_id and channel.id in client.channels
            for client in self.config.clients
        )

    def _check_seats(self, origin: Channel) -> None:
        seats = [each.seat for each in self.table.participants]
        seats += [each.seat or HOST for each in self.table.hosts]
        if not all(map(self.config.channel(origin.id, *origin.names).allows, seats)):
            raise Unreadable(NotInSlack(reason="kept_to_seats"))


def _channels_of(file: Json) -> list[str]:
    """The channels whose members can open a file. A channel's own canvas names it in `linked_channel_id`."""
    ids = [id_ for field in ("channels", "groups", "ims") for id_ in file.get(field) or ()]
    return list(dict.fromkeys(filter(None, [file.get("linked_channel_id"), *ids])))
