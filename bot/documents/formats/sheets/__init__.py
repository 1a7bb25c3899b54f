"""Spreadsheets: Excel's .xlsx and .xls, and OpenDocument.

`xlsx`, `xls` and `ods` each load their format into a `Workbook`, which writes what a person sees of it.
"""

from bot.documents.file import File
from bot.documents.model import Extract
from bot.documents.registry import FileReader
from bot.documents.tables import garbage_collection_paused

# A sheet's XML is five to twenty times the size of its text. It is streamed, so it never lies in memory whole.
MAX_UNPACKED_BYTES = 150 * 1024 * 1024

_XLS_STREAMS = [f"{name}\0".encode("utf-16-le") for name in ("Workbook", "Book")]
# A document or a presentation may have a workbook inside it.
_OTHER_STREAMS = [f"{name}\0".encode("utf-16-le") for name in ("WordDocument", "PowerPoint Document")]


def _is_xls(file: File) -> bool:
    return (
        file.is_ole
        and any(name in file.data for name in _XLS_STREAMS)
        and not any(name in file.data for name in _OTHER_STREAMS)
    )


def _takes(file: File) -> bool:
    return "xl/workbook.xml" in file.members or file.opendocument_type == "spreadsheet" or _is_xls(file)


@garbage_collection_paused()
def _read(file: File) -> Extract:
    if file.is_ole:
        from bot.documents.formats.sheets.xls import load_xls

        return load_xls(file.data).extract()
    if file.opendocument_type:
        from bot.documents.formats.sheets.ods import load_ods

        return load_ods(file.archive(MAX_UNPACKED_BYTES)).extract()
    from bot.documents.formats.sheets.xlsx import load_xlsx

    return load_xlsx(file.archive(MAX_UNPACKED_BYTES)).extract()


READER = FileReader(_takes, _read)
