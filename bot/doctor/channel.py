"""Trying in a real channel what only Slack itself can show.

The report is meant for a bug report, so it holds Slack's error codes, and no names, ids, tokens or messages.
"""

import asyncio
import platform
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from bot.core.errors import Refusal, SetupError
from bot.doctor import scripted
from bot.doctor.checks import CheckResult, Grade, failure, has_failure, ok
from bot.engine.runtime import open_engine
from bot.engine.worker import working
from bot.settings import Settings, load_settings
from bot.slack.client.api import Json, NotYet, SlackError
from bot.slack.client.connection import signed_in
from bot.slack.client.directory import Directory
from bot.slack.views.blocks import context
from bot.slack.workspace import Workspace

_STORE_ID = "doctor"  # The id under which the scripted roundtable's keys stand in memory.

CUSTOM_NAME = "Doctor"
_ANNOUNCEMENT = "`roundtable doctor` is testing this channel. It removes its messages within a minute or two."
_METADATA = {"event_type": "roundtable_doctor", "event_payload": {"key": "probe", "piece": 0}}
_GRID = "| Seat | Verdict |\n|---|---|\n| One | Yes |"
_LONG_TEXT = "This sentence makes the message long. " * 250


async def examine_channel(channel_id: str) -> bool:
    """Print the report. True if nothing failed."""
    results = await _results(load_settings(), channel_id.strip())
    print(
        f"Roundtable {version('roundtable')}, slack_sdk {version('slack_sdk')}, "
        f"Python {platform.python_version()}\n"
    )
    print(_as_markdown(results))
    return not has_failure(results)


async def _results(settings: Settings, channel_id: str) -> list[CheckResult]:
    """The engine lives in memory, with no key and scripted models, so nothing is stored and no provider is called."""
    async with (
        signed_in(settings) as (client, installation),
        open_engine(scripted.CONFIG, {}, "memory://", _STORE_ID) as engine,
    ):
        engine.models = models = scripted.ScriptedModels()
        api = scripted.RecordingApi(client, engine.cache, installation)
        engine.surface = space = Workspace(engine, api, Directory(api))
        try:
            channel = await space.directory.enter(channel_id)
        except Refusal as refusal:
            hint = "--channel takes an id such as C0123456789, which is at the foot of a channel's details."
            raise SetupError(f"{refusal} {hint}") from None
        except SlackError as error:
            return [failure("Find the channel", scripted.outcome(error))]
        kind = ["private" if channel.private else "public", *(["shared"] if channel.shared else [])]
        install = "org-wide" if installation.org_wide else "in one workspace"
        results = [ok("Find the channel", f"{', '.join(kind)}; the app is installed {install}")]
        try:
            results += await _probe_messages(api, channel.id)
            api.blocks.clear()  # Some probes are meant to be refused, and the bot sends nothing like them.
            if api.posted:
                roundtable = scripted.ScriptedRoundtable(space, api, models, channel)
                async with working(engine, grace_s=0):
                    results += await roundtable.run()
                results += await scripted.validate_blocks(api, roundtable.views)
        finally:
            results.append(await api.clean_up(channel.id))
        return results


