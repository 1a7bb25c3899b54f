"""`make live`: a whole roundtable through `serve`, with two small real models on this machine's CPU.

It proves the plumbing and the fallbacks on text that nobody scripted, not the quality of the answers.
"""

import argparse
import asyncio
import re
import time
from functools import partial
from pathlib import Path

from benchmarks.live_models import LiveModels, live_models
from tests.support.replicas import deployment

QUESTION = "Our five-person team deploys once a week. Should we switch to deploying every day?"
INTERJECTION = "We have no automated tests yet. Does that change your answer?"
LABELS = ("Smol", "Granite")
SEAT_TOKENS = 220
HOST_TOKENS = 500
PATIENCE_S = 1200


async def hold_a_roundtable(live: LiveModels, host: int) -> tuple[str, str]:
    """Returns the record's name and text."""

    def model(number: int, tokens: int) -> dict:
        return {
            "model": f"openai/{live.models[number]}",
            "api_base": live.api_base,
            "params": {"max_tokens": tokens},
        }

    async with deployment() as team:
        team.until = partial(team.slack.until, timeout=PATIENCE_S)
        replica = await team.start(
            seats=[{"label": label, **model(number, SEAT_TOKENS)} for number, label in enumerate(LABELS)],
            host=model(host, HOST_TOKENS),
            limits={"seat_timeout_s": PATIENCE_S},
            table={"prepare_synthesis": False},  # One CPU serves every call, so it would hold up the round.
        )
        started = time.monotonic()
        thread = await team.ask(QUESTION)
        await thread.fill("Interject", {"words": INTERJECTION})
        print(f"First turns in after {time.monotonic() - started:.0f} s")
        await thread.shows("Round 2 is in")
        print(f"Round in after {time.monotonic() - started:.0f} s")
        await thread.press("Synthesize")
        record = await thread.concluded()
        print(f"Synthesis and record in after {time.monotonic() - started:.0f} s")

        assert len(re.findall(r"^### @\w+ Round [12]$", record, re.M)) == 2 * len(LABELS)
        assert len(thread.syntheses) == 1 and not team.slack.rejections and not replica.errors
        await team.stop()
        return thread.files[0].name, record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", choices=LABELS, default=LABELS[1], help="whose model writes the synthesis")
    parser.add_argument("--out", type=Path, help="a folder to save the record in, besides printing it")
    options = parser.parse_args()
    with live_models() as live:
        name, record = asyncio.run(hold_a_roundtable(live, LABELS.index(options.host)))
    print(f"\n{record}")
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
        (options.out / name).write_text(record)


if __name__ == "__main__":
    main()
