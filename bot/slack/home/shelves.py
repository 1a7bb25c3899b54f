"""One person's roundtables, each on one shelf, and the page of them that is on show."""

import asyncio
import time
from dataclasses import dataclass
from enum import StrEnum

from bot.core.parts import Person
from bot.core.table import Roundtable
from bot.core.value import Value
from bot.core.view import visible
from bot.slack.home.sight import Sight, sight_of
from bot.slack.surface import Workspace
from bot.store.index import Card, Index

PAGE_SIZE = 20
DUE_WITHIN_S = 14 * 86400


class Shelf(StrEnum):
    """The values stand in buttons."""

    WAITING = "waiting"
    DUE = "due"
    OPEN = "open"
    DECIDED = "decided"
    ENDED = "ended"
    FOUND = "found"


class Place(Value):
    """Where in the tab someone is. With no shelf, they see the top of every one."""

    shelf: Shelf | None = None
    page: int = 0
    query: str = ""


@dataclass(frozen=True)
class Summary:
    table: Roundtable
    link: str | None  # None until its first message is posted.


@dataclass(frozen=True)
class Page:
    shelf: Shelf
    number: int
    total: int
    summaries: list[Summary]


@dataclass(frozen=True)
class Listing:
    reader: Person
    sight: Sight
    place: Place
    pages: list[Page]


async def listing_for(space: Workspace, reader: Person, place: Place, *, top: int) -> Listing:
    """`top` is how many of each shelf to give, if `place` names none."""
    index = Index(space.engine.tables)
    await index.catch_up()
    sight = await sight_of(space, reader.id, await index.channels())
    cards = await index.cards(sight.channels, place.query)
    shelves = {Shelf.FOUND: cards} if place.query else _shelved(cards, reader.id)
    if place.shelf:
        pages = [await _page(space, reader, place.shelf, shelves[place.shelf], place.page, PAGE_SIZE)]
    else:
        pages = [await _page(space, reader, shelf, on, 0, top) for shelf, on in shelves.items() if on]
    return Listing(reader, sight, place, pages)


def _shelved(cards: list[Card], user_id: str) -> dict[Shelf, list[Card]]:
    shelves: dict[Shelf, list[Card]] = {shelf: [] for shelf in Shelf}
    soon = time.time() + DUE_WITHIN_S
    for card in cards:
        if user_id in card.waits_for.split(","):
            shelves[Shelf.WAITING].append(card)
        elif 0 < card.revisit_at <= soon:
            shelves[Shelf.DUE].append(card)
        elif card.status != "held":
            shelves[Shelf(card.status)].append(card)
    shelves[Shelf.DUE].sort(key=lambda card: card.revisit_at)
    return shelves


async def _page(
    space: Workspace, reader: Person, shelf: Shelf, cards: list[Card], number: int, size: int
) -> Page:
    number = max(min(number, (len(cards) - 1) // size), 0)  # The page may have emptied since it was offered.
    found = await asyncio.gather(*(_summary(space, reader, card) for card in cards[number * size :][:size]))
    return Page(shelf, number, len(cards), [summary for summary in found if summary])


async def _summary(space: Workspace, reader: Person, card: Card) -> Summary | None:
    stored = await space.engine.tables.load(card.id)
    if stored is None or stored.table.deleted or (stored.table.held and stored.table.asker.id != reader.id):
        return None
    table, ts = visible(stored.table), await space.root_ts(card.id)
    assert table.channel
    return Summary(table, space.api.installation.permalink(table.channel.id, ts, ts) if ts else None)
