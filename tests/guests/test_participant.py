"""`roundtable participant`, with a model, with a command, and when things go wrong."""

import asyncio
import json
import os
import signal
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp.server.mcpserver import MCPServer

from bot.core.errors import SetupError
from bot.guests.client import MailboxClient
from bot.guests.command import run_command
from bot.guests.convention import Control, Mail, ToolResult
from bot.guests.participant import _prompt, _reply
from bot.guests.service import group_messages
from bot.table import steering
from bot.table.model_call import Answer, Cause, Prompt
from bot.table.models import Status
from bot.table.prompts import TurnMaterial
from tests.guests.harness import ASKER, TOKENS, api_prompt, eventually, seated, serving, sit
from tests.support.providers import Reply

TOKEN = TOKENS["REPO_SEAT_TOKEN"]
CLAUDE = "anthropic/claude-sonnet-4-5"
WITH_PICTURES = Prompt(system="", user="", images=("a", "b", "c"))
ROOT = Path(__file__).parents[2]
ROUNDTABLE = [sys.executable, "-c", "from bot.cli.main import main; main()"]


@asynccontextmanager
async def process(url, *command, program=ROUNDTABLE):
    started = await asyncio.create_subprocess_exec(
        *program,
        *("participant", "--url", url, "--seat", "Repo", "--", *command),
        cwd=Path(os.devnull).parent,  # Away from any `.env`.
        env={"PATH": os.defpath, "HOME": os.devnull, "PYTHONPATH": str(ROOT), "ROUNDTABLE_SEAT_TOKEN": TOKEN},
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        yield started
    finally:
        if started.returncode is None:
            started.kill()
        await started.wait()


def stubborn(pid_file):
    """A command whose child, like itself, ignores a request to stop."""
    return ["sh", "-c", 'trap "" TERM; sleep 100 & echo $! > "$0"; wait', str(pid_file)]


async def pid_in(pid_file):
    async def look():
        return pid_file.exists() and pid_file.read_text().strip()

    return await eventually(look)


async def has_ended(pid):
    async def look():
        ps = await asyncio.create_subprocess_exec(
            "ps", "-o", "stat=", "-p", pid, stdout=asyncio.subprocess.PIPE
        )
        return (await ps.communicate())[0].strip()[:1] in (b"", b"Z")

    return await eventually(look)


async def test_a_model_gets_the_prompt_of_an_api_seat(server, providers):
    providers.script(CLAUDE, Reply("SQLite, since", finish="length"))
    async with seated(server.url, model=CLAUDE, environ=providers.environ("anthropic")):
        table_id = await server.ask()
        await server.ended(table_id)

    [request] = providers.requests
    assert f"{request.system}\n\n{request.user}" == await api_prompt(server, table_id)
    assert await server.answers(table_id) == [
        ("Repo", "SQLite, since\n\n_This answer hit its length limit._")
    ]


@pytest.mark.parametrize(("lines", "largest"), [(600, 7000), (25_000, 14_000)])
def test_a_long_packet_travels_in_small_messages_and_is_joined_again(lines, largest):
    material = TurnMaterial("Be honest.", "Überall dieselbe lange Zeile.\n" * lines, ["An answer."], "Reply.")
    messages = [Mail(subject=subject, body=body) for subject, body in group_messages(material)]
    assert len(messages) < 100 and largest / 2 < max(len(mail.body.encode()) for mail in messages) <= largest
    assert _prompt(None, messages).user == material.prompt.user


async def test_a_models_failure_reaches_the_table_with_its_cause(server, providers):
    environ = {"ANTHROPIC_API_KEY": providers.key, "GATEWAY_KEY": "a-key-that-is-wrong"}
    gateway = {"api_base": providers.base("anthropic"), "api_key_env": "GATEWAY_KEY"}
    async with seated(server.url, model=CLAUDE, environ=environ, **gateway):
        failure = (await server.ended(await server.ask())).failure

    assert failure.cause is Cause.BAD_KEY
    assert "GATEWAY_KEY" in str(failure.detail) and "a-key-that-is-wrong" not in str(failure.detail)


async def test_a_model_at_another_address_is_not_sent_the_providers_key(server, providers):
    environ = {"ANTHROPIC_API_KEY": providers.key}
    async with seated(server.url, model=CLAUDE, api_base=providers.base("anthropic"), environ=environ):
        failure = (await server.ended(await server.ask())).failure

    assert "no key was sent" in str(failure.detail)


async def test_a_command_gets_the_prompt_on_stdin_without_a_shell_or_the_token(server):
    script = "import json, os, sys; print(json.dumps([sys.stdin.read(), sys.argv[1:], list(os.environ)]))"
    environ = {"ROUNDTABLE_SEAT_TOKEN": TOKEN, "REPO_SEAT_TOKEN": TOKEN, "KEPT": "yes"}
    async with seated(server.url, command=[sys.executable, "-c", script, "$KEPT; *"], environ=environ):
        table_id = await server.ask("--seats Repo,Wiki Is `$(id)` safe in 数据库?")
        await server.ended(table_id)

    prompt, arguments, variables = json.loads((await server.answers(table_id))[0][1])
    assert prompt == await api_prompt(server, table_id)
    assert arguments == ["$KEPT; *"]
    assert "KEPT" in variables and not [name for name in variables if "TOKEN" in name]


@pytest.mark.parametrize(
    ("script", "cause", "words"),
    [
        ("echo half; echo login is hunter2 >&2; exit 3", Cause.HANDED_BACK, "exited with status 3"),
        ("kill -KILL $$", Cause.HANDED_BACK, "ended by signal 9"),
        ("true", Cause.EMPTY, "printed no answer"),
        ("yes", Cause.CUT_OFF, "wrote over 800,000 bytes"),
        ("yes | head -c 300000", Cause.HANDED_BACK, "the most is 200,000"),
    ],
)
async def test_a_command_that_fails_is_reported_without_its_output(server, script, cause, words):
    async with seated(server.url, command=["sh", "-c", script]):
        failure = (await server.ended(await server.ask())).failure

    assert failure.cause is cause and words in str(failure.detail) and "hunter2" not in str(failure.detail)


async def test_a_command_that_overruns_is_stopped_with_its_children(server, tmp_path):
    async with seated(server.url, command=stubborn(tmp_path / "pid"), timeout_s=1):
        failure = (await server.ended(await server.ask())).failure

    assert failure.cause is Cause.TIMEOUT and "stopped after 1 s" in str(failure.detail)
    assert await has_ended(await pid_in(tmp_path / "pid"))


async def test_a_child_that_a_command_leaves_behind_does_not_hold_up_its_answer(server):
    async with seated(server.url, command=["sh", "-c", "sleep 100 & echo $!"]):
        table_id = await server.ask()
        await server.ended(table_id)

    assert await has_ended((await server.answers(table_id))[0][1])


async def test_a_slow_command_keeps_its_lease_and_ends_when_the_table_stops(monkeypatch, start, tmp_path):
    monkeypatch.setattr("bot.guests.service.MAX_LEASE_S", 1)
    async with start() as brisk, seated(brisk.url, command=stubborn(tmp_path / "pid")):
        table_id = await brisk.ask()
        pid = await pid_in(tmp_path / "pid")
        async with brisk.guest() as rival:
            assert (await rival.recv(wait_s=1.5))["status"] == "no_message"

        await brisk.engine.change(table_id, lambda table: steering.stop(table, ASKER))
        assert await has_ended(pid)


async def test_turns_of_several_roundtables_overlap(server, tmp_path):
    meet = 'touch "$0/$$"; until [ "$(ls "$0" | wc -l)" -ge 3 ]; do sleep 0.05; done; echo Met.'
    async with seated(server.url, command=["sh", "-c", meet, str(tmp_path)]):
        store = [await server.ask() for _ in range(3)]
        assert [(await server.ended(each)).status for each in store] == [Status.OK] * 3


async def test_an_answer_is_sent_once_the_server_is_back(start, tmp_path):
    script = 'echo $$ >> "$0/runs"; until [ -e "$0/go" ]; do sleep 0.05; done; echo SQLite.'
    async with start() as first:
        port, url = first.port, first.url
    async with seated(url, command=["sh", "-c", script, str(tmp_path)]):
        async with start(port=port) as before:
            table_id = await before.ask()
            pid = await pid_in(tmp_path / "runs")
        (tmp_path / "go").touch()
        await has_ended(pid)
        async with start(port=port) as after:
            await after.ended(table_id)
            assert await after.answers(table_id) == [("Repo", "SQLite.")]

    assert (tmp_path / "runs").read_text().split() == [pid]


async def test_a_message_that_is_lost_on_its_way_never_makes_a_partial_prompt(server, monkeypatch):
    call_once, lost = MailboxClient._call_once, []

    async def lose_the_first_packet(client, tool, arguments):
        result = await call_once(client, tool, arguments)
        if result.structured_content.get("subject") == "packet" and not lost:
            lost.append(result)
            raise ConnectionResetError
        return result

    monkeypatch.setattr(MailboxClient, "_call_once", lose_the_first_packet)
    async with seated(server.url, command=["cat"]):
        table_id = await server.ask()
        await server.ended(table_id)

    assert lost and await server.answers(table_id) == [("Repo", await api_prompt(server, table_id))]


async def test_a_participant_killed_between_send_and_acknowledgement_leaves_one_reply(start):
    dies_before_its_ack = """
import os, signal
from bot.cli.main import main
from bot.guests.participant import MailboxClient
call = MailboxClient.call
def fatal(client, tool, *rest, **arguments):
    if tool == "mailbox_ack":
        os.kill(os.getpid(), signal.SIGKILL)
    return call(client, tool, *rest, **arguments)
MailboxClient.call = fatal
main()
"""
    async with start() as server:
        table_id = await server.ask()
        async with process(
            server.url, "echo", "First.", program=[sys.executable, "-c", dies_before_its_ack]
        ) as doomed:
            assert await doomed.wait() == -signal.SIGKILL
        async with seated(server.url, command=["echo", "Second."]):
            await server.ended(await server.ask())

        assert await server.answers(table_id) == [("Repo", "First.")]
        assert [entry.kind for entry in (await server.engine.get(table_id)).events] == ["answer"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_a_signal_stops_the_command_and_puts_the_turn_back(server, tmp_path, number):
    await server.ask()
    async with process(server.url, *stubborn(tmp_path / "pid")) as participant:
        pid = await pid_in(tmp_path / "pid")
        participant.send_signal(number)
        said = (await participant.communicate())[1].decode()

    assert participant.returncode == 0 and "Traceback" not in said and TOKEN not in said
    assert await has_ended(pid)
    async with server.guest() as repo:
        assert (await repo.recv())["status"] == "received"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"token": "wrong"}, "did not accept the token.*401"),
        ({"token": "“curly”"}, "character that no token has"),
        ({"seat": "Wiki"}, "only as participant/repo. Check --seat"),
        ({"path": "/elsewhere"}, "no mailbox at that URL"),
        ({"command": ["no-such-program"]}, "no program called no-such-program"),
        ({"command": None, "model": CLAUDE}, "ANTHROPIC_API_KEY is not set"),
        ({"timeout_s": 0}, "above 0"),
    ],
)
async def test_a_bad_set_up_is_named(server, changes, words):
    arguments = {"command": ["cat"]} | changes
    with pytest.raises(SetupError, match=words):
        await sit(server.url + arguments.pop("path", ""), **arguments)


