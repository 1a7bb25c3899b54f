"""`roundtable doctor --channel ID`: try in a real channel what only Slack itself can show.

The report is meant for a bug report, so it holds Slack's error codes, and no names, ids, tokens or messages.
"""

import platform
from importlib.metadata import version

from bot.core.errors import Refusal, SetupError
from bot.doctor.channel.models import CONFIG, ScriptedModels
from bot.doctor.channel.probes import probe_messages
from bot.doctor.channel.recorder import RecordingApi, outcome
from bot.doctor.channel.scripted import ScriptedRoundtable
from bot.doctor.channel.validation import validate_blocks
from bot.doctor.finding import Finding
from bot.engine.runtime import open_engine
from bot.engine.worker import working
from bot.settings import Settings, load_settings
from bot.slack.client.api import SlackError
from bot.slack.client.connection import signed_in
from bot.slack.client.directory import Directory
from bot.slack.workspace import Workspace

_STORE_ID = "doctor"  # The id under which the scripted roundtable's keys stand in memory.


async def examine_channel(channel_id: str) -> bool:
    """Print the report. True if nothing failed."""
    findings = await _findings(load_settings(), channel_id.strip())
    print(
        f"Roundtable {version('roundtable')}, slack_sdk {version('slack_sdk')}, "
        f"Python {platform.python_version()}\n"
    )
    print(_table(findings))
    return not any(finding.verdict == "FAIL" for finding in findings)


async def _findings(settings: Settings, channel_id: str) -> list[Finding]:
    """The engine lives in memory, with no key and scripted models, so nothing is stored and no provider is called."""
    async with (
        signed_in(settings) as (client, installation),
        open_engine(CONFIG, {}, "memory://", _STORE_ID) as engine,
    ):
        engine.models = models = ScriptedModels()
        api = RecordingApi(client, engine.cache, installation)
        engine.surface = space = Workspace(engine, api, Directory(api))
        try:
            channel = await space.directory.enter(channel_id)
        except Refusal as refusal:
            hint = "--channel takes an id such as C0123456789, which is at the foot of a channel's details."
            raise SetupError(f"{refusal} {hint}") from None
        except SlackError as error:
            return [Finding("FAIL", "Find the channel", outcome(error))]
        kind = ["private" if channel.private else "public", *(["shared"] if channel.shared else [])]
        install = "org-wide" if installation.org_wide else "in one workspace"
        findings = [Finding("ok", "Find the channel", f"{', '.join(kind)}; the app is installed {install}")]
        try:
            findings += await probe_messages(api, channel.id)
            api.blocks.clear()  # Some probes are meant to be refused, and the bot sends nothing like them.
            if api.posted:
                roundtable = ScriptedRoundtable(space, api, models, channel)
                async with working(engine, grace_s=0):
                    findings += await roundtable.run()
                findings += await validate_blocks(api, roundtable.views)
        finally:
            findings.append(await api.clean_up(channel.id))
        return findings


def _table(findings: list[Finding]) -> str:
    """Markdown that also reads well in a terminal."""
    rows = [("Result", "Check", "Detail"), *((each.verdict, each.subject, each.detail) for each in findings)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
