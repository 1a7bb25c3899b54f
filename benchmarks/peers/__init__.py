"""Time two other multi-model tools on the same workload: three seats and a Host, at a provider stand-in.

Each runs in `.venv-peers`, driven by its script in this folder, with its default way of working.
"""

import asyncio
import json
import os
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.providers import Request

HERE = Path(__file__).resolve().parent
PYTHON = HERE.parent.parent / ".venv-peers/bin/python"
PEERS = {"llm-consortium": "consortium.py", "llm-council-core": "council.py"}
LOOPBACK = {"127.0.0.1", "::1", "localhost"}
TIMEOUT_PER_QUESTION_S = 120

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
    if urlsplit(api_base).hostname not in LOOPBACK:
        raise ValueError("A peer may only be pointed at a stand-in on loopback.")
    if not PYTHON.exists():
        raise RuntimeError("The peers are not installed. Run: make bench")
    with tempfile.TemporaryDirectory() as home:
        process = await asyncio.create_subprocess_exec(
            *(PYTHON, HERE / PEERS[name], api_base.rstrip("/"), key, str(runs)),
            cwd=home,
            env={"PATH": os.defpath, "HOME": home, "PYTHON_DOTENV_DISABLED": "1"},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            async with asyncio.timeout(TIMEOUT_PER_QUESTION_S * (runs + 1)):
                output, errors = await process.communicate()
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
    if process.returncode:
        raise RuntimeError(f"{name} failed:\n{errors.decode(errors='replace')}")
    return [float(seconds) for seconds in json.loads(output.splitlines()[-1])]
