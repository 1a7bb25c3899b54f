"""Storing ADRs in a channel's log, each as a stopped roundtable with a decision, and no seats or thread.

A file that was imported before updates its decision. In doubt a file is new, since a wrong match overwrites one.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, time
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from bot import clock
from bot.core.formatting import shorten
from bot.decisions.adr_folder import AdrFolder, FoundAdr, lines_in
from bot.decisions.models import Decision, ImportedFile
from bot.decisions.related import renew_links
from bot.store.roundtables import RoundtableStore
from bot.table.models import Channel, Person
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable

PATH_IN_CHECKOUT = 4  # As many parts as billing/docs/adr/0001.md has.

NOBODY = "import"  # Stands for a user id. No user has it, so only an admin can delete an imported decision.
MAX_NAME_CHARS = 80
NOON = time(12, tzinfo=UTC)  # Noon UTC is the same day in nearly every time zone.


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
