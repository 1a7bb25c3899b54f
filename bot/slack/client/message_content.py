"""All that a reader sees in a message: its text or blocks, its tables, and what is forwarded or attached."""

from collections.abc import Mapping
from contextlib import suppress

from bot.core.notices import Notice
from bot.core.notices.slack_sources import BlocksNotRead
from bot.documents import notation
from bot.documents.notation import quoted
from bot.documents.notices import NotSent
from bot.slack.client.api import Json
from bot.slack.client.block_text import BlockText, unix_time

_NO_PREVIEW = "[no preview available]"  # The fallback that Slack gives an attachment made of blocks.
_TABLES = ("table", "data_table")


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
        if shown and any(block.get("type") not in _TABLES for block in blocks):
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
            self.unread += not attachment.get("blocks")
            return "" if attachment.get("blocks") else "[attachment, not read]"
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
