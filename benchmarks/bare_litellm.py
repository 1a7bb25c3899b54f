"""The least that a program on LiteLLM could do for a roundtable: make its calls, one stage after another."""

import asyncio
import json
import os
import sys
from pathlib import Path

# Without these, LiteLLM would download tables.
os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True")
os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION")

import litellm


async def main(stages: list[list[dict]]) -> None:
    for calls in stages:
        for response in await asyncio.gather(*(litellm.acompletion(**call) for call in calls)):
            print(response.choices[0].message.content)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        asyncio.run(main(json.loads(Path(sys.argv[1]).read_text())))
    else:  # Only the import is wanted, without the time that Python takes to end.
        os._exit(0)
