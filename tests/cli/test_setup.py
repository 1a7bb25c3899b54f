"""`roundtable setup`, as a person runs it."""

import stat

import pytest

from bot.doctor.setup import slips
from bot.settings import pasted_value, read_working_env_file, save_variable
from tests.support.services import notion
from tests.support.slack import ScriptedSlack


@pytest.fixture
def fresh(shell):
    """No config and no keys, but the providers' addresses are the stand-in's."""
    (shell.folder / "roundtable.toml").unlink()
    shell.environ = {name: value for name, value in shell.environ.items() if not name.endswith("_KEY")}
    return shell


async def test_each_answer_is_checked_and_only_the_right_ones_are_saved(fresh, providers):
    async with ScriptedSlack() as slack:
        fresh.environ["SLACK_API_URL"] = slack.api_url
        terminal = await fresh.terminal("setup")
        await terminal.answer("Provider to add", "Anthropic")
        await terminal.answer("ANTHROPIC_API_KEY: ", "a-wrong-key")
        await terminal.sees("It was not saved")
        await terminal.answer("ANTHROPIC_API_KEY: ", slack.bot_token)
        await terminal.sees("That is one of Slack's tokens")
        await terminal.answer("ANTHROPIC_API_KEY: ", f' "{providers.key}" ')
        await terminal.answer("Provider to add", "openai")
        await terminal.answer("OPENAI_API_KEY: ", f"OPENAI_API_KEY={providers.key}")
        await terminal.answer("Provider to add")
        await terminal.sees("developer sandbox")
        await terminal.answer("SLACK_APP_TOKEN: ", slack.bot_token)
        await terminal.sees("starts with xapp-")
        await terminal.answer("SLACK_APP_TOKEN: ", slack.app_token)
        await terminal.answer("SLACK_BOT_TOKEN: ", "xoxb-revoked")
        await terminal.sees("Bot User OAuth Token")
        await terminal.answer("SLACK_BOT_TOKEN: ", slack.bot_token)
        result = await terminal.ended()

    assert result.status == 0 and "All is well" in result.out and "roundtable serve" in result.out
    assert not any(
        each in result.out for each in (providers.key, "a-wrong-key", slack.bot_token, slack.app_token)
    )
    saved = fresh.folder / ".config/roundtable/.env"
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert saved.read_text() == (
        f"ANTHROPIC_API_KEY={providers.key}\nOPENAI_API_KEY={providers.key}\n"
        f"SLACK_APP_TOKEN={slack.app_token}\nSLACK_BOT_TOKEN={slack.bot_token}\n"
    )


async def test_ollama_and_a_connector_are_set_up_without_slack(fresh, providers):
    providers.ollama_models = ["llama4:8b", "qwen3:8b"]
    async with notion.Notion() as service:
        (fresh.folder / "roundtable.toml").write_text(
            '[[sources.connectors]]\nkind = "notion"\ntoken_env = "WIKI"\nchannels = ["C0123456"]\n'
            f'api_base = "{service.url}"\n'
        )
        typed = [
            "sk-pasted-too-early",
            "ollama",
            "localhost",
            providers.base("ollama"),
            "",
            "old",
            notion.TOKEN,
            "",
            "",
        ]
        result = await fresh.run("setup", typed="\n".join(typed) + "\n")

    assert result.status == 0 and "roundtable ask" in result.out and "sk-pasted" not in result.out
    assert "starts with http://" in result.out and "did not accept the connector's token" in result.out
    saved = f"OLLAMA_API_BASE={providers.base('ollama')}\nWIKI={notion.TOKEN}\n"
    assert (fresh.folder / ".env").read_text() == saved


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_saving_keeps_every_other_line(tmp_path, monkeypatch, encoding, end):
    lines = ["# Zoë's keys", "PORT=8080  # mine", "", "export XAI_API_KEY='old'", 'NOTE="two', 'lines"']
    (tmp_path / "real").write_bytes(end.join(lines).encode(encoding))
    (tmp_path / ".env").symlink_to("real")
    monkeypatch.chdir(tmp_path)
    before = read_working_env_file().values

    save_variable(tmp_path, "XAI_API_KEY", r"new\1$key#")
    save_variable(tmp_path, "OPENAI_API_KEY", pasted_value("OPENAI_API_KEY", "“added”"))

    assert read_working_env_file().values == before | {
        "XAI_API_KEY": r"new\1$key#",
        "OPENAI_API_KEY": "added",
    }
    assert (tmp_path / "real").read_text().splitlines()[:4] == [*lines[:3], r"XAI_API_KEY=new\1$key#"]
    assert (tmp_path / ".env").is_symlink() and stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


def test_a_key_at_the_wrong_question_is_not_sent_to_another_provider():
    (slip,) = slips("OPENAI_API_KEY", "sk-ant-api03-abc", {})
    assert slip.grade == "FAIL" and "a key for anthropic" in str(slip.line)
    assert not slips("ANTHROPIC_API_KEY", "sk-ant-api03-abc", {})
    assert not slips("OPENAI_API_KEY", "sk-or-v1-abc", {"OPENAI_BASE_URL": "http://127.0.0.1:4000"})
