"""One `--auto` roundtable whose models write 50 tokens a second.

The question, its options, the objections and the Host's synthesis are the sandbox's sample. The seats give its
answers too, lengthened to what real models write. Reading a prompt takes no time here, and no model reasons before
it writes.
"""

import asyncio
import json
import time
from collections import Counter

from benchmarks import costs
from benchmarks.table import table
from benchmarks.targets import Ratio, report, shown
from benchmarks.workload import SEATS, reasons, run_together, start
from bot.sandbox.sample import parts_of, review, script, speak, synthesize
from tests.support.models import confirmation, is_confirmation, is_host
from tests.support.providers import Reply, Request
from tests.support.replicas import ProcessTeam, deployment

TOKENS_A_SECOND = 50
# Each seat's scripted voice, and how many reasons it adds: for about 500, 650 and 800 words in all.
VOICES = {"Claude": ("Owl", 11), "GPT": ("Fox", 15), "Gemini": ("Turtle", 19)}
CALLS = ("answers", "synthesis", "confirmations")
FLAGS = '--auto --options "Postgres, Outbox, Sweep"'
# Besides Web API calls, Slack gets each file's bytes. A person and a channel are looked up once, and then cached.
NOT_COUNTED = ("upload", "users.info", "conversations.info")


class Writers:
    """Replies to each call after the time that its tokens take, and counts the tokens by kind of call."""

    def __init__(self) -> None:
        self.sent, self.received = Counter[str](), Counter[str]()
        self.until_synthesis_s = Counter[str]()  # The longest call of each kind that the synthesis waits for.

    def respond(self, request: Request) -> Reply:
        if is_host(request):
            kind, text = "synthesis", json.dumps(synthesize(parts_of(request.user)))
        elif is_confirmation(request):
            kind, text = "confirmations", confirmation(request)
        else:
            kind, text = "answers", _answer(request)
        tokens = Reply(text).tokens
        self.sent[kind] += request.tokens
        self.received[kind] += tokens
        writing_s = tokens / TOKENS_A_SECOND
        if kind != "confirmations":
            self.until_synthesis_s[kind] = max(self.until_synthesis_s[kind], writing_s)
        left_s = request.started + writing_s - time.monotonic()
        if left_s < 0:
            print(f"The stand-in wrote the {kind} {-left_s:.1f} s late, so a time below is too long.\n")
        return Reply(text, delay=max(left_s, 0))


def _answer(request: Request) -> str:
    voice, count = next(VOICES[label] for label, name in SEATS.items() if name == request.model)
    objections = "\n".join(f"- {each.text}" for each in review().voices[voice].objections)
    return "\n\n".join([speak(voice, parts_of(request.user)), reasons(count), "**Objections**", objections])


async def figures(team: ProcessTeam, writers: Writers) -> dict[str, str]:
    team.providers.respond = writers.respond
    (run,) = await run_together(team, 1, channels=1, question=script().question, flags=FLAGS)
    assert len(team.host_requests) == 1, "the sample's synthesis needed a repair"
    verdict_at = _first_verdict_at(team, run.thread.root.ts)
    return {
        "First answer in the thread": shown(run.first_answer_at - run.asked_at),
        "First verdict in the channel": shown(verdict_at - run.asked_at) if verdict_at else "Not shown",
        "The synthesis shows": shown(run.synthesis_s),
        "Times the models' own writing": f"{run.synthesis_s / writers.until_synthesis_s.total():.3f}",
        "The final record shows": shown(run.recorded_at - run.asked_at),
        **{
            f"Tokens sent and received: {kind}": f"{writers.sent[kind]:,} and {writers.received[kind]:,}"
            for kind in CALLS
        },
        "Tokens sent and received in all": f"{writers.sent.total():,} and {writers.received.total():,}",
    }


def _first_verdict_at(team: ProcessTeam, root_ts: str) -> float | None:
    """When an edit first put a seat's opening words into the channel message."""
    openings = [
        script().voices[voice].answer.strip().removeprefix("**Verdict:** ")[:30]
        for voice, _ in VOICES.values()
    ]
    edits = (each for each in team.slack.calls if each.method == "chat.update" and each.args["ts"] == root_ts)
    return next((edit.time for edit in edits if any(words in str(edit.args) for words in openings)), None)


async def main() -> None:
    async with deployment() as team:
        await start(team)
        writers, calls_before = Writers(), len(team.slack.calls)
        rows = await figures(team, writers)
        methods = Counter(each.method for each in team.slack.calls[calls_before:])
    rows["Requests to Slack"] = ", ".join(f"{count} {method}" for method, count in methods.most_common())
    print(table((f"Models at {TOKENS_A_SECOND} tokens a second", "Result"), rows.items()), end="\n\n")
    slack_calls = sum(count for method, count in methods.items() if method not in NOT_COUNTED)
    report(
        Ratio(
            "Tokens sent to confirm a synthesis", writers.sent["confirmations"], "Its target", 3500, 1, "{:,}"
        ),
        Ratio(
            "A typical roundtable at list prices", sum(costs.parts_usd(0)), "Its target", 0.22, 1, "${:.3f}"
        ),
        Ratio("Slack calls for an `--auto` roundtable", slack_calls, "Its target", 18, 1, "{}"),
        Ratio("Uploads of its record", methods["upload"], "Its target", 1, 1, "{}"),
    )


if __name__ == "__main__":
    asyncio.run(main())
