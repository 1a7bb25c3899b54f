"""The time limit on what a source asks of Slack, and Slack's errors as reasons why it was not read."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.core.notices.slack_sources import ScopeMissing, SlackRefused, SlackTooSlow
from bot.slack.client.api import Rejected, SlackError
from bot.sources import TIME_LIMIT_S, Unreadable


@asynccontextmanager
async def asking_slack(optional_scope: str | None = None) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(TIME_LIMIT_S):
            yield
    except Rejected as rejected:
        if optional_scope and rejected.code == "missing_scope":
            raise Unreadable(ScopeMissing(scope=optional_scope)) from None
        raise Unreadable(SlackRefused(code=rejected.code)) from None
    except (SlackError, TimeoutError):
        raise Unreadable(SlackTooSlow(seconds=TIME_LIMIT_S)) from None
