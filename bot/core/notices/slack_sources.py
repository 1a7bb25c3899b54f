"""Why a thread or a file in Slack was not read, and what is missing from one that was."""

from typing import Literal

from bot.core.i18n import N_, _, ngettext
from bot.core.notices import Notice
from bot.documents.notices import SourceNote

Reason = Literal[
    "channel_hidden",
    "file_hidden",
    "kept_to_seats",
    "message_deleted",
    "file_deleted",
    "hidden_by_limit",
    "no_content",
]
_REASONS: dict[Reason, str] = {
    # These two read the same whether or not the thing exists, so that a link reveals nothing about it.
    "channel_hidden": N_(
        "Either the asker or the bot cannot see that channel. For a private one, invite the bot to it."
    ),
    "file_hidden": N_(
        "Either the asker or the bot cannot see that file. Share it in this channel, and add it again."
    ),
    "kept_to_seats": N_(
        "Its channel is kept to certain seats, and this table or its Host is not among them."
    ),
    "message_deleted": N_("There is no such message: it may have been deleted."),
    "file_deleted": N_("The file was deleted from Slack."),
    "hidden_by_limit": N_("Slack hides it, because it is older than the workspace's plan keeps files."),
    "no_content": N_("Slack has nothing to download for it, so upload a copy."),
}


class NotInSlack(Notice, kind="slack_source.reason"):
    reason: Reason

    def __str__(self) -> str:
        return _(_REASONS[self.reason])


class SlackRefused(Notice, kind="slack_source.refused"):
    code: str

    def __str__(self) -> str:
        return _("Slack would not give it ({code}).").format(code=self.code)


class SlackTooSlow(Notice, kind="slack_source.too_slow"):
    seconds: float

    def __str__(self) -> str:
        return _("Slack did not give it within {seconds:g} seconds.").format(seconds=self.seconds)


class ScopeMissing(Notice, kind="slack_source.scope_missing"):
    scope: str

    def __str__(self) -> str:
        return _("The Slack app lacks the scope {scope}, which an admin can add.").format(scope=self.scope)


class TooManyMessages(SourceNote, kind="slack_source.too_many_messages"):
    needs_confirmation = True

    first: int
    newest: int

    def __str__(self) -> str:
        return _("only its first {first:,} and newest {newest:,} messages were read").format(
            first=self.first, newest=self.newest
        )


class MiddleLeftOut(SourceNote, kind="slack_source.middle_left_out"):
    """A thread that was cut, which keeps its start and its newest messages."""

    needs_confirmation = True

    count: int

    def __str__(self) -> str:
        return ngettext(
            "{count:,} message between its start and its newest ones left out",
            "{count:,} messages between its start and its newest ones left out",
            self.count,
        ).format(count=self.count)


class LongMessagesCut(SourceNote, kind="slack_source.messages_cut"):
    needs_confirmation = True

    count: int

    def __str__(self) -> str:
        return ngettext(
            "{count} long message cut short", "{count} long messages cut short", self.count
        ).format(count=self.count)


class BlocksNotRead(SourceNote, kind="slack_source.blocks_not_read"):
    count: int

    def __str__(self) -> str:
        return ngettext(
            "{count} part could not be read as text",
            "{count} parts could not be read as text",
            self.count,
        ).format(count=self.count)
