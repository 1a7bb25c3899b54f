"""A team imports its ADRs on the first day, and finds them in Slack and in the terminal."""

import shutil
from pathlib import Path

from tests.stories.test_earlier_decisions import decided
from tests.stories.test_home import press, search
from tests.support.shell import Shell


async def test_imported_adrs_post_nothing_and_help_at_once(team, tmp_path):
    await team.start()
    shell = Shell(tmp_path, team.providers)
    shell.environ |= {
        "SLACK_BOT_TOKEN": team.slack.bot_token,
        "SLACK_API_URL": team.slack.api_url,
        "REDIS_URL": team.redis_url,
    }
    shutil.copytree(Path(__file__).parents[1] / "fixtures/adr", tmp_path / "adr")
    (tmp_path / "adr/empty.md").touch()

    refused = await shell.run("import", "adr", "--channel", "#eng")
    assert refused.status and "cannot see a channel" in refused.err
    done = await shell.run("import", "adr", "--channel", team.channel.id)
    assert done.out.splitlines() == [
        "Not read: empty.md: It states no decision.",
        "laptops.md: No status was found, so it is shown as “status unknown”. Add a line such as “Status: accepted”.",
        "#eng: 3 new, 0 updated, 0 already there, 1 not read.",
    ]
    for table_id in await team.engine.store.ids():
        await team.engine.wake(table_id)
    assert not team.channel.messages

    thread = await decided(
        team, "Is Postgres right for billing?", supersedes="2021-03-04 · We will keep billing in Postgres."
    )
    reminder = await thread.shows("Related decision")
    assert all(text in reminder.shown for text in ("2021-03-04", "0001-use-postgres.md", "Use Aurora"))
    assert "ADR superseded · dated" in reminder.shown and "Decided on" not in reminder.shown
    assert "status unknown" in await search(team, team.bob, "laptops")
    assert "status unknown" in (await shell.run("search", "laptops")).out
    await team.ann.click(reminder, "Use as source")
    await thread.shows("Earlier decision: Use Postgres for billing")
    assert len(team.channel.roots()) == 1

    hits = (await shell.run("search", "postgres", "replicas?")).out.split("\n\n")
    assert hits[0].startswith("Use Postgres for billing\n  Decision: We will keep billing in Postgres.")
    assert "Superseded by: “Billing stays on MySQL.”" in hits[0]
    assert "Superseded · dated 2021-03-04 · #eng" in hits[0]

    file = tmp_path / "adr/0001-use-postgres.md"
    file.write_text(file.read_text().replace("keep billing in", "keep invoices in"))
    await shell.run("import", "adr", "--channel", team.channel.id)
    await thread.record(holding="keep invoices in Postgres")
    await team.idle()
    assert all("keep invoices in" in each.shown for each in (thread.root, reminder))
    assert "keep billing in" not in thread.shown

    admin = team.slack.add_user("Di", admin=True)
    assert "0002-queue.md" in await search(team, admin, "pigeon")
    assert "Record outcome" not in admin.home.buttons
    await press(team, admin, "Delete")
    assert "Found (0)" in await search(team, admin, "pigeon")
