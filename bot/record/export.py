"""`roundtable export`: the stored roundtables of every workspace, as files."""

from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path

from bot.api.result import Result
from bot.config import ArchiveConfig
from bot.core.errors import NewerFormat
from bot.core.formatting import count
from bot.record.archive import why_not_archived
from bot.record.files import Folder, writing_in
from bot.record.madr import write_decisions
from bot.record.markdown import record
from bot.settings import Settings
from bot.store.channel_settings import ChannelSettingsStore
from bot.store.roundtables import RoundtableStore, all_stores
from bot.table.models import Channel
from bot.table.public_view import PublicView
from bot.table.roundtable import Roundtable


async def export_all(settings: Settings, archive: ArchiveConfig, folder: Path, file_format: str) -> str:
    """The format is record, madr or json. Returns what was done, in words."""
    skipped: Counter[str] = Counter()
    out = Folder(folder, settings.data_dir)
    rules = archive if is_in_git(folder) else None
    if_lost = "Redis stopped answering, so the export is not whole. Run it again."
    async with all_stores(settings, if_lost=if_lost) as stores:
        with writing_in(folder):
            done = await _write(_views(stores, rules, skipped), out, file_format)
    lines = [f"Skipped {count(number, 'roundtable')} {why}." for why, number in skipped.items()]
    lines += [f"A file may have been edited, so it was first copied to {copy}." for copy in out.copies]
    return "\n".join([*lines, f"Wrote {done} to {folder}."])


async def _write(views: AsyncIterator[PublicView], folder: Folder, file_format: str) -> str:
    if file_format == "json":
        return count(len([_write_json(folder, view) async for view in views]), "result")
    if file_format == "madr":
        decided = [view async for view in views if view.table.decisions]
        return count(len(write_decisions(folder, decided)), "decision")
    return count(len([folder.write_record(view.table, record(view)) async for view in views]), "record")


def _write_json(folder: Folder, view: PublicView) -> Path:
    """The name holds the id, so a second export replaces the file, and no other roundtable's."""
    path = folder.path / f"{view.table.record_name.removesuffix('.md')}-{view.table.id}.json"
    folder.path.mkdir(parents=True, exist_ok=True)
    folder.write(path, f"{Result.of(view).model_dump_json(indent=2)}\n")
    return path


def is_in_git(folder: Path) -> bool:
    folder = folder.resolve()
    return any((each / ".git").exists() for each in (folder, *folder.parents))


async def _views(
    stores: list[RoundtableStore], rules: ArchiveConfig | None, skipped: Counter[str]
) -> AsyncIterator[PublicView]:
    """With `rules`, only those roundtables that the git archive would take."""
    for store in stores:
        for table_id in await store.ids():
            try:
                stored = await store.load(table_id)
            except NewerFormat:
                skipped["stored by a newer version"] += 1
                continue
            if not stored or stored.table.deleted:
                continue
            if stored.table.awaits_credential_check:
                skipped["held back for a credential"] += 1
            elif stored.table.imported:
                skipped["imported from ADR files, which stay as they are"] += 1
            elif rules and why_not_archived(rules, stored.table, await _last_known(store, stored.table)):
                skipped["as private, because the folder is in a git repository"] += 1
            else:
                yield await store.view(stored.table)


async def _last_known(store: RoundtableStore, table: Roundtable) -> Channel | None:
    """The roundtable's channel, which counts as private if the bot has seen it so since the question was asked."""
    channels = ChannelSettingsStore(store.redis, store.keys)
    if table.channel and await channels.was_private_since(table.channel.id, table.created_at):
        return table.channel.model_copy(update={"private": True})
    return table.channel
