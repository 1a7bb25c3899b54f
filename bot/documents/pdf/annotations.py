"""What lies on top of a PDF page: links, comments, strike-outs, and the fields of a form."""

from collections.abc import Callable
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from bot.documents import notation
from bot.documents.layout import Box
from bot.documents.pdf.characters import Frame

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_COVERING = (raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_REDACT, raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_FREETEXT)
_TICK_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_VALUE_FIELDS = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


@dataclass(frozen=True)
class Comment:
    text: str
    author: str
    marked: list[Box]  # The stretches of text that it is about.


@dataclass(frozen=True)
class FormField:
    name: str
    value: str
    box: Box


@dataclass
class Annotations:
    """The annotations of one page."""

    links: list[tuple[Box, str]] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)
    covers: list[Box] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    fields: list[FormField] = field(default_factory=list)
    drawings: list[Box] = field(default_factory=list)  # Stamps and handwriting.
    attached_files: int = 0
    has_hidden_text: bool = False


def annotations_of(page: pdfium.PdfPage, frame: Frame) -> Annotations:
    found = Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            _add(found, annotation, page.pdf, frame)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, annotation: Any, pdf: pdfium.PdfDocument, frame: Frame) -> None:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    rect = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rect)
    (left, right), (bottom, top) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
    box = frame.box(left, bottom, right, top)
    if kind == raw.FPDF_ANNOT_POPUP:  # It only repeats the comment that it belongs to.
        return
    if raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
        found.has_hidden_text |= bool(_entry(annotation, b"Contents") or _entry(annotation, b"V"))
    elif kind == raw.FPDF_ANNOT_LINK:
        if target := _target(annotation, pdf):
            found.links += [(area, target) for area in _marked(annotation, frame) or [box]]
    elif kind == raw.FPDF_ANNOT_WIDGET:
        _add_field(found, annotation, pdf, box)
    else:
        marked = _marked(annotation, frame) if kind != raw.FPDF_ANNOT_TEXT else []
        if text := _entry(annotation, b"Contents"):
            found.comments.append(Comment(text, _entry(annotation, b"T"), marked))
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            found.struck += marked or [box]
        if kind in _COVERING or kind == raw.FPDF_ANNOT_HIGHLIGHT:
            found.covers.append(box)
        if kind in (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_INK) and box.overlaps(frame.bounds):
            found.drawings.append(box)
        found.attached_files += kind == raw.FPDF_ANNOT_FILEATTACHMENT


def _add_field(found: Annotations, annotation: Any, pdf: pdfium.PdfDocument, box: Box) -> None:
    if not (form := pdf.formenv):  # The file has lost its list of fields, but this one still shows.
        if value := _entry(annotation, b"V"):
            found.fields.append(FormField(_entry(annotation, b"T"), value, box))
        return
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation) or _string(
        raw.FPDFAnnot_GetFormFieldName, form, annotation
    )
    if kind in _TICK_FIELDS:
        if kind == raw.FPDF_FORMFIELD_RADIOBUTTON:
            name += f" ({_string(raw.FPDFAnnot_GetFormFieldExportValue, form, annotation)})"
        found.fields.append(FormField(name, notation.tick(raw.FPDFAnnot_IsChecked(form, annotation)), box))
    elif kind in _VALUE_FIELDS and (value := _chosen(form, annotation)):
        if raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
            found.has_hidden_text = True
        else:
            found.fields.append(FormField(name, value, box))


def _chosen(form: Any, annotation: Any) -> str:
    """What a field shows. A list stores a code for each choice, and shows its label."""
    labels = [
        _string(raw.FPDFAnnot_GetOptionLabel, form, annotation, index)
        for index in range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        if raw.FPDFAnnot_IsOptionSelected(form, annotation, index)
    ]
    return ", ".join(labels) or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _target(annotation: Any, pdf: pdfium.PdfDocument) -> str:
    """Where a link leads. One that stays inside the document has no target worth giving."""
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    if not action:
        return ""
    buffer = create_string_buffer(raw.FPDFAction_GetURIPath(pdf, action, None, 0) + 1)
    raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer))
    return buffer.value.decode(errors="replace")


def _marked(annotation: Any, frame: Frame) -> list[Box]:
    boxes, quad = [], raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        if raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad):
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            boxes.append(frame.box(min(xs), min(ys), max(xs), max(ys)))
    return boxes


def _entry(annotation: Any, key: bytes) -> str:
    return _string(raw.FPDFAnnot_GetStringValue, annotation, key)


def _string(function: Callable[..., int], *arguments: Any) -> str:
    """Call a PDFium function that first gives the size of its text, and then fills a buffer with UTF-16."""
    size = function(*arguments, None, 0)
    buffer = create_string_buffer(size)
    function(*arguments, cast(buffer, POINTER(c_ushort)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
