"""A whole roundtable with scripted models, taken through the real engine and a real channel.

The seats' and the Host's words are fixed, so no provider is called.
"""

import asyncio
import json
import re
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import suppress
from typing import Any

from slack_sdk.web.async_client import AsyncWebClient

from bot.config import Config, ModelConfig
from bot.core.formatting import count, listing
from bot.decisions import slack_listeners as decision_forms
from bot.decisions.rules import DECIDE, NewDecision, agenda
from bot.doctor.checks import CheckResult, Grade, failure, has_failure, note, ok
from bot.documents.model import Unreadable
from bot.engine.create import ChannelRoster, Request, new_table
from bot.engine.engine import Gone
from bot.positions.rules import ADD_POSITION, NewPosition
from bot.seats import Models
from bot.slack.client import threads
from bot.slack.client.api import CHANNEL_CLOSED, GONE, Installation, Json, Rejected, SlackApi, SlackError
from bot.slack.delivery.receipts import Receipt
from bot.slack.listeners.settings import settings_form
from bot.slack.listing import HomeLocation, listing_for
from bot.slack.views import home
from bot.slack.views.blocks import context
from bot.slack.views.forms import paste, response_round, start
from bot.slack.views.plainer import plain_blocks
from bot.slack.views.text import literal
from bot.slack.views.thread import RECORD
from bot.slack.workspace import Workspace
from bot.store.cache import Cache
from bot.synthesis.models import Synthesis
from bot.synthesis.slack_views import SHOW_QUOTATIONS, quotations_window
from bot.table import actions
from bot.table.action import Action, Args, PastedAnswer
from bot.table.model_call import Answer, Prompt
from bot.table.models import Channel, Person
from bot.table.roundtable import Roundtable
from bot.text.command import Flags

PATIENCE_S = 30
STEP_LIMIT_S = 60
POLL_S = 0.1

QUESTION = "A test by `roundtable doctor`: does every kind of message show here?"
_IN_FAVOUR = "Verdict: Yes, every kind shows."
_IN_DOUBT = "Verdict: Perhaps a table does not."
_LONE_POINT = "A link needs a look too."
_OBJECTION = "Only real Slack can tell."
_DISPUTED = "Each answer is short."  # The second seat disputes this, so that the amendment has a mark.
ANSWERS = {
    "One": f"{_IN_FAVOUR}\n\n{_LONE_POINT}\n\n## A heading\n\n- A list, with **bold** and `code`\n"
    "- [A link](https://example.com)\n\n> A quote",
    "Two": f"{_IN_DOUBT}\n\n{_OBJECTION}\n\n| Check | Result |\n|---|---|\n| A table | Shown |\n\n"
    "```python\nprint('code')\n```",
}
PASTE_SEAT, PASTED_ANSWER = "Three", "A pasted answer shows as well."
RECOMMENDATION = "Read the table that the doctor prints."

CONFIG = Config.model_validate(
    {
        "seats": [
            *({"label": label, "family": label, "model": f"scripted/{label}"} for label in ANSWERS),
            {"label": PASTE_SEAT, "family": PASTE_SEAT, "route": "paste"},
        ],
        "host": {"family": "Scripted", "model": "scripted/Host"},
        "table": {"prepare_synthesis": False},
    }
)

_INVALID = {"invalid_blocks", "invalid_view", "invalid_message"}
_FALLBACK_SAMPLE = "A [link](https://example.com), and\n\n```\ncode\n```"
_BEFORE_SENTENCE = r"\[([A-Z]\d+)\] "  # How a prompt numbers the sentences that may be cited.
_AMENDED = "that the Host misreported"  # The synthesis says so only once the seats have replied.


def outcome(error: SlackError) -> str:
    return f"Slack says {error.code}" if isinstance(error, Rejected) else "Slack gave no clear answer"


async def tried(subject: str, probe: Awaitable[tuple[Grade, str]], workaround: str = "") -> CheckResult:
    """`workaround` is what the bot does if Slack refuses. Without one, a refusal is a failure."""
    try:
        grade, detail = await probe
    except SlackError as error:
        grade, detail = "note" if workaround else "FAIL", outcome(error)
    if grade == "note" and workaround:
        detail += f"; {workaround}"
    return CheckResult(grade, subject, detail)


