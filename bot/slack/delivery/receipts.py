"""What has been sent for a roundtable, and how far each unfinished send has come.

Receipts are stored apart from the roundtable's state, and delivery changes them only under its lease.
"""

import json
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel

from bot import clock
from bot.core.errors import NewerFormat
from bot.slack.client.api import NotYet
from bot.store import to_format_2
from bot.store.claims import Lease

FORMAT = 2
ROOT = "root"
UNKNOWN = "?"  # Stands for a digest or a revision when Slack may be showing either of two versions.
SETTLE_S = 2  # How long a call whose reply was lost is given to take effect.
AT_ONCE_S = 0.01  # The delay that asks for a new pass at once, for example because the state has changed.


class RootGone(Exception):
    """Someone deleted the channel message that the thread hangs from."""


class Receipt(BaseModel):
    """What Slack holds for one post or file, and how far an unfinished send has come."""

    format: int = FORMAT
    done: bool = False
    # These three lists have one item for each message that has been sent.
    ts: list[str] = []
    starts: list[int] = []  # Where the message begins in the post's text.
    digests: list[str] = []  # The digest of the blocks that it shows.
    revision: str = ""  # The revision of the post that the messages show.
    file: str | None = None
    link: str | None = None  # Format 1 stored a link to the file, and not the `ts` of its message.
    uploaded_at: float | None = None  # When Slack accepted a file that has yet to show in the thread.
    since: float | None = None  # Set before each send, and cleared once the outcome is known.
    twin_check: float | None = None  # When to look for a duplicate from a send that arrived late.
    failures: int = 0  # How many tries in a row ended without a clear answer or a result.
    lost: bool = False  # For the root: someone deleted it. For any other: it has to be sent again.
    replacement: bool = False  # For the root: it stands in for one that someone deleted.
    dm: str | None = None  # The DM that holds it, if it is not in the thread. Only Delete takes it down.

    @classmethod
    def decode(cls, stored: bytes | str) -> Self:
        """Open a receipt of any format up to the present one."""
        fields = json.loads(stored)
        stored_format = fields.get("format", 1)
        if stored_format > FORMAT:
            raise NewerFormat
        return cls.model_validate(to_format_2.receipt(fields) if stored_format == 1 else fields)

    @classmethod
    def of_dm(cls, posted: dict[str, Any], file: str | None = None) -> tuple[str, Self]:
        """The key and the receipt for a DM, from Slack's reply to its post, or for the `file` that followed it."""
        receipt = cls(done=True, dm=posted["channel"], ts=[] if file else [posted["ts"]], file=file)
        return f"dm:{posted['channel']}:{file or posted['ts']}", receipt

    def encode(self) -> str:
        return self.model_dump_json(exclude={name for name, value in self if not value})

    @property
    def was_posted(self) -> bool:
        """For the root: whether the channel has shown the roundtable, even if someone then deleted that message."""
        return bool(self.ts) or self.replacement

    @property
    def first_ts(self) -> str | None:
        return next(iter(self.ts), None)

    def ts_at(self, offset: int) -> str | None:
        """The message that holds this place in the post's text, if the post has been sent."""
        return self.ts[bisect_right(self.starts, offset) - 1] if self.ts else None

    def add_message(self, ts: str, *, start: int = 0, digest: str = UNKNOWN) -> None:
        self.ts.append(ts)
        self.starts.append(start)
        self.digests.append(digest)

    def drop_last_message(self) -> None:
        kept = len(self.ts) - 1
        del self.ts[kept:], self.starts[kept:], self.digests[kept:]

    def wait_for_outcome(self) -> None:
        """Raise `NotYet` while a send whose outcome is unknown may still show up."""
        if self.since and (left_s := self.since + SETTLE_S - clock.timestamp()) > 0:
            raise NotYet(left_s)


@dataclass
class Receipts:
    """All of one roundtable's receipts, by the key of their post. An unknown key has an empty receipt."""

    by_key: dict[str, Receipt]
    lease: Lease | None = None  # Without one, they are kept only in memory.

    @classmethod
    async def load(cls, lease: Lease) -> Self:
        return cls({key: Receipt.decode(stored) for key, stored in (await lease.receipts()).items()}, lease)

    def __getitem__(self, key: str) -> Receipt:
        return self.by_key.get(key) or Receipt()

    @property
    def keys_in_thread(self) -> set[str]:
        return {key for key, receipt in self.by_key.items() if not receipt.dm}

    async def save(self, key: str, receipt: Receipt) -> None:
        """An empty receipt is not kept."""
        if receipt != Receipt():
            self.by_key[key] = receipt
        elif not self.by_key.pop(key, None):
            return
        if self.lease:
            await self.lease.write_receipt(key, receipt.encode() if key in self.by_key else None)

    async def lose_root(self) -> None:
        await self.save(ROOT, self[ROOT].model_copy(update={"lost": True}))
