"""Ten asks in one channel, with Slack's rates on: how long until each thread has its first answer."""

import asyncio

from benchmarks.table import table
from benchmarks.workload import SEATS, delay_models, run_together, start
from bot.sandbox.slack.api.rates import POST_BURST, POSTS_PER_SECOND
from tests.support.replicas import deployment

ASKS = 10
DELAY_S = 1
TARGET = 1.3


def allowed_s(posts: int) -> float:
    """The least time in which a channel takes this many posts."""
    return (posts - POST_BURST) / POSTS_PER_SECOND


async def measure(name: str, replicas: int) -> tuple[str, ...]:
    async with deployment(rate_limits=True) as team:
        for _ in range(replicas):
            await start(team)
        delay_models(team, DELAY_S, gpt=2, gemini=3)
        runs = await run_together(team, ASKS, channels=1)
        began = min(run.asked_at for run in runs)
        first_answers = [min(run.thread.by(seat)[0].arrived_at for seat in SEATS) for run in runs]
        posts = [call for call in team.slack.calls if call.method == "chat.postMessage"]
    waited_s = max(first_answers) - began
    return (
        name,
        f"{waited_s:.1f} s",
        f"{waited_s / allowed_s(2 * ASKS):.2f}",  # Each ask needs its channel message and one answer.
        f"{TARGET}",
        f"{max(run.recorded_at for run in runs) - began:.1f} s",
        f"{sum(call.error is not None for call in posts)} of {len(posts)}",
    )


def main() -> None:
    rows = [asyncio.run(measure(name, count)) for name, count in (("One replica", 1), ("Two replicas", 2))]
    headings = (
        f"{ASKS} asks in one channel",
        "Each has an answer",
        "Times what the rate allows",
        "Target",
        "All have their record",
        "Posts refused",
    )
    print(table(headings, rows))


if __name__ == "__main__":
    main()
