import subprocess

import pytest

from bot.record import jobs as archive
from bot.record.archive import EDITS_MESSAGE, Repository
from bot.table.job import Job
from tests.support.models import VIEWS
from tests.support.team import eventually


class Repo:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "-q")

    def git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self.folder, text=True).splitlines()

    @property
    def subjects(self):
        return self.git("log", "--all", "--reverse", "--format=%s")

    @property
    def files(self):
        names = self.git("ls-tree", "-r", "--name-only", "HEAD")
        return {name[14:]: "\n".join(self.git("show", f"HEAD:{name}")) for name in names}


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "decision log")


async def archived(team, thread):
    async def committed():
        table = await team.stored(thread)
        return table.archive_done == table.archive_wanted > 0 and table

    return await eventually(committed)


async def test_a_synthesis_and_a_decision_are_a_commit_each_and_take_nothing_else_along(team, repo, decided):
    (repo.folder / "draft.txt").write_text("Someone's work in progress")
    repo.git("add", "draft.txt")
    await team.start(archive={"repo": repo.folder})

    thread = await team.ask("Move billing? --auto")
    await archived(team, thread)
    await decided(thread, "Pilot it.")
    await archived(team, thread)

    assert repo.subjects == [
        "Record synthesis: move-billing (3 participants)",
        "Record decision: move-billing (3 participants)",
    ]
    assert repo.files == {"move-billing.md": (await thread.record("Pilot it.")).rstrip("\n")}
    assert repo.git("status", "--short") == ["A  draft.txt"]
    assert repo.git("log", "-1", "--format=%an") == ["Roundtable"]


async def test_a_panel_is_also_kept_in_parts_whatever_its_title(team, repo):
    repo.git("config", "user.name", "Ops")
    repo.git("config", "user.email", "ops@example.com")
    await team.start(archive={"repo": repo.folder})

    await archived(team, await team.ask('../../.git/config "$(id)" * -m 迁移? --participants 2 --auto'))

    name, files = "git-config-id-m-qian-yi", repo.files
    parts = [f"{name}/{part}.md" for part in ("brief", "optimist", "skeptic", "synthesis")]
    assert list(files) == [f"{name}.md", *parts]
    assert VIEWS["claude-seat"] in files[f"{name}/skeptic.md"]
    assert VIEWS["gpt-seat"] not in files[f"{name}/skeptic.md"]
    assert "Whether to move the database" in files[f"{name}/brief.md"]
    assert repo.git("log", "--format=%an: %s") == [f"Ops: Record synthesis: {name} (2 participants)"]


async def test_replicas_share_the_path_and_no_roundtable_takes_anothers_file(team, repo):
    for _ in range(2):
        await team.start(archive={"repo": repo.folder})

    threads = [await team.ask("Move billing? --auto") for _ in range(4)]
    store = [await archived(team, thread) for thread in threads]

    assert len(repo.subjects) == 4
    assert sorted(line.split()[-1] for line in repo.git("grep", r"Roundtable:\*\*")) == sorted(
        t.id for t in store
    )
    assert "could not" not in "".join(thread.shown for thread in threads)


async def test_a_job_that_runs_again_after_a_crash_commits_nothing_twice(team, repo):
    await team.start(archive={"repo": repo.folder})
    thread = await team.ask("Move billing? --auto")
    table = await archived(team, thread)

    await team.engine.change(table.id, lambda latest: setattr(latest, "archive_done", 0))
    await archived(team, thread)

    assert len(repo.subjects) == 1


async def test_a_git_failure_is_told_once_holds_nothing_up_and_is_made_good(team, repo, monkeypatch):
    monkeypatch.setattr(archive, "FIRST_PAUSE_S", 1)
    tries, hook = repo.folder.with_name("tries"), repo.folder / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\necho >> '{tries}'\necho 'The log is frozen' >&2\nexit 1\n")
    hook.chmod(0o755)
    await team.start(archive={"repo": repo.folder})

    thread = await team.ask("Move billing? --auto")
    await thread.shows("The git archive could not be updated: The log is frozen.")
    await thread.concluded()
    assert repo.git("diff", "--cached", "--name-only") == []
    await team.until(lambda: tries.read_text() == "\n\n")
    hook.unlink()
    table = await archived(team, thread)

    await thread.shows("has caught up")
    assert thread.shown.count("could not be updated") == 1
    assert len(repo.subjects) == 1
    assert (table.record_edition, table.record_covers) == (1, len(table.events))


async def test_after_a_failure_git_is_left_alone_for_a_while(team, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "FIRST_PAUSE_S", 300)
    await team.start(archive={"repo": tmp_path / "later"})
    thread = await team.ask("Move billing? --auto")
    await thread.shows("the folder does not exist")
    repo, table = Repo(tmp_path / "later"), await team.stored(thread)

    await archive.archive(team.engine, table, Job("archive", table.id, table.archive_wanted))

    assert repo.subjects == []


