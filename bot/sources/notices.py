"""The names that Roundtable gives to sources, why a source was not read, and what is missing from one."""

from typing import Literal

from bot.core.formatting import labelled, labels
from bot.core.i18n import N_, Plural, _, ngettext
from bot.core.notice import AnyNotice, Notice, TextOrNotice
from bot.documents.notices import NoteToConfirm, SourceNote
from bot.table.notices import ByPerson

# Names for sources that have none of their own, or whose own must not be shown.

Unnamed = Literal["source", "private", "file", "slack_file", "thread", "message", "decision"]
# Translators: A source's name.
_GENERIC_NAMES: dict[Unnamed, str] = {
    "source": N_("A source"),
    "private": N_("A private source"),
    "file": N_("A file"),
    "slack_file": N_("A Slack file"),
    "thread": N_("A Slack thread"),
    "message": N_("Sent with the question"),
    "decision": N_("An earlier decision"),
}


class GenericName(Notice, kind="name.generic"):
    of: Unnamed

    def __str__(self) -> str:
        return _(_GENERIC_NAMES[self.of])


class PicturesIn(Notice, kind="name.pictures_in"):
    document: TextOrNotice
    # Translators: A source's name.
    template = N_("Pictures in {document}")


class ThreadName(Notice, kind="name.thread"):
    channel: str  # Its name, or nothing for a DM.
    count: int

    def __str__(self) -> str:
        # Translators: A source's name.
        one, many = (
            (_("Slack thread in {channel} (1 message)"), _("Slack thread in {channel} ({count} messages)"))
            if self.channel
            else (_("Slack thread in a DM (1 message)"), _("Slack thread in a DM ({count} messages)"))
        )
        return (one if self.count == 1 else many).format(channel=f"#{self.channel}", count=f"{self.count:,}")


class EarlierName(Notice, kind="name.earlier"):
    """The name of an earlier roundtable. One from another channel has no question, but may have a day."""

    decided: bool
    question: str = ""
    day: str = ""

    def __str__(self) -> str:
        if self.question:
            # Translators: A source's name.
            name = _("Earlier decision: {question}") if self.decided else _("Earlier roundtable: {question}")
        elif self.day:
            # Translators: A source's name.
            name = _("Earlier decision from another channel ({day})")
        else:
            # Translators: A source's name.
            name = _("Earlier decision from another channel") if self.decided else _("Earlier roundtable")
        return name.format(question=self.question, day=self.day)


# Why a link could not be fetched. Each cause is one sentence, shown after the link's name.

ServerProblem = Literal["private", "unknown", "unreachable", "certificate", "invalid_answer"]
_SERVER_PROBLEMS: dict[ServerProblem, str] = {
    "private": N_(
        "It leads to a private address ({host}), which is read only if "
        "allow_hosts under [sources] names that host."
    ),
    "unknown": N_("The host {host} could not be found."),
    "unreachable": N_("The server at {host} could not be reached."),
    "certificate": N_("The server at {host} has a certificate that could not be verified."),
    "invalid_answer": N_("The server at {host} gave no valid answer."),
}


class ServerFailed(Notice, kind="unreadable.host"):
    host: str
    problem: ServerProblem

    def __str__(self) -> str:
        return _(_SERVER_PROBLEMS[self.problem]).format(host=self.host)


class TooSlow(Notice, kind="unreadable.too_slow"):
    seconds: float
    template = N_("It took more than {seconds:g} seconds to read.")


class TooManyRedirects(Notice, kind="unreadable.redirects"):
    limit: int
    template = N_("It redirects more than {limit} times.")


class ErrorStatus(Notice, kind="unreadable.status"):
    status: str
    template = N_("The server answered {status}.")


class UnknownCompression(Notice, kind="unreadable.compression"):
    encoding: str
    template = N_("The server sent it in a compression that was not asked for ({encoding}).")


# Why a source was not taken into a roundtable.


class LinksInCode(Notice, kind="source.links_in_code"):
    """Addresses in the question or the context that were not read, because they stand in code."""

    count: int
    template = Plural(
        "{count} link was not read, because it stands inside backticks.",
        "{count} links were not read, because they stand inside backticks.",
    )


NoRoomLeft = Notice.declare("source.no_room", N_("no room is left in the smallest seat"))


class ErasedUnchecked(Notice, kind="source.erased_unchecked"):
    """Everyone in the channel sees this, so it does not say that the check was for a credential."""

    template = N_("erased, because the asker did not answer a question about it")


class CannotOpen(Notice, kind="source.cannot_open"):
    error: str
    template = N_("It cannot be opened: {error}.")


