"""The roundtables that one person can see, sorted into sections, and the page of them that is on show."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from bot import clock
from bot.core.errors import NewerFormat
from bot.core.value import Value
from bot.decisions.ranking import Hit
from bot.decisions.search import Searcher
from bot.decisions.tally import Tally
from bot.slack.client.api import Json, OutcomeUnknown, Rejected
from bot.slack.workspace import Workspace
from bot.store.derived import ADMINS, IndexEntry
from bot.store.index import Index
from bot.table.actions import KEEP
from bot.table.models import Person
from bot.table.public_view import PublicRoundtable

WAIT_S = 5
EVERY_KIND = "public_channel,private_channel,mpim,im"
PAGE_SIZE = 20
DUE_WITHIN_S = 14 * 86400
AWAITS_DECISION_S = 30 * 86400  # After this long without activity, a synthesis counts as left undecided.


@dataclass(frozen=True)
class VisibleChannels:
    """The channels whose roundtables one person may be shown."""

    full_member: bool
    own: dict[str, Json]  # The conversations that they are in, by id.
    channels: list[str]  # Those with roundtables that they can see.

    def is_dm(self, channel_id: str) -> bool:
        channel = self.own.get(channel_id, {})
        return bool(channel.get("is_im") or channel.get("is_mpim"))

    @property
    def places_to_ask(self) -> dict[str, str]:
        """Their channels' names by id, starting with those that have had a roundtable."""
        used = set(self.channels)
        live = [each for each in self.own.values() if not (each.get("is_archived") or self.is_dm(each["id"]))]
        live.sort(key=lambda each: (each["id"] not in used, each["name"]))
        return {each["id"]: each["name"] for each in live}


async def visible_channels(space: Workspace, user_id: str, used: set[str]) -> VisibleChannels:
    """`used` is the channels that have had a roundtable. Raises `SlackError` rather than guess.

    Slack is asked every time, since channels turn private and people leave them.
    """
    try:
        async with asyncio.timeout(WAIT_S):
            full_member = await space.directory.sees_public_channels(user_id, fresh=True)
            workspaces = await space.directory.workspaces_of(user_id)
            own = await _conversations(space, workspaces, user=user_id, types=EVERY_KIND)
            seen = set(own)
            if full_member and used - seen:
                # The bot joins wherever it posts, and its own list is far shorter than the workspace's.
                seen.update(await _conversations(space, workspaces, types="public_channel"))
    except TimeoutError:
        raise OutcomeUnknown from None
    return VisibleChannels(full_member, own, sorted(used & seen))


async def _conversations(space: Workspace, workspaces: list[str], **args: str) -> dict[str, Json]:
    """An org-wide token has to name each workspace. A workspace's own token ignores the name."""

    async def in_workspace(team_id: str) -> list[Json]:
        try:
            return await space.api.pages(
                "users.conversations", "channels", within_s=WAIT_S, most=None, team_id=team_id, **args
            )
        except Rejected as rejected:
            if space.api.installation.org_wide and rejected.code == "team_access_not_granted":
                return []  # The app has not been added to that workspace.
            raise

    found = await asyncio.gather(*map(in_workspace, workspaces))
    return {channel["id"]: channel for channels in found for channel in channels}


class Section(StrEnum):
    """The values stand in buttons."""

    WAITING = "waiting"
    DUE = "due"
    OPEN = "open"
    UNDECIDED = "undecided"
    DECIDED = "decided"
    ENDED = "ended"
    FOUND = "found"


class HomeLocation(Value):
    """Where in the tab someone is. With no section, they see the top of every one."""

    section: Section | None = None
    page: int = 0
    query: str = ""


@dataclass(frozen=True)
class Summary:
    table: PublicRoundtable
    link: str | None  # None until its first message is posted.


@dataclass(frozen=True)
class Page:
    section: Section
    number: int
    total: int
    summaries: list[Summary]


