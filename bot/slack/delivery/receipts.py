"""What has been sent for a roundtable. Kept apart from its state, and written only under the lease."""

import time
from typing import Self

from pydantic import BaseModel

from bot.slack.client.api import RateLimited
from bot.store.lease import Lease

ROOT = "root"
SETTLE_S = 2


class Receipt(BaseModel):
    format: int = 1
    ts: list[str] = []  # Its messages so far.
    starts: list[int] = []  # Where each of them begins in the text.
    done: bool = False
    digest: str = ""  # How a live message was last drawn.
    file: str | None = None
    link: str | None = None
    since: float | None = None  # Set before each send, and cleared once the outcome is known.
    twin_check: float | None = None  # When to look for a send that was given up on, and landed after all.
    failures: int = 0  # Of a file: the tries that had no clear answer.
    lost: bool = False  # Of the root: someone deleted it. Of another: it has to be sent again.
    replacement: bool = False  # Of the root: it stands in for a deleted one.

    def wait_for_outcome(self) -> None:
        """Give a send whose outcome is unknown the time to show."""
        if self.since and (left_s := self.since + SETTLE_S - time.time()) > 0:
            raise RateLimited(left_s)


class Receipts:
    def __init__(self, lease: Lease, by_key: dict[str, Receipt]) -> None:
        self._lease = lease
        self.by_key = by_key

    @classmethod
    async def load(cls, lease: Lease) -> Self:
        return cls(
            lease, {key: Receipt.model_validate_json(raw) for key, raw in (await lease.receipts()).items()}
        )

    def __getitem__(self, key: str) -> Receipt:
        return self.by_key.get(key) or Receipt()

    @property
    def root_ts(self) -> str | None:
        return next(iter(self[ROOT].ts), None)

    async def save(self, key: str, receipt: Receipt) -> None:
        self.by_key[key] = receipt
        await self._lease.write_receipt(key, receipt.model_dump_json(exclude=_defaults(receipt)))

    async def lose_root(self) -> None:
        await self.save(ROOT, self[ROOT].model_copy(update={"lost": True}))

    async def drop(self, key: str) -> None:
        if self.by_key.pop(key, None):
            await self._lease.write_receipt(key, None)


def _defaults(receipt: Receipt) -> set[str]:
    return {name for name, value in receipt if not value}
