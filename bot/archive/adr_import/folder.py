"""Finding and reading the ADRs in a folder. Every file that is left out is named, with the cause."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from bot.archive.adr_import.dates import date_in
from bot.archive.adr_import.parse import Adr, parse_adr
from bot.archive.files import owner_of
from bot.archive.madr import with_english_headings
from bot.core.domain.team import ImportedFile
from bot.core.errors import Refusal, SetupError
from bot.core.formatting import shorten
from bot.core.i18n import _
from bot.core.text.credentials import find_credential
from bot.core.text.typed import printable
from bot.documents.file import decode
from bot.sources import Unreadable

MAX_BYTES = 100_000
MAX_STATUS_CHARS = 200
MARKDOWN = {".md", ".markdown", ".mdx"}
PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".drawio", ".puml"}  # They illustrate ADRs.

_TEMPLATE = re.compile(r"(\d+[-_])?((m?adr|decision)[-_])?template([-_](bare|minimal|short|long))*")
_CONTENTS = ("readme", "index", "_index", "toc")


@dataclass(frozen=True)
class FoundAdr:
    adr: Adr
    file: ImportedFile
    day: date | None
    exported_from: str | None  # The id of the roundtable, if `roundtable export` wrote the file.


@dataclass
class Folder:
    """What a folder holds. A remark is a file's name, and what the person should know about it."""

    adrs: list[FoundAdr] = field(default_factory=list)
    left_out: list[tuple[str, str]] = field(default_factory=list)
    remarks: list[tuple[str, str]] = field(default_factory=list)


def read_folder(root: Path) -> Folder:
    if not root.is_dir():
        raise SetupError(f"{root} is not a folder. Name the folder that holds the ADRs, such as docs/adr.")
    folder = Folder()

    def unlisted(error: OSError) -> None:
        folder.left_out.append((_name(Path(error.filename), root), f"{error.strerror}."))

    for parent, children, names in os.walk(root, onerror=unlisted):
        children[:] = sorted(name for name in children if not name.startswith("."))
        links = [name for name in children if Path(parent, name).is_symlink()]
        for path in (Path(parent, name) for name in sorted([*names, *links])):
            if path.name.startswith(".") or path.suffix.lower() in PICTURES:
                continue
            try:
                folder.adrs.append(_read(path, root, folder.remarks))
            except (Refusal, Unreadable) as cause:
                folder.left_out.append((_name(path, root), str(cause)))
            except OSError as error:
                folder.left_out.append((_name(path, root), f"{error.strerror}."))
    return folder


def _read(path: Path, root: Path, remarks: list[tuple[str, str]]) -> FoundAdr:
    _check(path, root)
    decoded, name = decode(path.read_bytes()), _name(path, root)
    if kind := find_credential(decoded.text):
        raise Refusal(_("It seems to hold {kind}. Take that out, and import again.").format(kind=kind))
    is_folders_page = path.stem.lower() in _CONTENTS
    owner = owner_of(path)
    text = with_english_headings(decoded.text) if owner else decoded.text
    adr = parse_adr(text, _readable(path.parent.name if is_folders_page else path.stem))
    if is_folders_page and not adr.status:  # Some teams give each ADR a folder, with the text in its README.
        raise Refusal(_("It has no status, and so is taken for a table of contents."))
    day = date_in(adr.date) if adr.date else date_in(adr.status) or date_in(path.name)
    remarks += [(name, str(note)) for note in decoded.notes]
    if adr.date and not day:
        unclear = _("Its date, “{date}”, is not clear, so it is undated. Write the date as YYYY-MM-DD.")
        remarks.append((name, unclear.format(date=shorten(adr.date, 40))))
    file = ImportedFile(
        name=name,
        status=shorten(adr.status, MAX_STATUS_CHARS),
        dated=day is not None,
        path_digest=_digest(os.fsencode(path.resolve())),
        digest=_digest(repr((adr, day)).encode()),
    )
    return FoundAdr(adr, file, day, owner.partition(",")[0].replace("\\", "") if owner else None)


def _check(path: Path, root: Path) -> None:
    if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(root.resolve())):
        raise Refusal(_("It is a link to something other than a file in this folder."))
    if path.suffix.lower() not in MARKDOWN or not path.is_file():
        raise Refusal(_("It is not a markdown file."))
    if _TEMPLATE.fullmatch(path.stem.lower()):
        raise Refusal(_("It is a template."))
    if path.stat().st_size > MAX_BYTES:
        raise Refusal(_("It is larger than {size} KB.").format(size=MAX_BYTES // 1000))


def _name(path: Path, root: Path) -> str:
    return _readable(path.relative_to(root).as_posix())


def _readable(name: str) -> str:
    """A file's name can hold line breaks, and bytes that are not UTF-8."""
    return printable(os.fsencode(name).decode(errors="replace")).replace("\n", " ")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
