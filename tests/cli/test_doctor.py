import asyncio
import os
import re
import subprocess

import pytest
from redis.asyncio import Redis

from bot.config import Config
from bot.doctor.checks import examine, seats
from tests.support.models import behave, is_host
from tests.support.providers import Reply
from tests.support.services import confluence, github, google, notion
from tests.support.slack import ScriptedSlack

GUEST = '[[seats]]\nlabel = "Repo"\nroute = "mailbox"\ntoken_env = "REPO_TOKEN"\n[archive]\nrepo = "log"\n'


@pytest.fixture
async def slack(shell):
    async with ScriptedSlack() as slack:
        shell.environ |= {
            "SLACK_API_URL": slack.api_url,
            "SLACK_BOT_TOKEN": slack.bot_token,
            "SLACK_APP_TOKEN": slack.app_token,
        }
        yield slack


@pytest.fixture
def doctor(shell, monkeypatch, capsys):
    """Returns whether all is well, and the verdict and words for each subject."""

    async def doctor():
        monkeypatch.chdir(shell.folder)
        monkeypatch.setattr(os, "environ", shell.environ)
        healthy = await examine()
        lines = re.findall(r"^(ok|note|FAIL) +(.+?)  +(.*)", capsys.readouterr().out, re.M)
        return healthy, {subject: f"{verdict} {detail}" for verdict, subject, detail in lines}

    return doctor


@pytest.fixture
def repository(shell):
    subprocess.run(["git", "init", "-q", shell.folder / "log"], check=True)


async def test_a_sound_set_up_passes_with_all_models_called_at_once(
    shell, slack, providers, repository, doctor
):
    shell.configure(GUEST)
    shell.environ["REPO_TOKEN"] = "a-guest-token"

    async def once_all_have_called(request):
        await slack.until(lambda: len(providers.requests) == 4)
        return behave(request)

    providers.respond = once_all_have_called
    healthy, report = await doctor()

    assert healthy
    assert report.pop("Gemini search").startswith("note Google's terms")
    assert "no list price, so it counts at $10 and $50" in report["@Claude"]
    subjects = (
        "Config, Bot token, Scopes, App token, Redis, Tesseract, Archive, @Claude, @GPT, @Gemini, Host, @Repo"
    )
    assert ", ".join(report) == subjects
    assert "filled in the form of a synthesis" in report["Host"]
    for subject in ("@Claude", "@GPT", "@Gemini", "Host"):
        assert re.match("note .* Nothing is known of this model.*`base_model`", report.pop(subject))
    assert all(line.startswith("ok") for line in report.values())


async def test_every_fault_is_named_with_its_remedy(shell, slack, providers, redis_server, doctor):
    shell.configure(GUEST)
    slack.scopes.remove("files:write")
    redis_server.stop()
    shell.environ |= {
        "SLACK_APP_TOKEN": "xapp-revoked",
        "REDIS_URL": redis_server.url,
        "GEMINI_API_KEY": "old-key-1",
    }
    providers.script("gpt-host", Reply(status=404))

    healthy, report = await doctor()

    assert not healthy
    remedies = {
        "Scopes": "files:write",
        "App token": "connections:write",
        "Redis": "REDIS_URL",
        "Archive": "git init",
        "@Gemini": "GEMINI_API_KEY",
        "Host": "unknown model",
        "@Repo": "REPO_TOKEN is not set",
    }
    assert [subject for subject, line in report.items() if line.startswith("FAIL")] == list(remedies)
    for subject, remedy in remedies.items():
        assert remedy in report[subject]
    assert not re.search("xapp-revoked|old-key-1", str(report))


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("ACL SETUSER default resetchannels", "FAIL Its user may not"),
        ("CONFIG SET maxmemory-policy allkeys-lru", "note When it is full"),
    ],
)
async def test_a_redis_that_cannot_run_the_bot_fails_and_one_that_may_lose_data_warns(
    shell, slack, redis_server, doctor, command, said
):
    shell.configure("")
    shell.environ["REDIS_URL"] = redis_server.url
    async with Redis.from_url(redis_server.url) as redis:
        await redis.execute_command(*command.split())
    healthy, report = await doctor()
    assert report["Redis"].startswith(said) and healthy == said.startswith("note")


async def test_a_broken_config_hides_no_other_fault(shell, slack):
    shell.configure("[limits]\ndaily_usdd = 5\n")
    shell.environ |= {"SLACK_BOT_TOKEN": "xoxb-revoked", "SLACK_APP_TOKEN": "", "SLACK_SIGNING_SECRET": "abc"}

    result = await shell.run("doctor")

    assert result.status == 1
    for said in ("Did you mean daily_usd?", "invalid_auth", "over HTTP", "2 problems"):
        assert said in result.out


