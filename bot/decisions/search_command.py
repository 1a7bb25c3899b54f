"""`roundtable search`: the stored roundtables of the terminal and of every workspace, best first."""

from dataclasses import dataclass

from bot.api.result import FoundRoundtables, Result
from bot.core.formatting import shorten
from bot.core.i18n import _
from bot.decisions.ranking import Matches, parse, rank
from bot.decisions.search import Searcher
from bot.decisions.wording import not_in_force, row_lines
from bot.settings import Settings
from bot.store.roundtables import RoundtableStore, all_stores
from bot.store.search_entries import TERMINAL
from bot.table.public_view import PublicRoundtable, PublicView
from bot.text.typed import printable

LINE_CHARS = 200


@dataclass(frozen=True)
class Found:
    """The best hits, and how many there are in all."""

    views: list[PublicView]
    total: int


async def find(settings: Settings, query: str, *, channel_id: str | None, limit: int) -> Found:
    """Whoever can run this can read Redis, so it is not narrowed to what one person sees in Slack."""
    terms, matches = parse(query), Matches()
    store_of: dict[str, RoundtableStore] = {}
    async with all_stores(settings, if_lost="Redis stopped answering. Search again.") as stores:
        for store in stores:
            await store.update_index()
            channels = [channel_id] if channel_id else [TERMINAL, *await store.index.channels()]
            found = await Searcher(store).matches(terms, channels, decided_only=False)
            store_of |= {hit.id: store for hit in found.found}
            matches.add(found)
        hits, views = rank(terms, matches), []
        for hit in hits[:limit]:
            if stored := await store_of[hit.id].load(hit.id):
                views.append(await store_of[hit.id].view(stored.table))
    return Found(views, len(hits))


def as_result(found: Found) -> FoundRoundtables:
    return FoundRoundtables(total=found.total, roundtables=[Result.of(view) for view in found.views])


def as_text(found: Found) -> str:
    if not found.total:
        return _("No stored roundtable holds those words.")
    paragraphs = [_described(view.table) for view in found.views]
    if found.total > len(found.views):
        more = _("The best {shown} of {total} are shown. --limit shows more.")
        paragraphs.append(more.format(shown=len(found.views), total=f"{found.total:,}"))
    return "\n\n".join(paragraphs)


def _described(table: PublicRoundtable) -> str:
    results = row_lines(table, lambda text: shorten(text, LINE_CHARS))
    day = table.decided_on if table.decision else f"{table.created_at:%Y-%m-%d}"
    channel = table.channel
    where = (f"#{channel.name}" if channel.name else channel.id) if channel else _("terminal")
    lines = [
        shorten(table.question, LINE_CHARS),
        *(f"  {name}: {text}" for name, text in results if text),
        "  " + " · ".join(filter(None, (not_in_force(table) or day, where, table.id))),
    ]
    return printable("\n".join(lines))
