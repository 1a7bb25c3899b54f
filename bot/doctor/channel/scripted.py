"""A roundtable of two paste seats, taken through the real engine and the real delivery."""

import asyncio
import secrets
import time
from contextlib import suppress

from bot.config import Config
from bot.core.domain import actions
from bot.core.domain.actions.action import A, Action, as_asker
from bot.core.domain.arguments import NewPosition, NoArguments, PastedAnswer
from bot.core.domain.models import Channel, Person
from bot.core.domain.public_view import PublicRoundtable
from bot.core.formatting import listing
from bot.core.text.command import Options
from bot.doctor.channel.recorder import RecordingApi
from bot.doctor.finding import Finding
from bot.engine.create import ChannelRoster, Request, new_table
from bot.engine.engine import Engine
from bot.slack.client import error_codes
from bot.slack.client.api import Json, SlackError
from bot.slack.delivery.receipts import Receipt
from bot.slack.views.forms import deciding, starting, steering
from bot.slack.views.forms.rounds import response_round
from bot.slack.views.home import tab
from bot.slack.views.home.sections import HomeLocation, listing_for
from bot.slack.views.messages.thread import RECORD
from bot.slack.workspace import Workspace

STEP_LIMIT_S = 60
POLL_S = 0.1
QUESTION = "A test by `roundtable doctor`: does every kind of message show here?"
ANSWERS = {
    "One": "Yes.\n\n## A heading\n\n- A list, with **bold** and `code`\n- [A link](https://example.com)\n\n> A quote",
    "Two": "Perhaps.\n\n| Check | Result |\n|---|---|\n| A table | Shown |\n\n```python\nprint('code')\n```",
}
SCRIPTED_CONFIG = Config.model_validate(
    {
        "seats": [{"label": label, "family": label, "route": "paste"} for label in ANSWERS],
        "table": {"prepare_synthesis": False},
    }
)


async def run_roundtable(
    space: Workspace, api: RecordingApi, channel: Channel
) -> tuple[list[Finding], dict[str, Json]]:
    """Returns the findings, and by their names the forms and the Home tab that this roundtable would have."""
    engine = space.engine
    asker = Person(id=api.installation.bot_user_id, name="The doctor")
    request = Request(secrets.token_hex(6), asker, QUESTION, Options(seats=tuple(ANSWERS)), channel)
    script = _Script(engine, api, request.id)

    await engine.open(new_table(engine.config, engine.roster, request))
    findings = [await script.delivered("Roundtable: the question")]
    if findings[0].verdict == "FAIL":
        return findings, {}
    for turn, answer in enumerate(ANSWERS.values()):
        await script.perform(actions.PASTE, PastedAnswer(turn=turn, text=answer))
    await script.perform(actions.ADD_POSITION, NewPosition(view="It works.", reason=""))
    findings.append(await script.delivered("Roundtable: answers and controls"))
    views = await _views(space, request)

    await script.perform(actions.STOP, NoArguments())
    findings += [await script.delivered("Roundtable: stop, with the record"), await script.record_shared()]
    await script.perform(actions.DELETE, NoArguments())
    return [*findings, await script.delivered("Roundtable: delete")], views


class _Script:
    """Takes the asker's actions, and reports how Slack took the messages that follow from them."""

    def __init__(self, engine: Engine, api: RecordingApi, table_id: str) -> None:
        self._engine = engine
        self._api = api
        self._id = table_id
        self._reported = len(api.refusals)

    async def perform(self, action: Action[A], arguments: A) -> None:
        await self._engine.change(self._id, lambda table: as_asker(action, table, arguments)(table))

    async def delivered(self, subject: str) -> Finding:
        """Wait until the thread matches the roundtable."""
        started = time.monotonic()
        finished = await self._wait_until_delivered()
        refusals = self._api.refusals[self._reported :]
        self._reported += len(refusals)
        refused = listing(sorted({f"{method} with {code}" for method, code in refusals}))
        if not finished or any(code in error_codes.CHANNEL_CLOSED for _method, code in refusals):
            why = f"Slack refused {refused}" if refusals else f"not done after {STEP_LIMIT_S} s"
            return Finding("FAIL", subject, why)
        if refusals:
            return Finding("note", subject, f"done, although Slack refused {refused}")
        return Finding("ok", subject, f"done in {time.monotonic() - started:.1f} s")

    async def record_shared(self) -> Finding:
        subject = "Share the record"
        table = await self._engine.get(self._id)
        stored = await self._engine.store.receipt(self._id, f"{RECORD}:{table.record_edition}")
        receipt = Receipt.decode(stored) if stored else Receipt()
        if not receipt.done:
            return Finding("FAIL", subject, "the file never showed in the thread")
        if not receipt.file:
            return Finding("note", subject, "Slack would not take the file; the record is posted as text")
        return Finding("ok", subject, "the file shows in the thread")

    async def _wait_until_delivered(self) -> bool:
        """Wait until the roundtable is no longer due. False means that it took too long."""
        store = self._engine.store
        deadline = time.monotonic() + STEP_LIMIT_S
        while time.monotonic() < deadline:
            await asyncio.sleep(POLL_S)
            if await store.redis.zscore(store.keys.due, self._id) is None:
                return True
        return False


async def _views(space: Workspace, request: Request) -> dict[str, Json]:
    engine, asker = space.engine, request.asker
    table = PublicRoundtable.of(await engine.get(request.id))
    views = {
        "the form to ask": starting.start(ChannelRoster(engine.config, engine.roster, request.channel)),
        "the form for a round": response_round(table, asker.id),
        "the form for a paste": steering.paste(table, table.turns[0], QUESTION),
        "the form for a decision": deciding.decision(table, asker.id),
    }
    with suppress(SlackError):
        views["App Home"] = tab.tab(await listing_for(space, asker, HomeLocation(), top=tab.TOP), [], [])
    return views
