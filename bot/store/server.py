"""Find the Redis to use: the configured one, or a private server that starts and stops by itself."""

import asyncio
import contextlib
import fcntl
import hashlib
import os
import re
import shutil
import stat
from collections.abc import AsyncIterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, urlsplit

import structlog
from redis import exceptions
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from bot import clock
from bot.core.errors import SetupError
from bot.core.tasks import in_background
from bot.settings import Settings
from bot.store.client import connected
from bot.store.keys import ERASED, EXPIRING

MEMORY_URL = "memory://roundtable"
PROGRAMS = ("redis-server", "valkey-server")
INSTALL_HINT = (
    "Install one with `sudo apt-get install redis-server` (Debian, Ubuntu) or `brew install redis` (macOS), "
    "or set REDIS_URL."
)
MALFORMED_URL = (
    "REDIS_URL is not a Redis URL. Write it as redis://:PASSWORD@HOST:6379/0, rediss://... or unix:///PATH, "
    "and percent-encode any of / ? # @ in the password."
)

ANSWER_TIMEOUT_S = 2
START_TIMEOUT_S = 120  # A large append-only file takes a while to load.
STOP_TIMEOUT_S = 10
WATCH_INTERVAL_S = 0.5
RESTART_PAUSE_S = 5
POLL_INTERVAL_S = 0.01
REWRITE_INTERVAL_S = 120
REWRITE_TIMEOUT_S = 60
REWRITE_POLL_S = 0.05
MAX_SOCKET_PATH_BYTES = 100
SHORT_FOLDER = Path("/tmp")  # Not TMPDIR, which can itself be too long.

SOCKET = "redis.sock"
LOG = "redis.log"
# Paths are relative to the server's working directory, so no character in that can trouble Redis.
OPTIONS = (
    f"--port 0 --unixsocket {SOCKET} --unixsocketperm 600 --appendonly yes "
    f"--daemonize yes --pidfile redis.pid --logfile {LOG} --loglevel warning"
)

# Words that have expired count as erased. Redis may not have removed them yet, and would then write them again.
_ERASURE_MARK = """
for _, key in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], 0, ARGV[1])) do
  redis.call('DEL', key)
  redis.call('ZREM', KEYS[2], key)
  redis.call('SET', KEYS[1], key)
end
return redis.call('GET', KEYS[1])
"""
_DELETE_IF_UNCHANGED = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"

log = structlog.get_logger()


def redis_url_for(
    settings: Settings, *, allow_memory: bool = False
) -> contextlib.AbstractAsyncContextManager[str]:
    configured = settings.redis_url.get_secret_value() if settings.redis_url else None
    return redis_url(configured, settings.data_dir, allow_memory=allow_memory)


@contextlib.asynccontextmanager
async def redis_url(configured: str | None, data_dir: Path, *, allow_memory: bool) -> AsyncIterator[str]:
    """Yield the URL of a Redis that answers, or `MEMORY_URL` if there is none and that will do."""
    if configured and allow_memory and configured.startswith("memory://"):
        yield MEMORY_URL
    elif configured:
        await _check(configured)
        async with _rewriting(configured):
            yield configured
    elif program := next(filter(None, map(shutil.which, PROGRAMS)), None):
        async with _PrivateServer(program, data_dir).in_use() as url, _rewriting(url):
            yield url
    elif allow_memory:
        yield MEMORY_URL
    else:
        raise SetupError(f"There is no redis-server or valkey-server on PATH. {INSTALL_HINT}")