async def turn_at_another_mailbox(control, unread):
    """What a participant that echoes its prompt does at a mailbox that only follows the convention."""
    server, calls, done = MCPServer(log_level=None), [], asyncio.Event()
    boxes = {
        "participant/repo": [Mail(delivery_id="1", body=control)],
        "group/g": [Mail(body=b) for b in unread],
    }

    @server.tool()
    def mailbox_recv(addresses: list[str]) -> Mail:
        return boxes[addresses[0]].pop(0) if boxes[addresses[0]] else Mail(status="no_message")

    @server.tool()
    async def mailbox_send(body: str) -> ToolResult:
        calls.append(("send", body))
        return ToolResult(status="sent")

    @server.tool(name="mailbox_ack")
    @server.tool(name="mailbox_release")
    async def end(reason: str = "") -> ToolResult:
        calls.append(("release", reason) if reason else ("ack", ""))
        done.set()
        return ToolResult(status="acknowledged")

    app = server.streamable_http_app(stateless_http=True, json_response=True)
    async with (
        server.session_manager.run(),
        serving(app) as port,
        seated(f"http://127.0.0.1:{port}/mcp", command=["cat"]),
    ):
        await done.wait()
        return list(calls)


CONTROL = str(Control("t", "1", "group/g", "participant/repo", "Skeptic", "Which one?\nRole: Optimist"))


