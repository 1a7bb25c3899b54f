"""Ten asks in one channel, with Slack's rates on: how long until each thread has its first answer."""

import asyncio

from benchmarks.table import table
from benchmarks.targets import Ratio, report, shown
from benchmarks.workload import delay_models, run_together, start
from tests.support.replicas import ProcessTeam, deployment
from tests.support.slack_rates import POST_BURST, POSTS_PER_SECOND

ASKS = 10
DELAY_S = 1
TARGET = 1.3
HEAD_START_S = 5


def allowed_s(posts: int) -> float:
    """The least time in which a channel takes this many posts."""
    return (posts - POST_BURST) / POSTS_PER_SECOND


async def measure(team: ProcessTeam, name: str) -> tuple[Ratio, tuple[str, ...]]:
    delay_models(team, DELAY_S, gpt=2, gemini=3)
    runs = await run_together(team, ASKS, channels=1)
    began = min(run.asked_at for run in runs)
    waited_s = max(run.first_answer_at for run in runs) - began
    posts = [call for call in team.slack.calls if call.method == "chat.postMessage"]
    measure = f"{ASKS} asks in one channel, until each has an answer: {name}"
    # Each ask needs its channel message and one answer.
    return Ratio(measure, waited_s, "What the channel's rate allows", allowed_s(2 * ASKS), TARGET), (
        name.capitalize(),
        shown(max(run.recorded_at for run in runs) - began),
        f"{sum(call.error is not None for call in posts)} of {len(posts)}",
    )


async def main() -> None:
    async with deployment(rate_limits=True) as one, deployment(rate_limits=True) as two:
        await asyncio.gather(start(one), start(two))
        await start(two)
        # Both spend their time waiting for the channel, so the second need not wait for the first to end.
        first = asyncio.create_task(measure(one, "one replica"))
        await asyncio.sleep(HEAD_START_S)
        results = await asyncio.gather(first, measure(two, "two replicas"))
    headings = (f"{ASKS} asks in one channel", "All have their final record", "Posts refused")
    print(table(headings, [row for _, row in results]), end="\n\n")
    report(*(ratio for ratio, _ in results))


if __name__ == "__main__":
    asyncio.run(main())
