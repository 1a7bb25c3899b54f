"""A Word document in reading order, as it stands with its tracked changes accepted.

This walks the XML itself, because python-docx passes over insertions, text boxes, content controls and notes.
"""

import re
from collections.abc import Iterator
from zipfile import ZipFile

from bot.documents.formats.word.numbering import Numbering
from bot.documents.formats.word.styles import Styles
from bot.documents.formats.word.writer import NOTES, Document, Writer
from bot.documents.model import Extract, Omissions, Unreadable
from bot.documents.notices import CannotRead, TrackedChanges
from bot.documents.office.package import XmlPart


def read_word(archive: ZipFile, body_name: str) -> Extract:
    body = XmlPart(archive, body_name)
    margins = [XmlPart(archive, name) for name in sorted(archive.namelist()) if _margin(name)]
    styles = XmlPart(archive, "word/styles.xml").root
    numbering = Numbering(XmlPart(archive, "word/numbering.xml").root, styles)
    document = Document(Styles(styles), numbering, has_backdrop=any(map(_has_backdrop, [body, *margins])))

    blocks = list(Writer(document, body).blocks(body.root))
    in_body = document.omissions
    document.omissions = elsewhere = Omissions()
    blocks += [*_notes(document, archive), *dict.fromkeys(_margins(document, margins))]
    if in_body.parts and not blocks:
        raise Unreadable(CannotRead(reason="only_pictures"))

    # A logo in the page header is worth a note, but not a question to the asker.
    whole = Omissions(in_body.parts + elsewhere.parts, in_body.hidden_text or elsewhere.hidden_text)
    tracked = any(element.tag in {"ins", "del"} for element in body.root.iter())
    return Extract("\n\n".join(blocks), (*whole.notes(in_body.parts), *[TrackedChanges()] * tracked))


def _notes(document: Document, archive: ZipFile) -> Iterator[str]:
    for kind in NOTES:
        part = XmlPart(archive, f"word/{kind}s.xml")
        writer = Writer(document, part)
        for note in part.root:
            if (kind, note.get("id")) not in document.unseen_notes and (
                text := " ".join(writer.blocks(note))
            ):
                author = f" by {note.get('author')}" if note.get("author") else ""
                yield f"[{kind} {note.get('id')}{author}]: {text}"


def _margins(document: Document, parts: list[XmlPart]) -> Iterator[str]:
    for part in parts:
        if text := " ".join(Writer(document, part).blocks(part.root)):
            yield f"[page {_margin(part.name)}]: {text}"


def _margin(name: str) -> str:
    """Whether a part is a "header" or a "footer". Any other part gives ""."""
    return match[1] if (match := re.fullmatch(r"word/(header|footer)\d*\.xml", name)) else ""


def _has_backdrop(part: XmlPart) -> bool:
    return any(element.tag in {"background", "anchor", "pict"} for element in part.root.iter())
