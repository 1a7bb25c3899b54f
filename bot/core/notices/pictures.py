"""What happened when pictures and scanned pages were read."""

from typing import Literal

from bot.core.formatting import labels
from bot.core.i18n import N_, _, ngettext
from bot.core.notices import Notice
from bot.core.notices.sources import SourceNote
from bot.core.notices.steering import ByPerson

INSTALL_TESSERACT = "apt-get install tesseract-ocr, or brew install tesseract"

# How the pictures reached a seat. A guest is "offered" them, and a paste seat has them "linked".
PictureAccess = Literal["seen", "text", "offered", "linked", "earlier"]
_ACCESS_SENTENCES: dict[PictureAccess, str] = {
    "seen": N_("The pictures were seen by {seats}."),
    "text": N_("Only the pictures' recognised text reached {seats}."),
    "offered": N_("The pictures were sent to {seats}, but nobody can check that a guest looked."),
    "linked": N_("Whoever pasted for {seats} had links to the pictures, and may not have attached them."),
    "earlier": N_("The pictures came after the last answer from {seats}."),
}


class PagesRecognised(SourceNote, kind="picture.pages_recognised"):
    count: int
    pages: int

    def __str__(self) -> str:
        return ngettext(
            "the text of {count} of {pages} pages was recognised from a scan and may hold errors",
            "the text of {count} of {pages} pages was recognised from scans and may hold errors",
            self.count,
        ).format(count=self.count, pages=self.pages)


class TextRecognised(SourceNote, kind="picture.text_recognised"):
    is_gap = False  # The picture itself is sent. `PicturesDiffered` names the seats that got only its text.

    def __str__(self) -> str:
        return _("its text was recognised by machine and may hold errors")


class NoTextRecognised(SourceNote, kind="picture.no_text"):
    is_gap = False

    def __str__(self) -> str:
        return _("no text was recognised in it")


class FirstFrameOnly(SourceNote, kind="picture.first_frame"):
    frames: int

    def __str__(self) -> str:
        return _("only the first of its {frames} frames was read").format(frames=self.frames)


class NotCheckedForSecrets(SourceNote, kind="picture.unchecked"):
    """No text could be recognised in a picture. The credential check holds a source with this note."""

    is_gap = False

    installed: bool  # Whether Tesseract is installed, and so must have failed.

    def __str__(self) -> str:
        if self.installed:
            return _("not checked for secrets, because Tesseract failed (roundtable doctor says why)")
        return _("not checked for secrets, because Tesseract is not installed ({commands})").format(
            commands=INSTALL_TESSERACT
        )


class CannotRecognise(Notice, kind="picture.cannot_recognise"):
    """Why scanned pages were not read."""

    installed: bool

    def __str__(self) -> str:
        if self.installed:
            return _("Tesseract failed to read the scanned pages, and roundtable doctor says why.")
        return _("Scanned pages need Tesseract, so install it where the bot runs ({commands}).").format(
            commands=INSTALL_TESSERACT
        )


class TooManyScannedPages(Notice, kind="picture.too_many_scans"):
    count: int
    limit: int

    def __str__(self) -> str:
        return _(
            "It has {count} scanned pages and the limit is {limit}, "
            "so upload only the pages that matter, or run OCR on it first."
        ).format(count=self.count, limit=self.limit)


class TooManyPixels(Notice, kind="picture.too_many_pixels"):
    megapixels: int

    def __str__(self) -> str:
        return _("It has more than {megapixels} megapixels, so crop it or scale it down.").format(
            megapixels=self.megapixels
        )


class TooManyPictures(Notice, kind="picture.too_many"):
    limit: int

    def __str__(self) -> str:
        return _(
            "A roundtable takes at most {limit} pictures, so upload only the ones that matter, as files."
        ).format(limit=self.limit)


class DamagedPicture(Notice, kind="picture.damaged"):
    def __str__(self) -> str:
        return _("It is a damaged picture, so save it again as PNG or JPEG and upload that.")


class NoPicturesInside(Notice, kind="picture.none_inside"):
    def __str__(self) -> str:
        return _("None of its pictures could be taken out, so upload screenshots of them.")


class PicturesRequested(ByPerson, kind="picture.requested"):
    def __str__(self) -> str:
        return _("{name} agreed to send the pictures inside the documents.").format(name=self.name)


class UncheckedPicturesAllowed(ByPerson, kind="picture.unchecked_allowed"):
    def __str__(self) -> str:
        return _("{name} sent pictures that were not checked for secrets.").format(name=self.name)


class PicturesDiffered(Notice, kind="picture.differed"):
    """Some seats may not have seen what others saw."""

    seats: dict[PictureAccess, tuple[str, ...]]

    def __str__(self) -> str:
        present = (access for access in _ACCESS_SENTENCES if access in self.seats)
        return " ".join(
            _(_ACCESS_SENTENCES[access]).format(seats=labels(self.seats[access])) for access in present
        )
