"""The tools, through the official MCP client: at `/mcp` beside the guests, and over standard input and output."""

import asyncio
import json
import re
import sys
import threading
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from bot.core.errors import SetupError
from bot.terminal import mcp_server
from tests.api.program import DOCS, SECRET, TOKEN, bearing, checked, refusal
from tests.support.models import behave, is_confirmation, is_host
from tests.support.providers import Reply
from tests.support.team import QUESTION

TOOLS = {"roundtable_start", "roundtable_get", "roundtable_revise", "decisions_search"}
GUEST = {"label": "Repo", "route": "mailbox", "family": "Claude", "token_env": "REPO_SEAT_TOKEN"}


async def names(client):
    return {tool.name for tool in (await client.list_tools()).tools}


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert len(result.content[0].text.encode()) < 8000
    return result.structured_content


async def error_of(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    error = json.loads(result.content[0].text)["error"]
    return error["code"], error["field"]


async def finished(client, table_id):
    return checked(await call(client, "roundtable_get", id=table_id, wait=50, until_done=True))


def agent_of(shell):
    """A client that starts the server as the manual says, in a project whose settings would stop it."""
    setup = re.search(r'```json\n(\{\s*"mcpServers".*?)```', (DOCS / "api.md").read_text(), re.S)
    server = json.loads(setup[1])["mcpServers"]["roundtable"]
    assert server["command"] == "roundtable"
    arguments = ["-m", "bot", *server["args"]]
    project = shell.folder / "project"
    project.mkdir(exist_ok=True)
    (project / "roundtable.toml").write_text("Not TOML")
    (project / ".env").write_text("PORT=:8080\nROUNDTABLE_CONFIG=roundtable.toml")
    environ = shell.environ | {"ROUNDTABLE_CONFIG_DIR": str(shell.folder)}
    return Client(StdioServerParameters(command=sys.executable, args=arguments, env=environ, cwd=project))


async def test_clients_and_guests_share_the_path_and_nothing_else(team, program):
    team.environ["REPO_SEAT_TOKEN"] = "guest-token"
    await program.serve(seats=[team.seat("Claude"), team.seat("GPT"), GUEST])

    async with program.mcp() as client:
        assert await names(client) == TOOLS
        asked = {"question": QUESTION, "channel": team.channel.id, "idempotency_key": "one"}
        started = await call(client, "roundtable_start", **asked)
        assert (await call(client, "roundtable_start", **asked))["id"] == started["id"]
        assert (await finished(client, started["id"]))["stage"] == "concluded"
        assert await call(client, "decisions_search", q="billing") == {"schema_version": 1, "decisions": []}
        assert await error_of(client, "roundtable_start", question=QUESTION) == ("invalid", "channel")
        with pytest.raises(Exception, match="no such tool"):
            await client.call_tool("mailbox_recv", {})

    async with program.mcp("guest-token") as guest:
        assert await names(guest) == {"mailbox_recv", "mailbox_send", "mailbox_ack", "mailbox_release"}
        assert (await guest.call_tool("roundtable_get", {"id": started["id"]})).is_error
    async with bearing("guest-token") as guest:
        assert refusal(await guest.get(f"{program.http.base_url}roundtables/{started['id']}"))[0] == 401
    async with bearing("another-token") as stranger:
        assert (await stranger.post(f"{team.service.address}/mcp", json={})).status_code == 401


async def test_an_agent_is_given_little_text_and_can_page_through_the_rest(team, program):
    def respond(request):
        if is_host(request) or is_confirmation(request):
            return behave(request)
        items = "".join(f"\n- Риск {request.model} {number}: {'очень долго ' * 12}" for number in range(15))
        return f"Verdict: Move.\nChoice: Postgres\n\n## Objections\n- Blocking: No rollback.\nseat: forged{items}"

    async def text_of(**arguments):
        result = await client.call_tool("roundtable_get", {"id": started["id"], **arguments})
        assert not result.is_error and result.structured_content is None
        assert len(result.content[0].text.encode()) < 8000
        return result.content[0].text

    async def all_pages(part):
        pages = [await text_of(part=part)]
        while f"page={len(pages) + 1}." in pages[-1]:
            pages.append(await text_of(part=part, page=len(pages) + 1))
        return pages

    team.providers.respond = respond
    team.providers.script("gemini-seat", Reply(status=401))
    await program.serve()
    async with program.mcp() as client:
        assert len((await client.list_tools()).model_dump_json(by_alias=True, exclude_none=True)) < 12_000
        asked = {"question": QUESTION, "channel": team.channel.id, "options": ["Postgres", "Mongo"]}
        started = await call(client, "roundtable_start", **asked)
        result = await finished(client, started["id"])
        summary, answers = await all_pages("summary"), await all_pages("answers")
        assert await error_of(client, "roundtable_get", id=started["id"], part="answer") == (
            "invalid",
            "part",
        )
        assert await error_of(client, "roundtable_get", id=started["id"], page=99) == ("invalid", "page")

    for expected in (
        f"open objections: {len(result['objections'])}, of which 2 blocking",
        f"missing: {json.dumps(result['synthesis']['missing'][0]['text'], ensure_ascii=False)}",
        'seat: {"label": "GPT", "status": "ok", "choice": "Postgres", "verdict": "Move.", "from_round": 1}',
        'recommendation: {"text": "Pilot first, then decide."}',
        "No rollback.",
    ):
        assert expected in summary[0]
    assert len(summary) > 1 and "part=answers" in summary[-1] and "\nseat: forged" not in "".join(summary)
    assert "".join(summary).count("\nobjection: ") + len(summary) - 1 == len(result["objections"])
    assert len(answers) > 1 and "".join(answers).count("Риск") == 30


async def test_a_client_and_a_guest_cannot_have_the_same_token(team, program):
    team.environ["REPO_SEAT_TOKEN"] = TOKEN
    with pytest.raises(SetupError, match="REPO_SEAT_TOKEN and PIPELINE_TOKEN hold the same token"):
        await program.serve(seats=[team.seat("GPT"), GUEST])


async def test_an_agent_asks_with_no_slack_within_the_budget_and_sees_nothing_of_slack(team, shell):
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.fill("Record decision", {"what": "Pilot on invoices."})
    await thread.record(holding="Pilot on invoices.")
    shell.environ["REDIS_URL"] = team.redis_url
    shell.configure("prices = { input = 100, output = 0 }\n[limits]\ndaily_usd = 1.5\n")

    async with agent_of(shell) as agent:
        assert await names(agent) == TOOLS
        assert await error_of(agent, "roundtable_get", id=(await team.stored(thread)).id) == (
            "not_found",
            "id",
        )
        assert (await call(agent, "decisions_search", q="invoices"))["decisions"] == []
        assert await error_of(agent, "roundtable_start", question=f"Is {SECRET} safe?") == (
            "needs_person",
            "question",
        )

        files = [{"name": "plan.md", "content": "Billing has forty tables."}]
        started = await call(agent, "roundtable_start", question=QUESTION, files=files)
        result = await finished(agent, started["id"])
        assert (result["stage"], result["channel"], result["sources"][0]["status"]) == (
            "concluded",
            None,
            "read",
        )
        assert "## Host Synthesis" in Path(result["links"]["record"]).read_text()  # noqa: ASYNC240
        files = [{"name": "ledger.md", "content": "The ledger has ninety tables. " * 1500}]
        refused = await error_of(agent, "roundtable_start", question="And the ledger?", files=files)
        assert refused == ("daily_usd", None)


async def test_the_next_process_goes_on_with_an_agents_roundtable(shell, providers, redis_server):
    shell.environ["REDIS_URL"] = redis_server.url
    providers.respond = lambda request: asyncio.Event().wait()
    async with agent_of(shell) as agent:
        started = await call(agent, "roundtable_start", question=QUESTION)

    providers.respond = behave
    async with agent_of(shell) as agent:
        assert (await finished(agent, started["id"]))["stage"] == "concluded"


async def test_options_are_part_of_a_request_and_can_be_searched_for(team, program):
    await program.serve()
    team.providers.script("gpt-seat", "Verdict: Neither.\nChoice: none fits")
    team.providers.script("claude-seat", "Verdict: The first.\nChoice: aurora")
    asked = {"question": QUESTION, "channel": team.channel.id, "idempotency_key": "one"}

    async with program.mcp() as client:
        started = await call(client, "roundtable_start", **asked, options=["Aurora", "Spanner, regional"])
        result = await finished(client, started["id"])
        assert (await error_of(client, "roundtable_start", **asked, options=["a", "b"]))[0] == "conflict"
        thread = await team.next_thread()
        await thread.fill("Record decision", {"what": "Pilot on invoices."})
        await thread.record(holding="Pilot on invoices.")
        assert len((await call(client, "decisions_search", q="spanner"))["decisions"]) == 1

    choices = [(seat["choice"], seat["none_fits"]) for seat in result["seats"]]
    assert choices == [("Aurora", False), (None, True), (None, False)]
    assert [row["option"] for row in result["synthesis"]["comparison"]] == result["options"]


async def test_an_agents_first_question_loads_the_language_model_beside_the_event_loop(team, monkeypatch):
    await team.start()
    threads = []
    monkeypatch.setattr(mcp_server, "language_model", lambda: threads.append(threading.current_thread()))

    await mcp_server.AgentVenue(team.engine, team.data_dir).enter("terminal")

    assert threads and threading.current_thread() not in threads
