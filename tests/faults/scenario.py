"""Running fault scenarios side by side, each with a Slack, providers and a Redis of its own.

A scenario is a story that takes a team, and may return a figure to report. The tests run them with the app
in their own process, and `make chaos` runs the same ones with real processes.
"""

import asyncio
import traceback
from dataclasses import dataclass

from tests.faults.promise import prepare
from tests.support.replicas import deployment
from tests.support.team import QUESTION

AUTO = f"--auto {QUESTION}"
STAGGER_S = 0.4  # Stories that all begin at once would stall the stand-ins' event loop.


@dataclass(frozen=True)
class Outcome:
    name: str
    note: str = ""
    failure: str = ""


class Scenarios(dict):
    def add(self, name, *arguments):
        """A decorator. Stacked, it makes several scenarios of one story."""

        def register(story):
            self[name] = lambda team: story(team, *arguments)
            return story

        return register

    async def run(self, *, at_once, start_process):
        places, door = asyncio.Semaphore(at_once), asyncio.Lock()

        async def in_turn(name, story):
            async with places:
                async with door:
                    await asyncio.sleep(STAGGER_S)
                return await play(name, story, start_process)

        return await asyncio.gather(*(in_turn(name, story) for name, story in self.items()))


async def play(name, story, start_process):
    try:
        async with deployment() as team:
            team.start_process = start_process
            prepare(team)
            note = await story(team)
            check_conduct(team)
    except Exception:
        return Outcome(name, failure=traceback.format_exc())
    return Outcome(name, note or "")


def check_conduct(team):
    """A fault that never struck would prove nothing. And under none may the bot break a limit or hit a bug."""
    assert not (unused := [each for each in team.slack.faults.pending if each.times]), unused
    assert not team.slack.rejections, team.slack.rejections
    assert not (errors := [line for each in getattr(team, "replicas", ()) for line in each.errors]), errors
