"""`make live`: a real document through `serve` to a confirmed synthesis and its record, with two models on Ollama.

It counts what became of the Host's attributions. Whether those that stood are fair is for a reader of the record.
"""

import argparse
import asyncio
import time
from functools import partial
from pathlib import Path

from benchmarks.live_models import MODELS, ROOT, host_config, live_models, seat_configs
from bot.synthesis.models import Change
from bot.synthesis.wording import confirmation_facts
from bot.table.events import AnswerShown
from bot.table.quotations import Point
from tests.faults.promise import store_of
from tests.support.replicas import ProcessTeam, deployment
from tests.support.team import Thread

DOCUMENT = ROOT / "benchmarks" / "live_document.md"
QUESTION = (
    "Should we approve this design for archiving our decisions in git, for a team with private channels?"
)
PATIENCE_S = 3600


async def hold_a_roundtable(origin: str, options: argparse.Namespace) -> None:
    def report(step: str) -> None:
        print(f"{step} after {time.monotonic() - started:.0f} s", flush=True)

    async with deployment() as team:
        team.until = partial(team.slack.until, timeout=PATIENCE_S)
        team.environ = {"OLLAMA_API_BASE": origin}
        replica = await team.start(
            with_config=not options.no_config,
            seats=seat_configs(origin),
            host=host_config(origin, options.host),
            limits={"seat_timeout_s": PATIENCE_S},
            table={"prepare_synthesis": False},  # One CPU serves every call, so it would hold up a round.
        )
        started = time.monotonic()
        document = (options.document.name, options.document.read_bytes())
        threads = []
        for number in range(options.at_once):
            await team.ann.command(team.channel, "")
            await team.ann.submit({"question": options.question, "files": [document]})
            threads.append(await team.next_thread(number=number))
        for thread in threads:
            await reach(thread, "Synthesize")
        report("First answers in")
        print(await waits(team, threads), flush=True)
        *others, thread = threads
        for other in others:  # Their prepared syntheses must then leave the queue.
            await other.press("Stop")
        if options.interject:
            await thread.fill("Interject", {"words": options.interject})
            await thread.shows("Round 2")
            await reach(thread, "Synthesize")
            report("Round 2 in")
        await thread.press("Synthesize")
        await reach(thread, "Delete")
        report("Synthesis in")
        record = await thread.concluded()
        report("Confirmed")

        options.out.mkdir(parents=True, exist_ok=True)
        path = options.out / thread.files[0].name
        path.write_text(record, encoding="utf-8")
        print(f"The record: {path}")
        print(await tally(team, thread))
        assert not team.slack.rejections and not replica.errors
        await team.stop()


async def reach(thread: Thread, button: str) -> None:
    """Wait for this button. Stop at once if the roundtable waits for something else, such as a failed seat."""
    expected = {button, "Retry", "Leave it out", "Review"}
    controls = await thread.team.until(
        lambda: [each for each in thread.messages if expected.intersection(each.actions)][-1]
    )
    if button not in controls.actions:
        raise SystemExit(f"The roundtable cannot go on:\n{controls.shown}")


async def waits(team: ProcessTeam, threads: list[Thread]) -> str:
    """How long each first answer took once its turn had come, and how long it waited before that."""
    lines = []
    async with store_of(team) as store:
        for number, thread in enumerate(threads, 1):
            table = (await store.load(thread.root.metadata["event_payload"]["id"])).table
            for event in (each for each in table.events if isinstance(each, AnswerShown)):
                turn = table.turns[event.turn]
                waited_s = (event.at - turn.started_at).total_seconds() - turn.seconds
                lines.append(
                    f"  Roundtable {number}, @{turn.label}: waited {waited_s:.0f} s, "
                    f"then used {turn.seconds:.0f} s of its {table.seat_timeout_s:g}"
                )
    return "\n".join(lines)


async def tally(team: ProcessTeam, thread: Thread) -> str:
    """What became of the Host's attributions, read from the stored synthesis."""
    async with store_of(team) as store:
        view = await store.view((await store.load(thread.root.metadata["event_payload"]["id"])).table)
    draft = view.table.synthesis
    assert draft.confirmation == "done", "the seats were not asked to confirm"
    synthesis = view.synthesis(draft)
    statements = synthesis.disputed
    disputed = sum(len(each.disputed_by) for each in statements if isinstance(each, Point | Change))
    all_disputes = sum(len(each.disputes) for each in synthesis.confirmations)
    lines = [
        f"Attributions: {synthesis.checked - disputed} stood, {synthesis.dropped} dropped, {disputed} disputed",
        f"Verdicts and readings of the Host that were disputed: {all_disputes - disputed}",
        f"The Host kept the form: {'yes' if synthesis.prose is None else 'no'}",
        f"Right of reply: {'; '.join(confirmation_facts(view, draft))}",
    ]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--document", type=Path, default=DOCUMENT, help="the source that the seats get")
    parser.add_argument("--question", default=QUESTION)
    parser.add_argument("--interject", metavar="WORDS", help="hold a second round with these words")
    parser.add_argument("--host", choices=MODELS, default="SmolLM", help="whose model writes the synthesis")
    parser.add_argument(
        "--no-config", action="store_true", help="set only OLLAMA_API_BASE, as a new user would"
    )
    parser.add_argument(
        "--at-once", type=int, default=1, metavar="N", help="ask N times at once, and finish the last"
    )
    parser.add_argument("--out", type=Path, default=ROOT / ".tools" / "live", help="where the record goes")
    options = parser.parse_args()
    if not options.document.is_file():
        parser.error(f"{options.document} is not a file")
    with live_models() as origin:
        asyncio.run(hold_a_roundtable(origin, options))


if __name__ == "__main__":
    main()
