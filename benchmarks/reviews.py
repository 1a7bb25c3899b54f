"""A review with options, and then a revision, through each interface. The models take no time."""

import asyncio
import json
import re
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.stalls import longest_stall_s, stall_ratio, warm_team
from benchmarks.table import table
from benchmarks.targets import report, shown
from benchmarks.workload import LIMITS, reasons
from bot.text.cache import clear_text_cache
from tests.api.program import Program
from tests.support.models import behave, honest_synthesis, is_confirmation, is_host, numbered, parts
from tests.support.providers import Request
from tests.support.shell import Shell
from tests.support.team import QUESTION

OPTIONS = ("Postgres", "Mongo", "SQLite", "MySQL", "Oracle", "Spanner", "Dynamo", "Cassandra")
CRITERIA = ("Cost", "Speed", "Risk", "Skills", "Support", "Licence")
FAMILIES = ("claude", "gpt", "gemini", "grok", "deepseek", "mistral", "llama", "qwen")
WINDOW_TOKENS = 2_000_000  # So that no document is cut.


@dataclass(frozen=True)
class Review:
    seats: int
    objections: int  # Of each seat.
    options: tuple[str, ...]
    criteria: tuple[str, ...]
    paragraphs: int  # Of the document, at about 200 characters each.

    @property
    def models(self) -> list[str]:
        return [f"{family}-seat" for family in FAMILIES[: self.seats]]

    @property
    def flags(self) -> list[str]:
        return ["--auto", "--options", ",".join(self.options), "--criteria", ",".join(self.criteria)]

    @property
    def versions(self) -> tuple[str, str]:
        """The second has a fix for every even objection, and has lost its first paragraphs."""
        fixes = "\n\n".join(_fix(number) for number in range(2, self.seats * self.objections + 1, 2))
        return reasons(self.paragraphs), f"{reasons(self.paragraphs, first=5)}\n\n{fixes}"

    def respond(self, request: Request) -> str:
        if is_host(request):
            return json.dumps(honest_synthesis(request) | {"comparison": self._comparison(request)})
        if is_confirmation(request):
            return behave(request)
        verdict = (
            f"Verdict: Not yet.\nChoice: {self.options[self.models.index(request.model) % len(self.options)]}"
        )
        if held := parts(request.user).get("Your open objections"):
            numbers = re.findall(r"^Objection (\d+)", held, re.MULTILINE)
            marks = (f'Objection {number}: fixed "{_fix(int(number))}"' for number in numbers)
            return "\n\n".join([verdict, *marks, "## Objections\n- None"])
        objections = (
            f"- Blocking: Step {number} of the move has no owner, and {request.model} sees no way back from it."
            for number in range(self.objections)
        )
        return "\n".join([verdict, "\n## Objections", *objections])

    def _comparison(self, request: Request) -> list[dict]:
        cites = list(numbered(request))[-1:]
        return [
            {
                "option": option,
                "criterion": criterion,
                "side": "against",
                "point": "No way back.",
                "cites": cites,
            }
            for option in self.options
            for criterion in self.criteria
        ]


SMALL = Review(3, 3, OPTIONS[:2], CRITERIA[:1], 20)
LARGE = Review(8, 60, OPTIONS, CRITERIA, 10_000)


def _fix(number: int) -> str:
    return f"Risk {number} now has an owner, who rehearses its rollback on day {number}."


# Each of these pauses after the review, and ends after the revision.


async def through_slack(program: Program, review: Review) -> AsyncIterator[None]:
    team, (first, second) = program.team, review.versions
    before = len(team.channel.messages)
    await team.ann.command(team.channel, "")
    lists = {"options": "\n".join(review.options), "criteria": "\n".join(review.criteria)}
    await team.ann.submit(
        {"question": QUESTION, "files": [("plan.md", first.encode())], "switches": ["auto"], **lists}
    )
    thread = await team.next_thread(number=before)
    # Little is watched. Reading all the messages would make the stand-in parse them in one stall.
    await team.until(lambda: any("confirmed by" in each.text for each in thread.files))
    yield
    await thread.fill("Check revision", {"file": [("plan.md", second.encode())]})
    await team.until(lambda: "new version is checked" in thread.messages[-1].text)


