"""What three answers of 195,000 awkward characters cost, in CPU time and in stalls of the event loop."""

import asyncio
import time
from collections.abc import Callable

from benchmarks.stalls import longest_stall_s, stall_ratio, warm_team
from benchmarks.table import table
from benchmarks.targets import report, shown
from bot.slack.views.splitting import split
from bot.text.cache import clear_text_cache
from bot.text.markdown import links_in, quoted
from bot.text.plain_text import hide_markup
from tests.support.models import VIEWS, behave, is_confirmation
from tests.support.providers import Request
from tests.support.team import Team

CHARACTERS = 195_000
# How each kind of answer starts, and what it then repeats.
KINDS = {
    "A table": ("| Option | Cost |\n|---|---|\n", "| Postgres | **low** |\n"),
    "A list": ("", "- One more reason\n"),
    "A run of `[a](`": ("", "[a]("),
}


def answer(kind: str, characters: int) -> str:
    start, repeated = KINDS[kind]
    return f"See https://a.example first.\n\n{start}{repeated * (characters // len(repeated))}"


def cpu_s(work: Callable[[str], object], text: str) -> float:
    clear_text_cache()
    started = time.process_time()
    work(text)
    return time.process_time() - started


async def roundtable(team: Team, kind: str) -> None:
    """One `--auto` roundtable in which every seat gives a long answer, until its final record is attached."""

    def respond(request: Request) -> str:
        if request.model not in VIEWS or is_confirmation(request):
            return behave(request)
        # Their lengths differ a little, so that no cache can serve for another answer.
        characters = CHARACTERS - 100 * (1 + list(VIEWS).index(request.model))
        return f"{VIEWS[request.model]}\n\n{answer(kind, characters)}"

    team.providers.respond = respond
    thread = await team.ask("--auto Should we move billing to Postgres?")
    # Only the record is watched. Reading the messages would make the stand-in parse them all in one stall.
    await team.until(lambda: len(thread.files) == 1 and "confirmed by" in thread.files[0].text)


async def main() -> None:
    steps = (split, quoted, links_in, hide_markup)
    rows, stalls = [], []
    async with warm_team() as team:
        for kind in KINDS:
            whole = [cpu_s(step, answer(kind, CHARACTERS)) for step in steps]
            quarter = sum(cpu_s(step, answer(kind, CHARACTERS // 4)) for step in steps)
            rows.append([kind, *map(shown, whole), f"{sum(whole) / quarter:.1f}"])
            stall_s = await longest_stall_s(roundtable(team, kind))
            stalls.append(stall_ratio(f"three answers of {CHARACTERS:,} characters, {kind.lower()}", stall_s))
    headings = ["Answer", *(f"`{step.__name__}`" for step in steps), "CPU beside a quarter as long"]
    print(table(headings, rows), end="\n\n")
    report(*stalls)


if __name__ == "__main__":
    asyncio.run(main())
