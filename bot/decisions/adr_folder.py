"""Finding the ADRs in a folder, and naming each file that is left out."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from bot.core.errors import Refusal, SetupError
from bot.core.formatting import shorten
from bot.core.i18n import _
from bot.decisions.adr_reading import Adr, date_in, parse_adr
from bot.decisions.adr_status import statuses_in
from bot.decisions.models import ImportedFile
from bot.documents.file import decode
from bot.documents.model import Unreadable
from bot.record.files import owner_of
from bot.record.madr import with_english_headings
from bot.text.credentials import find_credential
from bot.text.typed import printable
from bot.text.words import words_in

MAX_BYTES = 100_000
QUOTED_CHARS = 40
MARKDOWN = {".md", ".markdown", ".mdx"}
PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".drawio", ".puml"}  # They illustrate ADRs.

_TEMPLATE_WORDS = {
    "template",
    "templates",
    "vorlage",
    "modele",
    "plantilla",
    "modelo",
    "テンプレート",
    "模板",
}
_OF_ANY_TEMPLATE = re.compile(r"m?adrs?|decision|record|bare|minimal|short|long|de|\d+|x+|n+")
_NO_NUMBER = re.compile(r"0+|xx+|nn+")
_PLACEHOLDER = re.compile(r"[\[{<].*[\]}>]|(short )?title\b.*", re.IGNORECASE)
_CONTENTS = ("readme", "index", "_index", "toc")


@dataclass(frozen=True)
class FoundAdr:
    adr: Adr
    file: ImportedFile
    day: date | None
    lines: set[str]  # All that the file holds, however it was parsed.
    exported_from: str | None  # The id of the roundtable, if `roundtable export` wrote the file.


@dataclass
class AdrFolder:
    """What a folder holds. A remark is a file's name, and what the person should know about it."""

    adrs: list[FoundAdr] = field(default_factory=list)
    templates: list[FoundAdr] = field(default_factory=list)  # An earlier release may have imported them.
    left_out: list[tuple[str, str]] = field(default_factory=list)
    remarks: list[tuple[str, str]] = field(default_factory=list)


def read_folder(root: Path) -> AdrFolder:
    """Every file that is left out is named, with the cause."""
    if not root.is_dir():
        raise SetupError(f"{root} is not a folder. Name the folder that holds the ADRs, such as docs/adr.")
    folder = AdrFolder()

    def unlisted(error: OSError) -> None:
        folder.left_out.append((_name(Path(error.filename), root), f"{error.strerror}."))

    for parent, children, names in os.walk(root, onerror=unlisted):
        children[:] = sorted(name for name in children if not name.startswith("."))
        links = [name for name in children if Path(parent, name).is_symlink()]
        for path in (Path(parent, name) for name in sorted([*names, *links])):
            if path.name.startswith(".") or path.suffix.lower() in PICTURES:
                continue
            try:
                folder.adrs.append(_read(path, root, folder))
            except (Refusal, Unreadable) as cause:
                folder.left_out.append((_name(path, root), str(cause)))
            except OSError as error:
                folder.left_out.append((_name(path, root), f"{error.strerror}."))
    return folder


def lines_in(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines() if line.strip()}


def _read(path: Path, root: Path, folder: AdrFolder) -> FoundAdr:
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
    file = ImportedFile(
        name=name,
        status=adr.status,
        dated=day is not None,
        path_digest=_digest(os.fsencode(path.resolve())),
        digest=_digest(repr((adr, day)).encode()),
        path=_readable(str(path.resolve())),
    )
    exported_from = owner.partition(",")[0].replace("\\", "") if owner else None
    found = FoundAdr(adr, file, day, lines_in(text), exported_from)
    if _is_template(path, adr):
        folder.templates.append(found)
        raise Refusal(_("It is a template."))
    folder.remarks += [(name, str(remark)) for remark in (*decoded.notes, *_doubts(found))]
    return found


def _is_template(path: Path, adr: Adr) -> bool:
    """Unless the name says nothing else, it takes two signs, since a real ADR can be about e-mail templates."""
    name = words_in(path.stem)
    topic = {word for word in name if not _OF_ANY_TEMPLATE.fullmatch(word)}
    if topic and topic <= _TEMPLATE_WORDS:
        return True
    names = [*name, path.parent.name.lower(), *words_in(adr.title)]
    is_called_so = not _TEMPLATE_WORDS.isdisjoint(names) and not re.search("[1-9]", path.stem)
    signs = [
        is_called_so,
        is_called_so and any(map(_NO_NUMBER.fullmatch, name)),
        bool(adr.date) and not re.search("[1-9]", adr.date),
        _PLACEHOLDER.fullmatch(adr.title) is not None,
        len(statuses_in(adr.status)) > 2,
    ]
    return signs.count(True) > 1


def _doubts(found: FoundAdr) -> Iterator[str]:
    adr = found.adr
    if not adr.status:
        yield _(
            "No status was found, so it is shown as “status unknown”. Add a line such as “Status: accepted”."
        )
    elif found.file.standing == "unknown":
        unclear = _("Its status, “{status}”, is not clear, so it is shown as “status unknown”.")
        yield unclear.format(status=shorten(adr.status, QUOTED_CHARS))
    if adr.date and not found.day:
        unclear = _("Its date, “{date}”, is not clear, so it is undated. Write the date as YYYY-MM-DD.")
        yield unclear.format(date=shorten(adr.date, QUOTED_CHARS))


def _check(path: Path, root: Path) -> None:
    if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(root.resolve())):
        raise Refusal(_("It is a link to something other than a file in this folder."))
    if path.suffix.lower() not in MARKDOWN or not path.is_file():
        raise Refusal(_("It is not a markdown file."))
    if path.stat().st_size > MAX_BYTES:
        raise Refusal(_("It is larger than {size} KB.").format(size=MAX_BYTES // 1000))


def _name(path: Path, root: Path) -> str:
    return _readable(path.relative_to(root).as_posix())


def _readable(name: str) -> str:
    """A file's name can hold line breaks, and bytes that are not UTF-8."""
    return printable(os.fsencode(name).decode(errors="replace")).replace("\n", " ")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
