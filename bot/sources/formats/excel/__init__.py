"""Excel workbooks."""

from bot.sources.file import File
from bot.sources.reading import Extract
from bot.sources.registry import FileReader


def _read(file: File) -> Extract:
    from bot.sources.formats.excel.workbook import read_excel

    return read_excel(file.data, file.archive().namelist())


READER = FileReader(lambda file: "xl/workbook.xml" in file.members, _read)
