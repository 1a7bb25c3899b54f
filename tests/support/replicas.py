"""A team whose app runs as real processes: `python -m bot serve` and `worker`, against the stand-ins."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from pathlib import Path

from tests.support.providers import ProviderStandIn
from tests.support.redis_server import RedisServer
from tests.support.slack import ScriptedSlack
from tests.support.team import Team

REPOSITORY = Path(__file__).parents[2]
START_TIMEOUT_S = 120
STOP_TIMEOUT_S = 60
POLL_S = 0.05

# Starting is all CPU, so more at once than there are cores only makes each start slower.
STARTING = asyncio.Semaphore(os.cpu_count() or 1)


def cold_start(arguments, environ, folder, streams):
    """`streams` are the paths of the command's standard input, output and error."""
    with ExitStack() as stack:
        stdin, stdout, stderr = (
            stack.enter_context(Path(path).open(mode))
            for path, mode in zip(streams, ("rb", "ab", "ab"), strict=True)
        )
        command = [sys.executable, "-m", "bot", *arguments]
        return subprocess.Popen(command, cwd=folder, env=environ, stdin=stdin, stdout=stdout, stderr=stderr)


class Replica:
    """One process. Its environment holds only what it is given, and its folder no `.env`."""

    def __init__(self, command, environ, folder, start_process):
        self.command = command
        descriptor, name = tempfile.mkstemp(".log", f"{command}-", folder)
        os.close(descriptor)
        self._log = Path(name)
        environ = {"PATH": os.environ["PATH"], "HOME": str(folder)} | environ
        self.process = start_process([command], environ, folder, (os.devnull, self._log, self._log))

    @property
    def output(self):
        return self._log.read_text()

    @property
    def alive(self):
        return self.process.poll() is None

    @property
    def address(self):
        """Where it serves `/healthz` and `/metrics`."""
        return self.output.partition("Health: ")[2].partition("/healthz")[0]

    @property
    def errors(self):
        """What it logged about errors of its own."""
        return [
            line for line in self.output.splitlines() if "unexpected error" in line or "Traceback" in line
        ]

    async def ready(self):
        await _poll(lambda: self.address or not self.alive, START_TIMEOUT_S)
        assert self.alive, self.output

    async def warm(self):
        """Wait until no call to a model would have to wait for LiteLLM to load."""
        await _poll(lambda: "models loaded" in self.output, START_TIMEOUT_S)

    def kill(self):
        self.process.kill()
        self.process.wait()

    async def terminate(self):
        """Send SIGTERM, and return the exit status."""
        self.process.send_signal(signal.SIGTERM)
        await _poll(lambda: not self.alive, STOP_TIMEOUT_S)
        return self.process.returncode


class ProcessTeam(Team):
    """A `Team` with no engine to look into. `replicas` holds every process that it has started."""

    def __init__(self, slack, providers, redis_url, data_dir):
        super().__init__(slack, providers, redis_url, data_dir)
        self.replicas = self._replicas
        self.start_process = cold_start
        data_dir.mkdir(parents=True, exist_ok=True)

    @property
    def living(self):
        return [replica for replica in self.replicas if replica.alive]

    async def start(self, *, listens=True, **sections):
        async with STARTING:
            return await self.launch(listens=listens, **sections)

    async def launch(self, *, listens=True, with_config=True, **sections):
        """Start a replica without waiting for a free core. `sections` replace those of the usual config."""
        usual = {
            "host": self.model("Host"),
            "seats": [self.seat(each) for each in ("Claude", "GPT", "Gemini")],
        }
        config = self.data_dir / f"config-{len(self.replicas)}.toml"
        config.write_text("".join(f"{name} = {toml(value)}\n" for name, value in (usual | sections).items()))
        environ = self.environ | {
            "SLACK_BOT_TOKEN": self.slack.bot_token,
            "SLACK_APP_TOKEN": self.slack.app_token,
            "SLACK_API_URL": self.slack.api_url,
            "REDIS_URL": self.redis_url,
            "ROUNDTABLE_CONFIG": str(config) if with_config else "",
            "ROUNDTABLE_DATA_DIR": str(self.data_dir),
            "PORT": "0",
            "PYTHONPATH": str(REPOSITORY),
        }
        replica = Replica("serve" if listens else "worker", environ, self.data_dir, self.start_process)
        self.replicas.append(replica)
        await replica.ready()
        await self._sockets_match()
        return replica

    async def stop(self):
        statuses = await asyncio.gather(*(replica.terminate() for replica in self.living))
        assert not any(statuses), f"SIGTERM ended in exit statuses {statuses}"
        await self._sockets_match()

    async def _sockets_match(self):
        await self.until(
            lambda: len(self.slack.link.sockets) == sum(each.command == "serve" for each in self.living)
        )


@asynccontextmanager
async def deployment(*, processes=True, rate_limits=False):
    """A team with a Slack, providers and a Redis (`team.redis_server`) of its own. Nothing runs until `start`."""
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="roundtable-")))
        redis_server = RedisServer(folder / "redis")
        stack.callback(redis_server.kill)
        await asyncio.to_thread(redis_server.start)
        slack = await stack.enter_async_context(ScriptedSlack(rate_limits))
        providers = await stack.enter_async_context(ProviderStandIn())
        team = (ProcessTeam if processes else Team)(slack, providers, redis_server.url, folder / "data")
        team.redis_server = redis_server
        try:
            yield team
        finally:
            if processes:
                for replica in team.living:
                    replica.kill()
            else:
                await team.stop()


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(name)} = {toml(each)}" for name, each in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


async def _poll(condition, timeout_s):
    async with asyncio.timeout(timeout_s):
        while not condition():  # noqa: ASYNC110 - a process has no event to wait on
            await asyncio.sleep(POLL_S)
