"""What is kept of each channel: its admins' settings, its names in the config file, and when it was private."""

from datetime import datetime
from typing import NamedTuple

from bot import clock
from bot.core.errors import NewerFormat, Refusal
from bot.core.i18n import _
from bot.store import formats
from bot.store.client import RedisBacked
from bot.table.models import ChannelSettings

_ALIAS = "alias:"  # Starts each field that holds an alias, with the time at which it was first seen.


class StoredSettings(NamedTuple):
    """A channel's settings as they were loaded. Version 0 means that no admin has set any."""

    version: int
    settings: ChannelSettings


class ChannelSettingsStore(RedisBacked):
    """The settings of one workspace's channels. A write checks the version that it replaces."""

    async def get(self, channel_id: str) -> ChannelSettings:
        return (await self.load(channel_id)).settings

    async def load(self, channel_id: str) -> StoredSettings:
        fields = await self._hash(self.keys.channel_settings(channel_id))
        if "settings" not in fields:
            return StoredSettings(0, ChannelSettings())
        try:
            settings = formats.CHANNEL_SETTINGS.decode(fields["settings"])
        except NewerFormat:
            raise Refusal(
                _(
                    "This channel's settings were stored by a newer version of Roundtable. Upgrade to use them."
                )
            ) from None
        return StoredSettings(int(fields["version"]), settings)

    async def save(self, channel_id: str, settings: ChannelSettings, version: int) -> bool:
        """Replace the settings of this version. False means that someone else has replaced them first."""
        key = self.keys.channel_settings(channel_id)
        write = ("HSET", key, "version", version + 1, "settings", formats.encode(settings))
        return await self._write_if({key: version}, [write])

    async def aliases(self, channel_id: str) -> tuple[str, ...]:
        """The names and earlier ids under which the channel was seen to have a rule in the config file, oldest first."""
        fields = await self._hash(self.keys.channel_settings(channel_id))
        first_seen = {name: float(at) for name, at in fields.items() if name.startswith(_ALIAS)}
        return tuple(name.removeprefix(_ALIAS) for name in sorted(first_seen, key=first_seen.__getitem__))

    async def add_alias(self, channel_id: str, alias: str) -> None:
        await self.redis.hset(self.keys.channel_settings(channel_id), _ALIAS + alias, clock.timestamp())

    async def note_private(self, channel_id: str) -> None:
        await self.redis.zadd(self.keys.seen_private, {channel_id: clock.timestamp()})

    async def was_private_since(self, channel_id: str, moment: datetime) -> bool:
        return (await self.redis.zscore(self.keys.seen_private, channel_id) or 0) >= moment.timestamp()

    async def move(self, old_id: str, new_id: str) -> None:
        """Follow a channel to its new id. Settings that were already made under that id are kept."""
        if (old := await self.load(old_id)).version:
            await self.save(new_id, old.settings, 0)
        for alias in (*await self.aliases(old_id), old_id):
            await self.add_alias(new_id, alias)
        if seen_at := await self.redis.zscore(self.keys.seen_private, old_id):
            await self.redis.zadd(self.keys.seen_private, {new_id: seen_at})
        await self.redis.delete(self.keys.channel_settings(old_id))