class RecordingApi(SlackApi):
    """Keeps the blocks that were sent, the refusals, and the messages and files that still stand."""

    def __init__(self, client: AsyncWebClient, cache: Cache, installation: Installation) -> None:
        super().__init__(client, cache, installation)
        self.blocks: list[list[Json]] = []
        self.refusals: list[tuple[str, str]] = []  # Each is a method and its error code.
        self.posted: list[str] = []  # The `ts` of each message that has not been deleted.
        self._files: list[str] = []

    async def call(self, method: str, **args: Any) -> Json:
        if method in ("chat.postMessage", "chat.update") and args.get("blocks"):
            self.blocks.append(args["blocks"])
        try:
            reply = await super().call(method, **args)
        except Rejected as rejected:
            self.refusals.append((method, rejected.code))
            raise
        match method:
            case "chat.postMessage":
                self.posted.append(reply["ts"])
            case "chat.delete" if args["ts"] in self.posted:
                self.posted.remove(args["ts"])
            case "files.getUploadURLExternal":
                self._files.append(reply["file_id"])
            case "files.delete" if args["file"] in self._files:
                self._files.remove(args["file"])
        return reply

    async def clean_up(self, channel: str) -> CheckResult:
        """Remove what still stands, the latest first, so that no reply is left under a deleted message."""
        files = [await self._remove("files.delete", file=file) for file in list(self._files)]
        messages = {ts: await self._remove("chat.delete", channel=channel, ts=ts) for ts in self.posted[::-1]}
        kept = [ts for ts, problem in messages.items() if problem]
        for ts in kept:
            with suppress(SlackError):
                await self.call_with_retry(
                    "chat.update", within_s=PATIENCE_S, channel=channel, ts=ts, blocks=[context("Removed.")]
                )
        if not (problems := sorted(set(filter(None, [*files, *messages.values()])))):
            return ok("Clean up", "nothing is left in the channel")
        left = f"{count(len(kept), 'message')} and {count(sum(map(bool, files)), 'file')}"
        return note("Clean up", f"{left} are left for an admin to delete: {listing(problems)}")

    async def _remove(self, method: str, **args: Any) -> str:
        """Returns what went wrong, if anything did."""
        try:
            await self.call_with_retry(method, within_s=PATIENCE_S, **args)
        except SlackError as error:
            return "" if isinstance(error, Rejected) and error.code in GONE else outcome(error)
        return ""


async def views_of(space: Workspace, decided: Roundtable) -> dict[str, Json]:
    """By their names, the dialogs and the Home tab of a roundtable that has a synthesis and a decision."""
    engine, asker = space.engine, decided.asker
    view = await engine.store.view(decided)
    table, (draft,) = view.table, view.table.visible_drafts
    channel_roster = ChannelRoster(engine.config, engine.roster, decided.channel)
    views = {
        "the form to ask": start(channel_roster),
        "the form for settings": settings_form(channel_roster, version=0),
        "the form for a round": response_round(table, asker.id),
        "the form for a paste": paste(table, table.turns[0], table.question),
        "the form for a decision": decision_forms.decision(table, agenda(view)),
        "the form for an outcome": decision_forms.outcome(view, 0),
        "the quotations": quotations_window(view, draft, lambda quotation: space.api.installation.url),
    }
    with suppress(SlackError):
        views["App Home"] = home.tab(await listing_for(space, asker, HomeLocation(), top=home.TOP), [], [])
    return views


async def validate_blocks(api: RecordingApi, views: dict[str, Json]) -> list[CheckResult]:
    """Has Slack check one block of each shape that was sent, the plainer forms of a message, and each view."""
    sent = [*api.blocks, *literal(_FALLBACK_SAMPLE), plain_blocks(_FALLBACK_SAMPLE)]
    by_type: dict[str, dict[frozenset[str], Json]] = {}
    for block in (block for blocks in sent for block in blocks):
        by_type.setdefault(block["type"], {}).setdefault(frozenset(_features(block)), block)
    results = [
        await _validate(api, f"{kind} blocks", blocks=[*by_type[kind].values()]) for kind in sorted(by_type)
    ]
    return results + [await _validate(api, name, view=view) for name, view in views.items()]


