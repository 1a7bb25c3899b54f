"""Reading a Slack thread: its messages, the roundtable that it belongs to, and the team's replies in it."""

from typing import Any

from bot.slack.client.api import GONE, Json, SlackApi, ignoring
from bot.slack.client.directory import Directory
from bot.slack.client.message_content import MessageContent
from bot.table.models import Reply

PAGE_SIZE = 1000  # Slack's most. It gives a thread oldest first, so the newest messages take every page.
EVENT_TYPE = "roundtable_message"  # In the metadata of the bot's messages.


async def messages_in(api: SlackApi, channel: str, ts: str | None, **paging: Any) -> list[Json]:
    """A thread's messages, its root first. Empty if there is no such thread."""
    args: Json = {"channel": channel, "ts": ts, "include_all_metadata": "true", "limit": PAGE_SIZE, **paging}
    with ignoring(GONE):
        messages = await api.pages("conversations.replies", "messages", **args)
        return list({each["ts"]: each for each in messages}.values())  # Each page repeats the root.
    return []


async def message_at(api: SlackApi, channel: str, ts: str) -> Json | None:
    return next(iter(await messages_in(api, channel, ts, limit=1, most=1)), None)


async def history(api: SlackApi, channel: str, **span: Any) -> list[Json]:
    """The messages in the channel itself."""
    return await api.pages(
        "conversations.history", "messages", channel=channel, include_all_metadata="true", **span
    )


def is_tombstone(thread: list[Json]) -> bool:
    return not thread or thread[0].get("subtype") == "tombstone"


def tag_of(message: Json) -> Json:
    """The ids under which delivery posted this message, if it did."""
    metadata = message.get("metadata", {})
    return metadata.get("event_payload", {}) if metadata.get("event_type") == EVENT_TYPE else {}


def roundtable_of(message: Json) -> str | None:
    """The id of the roundtable that posted this message, if one did."""
    return tag_of(message).get("id")


async def team_replies(
    api: SlackApi, directory: Directory, channel: str, root_ts: str | None, **paging: Any
) -> list[Reply] | None:
    """What people wrote under a roundtable's root, or None if that root is gone."""
    thread = await messages_in(api, channel, root_ts, **paging)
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
