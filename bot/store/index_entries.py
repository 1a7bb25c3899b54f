"""The entries of the summary index, which are derived from a roundtable and written together with it.

An entry has two lines: an `IndexEntry`, and the folded words that a search looks through. To change either,
raise `VERSION`. Entries of any other version are ignored, and `Index.catch_up` writes them again.
"""

import re
import unicodedata
from typing import NamedTuple

from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.roundtable import WORKING, Roundtable, Stage
from bot.store.keys import Keys

VERSION = 1

_ACCENTS = re.compile("[\u0300-\u036f]")


class IndexEntry(NamedTuple):
    """Enough to sort a roundtable and to put it in a section of a list. It holds nothing that anyone said."""

    id: str
    status: str  # held, open, decided or ended.
    at: int  # The microsecond of its decision, or else of its last activity.
    revisit_at: int  # In seconds, or 0 if no outcome is expected.
    waits_for: str  # User ids, between commas.


def on_write(keys: Keys, table: Roundtable) -> list[tuple[str | int, ...]]:
    """Every command has four parts, because the script in `Index.catch_up` reads them in fours."""
    commands: list[tuple[str | int, ...]] = [("ZADD", keys.indexed, VERSION, table.id)]
    if table.channel:
        commands += [
            ("ZADD", keys.channels, 0, table.channel.id),
            ("HSET", keys.index(table.channel.id), table.id, _entry(PublicRoundtable.of(table))),
        ]
    return commands


def on_purge(keys: Keys, table: Roundtable) -> list[tuple[str | int, ...]]:
    entry = [("HDEL", keys.index(table.channel.id), table.id)] if table.channel else []
    return [("ZREM", keys.indexed, table.id), *entry]


def fold(text: str) -> str:
    """Text as a search compares it: on one line, whatever its case, accents or width."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).replace("ı", "i")
    return " ".join(unicodedata.normalize("NFC", bare).split())


def _entry(table: PublicRoundtable) -> str:
    if table.deleted:
        return "\n"  # It has no version, so it is never read. The purge removes it.
    decision, stage = table.decision, table.stage
    status, at, waits_for = "decided" if decision else "ended", table.active_at, []
    if stage not in (Stage.CONCLUDED, Stage.STOPPED):
        status = "held" if table.awaits_credential_check else "open"
        waits_for += [] if stage in WORKING else [table.asker.id]
    elif decision:
        at = decision.at
    revisit_at = 0
    if decision and decision.revisit_at and not decision.outcome:
        revisit_at = int(decision.revisit_at.timestamp())
        waits_for += [decision.owner.id] if decision.reminded else []
    entry = IndexEntry(table.id, status, int(at.timestamp() * 1e6), revisit_at, ",".join(waits_for))
    return f"{VERSION} {' '.join(map(str, entry))}\n{fold(_words(table))}"


def _words(table: PublicRoundtable) -> str:
    if not (decision := table.decision):
        return table.question
    outcome = decision.outcome.text if decision.outcome else ""
    return " ".join([table.question, decision.what, decision.why, decision.dissent, outcome])


def parse_entry(line: str) -> IndexEntry:
    table_id, status, at, revisit_at, waits_for = line.split(" ")
    return IndexEntry(table_id, status, int(at), int(revisit_at), waits_for)
