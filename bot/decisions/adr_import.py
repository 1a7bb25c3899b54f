"""`roundtable import`: finding the ADRs in a folder, and storing them in a channel's log."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from bot import clock
from bot.core.errors import Refusal, SetupError
from bot.core.formatting import shorten
from bot.core.i18n import _
from bot.decisions.adr_reading import Adr, date_in, parse_adr
from bot.decisions.adr_status import statuses_in
from bot.decisions.models import Decision, ImportedFile
from bot.decisions.related import renew_links
from bot.documents.file import decode
from bot.documents.model import Unreadable
from bot.record.files import owner_of
from bot.record.madr import with_english_headings
from bot.store.roundtables import RoundtableStore
from bot.table.models import Channel, Person
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable
from bot.text.credentials import find_credential
from bot.text.markdown import printable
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

PATH_IN_CHECKOUT = 4  # As many parts as billing/docs/adr/0001.md has.

NOBODY = "import"  # Stands for a user id. No user has it, so only an admin can delete an imported decision.
MAX_NAME_CHARS = 80
NOON = time(12, tzinfo=UTC)  # Noon UTC is the same day in nearly every time zone.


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


# Recognising the files that were imported before. In doubt a file is new, since a wrong match overwrites a decision.


@dataclass(frozen=True)
class _Pair:
    """A file, and a stored decision that may have come from it."""

    found: FoundAdr
    table: PublicRoundtable
    stored: ImportedFile

    @property
    def folder(self) -> Path:
        """The folder that the decision came from. All that format 2 stored count as one."""
        return Path(self.stored.path).parent

    @property
    def has_same_path(self) -> bool:
        return self.stored.path_digest == self.found.file.path_digest

    @property
    def has_same_title(self) -> bool:
        return self.table.question == self.found.adr.title

    @property
    def has_same_day(self) -> bool:
        return self.table.decided_on == str(self.found.day or "")

    @cached_property
    def missing_lines(self) -> int:
        """How many of the decision's lines the file lacks."""
        decision = self.table.decisions[-1]
        text = "\n".join((decision.what, decision.why, decision.dissent, self.table.context))
        return len(lines_in(text) - self.found.lines)

    @property
    def is_intact(self) -> bool:
        """The file says what was stored. Format 2 came with another parser, so its digests may differ all the same."""
        if self.stored.digest == self.found.file.digest:
            return True
        is_format_2 = not self.stored.path
        has_other_day = self.stored.dated and not self.has_same_day
        return is_format_2 and self.has_same_title and not has_other_day and not self.missing_lines

    @property
    def was_moved(self) -> bool:
        """The earlier file is gone, or lies at the same place in another checkout."""
        old, new = Path(self.stored.path), Path(self.found.file.path)
        is_same_place = old.parts[-PATH_IN_CHECKOUT:] == new.parts[-PATH_IN_CHECKOUT:]
        return bool(self.stored.path) and (is_same_place or not old.exists())


def recognised(adrs: list[FoundAdr], tables: list[PublicRoundtable]) -> dict[str, str]:
    """The id of the decision that each file already has, by the digest of its path. No two files get the same."""
    stored = [(table, table.imported) for table in tables if table.imported]
    pairs = [
        _Pair(found, table, file)
        for found in adrs
        for table, file in stored
        if found.file.digest == file.digest or _base_name(found.file) == _base_name(file)
    ]
    copied = _copied_folders(pairs)
    replaced = _replaced_folders(adrs, [file for _table, file in stored])
    signs: list[Callable[[_Pair], bool]] = [  # From the surest to the least sure.
        lambda pair: pair.has_same_path and pair.is_intact,
        lambda pair: pair.stored.digest == pair.found.file.digest,
        lambda pair: pair.has_same_path and pair.folder not in replaced,
        lambda pair: pair.is_intact,
        lambda pair: pair.has_same_title and pair.folder in copied,
        lambda pair: pair.has_same_title and pair.has_same_day and not pair.has_same_path and pair.was_moved,
    ]
    known: dict[str, str] = {}
    for sign in signs:
        for pair in sorted(filter(sign, pairs), key=lambda pair: pair.missing_lines):
            if pair.table.id not in known.values():
                known.setdefault(pair.found.file.path_digest, pair.table.id)
    return known


