"""What was left out of a document or guessed, and why one cannot be read. Each is shown after its name."""

from collections.abc import Iterable
from typing import ClassVar, Literal

from bot.core.formatting import in_quotes
from bot.core.i18n import N_, Plural, _, ngettext
from bot.core.notice import AnyNotice, Notice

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

    A note only informs, unless it is a `NoteToConfirm`. One that leaves nothing missing sets `is_gap` to False,
    so that the synthesis and the channel message do not warn of it.
    """

    needs_confirmation: ClassVar[bool] = False
    is_gap: ClassVar[bool] = True


class NoteToConfirm(SourceNote):
    """The base of the notes that make the roundtable wait until the asker has confirmed the sources."""

    needs_confirmation = True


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


class LeftOut(NoteToConfirm, NotSent, kind="source.left_out"):
    """Like `NotSent`, for the parts whose absence the asker must confirm."""


Paywalled = NoteToConfirm.declare(
    "source.paywalled", N_("the page says that it is for subscribers, so this may be only its start")
)
HiddenText = SourceNote.declare("source.hidden_text", N_("hidden text left out"))
MostlyLeftOut = NoteToConfirm.declare("source.mostly_left_out", N_("most of it is left out"))
# Tracked changes need confirmation in a Word document, and only inform in RTF or OpenDocument.
TrackedChanges = NoteToConfirm.declare("source.tracked_changes", N_("tracked changes read as accepted"))
ChangesAccepted = SourceNote.declare("source.changes_accepted", N_("tracked changes read as accepted"))


class CharsetGuessed(NoteToConfirm, kind="source.charset_guessed"):
    charset: str
    template = N_("its character set is not stated and was taken to be {charset}")


class CharactersLost(NoteToConfirm, kind="source.characters_lost"):
    count: int
    template = Plural("{count} character could not be read", "{count} characters could not be read")


class PagesWithoutText(NoteToConfirm, kind="source.pages_without_text"):
    count: int
    pages: int
    template = Plural("{count} of {pages} pages holds no text", "{count} of {pages} pages hold no text")


class FormulasWithoutResult(NoteToConfirm, kind="source.formulas_without_result"):
    count: int
    template = Plural(
        "{count} formula with no saved result shown as written",
        "{count} formulas with no saved result shown as written",
    )


Reason = Literal[
    "empty",
    "all_hidden",
    "rows_hidden",
    "binary",
    "image",
    "archive",
    "old_office",
    "other_format",
    "encrypted",
    "encrypted_pdf",
    "damaged",
    "damaged_office",
    "damaged_pdf",
    "scan",
    "only_pictures",
    "memory",
    "invalid_link",
    "not_http",
    "sign_in",
    "forbidden",
    "needs_scripts",
    "connection_broke",
    "arrived_damaged",
]

_REASONS: dict[Reason, str] = {
    "empty": N_("It is empty."),
    "all_hidden": N_("All its text is hidden, so unhide what matters and upload it again."),
    "rows_hidden": N_("All its rows are hidden, so unhide those that matter and upload it again."),
    "binary": N_("It is not text, nor a document or picture in a format that can be read."),
    "image": N_("It is in a picture format that cannot be read, so save it as PNG or JPEG and upload that."),
    "archive": N_("It is an archive, so unpack it and upload the files that matter."),
    "old_office": N_("It is in an old Office format, so save it as .docx, .xlsx or PDF and upload that."),
    "other_format": N_("Its format cannot be read, so save it as .docx, .xlsx or PDF and upload that."),
    "encrypted": N_("It is encrypted, so save a copy without the password and upload that."),
    "encrypted_pdf": N_("It is an encrypted PDF, so save a copy without the password and upload that."),
    "damaged": N_("It is too complex or too damaged to read."),
    "damaged_office": N_("It is a damaged Office or zip file, so save it again and upload that."),
    "damaged_pdf": N_("It is a damaged PDF, so export it again and upload that."),
    "scan": N_("It is a PDF in which no text could be found, so upload its pages as pictures."),
    "only_pictures": N_("It is a Word document with pictures but no text."),
    "memory": N_("It takes too much memory to read, so upload only the part that matters."),
    "invalid_link": N_("It is not a valid link."),
    "not_http": N_("Only http and https links can be read."),
    "sign_in": N_("It is behind a sign-in, so export it and upload the file instead."),
    "forbidden": N_("It needs a sign-in or turns bots away, so export it and upload the file instead."),
    "needs_scripts": N_(
        "It shows its text only in a browser with JavaScript, so save it as PDF and upload that."
    ),
    "connection_broke": N_("The connection broke before all of it had arrived."),
    "arrived_damaged": N_("It arrived damaged."),
}


class CannotRead(Notice, kind="unreadable.reason"):
    """A cause that needs no values to explain it."""

    reason: Reason

    def __str__(self) -> str:
        return _(_REASONS[self.reason])


class TooLarge(Notice, kind="unreadable.too_large"):
    megabytes: int
    template = N_("It holds more than {megabytes} MB, so upload only the part that matters.")


class NoProcess(Notice, kind="unreadable.no_process"):
    error: str
    template = N_("The bot could not start a process to read it ({error}).")


OnlyPictures = Notice.declare(
    "unreadable.only_pictures", N_("It holds pictures but no text, so export it as PDF and upload that.")
)


class OnlyPartsLeftOut(Notice, kind="unreadable.only_parts_left_out"):
    note: AnyNotice
    template = N_("It has no text that can be read ({note}).")


class InAttachment(SourceNote, kind="source.in_attachment"):
    """A note on a file that is attached to an email."""

    name: str
    note: AnyNotice
    template = N_("in the attached file {name}: {note}")


class AttachmentUnread(SourceNote, kind="source.attachment_unread"):
    name: str
    cause: AnyNotice
    template = N_("the attached file {name} left out ({cause})")


class InEmailBody(SourceNote, kind="source.in_email_body"):
    note: AnyNotice
    template = N_("in the message: {note}")


class EmbedsNotRead(SourceNote, kind="connector.embeds_not_read"):
    """Macros, embedded pages and the like, whose content is stored elsewhere."""

    count: int
    template = Plural("{count} embedded item not read", "{count} embedded items not read")


INSTALL_TESSERACT = "apt-get install tesseract-ocr, or brew install tesseract"


class PagesRecognised(SourceNote, kind="picture.pages_recognised"):
    count: int
    pages: int
    template = Plural(
        "the text of {count} of {pages} pages was recognised from a scan and may hold errors",
        "the text of {count} of {pages} pages was recognised from scans and may hold errors",
    )


class PoorlyRecognised(NoteToConfirm, kind="picture.poorly_recognised"):
    package: str = ""  # It has Tesseract's data for the question's language, and is not installed.

    def __str__(self) -> str:
        if self.package:
            return _(
                "some of its text could not be recognised, so install {package} where the bot runs "
                "if it is in the question's language"
            ).format(package=self.package)
        return _(
            "some of its text could not be recognised; if it is in another language, install Tesseract's data "
            "for that, such as tesseract-ocr-deu, and add it to ROUNDTABLE_OCR_LANGUAGES"
        )


class TextRecognised(SourceNote, kind="picture.text_recognised"):
    is_gap = False  # The picture itself is sent. `PicturesDiffered` names the seats that got only its text.
    template = N_("its text was recognised by machine and may hold errors")


class NoTextRecognised(SourceNote, kind="picture.no_text"):
    is_gap = False
    template = N_("no text was recognised in it")


class FirstFrameOnly(SourceNote, kind="picture.first_frame"):
    frames: int
    template = N_("only the first of its {frames} frames was read")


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
    template = N_(
        "It has {count} scanned pages and the limit is {limit}, "
        "so upload only the pages that matter, or run OCR on it first."
    )


class TooManyPixels(Notice, kind="picture.too_many_pixels"):
    megapixels: int
    template = N_("It has more than {megapixels} megapixels, so crop it or scale it down.")


class TooManyPictures(Notice, kind="picture.too_many"):
    limit: int
    template = N_(
        "A roundtable takes at most {limit} pictures, so upload only the ones that matter, as files."
    )


DamagedPicture = Notice.declare(
    "picture.damaged", N_("It is a damaged picture, so save it again as PNG or JPEG and upload that.")
)
NoPicturesInside = Notice.declare(
    "picture.none_inside", N_("None of its pictures could be taken out, so upload screenshots of them.")
)


Doubt = Literal["decimal mark", "mixed marks", "mixed units", "mixed values", "date order"]

_DOUBTS: dict[Doubt, str] = {
    "decimal mark": N_("no statistics for {columns}, where a mark may stand for decimals or for thousands"),
    "mixed marks": N_("no statistics for {columns}, where decimal points and decimal commas are mixed"),
    "mixed units": N_("no statistics for {columns}, where units or currencies are mixed"),
    "mixed values": N_("no statistics for {columns}, where numbers and words are mixed"),
    "date order": N_("no date range for {columns}, where day and month could be either way round"),
}


class HiddenCells(SourceNote, kind="sheet.hidden"):
    """Hidden rows, columns or single cells. Only those that hold something are counted."""

    part: Literal["row", "column", "cell"]
    count: int

    def __str__(self) -> str:
        n = self.count
        return {
            "row": ngettext("{count} hidden row left out", "{count} hidden rows left out", n),
            "column": ngettext("{count} hidden column left out", "{count} hidden columns left out", n),
            "cell": ngettext("{count} invisible cell left out", "{count} invisible cells left out", n),
        }[self.part].format(count=n)


class PlaceholderResults(SourceNote, kind="sheet.placeholder_results"):
    count: int
    template = Plural(
        "{count} formula was never calculated, so its placeholder result is left out",
        "{count} formulas were never calculated, so their placeholder results are left out",
    )


class ControlsLeftOut(SourceNote, kind="sheet.controls_left_out"):
    count: int
    template = Plural(
        "{count} form control or text box left out", "{count} form controls or text boxes left out"
    )


ConditionalFormatsIgnored = SourceNote.declare(
    "sheet.conditional_formats",
    N_("icons, sparklines and other formatting that follows a rule are not shown"),
)


class TableSampled(NoteToConfirm, kind="table.sampled"):
    sheet: str = ""
    rows: int
    sent: int

    def __str__(self) -> str:
        if self.sheet:
            wording = _(
                "sheet “{sheet}” is too large to send, so the seats get its header, statistics for its columns, "
                "and {sent:,} of its {rows:,} rows, drawn evenly"
            )
        else:
            wording = _(
                "the table is too large to send, so the seats get its header, statistics for its columns, "
                "and {sent:,} of its {rows:,} rows, drawn evenly"
            )
        return wording.format(sheet=self.sheet, sent=self.sent, rows=self.rows)


class StatisticAmbiguous(SourceNote, kind="table.statistic_ambiguous"):
    columns: tuple[str, ...]
    doubt: Doubt

    def __str__(self) -> str:
        return _(_DOUBTS[self.doubt]).format(columns=", ".join(in_quotes(name) for name in self.columns))


class RowsMisaligned(SourceNote, kind="table.rows_misaligned"):
    count: int
    template = Plural(
        "{count:,} row has more fields than the header, and is left out of the statistics",
        "{count:,} rows have more fields than the header, and are left out of the statistics",
    )


class TableMisaligned(SourceNote, kind="table.misaligned"):
    """So many rows have a separator inside a value that no column can be trusted."""

    template = N_("no statistics after all, because many rows have more fields than the header")


class StatisticsWithoutRoom(SourceNote, kind="table.statistics_without_room"):
    count: int
    template = Plural(
        "no room for the statistics of {count} column", "no room for the statistics of {count} columns"
    )


class SheetCut(NoteToConfirm, kind="table.sheet_cut"):
    sheet: str
    template = N_("sheet “{sheet}” is cut short for lack of room")
