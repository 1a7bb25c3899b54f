"""`roundtable import` and `roundtable search`: the commands that work on the log of decisions."""

from dataclasses import dataclass
from pathlib import Path

from redis.asyncio import Redis
from redis.exceptions import RedisError

from bot.api.result import FoundRoundtables, Result
from bot.core.errors import SetupError
from bot.core.formatting import shorten
from bot.core.i18n import _, ngettext
from bot.decisions.adr_import import Folder, read_folder, store_adrs
from bot.decisions.ranking import Matches, parse, rank
from bot.decisions.search import TERMINAL, Searcher
from bot.decisions.wording import not_in_force, standing
from bot.settings import Settings
from bot.slack.client.api import SlackApi, SlackError
from bot.slack.client.connection import signed_in
from bot.slack.client.directory import Directory
from bot.slack.workspace import store_id
from bot.store.cache import Cache
from bot.store.client import connected
from bot.store.index import Index, stored_workspaces
from bot.store.keys import Keys
from bot.store.roundtables import RoundtableStore
from bot.store.server import redis_url
from bot.table.models import Channel
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.wording import synthesis_title
from bot.text.markdown import printable

# `roundtable import`: checks the channel with Slack, stores a folder's ADRs, and says what came of each.


async def import_adrs(settings: Settings, root: Path, channel_id: str) -> str:
    """Returns what was done, in words."""
    folder = read_folder(root)
    if not folder.adrs:
        raise SetupError("\n".join([f"No ADR could be read in {root}.", *_remarks(folder)]))
    configured = settings.redis_url.get_secret_value() if settings.redis_url else None
    async with (
        signed_in(settings) as (client, installation),
        redis_url(configured, settings.data_dir, allow_memory=False) as url,
        connected(url) as redis,
    ):
        try:
            keys = Keys(settings.store_id or await store_id(installation, url))
            channel = await _channel(SlackApi(client, Cache(redis, keys), installation), channel_id)
            results = await store_adrs(RoundtableStore(redis, keys), channel, folder)
        except RedisError:
            raise SetupError(
                "Redis stopped answering or is full, so the import is not whole. Run it again."
            ) from None
    summary = _(
        "{channel}: {new} new, {updated} updated, {unchanged} already there, {left_out} not read."
    ).format(
        channel=f"#{printable(channel.name)}" if channel.name else channel.id,
        new=results["new"],
        updated=results["updated"],
        unchanged=results["unchanged"],
        left_out=len(folder.left_out),
    )
    lines = [*_remarks(folder), summary]
    if count := results["removed"]:
        removed = ngettext(
            "Removed {count} template that an earlier import took for a decision.",
            "Removed {count} templates that an earlier import took for decisions.",
            count,
        )
        lines.append(removed.format(count=count))
    return "\n".join(lines)


async def _channel(api: SlackApi, channel_id: str) -> Channel:
    try:
        facts = await Directory(api).channel(channel_id.strip())
    except SlackError as error:
        raise SetupError(f"Slack did not say what that channel is ({error}). Run it again.") from None
    if facts is None:
        raise SetupError(
            f"The bot cannot see a channel with the id {printable(channel_id)}. The id stands at the foot of the "
            "channel's details, and looks like C0123456. If the channel is private, invite the bot to it."
        )
    return facts.channel


def _remarks(folder: Folder) -> list[str]:
    left_out = (
        _("Not read: {file}: {cause}").format(file=name, cause=cause) for name, cause in folder.left_out
    )
    return [
        printable(line) for line in (*left_out, *(f"{name}: {remark}" for name, remark in folder.remarks))
    ]


# `roundtable search`: the stored roundtables of the terminal and of every workspace, best first.

LINE_CHARS = 200


@dataclass(frozen=True)
class Found:
    """The best hits, and how many there are in all."""

    views: list[PublicView]
    total: int


async def find(settings: Settings, query: str, *, channel_id: str | None, limit: int) -> Found:
    """Whoever can run this can read Redis, so it is not narrowed to what one person sees in Slack."""
    configured = settings.redis_url.get_secret_value() if settings.redis_url else None
    async with redis_url(configured, settings.data_dir, allow_memory=False) as url, connected(url) as redis:
        try:
            return await _find(redis, query, channel_id, limit)
        except RedisError:
            raise SetupError("Redis stopped answering. Search again.") from None


async def _find(redis: Redis, query: str, channel_id: str | None, limit: int) -> Found:
    terms, matches, stores = parse(query), Matches(), dict[str, RoundtableStore]()
    for workspace in await stored_workspaces(redis):
        store = RoundtableStore(redis, Keys(workspace))
        await Index(store).catch_up()
        channels = [channel_id] if channel_id else [TERMINAL, *await Index(store).channels()]
        found = await Searcher(store).matches(terms, channels, decided_only=False)
        stores |= {match.id: store for match in found.found}
        matches.add(found)
    hits, views = rank(terms, matches), []
    for hit in hits[:limit]:
        if stored := await stores[hit.id].load(hit.id):
            views.append(await stores[hit.id].view(stored.table))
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
    results, whole = [], []
    if decision := table.decision:
        results = [
            (_("Decision"), decision.what),
            (_("Outcome"), decision.outcome.text if decision.outcome else ""),
        ]
    elif table.synthesis:
        title = synthesis_title(table, _("Recommendation"))
        whole = [(title, str(table.synthesis.headline.recommendation))]  # It is already short.
    day = table.decided_on if decision else f"{table.created_at:%Y-%m-%d}"
    channel = table.channel
    where = (f"#{channel.name}" if channel.name else channel.id) if channel else _("terminal")
    lines = [
        shorten(table.question, LINE_CHARS),
        *(f"  {name}: {text}" for name, text in whole if text),
        *(f"  {name}: {shorten(text, LINE_CHARS)}" for name, text in results + standing(table) if text),
        "  " + " · ".join(filter(None, (not_in_force(table) or day, where, table.id))),
    ]
    return printable("\n".join(lines))
