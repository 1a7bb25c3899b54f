"""Notices about the git archive."""

from bot.core.i18n import _
from bot.core.notices import Notice


class ArchiveFailed(Notice, kind="archive.failed"):
    cause: str  # Git's or the operating system's own words. Empty if the fault is Roundtable's.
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


class ArchiveCaughtUp(Notice, kind="archive.caught_up"):
    def __str__(self) -> str:
        return _("The git archive has caught up.")
