"""Spreadsheets for tests, written in each of the three formats from one description."""

import io
from dataclasses import dataclass, field
from datetime import date
from xml.sax.saxutils import escape, quoteattr

import xlsxwriter
import xlwt

from tests.support.documents import archive


@dataclass(frozen=True)
class Styled:
    """A cell, or one run of a cell that is given as a list of runs."""

    value: object
    format: str = ""
    struck: bool = False
    raised: bool = False
    font: str = ""
    white: bool = False
    link: str = ""


@dataclass
class Tab:
    """A sheet. Rows and columns count from 0, and a merged area is (top, left, bottom, right)."""

    rows: list
    name: str = "Sheet"
    hidden: bool = False
    hidden_rows: tuple = ()
    hidden_columns: tuple = ()
    merged: list = field(default_factory=list)

    def cells(self):
        for row, cells in enumerate(self.rows):
            for column, cell in enumerate(cells):
                if cell is not None:
                    yield row, column, _styled(cell)


def xlsx(*tabs, finish=None):
    """`finish` gets XlsxWriter's workbook and its first sheet, to add what only this format is tested with."""
    buffer = io.BytesIO()
    book = xlsxwriter.Workbook(buffer, {"in_memory": True})
    formats = {}

    def style(cell):
        properties = {
            "num_format": cell.format,
            "font_strikeout": cell.struck,
            "font_script": int(cell.raised),
            "font_name": cell.font,
            "font_color": "white" * cell.white,
        }
        key = tuple(properties.values())
        if key not in formats:
            formats[key] = book.add_format({name: value for name, value in properties.items() if value})
        return formats[key]

    for tab in tabs:
        sheet = book.add_worksheet(tab.name)
        for area in tab.merged:
            sheet.merge_range(*area, None)
        for row, column, cell in tab.cells():
            if isinstance(cell.value, list):
                runs = map(_styled, cell.value)
                sheet.write_rich_string(
                    row, column, *(each for run in runs for each in (style(run), run.value))
                )
            elif cell.link:
                sheet.write_url(row, column, cell.link, style(cell), cell.value)
            else:
                sheet.write(row, column, cell.value, style(cell))
        for row in tab.hidden_rows:
            sheet.set_row(row, options={"hidden": True})
        for column in tab.hidden_columns:
            sheet.set_column(column, column, options={"hidden": True})
        if tab.hidden:
            sheet.hide()
    if finish:
        finish(book, book.worksheets()[0])
    book.close()
    return buffer.getvalue()


def xls(*tabs, finish=None):
    book = xlwt.Workbook(style_compression=2)
    styles = {}

    def style(cell):
        key = (cell.format, cell.struck, cell.raised, cell.font, cell.white)
        if key not in styles:
            made = styles[key] = xlwt.XFStyle()
            made.num_format_str = cell.format or "General"
            made.font.struck_out, made.font.escapement = cell.struck, int(cell.raised)
            made.font.name = cell.font or "Arial"
            made.font.colour_index = xlwt.Style.colour_map["white"] if cell.white else 0x7FFF
        return styles[key]

    for tab in tabs:
        sheet = book.add_sheet(tab.name, cell_overwrite_ok=True)
        sheet.visibility = int(tab.hidden)
        for top, left, bottom, right in tab.merged:
            sheet.merge(top, bottom, left, right)
        for row, column, cell in tab.cells():
            if isinstance(cell.value, list):
                sheet.write_rich_text(
                    row, column, [(run.value, style(run).font) for run in map(_styled, cell.value)]
                )
            elif str(cell.value).startswith("="):
                sheet.write(row, column, xlwt.Formula(cell.value[1:]))
            else:
                sheet.write(row, column, cell.value, style(cell))
        for row in tab.hidden_rows:
            sheet.row(row).hidden = True
        for column in tab.hidden_columns:
            sheet.col(column).hidden = True
    if finish:
        finish(book, book.get_sheet(0))
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def ods(*tabs):
    """A cell's `format` names one of the number styles in `ODS_NUMBER_STYLES`, by its Excel code."""
    names = {}

    def style(cell, family):
        key = (family, cell.format, cell.struck, cell.raised, cell.font, cell.white)
        return names.setdefault(key, f"s{len(names)}")

    def written(cell, spans):
        if cell is None:
            return "<table:table-cell/>"
        cell = _styled(cell)
        value, text = 'office:value-type="string"', escape(str(cell.value))
        if isinstance(cell.value, list):
            runs = map(_styled, cell.value)
            text = "".join(
                f'<text:span text:style-name="{style(r, "text")}">{r.value}</text:span>' for r in runs
            )
        elif isinstance(cell.value, date):
            value = f'office:value-type="date" office:date-value="{cell.value.isoformat()}"'
        elif not isinstance(cell.value, str):
            value = f'office:value-type="float" office:value="{cell.value}"'
        elif cell.value.startswith("="):
            return f'<table:table-cell table:formula="of:{text}" office:value-type="float" office:value="0"/>'
        elif cell.link:
            text = f"<text:a xlink:href={quoteattr(cell.link)}>{text}</text:a>"
        name = style(cell, "table-cell")
        return f'<table:table-cell table:style-name="{name}" {value}{spans}><text:p>{text}</text:p></table:table-cell>'

    body = []
    for tab in tabs:
        spans = {
            (
                top,
                left,
            ): f' table:number-rows-spanned="{bottom - top + 1}" table:number-columns-spanned="{right - left + 1}"'
            for top, left, bottom, right in tab.merged
        }
        body.append(f'<table:table table:name="{tab.name}" table:style-name="{"hidden" * tab.hidden}">')
        for column in range(max(map(len, tab.rows))):
            body.append(f"<table:table-column{_COLLAPSED * (column in tab.hidden_columns)}/>")
        for row, cells in enumerate(tab.rows):
            body.append(f"<table:table-row{_COLLAPSED * (row in tab.hidden_rows)}>")
            body += [written(cell, spans.get((row, column), "")) for column, cell in enumerate(cells)]
            body.append("</table:table-row>")
        body.append("</table:table>")
    return ods_from_xml("".join(body), "".join(_ods_style(name, *key) for key, name in names.items()))


