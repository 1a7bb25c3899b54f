"""`make live`: a real design document through `serve` to a confirmed synthesis, with two small models on this CPU.

It proves the plumbing and the fallbacks on text that nobody scripted, not the quality of the answers.
"""

import argparse
import asyncio
import re
import time
from functools import partial
from pathlib import Path

from benchmarks.live_models import LiveModels, live_models
from bot.core.render.provenance import confirmation_facts
from bot.core.synthesis.schema import Change, Point
from bot.core.synthesis.statements import disputed_statements
from tests.faults.promise import store_of
from tests.support.replicas import ProcessTeam, deployment
from tests.support.team import Thread

DOCUMENT = Path(__file__).parents[1] / "docs" / "archive.md"
QUESTION = (
    "Should we approve this design for archiving our decisions in git, for a team with private channels?"
)
INTERJECTION = "We must be able to erase a record for good within 30 days. Does that change your verdict?"
LABELS = ("Smol", "Granite")
SEAT_TOKENS = 220
HOST_TOKENS = 700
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
        await team.ann.command(team.channel, "")
        await team.ann.submit({"question": QUESTION, "files": [(DOCUMENT.name, DOCUMENT.read_bytes())]})
        thread = await team.next_thread()
        await thread.fill("Interject", {"words": INTERJECTION})
        print(f"First turns in after {time.monotonic() - started:.0f} s")
        await thread.shows("Round 2 is in")
        print(f"Round in after {time.monotonic() - started:.0f} s")
        await thread.press("Synthesize")
        await team.until(lambda: thread.syntheses)
        print(f"Synthesis in after {time.monotonic() - started:.0f} s")
        record = await thread.concluded()
        print(f"Confirmed, with its record, after {time.monotonic() - started:.0f} s")
        print(await tally(team, thread))

        assert len(re.findall(r"^### @\w+ Round [12]$", record, re.M)) == 2 * len(LABELS)
        assert len(thread.syntheses) == 1 and not team.slack.rejections and not replica.errors
        await team.stop()
        return thread.files[0].name, record


async def tally(team: ProcessTeam, thread: Thread) -> str:
    """What became of the Host's attributions, read from the stored synthesis."""
    async with store_of(team) as store:
        view = await store.view((await store.load(thread.root.metadata["event_payload"]["id"])).table)
    draft = view.table.synthesis
    assert draft.confirmation == "done", "the seats were not asked to confirm"
    synthesis = view.synthesis(draft)
    statements = disputed_statements(synthesis)
    disputed = sum(len(each.disputed_by) for each in statements if isinstance(each, Point | Change))
    lines = [
        f"Attributions: {synthesis.checked - disputed} stood, {synthesis.dropped} dropped, {disputed} disputed",
        f"Verdicts and readings of the Host that were disputed: {synthesis.disputed - disputed}",
        f"The Host kept the form: {'yes' if synthesis.prose is None else 'no'}",
        f"Right of reply: {'; '.join(confirmation_facts(view, draft))}",
    ]
    return "\n".join(lines)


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