ThreadInTerminal = Notice.declare(
    "source.thread_in_terminal",
    N_("The terminal cannot tell who may see a Slack thread, so save its text and give it with --file."),
)


# Who agreed to send pictures, and how they reached the seats.

# How the pictures reached a seat. A guest is "offered" them, and a paste seat has them "linked".
PictureAccess = Literal["seen", "some", "text", "offered", "linked", "earlier", "later"]
_ACCESS_SENTENCES: dict[PictureAccess, str] = {
    "seen": N_("The pictures were seen by {seats}."),
    "some": N_("Only some of the pictures, and the recognised text of all, reached {seats}."),
    "text": N_("Only the pictures' recognised text reached {seats}."),
    "offered": N_("The pictures were sent to {seats}, but nobody can check that a guest looked."),
    "linked": N_("Whoever pasted for {seats} had links to the pictures, and may not have attached them."),
    "earlier": N_("The pictures came after the last answer from {seats}."),
    "later": N_("The pictures were taken out before they reached {seats}."),
}


PicturesRequested = ByPerson.declare(
    "picture.requested", N_("{name} agreed to send the pictures inside the documents.")
)
UncheckedPicturesAllowed = ByPerson.declare(
    "picture.unchecked_allowed", N_("{name} sent pictures that were not checked for secrets.")
)


class PicturesDiffered(Notice, kind="picture.differed"):
    """Some seats may not have seen what others saw."""

    seats: dict[PictureAccess, tuple[str, ...]]
    name: TextOrNotice = ""  # The source whose pictures are meant. Empty if it holds for all of them.

    def __str__(self) -> str:
        present = (access for access in _ACCESS_SENTENCES if access in self.seats)
        text = " ".join(
            _(_ACCESS_SENTENCES[access]).format(seats=labels(self.seats[access])) for access in present
        )
        return labelled(str(self.name), text) if self.name else text


# Why a document behind a sign-in was not read, and what is missing from one that was.

Service = Literal["GitHub", "Confluence", "Notion", "Google"]

Setting = Literal["connector", "channels", "allow", "token_env"]
_SETTINGS: dict[Setting, str] = {
    "connector": N_(
        'To read what needs a {service} sign-in, an admin adds [[sources.connectors]] with kind = "{kind}" '
        "to the config. Or export it and upload the file."
    ),
    "channels": N_(
        "The {service} connector is not for this channel. An admin can add the channel's id to channels "
        "under [[sources.connectors]]. Or export it and upload the file."
    ),
    "allow": N_(
        "The {service} connector may not read it. An admin can add its repository or space to allow "
        "under [[sources.connectors]]. Or export it and upload the file."
    ),
    "token_env": N_(
        "The {service} connector has no usable token. An admin can put one in {variable}, which token_env "
        "names under [[sources.connectors]]."
    ),
}

Problem = Literal[
    "token",
    "not_signed_in",
    "scope",
    "bad_request",
    "forbidden",
    "not_found",
    "export_too_large",
    "not_a_document",
    "large_file_storage",
    "invalid_answer",
    "kind_of_link",
    "share_link",
    "linked_database",
]
_PROBLEMS: dict[Problem, str] = {
    "token": N_("{service} did not accept the connector's token, which may have expired."),
    "not_signed_in": N_(
        "{service} did not recognise the connector's token. It may be wrong or expired, and a token with scopes "
        "needs the api_base that docs/sources.md gives."
    ),
    "scope": N_("The connector's token lacks a scope that {service} requires. See docs/sources.md."),
    "bad_request": N_("{service} could not answer the request."),
    "forbidden": N_("{service} refused the bot access to it."),
    "not_found": N_("{service} has no such document, or it is not shared with the bot's account."),
    "export_too_large": N_("It is too large for {service} to export, so download it and upload the file."),
    "not_a_document": N_("In {service} it is not a document with text, so link to the files that matter."),
    "large_file_storage": N_("It is kept in Git LFS, so download it from {service} and upload the file."),
    "invalid_answer": N_("{service} gave an answer that the bot does not understand."),
    "kind_of_link": N_(
        "This page is missing or not public. A connector can sign in to {service} only for a repository, folder, "
        "file, commit, comparison, issue or pull request."
    ),
    "share_link": N_(
        "This {service} link does not say which page it is. Open the page, and copy its full address."
    ),
    "linked_database": N_(
        "In {service} it only shows another database, so share the original with the bot, and link to that."
    ),
}


