"""Many roundtables at once through real processes: with Slack's rate limits off and on, and with a second worker."""

import asyncio
import math
import subprocess
import sys
from pathlib import Path

from benchmarks.table import table
from benchmarks.workload import SEATS, Run, delay_models, run_together, start
from tests.support.replicas import ProcessTeam, Replica, deployment

CROWD = 100
CROWD_DELAY_S = 10
RUSH = 300  # Short calls and many of them, so that the CPU is what holds things up.
DELAY_S = 1


async def crowd() -> str:
    async with deployment() as team:
        replica = await start(team)
        delay_models(team, CROWD_DELAY_S)
        cpu_s = _cpu_s(replica)
        runs = await run_together(team, CROWD, channels=CROWD)
        acks = sorted(run.ack_s for run in runs)
        rows = [
            ("All have their record", f"{_span_s(runs):.1f} s", f"{1.3 * 2 * CROWD_DELAY_S:.0f} s"),
            ("Acknowledgement, 99th percentile", f"{acks[math.ceil(0.99 * CROWD) - 1]:.3f} s", "0.25 s"),
            ("Peak memory", f"{_memory_mb(replica):.0f} MB", "600 MB"),
            ("CPU for each roundtable", f"{(_cpu_s(replica) - cpu_s) / CROWD * 1000:.0f} ms", ""),
        ]
    return table((f"{CROWD} at once in one process, models at {CROWD_DELAY_S} s", "Result", "Target"), rows)


async def rate_limited() -> str:
    rows = []
    for count, channels in ((20, 20), (5, 1)):
        async with deployment(rate_limits=True) as team:
            await start(team)
            delay_models(team, DELAY_S, gpt=2, gemini=3)
            runs = await run_together(team, count, channels=channels)
            refused = sorted({call.method for call in team.slack.calls if call.error == "ratelimited"})
            name = f"{count} in {channels} channel{'s' if channels > 1 else ''}"
            rows.append(
                (
                    name,
                    f"{_span_s(runs):.1f} s",
                    f"{_longest_wait_s(team, runs):.2f} s",
                    ", ".join(refused) or "none",
                )
            )
    return table(
        (
            "With Slack's rates, nothing lost",
            "All have their record",
            "Longest wait of an answer",
            "Refused with 429",
        ),
        rows,
    )


async def workers() -> str:
    rows = []
    for name, extra in (("`serve` alone", 0), ("`serve` and one `worker`", 1)):
        async with deployment() as team:
            replicas = [await start(team, listens=number == 0) for number in range(1 + extra)]
            delay_models(team, DELAY_S)
            before = [_cpu_s(replica) for replica in replicas]
            runs = await run_together(team, RUSH, channels=RUSH)
            used = " + ".join(
                f"{_cpu_s(each) - was:.1f} s" for each, was in zip(replicas, before, strict=True)
            )
            rows.append((name, f"{_span_s(runs):.1f} s", used))
    return table((f"{RUSH} at once, models at {DELAY_S} s", "All have their record", "CPU"), rows)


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


def _cpu_s(replica: Replica) -> float:
    if sys.platform == "linux":
        user, system = Path(f"/proc/{replica.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / 100
    minutes, seconds = _ps(replica, "time").split(":")
    return 60 * int(minutes) + float(seconds)


def _memory_mb(replica: Replica) -> float:
    """The peak on Linux. Elsewhere, what it holds at the end."""
    if sys.platform == "linux":
        return (
            int(Path(f"/proc/{replica.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0])
            / 1024
        )
    return int(_ps(replica, "rss")) / 1024


def _ps(replica: Replica, field: str) -> str:
    return subprocess.check_output(["ps", "-o", f"{field}=", "-p", str(replica.process.pid)], text=True)


def main() -> None:
    parts = {part.__name__: part for part in (crowd, rate_limited, workers)}
    for name in sys.argv[1:] or parts:
        print(asyncio.run(parts[name]()), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
