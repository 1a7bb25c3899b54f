"""An OpenDocument text in reading order, or a presentation slide by slide."""

from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from bot.documents import notation
from bot.documents.equations import from_mathml
from bot.documents.file import File
from bot.documents.model import Extract, Omissions
from bot.documents.notation import Font, Span, TableCell
from bot.documents.notices import ChangesAccepted
from bot.documents.opendocument_styles import MAX_LEVELS, Styles
from bot.documents.package import Package, is_on, number_within, outermost, whole_number
from bot.documents.sheets.number_formats import GENERAL, NumberFormat

MAX_REPEATS = 100

_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_NOT_TEXT = {
    "tracked-changes",
    "forms",
    "notes",
    "note-citation",
    "creator",
    "date",
    "creator-initials",
    "script",
}
_SHAPES = {"frame", "custom-shape", "rect", "ellipse", "g", "control"}


def read(file: File) -> Extract:
    package = file.package
    package.check_size()
    package.check_not_encrypted()
    content, shared = (package.part(name).root for name in ("content.xml", "styles.xml"))
    writer = Writer(package, content, Styles(shared, content))
    if (text := content.find("body/text")) is None:
        blocks = list(_slides(content, writer))
    else:
        blocks = [*writer.blocks(text), *writer.notes]
        writer.styles = Styles(shared)  # Headers and footers have styles of their own, under the same names.
        blocks += dict.fromkeys(_margins(shared, writer))
    changes = [ChangesAccepted()] if content.findall("body/text/tracked-changes/changed-region") else []
    return writer.omissions.extract("\n\n".join(blocks), *changes)


