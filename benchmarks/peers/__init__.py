"""Run two other multi-model tools on the same workload: three seats and a Host.

Each runs in `.venv-peers`, driven by its script in this folder, with its default way of working.
"""

import asyncio
import json
import os
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.peers.workload import SEATS
from tests.support.providers import ProviderStandIn, Request

HERE = Path(__file__).resolve().parent
PYTHON = HERE.parent.parent / ".venv-peers/bin/python"
PEERS = {"llm-consortium": "consortium.py", "llm-council-core": "council.py"}
LOOPBACK = {"127.0.0.1", "::1", "localhost"}
TIMEOUT_PER_QUESTION_S = 120
REAL_HOST_TIMEOUT_S = 1800

ANSWER = "Keep the monolith for now: the team is small, and nothing needs to scale apart."
# Below a confidence of 0.8, llm-consortium would run the whole table again.
ARBITRATION = (
    f"<synthesis_output><analysis>They agree.</analysis><synthesis>{ANSWER}</synthesis>"
    "<confidence>0.9</confidence><needs_iteration>false</needs_iteration></synthesis_output>"
)
SCORES = {"Response A": 9, "Response B": 8, "Response C": 7}
RANKING = f"All are sound.\n```json\n{json.dumps({'ranking': list(SCORES), 'scores': SCORES})}\n```"


def reply_for(request: Request) -> str:
    """A reply in the form that the peer asked for, so that it spends no time on repairs."""
    if "<synthesis_output>" in request.user:
        return ARBITRATION
    if '"ranking": ["Response X"' in request.user:
        return RANKING
    return ANSWER


async def time_peer(name: str, api_base: str, key: str, runs: int) -> list[float]:
    """Seconds for each of `runs` questions, timed in the peer's process after its import and a warm-up.

    `api_base` is the stand-in's OpenAI-style base, ending in `/v1`.
    """
    if name not in PEERS:
        raise ValueError(f"Unknown peer {name!r}. Choose from: {', '.join(PEERS)}.")
    task = {"api_base": api_base.rstrip("/"), "key": key, "runs": runs}
    return await _run(name, task, TIMEOUT_PER_QUESTION_S * (runs + 1))


async def consortium_synthesis(question: str, answers: list[str], host_base: str, host: str) -> str:
    """All that llm-consortium's arbiter writes, if its seats give these answers and it is the model `host`."""
    async with ProviderStandIn() as stand_in:
        by_seat = {seat.rpartition("/")[2]: answer for seat, answer in zip(SEATS, answers, strict=True)}
        stand_in.respond = lambda request: by_seat[request.model.rpartition("/")[2]]
        task = {"api_base": stand_in.base("openai"), "key": stand_in.key, "question": question}
        task["host"] = {"model_name": host, "api_base": host_base}
        return await _run("llm-consortium", task, REAL_HOST_TIMEOUT_S)


async def _run(name: str, task: dict, timeout_s: float) -> Any:
    """A peer's script takes its task as JSON, and prints JSON as its last line."""
    if any(urlsplit(each["api_base"]).hostname not in LOOPBACK for each in (task, task.get("host", task))):
        raise ValueError("A peer may only be pointed at a server on loopback.")
    if not PYTHON.exists():
        raise RuntimeError("The peers are not installed. Run: make bench")
    with tempfile.TemporaryDirectory() as home:
        process = await asyncio.create_subprocess_exec(
            *(PYTHON, HERE / PEERS[name], json.dumps(task)),
            cwd=home,
            env={"PATH": os.defpath, "HOME": home, "PYTHON_DOTENV_DISABLED": "1"},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            async with asyncio.timeout(timeout_s):
                output, errors = await process.communicate()
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
    if process.returncode:
        raise RuntimeError(f"{name} failed:\n{errors.decode(errors='replace')}")
    return json.loads(output.splitlines()[-1])