def ods_from_xml(tables, styles="", manifest=""):
    prefixes = {name: name for name in ("office", "table", "text", "style", "manifest")}
    prefixes |= {"number": "datastyle", "draw": "drawing", "fo": "xsl-fo-compatible"}
    namespaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in prefixes.items()
    )
    namespaces += ' xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="http://purl.org/dc/elements/1.1/"'
    content = (
        f'<office:document-content {namespaces} office:version="1.2"><office:automatic-styles>'
        '<style:style style:name="hidden" style:family="table"><style:table-properties table:display="false"/>'
        f"</style:style>{''.join(ODS_NUMBER_STYLES.values())}{styles}</office:automatic-styles>"
        f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body></office:document-content>"
    )
    return archive(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "content.xml": content,
            "META-INF/manifest.xml": f"<manifest:manifest {namespaces}>{manifest}</manifest:manifest>",
        }
    )


def _number_style(name, *sections):
    """Sections for positive numbers, negative numbers and zero, laid out as LibreOffice saves them."""
    *chosen, last = (
        "".join(
            '<number:number number:min-integer-digits="1"/>'
            if part == 0
            else f"<number:text>{part}</number:text>"
            for part in section
        )
        for section in sections
    )
    maps = "".join(
        f'<style:map style:condition="value(){condition}" style:apply-style-name="{name}P{index}"/>'
        for index, condition in enumerate(["&gt;0", "&lt;0"][: len(chosen)])
    )
    styles = {f"{name}P{index}": section for index, section in enumerate(chosen)} | {name: last + maps}
    return "".join(
        f'<number:number-style style:name="{n}">{xml}</number:number-style>' for n, xml in styles.items()
    )


YES_NO, PROFIT_LOSS, EUROS, NOTHING = '"Yes";"Yes";"No"', '0" profit";0" loss";"even"', '#,##0.00 "€"', ";;;"
ODS_NUMBER_STYLES = {
    YES_NO: _number_style("N0", ["Yes"], ["Yes"], ["No"]),
    PROFIT_LOSS: _number_style("N1", [0, " profit"], [0, " loss"], ["even"]),
    EUROS: _number_style("N2", [0, " €"]),
    NOTHING: _number_style("N3", [""], [""], [""]),
}
WRITERS = {"xlsx": xlsx, "xls": xls, "ods": ods}

_COLLAPSED = ' table:visibility="collapse"'


def _ods_style(name, family, code, struck, raised, font, white):
    numbers = (
        f' style:data-style-name="N{list(ODS_NUMBER_STYLES).index(code)}"'
        if code in ODS_NUMBER_STYLES
        else ""
    )
    properties = (
        ' style:text-line-through-style="solid"' * struck
        + ' style:text-position="super 58%"' * raised
        + f' style:font-name="{font}"' * bool(font)
        + ' fo:color="#ffffff"' * white
    )
    return (
        f'<style:style style:name="{name}" style:family="{family}"{numbers}>'
        f"<style:text-properties{properties}/></style:style>"
    )


def _styled(cell):
    return cell if isinstance(cell, Styled) else Styled(cell)
