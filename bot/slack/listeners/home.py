"""App Home and `/roundtable list`."""

import asyncio
import random
import secrets
from contextlib import suppress

from pydantic import ValidationError
from redis.exceptions import RedisError

from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.engine.create import ChannelRoster
from bot.slack.client.api import Json, SlackError
from bot.slack.listeners.interaction import NO_STORE, Handler, Interaction, open_when_ready
from bot.slack.listing import HomeLocation, Listing, Section, Summary, listing_for
from bot.slack.views.blocks import modal, section
from bot.slack.views.forms import start
from bot.slack.views.home import TOP, spending_blocks, tab, unavailable
from bot.slack.views.rows import brief_list
from bot.slack.workspace import withdraw_if_deleted

LISTED = 4  # Rows listed from each section. More might not fit one message.
PUBLISH_WAIT_S = 10
LOOKS_PER_LIST = 5
LOOKS_A_MINUTE = 10  # Of Slack's 50 reads of a thread. The rest are kept for records and sources.
CHANNELS_UNKNOWN = N_(
    "Slack did not say which channels you can see, so no roundtables are shown. Try again in a minute."
)


async def show_list(act: Interaction) -> None:
    try:
        listing = await listing_for(act.space, await act.person(), HomeLocation(), top=LISTED)
    except SlackError:
        await act.tell(_(CHANNELS_UNKNOWN))
    else:
        await act.show(brief_list(listing))


async def opened(act: Interaction) -> None:
    """Someone who opened a hit, and has come back, finds their search as they left it."""
    if act.event.get("tab") == "home":
        left_at = _location(act.event.get("view") or {})
        if listing := await _publish(act, left_at if left_at.query else HomeLocation()):
            act.space.engine.spawn(_drop_withdrawn_rows(act, listing))


async def search(act: Interaction) -> None:
    query = " ".join(act.value.split())
    await _publish(act, HomeLocation(section=Section.FOUND if query else None, query=query))


async def turn_to(act: Interaction) -> None:
    chosen = Section(act.ref.key) if act.ref.key else None
    query = _location(act.body["view"]).query if chosen is Section.FOUND else ""
    await _publish(act, HomeLocation(section=chosen, page=act.ref.item, query=query))


async def ask_in(act: Interaction) -> None:
    await open_when_ready(act, _start_form(act))
    await _publish(act, HomeLocation())  # Clears the menu, so that the same channel can be chosen again.


async def _start_form(act: Interaction) -> Json:
    directory, engine = act.space.directory, act.space.engine
    facts = await directory.channel(act.value, fresh=True)
    if facts is None or not await directory.can_see(act.user_id, facts.channel):
        raise Refusal(_("One of us is no longer in that channel."))
    settings = await engine.channel_settings.get(facts.channel.id)
    return start(ChannelRoster(engine.config, engine.roster, facts.channel, settings=settings))


def refreshing(handler: Handler) -> Handler:
    """Let a thread's button work in the tab too, or in a dialog opened from it. Its answer appears there."""

    async def handle(act: Interaction) -> None:
        if not (view := act.body.get("view")):
            await handler(act)
            return
        said = act.collected = []
        try:
            await handler(act)
        except Refusal as refusal:
            await act.tell(str(refusal))
        finally:
            act.collected = None
        if view["type"] == "home":
            await _publish(act, _location(view), *said)
            return
        answer = modal("Roundtable", said or [section(_("Done. You can close this."))])
        await act.redraw(view["id"], answer, within_s=PUBLISH_WAIT_S)
        await _publish(act, HomeLocation())

    return handle


def refresh_later(act: Interaction) -> None:
    """Draw the tab again where its reader was. It runs in the background, so that a form closes without waiting."""
    act.space.engine.spawn(_publish(act, _parsed(act.ref.home)))


def _location(view: Json) -> HomeLocation:
    return _parsed(view.get("private_metadata", ""))


def _parsed(location: str) -> HomeLocation:
    try:
        return HomeLocation.model_validate_json(location)
    except ValidationError:
        return HomeLocation()


async def _publish(act: Interaction, location: HomeLocation, *notes: Json) -> Listing | None:
    """Draw the tab. Returns what it lists, unless that could not be found out."""
    listing = None
    try:
        listing = await listing_for(act.space, await act.person(), location, top=TOP)
        view = tab(listing, await spending_blocks(act.space, listing), list(notes))
    except SlackError:
        view = unavailable(_(CHANNELS_UNKNOWN), location, list(notes))
    except RedisError:
        view = unavailable(_(NO_STORE), location, list(notes))
    with suppress(SlackError):  # Whatever was asked for is done, and the next visit draws the tab again.
        await act.space.api.call_with_retry(
            "views.publish", within_s=PUBLISH_WAIT_S, user_id=act.user_id, view=view
        )
    return listing


async def _drop_withdrawn_rows(act: Interaction, listing: Listing) -> None:
    """Check a random few of the rows for a deleted channel message, within the budget."""

    async def is_withdrawn(row: Summary) -> bool:
        ticket = secrets.token_hex(6)
        if await act.space.engine.cache.take("deletion checks", ticket, limit=LOOKS_A_MINUTE, span_s=60):
            return False
        return await withdraw_if_deleted(act.space, row.table)

    rows = [row for page in listing.pages for row in page.summaries]
    if any(await asyncio.gather(*map(is_withdrawn, random.sample(rows, min(len(rows), LOOKS_PER_LIST))))):
        await _publish(act, listing.location)
