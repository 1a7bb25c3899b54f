"""The git archive: which roundtables it takes, what it holds of each, and committing that."""

import asyncio
import fcntl
import os
import signal
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bot.config import ArchiveConfig
from bot.core.formatting import count, shorten
from bot.core.i18n import _, in_language
from bot.core.notice import TextOrNotice
from bot.record.files import record_path, replace
from bot.record.markdown import brief_section, record, synthesis_section, turn_section
from bot.record.notices import CannotArchive, GitTooSlow, NotArchived
from bot.table.models import Channel
from bot.table.public_view import PublicView
from bot.table.roundtable import RoundtableState
from bot.text.credentials import redact
from bot.text.markdown import inline, slug
from bot.text.typed import printable

GIT_TIMEOUT_S = 60
LOCK_POLL_S = 0.05
MAX_CAUSE_CHARS = 200
EDITS_MESSAGE = "Keep the edits that were made to a record before it is rewritten"

_OWN_IDENTITY = ("-c", "user.name=Roundtable", "-c", "user.email=roundtable@localhost")
# Hooks get none of our keys, and a stray GIT_DIR cannot lead to another repository.
_PASSED_ON = ("PATH", "HOME", "XDG_CONFIG_HOME", "TMPDIR", "GNUPGHOME", "SSH_AUTH_SOCK")
_PASSED_ON_PREFIXES = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_")


def why_not_archived(
    config: ArchiveConfig, table: RoundtableState, channel_now: Channel | None = None
) -> NotArchived | None:
    """Git keeps a record for ever and shows it to every reader, so nothing private goes there unasked."""
    for channel in filter(None, (table.channel, channel_now)):
        if channel.direct or (channel.private and channel.id not in config.private_channels):
            return NotArchived(private="channel")
    # The asker let such a source into one thread, and the answers may quote it even after it is taken out.
    if any(source.restricted and source.from_round is not None for source in table.sources):
        return NotArchived(private="source")
    return None


def entry_files(folder: Path, view: PublicView) -> dict[Path, str]:
    """The text of each file: the record, and for a panel, its parts in a folder of the same name."""
    path = record_path(folder, view.table)
    files = {path: record(view)}
    if view.table.is_panel:
        with in_language(view.table.locale):
            for name, text in _panel_parts(view):
                files[path.with_suffix("") / f"{name}.md"] = printable(f"{text}\n")
    return files


def commit_message(table: RoundtableState) -> str:
    """The result holds nothing that people wrote, except the slug."""
    kinds = [entry.kind for entry in table.events if entry.kind in ("synthesis", "decision", "outcome")]
    participants = count(len(table.participants), "participant")
    return f"Record {kinds[-1]}: {table.slug} ({participants})\n\nRoundtable: {table.id}"


def _panel_parts(view: PublicView) -> Iterator[tuple[str, str]]:
    table = view.table
    yield "brief", f"# {_('Brief')}\n\n{brief_section(view)}"
    for each in table.participants:
        turns = [turn_section(view, turn) for turn, _answer in view.answers if turn.label == each.label]
        if each.role and turns:
            yield slug(each.role), "\n\n".join([f"# {inline(each.label)}", *turns])
    if table.synthesis:
        yield "synthesis", f"# {_('Host Synthesis')}\n\n{synthesis_section(view, table.synthesis, level=2)}"


class GitError(Exception):
    """Its cause is a line that may be shown to the team."""

    def __init__(self, cause: TextOrNotice) -> None:
        super().__init__(cause)
        self.cause = cause


