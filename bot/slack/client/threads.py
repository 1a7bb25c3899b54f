"""Reading a Slack thread: its messages, the roundtable that it belongs to, and the team's replies in it."""

from typing import Any

from bot.slack.client.api import PATIENCE_S, Json, Rejected, SlackApi
from bot.slack.client.directory import Directory
from bot.slack.client.message_content import MessageContent
from bot.slack.delivery.slack_thread import EVENT_TYPE, is_tombstone
from bot.table.models import Reply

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
    is_dm = channel.startswith("D")  # All that is said there is said to the bot.
    return [
        Reply(
            author=writer.author(each),
            text=writer.whole(each),
            to_bot=is_dm or f"<@{bot}" in each.get("text", ""),
        )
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
