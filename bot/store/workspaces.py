"""Which workspaces a Redis holds. The terminal counts as one."""

from redis.asyncio import Redis

from bot.store.keys import Keys


async def stored_workspaces(redis: Redis) -> list[str]:
    before, after = Keys("*").active.split("*")
    keys = {key.decode() async for key in redis.scan_iter(f"{before}*{after}", count=1000, _type="zset")}
    return sorted(key.removeprefix(before).removesuffix(after) for key in keys)
