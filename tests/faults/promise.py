"""What must hold after every fault, checked from outside: in Slack, at the providers, and in Redis."""

import re
from collections import Counter
from contextlib import asynccontextmanager

from redis.asyncio import Redis

from bot.store.keys import Keys
from bot.store.roundtables import RoundtableStore
from tests.support.models import MODELS, VIEWS, behave, is_confirmation, is_host, is_inquiry, parts
from tests.support.team import Thread, eventually

SEATS = ("Claude", "GPT", "Gemini")
CALLS = 7  # Each seat answers and confirms, and the Host writes one synthesis.
CONCLUDED = "More in the thread"
POINTS = 24
LONG_ANSWER = "\n\n".join(
    [VIEWS["claude-seat"], *(f"Point {n}: {'the ledger must balance ' * 40}" for n in range(POINTS))]
)


def prepare(team):
    """Claude's answers take three messages."""

    def respond(request):
        is_turn = not (is_host(request) or is_confirmation(request) or is_inquiry(request))
        return LONG_ANSWER if is_turn and request.model == "claude-seat" else behave(request)

    team.providers.respond = respond


def live_thread(team, channel):
    """The thread under the channel's latest root, which moves if someone deletes that."""
    return Thread(team, [each for each in channel.messages if key_of(each) == "root"][-1])


def key_of(message):
    return (message.metadata or {}).get("event_payload", {}).get("key", "")


def looks_finished(team, channel):
    """Raises `IndexError` for "not yet", as a predicate for `until` may."""
    thread = live_thread(team, channel)
    return (
        "Delete" in thread.messages[-1].actions and CONCLUDED in thread.root.shown and not thread.confirming
    )


@asynccontextmanager
async def store_of(team):
    async with Redis.from_url(team.redis_url) as redis:
        yield RoundtableStore(redis, Keys(team.slack.team_id))


async def at_rest(team):
    """Wait until neither the bot nor Slack has anything planned, so that a late twin or repeat would have shown.

    Unlike `Team.idle`, this looks only from outside, and so serves real processes too.
    """
    async with store_of(team) as store:

        async def nothing_planned():
            return not (
                team.slack.workspace.planned or await store.redis.exists(store.keys.intake, store.keys.due)
            )

        with team.clock.skipping_waits():
            await eventually(nothing_planned)


async def kept(team, channel=None, *, seats=SEATS, rounds=1, files=1):
    """Wait for the channel's one roundtable to end, and check it. `seats` are those whose answers should show."""
    channel = channel or team.channel
    await team.until(lambda: any("Delete" in each.actions for each in live_thread(team, channel).messages))
    await at_rest(team)
    thread = live_thread(team, channel)
    assert channel.roots() == [thread.root], f"strays in the channel: {channel.roots()}"
    assert CONCLUDED in thread.root.shown, f"a stale root: {thread.root}"
    _check_answers(thread, seats, rounds)
    assert len(thread.syntheses) == 1, f"{len(thread.syntheses)} syntheses"
    assert "are confirming" not in thread.syntheses[0].shown, "the synthesis was not amended"
    asked, answered = (thread.shown.count(words) for words in ("asks the Host", "The Host answers"))
    assert asked == answered <= 1, f"the Host was asked {asked} times, and answered {answered} times"
    assert len(thread.files) == files, f"{len(thread.files)} files"
    assert "This file was deleted" not in thread.shown, "the stub of an old record"
    for file in thread.files:
        assert file.text.count("It came up in the first round") == asked, "the record lacks the Host's answer"
        assert "confirmed by" in file.text, "the record was not renewed"
        assert "## Host Synthesis" in file.text and all(VIEWS[MODELS[seat]] in file.text for seat in seats)
    controls = [each for each in thread.messages if each.buttons not in ([], ["Show quotations"])]
    assert controls == thread.messages[-1:], f"the live controls are {controls}"
    sent = Counter(str(each.metadata) for each in thread.messages if each.metadata)
    assert max(sent.values()) == 1, f"sent twice: {sent.most_common(1)}"
    await _check_nothing_ran_again(team, thread)
    return thread


def _check_answers(thread, seats, rounds):
    for seat in SEATS:
        view = VIEWS[MODELS[seat]].replace("Verdict: ", "")  # A later round moves the label.
        times = sum(view in each.shown.replace("Verdict: ", "") for each in thread.by(seat))
        assert times == rounds * (seat in seats), f"@{seat} answered {times} times"
    if "Claude" not in seats:
        return
    points = [int(n) for each in thread.by("Claude") for n in re.findall(r"Point (\d+):", each.shown)]
    assert points == [*range(POINTS)] * rounds, f"the long answer reads {points}"
    for before, piece in zip(thread.messages, thread.messages[1:], strict=False):
        if piece.sender == "Claude" and "continued" in piece.shown:
            assert before.sender == "Claude", f"{before} splits the long answer"


async def _check_nothing_ran_again(team, thread):
    async with store_of(team) as store:
        table = (await store.load(thread.root.metadata["event_payload"]["id"])).table
    requests = [each for each in team.providers.requests if table.question in each.user]
    for event in table.events:
        if event.kind == "answer":
            turn = table.turns[event.turn]
            calls = [each for each in requests if _turn_of(each) == (MODELS[turn.label], turn.round)]
        elif event.kind == "synthesis":
            calls = [each for each in requests if is_host(each)]
        elif event.kind == "inquiry answer":
            calls = [each for each in requests if is_inquiry(each)]
        else:
            continue
        assert calls, f"no call made {event!r}"
        last = max(each.at for each in calls)
        assert last < event.at, f"{event!r} ran again after it was stored"


def _turn_of(request):
    """No scenario goes beyond a second round."""
    if is_host(request) or is_confirmation(request) or is_inquiry(request):
        return None
    return (request.model, 1 + ("How to reply" in parts(request.user)))