@dataclass(frozen=True)
class Repository:
    """A git working tree to which records are committed.

    People, and other replicas, may be using it at the same moment.
    """

    folder: Path  # The top of a work tree, or any folder in one.

    async def check(self) -> Path:
        """Git's own directory, if the folder is one that can be committed to."""
        if not self.folder.is_dir():
            raise GitError(CannotArchive(obstacle="no_folder"))
        said = await self._git("rev-parse", "--is-inside-work-tree", "--absolute-git-dir")
        inside, git_dir = said.split("\n", 1)
        if inside != "true":
            raise GitError(CannotArchive(obstacle="no_work_tree"))
        if not (os.access(self.folder, os.W_OK) and os.access(git_dir, os.W_OK)):
            raise GitError(CannotArchive(obstacle="read_only"))
        return Path(git_dir)

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[None]:
        """One writer at a time, among all processes. The kernel drops the lock with its holder."""
        with (await self.check() / "roundtable-turn").open("ab") as lock:
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                await asyncio.sleep(LOCK_POLL_S)
            yield

    async def write(self, files: Mapping[Path, str], message: str) -> None:
        """Write these texts and commit them. What someone has changed in those files is committed first."""
        before = await asyncio.to_thread(_contents, files)
        if differing := [path for path, held in before.items() if held != files[path].encode()]:
            await self._commit(differing, EDITS_MESSAGE)
        try:
            await asyncio.to_thread(_write, files)
            await self._commit(list(files), message)
        except (GitError, OSError):
            await asyncio.to_thread(_undo, files, before)  # Or the next try would take our text for an edit.
            raise

    async def _commit(self, paths: Sequence[Path], message: str) -> None:
        """Commit these files and no others. If they have not changed, there is no commit."""
        names = [str(path.relative_to(self.folder)) for path in paths]
        await self._git("add", "--", *names)
        if not await self._git("diff", "--cached", "--name-only", "--", *names):
            return
        try:
            await self._git(*await self._identity(), "commit", "--only", "--message", message, "--", *names)
        except GitError:
            with suppress(GitError):  # Files left staged would enter someone's next commit.
                await self._git("reset", "--quiet", "--", *names)
            raise

    async def _identity(self) -> Sequence[str]:
        try:
            for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
                await self._git("-c", "user.useConfigOnly=true", "var", role)
        except GitError:
            return _OWN_IDENTITY
        return ()

    def _trust(self) -> Iterator[str]:
        """Git refuses a repository of another user, such as one mounted in a container, unless it is named as safe.

        A repository above the folder is named only if the folder's owner has it, since anyone can make one in /tmp.
        """
        folder = self.folder.resolve()
        for top in (folder, *folder.parents):
            with suppress(OSError):
                if top == folder or (top / ".git").stat().st_uid == folder.stat().st_uid:
                    yield from ("-c", f"safe.directory={top}")

    async def _git(self, *arguments: str) -> str:
        environ = {
            k: v for k, v in os.environ.items() if k in _PASSED_ON or k.startswith(_PASSED_ON_PREFIXES)
        }
        try:
            git = await asyncio.create_subprocess_exec(
                "git",
                *self._trust(),
                *arguments,
                cwd=self.folder,
                env=environ,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                start_new_session=True,  # No passphrase prompt, and its hooks can be ended with it.
            )
        except FileNotFoundError:
            raise GitError(CannotArchive(obstacle="no_git")) from None
        try:
            async with asyncio.timeout(GIT_TIMEOUT_S):
                output, errors = await git.communicate()
        except TimeoutError:
            raise GitError(GitTooSlow(seconds=GIT_TIMEOUT_S)) from None
        finally:
            if git.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(git.pid, signal.SIGTERM)  # On this signal, git removes its lock files.
        if git.returncode:
            said = errors.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
            cause = shorten(redact(said), MAX_CAUSE_CHARS).rstrip(".:")
            raise GitError(cause or CannotArchive(obstacle="no_reason"))
        return os.fsdecode(output).strip("\n")


def _contents(paths: Iterable[Path]) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in paths if path.is_file()}


def _write(files: Mapping[Path, str]) -> None:
    for path, text in files.items():
        path.parent.mkdir(exist_ok=True)
        replace(path, text)


def _undo(files: Mapping[Path, str], before: Mapping[Path, bytes]) -> None:
    for path, held in _contents(files).items():
        if held != files[path].encode():
            continue  # It was not written, or someone has changed it since.
        if path in before:
            path.write_bytes(before[path])
        else:
            path.unlink()
