"""`roundtable import`: checks the channel with Slack, stores a folder's ADRs, and says what came of each."""

from pathlib import Path

from redis.exceptions import RedisError

from bot.core.errors import SetupError
from bot.core.i18n import _, ngettext
from bot.decisions.adr_folder import AdrFolder, read_folder
from bot.decisions.adr_import import store_adrs
from bot.settings import Settings
from bot.slack.client.api import SlackApi, SlackError
from bot.slack.client.directory import Directory
from bot.slack.workspace import slack_and_store
from bot.table.models import Channel
from bot.text.typed import printable


async def import_adrs(settings: Settings, root: Path, channel_id: str) -> str:
    """Returns what was done, in words."""
    folder = read_folder(root)
    if not folder.adrs:
        raise SetupError("\n".join([f"No ADR could be read in {root}.", *_remarks(folder)]))
    try:
        async with slack_and_store(settings) as (api, store):
            channel = await _channel(api, channel_id)
            results = await store_adrs(store, channel, folder)
    except RedisError:
        raise SetupError(
            "Redis stopped answering or is full, so the import is not whole. Run it again."
        ) from None
    summary = _(
        "{channel}: {new} new, {updated} updated, {unchanged} already there, {left_out} not read."
    ).format(
        channel=f"#{printable(channel.name)}" if channel.name else channel.id,
        new=results["new"],
        updated=results["updated"],
        unchanged=results["unchanged"],
        left_out=len(folder.left_out),
    )
    lines = [*_remarks(folder), summary]
    if count := results["removed"]:
        removed = ngettext(
            "Removed {count} template that an earlier import took for a decision.",
            "Removed {count} templates that an earlier import took for decisions.",
            count,
        )
        lines.append(removed.format(count=count))
    return "\n".join(lines)


async def _channel(api: SlackApi, channel_id: str) -> Channel:
    try:
        facts = await Directory(api).channel(channel_id.strip())
    except SlackError as error:
        raise SetupError(f"Slack did not say what that channel is ({error}). Run it again.") from None
    if facts is None:
        raise SetupError(
            f"The bot cannot see a channel with the id {printable(channel_id)}. The id stands at the foot of the "
            "channel's details, and looks like C0123456. If the channel is private, invite the bot to it."
        )
    return facts.channel


def _remarks(folder: AdrFolder) -> list[str]:
    left_out = (
        _("Not read: {file}: {cause}").format(file=name, cause=cause) for name, cause in folder.left_out
    )
    return [
        printable(line) for line in (*left_out, *(f"{name}: {remark}" for name, remark in folder.remarks))
    ]