def _as_markdown(results: list[CheckResult]) -> str:
    """Markdown that also reads well in a terminal."""
    rows = [("Result", "Check", "Detail"), *((each.grade, each.subject, each.detail) for each in results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


async def _probe_messages(api: scripted.RecordingApi, channel: str) -> list[CheckResult]:
    """Single calls whose result Slack's documents leave open. A "note" is a result that the bot works around."""
    thread = _Thread(api, channel)
    try:
        thread.root_ts = (await thread.post(context(_ANNOUNCEMENT)))["ts"]
    except SlackError as error:
        return [failure("Post in the channel", scripted.outcome(error))]
    probed = [
        await scripted.tried(subject, probe(thread), workaround) for subject, probe, workaround in _PROBES
    ]
    return [ok("Post in the channel", "posted"), *probed]


@dataclass
class _Thread:
    """The thread that holds the probes' messages."""

    api: scripted.RecordingApi
    channel: str
    root_ts: str | None = None

    async def post(self, *blocks: Json, **more: Any) -> Json:
        """Only a rate limit is waited out, since trying again after anything else could post twice."""
        args = {"channel": self.channel, "thread_ts": self.root_ts, "blocks": list(blocks), **more}
        try:
            return await self.api.call("chat.postMessage", **args)
        except NotYet as limited:
            await asyncio.sleep(min(limited.retry_s, scripted.PATIENCE_S))
            return await self.api.call("chat.postMessage", **args)

    async def post_as_seat(self) -> str:
        reply = await self.post(context("A test."), username=CUSTOM_NAME, icon_emoji=":scales:")
        return str(reply["ts"])

    async def call(self, method: str, **args: Any) -> Json:
        return await self.api.call_with_retry(
            method, within_s=scripted.PATIENCE_S, channel=self.channel, **args
        )

    async def read(self) -> dict[str, Json]:
        """The thread's messages by their `ts`, as Slack now has them."""
        messages = await self.api.pages(
            "conversations.replies",
            "messages",
            within_s=scripted.PATIENCE_S,
            channel=self.channel,
            ts=self.root_ts,
            include_all_metadata="true",
        )
        return {message["ts"]: message for message in messages}


async def _metadata(thread: _Thread) -> tuple[Grade, str]:
    ts = (await thread.post(context("A test."), metadata=_METADATA))["ts"]
    if (await thread.read()).get(ts, {}).get("metadata") == _METADATA:
        return "ok", "it came back unchanged"
    return "FAIL", "it did not come back, so a post whose reply is lost would be sent twice"


async def _custom_name(thread: _Thread) -> tuple[Grade, str]:
    ts = await thread.post_as_seat()
    shown = (await thread.read()).get(ts, {}).get("username") == CUSTOM_NAME
    return ("ok", "the name shows") if shown else ("note", "the name was ignored")


async def _edit(thread: _Thread) -> tuple[Grade, str]:
    ts = await thread.post_as_seat()
    await thread.call("chat.update", ts=ts, blocks=[context("An edited test.")])
    kept = (await thread.read()).get(ts, {}).get("username") == CUSTOM_NAME
    return "ok", "edited, and the name stays" if kept else "edited, and the name is reset"


async def _delete(thread: _Thread) -> tuple[Grade, str]:
    await thread.call("chat.delete", ts=await thread.post_as_seat())
    return "ok", "deleted"


async def _two_tables(thread: _Thread) -> tuple[Grade, str]:
    await thread.post({"type": "markdown", "text": f"{_GRID}\n\nAnd another:\n\n{_GRID}"})
    return "ok", "accepted"


async def _long_text(thread: _Thread) -> tuple[Grade, str]:
    before = await thread.read()
    await thread.post(context("A long test."), {"type": "markdown", "text": _LONG_TEXT})
    after, bot = await thread.read(), thread.api.installation.bot_user_id
    added = [message for ts, message in after.items() if ts not in before and message.get("user", bot) == bot]
    if len(added) != 1:
        thread.api.posted += [each["ts"] for each in added if each["ts"] not in thread.api.posted]
        return "FAIL", f"one post became {len(added)} messages, and the bot would edit or delete only one"
    return "ok", f"one message, which keeps {len(added[0].get('text', '')):,} characters for screen readers"


# Each check's name, its probe, and what the bot does if Slack refuses.
_PROBES = (
    ("Read metadata back", _metadata, ""),
    ("Post under a custom name", _custom_name, "each answer still names its seat in its first line"),
    ("Edit under a custom name", _edit, "an amended synthesis is posted anew"),
    ("Delete under a custom name", _delete, "such messages are blanked instead"),
    ("Two tables in a message", _two_tables, "the bot starts a new message at a second table"),
    ("A long markdown message", _long_text, "the bot falls back on plainer blocks if Slack refuses"),
)
