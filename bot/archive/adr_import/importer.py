"""Storing ADRs in a channel's log. Each becomes a stopped roundtable with a decision, and no seats or thread."""

import hashlib
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, time
from pathlib import PurePosixPath
from typing import Literal

from bot import clock
from bot.archive.adr_import.folder import FoundAdr
from bot.core.domain.models import Channel, Person
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.team import Decision, ImportedFile
from bot.core.formatting import shorten
from bot.store.index import Index
from bot.store.referenced import load_all_public
from bot.store.roundtables import RoundtableStore

Result = Literal["new", "updated", "unchanged"]

NOBODY = "import"  # Stands for a user id. No user has it, so only an admin can delete an imported decision.
MAX_NAME_CHARS = 80
NOON = time(12, tzinfo=UTC)  # Noon UTC is the same day in nearly every time zone.

# How a file is recognised as one that was imported before, from the surest sign to the least sure.
_IDENTITIES: list[Callable[[ImportedFile, str], object]] = [
    lambda file, title: file.digest,
    lambda file, title: file.path_digest,
    lambda file, title: (PurePosixPath(file.name).name, title),  # It was edited, in another checkout.
]


async def store_adrs(store: RoundtableStore, channel: Channel, adrs: list[FoundAdr]) -> Counter[Result]:
    """Add the new ones, and bring the others up to date. Nothing is removed, and nothing is posted."""
    index = Index(store)
    await index.catch_up()
    tables = await load_all_public(store, [entry.id for entry in await index.entries([channel.id])])
    in_log = {table.id: table for table in tables}
    distinct = list({each.file.digest: each for each in adrs if each.exported_from not in in_log}.values())
    known = _recognised(distinct, list(in_log.values()))
    results = Counter[Result]({"unchanged": len(adrs) - len(distinct)})
    for found in distinct:
        table_id = known.get(found.file.digest) or _new_id(channel, found.file)
        results[await _store(store, _as_roundtable(table_id, channel, found))] += 1
    return results


def _recognised(adrs: list[FoundAdr], tables: list[PublicRoundtable]) -> dict[str, str]:
    """The id of the decision that each file already has, by the file's digest. No two files get the same."""
    known: dict[str, str] = {}
    for identity in _IDENTITIES:
        taken = set(known.values())
        free = {identity(t.imported, t.question): t.id for t in tables if t.imported and t.id not in taken}
        for found in adrs:
            if found.file.digest not in known and (
                id_ := free.pop(identity(found.file, found.adr.title), None)
            ):
                known[found.file.digest] = id_
    return known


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


def _new_id(channel: Channel, file: ImportedFile) -> str:
    """Two imports that run at once make the same id, and so store one decision."""
    return hashlib.sha256(f"{channel.id} {file.path_digest} {file.digest}".encode()).hexdigest()[:12]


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