async def through_calls(
    call: Callable[..., Awaitable[dict]], channel: str, review: Review
) -> AsyncIterator[None]:
    first, second = ({"name": "plan.md", "content": text} for text in review.versions)
    asked = {"question": QUESTION, "channel": channel, "options": review.options, "criteria": review.criteria}
    table_id = (await call("start", files=[first], **asked))["id"]
    result = await call("get", id=table_id, wait=50, until_done=True)
    assert result["stage"] == "concluded", result["stage"]
    yield
    await call("revise", id=table_id, file=second)
    assert (await call("get", id=table_id, wait=50, until_done=True))["revisions"][0]["fixed"]


def through_http(program: Program, review: Review) -> AsyncIterator[None]:
    async def call(verb: str, id: str = "", **fields: object) -> dict:
        if verb == "get":
            response = await program.http.get(f"roundtables/{id}", params=fields)
        else:
            response = await program.http.post(
                f"roundtables/{id}/revisions" if id else "roundtables", json=fields
            )
        return response.raise_for_status().json()

    return through_calls(call, program.team.channel.id, review)


def through_mcp(program: Program, review: Review) -> AsyncIterator[None]:
    async def call(verb: str, **fields: object) -> dict:
        async with program.mcp() as client:
            return (await client.call_tool(f"roundtable_{verb}", fields)).structured_content

    return through_calls(call, program.team.channel.id, review)


async def through_terminal(shell: Shell, review: Review) -> AsyncIterator[None]:
    plan, (first, second) = shell.folder / "plan.md", review.versions
    plan.write_text(first)
    result = await shell.run("ask", "--json", "--file", plan.name, *review.flags, QUESTION)
    assert result.status == 0, result.err
    yield
    plan.write_text(second)
    result = await shell.run("ask", "--resume", json.loads(result.out)["id"], "--revision", plan.name)
    assert result.status == 0, result.err


async def timed(steps: AsyncIterator[None]) -> tuple[list[str], float]:
    """The times of the review and of the revision, and the longest stall in either."""
    clear_text_cache()  # Every interface gets the same texts.
    times, stalls = [], []
    for _ in range(2):
        started = time.monotonic()
        stalls.append(await longest_stall_s(anext(steps, None)))
        times.append(shown(time.monotonic() - started))
    return times, max(stalls)


async def main(folder: Path) -> None:
    rows, stalls = [], []
    async with warm_team() as team, Program(team) as program:
        shell = Shell(folder, team.providers)
        for size, review in (("small", SMALL), ("large", LARGE)):
            await team.stop()
            wide = team.model("GPT") | {"max_input_tokens": WINDOW_TOKENS}
            seats = [wide | {"label": name, "model": f"openai/{name}"} for name in review.models]
            await program.serve(limits=LIMITS, seats=seats)
            (folder / "roundtable.toml").write_text(_toml(seats))
            shell.environ["STAND_IN_KEY"] = team.providers.key
            team.providers.respond = review.respond
            interfaces = {
                "Slack": partial(through_slack, program),
                "HTTP": partial(through_http, program),
                "MCP": partial(through_mcp, program),
                "`ask`": partial(through_terminal, shell),
            }
            for name, run in interfaces.items():
                times, stall_s = await timed(run(review))
                rows.append((f"{name}, {size}", *times))
                if review is LARGE and name != "`ask`":
                    stalls.append(stall_ratio(f"a large review and its revision, {name}", stall_s))
    print(table(("Interface", "Review", "Revision"), rows), end="\n\n")
    report(*stalls)


def _toml(seats: list[dict]) -> str:
    lines = ([f"{key} = {json.dumps(value)}" for key, value in seat.items()] for seat in seats)
    return "\n".join(line for seat in lines for line in ("[[seats]]", *seat))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
