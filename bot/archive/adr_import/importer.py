"""Storing ADRs in a channel's log. Each becomes a stopped roundtable with a decision, and no seats or thread."""

import hashlib
from collections import Counter
from datetime import UTC, datetime, time
from typing import Literal

from bot import clock
from bot.archive.adr_import.folder import Folder, FoundAdr
from bot.archive.adr_import.matching import recognised
from bot.core.domain.models import Channel, Person
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.team import Decision, ImportedFile
from bot.core.formatting import shorten
from bot.store.index import Index
from bot.store.referenced import load_all_public
from bot.store.roundtables import RoundtableStore

Result = Literal["new", "updated", "unchanged", "removed"]

NOBODY = "import"  # Stands for a user id. No user has it, so only an admin can delete an imported decision.
MAX_NAME_CHARS = 80
NOON = time(12, tzinfo=UTC)  # Noon UTC is the same day in nearly every time zone.


async def store_adrs(store: RoundtableStore, channel: Channel, folder: Folder) -> Counter[Result]:
    """Add the new ones, bring the others up to date, and remove templates that were taken for ADRs. Nothing is posted."""
    index = Index(store)
    await index.catch_up()
    tables = await load_all_public(store, [entry.id for entry in await index.entries([channel.id])])
    in_log = {table.id for table in tables}
    distinct = list(
        {each.file.digest: each for each in folder.adrs if each.exported_from not in in_log}.values()
    )
    known = recognised([*distinct, *folder.templates], tables)
    results = Counter[Result]({"unchanged": len(folder.adrs) - len(distinct)})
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


async def _store(store: RoundtableStore, table: Roundtable) -> Result:
    while True:
        stored = await store.load(table.id)
        old = stored.table if stored else None
        if old and old.imported == table.imported and not old.deleted:
            return "unchanged"
        if old and old.decision:
            table.decisions[-1].superseded_by = old.decision.superseded_by
        if await store.save(table, stored.version if stored else 0):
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
