"""A channel message that stays only if the work that it announces succeeds."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from bot.slack.client.api import Json, OutcomeUnknown, RateLimited, SlackApi, SlackError

PATIENCE_S = 20
SETTLE_S = 1  # How long a post with an unknown outcome is given to appear.
RECENT_MESSAGES = 50


@asynccontextmanager
async def provisional_post(
    api: SlackApi, channel_id: str, text: str, blocks: list[Json]
) -> AsyncIterator[None]:
    """Post a message, and delete it again if the body raises. If it cannot be posted, the body does not run."""
    ts = await _post_once(api, channel_id, text, blocks)
    try:
        yield
    except Exception:
        with suppress(SlackError):
            await api.call_with_retry("chat.delete", channel=channel_id, ts=ts)
        raise


async def _post_once(api: SlackApi, channel_id: str, text: str, blocks: list[Json]) -> str:
    """If Slack's reply is lost, the message is looked for by its first block's id before it is posted again."""
    mark, deadline = secrets.token_hex(8), time.monotonic() + PATIENCE_S
    marked = [blocks[0] | {"block_id": mark}, *blocks[1:]]
    while True:
        try:
            reply = await api.call(
                "chat.postMessage",
                channel=channel_id,
                text=text,
                blocks=marked,
                unfurl_links=False,
                unfurl_media=False,
            )
            return str(reply["ts"])
        except RateLimited as limited:
            if time.monotonic() + limited.retry_s > deadline:
                raise
            await asyncio.sleep(limited.retry_s)
        except OutcomeUnknown:
            await asyncio.sleep(SETTLE_S)
            if ts := await _find(api, channel_id, mark):
                return ts
            if time.monotonic() > deadline:
                raise


async def _find(api: SlackApi, channel_id: str, mark: str) -> str | None:
    history = await api.call_with_retry("conversations.history", channel=channel_id, limit=RECENT_MESSAGES)
    for message in history["messages"]:
        if any(block.get("block_id") == mark for block in message.get("blocks", [])):
            return str(message["ts"])
    return None
