"""All that a reader sees in a message, as text: its words or blocks, its tables, and what is forwarded or attached."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

from bot.core.notice import Notice
from bot.documents import notation
from bot.documents.notation import fenced, quoted
from bot.documents.notices import NotSent
from bot.slack.client.api import Json
from bot.slack.views.text import decode
from bot.sources.notices import BlocksNotRead

# Slack strikes text between single tildes, except in code or inside a word. So "~5 to ~9 ms" is not struck.
_STRUCK = re.compile(
    r"```.*?```|`[^`\n]++`|<[^<>]++>|(?<![\w~])~(?P<text>[^\s~][^~\n]*+)(?<!\s)~(?![\w~])", re.S
)
# The fields that hold what any other kind of block shows, in the order in which Slack shows them.
_SHOWN_FIELDS = (
    "hero_image", "title", "subtitle", "label", "text", "description", "body", "fields", "details", "output",
    "subtext", "accessory", "element", "elements", "child_blocks", "blocks", "tasks", "sources", "actions", "status",
)  # fmt: skip
_SHOW_NOTHING = {"divider", "overflow", "context_actions", "workflow_button", "plain_text_input"}


_NO_PREVIEW = "[no preview available]"  # The fallback that Slack gives an attachment made of blocks.
_GRIDS = ("table", "data_table")


class BlockText:
    """Writes blocks as text, and counts what has none. `names` holds the names for the ids in them."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.names = names
        self.pictures = 0
        self.unread = 0

    def mrkdwn(self, text: str) -> str:
        marked = _STRUCK.sub(lambda found: f"~{found[0]}~" if found["text"] else found[0], text)
        return decode(marked, self.names)

    def blocks(self, blocks: list[Json]) -> str:
        return "\n".join(filter(None, map(self._block, blocks)))

    def picture(self, description: str = "") -> str:
        self.pictures += 1
        return f"[image: {description}]" if description else "[image]"

    def _block(self, block: Json) -> str:
        text = self._node(block)
        if text or block.get("type") in (*_SHOW_NOTHING, "actions", "rich_text", "section", "context"):
            return text
        self.unread += 1
        return f"[{block.get('type', 'unknown')} block, not read]"

    def _node(self, node: object) -> str:
        if isinstance(node, list):
            return "\n".join(filter(None, map(self._node, node)))
        if not isinstance(node, dict):
            return "" if node is None else str(node)
        match kind := node.get("type", ""):
            case "mrkdwn":
                return self.mrkdwn(node.get("text", ""))
            case "plain_text" | "markdown":
                return decode(node.get("text", ""), self.names)
            case "raw_text" | "raw_number":
                return str(node.get("text", node.get("value", "")))
            case "rich_text_section":
                return self._inline(node).removesuffix("\n")
            case "rich_text_quote":
                return quoted(self._inline(node))
            case "rich_text_preformatted":
                return fenced(self._inline(node))
            case "rich_text_list":
                return self._list(node)
            case "table" | "data_table":
                markdown = notation.table([self._node(cell) for cell in row] for row in node.get("rows", ()))
                return self._node([node.get("caption"), markdown])
            case "data_visualization":
                return self._node([node.get("title"), json.dumps(node.get("chart"), ensure_ascii=False)])
            case "image":
                return self._node([node.get("title"), self.picture(node.get("alt_text", ""))])
            case "button" | "url" | "video":
                label, url = (
                    self._node(node.get("text") or node.get("title")),
                    node.get("url") or node.get("title_url"),
                )
                return notation.link(label, url) if url else label if kind == "video" else ""
            case "checkboxes" | "radio_buttons":
                chosen = [
                    each.get("value")
                    for each in node.get("initial_options") or [node.get("initial_option", {})]
                ]
                options = node.get("options", ())
                return "\n".join(
                    f"{notation.tick(each.get('value') in chosen)} {self._node(each)}" for each in options
                )
        if kind in _SHOW_NOTHING:
            return ""
        return self._node([node.get(name) for name in (*_SHOWN_FIELDS, "initial_option", "initial_date")])

    def _list(self, node: Json) -> str:
        indent, numbers = "  " * node.get("indent", 0), count(node.get("offset", 0) + 1)
        return "\n".join(
            f"{indent}{f'{next(numbers)}.' if node.get('style') == 'ordered' else '-'} {self._node(item)}"
            for item in node.get("elements", ())
        )

    def _inline(self, node: Json) -> str:
        return notation.spans(
            notation.Span(self._element(each), struck=bool((each.get("style") or {}).get("strike")))
            for each in node.get("elements", ())
        )

    def _element(self, element: Json) -> str:
        """One piece of rich text. Unlike mrkdwn, its text is not encoded."""
        text, url = element.get("text") or "", element.get("url") or ""
        match element.get("type"):
            case "user" | "channel" | "usergroup" as kind:
                id_ = element.get(f"{kind}_id", "")
                return ("#" if kind == "channel" else "@") + self.names.get(id_, id_)
            case "broadcast":
                return f"@{element.get('range')}"
            case "emoji":
                return f":{element.get('name')}:"
            case "date":
                return str(element.get("fallback") or unix_time(element.get("timestamp", 0)))
        if (element.get("style") or {}).get("code"):
            text = f"`{text}`"
        if shown := notation.link(text, url) or url or element.get("label") or element.get("value"):
            return str(shown)
        if element.get("type") == "text":
            return ""
        self.unread += 1
        return f"[{element.get('type')}, not read]"


