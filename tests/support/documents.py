"""Builders of sample PDF, Word and Excel files."""

import io
import zipfile

import docx
import openpyxl
from docx.oxml import parse_xml
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, NumberObject, StreamObject

SCAN = None  # In place of a page's text: a page that is only a picture.
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108000000003a7e9b55"
    "0000000a49444154789c636000000002000148afa4710000000049454e44ae426082"
)
WORD_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def pdf(*pages, password=None, stamp="", attachment=None):
    """A page for each text. `stamp` is printed on scans."""
    writer = PdfWriter()
    font = _entries(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
    for text in pages:
        page = writer.add_blank_page(612, 792)
        resources = page[NameObject("/Resources")] = _entries(Font=_entries(F1=font))
        drawing = _printed(stamp if text is SCAN else text)
        if text is SCAN:
            resources.update(_entries(XObject=_entries(Scan=writer._add_object(_grey_pixel()))))
            drawing += b" q 612 0 0 792 0 0 cm /Scan Do Q"
        page[NameObject("/Contents")] = writer._add_object(_stream(drawing).flate_encode())
    if attachment:
        writer.add_attachment("attached", attachment)
    if password is not None:
        writer.encrypt(password, owner_password="owner", algorithm="AES-128")
    return _saved(writer.write)


def report(pages):
    """A PDF whose pages are as full as a real report's."""
    line = "the queue drained within the hour, and no order was lost or sent twice."
    return pdf(*("\n".join(f"Finding {page}.{n}: {line}" for n in range(45)) for page in range(1, pages + 1)))


def word(*blocks, parts=None):
    """Each block is a paragraph, a (style, text) pair, a table as a list of rows, a PNG, or raw XML."""
    document = docx.Document()
    for block in blocks:
        match block:
            case bytes():
                document.add_picture(io.BytesIO(block))
            case str() if block.startswith("<w:"):
                body = parse_xml(f"<w:body {WORD_NAMESPACES}>{block}</w:body>")
                for element in list(body):
                    document.element.body.sectPr.addprevious(element)
            case str():
                document.add_paragraph(block)
            case tuple((style, text)):
                document.add_paragraph(text, style)
            case list():
                table = document.add_table(0, len(block[0]))
                for row in block:
                    for cell, text in zip(table.add_row().cells, row, strict=True):
                        cell.text = text
    extra = {f"word/{n}.xml": f"<w:{n} {WORD_NAMESPACES}>{xml}</w:{n}>" for n, xml in (parts or {}).items()}
    return archive(members(_saved(document.save)) | extra)


def excel(sheets, hidden=()):
    """Rows by sheet name. A cell is a value or a (value, number format) pair."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row, cells in enumerate(rows, 1):
            for column, given in enumerate(cells, 1):
                value, number_format = given if isinstance(given, tuple) else (given, None)
                cell = sheet.cell(row, column, value)
                if number_format:
                    cell.number_format = number_format
    return _saved(book.save)


def archive(contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, data in contents.items():
            zipped.writestr(name, data)
    return buffer.getvalue()


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def _printed(text):
    lines = (f"<{line.encode('cp1252').hex()}> Tj T*" for line in text.splitlines())
    return f"BT /F1 10 Tf 14 TL 50 740 Td {' '.join(lines)} ET".encode()


def _grey_pixel():
    image = _stream(b"\x80")
    image.update(_entries(Subtype="/Image", Width=1, Height=1, ColorSpace="/DeviceGray", BitsPerComponent=8))
    return image


def _stream(data):
    stream = StreamObject()
    stream.set_data(data)
    return stream


def _entries(**entries):
    wrappers = {str: NameObject, int: NumberObject}
    return DictionaryObject(
        {NameObject(f"/{key}"): wrappers.get(type(v), lambda v: v)(v) for key, v in entries.items()}
    )


def _saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()
