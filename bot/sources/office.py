"""Zip files: Word and Excel are read, and the rest are told apart to give the right advice."""

import io
from zipfile import ZipFile

from bot.sources.reading import MAX_BYTES, TOO_LARGE, Extract, Unreadable


def read_office(data: bytes) -> Extract:
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            return _read(archive, data)
    except (Unreadable, MemoryError):
        raise
    except Exception:  # zipfile, the XML parser and openpyxl each fail in many ways of their own.
        raise Unreadable("It is a damaged Office or zip file, so save it again and upload that.") from None


def _read(archive: ZipFile, data: bytes) -> Extract:
    names = archive.namelist()
    # Word for the web calls its main part document2.xml.
    if body := next((name for name in names if name.startswith("word/document")), None):
        from bot.sources.word import read_word

        _check_size(archive)
        return read_word(archive, body)
    if "xl/workbook.xml" in names:
        from bot.sources.excel import read_excel

        _check_size(archive)
        return read_excel(data, names)
    if "ppt/presentation.xml" in names:
        raise Unreadable("It is a slide deck, so export it as PDF and upload that.")
    if {"mimetype", "xl/workbook.bin", "Index/Document.iwa"} & set(names):
        raise Unreadable("Its format cannot be read, so save it as .docx, .xlsx or PDF and upload that.")
    raise Unreadable("It is an archive, so unpack it and upload the files that matter.")


def _check_size(archive: ZipFile) -> None:
    """zipfile returns no more than a member declares, so the declared sizes can be trusted."""
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
