"""Notices about the git archive."""

from typing import Literal

from bot.core.i18n import N_, _, translate_stored
from bot.core.notice import Notice

# Translators: Why the git archive could not be updated.
NO_FOLDER = N_("the folder does not exist")
NO_WORK_TREE = N_("the repository has no work tree")
READ_ONLY = N_("the repository is read-only")
NO_GIT = N_("git is not installed")
GIT_TOO_SLOW = N_("git did not finish within {seconds} s")
NO_REASON = N_("git gave no reason")
NOT_WRITABLE = N_("the files cannot be written")
NO_ANSWER = N_("Slack did not say whether this channel is public")
_OWN_CAUSES = (NO_FOLDER, NO_WORK_TREE, READ_ONLY, NO_GIT, GIT_TOO_SLOW, NO_REASON, NOT_WRITABLE, NO_ANSWER)


class ArchiveFailed(Notice, kind="archive.failed"):
    # One of the causes above, or git's or the operating system's words. Empty if the fault is Roundtable's.
    cause: str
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
        cause = translate_stored(self.cause, _OWN_CAUSES)
        return sentence.format(cause=cause or _("Roundtable hit an error of its own; its log says where"))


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
