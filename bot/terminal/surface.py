"""The terminal, as the engine sees it: a record to keep current, and local files to read."""

import asyncio
from contextlib import suppress
from pathlib import Path

from bot.core.errors import SetupError
from bot.documents.model import MAX_BYTES, Unreadable
from bot.engine.engine import Engine, Gone, Surface
from bot.record.files import Folder, writing_in
from bot.record.madr import write_decisions
from bot.record.markdown import record
from bot.sources.models import PIPED, Evidence, Source
from bot.sources.notices import CannotOpen, ThreadInTerminal
from bot.store.claims import Lease
from bot.table.public_view import PublicView
from bot.table.roundtable import Roundtable


class TerminalSurface(Surface):
    """Keeps the record on disk current, and tells the session whenever the roundtable has changed."""

    def __init__(self, engine: Engine, folder: Folder, piped: bytes = b"") -> None:
        self.changed = asyncio.Event()
        self.path: Path | None = None
        self.view: PublicView | None = None  # The roundtable as it was last seen.
        self._engine = engine
        self._folder = folder
        self._piped = piped
        self._written = ""
        self._writing = asyncio.Lock()

    async def deliver(self, table: Roundtable, lease: Lease) -> float | None:
        self.changed.set()
        with suppress(SetupError, Gone):  # The session meets the same fault when it next looks, and says so.
            await self.look(table.id)
        return None

    async def read(self, table: Roundtable, source: Source) -> Evidence:
        if source.kind != "file":
            raise Unreadable(ThreadInTerminal())
        data = self._piped if source.location == PIPED else await asyncio.to_thread(_bytes_of, source)
        return await self._engine.reader.read_given_file(source, data)

    async def report_lost(self, table: Roundtable, cause: str) -> None:
        self.changed.set()  # The session then looks for the roundtable, and prints the cause itself.

    async def look(self, table_id: str) -> tuple[Roundtable, PublicView]:
        """The roundtable as it stands, and what may be seen of it, once the record on disk says the same."""
        async with self._writing:
            table = await self._engine.get(table_id)
            return table, await self.write_record(table)

    async def write_adr(self, table_id: str) -> Path:
        """Write the ADRs as an export does, and return the path of the present decision's."""
        _table, view = await self.look(table_id)
        with writing_in(self._folder.path):
            return write_decisions(self._folder, [view])[-1]

    async def remove_record(self) -> None:
        async with self._writing:
            if self.path:
                self.path.unlink(missing_ok=True)
            self.path = self.view = None

    async def write_record(self, table: Roundtable) -> PublicView:
        self.view = view = await self._engine.store.view(table)
        if (text := record(view)) != self._written:
            with writing_in(self._folder.path):
                self.path = self._folder.write_record(table, text)
            self._written = text
        return view


def _bytes_of(source: Source) -> bytes:
    try:
        with Path(source.location).open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Unreadable(CannotOpen(error=str(error.strerror))) from None
