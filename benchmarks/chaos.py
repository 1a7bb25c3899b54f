"""Real processes under injected faults: `python -m benchmarks.chaos`. Exits 1 if any promise is broken.

After every fault, each answer is in the thread once, with one synthesis, one file and one set of controls;
nothing strays into the channel; and no stored turn has run again. The seed fixes the plan, not the timing.

Importing the libraries is most of the CPU that a kill costs. So the first restart for each kind of moment is cold, as
in production, and runs while no other team uses the cores. Every other process is forked from one that has done its
imports. `--cold` makes every start cold.
"""

import argparse
import asyncio
import itertools
import os
import platform
import random
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.table import table
from tests.faults.kills import MOMENTS, Kill, kill_once
from tests.faults.provider_faults import PROVIDERS
from tests.faults.redis_faults import REDIS
from tests.faults.replica_faults import REPLICAS, SIGNALS
from tests.faults.scenario import Outcome, Scenarios, play
from tests.faults.slack_faults import SLACK
from tests.support.replicas import ProcessTeam, cold_start
from tests.support.warm_starts import warm_starts

RESUME_S = 20
LANES = 8  # Teams at work side by side. Each spends most of its time waiting for a lease to run out.
AT_ONCE = 6
GROUPS = {"Redis": REDIS, "Replicas": SIGNALS | REPLICAS, "Slack": SLACK, "Provider": PROVIDERS}

StartProcess = Callable[..., object]


@dataclass
class Trial:
    number: int
    moment: str
    takeover: bool
    kill: Kill | None = None
    failure: str = ""
    cold: bool = False

    @property
    def then(self) -> str:
        return "second replica" if self.takeover else f"{'cold' if self.cold else 'warm'} restart"


async def run_kills(count: int, seed: int, start: StartProcess) -> list[Trial]:
    plan = itertools.cycle(itertools.product(MOMENTS, (False, True)))
    trials = [Trial(number, *next(plan)) for number in range(count)]
    restarts, takeovers = ([each for each in trials if each.takeover == kind] for kind in (False, True))
    cold_count = len(restarts) if start is cold_start else len(MOMENTS)
    cold, warm = restarts[:cold_count], restarts[cold_count:]
    await _lane(cold, seed, cold_start)
    await asyncio.gather(*(_lane(each, seed, start) for each in (warm, takeovers) for _ in range(LANES // 2)))
    return trials


async def _lane(waiting: list[Trial], seed: int, start_process: StartProcess) -> None:
    """One team lives through kill after kill. After a failure, a fresh one takes its place."""
    taken: list[Trial] = []

    async def story(team: ProcessTeam) -> None:
        while waiting:
            taken.append(trial := waiting.pop(0))
            trial.cold = start_process is cold_start
            chance = random.Random(f"{seed}:{trial.number}")
            trial.kill = await kill_once(team, trial.moment, chance, takeover=trial.takeover)
            if trial.kill.finished_s > RESUME_S:
                trial.failure = (
                    f"It took {trial.kill.finished_s:.1f} s, of which the restart took "
                    f"{trial.kill.restart_s:.1f} s, and the limit is {RESUME_S} s."
                )
            print(f"kill {trial.number}: finished after {trial.kill.finished_s:.1f} s", file=sys.stderr)

    while waiting:
        if failure := (await play("kills", story, start_process)).failure:
            taken[-1].failure = failure
            print(f"kill {taken[-1].number}: failed", file=sys.stderr)


def kill_table(trials: list[Trial]) -> str:
    rows = [
        _kill_row(moment, then, [each for each in trials if (each.moment, each.then) == (moment, then)])
        for then in sorted({each.then for each in trials})
        for moment in MOMENTS
    ]
    headings = ("kill -9 while", "Then", "Kills", "Failed", "Roundtables", "Not acked", "Median", "Slowest")
    return table(headings, [*(row for row in rows if row[2]), _kill_row("all", "", trials)])


def _kill_row(moment: str, then: str, trials: list[Trial]) -> tuple[object, ...]:
    kills = [trial.kill for trial in trials if trial.kill]
    seconds = [kill.finished_s for kill in kills]
    return (
        moment,
        then,
        len(trials),
        sum(bool(trial.failure) for trial in trials),
        sum(kill.roundtables for kill in kills),
        sum(kill.unacknowledged for kill in kills),
        *(f"{figure(seconds):.1f} s" if seconds else "" for figure in (statistics.median, max)),
    )


async def run_faults(only: str, start: StartProcess) -> list[Outcome]:
    named = {f"{group}: {name}": story for group, each in GROUPS.items() for name, story in each.items()}
    chosen = Scenarios({name: story for name, story in named.items() if only.lower() in name.lower()})
    return await chosen.run(at_once=AT_ONCE, start_process=start)


async def chaos(kills: int, seed: int, only: str, *, cold: bool) -> bool:
    started = time.monotonic()
    async with warm_starts() as warm_start:
        start = cold_start if cold else warm_start
        if outcomes := await run_faults(only, start):
            rows = [(each.name, "FAILED" if each.failure else "ok", each.note) for each in outcomes]
            print(table(("Fault", "Result", "Measured"), rows), end="\n\n", flush=True)
        trials = await run_kills(kills, seed, start)
    if trials:
        print(kill_table(trials))
        print(f"\nTimes run from the kill until every roundtable is finished. The limit is {RESUME_S} s.")
    failures = {each.name: each.failure for each in outcomes}
    failures |= {f"Kill {trial.number} ({trial.moment})": trial.failure for trial in trials}
    for name, failure in failures.items():
        if failure:
            print(f"\n{name}\n{failure}", file=sys.stderr)
    machine = f"{os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"
    print(f"Seed {seed}, {time.monotonic() - started:.0f} s in all, on {machine}.")
    return not any(failures.values())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--kills", type=int, default=100, metavar="N", help="default: 100")
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    parser.add_argument("--faults", default="", metavar="TEXT", help="only the faults whose name holds this")
    parser.add_argument("--cold", action="store_true", help="start every process from cold")
    options = parser.parse_args()
    sys.exit(0 if asyncio.run(chaos(options.kills, options.seed, options.faults, cold=options.cold)) else 1)


if __name__ == "__main__":
    main()