class NeedsSetting(Notice, kind="connector.needs_setting"):
    """Names the setting that would let the bot read a link."""

    service: Service
    setting: Setting
    variable: str = ""
    cause: AnyNotice | None = None  # Why reading it without a token failed, unless that was the sign-in.

    def __str__(self) -> str:
        hint = _(_SETTINGS[self.setting]).format(
            service=self.service, kind=self.service.lower(), variable=self.variable
        )
        return f"{self.cause} {hint}" if self.cause else hint


class ServiceRefused(Notice, kind="connector.refused"):
    service: Service
    problem: Problem
    detail: str = ""  # The service's own words.

    def __str__(self) -> str:
        cause = _(_PROBLEMS[self.problem]).format(service=self.service)
        return (
            _("{cause} It said: {detail}").format(cause=cause, detail=self.detail) if self.detail else cause
        )


class ShareWithBot(Notice, kind="connector.share_with_bot"):
    account: str
    template = N_("Google has no such document, or it is not shared with {account}.")


class ServiceRateLimited(Notice, kind="connector.rate_limited"):
    service: Service
    minutes: int

    def __str__(self) -> str:
        return ngettext(
            "The bot has reached {service}'s rate limit, so add the link again in {minutes} minute.",
            "The bot has reached {service}'s rate limit, so add the link again in {minutes} minutes.",
            self.minutes,
        ).format(service=self.service, minutes=self.minutes)


_CUT_LISTS = {
    "comments": Plural("only {count:,} comment was read", "only {count:,} comments were read"),
    "commits": Plural("only {count:,} commit was read", "only {count:,} commits were read"),
    "files": Plural("only its first {count:,} file was read", "only its first {count:,} files were read"),
    "rows": Plural("only its first {count:,} row was read", "only its first {count:,} rows were read"),
}


class ListCut(NoteToConfirm, kind="connector.list_cut"):
    """The service has a longer list than the bot could read."""

    of: Literal["comments", "rows", "commits", "files"]
    count: int

    def __str__(self) -> str:
        return _CUT_LISTS[self.of].translate(self.count).format(count=self.count)


class DiffsMissing(SourceNote, kind="connector.diffs_missing"):
    count: int
    template = Plural(
        "GitHub gave no diff for {count:,} changed file", "GitHub gave no diff for {count:,} changed files"
    )


class PullRequestInPart(SourceNote, kind="connector.pull_request_in_part"):
    is_gap = False  # It holds for every pull request, so no synthesis opens with it.
    template = N_("commits, checks, and which comments are resolved or hidden are not read")


Gap = Literal[
    "comments",
    "inline_comments",
    "view",
    "database_pages",
    "viewers_export",
    "folder",
    "readme",
    "plain_text",
]
_GAPS: dict[Gap, str] = {
    "comments": N_("its comments could not be read"),
    "inline_comments": N_("comments inside the text are not read"),
    "view": N_("all rows and columns are read, whatever the view filters or hides"),
    "database_pages": N_("the pages behind its rows are not read"),
    "folder": N_("only the names of its files and any README are read"),
    "readme": N_("its README could not be read"),
    "plain_text": N_(
        "it is so large that it was read as plain text, which does not show what is struck out or hidden"
    ),
    "viewers_export": N_(
        "Google gives a viewer no comments or suggestions, so the document's may be missing"
    ),
}


class ReadDifferently(SourceNote, kind="connector.read_differently"):
    """A way in which what an API gives differs from what a person sees."""

    gap: Gap

    def __str__(self) -> str:
        return _(_GAPS[self.gap])


# Why a thread or a file in Slack was not read, and what is missing from one that was.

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
    template = N_("Slack would not give it ({code}).")


class SlackTooSlow(Notice, kind="slack_source.too_slow"):
    seconds: float
    template = N_("Slack did not give it within {seconds:g} seconds.")


class ScopeMissing(Notice, kind="slack_source.scope_missing"):
    scope: str
    template = N_("The Slack app lacks the scope {scope}, which an admin can add.")


class TooManyMessages(NoteToConfirm, kind="slack_source.too_many_messages"):
    first: int
    newest: int
    template = N_("only its first {first:,} and newest {newest:,} messages were read")


class MiddleLeftOut(NoteToConfirm, kind="slack_source.middle_left_out"):
    """A thread that was cut, which keeps its start and its newest messages."""

    count: int
    template = Plural(
        "{count:,} message between its start and its newest ones left out",
        "{count:,} messages between its start and its newest ones left out",
    )


class LongMessagesCut(NoteToConfirm, kind="slack_source.messages_cut"):
    count: int
    template = Plural("{count} long message cut short", "{count} long messages cut short")


class BlocksNotRead(SourceNote, kind="slack_source.blocks_not_read"):
    count: int
    template = Plural("{count} part could not be read as text", "{count} parts could not be read as text")
