"""Reading a Slack thread, and posting a channel message that stays only if its work succeeds."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from bot.slack.client.api import PATIENCE_S, Json, OutcomeUnknown, RateLimited, Rejected, SlackApi, SlackError
from bot.slack.client.directory import Directory
from bot.slack.client.message_content import MessageContent
from bot.slack.delivery.slack_thread import EVENT_TYPE, is_tombstone
from bot.table.models import Reply

# Reading a Slack thread: its messages, the roundtable that it belongs to, and the team's replies in it.

PAGE_SIZE = 1000  # Slack's most. It gives a thread oldest first, so the newest messages take every page.


async def messages_in(
    api: SlackApi, channel: str, ts: str | None, *, within_s: float = PATIENCE_S
) -> list[Json]:
    """A thread's messages, its root first. Empty if there is no such thread."""
    found: dict[str, Json] = {}
    cursor = None
    while page := await _page(api, channel, ts, within_s=within_s, limit=PAGE_SIZE, cursor=cursor):
        found |= {message["ts"]: message for message in page["messages"]}  # Each page repeats the root.
        if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
            break
    return list(found.values())


async def message_at(api: SlackApi, channel: str, ts: str) -> Json | None:
    page = await _page(api, channel, ts, limit=1)
    return next(iter(page["messages"]), None) if page else None


async def roundtable_at(api: SlackApi, channel: str, thread_ts: str) -> str | None:
    """The id of the roundtable whose thread this is, if it is one's."""
    return roundtable_of(await message_at(api, channel, thread_ts) or {})


def roundtable_of(message: Json) -> str | None:
    """The id of the roundtable that posted this message, if one did."""
    metadata = message.get("metadata", {})
    return metadata.get("event_payload", {}).get("id") if metadata.get("event_type") == EVENT_TYPE else None


async def team_replies(
    api: SlackApi, directory: Directory, channel: str, root_ts: str | None, *, within_s: float = PATIENCE_S
) -> list[Reply] | None:
    """What people wrote under a roundtable's root, or None if that root is gone."""
    thread = await messages_in(api, channel, root_ts, within_s=within_s)
    if is_tombstone(thread):
        return None
    bot = api.installation.bot_user_id
    by_people = [each for each in thread[1:] if not each.get("bot_id") and each.get("user") != bot]
    writer = MessageContent(await directory.names_in(by_people))
    return [
        Reply(author=writer.author(each), text=writer.whole(each), to_bot=f"<@{bot}" in each.get("text", ""))
        for each in by_people
    ]


async def _page(api: SlackApi, channel: str, ts: str | None, **args: Any) -> Json | None:
    try:
        return await api.call_with_retry(
            "conversations.replies", channel=channel, ts=ts, include_all_metadata="true", **args
        )
    except Rejected as rejected:
        if rejected.code not in ("thread_not_found", "message_not_found"):
            raise
        return None


# A channel message that stays only if the work that it announces succeeds.

POST_PATIENCE_S = 20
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
    mark, deadline = secrets.token_hex(8), time.monotonic() + POST_PATIENCE_S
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
