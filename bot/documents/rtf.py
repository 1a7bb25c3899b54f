"""An RTF document as text. The libraries for RTF keep hidden and deleted text, and drop every mark."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple
from xml.etree.ElementTree import Element

from bot.documents import notation
from bot.documents.equations import from_office_math
from bot.documents.file import File
from bot.documents.model import Extract, Omissions
from bot.documents.notation import Font, Position, Span
from bot.documents.notices import ChangesAccepted
from bot.documents.word import MAX_UNREADABLE_SIZE, field_symbol, field_target

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<symbol>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.S,
)
_BINARY_AHEAD = re.compile(rb"[^\\}\x00-\x08\x0e-\x1f]*+[\x00-\x08\x0e-\x1f]")
# A paragraph, a cell, or a group other than those that `_escape_utf8` writes.
_MORE_CONTENT = re.compile(rb"\\(?:pard?|cell)(?![a-z])|\{\\(?!uc0 )")
_SAME_LINE_GOES_ON = re.compile(rb" *[\w\\{.,;:]")

_CHARACTERS = {
    "tab": "\t", "line": "\n", "~": "\xa0", "_": "-", "emdash": "—", "endash": "–", "bullet": "•", "emspace": " ",
    "enspace": " ", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”",
}  # fmt: skip
_CODE_PAGES = {
    77: "mac-roman", 128: "cp932", 129: "cp949", 134: "gb18030", 136: "cp950", 161: "cp1253", 162: "cp1254",
    163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250",
}  # fmt: skip
_NOT_TEXT = {
    "fonttbl", "colortbl", "stylesheet", "info", "listtable", "listoverridetable", "revtbl", "filetbl", "xe", "tc",
    "nonshppict", "nonesttables", "shprslt", "sp", "fldinst", "mmathPict",
}  # fmt: skip
_OPTIONAL_WITH_TEXT = {"shppict", "shpinst", "ud", "do", "nesttableprops"}
# These are read apart from the text around them, but are hidden or deleted with it.
_PARTS = {"footnote", "annotation", "shptxt", "dptxbxtext", "mmath"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]")
_POSITIONS: dict[str, Position] = {"super": "raised", "up": "raised", "sub": "lowered", "dn": "lowered"}


def read(file: File) -> Extract:
    root = parse(_escape_utf8(file.data))
    writer = _Writer(root)
    blocks = [*writer.blocks(root), *dict.fromkeys(writer.notes)]
    changes = [ChangesAccepted()] if writer.tracked else []
    return writer.omissions.extract("\n\n".join(blocks), *changes)


class Control(NamedTuple):
    r"""A control word such as `\fs24`, or a control symbol such as `\~`."""

    name: str
    number: int | None = None


class Group(list["Group | Control | bytes"]):
    """What stands between two braces. Text stays bytes, since its character set depends on the font in force."""

    @property
    def is_optional(self) -> bool:
        """Whether a reader that does not know this group is meant to skip it."""
        return self[:1] == [Control("*")]

    @property
    def name(self) -> str:
        """The control word that it opens with, which says what the group is for."""
        match self[:2]:
            case [Control("*"), Control(name)] | [Control(name), *_]:
                return name
        return ""

    @property
    def groups(self) -> list["Group"]:
        return [item for item in self if isinstance(item, Group)]

    @property
    def controls(self) -> dict[str, int | None]:
        return dict(item for item in self if isinstance(item, Control))

    def find(self, name: str) -> Iterator["Group"]:
        for group in self.groups:
            yield from [group] if group.name == name else group.find(name)

    def raw_text(self) -> bytes:
        parts = (item.raw_text() if isinstance(item, Group) else item for item in self)
        return b"".join(part for part in parts if isinstance(part, bytes))


def parse(data: bytes) -> Group:
    """The document's outermost group. Raises `ValueError` if the file ends before that group does.

    Some programs close the group too early and write on, so the last brace that closes it counts.
    What follows that is padding, or whatever a server or a mail program has appended.
    """
    root = Group()
    stack = [root]
    end = length = 0  # The position after that brace, and the number of items before it.
    position = data.index(b"{") + 1
    while match := _TOKEN.search(data, position):
        position, items = match.end(), stack[-1]
        if match["word"] == b"bin":
            position += max(int(match["number"] or 0), 0)
        elif match["word"]:
            items.append(Control(match["word"].decode(), int(match["number"]) if match["number"] else None))
        elif match["brace"] == b"{":
            stack.append(Group())
            items.append(stack[-1])
        elif match["brace"] and len(stack) > 1:
            stack.pop()
        elif match["brace"]:
            if _BINARY_AHEAD.match(data, position):
                return root
            end, length = position, len(root)
        elif match["byte"]:
            items.append(bytes.fromhex(match["byte"].decode()))
        elif match["symbol"] and match["symbol"] not in b"\\{}":
            items.append(Control(match["symbol"].decode("latin-1")))
        else:
            items.append(match["symbol"] or match["text"])
    if not end or _SAME_LINE_GOES_ON.match(data, end) or _MORE_CONTENT.search(data, end):
        raise ValueError("The file is cut short.")
    return Group(root[:length])


@dataclass
class _Cell:
    right_edge: int = 0
    from_above: bool = False
    from_left: bool = False


class Flow:
    """One flow of text: the body, or a footnote, a comment or a text box."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.in_table = False
        self._blocks: list[str] = []
        self._texts: list[str] = []  # The finished cells of the current row.
        self._cells = [_Cell()]  # The current row's definition. The last entry is still being defined.
        self._rows: list[list[tuple[_Cell, str]]] = []

    def control(self, name: str, number: int | None) -> None:
        match name:
            case "pard" | "intbl":
                self.in_table = name == "intbl"
            case "par" | "\n" | "\r" | "nestrow" if self.in_table:
                self.spans.append(Span("\n"))
            case "par" | "\n" | "\r" | "sect" | "page":
                self._end_paragraph()
            case "nestcell":
                self.spans.append(Span(" | "))
            case "cell":
                self._texts.append(self._take_text())
            case "row":
                self._end_row()
            case "trowd":
                self._cells = [_Cell()]
            case "clvmrg":
                self._cells[-1].from_above = True
            case "clmrg":
                self._cells[-1].from_left = True
            case "cellx":
                self._cells[-1].right_edge = number or 0
                self._cells.append(_Cell())

    def blocks(self) -> list[str]:
        self._end_paragraph()
        return self._blocks

    def _take_text(self) -> str:
        text, self.spans = notation.spans(self.spans).strip(), []
        # A character beyond 16 bits arrives as two halves.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _end_paragraph(self) -> None:
        if self._texts:
            self._end_row()
        self._blocks += filter(None, [self._take_table(), self._take_text()])

    def _end_row(self) -> None:
        cells = self._cells[:-1]
        if len(cells) < len(self._texts):  # The row has no usable definition, so its cells are counted.
            cells = [_Cell(right_edge) for right_edge in range(len(self._texts))]
        self._rows.append(list(zip(cells, self._texts, strict=False)))
        self._texts = []

    def _take_table(self) -> str:
        """RTF has no columns, only the right edge of each cell. The row with the most cells gives the columns."""
        edges = [cell.right_edge for cell, _ in max(self._rows, key=len, default=[])]
        rows: list[list[str]] = [[]]
        for row in self._rows:
            texts: list[str] = []
            for index, (cell, text) in enumerate(row):
                merged = notation.continued(
                    texts, rows[-1], from_above=cell.from_above, from_left=cell.from_left
                )
                texts.append(text if merged is None else merged)
                last_column = len(edges) - (len(row) - index)
                while len(texts) <= last_column and _reaches(cell.right_edge, edges, len(texts)):
                    texts.append(texts[-1])
            rows.append(texts)
        self._rows = []
        return notation.table(rows)


