"""The long-running programs: `serve`, which listens to Slack and works, and `worker`, which only works."""

import asyncio
import gc
import ipaddress
import signal
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass

from redis.exceptions import RedisError
from slack_bolt.adapter.starlette.async_handler import AsyncSlackRequestHandler
from starlette.routing import Route

from bot import web
from bot.config import Config
from bot.core.errors import SetupError
from bot.core.http import read_tokens
from bot.core.tasks import in_background
from bot.engine.create import NO_SEATS
from bot.engine.engine import Engine
from bot.engine.runtime import open_engine
from bot.engine.worker import working
from bot.manifest import create_app_link
from bot.settings import Settings
from bot.slack.app import Receiver, build_app
from bot.slack.client.api import SlackApi, SlackError
from bot.slack.client.connection import signed_in, socket_mode
from bot.slack.client.directory import ChannelRules, Directory
from bot.slack.workspace import Workspace, store_id
from bot.store.server import redis_url_for
from bot.telemetry import log
from bot.text.languages import language_model

# How long the loop waits for a busy thread after each read or write. Python's 5 ms add up over a turn of the loop.
SWITCH_INTERVAL_S = 0.001
CHANNELS_WAIT_S = 2  # A workspace with many channels is searched further in the background.
MAX_EVENT_BYTES = 2_000_000  # A body is read whole before its signature can be checked.
GRACE_S = 20  # Within the 30 s that orchestrators commonly allow before they kill.


@dataclass(frozen=True)
class Service:
    engine: Engine
    address: str


async def serve(settings: Settings, config: Config, environ: Mapping[str, str]) -> None:
    async with running(settings, config, environ) as service:
        mode = "Socket Mode" if settings.slack_app_token else f"HTTP, at {service.address}/slack/events"
        print(f"Roundtable is listening to Slack over {mode}. Health: {service.address}/healthz", flush=True)
        print(f"To create the app in another workspace: {create_app_link()}", flush=True)
        await until_stopped()


async def work(settings: Settings, config: Config, environ: Mapping[str, str]) -> None:
    async with running(settings, config, environ, listens=False) as service:
        print(f"A Roundtable worker is running. Health: {service.address}/healthz", flush=True)
        await until_stopped()


def tune_interpreter() -> None:
    """Keep garbage collection and busy threads from stalling the event loop. Call it once start-up is over."""
    gc.freeze()  # What start-up loaded stays for good, so no full collection need walk it.
    sys.setswitchinterval(SWITCH_INTERVAL_S)


async def until_stopped() -> None:
    """Wait for Ctrl-C or SIGTERM. A second one ends the process at once."""
    tune_interpreter()
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    await stop.wait()
    log.info("stopping")
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.remove_signal_handler(number)
        signal.signal(number, signal.SIG_DFL)


@asynccontextmanager
async def running(
    settings: Settings,
    config: Config,
    environ: Mapping[str, str],
    *,
    listens: bool = True,
    allow_memory: bool = False,
    grace_s: float = GRACE_S,
) -> AsyncIterator[Service]:
    """LiteLLM takes seconds to load, so that happens last and in the background. Only calls to models wait for it."""
    over_http = listens and not settings.slack_app_token
    if over_http and settings.slack_bot_token and not settings.slack_signing_secret:
        raise SetupError(
            "Set SLACK_APP_TOKEN (xapp-…) for Socket Mode, or SLACK_SIGNING_SECRET to listen over HTTP. "
            "`roundtable setup` asks for them."
        )
    metrics_token = read_tokens([web.METRICS_TOKEN], environ)[web.METRICS_TOKEN]
    async with AsyncExitStack() as stack:
        client, installation = await stack.enter_async_context(signed_in(settings))
        host = config.server.bind or settings.bind or ("0.0.0.0" if over_http else "127.0.0.1")
        port = stack.enter_context(web.claim_port(host, settings.port))
        url = await stack.enter_async_context(redis_url_for(settings, allow_memory=allow_memory))
        workspace = settings.store_id or await store_id(installation, url)
        engine = await stack.enter_async_context(open_engine(config, environ, url, workspace))
        api = SlackApi(client, engine.cache, installation)
        rules = ChannelRules(config, engine.channel_settings)
        engine.surface = space = Workspace(engine, api, Directory(api, rules))
        await stack.enter_async_context(working(engine, grace_s=grace_s))
        await asyncio.to_thread(language_model)  # A new question needs it at once, and on the event loop.
        if listens:
            finding = asyncio.create_task(_find_channels(rules, api))
            stack.callback(finding.cancel)
            await asyncio.wait([finding], timeout=CHANNELS_WAIT_S)
        receiver = Receiver(space)
        await stack.enter_async_context(in_background(receiver.sweep()))

        checks: dict[str, web.Check] = {"redis": engine.store.ping}
        routes: list[Route] = []
        long_polls = ExitStack()  # They are answered before the HTTP server stops, which would wait for them.
        if listens:
            routes += await _routes_for_programs(stack, long_polls, space, environ)
            secret = settings.slack_signing_secret
            app = build_app(space, receiver, secret.get_secret_value() if secret else None)
            if settings.slack_app_token:
                socket = await stack.enter_async_context(
                    socket_mode(app, settings.slack_app_token.get_secret_value())
                )
                checks["slack"] = socket.client.is_connected
            else:
                handle = AsyncSlackRequestHandler(app).handle
                routes.append(Route("/slack/events", handle, methods=["POST"], max_body_size=MAX_EVENT_BYTES))
        # A port that serves Slack, guests or clients is public even on loopback, since a proxy may lead to it.
        is_public = bool(routes) or not ipaddress.ip_address(port.getsockname()[0]).is_loopback
        routes += [web.health_route(checks), web.metrics_route(metrics_token, is_public=is_public)]
        await stack.enter_async_context(web.serving(port, routes))
        stack.enter_context(long_polls)
        for note in (*engine.roster.notes, *([] if engine.roster.seats else [NO_SEATS])):
            log.warning("roster", note=note)
        await stack.enter_async_context(in_background(_warm_up(engine)))
        log.info("ready", workspace=installation.team_id, seats=[seat.label for seat in engine.roster.seats])
        yield Service(engine, f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port.getsockname()[1]}")


async def _find_channels(rules: ChannelRules, api: SlackApi) -> None:
    try:
        problems = await rules.find_channels(api)
    except (SlackError, RedisError):
        problems = ["The channels of [channels] could not be looked for. Run `roundtable doctor`."]
    for problem in problems:
        log.warning("config", problem=problem)


async def _warm_up(engine: Engine) -> None:
    seats = [seat for seat in engine.roster.seats if seat.route == "api"]
    await engine.models.warm_up([*seats, *filter(None, [engine.roster.host])])
    log.info("models loaded")


async def _routes_for_programs(
    stack: AsyncExitStack, long_polls: ExitStack, space: Workspace, environ: Mapping[str, str]
) -> list[Route]:
    """The routes for guests and clients. Both need the MCP SDK, which is heavy, and most teams have neither."""
    guests = None
    if any(seat.route == "mailbox" for seat in space.engine.roster.seats):
        from bot.guests.server import mailbox

        guests = await stack.enter_async_context(mailbox(space.engine, environ))
        long_polls.callback(guests.end_waits)
    if not space.engine.config.clients:
        return [Route("/mcp", guests)] if guests else []
    from bot.api.server import client_routes

    clients = await stack.enter_async_context(client_routes(space, environ, guests))
    long_polls.callback(clients.end_waits)
    return clients.routes