class Writer:
    """Writes one document. It counts list items as it goes, so it must be given the content in order."""

    def __init__(self, package: Package, content: Element, styles: Styles) -> None:
        self.styles = styles
        self.omissions = Omissions()
        self.notes: list[str] = []  # Footnotes and comments, which follow the text that they belong to.
        self._package = package
        self._controls = {each.get("id"): each for forms in content.iter("forms") for each in forms.iter()}
        self._numbers: dict[str, list[int]] = {}  # The latest item's number at each level, by list style.
        self._comments = 0

    def blocks(self, parent: Element) -> Iterator[str]:
        for element in parent:
            if element.tag not in _NOT_TEXT and not element.tag.endswith("-source"):
                yield from filter(None, self._block(element))

    def _block(self, element: Element) -> Iterator[str]:
        if _is_hidden(element):
            self.omissions.hide(_all_text(element))
            return
        match element.tag:
            case "p":
                yield self._line(element)
            case "h":
                yield self._heading(element)
            case "list":
                yield "\n".join(self._list(element, "default", depth=1))
            case "table":
                yield self._table(element)
            case "frame":
                yield from self._frame(element)
            case "annotation":
                self._comment(element)
            case "control":
                yield self._control(element)
            case _:
                yield from self.blocks(element)

    def _line(self, paragraph: Element) -> str:
        return notation.spans(self._spans(paragraph, self._font("paragraph", paragraph, Font()), "")).strip()

    def _heading(self, heading: Element, numbered: bool = True) -> str:
        depth = number_within(heading.get("outline-level"), 1, MAX_LEVELS)
        has_number = numbered and not is_on(heading.get("is-list-header"))
        label = self._next_label("", depth, heading) if has_number else ""
        text = self._line(heading)
        return " ".join(filter(None, ["#" * depth, label, text])) if text else ""

    def _spans(self, parent: Element, font: Font, target: str) -> Iterator[Span]:
        """The inside of an element, given the font and the link around it."""
        yield self._span(parent.text, font, target)
        for element in parent:
            if element.tag in _CHARACTERS:
                yield replace(self._span(" ", font, target), text=_CHARACTERS[element.tag])
            elif element.tag == "span":
                yield from self._spans(element, self._font("text", element, font), target)
            elif font.hidden or _is_hidden(element):
                self.omissions.hide(_all_text(element))
            elif element.tag == "a":
                address = element.get("href", "")
                yield from self._spans(element, font, target if address.startswith("#") else address)
            elif mark := self._mark(element):
                yield Span(mark)
            elif element.tag not in _SHAPES:
                yield from self._spans(element, font, target)
            yield self._span(element.tail, font, target)

    def _font(self, family: str, element: Element, around: Font) -> Font:
        return self.styles.font(self.styles.properties(family, element.get("style-name", "")), around)

    def _span(self, text: str | None, font: Font, target: str) -> Span:
        if font.hidden or font.illegible:
            self.omissions.hide(text or "")
            return Span("")
        return font.span((text or "").replace("\n", " "), target)

    def _mark(self, element: Element) -> str:
        """What stands in a line for a note, a comment, a check box or a shape. Anything else gives ""."""
        if element.tag == "note":
            label = f"{element.get('note-class', 'footnote')} {element.findtext('note-citation', '')}"
            return self._note(label, element)
        if element.tag == "annotation":
            return self._comment(element)
        if element.tag == "fieldmark" and "CHECKBOX" in element.get("type", ""):
            states = element.iterfind("param[@name='Checkbox_Checked']")
            return notation.tick(any(is_on(state.get("value")) for state in states))
        if element.tag in _SHAPES and (text := "\n".join(filter(None, self._block(element)))):
            is_box = element.find("text-box") is not None or element.find("p") is not None
            return notation.text_box(text) if is_box else f"\n{text}\n" if "\n" in text else text
        return ""

    def _comment(self, comment: Element) -> str:
        self._comments += 1
        return self._note(f"comment {self._comments}", comment, comment.findtext("creator"))

    def _note(self, label: str, element: Element, author: str | None = None) -> str:
        self.notes.append(notation.note(label, " ".join(self.blocks(element)), author))
        return f"[{label}]"

    def _control(self, place: Element) -> str:
        control = self._controls.get(place.get("control"), Element("absent"))
        if control.tag not in {"checkbox", "radio"}:
            return control.get("current-value", "")
        ticked = control.get("current-state") == "checked" or is_on(control.get("current-selected"))
        return f"{notation.tick(ticked)} {control.get('label', '')}"

    def _list(self, element: Element, style: str, depth: int) -> Iterator[str]:
        style = element.get("style-name") or style
        if depth == 1 and not (is_on(element.get("continue-numbering")) or element.get("continue-list")):
            self._numbers.pop(style, None)
        for item in element:
            for index, child in enumerate(item):
                if child.tag == "list":
                    yield from self._list(child, style, min(depth + 1, MAX_LEVELS))
                    continue
                opens_item = index == 0 and item.tag == "list-item"
                label = self._next_label(style, depth, item) if opens_item else " "
                blocks = [self._heading(child, numbered=False)] if child.tag == "h" else self._block(child)
                if text := "\n".join(filter(None, blocks)):
                    yield f"{'  ' * (depth - 1)}{label} {text}"

    def _next_label(self, style: str, depth: int, item: Element) -> str:
        numbers = self._numbers.get(style, [])[:depth]
        if len(numbers) == depth:
            numbers[-1] += 1
        numbers += [self.styles.list_start(style, at + 1) for at in range(len(numbers), depth)]
        numbers[-1] = whole_number(item.get("start-value"), numbers[-1])
        self._numbers[style] = numbers
        return self.styles.list_label(style, numbers)

    def _table(self, table: Element) -> str:
        rows = list(outermost(table, "table-row"))
        shown: list[list[str]] = []
        for row, texts in zip(rows, notation.spread(map(self._cells, rows)), strict=True):
            if _is_hidden(row):
                self.omissions.hide(_all_text(row))
            else:
                shown += [texts] * _count(row, "number-rows-repeated")
        return notation.table(shown)

    def _cells(self, row: Element) -> Iterator[TableCell]:
        """Not every program writes the covered cells, so they are passed over."""
        for cell in [] if _is_hidden(row) else row.iterfind("table-cell"):
            width = max(_count(cell, "number-columns-repeated"), _count(cell, "number-columns-spanned"))
            height = whole_number(cell.get("number-rows-spanned"), 1)
            yield TableCell(" ".join(self.blocks(cell)), width, height)

    def _frame(self, frame: Element) -> Iterator[str]:
        """A frame offers its content in several forms, of which the first is the real one."""
        content = next((child for child in frame if child.tag not in {"title", "desc"}), Element("absent"))
        match content.tag:
            case "image":
                self.omissions.parts["picture"] += 1
                yield notation.image(frame.findtext("desc") or frame.findtext("title") or "").strip()
            case "object":
                yield self._object(content.get("href", "").removeprefix("./").rstrip("/"))
            case "object-ole" | "plugin":
                self.omissions.parts["recording" if content.tag == "plugin" else "embedded document"] += 1
            case "text-box" if frame.get("class") == "title":
                title = " ".join(" ".join(self.blocks(content)).split())
                yield f"# {title}" if title else ""
            case _ if frame.get("class") != "page-number":
                yield "\n".join(filter(None, self._block(content)))

    def _object(self, folder: str) -> str:
        root = self._package.part(f"{folder}/content.xml").root
        if root.tag == "math":
            return from_mathml(root)
        if (data := root.find("body/chart/chart/table")) is None:
            self.omissions.parts["embedded document"] += 1
            return ""
        title = " ".join(map(_all_text, root.iterfind("body/chart/chart/title/p")))
        numbers = _chart_format(root)
        rows = (list(_chart_row(row, numbers)) for row in outermost(data, "table-row"))
        return f"{notation.chart_title(title)}\n{notation.table(rows)}"


