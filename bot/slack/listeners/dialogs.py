"""Opening a dialog whose content has to be looked up first."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

from redis.exceptions import RedisError

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.slack.client.api import Json, SlackError
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.blocks import modal, safe, section

LOOKUP_S = 1


async def open_when_ready(act: Interaction, dialog: Awaitable[Json]) -> None:
    """A dialog has to open within 3 s. If the look-ups are slow, it opens empty and is filled afterwards."""
    view = act.space.engine.spawn(_or_why_not(dialog))
    await asyncio.wait([view], timeout=LOOKUP_S)
    if view.done():
        await act.open(view.result())
        return
    view_id = await act.open(_saying(_("One moment…")))
    with suppress(SlackError):  # They may have closed it already.
        await act.space.api.call_with_retry("views.update", view_id=view_id, view=await view)


async def _or_why_not(dialog: Awaitable[Json]) -> Json:
    try:
        return await dialog
    except Refusal as refusal:
        return _saying(safe(str(refusal)))
    except SlackError:
        return _saying(_("Slack did not say who is in that channel. Please try again."))
    except RedisError:
        return _saying(_("Roundtable can't reach its storage just now. Try again in a minute."))


def _saying(text: str) -> Json:
    return modal("Roundtable", [section(text)])
