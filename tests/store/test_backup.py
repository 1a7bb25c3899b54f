"""The backup and restore commands in the operations page, run as they are written."""

import asyncio
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.team import QUESTION

PAGE = (Path(__file__).parents[2] / "docs/operations.md").read_text()
BACK_UP, RESTORE = re.findall(r"^```sh\n(.*?)^```", PAGE.partition("## Backup and restore")[2], re.M | re.S)


async def run(commands, folder, data_dir):
    environ = {"PATH": os.environ["PATH"], "ROUNDTABLE_DATA_DIR": str(data_dir)}
    shell = await asyncio.create_subprocess_exec("bash", "-ec", commands, cwd=folder, env=environ)
    assert await shell.wait() == 0


def has_redis_7():
    return shutil.which("redis-cli") and not re.search(
        r"cli [1-6]\.", subprocess.getoutput("redis-cli --version")
    )


@pytest.mark.skipif(not has_redis_7(), reason="The commands need redis-cli, and Redis 7 or later.")
async def test_a_roundtable_goes_on_from_a_restored_backup(team, tmp_path):
    team.redis_url = None  # The private Redis.
    thread = await team.ask()
    await thread.offers("Synthesize")
    await run(BACK_UP, tmp_path, team.data_dir)
    await team.stop()

    (team.data_dir / "redis").rename(tmp_path / "lost")
    await run(RESTORE, tmp_path, team.data_dir)
    await team.start()
    await thread.press("Synthesize")
    assert QUESTION in await thread.concluded() and len(team.seat_requests) == 3
