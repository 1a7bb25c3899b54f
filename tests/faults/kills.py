"""`kill -9` while four roundtables run: at a random call of one kind, or simply at a random time."""

import asyncio
import time
from dataclasses import dataclass

from tests.faults.promise import at_rest, kept, looks_finished
from tests.faults.slack_faults import UPLOAD_CALLS
from tests.support.models import is_confirmation, is_host, is_inquiry
from tests.support.providers import Reply
from tests.support.replicas import STARTING

COMMANDS = 3  # Beside them, a fourth roundtable has its Synthesize pressed.
MAX_THINKING_S = 0.5
MAX_CLOCK_S = 1.2
INQUIRY = "the Host is answering a question"
MODEL_CALLS = {"host": is_host, "confirmation": is_confirmation, "inquiry": is_inquiry}

# For each moment: the calls that can bring it about, and how many of each are sure to come.
MOMENTS = {
    "looking up the channel": {"conversations.info": COMMANDS},
    "a seat is running": {"seat": 3 * COMMANDS},
    "posting": {"chat.postMessage": 8 * COMMANDS},
    "the Host is writing": {"host": COMMANDS},
    "the seats are confirming": {"confirmation": 3 * COMMANDS},
    INQUIRY: {"inquiry": 1},
    "uploading": dict.fromkeys(UPLOAD_CALLS, COMMANDS + 1),
    "editing or deleting": {"chat.update": COMMANDS + 1, "chat.delete": 1},
    "any time": {"clock": 1},
}


@dataclass(frozen=True)
class Kill:
    finished_s: float  # From the kill until every roundtable is finished, which bounds the time to resume.
    roundtables: int
    unacknowledged: int
    restart_s: float  # How much of that time the new process took to start. A takeover needs none.


class Trigger:
    """Kills the victim as a chosen call arrives. Half of Slack's calls still take effect, and half do not."""

    def __init__(self, team, victim, moment, chance):
        self.fired = asyncio.Event()
        self.fired_at = None
        self._victim = victim
        self._call = chance.choice(list(MOMENTS[moment]))
        self._left = chance.randint(1, MOMENTS[moment][self._call])
        if self._call == "clock":
            asyncio.get_running_loop().call_later(MAX_CLOCK_S * chance.random() ** 3, self.see, "clock")
        elif self._call not in ("seat", *MODEL_CALLS):
            faults, when = team.slack.faults, lambda args: self.see(self._call)
            (faults.lose_response if chance.random() < 0.5 else faults.server_error)(self._call, when=when)

    def see(self, call):
        self._left -= call == self._call
        if self._left or self.fired.is_set():
            return False
        self._victim.kill()
        self.fired_at = time.monotonic()
        self.fired.set()
        return True


async def kill_once(team, moment, chance, *, takeover):
    """With `takeover`, a second replica is running and nothing is restarted until all is finished."""
    settings = {"limits": {"per_user_per_hour": 0}}
    await _staff(team, takeover, chance, settings)
    names = [f"plan-{len(team.slack.workspace.channels) + n}" for n in range(COMMANDS + 1)]
    steered, *channels = (team.slack.add_channel(name, members=[team.ann], bot=True) for name in names)
    thread = await team.ask(f"Is {steered.name} sound?", channel=steered)
    controls = await thread.offers("Synthesize")
    await at_rest(team)

    respond = team.providers.respond
    # The core is taken before the kill, so that other teams' starts do not count as time to resume.
    async with STARTING:
        trigger = Trigger(team, chance.choice(team.living), moment, chance)
        team.providers.respond = _thinking(respond, trigger, chance)
        if moment == INQUIRY:
            await _ask_the_host(team, controls)
        acks = asyncio.gather(
            team.ann.click(controls, "Synthesize"),
            *(team.ann.command(each, f"--auto Is {each.name} sound?") for each in channels),
        )
        await team.until(trigger.fired.is_set)
        if not takeover:
            await team.launch(**settings)
        restart_s = 0 if takeover else time.monotonic() - trigger.fired_at
    answered = dict(zip((steered, *channels), await acks, strict=True))
    promised = [channel for channel, ack in answered.items() if ack.ok]
    await team.until(lambda: all(looks_finished(team, channel) for channel in promised))
    await at_rest(team)
    # What was never acknowledged may have been stored all the same, and must then be finished too.
    begun = [each for each in channels if each.messages]
    if "asked for the synthesis" in thread.shown:
        begun.append(steered)
    for channel in {*promised, *begun}:
        await kept(team, channel)
    assert moment != INQUIRY or thread.shown.count("The Host answers") == 1, (
        "the question was not answered once"
    )

    team.providers.respond = respond
    # Slack tells a person of a missing acknowledgement, which is no fault of a killed process.
    team.slack.rejections[:] = [call for call in team.slack.rejections if call.method != "ack"]
    finished_at = max((_last_change(channel) for channel in begun), default=0)
    return Kill(max(finished_at - trigger.fired_at, 0), len(begun), len(answered) - len(promised), restart_s)


async def _ask_the_host(team, controls):
    """The question is stored before the Host is called, but the kill may leave its form open."""
    await team.ann.click(controls, "Ask the Host")
    await team.until(lambda: team.ann.modal)
    await team.ann.submit({"question": "Who raised the ledger?"})
    if team.ann.modal:
        await team.ann.close_modal()


async def _staff(team, takeover, chance, settings):
    """Have one `serve` running, and for a takeover one more replica of either kind."""
    if not any(replica.command == "serve" for replica in team.living):
        await team.start(**settings)
    if takeover and len(team.living) < 2:
        await team.start(listens=chance.random() < 0.5, **settings)
    await team.until(
        lambda: len(team.slack.link.sockets) == sum(replica.command == "serve" for replica in team.living)
    )


def _thinking(respond, trigger, chance):
    def think(request):
        trigger.see(next((kind for kind, is_kind in MODEL_CALLS.items() if is_kind(request)), "seat"))
        return Reply(respond(request), delay=chance.uniform(0.1, MAX_THINKING_S))

    return think


def _last_change(channel):
    return max(max(each.arrived_at, *each.edited_at, 0) for each in channel.by_ts.values())
