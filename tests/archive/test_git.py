import asyncio
import subprocess

import pytest

from bot.engine.jobs import archive
from bot.engine.pending_jobs import Job
from tests.support.models import VIEWS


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
    async with asyncio.timeout(30):
        while True:
            table = await team.stored(thread)
            if table.archive_done == table.archive_wanted > 0:
                return table
            await asyncio.sleep(0.02)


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
    assert (table.record_edition, table.record_covers) == (2, len(table.events))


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
