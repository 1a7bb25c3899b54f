"""Which roundtables the archive takes, what it holds of each, and what its commit says."""

from collections.abc import Iterator
from pathlib import Path

from bot.archive.files import record_path
from bot.config import ArchiveConfig
from bot.core.domain.models import Channel
from bot.core.domain.public_view import PublicView
from bot.core.domain.state import RoundtableState
from bot.core.formatting import count
from bot.core.i18n import _, in_language
from bot.core.notices.archive import NotArchived
from bot.core.render.record import brief_section, record, synthesis_section, turn_section
from bot.core.text.markdown import inline
from bot.core.text.slug import slug
from bot.core.text.typed import printable


def why_not_archived(
    config: ArchiveConfig, table: RoundtableState, channel_now: Channel | None = None
) -> NotArchived | None:
    """Git keeps a record for ever and shows it to every reader, so nothing private goes there unasked."""
    for channel in filter(None, (table.channel, channel_now)):
        if channel.direct or (channel.private and channel.id not in config.private_channels):
            return NotArchived(private="channel")
    # The asker let such a source into one thread, and the answers may quote it even after it is taken out.
    if any(source.restricted and source.from_round is not None for source in table.sources):
        return NotArchived(private="source")
    return None


def entry_files(folder: Path, view: PublicView) -> dict[Path, str]:
    """The text of each file: the record, and for a panel, its parts in a folder of the same name."""
    path = record_path(folder, view.table)
    files = {path: record(view)}
    if view.table.is_panel:
        with in_language(view.table.locale):
            for name, text in _panel_parts(view):
                files[path.with_suffix("") / f"{name}.md"] = printable(f"{text}\n")
    return files


def commit_message(table: RoundtableState) -> str:
    """The result holds nothing that people wrote, except the slug."""
    kinds = [entry.kind for entry in table.events if entry.kind in ("synthesis", "decision", "outcome")]
    participants = count(len(table.participants), "participant")
    return f"Record {kinds[-1]}: {table.slug} ({participants})\n\nRoundtable: {table.id}"


def _panel_parts(view: PublicView) -> Iterator[tuple[str, str]]:
    table = view.table
    yield "brief", f"# {_('Brief')}\n\n{brief_section(view)}"
    for each in table.participants:
        turns = [turn_section(view, turn) for turn, _answer in view.answers if turn.label == each.label]
        if each.role and turns:
            yield slug(each.role), "\n\n".join([f"# {inline(each.label)}", *turns])
    if table.synthesis:
        yield "synthesis", f"# {_('Host Synthesis')}\n\n{synthesis_section(view, table.synthesis, level=2)}"
