"""Claims: one owner's exclusive right to a piece of work. A claim lapses unless it is renewed, since its owner may die."""

import secrets
from typing import Any

from redis.asyncio import Redis

from bot.store.client import EVEN_IF_FULL
from bot.store.keys import Keys

CLAIM_S = 8
RENEW_S = 2
REFUSED = -1

# Scripts that begin with one of these go on only if they took the claim, or hold it. KEYS[1] is the claim.
# They work when Redis is full: claims are small, and deleting a roundtable depends on one.
IF_TAKEN = (
    EVEN_IF_FULL + "if not redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return -1 end\n"
)
IF_HELD = EVEN_IF_FULL + "if redis.call('GET', KEYS[1]) ~= ARGV[1] then return -1 end\n"

_TAKE = IF_TAKEN + "return 1"
_RENEW = IF_HELD + "redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) return 1"
_DROP = IF_HELD + "return redis.call('DEL', KEYS[1])"


class Claims:
    """The claims of one owner. Each is a key of its own. Objects that share an `owner` share their claims."""

    def __init__(self, redis: Redis, keys: Keys, *, for_s: float = CLAIM_S, owner: str | None = None) -> None:
        self._redis = redis
        self._keys = keys
        self._for_ms = max(int(for_s * 1000), 1)
        self._owner = owner or secrets.token_hex(8)

    async def take(self, key: str) -> bool:
        """It fails if anyone holds the claim, even this owner."""
        return await self.run(_TAKE, [key]) != REFUSED

    async def renew(self, key: str) -> bool:
        """It fails if the claim has lapsed."""
        return await self.run(_RENEW, [key]) != REFUSED

    async def take_or_renew(self, key: str) -> bool:
        return await self.take(key) or await self.renew(key)

    async def drop(self, key: str) -> None:
        await self.run(_DROP, [key])

    async def run(self, script: str, keys: list[str], *args: str) -> int:
        """Run a script that begins with `IF_TAKEN` or `IF_HELD`. Its own arguments start at ARGV[3]."""
        result: Any = await self._redis.register_script(script)(
            [*keys, self._keys.nothing], [self._owner, self._for_ms, *args]
        )
        return int(result)
