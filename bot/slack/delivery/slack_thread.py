"""The calls that delivery makes about single messages. Each message is tagged so that it can be found again.

A message also has plainer forms, so that one which Slack refuses never holds up the rest of its thread.
"""

import re
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from bot import clock
from bot.core.i18n import _
from bot.slack.client.api import CHANNEL_CLOSED, GONE, UNDELETABLE, UNEDITABLE, Json, Rejected, SlackApi
from bot.slack.delivery.receipts import ROOT, Receipt, Receipts
from bot.slack.views.blocks import context, safe
from bot.slack.views.post import Message

TRIES_PER_FORM = 3  # Slack can answer content that it dislikes with an `internal_error` that never passes.

# An admin can bar links to Slack's files, canvases and lists from Slack Connect channels.
_FILE_URL = r"https?://[^\s<>|/]+/(?:files|docs|lists)/[A-Z0-9]+/F[A-Z0-9]+[^\s<>|)`]*"
_FILE_LINK = re.compile(rf"<{_FILE_URL}(?:\|[^<>]*)?>|{_FILE_URL}")
_NOT_ABOUT_CONTENT = {*CHANNEL_CLOSED, *GONE, *UNEDITABLE}


EVENT_TYPE = "roundtable_message"
BLANKED = "blanked"  # The key in the tag of a message that Slack would not delete.
CLOCK_SKEW_S = 600
MAX_CONTEXT_ELEMENTS = 10


def complete_forms(message: Message) -> Iterator[Json]:
    """The `text` and `blocks` of each form that shows all of the message's words, best first."""
    best = {"text": message.notification, "blocks": message.blocks}
    yield best
    plain = best | {"blocks": message.plain_blocks}
    if plain != best:
        yield plain
    if (unlinked := _without_file_links(plain)) != plain:
        yield unlinked


def placeholders(message: Message) -> Iterator[Json]:
    """A note in place of the message: first with its buttons, then without."""
    note = _("Slack would not show this message. It stands whole in the record.")
    if buttons := [block for block in message.blocks if block["type"] == "actions"]:
        yield {"text": note, "blocks": [context(note), *buttons]}
    yield {"text": note, "blocks": [context(note)]}


