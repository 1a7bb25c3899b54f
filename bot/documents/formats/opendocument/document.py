"""An OpenDocument text in reading order, or a presentation slide by slide."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from bot.documents.formats.opendocument.styles import Styles
from bot.documents.formats.opendocument.writer import Writer
from bot.documents.model import Extract, Unreadable
from bot.documents.notices import CannotRead, ChangesAccepted, OnlyPictures
from bot.documents.office.package import XmlPart

_MANIFEST = "META-INF/manifest.xml"


def read_opendocument(archive: ZipFile) -> Extract:
    if _is_encrypted(archive):
        raise Unreadable(CannotRead(reason="encrypted"))
    content, shared = (XmlPart(archive, name).root for name in ("content.xml", "styles.xml"))
    writer = Writer(archive, content, Styles(shared, content))
    if (text := content.find("body/text")) is None:
        blocks = list(_slides(content, writer))
    else:
        blocks = [*writer.blocks(text), *writer.notes]
        writer.styles = Styles(shared)  # Headers and footers have styles of their own, under the same names.
        blocks += dict.fromkeys(_margins(shared, writer))
    if writer.omissions.parts["picture"] and not blocks:
        raise Unreadable(OnlyPictures())
    tracked = content.find("body/text/tracked-changes/changed-region") is not None
    return Extract("\n\n".join(blocks), (*writer.omissions.notes(), *[ChangesAccepted()] * tracked))


def _is_encrypted(archive: ZipFile) -> bool:
    """The manifest is searched, not parsed: OpenOffice wrote ones that are not well-formed by themselves."""
    if _MANIFEST not in archive.namelist():
        return False
    with archive.open(_MANIFEST) as manifest:
        return b"encryption-data" in manifest.read(archive.getinfo(_MANIFEST).file_size)


def _slides(content: Element, writer: Writer) -> Iterator[str]:
    for number, page in enumerate(content.iterfind("body/*/page"), 1):
        if writer.styles.properties("drawing-page", page.get("style-name")).get("visibility") == "hidden":
            writer.omissions.parts["hidden slide"] += 1
            continue
        blocks = list(writer.blocks(page))
        if spoken := "\n".join(block for notes in page.iterfind("notes") for block in writer.blocks(notes)):
            blocks.append(f"[speaker notes]: {spoken}")
        blocks, writer.notes = blocks + writer.notes, []
        if blocks:
            yield f"[Slide {number}]\n" + "\n\n".join(blocks)


def _margins(shared: Element, writer: Writer) -> Iterator[str]:
    for margin in shared.iterfind("master-styles/master-page/*"):
        kind = margin.tag.partition("-")[0]
        shown = kind in {"header", "footer"} and margin.get("display") != "false"
        if shown and (text := " ".join(writer.blocks(margin))):
            yield f"[page {kind}]: {text}"
