"""What happened when pictures and scanned pages were read."""

from bot.core.i18n import _, ngettext
from bot.core.notices import Notice
from bot.core.notices.sources import SourceNote

INSTALL_TESSERACT = "apt-get install tesseract-ocr, or brew install tesseract"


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
    def __str__(self) -> str:
        return _("its text was recognised by machine and may hold errors")


class NoTextRecognised(SourceNote, kind="picture.no_text"):
    def __str__(self) -> str:
        return _("no text was recognised in it")


class FirstFrameOnly(SourceNote, kind="picture.first_frame"):
    frames: int

    def __str__(self) -> str:
        return _("only the first of its {frames} frames was read").format(frames=self.frames)


class NotCheckedForSecrets(SourceNote, kind="picture.unchecked"):
    """No text could be recognised in a picture. The credential check holds a source with this note."""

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
