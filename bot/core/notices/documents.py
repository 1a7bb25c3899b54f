"""Notes on slides, emails and other documents, and the causes for which one cannot be read."""

from bot.core.i18n import _
from bot.core.notices import AnyNotice, Notice
from bot.core.notices.sources import SourceNote, TrackedChanges


class OnlyPictures(Notice, kind="unreadable.only_pictures"):
    def __str__(self) -> str:
        return _("It holds pictures but no text, so export it as PDF and upload that.")


class InAttachment(SourceNote, kind="source.in_attachment"):
    """A note on a file that is attached to an email."""

    name: str
    note: AnyNotice

    def __str__(self) -> str:
        return _("in the attached file {name}: {note}").format(name=self.name, note=self.note)


class AttachmentUnread(SourceNote, kind="source.attachment_unread"):
    name: str
    cause: AnyNotice

    def __str__(self) -> str:
        return _("the attached file {name} left out ({cause})").format(name=self.name, cause=self.cause)


class InEmailBody(SourceNote, kind="source.in_email_body"):
    note: AnyNotice

    def __str__(self) -> str:
        return _("in the message: {note}").format(note=self.note)


class ChangesAccepted(TrackedChanges, kind="source.changes_accepted"):
    """Tracked changes in RTF or OpenDocument, which only inform."""

    needs_confirmation = False