async def _validate(api: RecordingApi, name: str, **payload: object) -> CheckResult:
    subject = f"Validate {name}"
    encoded: Json = {kind: json.dumps(value) for kind, value in payload.items()}
    try:
        await api.call_with_retry("blocks.validate", within_s=PATIENCE_S, **encoded)
    except SlackError as error:
        if isinstance(error, Rejected) and error.code in _INVALID:
            return failure(subject, " at ".join([outcome(error), *error.pointers[:1]]))
        return note(subject, f"not checked: {outcome(error)}")
    return ok(subject, "valid")


def _features(node: Any) -> Iterator[str]:
    """The types and field names in a block. Two blocks with the same ones differ only in their words."""
    if isinstance(node, dict):
        yield from (node.get("type", ""), *node)
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from _features(item)


class ScriptedModels(Models):
    """Answers every call from the script. The Host's citations go through the same check as a real Host's."""

    def __init__(self) -> None:
        super().__init__({})
        # The seats wait for this, so that the synthesis is first posted without their replies and then amended.
        self.may_confirm = asyncio.Event()

    def estimate_usd(
        self, model: ModelConfig, prompt_bytes: int, *, search: bool = False, is_simple: bool = False
    ) -> float:
        return 0

    async def ask(
        self, model: ModelConfig, prompt: Prompt, *, timeout_s: float, search: bool = False
    ) -> Answer:
        if prompt.schema is None:
            text = ANSWERS[model.family]
        elif "statements" in prompt.schema["properties"]:
            await self.may_confirm.wait()
            text = json.dumps(_confirmation(prompt))
        else:
            text = json.dumps(_synthesis(prompt))
        return Answer(text=text, cost_usd=0)


def _synthesis(prompt: Prompt) -> dict[str, Any]:
    def claim(point: str, *sentences: str) -> dict[str, Any]:
        return {"point": point, "cites": _numbers(prompt, *sentences)}

    sides = [claim("They do.", _IN_FAVOUR, PASTED_ANSWER), claim("They may not.", _IN_DOUBT)]
    return {
        "agreements": [claim(_DISPUTED, _IN_FAVOUR, _IN_DOUBT, PASTED_ANSWER)],
        "divergences": [{"topic": "Whether all messages show", "sides": sides, "settle": "Run this test."}],
        "lone_points": [claim("Links matter.", _LONE_POINT)],
        "open_questions": ["Does this thread look right?"],
        "recommendation": RECOMMENDATION,
    }


def _confirmation(prompt: Prompt) -> dict[str, Any]:
    """The first seat confirms everything. The second disputes one statement, and adds an objection."""
    objection = "".join(_numbers(prompt, _OBJECTION))
    statements = re.findall(r"^(\d+)\. (.*)", prompt.user, re.MULTILINE)
    marks = [{"number": number, "fair": not (objection and _DISPUTED in text)} for number, text in statements]
    return {"statements": marks, "objections": [objection]}


