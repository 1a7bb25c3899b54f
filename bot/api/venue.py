"""Where a client's roundtables are held: in a Slack channel, or on the machine of a coding agent."""

from dataclasses import dataclass
from typing import Protocol

from bot.api.errors import blaming, invalid
from bot.api.result.roundtable import Links
from bot.core.domain.models import Channel, Person
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import Source
from bot.core.i18n import _
from bot.slack.client.api import Rejected
from bot.slack.delivery.receipts import Receipt
from bot.slack.views.messages.thread import RECORD
from bot.slack.workspace import Workspace


class Venue(Protocol):
    """What the service needs from the place where a roundtable is held."""

    async def enter(self, channel_id: str) -> Channel | None:
        """Make sure that a roundtable can be held in one of the client's channels. None is the terminal."""

    async def responsible(self, user_id: str, channel: Channel | None) -> Person:
        """The person whom a request names. Raises an `ApiError` if they could not answer there."""

    def sources_in(self, text: str, by: Person) -> list[Source]:
        """The links in a text, as sources."""

    async def attend(self, table: Roundtable) -> None:
        """Called when a client starts or reads a roundtable, to see that it is being worked on."""

    async def result_links(self, table: Roundtable) -> Links:
        """Where people can read a roundtable."""


@dataclass(frozen=True)
class SlackVenue:
    """Holds a client's roundtable in a channel, where the team steers it like any other."""

    space: Workspace

    async def enter(self, channel_id: str) -> Channel:
        with blaming("channel"):
            try:
                return await self.space.directory.enter(channel_id)
            except Rejected as rejected:
                message = _("Slack does not let Roundtable into that channel: {code}.")
                raise invalid("channel", message.format(code=rejected.code)) from None

    async def responsible(self, user_id: str, channel: Channel | None) -> Person:
        assert channel
        directory = self.space.directory
        try:
            user = (await self.space.api.call_with_retry("users.info", user=user_id))["user"]
        except Rejected:
            raise invalid("responsible", _("Slack knows no person with that id.")) from None
        person = await directory.person(user_id, name=user.get("name", ""), team_id=user.get("team_id", ""))
        is_outsider = person.external and not self.space.engine.config.limits.allow_external_users
        if (
            user.get("is_bot")
            or user.get("deleted")
            or is_outsider
            or not await directory.can_see(user_id, channel)
        ):
            message = _("The responsible person must be a member of the team who can see the channel.")
            raise invalid("responsible", message)
        return person

    def sources_in(self, text: str, by: Person) -> list[Source]:
        return self.space.sources_in(text, [], by)

    async def attend(self, table: Roundtable) -> None:
        """The server's own sweep resumes any roundtable that was dropped, so there is nothing to do."""

    async def result_links(self, table: Roundtable) -> Links:
        if not (table.channel and (root_ts := await self.space.root_ts(table.id))):
            return Links()
        permalink = self.space.api.installation.permalink
        stored = await self.space.engine.store.receipt(table.id, f"{RECORD}:{table.record_edition}")
        record_ts = next(iter(Receipt.decode(stored).ts), None) if stored else None
        return Links(
            thread=permalink(table.channel.id, root_ts),
            record=permalink(table.channel.id, record_ts, root_ts) if record_ts else None,
        )
