"""Notices about the git archive."""

from typing import Literal

from bot.core.i18n import N_, _
from bot.core.notice import Notice, TextOrNotice

Obstacle = Literal[
    "no_folder", "no_work_tree", "read_only", "no_git", "no_reason", "not_writable", "no_answer"
]
# Translators: Why the git archive could not be updated.
_OBSTACLES: dict[Obstacle, str] = {
    "no_folder": N_("the folder does not exist"),
    "no_work_tree": N_("the repository has no work tree"),
    "read_only": N_("the repository is read-only"),
    "no_git": N_("git is not installed"),
    "no_reason": N_("git gave no reason"),
    "not_writable": N_("the files cannot be written"),
    "no_answer": N_("Slack did not say whether this channel is public"),
}


class CannotArchive(Notice, kind="archive.obstacle"):
    obstacle: Obstacle

    def __str__(self) -> str:
        return _(_OBSTACLES[self.obstacle])


class GitTooSlow(Notice, kind="archive.git_too_slow"):
    seconds: int
    # Translators: Why the git archive could not be updated.
    template = N_("git did not finish within {seconds} s")


class ArchiveFailed(Notice, kind="archive.failed"):
    # One of the causes above, or git's or the operating system's words. Empty if the fault is Roundtable's.
    cause: TextOrNotice
    retries: bool  # False in the terminal, where nothing is left running to try again.

    def __str__(self) -> str:
        if self.retries:
            sentence = _(
                "The git archive could not be updated: {cause}. Nothing is lost. Roundtable will keep trying."
            )
        else:
            sentence = _(
                "The git archive could not be updated: {cause}. Nothing is lost. Resume this roundtable to try again."
            )
        return sentence.format(
            cause=self.cause or _("Roundtable hit an error of its own; its log says where")
        )


ArchiveCaughtUp = Notice.declare("archive.caught_up", N_("The git archive has caught up."))


class Archived(Notice, kind="archive.committed"):
    template = N_("The record is now in the team's git archive, which keeps it even if you delete it here.")


class NotArchived(Notice, kind="archive.skipped"):
    private: Literal["channel", "source"]

    def __str__(self) -> str:
        if self.private == "channel":
            return _(
                "Nothing more of this roundtable goes to the git archive, because this channel is private."
            )
        return _(
            "Nothing more of this roundtable goes to the git archive, because it has a source that not everyone "
            "can see."
        )