def _numbers(prompt: Prompt, *sentences: str) -> list[str]:
    """The number of each of these sentences that the prompt holds."""
    patterns = (_BEFORE_SENTENCE + re.escape(sentence) for sentence in sentences)
    return [found[1] for pattern in patterns if (found := re.search(pattern, prompt.user))]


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

    async def run(self) -> list[CheckResult]:
        """Each step needs the one before it, so the first that fails leads straight to the deletion."""
        results = []
        try:
            async for step in self._steps():
                results += step
                if has_failure(step):
                    break
            await self._perform(actions.DELETE)
            results.append(await self._delivered("Roundtable: delete"))
        except Gone:  # The bot forgets a roundtable whose channel message Slack refuses in every form.
            results.append(failure("Roundtable", "its channel message could not be posted"))
        self._models.may_confirm.set()
        return results

    async def _steps(self) -> AsyncIterator[list[CheckResult]]:
        flags = Flags(seats=(*ANSWERS, PASTE_SEAT))
        request = Request(self._id, self._asker, QUESTION, flags, self._channel)
        await self._engine.open(new_table(self._engine.config, self._engine.roster, request))
        yield [await self._delivered("Roundtable: question and answers")]

        await self._perform(actions.PASTE, PastedAnswer(turn=len(ANSWERS), text=PASTED_ANSWER))
        await self._perform(ADD_POSITION, NewPosition(view="It works.", reason=""))
        yield [await self._delivered("Roundtable: a paste and a position")]

        await self._perform(actions.SYNTHESIZE)
        # The first record is waited for, so that the amendment has one to replace.
        yield [await self._delivered("Roundtable: synthesis and record", self._has_record)]
        yield [await tried("Show the synthesis", self._find_synthesis())]

        self._models.may_confirm.set()
        yield [
            await self._delivered("Roundtable: the seats' replies"),
            await tried("Amend the synthesis", self._find_amendment()),
            await tried("Share the record", self._read_record()),
        ]

        decision = NewDecision(what="The test is over.", owner=self._asker, known_decisions=0)
        await self._perform(DECIDE, decision)
        delivered = await self._delivered("Roundtable: decision")
        self.views = await views_of(self._space, await self._engine.get(self._id))
        yield [delivered]

    async def _perform(self, action: Action[*Args], *arguments: *Args) -> None:
        await self._engine.change(self._id, lambda table: action.take(table, table.asker, *arguments))

    async def _delivered(
        self, subject: str, is_done: Callable[[], Awaitable[bool]] | None = None
    ) -> CheckResult:
        """Wait until the thread matches the roundtable, or else until `is_done` says so."""
        started = time.monotonic()
        finished = await _wait_until(is_done or self._is_at_rest)
        refusals = self._api.refusals[self._reported :]
        self._reported += len(refusals)
        refused = listing(sorted({f"{method} with {code}" for method, code in refusals}))
        if not finished or any(code in CHANNEL_CLOSED for _method, code in refusals):
            why = f"Slack refused {refused}" if refusals else f"not done after {STEP_LIMIT_S} s"
            return failure(subject, why)
        if refusals:
            return note(subject, f"done, although Slack refused {refused}")
        return ok(subject, f"done in {time.monotonic() - started:.1f} s")

    async def _is_at_rest(self) -> bool:
        store = self._engine.store
        return await store.redis.zscore(store.keys.due, self._id) is None

    async def _has_record(self) -> bool:
        return (await self._record()).done

    async def _record(self) -> Receipt:
        table = await self._engine.get(self._id)
        return await self._space.receipt(self._id, f"{RECORD}:{table.record_edition}")

    async def _shown_synthesis(self) -> Json:
        """The synthesis as Slack now has it. It is empty if its words are not in the thread."""
        root_ts = await self._space.root_ts(self._id)
        thread = await threads.messages_in(self._api, self._channel.id, root_ts, within_s=PATIENCE_S)
        with_button = (each for each in thread if f"'{SHOW_QUOTATIONS}'" in str(each.get("blocks")))
        return next((each for each in with_button if RECOMMENDATION in str(each["blocks"])), {})

    async def _find_synthesis(self) -> tuple[Grade, str]:
        self._synthesis_ts = (await self._shown_synthesis()).get("ts", "")
        if not self._synthesis_ts:
            return "FAIL", "its words are not in the thread"
        view = await self._engine.store.view(await self._engine.get(self._id))
        (synthesis,) = view.texts_of(Synthesis).values()
        return "ok", f"it shows, with {count(synthesis.checked, 'checked quotation')}"

    async def _find_amendment(self) -> tuple[Grade, str]:
        shown = await self._shown_synthesis()
        if _AMENDED not in str(shown.get("blocks")):
            return "FAIL", "the thread does not show the seats' replies"
        if shown["ts"] != self._synthesis_ts:
            return "note", "Slack would not edit it; it is posted anew"
        return "ok", "edited in place, with a dispute and an objection"

    async def _read_record(self) -> tuple[Grade, str]:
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


async def _wait_until(is_done: Callable[[], Awaitable[bool]]) -> bool:
    """False means that it took too long."""
    deadline = time.monotonic() + STEP_LIMIT_S
    while time.monotonic() < deadline:
        await asyncio.sleep(POLL_S)
        if await is_done():
            return True
    return False
