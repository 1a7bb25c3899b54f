"""Which id a deployment's Redis keys stand under."""

from redis.asyncio import Redis

from bot.core.errors import SetupError
from bot.slack.client.api import Installation
from bot.store.keys import Keys


async def store_id(installation: Installation, redis_url: str) -> str:
    """The workspace's id, or for an org-wide install, the organisation's.

    An app that moves from one workspace to its whole organisation keeps that workspace's id, so that its
    roundtables stay where they are.
    """
    if not installation.org_wide or redis_url.startswith("memory://"):
        return installation.team_id
    async with Redis.from_url(redis_url) as redis:
        in_use = [
            each
            for each in (installation.team_id, *sorted(installation.workspaces))
            if await redis.exists(Keys(each).active, Keys(each).channels, Keys(each).spend)
        ]
    if not in_use or in_use[0] == installation.team_id:
        return installation.team_id
    if len(in_use) > 1:
        raise SetupError(
            f"This Redis holds roundtables of several of the organisation's workspaces ({', '.join(in_use)}). "
            f"Set ROUNDTABLE_STORE_ID to the one to carry on with, or to {installation.team_id} to start afresh."
        )
    return in_use[0]
