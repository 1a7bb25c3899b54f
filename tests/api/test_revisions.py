"""A revision from a program: over HTTP, over MCP, and with `ask`."""

import json

import pytest

from tests.api.program import SECRET, UNREADABLE, checked, refusal
from tests.api.test_mcp import agent_of, call, finished
from tests.support.review import FIRST, SECOND, THIRD, WEEKEND, review
from tests.support.team import QUESTION

PLAN, NEW_PLAN = {"name": "plan.md", "content": FIRST}, {"name": "plan.md", "content": SECOND}


def counts(result):
    revision = result["revisions"][-1]
    return revision["status"], *(len(revision[group]) for group in ("fixed", "open", "new"))


@pytest.fixture
async def path(team, program):
    team.providers.respond = review
    await program.serve()
    table_id = await program.start(files=[PLAN])
    await program.done(table_id)
    return f"roundtables/{table_id}/revisions"


async def test_a_client_has_a_revision_checked_and_may_send_it_twice(team, program, path):
    table_id = checked((await program.http.post(path, json={"file": NEW_PLAN})).json())["id"]
    result = await program.done(table_id)

    assert counts(result) == ("checked", 2, 1, 1)
    assert result["stage"] == "concluded" and not result["synthesis"]["outdated"]
    assert WEEKEND not in json.dumps(result), (
        "A result holds no words of a source but those that a seat quoted."
    )

    calls = len(team.providers.requests)
    again = await program.http.post(path, json={"file": NEW_PLAN})
    assert counts(checked(again.json())) == ("unchanged", 0, 0, 0) and len(team.providers.requests) == calls


async def test_a_revision_that_will_not_do_is_refused_and_the_old_version_stays(team, program, path):
    calls = len(team.providers.requests)
    for body, error in [
        ({}, (422, "invalid", None)),
        ({"file": "plan.md"}, (422, "invalid", "file")),
        ({"link": "/etc/hosts"}, (422, "invalid", "link")),
        ({"file": NEW_PLAN, "replaces": "other.md"}, (422, "invalid", None)),
        ({"file": UNREADABLE}, (422, "invalid", "file")),
        ({"file": PLAN | {"content": f"token = {SECRET}"}}, (422, "needs_person", "file")),
        ({"file": PLAN | {"content": "More. " * 300_000}}, (422, "needs_person", "accept_sources")),
    ]:
        assert refusal(await program.http.post(path, json=body)) == error

    assert len(team.providers.requests) == calls and SECRET not in await team.dump()
    assert (await program.get(path.split("/")[1]))["stage"] == "concluded"


async def test_a_client_revises_only_its_own_roundtables_and_only_between_rounds(team, program, path):
    theirs = await team.stored(await team.ask())
    response = await program.http.post(f"roundtables/{theirs.id}/revisions", json={"file": NEW_PLAN})
    assert refusal(response) == (403, "forbidden", "id")

    team.hold("gpt-seat")
    await program.http.post(path, json={"file": NEW_PLAN})
    assert refusal(await program.http.post(path, json={"file": NEW_PLAN})) == (409, "conflict", "id")


async def test_the_served_tool(program, path):
    async with program.mcp() as client:
        result = await call(client, "roundtable_revise", id=path.split("/")[1], file=NEW_PLAN)
        assert counts(await finished(client, result["id"])) == ("checked", 2, 1, 1)


async def test_an_agents_tool(shell, providers):
    providers.respond = review
    async with agent_of(shell) as client:
        table_id = (await call(client, "roundtable_start", question=QUESTION, files=[PLAN]))["id"]
        await finished(client, table_id)
        await call(client, "roundtable_revise", id=table_id, file=NEW_PLAN)
        assert counts(await finished(client, table_id)) == ("checked", 2, 1, 1)


async def test_ask_checks_one_version_after_another(shell, providers):
    providers.respond, plan = review, shell.folder / "plan.md"
    plan.write_text(FIRST)
    table_id = json.loads((await shell.run("ask", "--json", "--file", "plan.md", QUESTION)).out)["id"]

    async def revise(text, *more, typed=""):
        plan.write_text(text)
        return await shell.run("ask", "--resume", table_id, "--revision", *more, typed=typed)

    calls = len(providers.requests)
    same = await revise(FIRST, "plan.md")
    assert same.status == 0 and "unchanged, so no seat was asked" in same.out
    empty = await revise("", "plan.md", "--json")
    assert empty.status == 1 and "the old one stays" in json.loads(empty.out)["error"]["message"]
    held = await revise(f"{SECOND}token = {SECRET}", "plan.md")
    assert held.status == 1 and "--allow-credential" in held.err and len(providers.requests) == calls

    second = await revise(SECOND, "plan.md", "--json")
    assert second.status == 0 and counts(checked(json.loads(second.out))) == ("checked", 2, 1, 1)
    third = await revise("", "-", typed=THIRD)
    assert "Version 3: 0 fixed, 3 open and 0 new; 1 blocking" in third.out
    assert "its earlier fix is gone" in third.record


async def test_the_terminals_menu(shell, providers):
    providers.respond = review
    (shell.folder / "plan.md").write_text(FIRST)
    terminal = await shell.terminal("ask", "--file", "plan.md", QUESTION)
    await terminal.sees("The answers are in")
    (shell.folder / "plan.md").write_text(SECOND)

    await terminal.answer("Choose", "v")
    await terminal.answer("Which does it replace?")
    await terminal.answer("link or path")

    await terminal.sees("Version 2: 2 fixed, 1 open and 1 new")
    await terminal.answer("Choose", "q")
    await terminal.ended()


async def test_a_revision_needs_a_roundtable(shell):
    result = await shell.run("ask", "--revision", "plan.md", QUESTION)
    assert result.status == 2 and "--resume ID --revision PATH" in result.err