def _reaches(right_edge: int, edges: list[int], column: int) -> bool:
    """Whether a cell reaches past the middle of a column."""
    return right_edge * 2 > edges[column - 1] + edges[column]


@dataclass(frozen=True)
class _State(Font):
    """The formatting in force. A group starts with its parent's, and its changes end with it."""

    charset: str = ""  # Empty if the font has the document's.
    deleted: bool = False
    target: str = ""
    fallback_length: int = 1  # How many characters follow a Unicode one, for readers that lack Unicode.


def _escape_utf8(data: bytes) -> bytes:
    """A script that fills in a template often writes UTF-8, which RTF does not provide for."""

    def escaped(match: re.Match[str]) -> str:
        units = memoryview(match[0].encode("utf-16")).cast("H")[1:]  # The first is the byte-order mark.
        return r"{\uc0 " + "".join(rf"\u{unit} " for unit in units) + "}"

    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data
    return data if r"\bin" in text else re.sub(r"[^\x00-\x7f]+", escaped, text).encode()


class _Writer:
    def __init__(self, root: Group) -> None:
        self.omissions = Omissions()
        self.notes: list[str] = []  # Footnotes, comments, headers and footers, which follow the body.
        self.tracked = False
        settings = root.controls
        self._charset = _known(f"cp{settings.get('ansicpg')}", "mac-roman" if "mac" in settings else "cp1252")
        self._fonts = _fonts(root)
        self._plain = self._changed(_State(), Control("f", settings.get("deff")))
        self._counts = {"footnote": 0, "comment": 0}
        self._author = ""

    def blocks(self, group: Group) -> list[str]:
        flow = Flow()
        self._write(group, self._plain, flow)
        return flow.blocks()

    def _text(self, group: Group) -> str:
        return " ".join(self.blocks(group))

    def _write(self, group: Group, state: _State, flow: Flow) -> None:
        pending, to_skip = bytearray(), 0  # Bytes are gathered, since one character may take several.
        for item in [*group, Control("")]:
            if isinstance(item, bytes):
                pending += item[to_skip:]
                to_skip = max(to_skip - len(item), 0)
                continue
            if pending:
                self._add(self._decode(bytes(pending), state), state, flow)
            pending, to_skip = bytearray(), 0
            if isinstance(item, Group):
                self._group(item, state, flow)
            elif item.name == "u":
                self._add(chr((item.number or 0) % 0x10000), state, flow)
                to_skip = state.fallback_length
            elif item.name in _CHARACTERS:
                self._add(_CHARACTERS[item.name], state, flow)
            else:
                self.tracked = self.tracked or item.name in {"deleted", "revised"}
                state = self._changed(state, item)
                flow.control(*item)

    def _changed(self, state: _State, control: Control) -> _State:
        is_on = control.number != 0
        match control.name:
            case "plain":
                return replace(self._plain, target=state.target, fallback_length=state.fallback_length)
            case "strike" | "striked":
                return replace(state, struck=is_on)
            case "v":
                return replace(state, hidden=is_on)
            case "deleted" | "mvf":
                return replace(state, deleted=is_on)
            case "fs":
                return replace(state, illegible=0 < (control.number or 0) <= MAX_UNREADABLE_SIZE)
            case "super" | "sub" | "up" | "dn" | "nosupersub":
                return replace(state, position=_POSITIONS.get(control.name, "normal") if is_on else "normal")
            case "f":
                name, charset = self._fonts.get(control.number or 0, ("", ""))
                return replace(state, name=name, charset=charset)
            case "uc":
                return replace(state, fallback_length=max(control.number or 0, 0))
        return state

    def _decode(self, data: bytes, state: _State) -> str:
        charset = "latin-1" if notation.is_symbol_font(state.name) else state.charset or self._charset
        return _CONTROL.sub("", data.decode(charset, "replace"))

    def _add(self, text: str, state: _State, flow: Flow) -> None:
        if state.hidden or state.illegible:
            self.omissions.hide(text)
        elif not state.deleted:
            flow.spans.append(state.span(text, state.target))

    def _group(self, group: Group, state: _State, flow: Flow) -> None:
        name = group.name
        if name in _PARTS and (state.hidden or state.deleted):
            return
        match name:
            case "field":
                self._field(group, state, flow)
            case "footnote" | "annotation":
                flow.spans.append(Span(self._note("footnote" if name == "footnote" else "comment", group)))
            case "atnauthor":
                self._author = self._text(group)
            case "shptxt" | "dptxbxtext":
                flow.spans.append(Span(notation.text_box(self._text(group))))
            case "listtext" | "pntext":
                mark = self._text(group)
                is_bullet = len(mark) < 2 and not mark.isdigit()
                flow.spans.append(Span(f"{notation.bullet(mark) if is_bullet else mark} "))
            case "mmath":
                flow.spans.append(Span(from_office_math(self._equation(group))))
            case "pict" | "NeXTGraphic":
                self.omissions.parts["picture"] += 1
            case "object":
                self.omissions.parts["embedded document"] += 1
            case "upr":  # The same text twice: first in the old character set, then in Unicode.
                for unicode in group.find("ud"):
                    self._write(unicode, state, flow)
            case _ if name[:6] in {"header", "footer"} and name[6:] in {"", "l", "r", "f"}:
                if text := self._text(group):
                    self.notes.append(notation.note(f"page {name[:6]}", text))
            case "shpinst" | "shp" if any(each.raw_text() == b"pib" for each in group.find("sn")):
                self.omissions.parts["picture"] += 1
            case _ if name not in _NOT_TEXT and (not group.is_optional or name in _OPTIONAL_WITH_TEXT):
                self._write(group, state, flow)

    def _note(self, kind: str, group: Group) -> str:
        self._counts[kind] += 1
        label = f"{kind} {self._counts[kind]}"
        author = self._author if kind == "comment" else ""
        self.notes.append(notation.note(label, self._text(group), author))
        return f"[{label}]"

    def _field(self, group: Group, state: _State, flow: Flow) -> None:
        instruction = self._decode(b"".join(each.raw_text() for each in group.find("fldinst")), self._plain)
        form: dict[str, int | None] = {}
        for settings in group.find("formfield"):
            for each in (settings, *settings.groups):
                form |= each.controls
        # A result of 25 means that the person has not changed the default.
        result = (form.get("ffdefres") if form.get("ffres", 25) == 25 else form.get("ffres")) or 0
        choices = dict(enumerate(group.find("ffl")))
        unstyled = replace(state, name="")
        if "FORMCHECKBOX" in instruction:
            self._add(notation.tick(result == 1), unstyled, flow)
        elif result in choices:
            self._add(self._text(choices[result]), unstyled, flow)
        elif symbol := field_symbol(instruction):
            self._add(notation.symbols(*symbol), unstyled, flow)
        else:
            self._write(group, replace(state, target=field_target(instruction) or state.target), flow)

    def _equation(self, group: Group) -> Element:
        r"""RTF spells Word's equations with an "m" before each tag, as in `{\mf{\mnum 1}{\mden 2}}`."""
        tag = group.name.removeprefix("m") if group.name.startswith("m") else ""
        if tag == "r" or "mr" in group.controls:
            text = Element("t")
            text.text = "".join(self.blocks(group))
            return text
        element = Element(tag)
        if tag.lower().endswith("chr") or tag == "type":
            element.set("val", "".join(self.blocks(group)))
        for child in map(self._equation, group.groups):
            element.extend([child] if child.tag else child)
        return element


def _fonts(root: Group) -> dict[int, tuple[str, str]]:
    """Each font's name and character set, by its number. An entry may or may not have a group of its own."""
    fonts: dict[int, tuple[str, str]] = {}
    number = 0
    entries = (entry for table in root.find("fonttbl") for entry in table)
    for item in chain.from_iterable(entry if isinstance(entry, Group) else [entry] for entry in entries):
        name, charset = fonts.get(number, ("", ""))
        match item:
            case Control("f", int(given)):
                number = given
            case Control("fcharset", int(given)):
                fonts[number] = (name, _CODE_PAGES.get(given, ""))
            case bytes():
                fonts[number] = (name + item.decode("latin-1").rstrip("; "), charset)
    return fonts


def _known(charset: str, default: str) -> str:
    try:
        return codecs.lookup(charset).name
    except LookupError:
        return default