def _copied_folders(pairs: list[_Pair]) -> set[Path]:
    """The earlier folders of which this one is a copy: most files with the same name and title are intact."""
    intact = defaultdict[Path, list[bool]](list)
    for pair in pairs:
        if pair.has_same_title:
            intact[pair.folder].append(pair.is_intact)
    return {folder for folder, each in intact.items() if each.count(True) > each.count(False)}


def _replaced_folders(adrs: list[FoundAdr], stored: list[ImportedFile]) -> set[Path]:
    """The folders that now hold another project's ADRs, as a container's /adr may: they share one name at most."""
    before, now = _names_by_folder(stored), _names_by_folder([each.file for each in adrs])
    return {
        folder
        for folder, names in now.items()
        if len(names & before[folder]) == 1 and len(names) > 1 and len(before[folder]) > 1
    }


def _names_by_folder(files: list[ImportedFile]) -> defaultdict[Path, set[str]]:
    names = defaultdict[Path, set[str]](set)
    for file in files:
        names[Path(file.path).parent].add(_base_name(file))
    return names


def _base_name(file: ImportedFile) -> str:
    return file.name.rpartition("/")[2]


# Storing ADRs in a channel's log. Each becomes a stopped roundtable with a decision, and no seats or thread.

Effect = Literal["new", "updated", "unchanged", "removed"]


async def store_adrs(store: RoundtableStore, channel: Channel, folder: AdrFolder) -> Counter[Effect]:
    """Add the new ones, bring the others up to date, and remove templates that were taken for ADRs. Nothing is posted."""
    await store.update_index()
    tables = await store.load_all_public([entry.id for entry in await store.index.entries([channel.id])])
    in_log = {table.id for table in tables}
    distinct = list(
        {each.file.digest: each for each in folder.adrs if each.exported_from not in in_log}.values()
    )
    known = recognised([*distinct, *folder.templates], tables)
    results = Counter[Effect]({"unchanged": len(folder.adrs) - len(distinct)})
    for found in distinct:
        table_id = known.get(found.file.path_digest) or _new_id(channel, found.file, in_log)
        results[await _store(store, _as_roundtable(table_id, channel, found))] += 1
    for template in folder.templates:
        if template_id := known.get(template.file.path_digest):
            await _remove(store, template_id)
            results["removed"] += 1
    return results


async def _remove(store: RoundtableStore, table_id: str) -> None:
    """It leaves lists and search at once, and `serve` then purges it."""
    while stored := await store.load(table_id):
        stored.table.deleted = True
        if await store.save(stored.table, stored.version):
            return


async def _store(store: RoundtableStore, table: Roundtable) -> Effect:
    while True:
        stored = await store.load(table.id)
        old = stored.table if stored else None
        if old and old.imported == table.imported and not old.deleted:
            return "unchanged"
        if old and old.decision:
            table.decisions[-1].superseded_by = old.decision.superseded_by
        quoting = await store.quoting(table, partial(renew_links, table)) if old else []
        if await store.save(table, stored.version if stored else 0, quoting):
            is_same = old and old.imported and table.imported and old.imported.digest == table.imported.digest
            return "unchanged" if is_same else "updated" if old else "new"


def _new_id(channel: Channel, file: ImportedFile, taken: set[str]) -> str:
    """Two imports that run at once make the same id, and so store one decision."""
    table_id = f"{channel.id} {file.path_digest} {file.digest}"
    while (table_id := hashlib.sha256(table_id.encode()).hexdigest()[:12]) in taken:
        continue  # That decision began as this file, and has since followed it to another name and text.
    return table_id


def _as_roundtable(table_id: str, channel: Channel, found: FoundAdr) -> Roundtable:
    adr, now = found.adr, clock.now()
    deciders = Person(id=NOBODY, name=shorten(adr.deciders, MAX_NAME_CHARS))
    decision = Decision(
        by=deciders,
        owner=deciders,
        at=datetime.combine(found.day, NOON) if found.day else now,
        what=adr.decision,
        why=adr.why,
        dissent=adr.dissent,
    )
    return Roundtable(
        id=table_id,
        created_at=now,  # The retention period runs from the import.
        now=now,
        asker=deciders,
        channel=channel,
        question=adr.title,
        context=adr.rest,
        participants=[],
        hosts=[],
        decisions=[decision],
        stopped=True,
        record_covers=0,
        imported=found.file,
    )
