"""`roundtable sandbox`: the real app between the Slack stand-in and its page."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import AsyncExitStack
from functools import partial
from zoneinfo import available_timezones

from pydantic import SecretStr

from bot.config import ArchiveConfig, Config, ServerConfig
from bot.core.formatting import labels
from bot.manifest import create_app_link
from bot.sandbox.page.server import Page
from bot.sandbox.sample import only_the_sample, review, script, scripted_models
from bot.sandbox.slack.person import Person
from bot.sandbox.slack.standin import Link, SlackStandIn
from bot.sandbox.slack.workspace import BOT_USER_ID, Workspace
from bot.seats import Roster, build_roster
from bot.service import running, until_stopped
from bot.settings import Settings
from bot.store.server import MEMORY_URL
from bot.table.roundtable import MIN_FAMILIES

SCRIPTED = "The seats and the Host are scripted, and know one sample question. Add a provider's key for real answers."
CONNECT_S = 60
PLAN, REVISED_PLAN = "queue-plan.md", "queue-plan-2.md"
NOTHING_KEPT = "Nothing is kept: download any record that you want before you stop the sandbox with Ctrl-C."


async def sandbox(settings: Settings, config: Config, environ: Mapping[str, str]) -> None:
    print("Starting the sandbox…", flush=True)
    environ = dict(environ)
    _bypass_proxies()
    roster = await build_roster(config, environ)
    notice = _real_seats(roster) if roster.seats else SCRIPTED
    async with AsyncExitStack() as stack:
        if not roster.seats:
            tokens = {each.token_env: environ.get(each.token_env, "") for each in config.clients}
            config, environ = await stack.enter_async_context(scripted_models(config))
            environ = {**environ, **tokens}
        space = Workspace()
        slack = await stack.enter_async_context(SlackStandIn(Link(space)).running())
        people = await _move_in(slack.link, _local_zone(environ))
        page = Page(space, people, notice, partial(_suggestion, roster, space))
        # The page comes first, since the app learns where permalinks lead as it signs in.
        address = await stack.enter_async_context(page.running(settings.port))
        service = await stack.enter_async_context(
            running(
                _settings_for(slack, settings),
                config.model_copy(update={"archive": ArchiveConfig(), "server": ServerConfig()}),
                environ,
                allow_memory=True,
                grace_s=0,
            )
        )
        if not roster.seats:
            service.engine.check_question = only_the_sample
        async with asyncio.timeout(CONNECT_S):
            while not slack.link.sockets:
                await space.change.wait()
        page.ready.set()
        print(f"\nTo create the real Slack app, open this link:\n{create_app_link()}\n")
        print(*roster.notes, notice, NOTHING_KEPT, sep="\n")
        if any(seat.route == "mailbox" for seat in roster.seats):
            print(f"Guests connect to {service.address}/mcp")
        if config.clients:
            print(f"Clients connect to {service.address}/api/v1 or {service.address}/mcp")
            channels = (f"#{each.name} is {each.id}" for each in space.channels.values() if each.name)
            print(f"For their channels: {', '.join(channels)}")
        print(f"\nThe sandbox is ready at {address}", flush=True)
        await until_stopped()


def _bypass_proxies() -> None:
    """The Slack SDK sends even loopback calls to a proxy. Model calls read our copy of the environment."""
    for name in ("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"):
        os.environ.pop(name, None)


def _local_zone(environ: Mapping[str, str]) -> str:
    name = (environ.get("TZ") or os.path.realpath("/etc/localtime")).rpartition("zoneinfo/")[2]
    return name if name in available_timezones() else "UTC"


def _settings_for(slack: SlackStandIn, settings: Settings) -> Settings:
    """The stand-in forgets its messages on exit, so the roundtables live in memory and go with them."""
    return settings.model_copy(
        update={
            "slack_bot_token": SecretStr(slack.bot_token),
            "slack_app_token": SecretStr(slack.app_token),
            "slack_signing_secret": None,
            "slack_api_url": slack.api_url,
            "redis_url": SecretStr(MEMORY_URL),
            "port": 0,
            "bind": None,
        }
    )


async def _move_in(link: Link, tz: str) -> list[Person]:
    """Two people and two channels, each with a discussion to try the message shortcut on, and a DM each."""
    space = link.space
    admin = Person(space.add_user("Admin", admin=True, tz=tz), link)
    member = Person(space.add_user("Teammate", tz=tz), link)
    everyone = [admin.id, member.id, BOT_USER_ID]
    public = space.add_channel("engineering", "public_channel", everyone)
    start = await member.say(
        public, "Found why the invoice emails went missing: we commit, and then enqueue."
    )
    await admin.say(
        public, "So a crash in between drops the job. Would a queue in Postgres fix it?", start.ts
    )
    await member.say(public, "It would, but I worry about the primary at 200 jobs a second.", start.ts)
    await member.say(
        public,
        "Here is the plan for the sample question, and its next version to give to Check revision.",
        files=[(PLAN, review().first.encode()), (REVISED_PLAN, review().second.encode())],
    )
    private = space.add_channel("leads", "private_channel", everyone)
    start = await admin.say(private, "Finance wants to know that we will not lose invoice emails again.")
    await member.say(
        private, "We can spare one engineer for two weeks. Is a new queue the best use?", start.ts
    )
    for person in admin, member:
        space.dm_with(person.user)
    return [admin, member]


def _real_seats(roster: Roster) -> str:
    return f"Real seats: {labels(seat.label for seat in roster.seats)}. Providers charge for their calls as usual."


def _suggestion(roster: Roster, space: Workspace) -> str:
    """One family is too few for a roundtable, but enough for a role panel."""
    families = {seat.family for seat in roster.seats if seat.route == "api"}
    flags = "--roles " if 0 < len(families) < MIN_FAMILIES else ""
    plan = next(file for file in space.files.values() if file.name == PLAN)
    return f"/roundtable {flags}{script().question} {plan.permalink}"