def _is_hidden(element: Element) -> bool:
    if element.get("display") == "none" or element.get("visibility") in {"collapse", "filter"}:
        return True
    return any(is_on(each.get("is-hidden")) for each in (element, *element.findall("hidden-paragraph")))


def _all_text(element: Element) -> str:
    return "".join(element.itertext())


def _chart_format(root: Element) -> NumberFormat:
    """The number format of a chart's values, if all its series have the same. Otherwise they stay bare."""
    styles = Styles(root)

    def properties(element: Element) -> dict[str, str]:
        return styles.properties("chart", element.get("style-name", ""))

    shows_shares = any(is_on(properties(area).get("percentage")) for area in root.iter("plot-area"))
    axes = [] if shows_shares else root.findall(".//axis[@dimension='y']")
    for elements in (root.findall(".//series"), axes):
        formats = {styles.number_format(properties(each)) for each in elements}
        if len(formats) == 1 and not (shared := formats.pop()).is_general:
            return shared
    return GENERAL


def _chart_row(row: Element, numbers: NumberFormat) -> Iterator[str]:
    """The first column holds the categories, to which the format does not apply."""
    for column, cell in enumerate(row):
        if (value := cell.get("value")) == "NaN":
            yield ""
        elif value and column and not numbers.is_general:
            yield numbers.show_saved(value)
        else:
            yield " ".join(map(_all_text, outermost(cell, "p")))


def _count(element: Element, name: str) -> int:
    return number_within(element.get(name), 1, MAX_REPEATS)


def _slides(content: Element, writer: Writer) -> Iterator[str]:
    for number, page in enumerate(content.iterfind("body/*/page"), 1):
        if writer.styles.properties("drawing-page", page.get("style-name", "")).get("visibility") == "hidden":
            writer.omissions.parts["hidden slide"] += 1
            writer.omissions.chars += sum(len(text.strip()) for text in page.itertext())
            continue
        blocks = list(writer.blocks(page))
        if spoken := "\n".join(block for notes in page.iterfind("notes") for block in writer.blocks(notes)):
            blocks.append(notation.note("speaker notes", spoken))
        blocks, writer.notes = blocks + writer.notes, []
        if blocks:
            yield notation.slide(number, blocks)


def _margins(shared: Element, writer: Writer) -> Iterator[str]:
    for margin in shared.iterfind("master-styles/master-page/*"):
        kind = margin.tag.partition("-")[0]
        shown = kind in {"header", "footer"} and margin.get("display") != "false"
        if shown and (text := " ".join(writer.blocks(margin))):
            yield notation.note(f"page {kind}", text)