def unix_time(seconds: str | float) -> str:
    return f"{datetime.fromtimestamp(float(seconds), UTC):%Y-%m-%d %H:%M} UTC"


class MessageContent(BlockText):
    """Writes messages as text, and keeps notes on what it could not write."""

    def __init__(self, names: Mapping[str, str], *, files_are_read: bool = False) -> None:
        super().__init__(names)
        self._file_label = "attached" if files_are_read else "attached, and not read here"

    @property
    def notes(self) -> list[Notice]:
        notes: list[Notice] = [NotSent(part="picture", count=self.pictures)] if self.pictures else []
        return [*notes, BlocksNotRead(count=self.unread)] if self.unread else notes

    def author(self, message: Json) -> str:
        """An app can post under any name, so its messages are marked as an app's, as they are in Slack."""
        name = message.get("username") or (message.get("bot_profile") or {}).get("name")
        if name and message.get("bot_id"):
            return f"{' '.join(name.split())} [app]"
        return str(self.names.get(message.get("user", "")) or name or "Someone")

    def whole(self, message: Json) -> str:
        attachments = map(self._attachment, message.get("attachments") or ())
        return _lines(self._own_words(message), *attachments, *self._file_names(message))

    def beside_text(self, message: Json) -> str:
        """What a mention holds beside its question. A link in it is read itself, so its preview is left out."""
        attachments = [each for each in message.get("attachments") or () if not _is_link_preview(each)]
        return _lines(self.blocks(_blocks_beside_text(message)), *map(self._attachment, attachments))

    def with_words(self, words: str, message: Json) -> str:
        """A mention's words, followed by whatever else is in it."""
        return "\n\n".join(filter(None, [words, self.beside_text(message), *self._file_names(message)]))

    def _file_names(self, message: Json) -> list[str]:
        names = (each.get("name") or each.get("title") or "a file" for each in message.get("files") or ())
        return [f"[{self._file_label}: {name}]" for name in names]

    def _own_words(self, message: Json) -> str:
        """Blocks replace `text`, which is then only a summary for notifications. A table alone does not."""
        blocks = message.get("blocks") or []
        shown = self.blocks(blocks)
        if shown and any(block.get("type") not in _GRIDS for block in blocks):
            return shown
        return _lines(self.mrkdwn(message.get("text") or ""), shown)

    def _attachment(self, attachment: Json) -> str:
        if is_forwarded(attachment):
            return self._forwarded(attachment)

        def field(name: str) -> str:
            return self.mrkdwn(str(attachment.get(name) or ""))

        fields = (
            ": ".join(
                self.mrkdwn(str(each[part]))
                for part in ("title", "value")
                if each.get(part) not in (None, "")
            )
            for each in attachment.get("fields") or ()
        )
        text = _lines(
            field("pretext"),
            notation.link(field("author_name"), attachment.get("author_link", "")),
            notation.link(field("title"), attachment.get("title_link", "")),
            field("text"),
            *fields,
            self.blocks(attachment.get("blocks") or []),
            self.picture() if attachment.get("image_url") and not _is_link_preview(attachment) else "",
            field("footer"),
            *(
                notation.link(each.get("text", ""), each["url"])
                for each in attachment.get("actions") or ()
                if "url" in each
            ),
        ) or field("fallback")
        if text == _NO_PREVIEW:
            if attachment.get("blocks"):
                return ""
            self.unread += 1
            return "[attachment, not read]"
        return f"Preview of a link:\n{quoted(text)}" if text and _is_link_preview(attachment) else text

    def _forwarded(self, attachment: Json) -> str:
        author = attachment.get("author_name") or attachment.get("author_subname")
        heading = f"Forwarded message, written by {author or self.names.get(attachment.get('author_id', ''), 'someone')}"
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            heading += f" ({unix_time(attachment['ts'])})"
        copies = [each["message"] for each in attachment.get("message_blocks") or () if "message" in each]
        blocks = [block for copy in copies for block in copy.get("blocks") or ()] or attachment.get("blocks")
        text = self.whole(attachment | {"blocks": blocks}) or self.mrkdwn(attachment.get("fallback") or "")
        return f"{heading}:\n{quoted(text)}"


def is_forwarded(attachment: Json) -> bool:
    """Whether it is another message: one that was forwarded, or whose link Slack has expanded."""
    return bool(attachment.get("is_share") or attachment.get("is_msg_unfurl"))


def has_more_than_text(message: Json) -> bool:
    attachments = message.get("attachments") or ()
    return bool(_blocks_beside_text(message)) or not all(map(_is_link_preview, attachments))


def _blocks_beside_text(message: Json) -> list[Json]:
    """Slack sends what a person typed twice: as `text`, and as a `rich_text` block."""
    return [block for block in message.get("blocks") or () if block.get("type") != "rich_text"]


def _is_link_preview(attachment: Json) -> bool:
    return not is_forwarded(attachment) and any(
        map(attachment.get, ("from_url", "original_url", "app_unfurl_url"))
    )


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))
