"""`roundtable doctor --channel`, against a Slack that is kind and one that is not."""

import os
import re

import pytest

from bot.core.errors import SetupError
from bot.doctor import examine_channel
from bot.doctor.slack import bot_token
from bot.settings import Settings
from tests.support.slack import ScriptedSlack


@pytest.fixture
async def slack(monkeypatch, tmp_path):
    async with ScriptedSlack() as slack:
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(
            os, "environ", {"SLACK_API_URL": slack.api_url, "SLACK_BOT_TOKEN": slack.bot_token}
        )
        yield slack


@pytest.fixture
def channel(slack):
    return slack.add_channel("secret-plans", members=[slack.add_user("Ann")])


@pytest.fixture
def doctor(slack, channel, capsys):
    """Returns whether all is well, and the verdict and words for each check."""

    async def doctor():
        healthy = await examine_channel(channel.id)
        report = capsys.readouterr().out
        table = "\n".join(line for line in report.splitlines() if line.startswith("|"))
        for private in (slack.bot_token, slack.workspace.origin, channel.id, channel.name, "Ann"):
            assert private not in table
        rows = re.findall(r"^\| (ok|note|FAIL) +\| (.+?) +\| (.+?) +\|$", table, re.M)
        return healthy, {subject: f"{verdict} {detail}" for verdict, subject, detail in rows}

    return doctor


async def test_everything_is_tried_and_nothing_is_left(slack, channel, doctor):
    healthy, report = await doctor()
    assert healthy, report
    assert report["Edit under a custom name"] == "ok edited, and the name is reset"
    for check in ("Read metadata back", "Delete under a custom name", "Share the record", "Clean up"):
        assert report[check].startswith("ok")
    for kind in ("actions blocks", "markdown blocks", "rich_text blocks", "the form to ask", "App Home"):
        assert report[f"Validate {kind}"] == "ok valid"
    assert "Two tables in a message" in report
    assert not channel.roots() and {file.state for file in slack.workspace.files.values()} == {"deleted"}


async def test_what_the_bot_works_around_is_a_note(slack, channel, doctor):
    slack.faults.keep_custom_names = slack.faults.uploads_off = True
    healthy, report = await doctor()
    assert healthy, report
    assert report["Delete under a custom name"].startswith("note Slack says cant_delete_message")
    assert "as text" in report["Share the record"] and "left for an admin" in report["Clean up"]
    left = [message for message in channel.by_ts.values() if not message.deleted]
    assert {message.shown for message in left} == {"Removed."}


async def test_a_block_that_slack_finds_invalid_is_a_failure(slack, doctor):
    slack.faults.reject_markdown = True
    healthy, report = await doctor()
    assert not healthy and report["Validate markdown blocks"] == "FAIL Slack says invalid_blocks"


async def test_a_channel_that_takes_no_post_ends_the_run(channel, doctor):
    channel.restriction, channel.hides_restriction = "read_only", True
    healthy, report = await doctor()
    assert not healthy and "restricted_action_read_only_channel" in report["Post in the channel"]


async def test_a_name_in_place_of_an_id_is_explained(slack):
    with pytest.raises(SetupError, match="takes an id"):
        await examine_channel("#eng")


async def test_a_token_that_will_expire_fails(slack):
    slack.workspace.token_life_s = 43_200
    (finding,) = await bot_token(Settings())
    assert finding.verdict == "FAIL" and "12 hours" in finding.detail


async def test_an_org_wide_app_that_is_in_no_workspace_fails(slack):
    slack.install_org_wide()
    slack.workspace.granted_teams.clear()
    assert "in no workspace" in (await bot_token(Settings()))[-1].detail
