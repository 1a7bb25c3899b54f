"""Keeping each `[channels]` rule with its channel, even after that is renamed."""

from dataclasses import dataclass

from bot.config import Config
from bot.slack.client.api import Json, SlackApi
from bot.store.channel_settings import ChannelSettingsStore
from bot.table.models import Channel

# The bot's own channels come first, since the workspace's list is long and Slack gives it slowly.
_LISTS = {
    "users.conversations": "public_channel,private_channel,mpim,im",
    "conversations.list": "public_channel",
}


@dataclass(frozen=True)
class ChannelRules:
    """Remembers which channels were seen under a name that has a rule."""

    config: Config
    store: ChannelSettingsStore

    async def follow(self, channel: Channel) -> Channel:
        """The channel with its aliases. Its present name becomes one, if that has a rule."""
        if not self.config.channels:
            return channel
        aliases = await self.store.aliases(channel.id)
        if channel.name not in aliases and self.config.channel_keys(channel.name):
            await self.store.add_alias(channel.id, channel.name)
        return channel.model_copy(update={"aliases": aliases})

    async def find_channels(self, api: SlackApi) -> list[str]:
        """Look for each rule's channel, and say which rules have none. Raises `SlackError`."""
        unmatched = set(self.config.channels)
        for method, kinds in _LISTS.items():
            for listed in await _channels(api, method, kinds) if unmatched else ():
                channel = await self.follow(Channel(id=listed["id"], name=listed.get("name", "")))
                for name in (channel.id, *channel.names):
                    unmatched.difference_update(self.config.channel_keys(name))
        return [
            f"[channels.{key}] matches no channel, so it applies nowhere. If the channel was renamed, write its id "
            "instead. If it is private, invite the bot."
            for key in sorted(unmatched)
        ]


async def _channels(api: SlackApi, method: str, kinds: str) -> list[Json]:
    """An org-wide token has to name each workspace."""
    found: list[Json] = []
    for team_id in sorted(api.installation.workspaces) or [api.installation.team_id]:
        found += await api.pages(method, "channels", types=kinds, team_id=team_id)
    return found
