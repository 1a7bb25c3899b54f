"""Why a source was not taken into a roundtable."""

from bot.core.i18n import _, ngettext
from bot.core.notices import Notice


class LinksInCode(Notice, kind="source.links_in_code"):
    """Addresses in the question or the context that were not read, because they stand in code."""

    count: int

    def __str__(self) -> str:
        return ngettext(
            "{count} link was not read, because it stands inside backticks.",
            "{count} links were not read, because they stand inside backticks.",
            self.count,
        ).format(count=self.count)


class NoRoomLeft(Notice, kind="source.no_room"):
    def __str__(self) -> str:
        return _("no room is left in the smallest seat")


class ErasedUnchecked(Notice, kind="source.erased_unchecked"):
    """Everyone in the channel sees this, so it does not say that the check was for a credential."""

    def __str__(self) -> str:
        return _("erased, because the asker did not answer a question about it")


class CannotOpen(Notice, kind="source.cannot_open"):
    error: str

    def __str__(self) -> str:
        return _("It cannot be opened: {error}.").format(error=self.error)


class ThreadInTerminal(Notice, kind="source.thread_in_terminal"):
    def __str__(self) -> str:
        return _(
            "The terminal cannot tell who may see a Slack thread, so save its text and give it with --file."
        )
