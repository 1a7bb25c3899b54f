"""What was left out of a source, or guessed, when it was read. Each note is shown after the source's name."""

from collections.abc import Iterable
from typing import ClassVar, Literal

from bot.core.i18n import _, ngettext
from bot.core.notices import Notice

Part = Literal[
    "picture",
    "chart",
    "diagram",
    "embedded document",
    "attached file",
    "hidden sheet",
    "hidden slide",
    "recording",
]


class SourceNote(Notice):
    """The base of every note on a source that was read.

    A note only informs, unless its class sets `needs_confirmation`. Then the roundtable waits until the asker
    has confirmed the sources. A note that leaves nothing missing sets `is_gap` to False, so that the synthesis
    and the channel message do not warn of it.
    """

    needs_confirmation: ClassVar[bool] = False
    is_gap: ClassVar[bool] = True


def is_gap(note: Notice) -> bool:
    """Whether this note says that the seats lack some part of a source, or got a guess in its place."""
    return not isinstance(note, SourceNote) or note.is_gap


def needs_confirmation(notes: Iterable[Notice]) -> bool:
    """Whether the asker must confirm a source with these notes. Any other notice says why it was not read."""
    return any(not isinstance(note, SourceNote) or note.needs_confirmation for note in notes)


class NotSent(SourceNote, kind="source.not_sent"):
    """Parts of a source that the seats do not get."""

    part: Part
    count: int

    def __str__(self) -> str:
        n = self.count
        wording: dict[Part, str] = {
            "picture": ngettext("{count} picture left out", "{count} pictures left out", n),
            "chart": ngettext("{count} chart left out", "{count} charts left out", n),
            "diagram": ngettext("{count} diagram left out", "{count} diagrams left out", n),
            "embedded document": ngettext(
                "{count} embedded document left out", "{count} embedded documents left out", n
            ),
            "attached file": ngettext("{count} attached file left out", "{count} attached files left out", n),
            "hidden sheet": ngettext("{count} hidden sheet left out", "{count} hidden sheets left out", n),
            "hidden slide": ngettext("{count} hidden slide left out", "{count} hidden slides left out", n),
            "recording": ngettext("{count} recording left out", "{count} recordings left out", n),
        }
        return wording[self.part].format(count=n)


class LeftOut(NotSent, kind="source.left_out"):
    """Like `NotSent`, for the parts whose absence the asker must confirm."""

    needs_confirmation = True


class HiddenText(SourceNote, kind="source.hidden_text"):
    def __str__(self) -> str:
        return _("hidden text left out")


class TrackedChanges(SourceNote, kind="source.tracked_changes"):
    needs_confirmation = True

    def __str__(self) -> str:
        return _("tracked changes read as accepted")


class CharsetGuessed(SourceNote, kind="source.charset_guessed"):
    needs_confirmation = True

    charset: str

    def __str__(self) -> str:
        return _("its character set is not stated and was taken to be {charset}").format(charset=self.charset)


class CharactersLost(SourceNote, kind="source.characters_lost"):
    needs_confirmation = True

    count: int

    def __str__(self) -> str:
        return ngettext(
            "{count} character could not be read", "{count} characters could not be read", self.count
        ).format(count=self.count)


class PagesWithoutText(SourceNote, kind="source.pages_without_text"):
    needs_confirmation = True

    count: int
    pages: int

    def __str__(self) -> str:
        return ngettext(
            "{count} of {pages} pages holds no text", "{count} of {pages} pages hold no text", self.count
        ).format(count=self.count, pages=self.pages)


class FormulasWithoutResult(SourceNote, kind="source.formulas_without_result"):
    needs_confirmation = True

    count: int

    def __str__(self) -> str:
        return ngettext(
            "{count} formula with no saved result shown as written",
            "{count} formulas with no saved result shown as written",
            self.count,
        ).format(count=self.count)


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
