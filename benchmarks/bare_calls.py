"""Make the calls listed on standard input with LiteLLM and the Slack SDK as they come, and print their CPU time.

Takes SLACK_URL and how many calls to make at once. `cpu.py` runs it, with every address on loopback.
"""

import asyncio
import gc
import json
import os
import sys
import time
from collections.abc import Awaitable, Callable

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient

# Without these, LiteLLM downloads tables and tokenizers, and loads a `.env`.
os.environ.update(
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_OFFLINE_MODE="true",
    LITELLM_MODE="PRODUCTION",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
)

import litellm

WARM_UP_CALLS = 50


async def cpu_s(call: Callable[..., Awaitable[object]], calls: list, at_once: int) -> float:
    async def make(some: list) -> None:
        for first in range(0, len(some), at_once):
            await asyncio.gather(*map(call, some[first : first + at_once]))

    await make(calls[:WARM_UP_CALLS])
    gc.freeze()  # As `serve` does once it has started.
    started = time.process_time()
    await make(calls)
    return time.process_time() - started


async def main(slack_url: str, at_once: int) -> None:
    calls = json.load(sys.stdin)
    async with aiohttp.ClientSession() as session:
        slack = AsyncWebClient("xoxb-bare", base_url=slack_url, session=session)
        times = {
            "models": await cpu_s(lambda call: litellm.acompletion(**call), calls["models"], at_once),
            "slack": await cpu_s(lambda call: slack.api_call(call[0], json=call[1]), calls["slack"], at_once),
        }
    await litellm.close_litellm_async_clients()
    print(json.dumps(times))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2])))