def forms_to_post(message: Message, failures: int) -> Iterable[Json]:
    """Every form, less those that have had their tries without a clear answer."""
    forms = chain(complete_forms(message), placeholders(message))
    if not (skipped := failures // TRIES_PER_FORM):
        return forms
    *better, last = forms
    return [*better[skipped:], last]


def forms_to_edit(message: Message, failures: int) -> Iterable[Json]:
    """Like `forms_to_post`, but only a clear refusal leads to a placeholder, since it would replace real words."""
    forms: Iterable[Json] = complete_forms(message)
    if skipped := failures // TRIES_PER_FORM:
        forms = list(forms)
        forms = forms[skipped % len(forms) :]
    return chain(forms, placeholders(message))


async def send_first_accepted(forms: Iterable[Json], send: Callable[[Json], Awaitable[Json]]) -> Json:
    """Slack has many codes for bad content, so any refusal that is not about the channel counts as one."""
    refusals = []
    for form in forms:
        try:
            return await send(form)
        except Rejected as rejected:
            if rejected.code in _NOT_ABOUT_CONTENT:
                raise
            refusals.append(rejected)
    raise refusals[-1]


def _without_file_links(node: Any) -> Any:
    if isinstance(node, str):
        return _FILE_LINK.sub(lambda _link: _("[a link that this channel does not allow]"), node)
    if isinstance(node, list):
        return [_without_file_links(item) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("type") == "link" and _FILE_LINK.match(node["url"]):
        label = node.get("text", node["url"])
        node = {"type": "text", "text": label if label == node["url"] else f"{label} {node['url']}"}
    return {name: _without_file_links(value) for name, value in node.items()}


def is_tombstone(thread: list[Json]) -> bool:
    return not thread or thread[0].get("subtype") == "tombstone"


def signed(message: Message) -> Message:
    """The message with its sender's name in its first line, since an edit can reset a custom name."""
    if message.sender is None:
        return message
    first = next(iter(message.head), {})
    elements = first["elements"] if first.get("type") == "context" else []
    name = safe(message.sender)
    if elements and elements[0].get("text", "").startswith((f"*{name}*", f"*@{name}*")):
        return message
    label = context(f"*{name}*")
    if 0 < len(elements) < MAX_CONTEXT_ELEMENTS:  # A block of its own might be one too many.
        return replace(message, head=[first | {"elements": label["elements"] + elements}, *message.head[1:]])
    return replace(message, head=[label, *message.head])


@dataclass
class SlackThread:
    """One roundtable's messages in Slack, with the receipts that say which they are."""

    api: SlackApi
    receipts: Receipts
    table_id: str
    channel: str

    async def post(self, key: str, piece: int, message: Message, forms: Iterable[Json]) -> Json:
        """Post the first of the message's forms that Slack takes. `piece` is its number within its post."""
        return await send_first_accepted(
            forms,
            lambda form: self.api.call(
                "chat.postMessage",
                channel=self.channel,
                thread_ts=None if key == ROOT else self.receipts.root_ts,
                username=message.sender,
                icon_emoji=message.icon or None,
                metadata=self._tag(key, piece),
                unfurl_links=False,
                unfurl_media=False,
                **form,
            ),
        )

    async def post_dm(self, user_id: str, **content: Any) -> None:
        """Send someone a DM about the roundtable, and keep its receipt so that Delete reaches it."""
        posted = await self.api.call("chat.postMessage", channel=user_id, **content)
        await self.receipts.save(*Receipt.of_dm(posted))

    async def update(self, ts: str, forms: Iterable[Json]) -> None:
        await send_first_accepted(
            forms, lambda form: self.api.call("chat.update", channel=self.channel, ts=ts, **form)
        )

    async def delete(self, ts: str) -> bool:
        """Delete a message, or blank it if Slack will not. False means that it was gone already."""
        try:
            await self.api.call("chat.delete", channel=self.channel, ts=ts)
        except Rejected as rejected:
            if rejected.code in GONE:
                return False
            if rejected.code not in UNDELETABLE:
                raise
            await self._blank(ts, rejected)
        return True

    async def find(self, key: str) -> tuple[list[tuple[str, int]], bool]:
        """The `ts` and piece number of each message with this key, and whether their root is gone."""
        receipt, root_ts = self.receipts[key], self.receipts.root_ts
        oldest = (receipt.since or receipt.twin_check or clock.timestamp()) - CLOCK_SKEW_S
        args: Json = {"channel": self.channel, "include_all_metadata": "true", "within_s": 0}
        seen: list[Json] = []
        if key != ROOT and root_ts:
            try:
                seen = await self.api.pages("conversations.replies", "messages", ts=root_ts, **args)
            except Rejected as rejected:
                if rejected.code not in GONE:
                    raise
        no_thread = is_tombstone(seen)
        if no_thread or self.receipts[ROOT].replacement:  # A reply to a deleted root lands in the channel.
            seen += await self.api.pages("conversations.history", "messages", oldest=f"{oldest:.6f}", **args)
        tagged = ((each["ts"], each.get("metadata", {}).get("event_payload", {})) for each in seen)
        found = {
            (ts, ids.get("piece", 0))
            for ts, ids in tagged
            if (ids.get("id"), ids.get("key")) == (self.table_id, key)
        }
        return sorted(found), no_thread and key != ROOT

    def permalink(self, ts: str) -> str:
        return self.api.installation.permalink(self.channel, ts, self.receipts.root_ts)

    async def _blank(self, ts: str, deletion_refused: Rejected) -> None:
        """Empty a message. If Slack refuses that too, the refusal to delete it is raised."""
        note = _("Removed.")
        try:
            await self.api.call(
                "chat.update",
                channel=self.channel,
                ts=ts,
                text=note,
                blocks=[context(note)],
                metadata=self._tag(BLANKED, 0),
            )
        except Rejected as rejected:
            if rejected.code in CHANNEL_CLOSED:
                raise
            if rejected.code not in GONE:
                raise deletion_refused from None

    def _tag(self, key: str, piece: int) -> Json:
        """Anyone in the workspace can read metadata, so it holds only ids."""
        return {"event_type": EVENT_TYPE, "event_payload": {"id": self.table_id, "key": key, "piece": piece}}
