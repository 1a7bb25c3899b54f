"""How long one roundtable takes through a real `serve` process, beside two peers in the same run."""

import asyncio
import statistics

from benchmarks.peers import PEERS, reply_for, time_peer
from benchmarks.table import table
from benchmarks.workload import SEATS, delay_models, run_together, start
from bot.sandbox.providers import Reply
from tests.support.replicas import ProcessTeam, deployment

RUNS = 10
DELAY_S = 1
LIMIT_S = 2 * DELAY_S  # The slowest seat, then one call of the Host.
SLOW_SEAT_S = 5
READING_S = 2

Row = tuple[str, list[float], float | None]  # What was measured, its times, and its target.


async def measure() -> list[Row]:
    async with deployment() as team:
        await start(team)
        delay_models(team, DELAY_S)
        first, *later = [(await run_together(team, 1, channels=1))[0].synthesis_s for _ in range(RUNS + 1)]
        rows: list[Row] = [
            ("`--auto`, three seats and the Host at 1 s each", later, 1.05 * LIMIT_S),
            ("The first question after start-up", [first], statistics.median(later) + 0.3),
            ("Synthesize, pressed after reading", [await _synthesize(team) for _ in range(RUNS)], 0.3),
        ]
        delay_models(team, DELAY_S, gemini=SLOW_SEAT_S)
        rows.append(
            (
                "A fast seat's answer beside a 5 s seat, from its end",
                [await _fast_seat(team) for _ in range(RUNS)],
                0.15,
            )
        )
        await team.stop()
        team.providers.respond = lambda request: Reply(reply_for(request), delay=DELAY_S)
        for peer in PEERS:
            times = await time_peer(peer, team.providers.base("openai"), team.providers.key, RUNS)
            rows.append((f"`{peer}`, on the first row's work, without Slack", times, None))
    return rows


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
    rows = [
        (name, f"{statistics.median(times):.3f} s", f"{max(times):.3f} s", _verdict(times, target))
        for name, times, target in asyncio.run(measure())
    ]
    print(table(("Measure", "Median", "Worst", "Target"), rows))


def _verdict(times: list[float], target: float | None) -> str:
    if target is None:
        return ""
    return f"{target:.2f} s{'' if statistics.median(times) <= target else ', MISSED'}"


if __name__ == "__main__":
    main()
