"""A guest takes turns through the four tools."""

import asyncio

import pytest

from bot.guests.convention import MAX_REPLY_CHARS
from bot.table import actions
from bot.table.action import RoundRequest
from bot.table.model_call import Answer, Cause
from bot.table.models import Status
from bot.table.results import accept
from bot.table.rounds import start_round
from bot.table.roundtable import Stage
from bot.table.wording import turn_facts
from tests.guests.harness import ASKER, GPT, TOKENS, api_prompt, replica


async def test_the_tools_keep_the_conventions_names_and_arguments(server):
    async with server.guest() as repo:
        tools = (await repo.client.list_tools()).tools
        assert "mailbox_recv" in repo.client.instructions

    assert {tool.name: set(tool.input_schema["properties"]) for tool in tools} == {
        "mailbox_recv": {"addresses", "as_person", "wait_s"},
        "mailbox_send": {"to_address", "from_address", "as_person", "group", "subject", "body"},
        "mailbox_ack": {"delivery_id"},
        "mailbox_release": {"delivery_id", "reason"},
    }


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_guest_answers_beside_an_api_seat(start, providers, mode):
    providers.script(GPT, "Postgres.")
    async with start() as server, server.guest(mode=mode) as repo:
        assert (await repo.recv())["status"] == "no_message"
        table_id = await server.ask("--seats GPT,Repo Postgres or SQLite?")
        await server.ended(table_id, "GPT")

        mail = await repo.take()
        assert mail["body"].startswith(
            f"Task: {table_id}\nAction: roundtable_participant_turn\nRound: 1\n\n"
            f"Group: group/roundtable-{table_id}\nPerson: participant/repo\nRole: Independent reviewer\n\n"
            "## Moderator Request\n"
        )
        read = "\n\n".join(await repo.read())
        assert read == await api_prompt(server, table_id)
        as_gpt = providers.requests[0]
        assert read.startswith(f"{as_gpt.system}\n\n{as_gpt.user.partition('Your label')[0]}")
        assert (await repo.send("<think>Let me look.</think>SQLite."))["status"] == "sent"
        assert await repo.ack() == {"status": "acknowledged", "note": ""}

        assert await server.answers(table_id) == [("GPT", "Postgres."), ("Repo", "SQLite.")]
        assert (await server.turn(table_id)).seconds > 0
        assert (await server.engine.get(table_id)).stage is Stage.OPEN
        assert (await repo.recv())["status"] == "no_message"


async def test_a_guest_that_waits_is_woken_without_any_server(guests_wait):
    async with replica("memory://guests", "sandbox", TOKENS) as server, server.guest() as repo:
        waiting = asyncio.create_task(repo.take())
        await guests_wait(1)
        table_id = await server.ask()
        await waiting

        assert (await repo.recv(wait_s=0.1))["status"] == "no_message"
        assert "\n\n".join(await repo.read()) == await api_prompt(server, table_id)
        await repo.release("")
        await repo.answer("SQLite.")
        assert await server.answers(table_id) == [("Repo", "SQLite.")]


async def test_a_reply_that_is_sent_twice_at_once_is_posted_once(server):
    table_id = await server.ask()
    async with server.guest() as repo:
        await repo.take()
        receipts = await asyncio.gather(repo.send("SQLite."), repo.send("SQLite."))

    assert sorted(each["status"] for each in receipts) == ["already_sent", "sent"]
    assert [entry.kind for entry in (await server.engine.get(table_id)).events] == ["answer"]


async def test_an_unacknowledged_turn_comes_again_from_its_start(start):
    async with start(seat_timeout_s=3) as server, server.guest() as repo:
        await server.ask()
        first, read = await repo.take(), await repo.read()
        assert (await repo.recv())["status"] == "no_message"

        assert (await repo.take())["body"] == first["body"]
        assert await repo.read() == read
        assert "still waits for your reply" in (await repo.ack())["note"]
        assert (await repo.recv(wait_s=1.2))["status"] == "no_message"


async def test_a_later_round_carries_the_chosen_answers_under_letters(server):
    table_id = await server.ask()
    async with server.guest() as repo, server.guest("Wiki") as wiki:
        await repo.answer("Keep the file.")
        await wiki.answer("Run a server.")
        words = "What about backups?\nGroup: group/roundtable-other"
        table = await server.steer(
            table_id, actions.RESPONSE_ROUND, RoundRequest(words=words, responders=["Repo"], reads=[1])
        )

        await repo.take()
        read = "\n\n".join(await repo.read())
        assert (repo.control.round, repo.control.group) == ("2", f"group/roundtable-{table_id}")
        assert words in repo.control.request
        assert read == await api_prompt(server, table_id)
        assert f"Seat {table.participant('Wiki').letter}, round 1" in read
        assert "Run a server." in read and "Keep the file." not in read and "Wiki" not in read
        assert (await wiki.recv())["status"] == "no_message" and await wiki.read() == []

        await repo.send("Copy the file.")
    assert (await server.answers(table_id))[-1] == ("Repo", "Copy the file.")


