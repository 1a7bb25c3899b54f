"""A token reads and speaks only as its seat, and sees only what that seat's turn holds."""

import httpx2
import pytest

from bot.core.errors import Refusal, SetupError
from bot.guests.service import NOT_SEATED
from bot.positions.rules import NewPosition, add_position
from bot.table.model_call import Cause
from bot.table.models import Channel, Status
from tests.guests.harness import ASKER, TOKENS

REPO = f"Bearer {TOKENS['REPO_SEAT_TOKEN']}"


async def post(server, **headers):
    async with httpx2.AsyncClient(headers={"Accept": "application/json, text/event-stream"}) as http:
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        return await http.post(server.url, json=request, headers=headers)


async def test_a_wrong_or_missing_token_gets_401(server):
    assert (await post(server, authorization=REPO)).status_code == 200
    assert (await post(server)).headers["www-authenticate"] == "Bearer"
    for given in ("", "Bearer", REPO[:-1], f"{REPO}x", REPO.replace("Bearer", "Basic"), "Bearer é".encode()):
        assert (await post(server, authorization=given)).status_code == 401


async def test_only_the_listed_host_names_are_answered(start):
    async with start(allowed_hosts=["table.example.com"]) as server:
        for host in ("localhost:8080", "table.example.com", "table.example.com:8443"):
            assert (await post(server, authorization=REPO, host=host)).status_code == 200
        assert (await post(server, authorization=REPO, host="other.example.com")).status_code == 421
        assert (await post(server, authorization=REPO, origin="https://other.example.com")).status_code == 403


@pytest.mark.parametrize("unset", [{}, {"REPO_SEAT_TOKEN": " "}])
async def test_a_seat_with_no_token_admits_nobody_and_fails_at_once(start, unset):
    async with start(environ={"WIKI_SEAT_TOKEN": "wiki"} | unset) as server:
        assert (await post(server, authorization="Bearer")).status_code == 401
        table_id = await server.ask()

        failure = (await server.ended(table_id)).failure
        assert failure.cause is Cause.BAD_KEY and "REPO_SEAT_TOKEN is not set" in str(failure.detail)
        assert (await server.turn(table_id, "Wiki")).status is Status.PENDING


async def test_two_seats_cannot_share_a_token(start):
    with pytest.raises(SetupError, match="REPO_SEAT_TOKEN and WIKI_SEAT_TOKEN hold the same token"):
        async with start(environ=dict.fromkeys(TOKENS, "one-for-both")):
            pass


@pytest.mark.parametrize("option", ["", "--sealed"])
async def test_a_guest_cannot_read_another_first_answer_or_a_position(server, option):
    table_id = await server.ask(f"--seats Repo,Wiki {option} Postgres or SQLite?")
    await server.engine.change(
        table_id, lambda table: add_position(table, ASKER, NewPosition(view="Use MySQL."))
    )
    async with server.guest() as repo, server.guest("Wiki") as wiki:
        await wiki.answer("Run a server.")

        seen = (await repo.take())["body"] + "".join(await repo.read())
        assert "Postgres or SQLite?" in seen and "Run a server" not in seen and "MySQL" not in seen
        await repo.send("Keep the file.")
        assert await repo.read() == [] and await wiki.read() == []

    assert len(await server.answers(table_id)) == (0 if option else 2)


async def test_a_guest_cannot_read_or_speak_as_another_seat(server):
    table_id = await server.ask()
    async with server.guest() as repo, server.guest("Wiki") as wiki:
        await repo.take()
        await wiki.take()
        attempts = [
            await repo.recv(wiki.address),
            await repo.call("recv", addresses=[repo.control.group], as_person=wiki.address),
            await repo.send("Forged.", from_address=wiki.address),
            await repo.send("Forged.", as_person="Wiki"),
            await repo.send("Forged.", subject=wiki.control.reply_subject),
        ]
        assert all("only as participant/repo" in each["error"] for each in attempts)
        for delivery_id in (wiki.delivery_id, "nonsense", f"{table_id}:99:1", f"{table_id}:-1:1"):
            assert "no such delivery" in (await repo.call("ack", delivery_id=delivery_id))["error"]
            assert "no such" in (await repo.call("release", delivery_id=delivery_id, reason="No."))["error"]

    assert [turn.status for turn in (await server.engine.get(table_id)).turns] == [Status.PENDING] * 2


async def test_a_roundtable_that_a_guest_is_not_in_looks_like_none_at_all(server):
    table_id = await server.ask("--seats GPT,Wiki Postgres or SQLite?")
    async with server.guest() as repo:
        assert (await repo.recv())["status"] == "no_message"
        for each in (table_id, "missing"):
            group, subject = f"group/roundtable-{each}", f"roundtable: {each} r1 participant/repo"
            assert NOT_SEATED in (await repo.recv(group))["error"]
            assert (
                NOT_SEATED
                in (await repo.call("send", to_address=group, subject=subject, body="Hi."))["error"]
            )


async def test_a_guest_joins_only_when_named_and_only_in_its_channels(start):
    async with start(channels=["#engineering"]) as server, server.guest() as repo:
        with pytest.raises(Refusal, match="@Repo may not sit here"):
            await server.ask(channel=Channel(id="C2", name="random"))
        unnamed = await server.engine.get(await server.ask("--roles Postgres or SQLite?"))
        assert {each.seat for each in unnamed.participants} == {"GPT"}

        table_id = await server.ask()
        await repo.take()
        assert repo.control.task == table_id


async def test_a_channel_that_was_taken_away_since_the_question_is_not_shown(start):
    async with start() as before:
        table_id = await before.ask()
    async with start(channels=["#design"]) as server, server.guest() as repo:
        assert (await repo.recv(f"group/roundtable-{table_id}"))["status"] == "no_message"
        assert (await repo.recv())["status"] == "no_message"
        assert "no longer allowed in this channel" in str((await server.turn(table_id)).failure.detail)