async def test_a_missing_optional_scope_only_warns(shell, slack, providers, doctor):
    shell.configure("")
    slack.scopes.remove("canvases:read")
    healthy, report = await doctor()
    assert healthy and report["Scopes"].startswith("note Without canvases:read")


async def test_each_connector_signs_in_and_a_wrong_token_is_named(shell, slack, providers, doctor):
    async with (
        github.GitHub() as hub,
        confluence.Confluence() as wiki,
        notion.Notion() as pages,
        google.Google() as drive,
    ):
        services = {"GitHub": hub, "Confluence": wiki, "Notion": pages, "Google": drive}
        allow = {"GitHub": 'allow = ["acme/*"]\n', "Confluence": 'allow = ["ENG"]\n'}
        shell.configure(
            "".join(
                f'[[sources.connectors]]\nkind = "{name.lower()}"\ntoken_env = "{name.upper()}_TOKEN"\n'
                f'channels = ["C0123456"]\napi_base = "{service.url}"\n{allow.get(name, "")}'
                for name, service in services.items()
            )
        )
        shell.environ |= {
            "GITHUB_TOKEN": github.TOKEN,
            "CONFLUENCE_TOKEN": confluence.CLOUD_TOKEN,
            "NOTION_TOKEN": notion.TOKEN,
            "GOOGLE_TOKEN": drive.key,
        }
        healthy, report = await doctor()
        assert healthy and all(report[name].startswith("ok signed in as") for name in services)
        assert google.ACCOUNT in report["Google"]

        shell.environ |= {
            "GITHUB_TOKEN": "",
            "CONFLUENCE_TOKEN": "bot@acme.example:a-wrong-token",
            "NOTION_TOKEN": "a-wrong-token",
            "GOOGLE_TOKEN": '{"private_key": "half-a-key"}',
        }
        healthy, report = await doctor()

    assert not healthy and report["GitHub"].startswith("FAIL GITHUB_TOKEN is not set")
    assert report["Confluence"].startswith("FAIL Confluence did not recognise the connector's token")
    assert report["Notion"].startswith("FAIL Notion did not accept the connector's token")
    assert report["Google"].startswith("FAIL The Google connector has no usable token")
    assert not re.search("a-wrong-token|half-a-key", str(report))


async def test_a_rule_that_matches_no_channel_is_named_but_not_one_that_followed_a_rename(
    shell, slack, doctor
):
    legal = slack.add_channel("legal")
    (shell.folder / "roundtable.toml").write_text("[channels.legal]\nsearch_approved = true\n")
    assert (await doctor())[1]["Channels"].startswith("ok")

    legal.name = "counsel"
    assert (await doctor())[1]["Channels"].startswith("ok")

    (shell.folder / "roundtable.toml").write_text("[channels.sales]\nsearch_approved = true\n")
    assert (await doctor())[1]["Channels"].startswith("note [channels.sales] matches no channel")


@pytest.mark.parametrize(
    ("to_schema", "without", "line"),
    [
        (behave, None, "ok .* filled in the form"),
        (lambda request: Reply(), behave, "ok .* filled in the form"),
        (lambda request: Reply(), lambda request: Reply(), "FAIL .* empty answer"),
        (lambda request: "I would release it.", None, "note .* did not keep to the form"),
    ],
)
async def test_the_host_is_tried_with_its_real_form(providers, to_schema, without, line):
    def respond(request):
        if not is_host(request):
            return "OK"
        return (to_schema if "response_format" in request.body else without)(request)

    providers.respond = respond
    config = Config(seats=[{"label": "GPT", "model": "openai/ours", "base_model": "gpt-6.2-sol"}])

    seat, host, *_ = await seats(config, providers.environ("openai"))

    assert seat.grade == "ok" and re.match(line, f"{host.grade} {host.detail}")
    assert "recommendation" in str(next(filter(is_host, providers.requests)).body["response_format"])


async def test_the_models_on_an_ollama_server_are_tried_in_turn(providers):
    async def after_a_while(request):
        for _ in range(200):  # Calls that were sent together arrive meanwhile.
            await asyncio.sleep(0)
        return behave(request)

    providers.respond, providers.ollama_models = after_a_while, ["llama3:8b", "qwen3:8b"]

    results = await seats(Config(), providers.environ("ollama"))

    assert [each.grade for each in results] == ["ok"] * 3
    assert not any(request.waited for request in providers.requests)
