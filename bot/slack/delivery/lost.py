"""Correcting the channel message of a roundtable that Redis has lost, which would otherwise say "thinking" for ever."""

from contextlib import suppress
from typing import Any

from bot.core.domain.actions import STOP
from bot.slack.client.api import Json, SlackApi, SlackError
from bot.slack.views.blocks import safe, section
from bot.slack.views.messages.verdicts import AWAITED
from bot.slack.views.text import fallback


async def mark_as_lost(api: SlackApi, channel: str, table_id: str, cause: str, **span: Any) -> None:
    """The receipts are lost too, so the message is found by its metadata, within `span` of the channel's history."""
    with suppress(SlackError):
        history = await api.pages(
            "conversations.history", "messages", channel=channel, include_all_metadata="true", **span
        )
        for message in history:
            if message.get("metadata", {}).get("event_payload", {}).get("id") == table_id and _is_at_work(
                message
            ):
                opening, *rest = message["blocks"]
                blocks = [opening, *filter(_stays_true, rest), section(f":warning: {safe(cause)}")]
                await api.call_with_retry(
                    "chat.update", channel=channel, ts=message["ts"], text=fallback(cause), blocks=blocks
                )


def _stays_true(block: Json) -> bool:
    """The question and the verdicts stay. Small print, buttons and the line of a seat that is awaited go."""
    if block["type"] == "rich_text":
        first: Json = next(iter(block["elements"][0]["elements"]), {})
        return (first.get("type"), first.get("name")) != ("emoji", AWAITED)
    return block["type"] not in ("context", "actions")


def _is_at_work(message: Json) -> bool:
    """A channel message has a Stop button only while work is under way. Any other is still true as it stands."""
    buttons = (
        each
        for block in message.get("blocks", [])
        if block["type"] == "actions"
        for each in block["elements"]
    )
    return any(button.get("action_id") == STOP.id for button in buttons)
