"""The Slack app's tokens, scopes and channels. Nothing is posted, and no socket is opened that could take an event."""

import aiohttp
from pydantic import SecretStr
from redis.exceptions import RedisError
from slack_sdk.errors import SlackApiError

from bot.config import Config
from bot.core.errors import SetupError
from bot.core.formatting import listing
from bot.doctor.finding import Finding
from bot.manifest import OPTIONAL_SCOPES, bot_scopes
from bot.settings import Settings
from bot.slack.client.api import Installation, SlackApi, SlackError
from bot.slack.client.channel_rules import ChannelRules
from bot.slack.client.connection import signed_in, web_client
from bot.slack.store_id import store_id
from bot.store.cache import Cache
from bot.store.channel_settings import ChannelSettingsStore
from bot.store.client import connected
from bot.store.keys import Keys
from bot.store.server import redis_url

_APP_TOKEN = "Make an app-level token (xapp-…) with connections:write, under Basic Information."
_TROUBLES = (SlackApiError, aiohttp.ClientError, TimeoutError, ValueError)


async def bot_token(settings: Settings) -> list[Finding]:
    try:
        async with signed_in(settings) as (client, installation):
            reply = await client.auth_test()
    except SetupError as error:
        return [Finding("FAIL", "Bot token", str(error))]
    except _TROUBLES as error:
        return [Finding("FAIL", "Bot token", f"{_cause(error)} Run this again.")]
    if not reply.get("bot_id"):
        mend = "SLACK_BOT_TOKEN is a person's token. Use the app's Bot User OAuth Token (xoxb-…)."
        return [Finding("FAIL", "Bot token", mend)]
    if reply.get("expires_in") or (client.token or "").startswith("xoxe."):
        mend = (
            "The app rotates its tokens, so this one ends within 12 hours. Rotation cannot be turned off: "
            "create the app again from manifest.yml."
        )
        return [Finding("FAIL", "Bot token", mend)]
    granted = next((value for name, value in reply.headers.items() if name.lower() == "x-oauth-scopes"), "")
    return [
        Finding("ok", "Bot token", f"signed in to {installation.url} as {installation.bot_name}"),
        _scopes({scope.strip() for scope in granted.split(",")}),
        *([_organisation(installation)] if installation.org_wide else []),
    ]


async def events(settings: Settings) -> list[Finding]:
    if settings.slack_app_token:
        return [await _app_token(settings.slack_app_token, settings.slack_api_url)]
    if settings.slack_signing_secret:
        detail = (
            f"over HTTP, on port {settings.port}. Only a request from Slack can prove SLACK_SIGNING_SECRET."
        )
        return [Finding("note", "Events", detail)]
    mend = f"Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP. {_APP_TOKEN}"
    return [Finding("FAIL", "Events", mend)]


async def channel_rules(settings: Settings, config: Config) -> list[Finding]:
    """Other checks report a token or a Redis that does not work."""
    if not config.channels:
        return []
    configured = settings.redis_url.get_secret_value() if settings.redis_url else None
    try:
        async with (
            signed_in(settings) as (client, installation),
            redis_url(configured, settings.data_dir, allow_memory=False) as url,
            connected(url) as redis,
        ):
            keys = Keys(settings.store_id or await store_id(installation, url))
            rules = ChannelRules(config, ChannelSettingsStore(redis, keys))
            problems = await rules.find_channels(SlackApi(client, Cache(redis, keys), installation))
    except (SetupError, SlackError, RedisError):
        return [Finding("note", "Channels", "They are checked once Slack and Redis answer.")]
    return [Finding("note", "Channels", problem) for problem in problems] or [
        Finding("ok", "Channels", "each rule has its channel")
    ]


def _organisation(installation: Installation) -> Finding:
    if not installation.workspaces:
        mend = (
            "The app is installed on the organisation, but is in no workspace. Have an admin add it to some."
        )
        return Finding("FAIL", "Workspaces", mend)
    return Finding("ok", "Workspaces", f"installed org-wide, and added to {len(installation.workspaces)}")


def _scopes(granted: set[str]) -> Finding:
    if missing := sorted(bot_scopes() - granted - set(OPTIONAL_SCOPES)):
        mend = f"The app lacks {listing(missing)}. Add what is missing under OAuth & Permissions, and reinstall it."
        return Finding("FAIL", "Scopes", mend)
    if lacking := [
        f"Without {scope}, {loss}." for scope, loss in OPTIONAL_SCOPES.items() if scope not in granted
    ]:
        mend = "To have these, add the scope under OAuth & Permissions, and reinstall the app."
        return Finding("note", "Scopes", " ".join([*lacking, mend]))
    return Finding("ok", "Scopes", f"all {len(bot_scopes())} are granted")


async def _app_token(token: SecretStr, api_url: str) -> Finding:
    client = web_client(api_url)
    try:
        await client.apps_connections_open(app_token=token.get_secret_value())
    except (SlackApiError, ValueError) as error:
        return Finding("FAIL", "App token", f"{_cause(error)} {_APP_TOKEN} Put it in SLACK_APP_TOKEN.")
    except (aiohttp.ClientError, TimeoutError) as error:
        return Finding("FAIL", "App token", f"{_cause(error)} Check the network.")
    return Finding("ok", "App token", "Slack offers a socket")


def _cause(error: Exception) -> str:
    if isinstance(error, SlackApiError):
        reply = getattr(error.response, "data", None)
        return f"Slack refused it ({reply.get('error') if isinstance(reply, dict) else 'no usable reply'})."
    if isinstance(error, aiohttp.ClientError | TimeoutError):
        return f"Slack cannot be reached ({type(error).__name__})."
    return "It holds a character that no token has."
