"""`roundtable doctor --channel`, against a Slack that is kind and one that is not."""

import os
import re

import pytest

from bot.core.errors import SetupError
from bot.doctor.channel import examine_channel
from bot.doctor.checks import bot_token
from bot.settings import Settings
from tests.faults.slack_faults import posting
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
    assert [check for check, line in report.items() if not line.startswith("ok")] == [
        "Two tables in a message"
    ]
    assert re.fullmatch(r"ok it shows, with \d+ checked quotations", report["Show the synthesis"])
    assert report["Amend the synthesis"].startswith("ok edited in place")
    assert report["Share the record"].startswith("ok the renewed file")
    assert {"Read metadata back", "Delete under a custom name", "Roundtable: decision"} < report.keys()
    for kind in (
        "markdown blocks",
        "rich_text blocks",
        "the form for an outcome",
        "the quotations",
        "App Home",
    ):
        assert report[f"Validate {kind}"] == "ok valid"
    assert not channel.roots() and {file.state for file in slack.workspace.files.values()} == {"deleted"}

    (synthesis,) = [each for each in channel.by_ts.values() if "The synthesis for" in each.shown]
    for said in (
        "@Two says that the Host misreported it",
        "not asked to confirm: @Three",
    ):
        assert said in synthesis.shown
    assert any("#1" in each.shown and "Only real Slack" in each.shown for each in channel.by_ts.values())
    assert "dropped" not in synthesis.shown and not slack.rejections[1:]


async def test_a_synthesis_that_cannot_be_edited_is_a_note(slack, doctor):
    slack.faults.error(
        "chat.update", "edit_window_closed", 9, when=lambda args: "not asked to confirm" in str(args)
    )
    healthy, report = await doctor()
    assert healthy and report["Amend the synthesis"] == "note Slack would not edit it; it is posted anew"


async def test_a_synthesis_that_slack_refuses_in_every_form_is_a_failure(slack, channel, doctor):
    for method in ("chat.postMessage", "chat.update"):  # An edit would bring its words in after all.
        slack.faults.error(method, "invalid_blocks", 99, when=lambda args: "Links matter" in str(args))
    healthy, report = await doctor()
    assert not healthy and report["Show the synthesis"] == "FAIL its words are not in the thread"
    assert not channel.roots()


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


async def test_a_channel_message_that_slack_refuses_in_every_form_is_a_failure(slack, channel, doctor):
    slack.faults.error("chat.postMessage", "invalid_blocks", 9, when=posting("root"))
    healthy, report = await doctor()
    assert not healthy and "could not be posted" in report["Roundtable"]
    assert not channel.roots()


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
    assert finding.grade == "FAIL" and "12 hours" in finding.detail


async def test_an_org_wide_app_that_is_in_no_workspace_fails(slack):
    slack.install_org_wide()
    slack.workspace.granted_teams.clear()
    assert "in no workspace" in (await bot_token(Settings()))[-1].detail


async def test_a_post_that_slack_doubles_is_a_failure_and_both_copies_are_removed(slack, channel, doctor):
    slack.faults.doubles_over = 3900
    healthy, report = await doctor()
    assert not healthy and report["A long markdown message"].startswith("FAIL one post became 2 messages")
    assert all(message.deleted for message in channel.by_ts.values())
