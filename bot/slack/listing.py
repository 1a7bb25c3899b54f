"""The roundtables that one person can see, sorted into sections, and the page of them that is on show."""

import asyncio
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from bot import clock
from bot.core.value import Value
from bot.decisions.search import Searcher
from bot.decisions.tally import Tally
from bot.slack.client.api import Json, OutcomeUnknown
from bot.slack.workspace import Workspace
from bot.store.derived import ADMINS, Index, IndexEntry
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
            list_channels = partial(space.api.channels, "users.conversations", workspaces, within_s=WAIT_S)
            own = await list_channels(user=user_id, types=EVERY_KIND)
            seen = set(own)
            if full_member and used - seen:
                # The bot joins wherever it posts, and its own list is far shorter than the workspace's.
                seen.update(await list_channels(types="public_channel"))
    except TimeoutError:
        raise OutcomeUnknown from None
    return VisibleChannels(full_member, own, sorted(used & seen))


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
    await space.engine.store.update_index()
    index = space.engine.store.index
    visible = await visible_channels(space, reader.id, await index.channels())
    entries = [] if location.query else await index.entries(visible.channels)
    by_section = _by_section(entries, reader, await _seals_waiting(index, entries, reader.id, visible))
    ids = {section: [entry.id for entry in listed] for section, listed in by_section.items()}
    if location.query:
        hits = await Searcher(space.engine.store).search(location.query, visible.channels)
        ids[Section.FOUND] = [hit.id for hit in hits]

    async def page(section: Section, number: int, size: int) -> Page:
        total = len(ids[section])
        number = max(min(number, (total - 1) // size), 0)  # The page may have emptied since it was offered.
        found = await asyncio.gather(
            *(_summary(space, reader, each) for each in ids[section][number * size :][:size])
        )
        return Page(section, number, total, [summary for summary in found if summary])

    if location.section:
        return Listing(reader, visible, location, [await page(location.section, location.page, PAGE_SIZE)])
    pages = [await page(section, 0, top) for section in Section if ids[section]]
    return Listing(reader, visible, location, pages, Tally.of(entry.scorecard for entry in entries))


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


async def _summary(space: Workspace, reader: Person, table_id: str) -> Summary | None:
    stored = await space.engine.store.load_if_readable(table_id)
    if (
        stored is None
        or stored.table.deleted
        or (stored.table.is_withdrawn and not KEEP.permits(stored.table, reader))
        or (stored.table.awaits_credential_check and stored.table.responsible.id != reader.id)
    ):
        return None
    return Summary(PublicRoundtable.of(stored.table), await space.link(stored.table))
