"""Many roundtables at once through real processes: with Slack's rate limits off and on, and with a second worker."""

import asyncio
import math
import sys

from benchmarks.processes import cpu_s, memory_mb
from benchmarks.table import table
from benchmarks.targets import Ratio, report, shown
from benchmarks.workload import SEATS, Run, delay_models, run_together, start
from tests.support.replicas import ProcessTeam, deployment

CROWD = 100
CROWD_DELAY_S = 10
CROWD_TARGET = 1.5
CHANNELS = 20
RUSH = 60  # Short calls and many of them, so that the CPU is what holds things up.
DELAY_S = 1


async def crowd() -> None:
    async with deployment() as team:
        replica = await start(team)
        delay_models(team, CROWD_DELAY_S)
        cpu_before_s = cpu_s(replica)
        runs = await run_together(team, CROWD, channels=CROWD)
        acks = sorted(run.ack_s for run in runs)
        rows = [
            ("All have their final record, after a third call to confirm", shown(_span_s(runs))),
            ("Acknowledgement, 99th percentile", shown(acks[math.ceil(0.99 * CROWD) - 1])),
            ("Peak memory", f"{memory_mb(replica):.0f} MB"),
            ("CPU for each roundtable", shown((cpu_s(replica) - cpu_before_s) / CROWD)),
        ]
    rows.append(("The last synthesis shows, with one `worker` more", shown(await _crowd_with_worker_s())))
    print(table((f"{CROWD} at once in one process, models at {CROWD_DELAY_S} s", "Result"), rows), end="\n\n")
    measure = f"{CROWD} at once, until the last synthesis shows"
    report(Ratio(measure, _last_synthesis_s(runs), "The models' own time", 2 * CROWD_DELAY_S, CROWD_TARGET))


async def _crowd_with_worker_s() -> float:
    async with deployment() as team:
        await start(team)
        await start(team, listens=False)
        delay_models(team, CROWD_DELAY_S)
        return _last_synthesis_s(await run_together(team, CROWD, channels=CROWD))


async def rate_limited() -> None:
    async with deployment(rate_limits=True) as team:
        await start(team)
        delay_models(team, DELAY_S, gpt=2, gemini=3)
        runs = await run_together(team, CHANNELS, channels=CHANNELS)
        refused = sorted({call.method for call in team.slack.calls if call.error == "ratelimited"})
        rows = [
            ("All have their synthesis", shown(max(run.synthesis_s for run in runs))),
            ("All have their final record", shown(_span_s(runs))),
            ("Longest wait of an answer", shown(_longest_wait_s(team, runs))),
            ("Refused with 429", ", ".join(refused) or "none"),
        ]
    heading = f"{CHANNELS} in as many channels, with Slack's rates, models at 1 to 3 s"
    print(table((heading, "Result"), rows), end="\n\n")


async def workers() -> None:
    rows = []
    for name, extra in (("`serve` alone", 0), ("`serve` and one `worker`", 1)):
        async with deployment() as team:
            replicas = [await start(team, listens=number == 0) for number in range(1 + extra)]
            delay_models(team, DELAY_S)
            before = [cpu_s(replica) for replica in replicas]
            runs = await run_together(team, RUSH, channels=RUSH)
            used = " + ".join(
                f"{cpu_s(each) - was:.1f} s" for each, was in zip(replicas, before, strict=True)
            )
            rows.append((name, f"{_span_s(runs):.1f} s", used))
    print(table((f"{RUSH} at once, models at {DELAY_S} s", "All have their record", "CPU"), rows))


def _last_synthesis_s(runs: list[Run]) -> float:
    return max(run.synthesis_at for run in runs) - min(run.asked_at for run in runs)


def _span_s(runs: list[Run]) -> float:
    return max(run.recorded_at for run in runs) - min(run.asked_at for run in runs)


def _longest_wait_s(team: ProcessTeam, runs: list[Run]) -> float:
    """From a provider's last byte to that answer's arrival at Slack."""
    return max(
        run.thread.by(seat)[0].arrived_at - request.ended
        for number, run in enumerate(runs)
        for seat, model in SEATS.items()
        for request in team.seat_requests
        if request.model == model and f"Case {number}." in request.user
    )


def main() -> None:
    parts = {part.__name__: part for part in (crowd, rate_limited, workers)}
    for name in sys.argv[1:] or parts:
        asyncio.run(parts[name]())


if __name__ == "__main__":
    main()