async def test_a_roundtable_from_before_the_archive_is_caught_up_in_one_commit(team, repo, decided):
    thread = await team.ask("Move billing? --auto")
    await thread.concluded()
    await team.stop()
    await team.start(archive={"repo": repo.folder})

    await decided(thread, "Pilot it.")
    await archived(team, thread)

    assert repo.subjects == ["Record decision: move-billing (3 participants)"]


async def test_a_decision_under_seal_gives_no_answer_away(team, repo, decided):
    await team.start(archive={"repo": repo.folder})
    thread = await team.ask("Move billing? --sealed --participants 2 --auto")
    await thread.offers("Stop")

    await decided(thread, "Pilot it.")
    await archived(team, thread)

    assert list(repo.files) == ["move-billing.md", "move-billing/brief.md"]
    assert not any(view in text for view in VIEWS.values() for text in repo.files.values())


async def test_only_public_channels_and_listed_private_ones_are_archived_and_never_a_dm(team, repo):
    listed = team.slack.add_channel("design", private=True, members=[team.ann], bot=True)
    unlisted = team.slack.add_channel("board", private=True, members=[team.ann], bot=True)
    direct, group = team.slack.add_dm(team.ann, bot=True), team.slack.add_dm(team.ann, team.bob, bot=True)
    await team.start(archive={"repo": repo.folder, "private_channels": [listed.id, direct.id, group.id]})

    for channel in (unlisted, direct, group):
        thread = await team.ask("Sell the company? --auto", channel=channel)
        assert not (await archived(team, thread)).is_in_archive
        await thread.concluded()
        assert "git archive" not in thread.shown
    for channel in (team.channel, listed):
        thread = await team.ask(f"Renew {channel.name}? --auto", channel=channel)
        await thread.shows("The record is now in the team's git archive")

    assert sorted(repo.files) == ["renew-design.md", "renew-eng.md"]
    assert len(repo.subjects) == 2 and repo.git("status", "--short") == []


async def test_nothing_more_is_archived_once_the_channel_is_private(team, repo, decided):
    await team.start(archive={"repo": repo.folder})
    thread = await team.ask("Move billing? --auto")
    await archived(team, thread)

    team.channel.kind = "private_channel"
    await decided(thread, "Dismiss the vendor.")

    await thread.shows(
        "Nothing more of this roundtable goes to the git archive, because this channel is private"
    )
    assert len(repo.subjects) == 1 and repo.git("status", "--short") == []
    assert (await team.stored(thread)).is_in_archive


async def test_a_public_roundtable_with_a_source_from_a_private_channel_is_not_archived(team, repo):
    board = team.slack.add_channel("board", private=True, members=[team.ann], bot=True)
    link = team.slack.permalink(await team.ann.say(board, "We are selling the company."))
    await team.start(archive={"repo": repo.folder})

    thread = await team.ask(f"Wise? {link} --auto")
    await team.ann.click(await team.told("Not everyone here can see this source"), "Continue")

    await thread.shows("because it has a source that not everyone can see")
    assert repo.subjects == [] and repo.git("status", "--short") == []


async def test_a_persons_notes_in_the_record_or_its_parts_are_committed_before_the_rewrite(
    team, repo, decided
):
    await team.start(archive={"repo": repo.folder})
    thread = await team.ask("Move billing? --participants 2 --auto")
    await archived(team, thread)
    for path in [*repo.folder.glob("*.md"), *repo.folder.glob("*/brief.md")]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n") + b"Legal has agreed.\r\n")

    await decided(thread, "Pilot it.")
    await archived(team, thread)

    assert repo.subjects[1:] == [EDITS_MESSAGE, "Record decision: move-billing (2 participants)"]
    assert len(repo.git("grep", "Legal has agreed", "HEAD~")) == 2
    assert "Pilot it." in repo.files["move-billing.md"]
    await thread.record("Pilot it.")
    assert thread.shown.count("now in the team's git archive") == 1


async def test_notes_that_cannot_be_committed_are_not_overwritten(team, repo, decided):
    await team.start(archive={"repo": repo.folder})
    thread = await team.ask("Move billing? --auto")
    await archived(team, thread)
    (path,), hook = repo.folder.glob("*.md"), repo.folder / ".git/hooks/pre-commit"
    path.write_text(edited := f"{path.read_text()}Legal has agreed.\n")
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)

    await decided(thread, "Pilot it.")

    await thread.shows("could not be updated")
    assert path.read_text() == edited


@pytest.mark.parametrize("below", ["", "docs/decisions"])
async def test_a_repository_that_another_user_owns_is_committed_to(repo, below, monkeypatch):
    """So it is with a folder that is mounted in a container."""
    monkeypatch.setattr("bot.record.archive._PASSED_ON", ("PATH", "GIT_TEST_ASSUME_DIFFERENT_OWNER"))
    folder = repo.folder / below
    folder.mkdir(parents=True, exist_ok=True)
    repository = Repository(folder)

    with monkeypatch.context() as patch:
        patch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        async with repository.locked():
            await repository.write({folder / "record.md": "A record"}, "Record it")

    assert repo.subjects == ["Record it"]
