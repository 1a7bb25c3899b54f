"""What the archive holds of one roundtable, and what its commit says."""

from collections.abc import Iterator
from pathlib import Path

from bot.archive.files import replace, write_record
from bot.core.domain.public_view import PublicView
from bot.core.domain.state import RoundtableState
from bot.core.formatting import count
from bot.core.i18n import _, in_language
from bot.core.render.record import brief_section, record, synthesis_section, turn_section
from bot.core.text.markdown import inline
from bot.core.text.slug import slug
from bot.core.text.typed import printable


def write_entry(folder: Path, view: PublicView) -> list[Path]:
    """The record, and for a panel, its parts in a folder of the same name."""
    paths = [write_record(folder, view.table, record(view))]
    parts = paths[0].with_suffix("")
    with in_language(view.table.locale):
        texts = list(_panel_parts(view)) if view.table.is_panel else []
    for name, text in texts:
        parts.mkdir(exist_ok=True)
        paths.append(parts / f"{name}.md")
        replace(paths[-1], printable(f"{text}\n"))
    return paths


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