@dataclass(frozen=True)
class Listing:
    reader: Person
    visible: VisibleChannels
    location: HomeLocation
    pages: list[Page]
    tally: Tally | None = None  # Only on the overview.


async def listing_for(space: Workspace, reader: Person, location: HomeLocation, *, top: int) -> Listing:
    """`top` is how many of each section to give, if `location` names none."""
    index = Index(space.engine.store)
    await index.catch_up()
    visible = await visible_channels(space, reader.id, await index.channels())
    if location.query:
        hits = await Searcher(space.engine.store).search(location.query, visible.channels)
        page = await _page(space, reader, Section.FOUND, hits, location.page, PAGE_SIZE)
        return Listing(reader, visible, location, [page])
    entries = await index.entries(visible.channels)
    seals = await _seals_waiting(index, entries, reader.id, visible)
    by_section = _by_section(entries, reader, seals)
    if location.section:
        pages = [
            await _page(
                space, reader, location.section, by_section[location.section], location.page, PAGE_SIZE
            )
        ]
    else:
        pages = [await _page(space, reader, section, on, 0, top) for section, on in by_section.items() if on]
    tally = None if location.section else Tally.of(entry.scorecard for entry in entries)
    return Listing(reader, visible, location, pages, tally)


async def _seals_waiting(
    index: Index, entries: list[IndexEntry], user_id: str, visible: VisibleChannels
) -> set[str]:
    """The sealed roundtables without this person's position. A channel that they only browse expects none."""
    sealed = {
        entry.id for entry in entries if entry.positions_by is not None and user_id not in entry.positions_by
    }
    browsed = [channel for channel in visible.channels if channel not in visible.own]
    return sealed - {entry.id for entry in await index.entries(browsed)} if sealed and browsed else sealed


def _by_section(
    entries: list[IndexEntry], reader: Person, seals: set[str]
) -> dict[Section, list[IndexEntry]]:
    """Each roundtable is in one section. A reopened one also stays among the decided."""
    by_section: dict[Section, list[IndexEntry]] = {section: [] for section in Section}
    now, names = clock.timestamp(), {reader.id, ADMINS} if reader.admin else {reader.id}
    for entry in entries:
        if entry.id in seals or not names.isdisjoint(entry.waits_for):
            by_section[Section.WAITING].append(entry)
        elif 0 < entry.revisit_at <= now + DUE_WITHIN_S:
            by_section[Section.DUE].append(entry)
        elif entry.status == "undecided" and entry.at / 1e6 < now - AWAITS_DECISION_S:
            by_section[Section.ENDED].append(entry)
        elif entry.status == "reopened":
            by_section[Section.OPEN].append(entry)
        elif entry.status != "held":
            by_section[Section(entry.status)].append(entry)
        if entry.status == "reopened":
            by_section[Section.DECIDED].append(entry)
    by_section[Section.DUE].sort(key=lambda entry: entry.revisit_at)
    return by_section


async def _page(
    space: Workspace,
    reader: Person,
    section: Section,
    entries: Sequence[IndexEntry | Hit],
    number: int,
    size: int,
) -> Page:
    number = max(
        min(number, (len(entries) - 1) // size), 0
    )  # The page may have emptied since it was offered.
    found = await asyncio.gather(
        *(_summary(space, reader, entry) for entry in entries[number * size :][:size])
    )
    return Page(section, number, len(entries), [summary for summary in found if summary])


async def _summary(space: Workspace, reader: Person, entry: IndexEntry | Hit) -> Summary | None:
    try:
        stored = await space.engine.store.load(entry.id)
    except NewerFormat:
        return None
    if (
        stored is None
        or stored.table.deleted
        or (stored.table.is_withdrawn and not KEEP.permits(stored.table, reader))
        or (stored.table.awaits_credential_check and stored.table.responsible.id != reader.id)
    ):
        return None
    table, ts = PublicRoundtable.of(stored.table), await space.root_ts(entry.id)
    assert table.channel
    return Summary(table, space.api.installation.permalink(table.channel.id, ts, ts) if ts else None)
