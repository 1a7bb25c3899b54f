"""Why a document behind a sign-in was not read, and what is missing from one that was."""

from typing import Literal

from bot.core.i18n import N_, _, ngettext
from bot.core.notices import AnyNotice, Notice
from bot.documents.notices import SourceNote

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
    "forbidden",
    "not_found",
    "export_too_large",
    "not_a_document",
    "large_file_storage",
    "invalid_answer",
]
_PROBLEMS: dict[Problem, str] = {
    "token": N_("{service} did not accept the connector's token, which may have expired."),
    "forbidden": N_("{service} refused the bot access to it."),
    "not_found": N_("{service} has no such document, or it is not shared with the bot's account."),
    "export_too_large": N_("It is too large for {service} to export, so download it and upload the file."),
    "not_a_document": N_("In {service} it is not a document with text, so link to the files that matter."),
    "large_file_storage": N_("It is kept in Git LFS, so download it from {service} and upload the file."),
    "invalid_answer": N_("{service} gave an answer that the bot does not understand."),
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

    def __str__(self) -> str:
        return _("Google has no such document, or it is not shared with {account}.").format(
            account=self.account
        )


class ServiceRateLimited(Notice, kind="connector.rate_limited"):
    service: Service
    minutes: int

    def __str__(self) -> str:
        return ngettext(
            "The bot has reached {service}'s rate limit, so add the link again in {minutes} minute.",
            "The bot has reached {service}'s rate limit, so add the link again in {minutes} minutes.",
            self.minutes,
        ).format(service=self.service, minutes=self.minutes)


class ListCut(SourceNote, kind="connector.list_cut"):
    """The service has more comments or rows than the bot asks for."""

    needs_confirmation = True

    of: Literal["comments", "rows"]
    count: int

    def __str__(self) -> str:
        wording = {
            "comments": ngettext(
                "only {count:,} comment was read", "only {count:,} comments were read", self.count
            ),
            "rows": ngettext(
                "only its first {count:,} row was read", "only its first {count:,} rows were read", self.count
            ),
        }
        return wording[self.of].format(count=self.count)


class DiffsMissing(SourceNote, kind="connector.diffs_missing"):
    count: int

    def __str__(self) -> str:
        return ngettext(
            "GitHub gave no diff for {count:,} changed file",
            "GitHub gave no diff for {count:,} changed files",
            self.count,
        ).format(count=self.count)


class PullRequestInPart(SourceNote, kind="connector.pull_request_in_part"):
    is_gap = False  # It holds for every pull request, so no synthesis opens with it.

    def __str__(self) -> str:
        return _("commits, checks, and which comments are resolved or hidden are not read")


Gap = Literal["comments", "inline_comments", "view", "database_pages"]
_GAPS: dict[Gap, str] = {
    "comments": N_("its comments could not be read"),
    "inline_comments": N_("comments inside the text are not read"),
    "view": N_("all rows and columns are read, whatever the view filters or hides"),
    "database_pages": N_("the pages behind its rows are not read"),
}


class ReadDifferently(SourceNote, kind="connector.read_differently"):
    """A way in which what an API gives differs from what a person sees."""

    gap: Gap

    def __str__(self) -> str:
        return _(_GAPS[self.gap])
