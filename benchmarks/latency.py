"""How long one roundtable takes through a real `serve` process, beside two peers."""

import asyncio
import sys
from statistics import median

from benchmarks.peers import PEERS, reply_for, time_peer
from benchmarks.table import table
from benchmarks.targets import Ratio, report, shown
from benchmarks.workload import SEATS, delay_models, run_together, start
from tests.support.providers import Reply
from tests.support.replicas import ProcessTeam, deployment

RUNS = 21
FEW_RUNS = 3  # For what is far from its target.
DELAY_S = 1
LIMIT_S = 2 * DELAY_S  # The slowest seat, then one call of the Host.
SLOW_SEAT_S = 5
READING_S = 2
AUTO = "`--auto`, until the synthesis shows"

Times = dict[str, list[float]]  # By what was measured.


async def measure() -> tuple[Times, Times]:
    """Returns our times, and those of the peers for the work of `--auto`."""
    async with deployment() as team:
        await start(team)
        delay_models(team, DELAY_S)
        first = await _auto(team)
        autos = [await _auto(team) for _ in range(RUNS)]
        ours = {AUTO: autos, "The same, as the first question after start-up": [first]}
        ours["Synthesize, pressed after reading"] = [await _synthesize(team) for _ in range(FEW_RUNS)]
        delay_models(team, DELAY_S, gemini=SLOW_SEAT_S)
        ours["A fast seat's answer beside a 5 s seat, from its end"] = [
            await _fast_seat(team) for _ in range(FEW_RUNS)
        ]
        await team.stop()
        return ours, await _peers(team)


async def _peers(team: ProcessTeam) -> Times:
    team.providers.respond = lambda request: Reply(reply_for(request), delay=DELAY_S)
    times = {}
    for peer in PEERS:
        try:
            times[f"`{peer}`"] = await time_peer(
                peer, team.providers.base("openai"), team.providers.key, FEW_RUNS
            )
        except (RuntimeError, TimeoutError) as error:
            print(f"{peer} is left out: {error!r}\n", file=sys.stderr)
    return times


async def _auto(team: ProcessTeam) -> float:
    return (await run_together(team, 1, channels=1))[0].synthesis_s


async def _synthesize(team: ProcessTeam) -> float:
    thread = await team.ask()
    controls = await thread.offers("Synthesize")
    await asyncio.sleep(READING_S)
    ack = await team.ann.click(controls, "Synthesize")
    await thread.concluded()
    return thread.syntheses[0].arrived_at - ack.sent_at


async def _fast_seat(team: ProcessTeam) -> float:
    thread = await team.ask()
    answer = await team.until(lambda: thread.by("Claude")[0])
    ended = [request.ended for request in team.seat_requests if request.model == SEATS["Claude"]][-1]
    await team.ann.click(thread.root, "Stop")
    await thread.record()
    return answer.arrived_at - ended


def main() -> None:
    ours, others = asyncio.run(measure())
    rows = [
        (name, len(times), shown(median(times)), shown(min(times)), shown(max(times)))
        for name, times in (ours | others).items()
    ]
    print(table(("Measure", "Runs", "Median", "Best", "Worst"), rows), end="\n\n")
    auto_s = median(ours[AUTO])
    print(f"`--auto` takes {auto_s / LIMIT_S:.3f} times the models' own time.", end="\n\n")
    report(
        *(Ratio(AUTO, auto_s, name, median(times), 1) for name, times in others.items()),
    )


if __name__ == "__main__":
    main()