async def _check(url: str) -> None:
    try:
        parts = urlsplit(url)
        # An unescaped / ? or # ends the address early, and part of the password would be shown as the host.
        if parts.scheme != "unix" and "@" in parts.path + parts.query + parts.fragment:
            raise SetupError(MALFORMED_URL)
        place = parts.netloc.rpartition("@")[2] or parts.path
        await _send(url, "PING")
    # The causes are dropped, since their text can quote the URL.
    except (ValueError, TypeError):
        raise SetupError(MALFORMED_URL) from None
    except exceptions.AuthenticationError:
        raise SetupError(f"Redis at {place} did not accept the user name or password in REDIS_URL.") from None
    except (TimeoutError, exceptions.TimeoutError):
        raise SetupError(
            f"Redis at {place} did not answer within {ANSWER_TIMEOUT_S} s. Check REDIS_URL and the network."
        ) from None
    except (exceptions.RedisError, OSError) as error:
        cause = str(error).replace(parts.password, "***") if parts.password else str(error)
        raise SetupError(
            f"Cannot use Redis at {place}: {cause.rstrip('.')}. "
            "Start it, mend REDIS_URL, or unset that to use a private server."
        ) from None


async def _send(url: str, *command: str | bytes | float) -> Any:
    async with asyncio.timeout(ANSWER_TIMEOUT_S), connected(url, retry=Retry(NoBackoff(), 0)) as client:
        return await client.execute_command(*command)  # type: ignore[no-untyped-call]


@contextlib.asynccontextmanager
async def _rewriting(url: str) -> AsyncIterator[None]:
    """Redis's append-only file keeps whatever was erased until it is rewritten. Do that soon, and on the way out."""

    async def keep_rewriting() -> None:
        while True:
            await asyncio.sleep(REWRITE_INTERVAL_S)
            await _rewrite_if_erased(url)

    try:
        async with in_background(keep_rewriting()):
            yield
    finally:
        await _rewrite_if_erased(url)


async def _rewrite_if_erased(url: str) -> None:
    """The mark stays until a rewrite that began after it has ended well, so a failure or a crash only delays it."""
    with contextlib.suppress(exceptions.RedisError, OSError):  # `OSError` includes the time-outs.
        async with asyncio.timeout(REWRITE_TIMEOUT_S):
            mark = await _send(url, "EVAL", _ERASURE_MARK, 2, ERASED, EXPIRING, clock.timestamp())
            if not mark or not (await _persistence_at_rest(url)).get("aof_enabled"):
                return
            await _send(url, "BGREWRITEAOF")
            if (await _persistence_at_rest(url))["aof_last_bgrewrite_status"] == "ok":
                await _send(url, "EVAL", _DELETE_IF_UNCHANGED, 1, ERASED, mark)


async def _persistence_at_rest(url: str) -> dict[str, Any]:
    """What the server says about its files, once no rewrite is under way."""
    while True:
        state: dict[str, Any] = await _send(url, "INFO", "persistence")
        if not (state.get("aof_rewrite_in_progress") or state.get("aof_rewrite_scheduled")):
            return state
        await asyncio.sleep(REWRITE_POLL_S)


