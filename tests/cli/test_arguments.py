import json
import subprocess
import sys

import pytest

from bot.cli.arguments import read_command
from bot.core.errors import Refusal
from bot.text.command import Flags


@pytest.mark.parametrize(
    ("words", "question", "flags"),
    [
        (["Should we ban git push --force"], "Should we ban git push --force", {}),
        (["ban", "git", "push", "--force"], "ban git push --force", {}),
        (["Tabs or  spaces?\nWhy?", "—auto"], "Tabs or  spaces?\nWhy?", {"auto": True}),
        (
            ["--SEATS=a,b", "Is 5 - 3 two?", "--roles"],
            "Is 5 - 3 two?",
            {"seats": ("a", "b"), "participants": 3},
        ),
        (["--lang", "Swiss German", "Why so?"], "Why so?", {"lang": "Swiss German"}),
        (["Why so?", "--lang=Swiss German"], "Why so?", {"lang": "Swiss German"}),
        (["--seats", "a, b", "Why so?"], "Why so?", {"seats": ("a", "b")}),
        (["is", "5", "-", "3", "two?"], "is 5 - 3 two?", {}),
        (["caf\udce9 or tea?"], "caf\ufffd or tea?", {}),
    ],
)
def test_options_are_read_and_the_question_stays_as_typed(words, question, flags):
    command = read_command(words, resuming=False)
    assert (command.question, command.flags) == (question, Flags(**flags))


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ([], "Ask something"),
        (["--atuo", "Why so?"], "Did you mean --auto"),
        (["Why so?", "--auto", "--fiel", "plan.pdf"], "--fiel is not understood"),
        (["Why so?", "--participants", "9"], "2 to 5"),
    ],
)
def test_a_slip_gets_a_hint(words, hint):
    with pytest.raises(Refusal, match=hint):
        read_command(words, resuming=False)


def test_a_likely_command_is_asked_only_with_a_flag():
    with pytest.raises(Refusal, match="--ask-anyway"):
        read_command(["status"], resuming=False)
    assert read_command(["status"], resuming=False, anyway=True).question == "status"


def test_a_list_of_seats_may_end_with_and():
    command = read_command(["--seats", "a,", "b", "and", "c", "Why so?"], resuming=False, labels="abc")
    assert (command.question, command.flags.seats) == ("Why so?", ("a", "b", "c"))


def test_resuming_takes_no_new_question_or_seats():
    assert read_command(["--auto"], resuming=True).flags.auto
    for words in (["Another question?"], ["--seats", "a,b"]):
        with pytest.raises(Refusal, match="--resume"):
            read_command(words, resuming=True)


def test_help_loads_nothing_heavy():
    heavy = {"pydantic", "redis", "litellm", "slack_sdk", "rich", "babel"}
    code = f"import sys, bot.cli.main; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--version"], 0, "roundtable 0."),
        (["ask", "--roles"], 2, "needs a topic"),
        (["ask", "Why so?", "--file", "plan.pdf"], 1, "Cannot read plan.pdf: No such file"),
        (["participant", "--url", "http://127.0.0.1/mcp", "--seat", "Repo"], 2, "either --model"),
        (
            ["participant", "--url", "http://127.0.0.1/mcp", "--seat", "Repo", "--", "cat"],
            1,
            "ROUNDTABLE_SEAT_TOKEN is not set",
        ),
        (
            [
                "participant",
                "--url",
                "http://127.0.0.1/mcp",
                "--seat",
                "Repo",
                "--api-base",
                "x",
                "--",
                "cat",
            ],
            2,
            "--api-base goes with --model",
        ),
        (["ask", "Why so?", "--file", "/dev/null"], 1, "/dev/null is not a regular file"),
        (["ask", "--seats", "a,b"], 2, "no question"),
        (["serve"], 1, "SLACK_BOT_TOKEN is not set"),
    ],
)
async def test_the_exit_status_and_one_message_say_what_happened(shell, arguments, status, said):
    result = await shell.run(*arguments)
    assert result.status == status
    assert said in result.out + result.err


@pytest.mark.parametrize(
    ("flags", "status", "code", "said"),
    [(["--limit", "0"], 2, "usage", "--limit"), ([], 1, "setup", "REDIS_URL")],
)
async def test_a_search_for_a_program_reports_its_error_as_json(shell, flags, status, code, said):
    shell.environ["REDIS_URL"] = "no address"
    result = await shell.run("search", "billing", "--json", *flags)
    ((field, error),) = json.loads(result.out).items()
    assert (result.status, field, error["code"]) == (status, "error", code)
    assert said in error["message"]


@pytest.mark.parametrize(
    "command",
    [
        "search billing",
        "import . --channel C1",
        "export --out records",
        "participant --url http://127.0.0.1/mcp --seat Repo -- cat",
    ],
)
async def test_a_command_names_the_settings_files_that_it_read(shell, command):
    (shell.folder / ".env").touch()
    config = f" and {shell.folder}/roundtable.toml" if command.startswith("export") else ""

    result = await shell.run(*command.split())

    assert result.err.startswith(f"Read {shell.folder}/.env{config}.\n")


@pytest.mark.parametrize("command", ["serve", "worker", "import . --channel C1"])
async def test_a_deployment_is_warned_if_the_redis_in_its_folder_is_passed_over(shell, command):
    (shell.folder / "roundtable.toml").unlink()
    (shell.folder / ".env").write_text("REDIS_URL=redis://:hunter2@127.0.0.1:1")

    result = await shell.run(*command.split())

    assert f"The REDIS_URL in {shell.folder}/.env is not used" in result.err
    assert "ROUNDTABLE_CONFIG_DIR" in result.err and "hunter2" not in result.err