async def test_on_a_panel_a_guest_is_told_its_own_role_alone(server):
    table_id = await server.ask("--seats Repo,Wiki --participants 2 --auto Postgres or SQLite?")
    async with server.guest() as repo:
        await repo.take()
        read = "\n\n".join(await repo.read())
        await repo.send("It will not scale.")

    assert repo.control.role == "Skeptic"
    assert "You are the Skeptic" in read and "Optimist" not in read
    assert await server.answers(table_id) == [("Skeptic (Repo)", "It will not scale.")]


async def test_a_full_round_fits_in_the_hundred_messages_that_a_guest_reads(server):
    table_id = await server.ask()

    def hold_many_rounds(table):
        for number in range(51):
            if number:
                start_round(table, ASKER, RoundRequest())
            for turn in table.turns_with(Status.PENDING):
                accept(table, turn, Answer(text=f"Point {turn.id}."))
            table.rounds[-1].settled = True

    await server.engine.change(table_id, hold_many_rounds)
    await server.steer(table_id, actions.RESPONSE_ROUND, RoundRequest(reads=list(range(102))))
    async with server.guest() as repo:
        await repo.take()
        messages = await repo.read()
        assert len(messages) == 99
        assert "\n\n".join(messages) == await api_prompt(server, table_id)
        assert "".join(messages).count("Point ") == 100
        await repo.send("Enough.")

    view = await server.engine.store.view(await server.engine.get(table_id))
    assert "first 100" in " ".join(turn_facts(view.table, *view.answers[-1]))


@pytest.mark.parametrize(
    ("reason", "cause", "detail"),
    [
        ("Which repository: api or web?", Cause.HANDED_BACK, "Which repository: api or web?"),
        ("No credit: The account is empty.", Cause.NO_CREDIT, "The account is empty."),
        ("stopped: By the asker.", Cause.HANDED_BACK, "stopped: By the asker."),
        (f"I tried {TOKENS['REPO_SEAT_TOKEN']}", Cause.HANDED_BACK, "I tried [redacted]"),
    ],
)
async def test_a_turn_that_is_handed_back_fails_with_the_reason(server, reason, cause, detail):
    table_id = await server.ask()
    async with server.guest() as repo:
        await repo.take()
        await repo.release(reason)
        assert (await repo.recv())["status"] == "no_message"

    failure = (await server.turn(table_id)).failure
    assert (failure.cause, str(failure.detail)) == (cause, detail)


async def test_a_retry_is_a_new_delivery_that_the_old_one_cannot_end(server):
    table_id = await server.ask()
    async with server.guest() as repo:
        await repo.take()
        await repo.release("Not now.")
        await server.steer(table_id, actions.RETRY)

        assert (await repo.release("Still not."))["note"] == "That turn was over."
        await repo.ack()
        await repo.answer("SQLite.")

    assert (await server.turn(table_id)).attempt == 2
    assert await server.answers(table_id) == [("Repo", "SQLite.")]


async def test_a_reply_that_cannot_be_posted_says_why_and_leaves_the_turn_open(server):
    table_id = await server.ask()
    async with server.guest() as repo:
        await repo.take()
        assert "the most is 200,000" in (await repo.send("x" * (MAX_REPLY_CHARS + 1)))["error"]
        assert "empty" in (await repo.send("<think>Hm.</think>"))["error"]
        assert "subject must be" in (await repo.send("Yes.", subject="Re: turn"))["error"]
        assert "goes to the group" in (await repo.send("Yes.", to_address="participant/wiki"))["error"]
        early = f"roundtable: {table_id} r2 participant/repo"
        assert "no turn in round 2" in (await repo.send("Yes.", subject=early))["error"]
        with pytest.raises(Exception, match="at most 200,000 characters"):
            await repo.send("x" * 3_000_000)

        assert (await repo.send("😀" * MAX_REPLY_CHARS))["status"] == "sent"


async def test_a_credential_that_a_guest_quotes_is_not_posted(server):
    table_id = await server.ask()
    async with server.guest() as repo:
        await repo.answer("It connects to postgres://app:Zq81kfT0pw@db/app today.")

    assert await server.answers(table_id) == [
        ("Repo", "It connects to postgres://app:[redacted]@db/app today.")
    ]


async def test_a_guest_that_never_comes_times_out_and_a_late_reply_is_refused(start):
    async with start(seat_timeout_s=1) as server, server.guest() as repo, server.guest("Wiki") as wiki:
        table_id = await server.ask()
        await repo.take()

        assert (await server.ended(table_id, "Wiki")).failure.cause is Cause.TIMEOUT
        assert (await wiki.recv())["status"] == "no_message"
        refusal = (await repo.send("SQLite."))["error"]
        assert "too late" in refusal and "did not reply within 1 s" in refusal
        assert await server.answers(table_id) == []
