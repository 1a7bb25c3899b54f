"""The CPU time of an `--auto` roundtable, beside that of its LiteLLM and Slack calls alone.

The calls that one roundtable made are repeated by `bare_calls.py`, which does nothing else.
"""

import asyncio
import json
import sys
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import TestServer
from redis.asyncio import Redis

from benchmarks.processes import cpu_s
from benchmarks.table import table
from benchmarks.targets import Ratio, report, shown
from benchmarks.workload import delay_models, run_together, start
from tests.faults.promise import at_rest
from tests.support.replicas import ProcessTeam, deployment

AT_ONCE = 10
BATCHES = 3
DELAY_S = 0.5
TARGET = 2


async def measure() -> None:
    count = AT_ONCE * BATCHES
    async with deployment() as team, Redis.from_url(team.redis_url) as redis:
        replica = await start(team)
        delay_models(team, DELAY_S)
        await _batch(team)  # The first one opens connections and fills caches.
        team.providers.requests.clear()
        team.slack.calls.clear()
        cpu_before_s, redis_before = cpu_s(replica), await redis.info()
        for _ in range(BATCHES):
            await _batch(team)
        serve_s, redis_after = cpu_s(replica) - cpu_before_s, await redis.info()
        await team.stop()
        model_calls, slack_calls = len(team.providers.requests), Counter(c.method for c in team.slack.calls)
        bare = await _bare_s(team)

    def grew(*names: str) -> float:
        return sum(redis_after[name] - redis_before[name] for name in names) / count

    rows = [
        ("`serve`", shown(serve_s / count), ""),
        ("Bare LiteLLM", shown(bare["models"] / count), f"{model_calls / count:.1f}"),
        ("Bare Slack SDK", shown(bare["slack"] / count), f"{slack_calls.total() / count:.1f}"),
        (
            "The Redis server",
            shown(grew("used_cpu_user", "used_cpu_sys")),
            f"{grew('total_reads_processed'):.0f}",
        ),
    ]
    print(table(("For each roundtable", "CPU", "Calls"), rows), end="\n\n")
    print(
        ", ".join(f"{method} {calls / count:.1f}" for method, calls in slack_calls.most_common()), end="\n\n"
    )
    bare_s = sum(bare.values()) / count
    report(Ratio("CPU for a roundtable", serve_s / count, "Its bare LiteLLM and Slack calls", bare_s, TARGET))


async def _batch(team: ProcessTeam) -> None:
    await run_together(team, AT_ONCE, channels=AT_ONCE)
    await at_rest(team)


async def _bare_s(team: ProcessTeam) -> dict[str, float]:
    """The CPU time of all the recorded calls, as "models" and "slack"."""
    models = [
        {
            "model": f"{each.provider}/{each.model}",
            "api_base": team.providers.base(each.provider),
            "api_key": team.providers.key,
            "messages": [{"role": "system", "content": each.system}, {"role": "user", "content": each.user}],
        }
        for each in team.providers.requests
    ]
    delay_models(team, 0)
    async with _agreeable_slack() as slack_url:
        calls = {"models": models, "slack": [(each.method, each.args) for each in team.slack.calls]}
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, Path(__file__).with_name("bare_calls.py"), slack_url, str(AT_ONCE)),
            cwd=team.data_dir,
            env={},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        output, _ = await process.communicate(json.dumps(calls).encode())
    assert process.returncode == 0, "the bare calls failed"
    return json.loads(output.splitlines()[-1])


@asynccontextmanager
async def _agreeable_slack() -> AsyncIterator[str]:
    """A server that says yes to every call. The Slack stand-in would refuse to delete a message twice."""

    async def agree(request: web.Request) -> web.Response:
        return web.json_response({"ok": True, "message": await request.json()})

    app = web.Application()
    app.router.add_post("/{method}", agree)
    async with TestServer(app) as server:
        yield str(server.make_url("/"))


if __name__ == "__main__":
    asyncio.run(measure())