class _PrivateServer:
    """One server for a folder, shared by every process that uses that folder.

    Three file locks say what is going on. The kernel drops a lock with its holder, so none goes stale:
    `users.lock` is shared by the processes that need the server, `server.lock` is held by the server itself,
    and `turn.lock` lets one process at a time look at the other two and act on them.
    """

    def __init__(self, program: str, data_dir: Path) -> None:
        self.program = Path(program).absolute()
        self.folder = data_dir.resolve() / "redis"
        self.socket_folder = _short_path(self.folder)  # The folder itself, or a short symlink to it.
        self.url = f"unix://{quote(os.fsencode(self.socket_folder / SOCKET))}"

    @contextlib.asynccontextmanager
    async def in_use(self) -> AsyncIterator[str]:
        async with contextlib.AsyncExitStack() as stack:
            try:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                users = stack.enter_context(self._open("users.lock"))
                stack.push_async_callback(self._leave, users)
                async with self._turn():
                    fcntl.flock(users, fcntl.LOCK_SH)
                    await self._start()
            except OSError as error:
                raise SetupError(
                    f"Cannot run Redis in {self.folder}: {error}. Choose another ROUNDTABLE_DATA_DIR."
                ) from error
            async with in_background(self._keep_running()):
                yield self.url

    async def _start(self) -> None:
        """Return once the server answers, whoever launched it."""
        self._link_socket_folder()
        launched = False
        try:
            async with asyncio.timeout(START_TIMEOUT_S):
                while not await self._answers():
                    if not self._is_running():
                        if launched:
                            raise SetupError(self._failure("stopped as it started"))
                        await self._launch()
                        launched = True
                    await asyncio.sleep(POLL_INTERVAL_S)
        except TimeoutError:
            raise SetupError(self._failure(f"did not answer within {START_TIMEOUT_S} s")) from None

    async def _launch(self) -> None:
        with self._open("server.lock") as alive, (self.folder / LOG).open("ab") as output:
            fcntl.flock(alive, fcntl.LOCK_EX)
            # A killed server leaves these for good.
            for unfinished in self.folder.glob("temp-rewriteaof-*.aof"):
                unfinished.unlink()
            launcher = await asyncio.create_subprocess_exec(
                self.program,
                *OPTIONS.split(),
                *("--save", ""),
                cwd=self.folder,
                env={"PATH": os.environ.get("PATH", os.defpath)},  # The server has no use for our keys.
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[alive.fileno()],
                start_new_session=True,  # Out of reach of Ctrl-C: we still have things to store after it.
            )
            await launcher.wait()

    async def _keep_running(self) -> None:
        while True:
            await asyncio.sleep(WATCH_INTERVAL_S)
            try:
                async with self._turn():
                    self._link_socket_folder()  # Cleaners of the temporary folder may have removed it.
                    if not self._is_running():
                        log.warning("private_redis_restarting")
                        await self._start()
            except (SetupError, OSError) as error:
                log.error("private_redis_down", cause=str(error))
                await asyncio.sleep(RESTART_PAUSE_S)

    async def _leave(self, users: IO[bytes]) -> None:
        """Stop the server if nobody else needs it. One that will not stop is reused by the next process."""
        with contextlib.suppress(OSError):  # The folder is gone, or time ran out.
            async with asyncio.timeout(STOP_TIMEOUT_S), self._turn():
                last = _try_lock(users)
                users.close()
                if not last:
                    return
                while self._is_running():
                    # A server that obeys hangs up without a reply.
                    with contextlib.suppress(exceptions.RedisError, TimeoutError):
                        await _send(self.url, "SHUTDOWN")
                    await asyncio.sleep(POLL_INTERVAL_S)
                if self.socket_folder != self.folder:
                    self.socket_folder.unlink(missing_ok=True)

    @contextlib.asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        with self._open("turn.lock") as turn:
            while not _try_lock(turn):  # noqa: ASYNC110 - a thread blocked on the lock could not be cancelled
                await asyncio.sleep(POLL_INTERVAL_S)
            yield

    def _is_running(self) -> bool:
        with self._open("server.lock") as alive:
            return not _try_lock(alive)

    async def _answers(self) -> bool:
        try:
            await _send(self.url, "PING")
        except (exceptions.RedisError, OSError):
            return False
        return True

    def _link_socket_folder(self) -> None:
        if self.socket_folder == self.folder:
            return
        links = self.socket_folder.parent
        links.mkdir(mode=0o700, exist_ok=True)
        found = links.lstat()
        if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
            raise SetupError(f"{links} is not private. Remove it, or choose a shorter ROUNDTABLE_DATA_DIR.")
        if not self.socket_folder.is_symlink():
            self.socket_folder.symlink_to(self.folder)

    def _open(self, name: str) -> IO[bytes]:
        return (self.folder / name).open("ab")

    def _failure(self, what: str) -> str:
        path = self.folder / LOG
        lines = path.read_text(errors="replace").strip().splitlines()
        return f"{self.program.name} {what}. The last line of {path}: {lines[-1] if lines else '(none)'}"


def _short_path(folder: Path) -> Path:
    """The folder, or where to link to it if its name would not do in a socket's address."""
    if re.fullmatch(r"[\w./ -]+", str(folder)) and len(os.fsencode(folder / SOCKET)) <= MAX_SOCKET_PATH_BYTES:
        return folder
    return SHORT_FOLDER / f"roundtable-{os.getuid()}" / hashlib.sha256(os.fsencode(folder)).hexdigest()[:24]


def _try_lock(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
