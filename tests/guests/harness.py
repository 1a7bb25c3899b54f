"""A real engine with its mailbox on a loopback port, and a guest that uses the MCP SDK's own client."""

import asyncio
import os
import secrets
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from starlette.routing import Route

from bot import web
from bot.config import Config
from bot.engine.create import Request, new_table
from bot.engine.engine import Engine
from bot.engine.runtime import open_engine
from bot.engine.worker import working
from bot.guests.convention import Control
from bot.guests.participant import participate
from bot.guests.server import mailbox
from bot.table.models import Channel, Person, Status
from bot.table.prompts import material_for
from bot.text.command import parse
from tests.support.team import PATIENCE_S, eventually

ASKER = Person(id="U1", name="Asker")
ENGINEERING = Channel(id="C1", name="engineering")
TOKENS = {"REPO_SEAT_TOKEN": "token-of-the-repo-seat", "WIKI_SEAT_TOKEN": "token-of-the-wiki-seat"}
GPT = "openai/gpt-4o"


def config(*, seat_timeout_s=120, channels=(), allowed_hosts=()):
    repo = {"label": "Repo", "route": "mailbox", "family": "Claude", "token_env": "REPO_SEAT_TOKEN"}
    wiki = {"label": "Wiki", "route": "mailbox", "family": "Gemini", "token_env": "WIKI_SEAT_TOKEN"}
    return Config(
        seats=[{"label": "GPT", "model": GPT}, repo | {"channels": channels}, wiki],
        limits={"seat_timeout_s": seat_timeout_s},
        table={"prepare_synthesis": False},
        server={"allowed_hosts": allowed_hosts},
    )


async def api_prompt(server, table_id, label="Repo"):
    table = await server.engine.get(table_id)
    view = await server.engine.store.prompt_view(table)
    return str(material_for(view, table.latest_turn(label)).prompt)


class Unwatched:
    """A surface that shows nothing. These stories read the store."""

    async def deliver(self, table, lease):
        return None

    async def shows(self, table_id):
        return True

    async def related(self, table):
        return []


@dataclass
class Replica:
    engine: Engine
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/mcp"

    async def ask(self, text="--seats Repo,Wiki Postgres or SQLite?", channel=ENGINEERING):
        command = parse(text)
        request = Request(secrets.token_hex(5), ASKER, command.question, command.flags, channel)
        await self.engine.open(new_table(self.engine.config, self.engine.roster, request))
        return request.id

    async def steer(self, table_id, action, *arguments):
        return await self.engine.change(table_id, lambda table: action.take(table, ASKER, *arguments))

    async def turn(self, table_id, label="Repo"):
        return (await self.engine.get(table_id)).latest_turn(label)

    async def ended(self, table_id, label="Repo"):
        async def look():
            turn = await self.turn(table_id, label)
            return turn if turn and turn.status is not Status.PENDING else None

        return await eventually(look)

    async def answers(self, table_id):
        view = await self.engine.store.view(await self.engine.get(table_id))
        return [(turn.label, answer.text) for turn, answer in view.answers]

    @asynccontextmanager
    async def guest(self, label="Repo", *, mode="auto"):
        headers = {"Authorization": f"Bearer {TOKENS[f'{label.upper()}_SEAT_TOKEN']}"}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=PATIENCE_S) as http,
            Client(streamable_http_client(self.url, http_client=http), mode=mode) as client,
        ):
            yield Guest(client, f"participant/{label.lower()}")


@asynccontextmanager
async def serving(app, port=0):
    """Yields the port."""
    with web.claim_port("127.0.0.1", port) as listener:
        async with web.serving(listener, [Route("/mcp", app)]):
            yield listener.getsockname()[1]


@asynccontextmanager
async def replica(redis_url, workspace, environ, *, port=0, works=True, **settings):
    async with open_engine(config(**settings), environ, redis_url, workspace) as engine:
        engine.surface = Unwatched()
        async with (
            working(engine, grace_s=0) if works else nullcontext(),
            mailbox(engine, environ) as app,
            serving(app, port) as bound,
        ):
            try:
                yield Replica(engine, bound)
            finally:
                app.end_waits()


def sit(url, **changes):
    usual = {
        "seat": "Repo",
        "token": TOKENS["REPO_SEAT_TOKEN"],
        "model": None,
        "api_base": None,
        "command": None,
    }
    return participate(url=url, **usual | {"timeout_s": 60, "environ": {"PATH": os.defpath}} | changes)


@asynccontextmanager
async def seated(url, **changes):
    sitting = asyncio.create_task(sit(url, **changes))
    try:
        yield
    finally:
        sitting.cancel()
        with suppress(asyncio.CancelledError):
            await sitting


@dataclass
class Guest:
    client: Client
    address: str
    delivery_id: str = field(init=False)
    control: Control = field(init=False)

    async def call(self, tool, **arguments):
        """The tool's result, or the words of its refusal under "error"."""
        result = await self.client.call_tool(f"mailbox_{tool}", arguments)
        return {"error": result.content[0].text} if result.is_error else result.structured_content

    async def recv(self, address=None, **more):
        return await self.call("recv", addresses=[address or self.address], as_person=self.address, **more)

    async def take(self):
        mail = await self.recv(wait_s=25)
        self.delivery_id, self.control = mail["delivery_id"], Control.parse(mail["body"])
        return mail

    async def read(self):
        bodies = []
        while (mail := await self.recv(self.control.group))["status"] != "no_message":
            bodies.append(mail["body"])
        return bodies

    async def send(self, body, **changes):
        arguments = {
            "to_address": self.control.group,
            "from_address": self.address,
            "as_person": self.address,
            "group": True,
            "subject": self.control.reply_subject,
        }
        return await self.call("send", body=body, **arguments | changes)

    async def ack(self):
        return await self.call("ack", delivery_id=self.delivery_id)

    async def release(self, reason):
        return await self.call("release", delivery_id=self.delivery_id, reason=reason)

    async def answer(self, body):
        await self.take()
        assert (await self.send(body))["status"] == "sent"
        await self.ack()
