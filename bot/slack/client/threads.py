"""Reading a Slack thread: as a source, or for the team's replies beside a roundtable."""

import asyncio
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

from bot.core.domain.models import Reply
from bot.slack.client.api import PATIENCE_S, Installation, Json, Rejected, SlackApi
from bot.slack.client.directory import Directory
from bot.slack.delivery.slack_thread import EVENT_TYPE, is_tombstone

MAX_MESSAGES = 2000


@dataclass(frozen=True)
class ThreadAddress:
    channel: str
    ts: str


def thread_address(url: str, installation: Installation) -> ThreadAddress | None:
    """The thread that a permalink points into, or None for any other link."""
    parts = urlsplit(url)
    found = re.fullmatch(r"/archives/([A-Z0-9]+)/p(\d+)(\d{6})/?", parts.path)
    is_slack = parts.netloc == urlsplit(installation.url).netloc or (parts.hostname or "").endswith(
        ".slack.com"
    )
    if not (found and is_slack):
        return None
    return ThreadAddress(found[1], parse_qs(parts.query).get("thread_ts", [f"{found[2]}.{found[3]}"])[0])


async def messages_in(
    api: SlackApi, channel: str, ts: str | None, *, within_s: float = PATIENCE_S
) -> list[Json]:
    """A thread's messages, its root first. Empty if there is no such thread."""
    try:
        found = await api.pages(
            "conversations.replies",
            "messages",
            within_s=within_s,
            most=MAX_MESSAGES + 1,
            channel=channel,
            ts=ts,
            include_all_metadata="true",
        )
    except Rejected as rejected:
        if rejected.code not in ("thread_not_found", "message_not_found"):
            raise
        return []
    return list({message["ts"]: message for message in found}.values())  # Each page repeats the root.


async def roundtable_at(api: SlackApi, channel: str, thread_ts: str) -> str | None:
    """The id of the roundtable whose thread this is, if it is one's."""
    page = await api.call_with_retry(
        "conversations.replies", channel=channel, ts=thread_ts, limit=1, include_all_metadata="true"
    )
    metadata = page["messages"][0].get("metadata", {})
    return metadata.get("event_payload", {}).get("id") if metadata.get("event_type") == EVENT_TYPE else None


async def transcript(directory: Directory, messages: list[Json]) -> str:
    said = await asyncio.gather(*(_said(directory, message) for message in messages))
    times = (datetime.fromtimestamp(float(message["ts"]), UTC) for message in messages)
    return "\n\n".join(
        f"{reply.author} ({at:%Y-%m-%d %H:%M} UTC):\n{reply.text}"
        for reply, at in zip(said, times, strict=True)
    )


async def team_replies(
    api: SlackApi, directory: Directory, channel: str, root_ts: str | None, *, within_s: float = PATIENCE_S
) -> list[Reply] | None:
    """What people wrote under a roundtable's root, or None if that root is gone."""
    thread = await messages_in(api, channel, root_ts, within_s=within_s)
    if is_tombstone(thread):
        return None
    bot = api.installation.bot_user_id
    by_people = [each for each in thread[1:] if not each.get("bot_id") and each.get("user") != bot]
    return list(await asyncio.gather(*(_said(directory, message) for message in by_people)))


async def _said(directory: Directory, message: Json) -> Reply:
    author = message.get("username") or message.get("bot_profile", {}).get("name")
    if not author:
        author = (await directory.person(message["user"])).name if "user" in message else "Someone"
    lines = [await directory.decoded(message.get("text", ""))]
    if message.get("bot_id") and (body := _words(message.get("blocks", []))):
        lines = [await directory.decoded(body)]  # An app's `text` is only a notification's summary.
    lines += [
        await directory.decoded(each.get("text") or each.get("fallback", ""))
        for each in message.get("attachments", [])
    ]
    lines += [
        f"(attached, and not read here: {file.get('name', 'a file')})" for file in message.get("files", [])
    ]
    return Reply(author=author, text="\n".join(filter(None, lines)))


def _words(node: object, separator: str = "\n") -> str:
    """The readable text in blocks."""
    if isinstance(node, list):
        return separator.join(filter(None, map(_words, node)))
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    if node.get("type") == "actions":
        return ""
    inline = node.get("type") in ("rich_text_section", "rich_text_preformatted", "rich_text_quote")
    parts = [node.get(name) for name in ("text", "fields", "elements", "rows")]
    return "\n".join(filter(None, (_words(part, "" if inline else "\n") for part in parts))) or node.get(
        "url", ""
    )
