"""Where a roundtable is shown: a Slack thread, or a terminal."""

from typing import Protocol

from bot.core.domain.models import Channel, Reply
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import Evidence, Source
from bot.store.lease import Lease


class Unanswered(Exception):
    """The surface could not say, and may be asked again later."""


class Surface(Protocol):
    """What the engine needs from the place where people follow a roundtable."""

    async def deliver(self, table: Roundtable, lease: Lease) -> float | None:
        """Make what people see match this state. Returns how soon to try again, or None if all is done."""

    async def shows(self, table_id: str) -> bool:
        """Whether people can see the roundtable yet. No model is called until they can.

        A surface that answers False calls `Engine.queue_jobs` as soon as that changes.
        """

    async def read(self, table: Roundtable, source: Source) -> Evidence:
        """Read a source that is not a web link. Raises `Unreadable`."""

    async def replies(self, table: Roundtable) -> list[Reply]:
        """What teammates have written beside the roundtable."""

    async def related(self, table: Roundtable) -> list[str]:
        """The ids of earlier roundtables whose decisions are close to the question, and may be shown here."""

    async def channel_now(self, table: Roundtable) -> Channel | None:
        """The roundtable's channel as it is at this moment, or None if it has none. Raises `Unanswered`."""

    async def has_outsiders(self, table: Roundtable) -> bool:
        """Whether a guest, or someone from another organisation, may be reading the roundtable."""

    async def link(self, table: Roundtable) -> str | None:
        """The address at which people can open the roundtable, if it has one."""

    async def report_lost(self, table: Roundtable, cause: str) -> None:
        """Redis has lost this roundtable while it was at work. Tell the people who are still waiting for it."""
