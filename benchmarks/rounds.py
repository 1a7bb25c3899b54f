"""What a long debate costs: 20 rounds of three answers of about 4,000 characters, then the synthesis and record."""

import asyncio
import time
from collections.abc import Awaitable

from benchmarks.stalls import longest_stall_s, stall_ratio, warm_team
from benchmarks.table import table
from benchmarks.targets import report, shown
from benchmarks.workload import reasons
from tests.support.hosts import hold_round
from tests.support.models import VIEWS, behave, is_confirmation
from tests.support.providers import Request
from tests.support.team import Thread

ROUNDS = 20
SHOWN_ROUNDS = (2, 10, 20)
REASONS = 19


async def cost(work: Awaitable[object]) -> tuple[float, float]:
    """The longest stall, and the CPU time in all."""
    started = time.process_time()
    return await longest_stall_s(work), time.process_time() - started


async def conclude(thread: Thread) -> None:
    await thread.press("Synthesize")
    await thread.concluded()


async def measure() -> dict[str, tuple[float, float]]:
    async with warm_team() as team:

        def respond(request: Request) -> str:
            if request.model not in VIEWS or is_confirmation(request):
                return behave(request)
            # No two answers are alike, so that no cache can serve for another.
            return f"{behave(request)}\n\n{reasons(REASONS, first=len(team.providers.requests))}"

        team.providers.respond = respond
        thread = await team.ask()
        costs = {"Round 1": await cost(thread.offers("Synthesize"))}
        for number in range(2, ROUNDS + 1):
            costs[f"Round {number}"] = await cost(hold_round(thread, number))
        return costs | {"Synthesis, confirmations and record": await cost(conclude(thread))}


def main() -> None:
    costs = asyncio.run(measure())
    hidden = {f"Round {number}" for number in range(1, ROUNDS + 1) if number not in SHOWN_ROUNDS}
    rows = [(name, *map(shown, figures)) for name, figures in costs.items() if name not in hidden]
    print(table(("Step", "Longest stall", "CPU, with the stand-ins"), rows), end="\n\n")
    report(stall_ratio(f"{ROUNDS} rounds", max(stall_s for stall_s, _ in costs.values())))


if __name__ == "__main__":
    main()
