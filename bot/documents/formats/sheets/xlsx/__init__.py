"""Excel's .xlsx format.

The sheets are streamed through lxml. python-calamine reports no formats, fonts, errors or hidden rows, and
openpyxl is several times too slow for a large sheet.
"""

from zipfile import ZipFile

from bot.documents.formats.sheets.workbook import Workbook
from bot.documents.formats.sheets.xlsx.attachments import read_attachments
from bot.documents.formats.sheets.xlsx.styles import Styles, shared_strings
from bot.documents.formats.sheets.xlsx.worksheet import WorksheetLoader
from bot.documents.office.package import XmlPart, attribute, is_on


def load_xlsx(archive: ZipFile) -> Workbook:
    main = XmlPart(archive, "xl/workbook.xml")
    book = Workbook()
    styles = Styles(main, date_1904=is_on(attribute(main.root, "workbookPr", "date1904")))
    strings = [text for part in main.related("sharedStrings") for text in shared_strings(part)]
    # A script cannot calculate. It saves 0 for each formula, and asks Excel to calculate on opening.
    is_uncalculated = is_on(attribute(main.root, "calcPr", "fullCalcOnLoad")) or (
        attribute(main.root, "calcPr", "calcOnSave") in ("0", "false") and not main.related("calcChain")
    )
    people = {
        person.get("id", ""): person.get("displayName", "")
        for part in main.related("person")
        for person in part.root
    }
    for entry in main.root.iterfind("sheets/sheet"):
        if entry.get("state", "visible") != "visible":
            book.omissions.parts["hidden sheet"] += 1
        elif (part := main.follow(entry.get("r:id"))).name:
            sheet = WorksheetLoader(book, entry.get("name", ""), styles, strings, is_uncalculated).load(part)
            read_attachments(part, sheet, book, people)
            book.sheets.append(sheet)
    # A picture that is placed in a cell is kept apart from the drawings.
    book.omissions.parts["picture"] += len(XmlPart(archive, "xl/richData/richValueRel.xml").root)
    return book