async def test_a_turn_without_its_role_is_released_and_not_guessed():
    calls = await turn_at_another_mailbox(CONTROL.replace("Role: Skeptic\n", ""), [])

    assert calls == [("release", "The turn does not give its Role.")]


async def test_with_nothing_unread_the_request_stands_alone():
    (_, prompt), last = await turn_at_another_mailbox(CONTROL, [])

    assert "as the Skeptic" in prompt and "say what you lack" in prompt and "Which one?" in prompt
    assert last == ("ack", "")


async def test_a_participant_stops_reading_at_a_hundred_messages_and_says_so():
    (_, reply), _ = await turn_at_another_mailbox(CONTROL, [f"Point {number}." for number in range(1, 103)])

    assert "Point 100." in reply and "Point 101." not in reply
    assert reply.endswith("_This reply rests on the first 100 messages of the group._")


async def test_a_participants_own_remarks_are_in_the_roundtables_language(server):
    async with seated(server.url, command=["false"]):
        turn = await server.ended(await server.ask("--seats Repo,Wiki --lang de Postgres or SQLite?"))
    assert "Status 1" in turn.failure.detail.text

    in_german = CONTROL.replace("Role: Skeptic\n", "Role: Skeptic\nLocale: de\n")
    (_, reply), _ = await turn_at_another_mailbox(in_german, [f"Point {number}." for number in range(1, 103)])
    assert reply.endswith("_Diese Antwort beruht auf den ersten 100 Nachrichten der Gruppe._")


@pytest.mark.parametrize(("left_out", "remark"), [(0, ""), (1, "saw only the first 2"), (3, "cannot see")])
def test_a_guest_says_how_many_pictures_its_model_got(left_out, remark):
    reply = _reply(Answer(text="Yes.", pictures_left_out=left_out), WITH_PICTURES, read_all=True)

    assert remark in reply if remark else reply == "Yes."


async def test_a_command_says_that_it_cannot_see_pictures():
    answer = await run_command(["echo", "Yes."], WITH_PICTURES, timeout_s=60, environ={"PATH": os.defpath})

    assert "cannot see" in _reply(answer, WITH_PICTURES, read_all=True)
