"""The work that the speed benchmarks share: answers of a real length after fixed delays, timed at Slack."""

import asyncio
import json
from dataclasses import dataclass

from bot.seats.catalog import providers
from tests.support.models import MODELS, VIEWS, confirmation, honest_synthesis, is_confirmation, is_host
from tests.support.providers import Reply, Request
from tests.support.replicas import ProcessTeam, Replica
from tests.support.team import QUESTION, WIRES, Thread

# What a team with these three keys gets, so that LiteLLM words and prices each call as it would theirs.
SEATS = {label: providers()[WIRES[label]].defaults[0] for label in ("Claude", "GPT", "Gemini")}
LIMITS = {"per_user_per_hour": 1000, "daily_usd": 1000}  # Checked as usual, and never reached.
POLL_S = 0.2  # Times are read off the messages afterwards, so watching can be lazy, and leave the CPU alone.
PATIENCE_S = 150


def reasons(count: int, *, first: int = 1) -> str:
    """A list that gives an answer a real length, at about 200 characters for each reason."""
    return "\n".join(
        f"- **Reason {number}.** The `ledger` table takes {number}00 writes a second at the month's end, and nobody "
        "has yet replayed that load against a second database, so any estimate of the cost is a guess until then."
        for number in range(first, first + count)
    )


async def start(team: ProcessTeam, *, listens: bool = True) -> Replica:
    replica = await start_cold(team, listens=listens)
    await replica.warm()
    return replica


async def start_cold(team: ProcessTeam, *, listens: bool = True) -> Replica:
    seats = [team.seat(label) | {"model": f"{WIRES[label]}/{name}"} for label, name in SEATS.items()]
    return await team.start(seats=seats, host={}, limits=LIMITS, listens=listens)


def delay_models(team: ProcessTeam, seconds: float, **slower: float) -> None:
    """Every model takes this long, but for those named, as in `gemini=5`. An answer has about 2,000 characters."""

    def respond(request: Request) -> Reply:
        if is_host(request):
            return Reply(json.dumps(honest_synthesis(request)), delay=seconds)
        if is_confirmation(request):
            return Reply(confirmation(request), delay=seconds)
        seat = next(label for label, name in SEATS.items() if name == request.model)
        # No two answers are alike, so that no cache can serve for another.
        answer = f"{VIEWS[MODELS[seat]]}\n\n{reasons(9, first=len(team.providers.requests))}"
        return Reply(answer, delay=slower.get(seat.lower(), seconds))

    team.providers.respond = respond


@dataclass
class Run:
    thread: Thread
    asked_at: float
    ack_s: float

    @property
    def first_answer_at(self) -> float:
        return min(self.thread.by(seat)[0].arrived_at for seat in SEATS)

    @property
    def synthesis_at(self) -> float:
        return self.thread.syntheses[0].arrived_at

    @property
    def synthesis_s(self) -> float:
        return self.synthesis_at - self.asked_at

    @property
    def recorded_at(self) -> float:
        return next(message.arrived_at for message in self.thread.messages if message.files)


async def run_together(
    team: ProcessTeam, count: int, *, channels: int, question: str = QUESTION, flags: str = "--auto"
) -> list[Run]:
    """`count` people each type an `--auto` command in the same instant. Returns once all have their final record."""
    people = [team.slack.add_user(f"Asker {number}") for number in range(count)]
    rooms = [
        team.slack.add_channel(f"room-{n}-{people[0].id.lower()}", members=people, bot=True)
        for n in range(channels)
    ]
    questions = [f"Case {number}. {question}" for number in range(count)]
    places = [rooms[number % channels] for number in range(count)]
    acks = await asyncio.gather(
        *(
            person.command(channel, f"{flags} {text}")
            for person, channel, text in zip(people, places, questions, strict=True)
        )
    )
    assert all(ack.ok for ack in acks), "a command was not acknowledged"
    runs = []
    async with asyncio.timeout(PATIENCE_S):
        for channel, text, ack in zip(places, questions, acks, strict=True):
            while not (thread := _finished(team, channel, text)):  # noqa: ASYNC110
                await asyncio.sleep(POLL_S)
            runs.append(Run(thread, ack.sent_at, ack.latency))
    for thread in (run.thread for run in runs):
        counts = [len(each) for each in (*map(thread.by, SEATS), thread.syntheses, thread.files)]
        assert counts == [1] * 5, f"something was lost or sent twice: {counts}"
    assert not team.slack.rejections and not any(replica.errors for replica in team.replicas)
    return runs


def _finished(team: ProcessTeam, channel, question: str) -> Thread | None:
    threads = (Thread(team, root) for root in channel.messages if question in root.text)
    return next((thread for thread in threads if _is_at_its_end(thread)), None)


def _is_at_its_end(thread: Thread) -> bool:
    """The controls come last. Until the old ones are deleted, an old record may stand beside the new one."""
    messages = thread.messages
    controls = [each for each in messages[1:] if each.buttons not in ([], ["Show quotations"])]
    is_tidy = len(thread.files) == 1 and controls == messages[-1:]
    return is_tidy and "Delete" in messages[-1].actions and not thread.confirming
