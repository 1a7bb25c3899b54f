"""Signing in to Slack, and listening to it over a socket."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.core.errors import SetupError
from bot.core.tasks import in_background
from bot.settings import Settings
from bot.slack.client.api import PAGE_SIZE, Installation

CALL_TIMEOUT_S = 15
PING_S = 5


def web_client(
    api_url: str, token: str | None = None, session: aiohttp.ClientSession | None = None
) -> AsyncWebClient:
    """The SDK's client. Its `proxy` is the one that all traffic to Slack has to use."""
    # The SDK's own retry after a broken connection can post twice.
    client = AsyncWebClient(token, api_url, CALL_TIMEOUT_S, session=session, retry_handlers=[])
    if proxy_bypass_environment(urlsplit(api_url).netloc):  # The SDK reads HTTPS_PROXY, but not NO_PROXY.
        client.proxy = None
    return client


@asynccontextmanager
async def signed_in(settings: Settings) -> AsyncIterator[tuple[AsyncWebClient, Installation]]:
    if settings.slack_bot_token is None:
        raise SetupError(
            "SLACK_BOT_TOKEN is not set. Run `roundtable setup`, which helps you create the Slack app and "
            "saves its tokens. To try Roundtable without Slack, run `roundtable sandbox`."
        )
    timeout = aiohttp.ClientTimeout(total=CALL_TIMEOUT_S)
    async with aiohttp.ClientSession(timeout=timeout) as session:
        client = web_client(settings.slack_api_url, settings.slack_bot_token.get_secret_value(), session)
        async with _explained("SLACK_BOT_TOKEN", "Bot User OAuth Token (xoxb-…)"):
            installation = await _installation(client)
        yield client, installation


async def _installation(client: AsyncWebClient) -> Installation:
    me = await client.auth_test()
    if not me.get("is_enterprise_install"):
        return Installation(me["team_id"], me.get("enterprise_id"), me["user_id"], me["user"], me["url"])
    pages = await client.auth_teams_list(limit=PAGE_SIZE)
    teams = frozenset([team["id"] async for page in pages for team in page["teams"]])
    org = me["enterprise_id"]
    return Installation(org, org, me["user_id"], me["user"], me["url"], org_wide=True, workspaces=teams)


@asynccontextmanager
async def socket_mode(app: AsyncApp, app_token: str) -> AsyncIterator[AsyncSocketModeHandler]:
    async with _explained("SLACK_APP_TOKEN", "app-level token (xapp-…) with connections:write"):
        address = (await app.client.apps_connections_open(app_token=app_token))["url"]
    handler = AsyncSocketModeHandler(app, app_token, ping_interval=PING_S)
    handler.client.wss_uri = address
    handler.client.proxy = app.client.proxy
    try:
        async with in_background(_forget_dead_addresses(handler)):
            await handler.client.connect()  # type: ignore[no-untyped-call]
            yield handler
    finally:
        await handler.client.close()  # type: ignore[no-untyped-call]


async def _forget_dead_addresses(handler: AsyncSocketModeHandler) -> None:
    """A socket's address soon expires, and the SDK tries the same one for ever unless it has none."""
    while True:
        await asyncio.sleep(PING_S / 2)
        if not await handler.client.is_connected():
            handler.client.wss_uri = None


@asynccontextmanager
async def _explained(variable: str, what: str) -> AsyncIterator[None]:
    try:
        yield
    except SlackApiError as error:
        reply = getattr(error.response, "data", None)
        code = reply.get("error") if isinstance(reply, dict) else "no usable reply"
        raise SetupError(f"Slack refused {variable} ({code}). It must be the app's {what}.") from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise SetupError(f"Slack cannot be reached ({type(error).__name__}). Check the network.") from None
    except ValueError:
        raise SetupError(f"{variable} holds a character that no token has. Paste it again.") from None
