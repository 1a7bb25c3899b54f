"""A whole roundtable with scripted models, taken through the real engine and the real delivery."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable

from bot.core.domain import actions
from bot.core.domain.actions.action import A, Action, as_asker
from bot.core.domain.arguments import NewDecision, NewPosition, NoArguments, PastedAnswer
from bot.core.domain.models import Channel, Person
from bot.core.formatting import count, listing
from bot.core.text.command import Options
from bot.doctor.channel.models import (
    ANSWERS,
    PASTE_SEAT,
    PASTED_ANSWER,
    RECOMMENDATION,
    ScriptedModels,
)
from bot.doctor.channel.recorder import PATIENCE_S, RecordingApi, outcome
from bot.doctor.channel.validation import views_of
from bot.doctor.finding import Finding, Verdict
from bot.engine.create import Request, new_table
from bot.engine.engine import Gone
from bot.slack.client import error_codes, threads
from bot.slack.client.api import Json, SlackError
from bot.slack.delivery.receipts import Receipt
from bot.slack.views.messages.synthesis import SHOW_QUOTATIONS
from bot.slack.views.messages.thread import RECORD
from bot.slack.workspace import Workspace
from bot.sources import Unreadable

STEP_LIMIT_S = 60
POLL_S = 0.1
QUESTION = "A test by `roundtable doctor`: does every kind of message show here?"
_AMENDED = "that the Host misreported"  # The synthesis says so only once the seats have replied.


class ScriptedRoundtable:
    """Takes the asker's actions, and reports how Slack took the messages that follow from them."""

    def __init__(self, space: Workspace, api: RecordingApi, models: ScriptedModels, channel: Channel) -> None:
        self._space = space
        self._engine = space.engine
        self._api = api
        self._models = models
        self._channel = channel
        self._asker = Person(id=api.installation.bot_user_id, name="The doctor")
        self._id = secrets.token_hex(6)
        self._reported = len(api.refusals)
        self._synthesis_ts = ""
        self.views: dict[str, Json] = {}  # By their names, the forms and the Home tab that it would have.

    async def run(self) -> list[Finding]:
        """Each step needs the one before it, so the first that fails leads straight to the deletion."""
        findings = []
        try:
            for step in (self._ask, self._answer, self._synthesize, self._amend, self._decide):
                findings += await step()
                if any(finding.verdict == "FAIL" for finding in findings):
                    break
            findings.append(await self._delete())
        except Gone:  # The bot forgets a roundtable whose channel message Slack refuses in every form.
            findings.append(Finding("FAIL", "Roundtable", "its channel message could not be posted"))
        self._models.may_confirm.set()
        return findings

    async def _ask(self) -> list[Finding]:
        options = Options(seats=(*ANSWERS, PASTE_SEAT))
        request = Request(self._id, self._asker, QUESTION, options, self._channel)
        await self._engine.open(new_table(self._engine.config, self._engine.roster, request))
        return [await self._delivered("Roundtable: question and answers")]

    async def _answer(self) -> list[Finding]:
        await self._perform(actions.PASTE, PastedAnswer(turn=len(ANSWERS), text=PASTED_ANSWER))
        await self._perform(actions.ADD_POSITION, NewPosition(view="It works.", reason=""))
        return [await self._delivered("Roundtable: a paste and a position")]

    async def _synthesize(self) -> list[Finding]:
        """The first record is waited for, so that the amendment has one to replace."""

        async def has_record() -> bool:
            return (await self._record()).done

        await self._perform(actions.SYNTHESIZE, NoArguments())
        delivered = await self._delivered("Roundtable: synthesis and record", has_record)
        if delivered.verdict == "FAIL":
            return [delivered]
        return [delivered, await _explained("Show the synthesis", self._find_synthesis())]

    async def _amend(self) -> list[Finding]:
        self._models.may_confirm.set()
        return [
            await self._delivered("Roundtable: the seats' replies"),
            await _explained("Amend the synthesis", self._find_amendment()),
            await _explained("Share the record", self._read_record()),
        ]

    async def _decide(self) -> list[Finding]:
        decision = NewDecision(what="The test is over.", owner=self._asker, known_decisions=0)
        await self._perform(actions.DECIDE, decision)
        delivered = await self._delivered("Roundtable: decision")
        self.views = await views_of(self._space, await self._engine.get(self._id))
        return [delivered]

    async def _delete(self) -> Finding:
        await self._perform(actions.DELETE, NoArguments())
        return await self._delivered("Roundtable: delete")

    async def _perform(self, action: Action[A], arguments: A) -> None:
        await self._engine.change(self._id, lambda table: as_asker(action, table, arguments)(table))

    async def _delivered(self, subject: str, is_done: Callable[[], Awaitable[bool]] | None = None) -> Finding:
        """Wait until the thread matches the roundtable, or else until `is_done` says so."""
        started = time.monotonic()
        finished = await _wait_until(is_done or self._is_at_rest)
        refusals = self._api.refusals[self._reported :]
        self._reported += len(refusals)
        refused = listing(sorted({f"{method} with {code}" for method, code in refusals}))
        if not finished or any(code in error_codes.CHANNEL_CLOSED for _method, code in refusals):
            why = f"Slack refused {refused}" if refusals else f"not done after {STEP_LIMIT_S} s"
            return Finding("FAIL", subject, why)
        if refusals:
            return Finding("note", subject, f"done, although Slack refused {refused}")
        return Finding("ok", subject, f"done in {time.monotonic() - started:.1f} s")

    async def _is_at_rest(self) -> bool:
        store = self._engine.store
        return await store.redis.zscore(store.keys.due, self._id) is None

    async def _record(self) -> Receipt:
        table = await self._engine.get(self._id)
        return await self._space.receipt(self._id, f"{RECORD}:{table.record_edition}")

    async def _shown_synthesis(self) -> Json:
        """The synthesis as Slack now has it. It is empty if its words are not in the thread."""
        root_ts = await self._space.root_ts(self._id)
        thread = await threads.messages_in(self._api, self._channel.id, root_ts, within_s=PATIENCE_S)
        with_button = (each for each in thread if f"'{SHOW_QUOTATIONS}'" in str(each.get("blocks")))
        return next((each for each in with_button if RECOMMENDATION in str(each["blocks"])), {})

    async def _find_synthesis(self) -> tuple[Verdict, str]:
        self._synthesis_ts = (await self._shown_synthesis()).get("ts", "")
        if not self._synthesis_ts:
            return "FAIL", "its words are not in the thread"
        view = await self._engine.store.view(await self._engine.get(self._id))
        (synthesis,) = view.syntheses_by_draft.values()
        return "ok", f"it shows, with {count(synthesis.checked, 'checked quotation')}"

    async def _find_amendment(self) -> tuple[Verdict, str]:
        shown = await self._shown_synthesis()
        if _AMENDED not in str(shown.get("blocks")):
            return "FAIL", "the thread does not show the seats' replies"
        if shown["ts"] != self._synthesis_ts:
            return "note", "Slack would not edit it; it is posted anew"
        return "ok", "edited in place, with a dispute and an objection"

    async def _read_record(self) -> tuple[Verdict, str]:
        """The file is downloaded as a person's upload would be, which tries that way to Slack too."""
        receipt = await self._record()
        if not receipt.done:
            return "FAIL", "the file never showed in the thread"
        if not receipt.file:
            return "note", "Slack would not take the file; the record is posted as text"
        try:
            text = (await self._space.read_upload("record.md", receipt.file)).text
        except Unreadable:
            return "note", "the file shows, but cannot be downloaded, so uploads would not be read as sources"
        if _AMENDED not in text:
            return "FAIL", "the file shows, but reads back without the seats' replies"
        return "ok", "the renewed file shows in the thread, and reads back"


async def _explained(subject: str, check: Awaitable[tuple[Verdict, str]]) -> Finding:
    try:
        verdict, detail = await check
    except SlackError as error:
        verdict, detail = "FAIL", outcome(error)
    return Finding(verdict, subject, detail)


async def _wait_until(is_done: Callable[[], Awaitable[bool]]) -> bool:
    """False means that it took too long."""
    deadline = time.monotonic() + STEP_LIMIT_S
    while time.monotonic() < deadline:
        await asyncio.sleep(POLL_S)
        if await is_done():
            return True
    return False
