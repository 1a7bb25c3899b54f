"""Which channels a person can see. Slack is asked every time, since channels turn private and people leave them."""

import asyncio
from dataclasses import dataclass

from bot.slack.client.api import Json, OutcomeUnknown, Rejected
from bot.slack.workspace import Workspace

WAIT_S = 5
EVERY_KIND = "public_channel,private_channel,mpim,im"


@dataclass(frozen=True)
class VisibleChannels:
    """The channels whose roundtables one person may be shown."""

    full_member: bool
    own: dict[str, Json]  # The conversations that they are in, by id.
    channels: list[str]  # Those with roundtables that they can see.

    def is_dm(self, channel_id: str) -> bool:
        channel = self.own.get(channel_id, {})
        return bool(channel.get("is_im") or channel.get("is_mpim"))

    @property
    def places_to_ask(self) -> dict[str, str]:
        """Their channels' names by id, starting with those that have had a roundtable."""
        used = set(self.channels)
        live = [each for each in self.own.values() if not (each.get("is_archived") or self.is_dm(each["id"]))]
        live.sort(key=lambda each: (each["id"] not in used, each["name"]))
        return {each["id"]: each["name"] for each in live}


async def visible_channels(space: Workspace, user_id: str, used: set[str]) -> VisibleChannels:
    """`used` is the channels that have had a roundtable. Raises `SlackError` rather than guess."""
    try:
        async with asyncio.timeout(WAIT_S):
            full_member = await space.directory.sees_public_channels(user_id, fresh=True)
            workspaces = await space.directory.workspaces_of(user_id)
            own = await _conversations(space, workspaces, user=user_id, types=EVERY_KIND)
            seen = set(own)
            if full_member and used - seen:
                # The bot joins wherever it posts, and its own list is far shorter than the workspace's.
                seen.update(await _conversations(space, workspaces, types="public_channel"))
    except TimeoutError:
        raise OutcomeUnknown from None
    return VisibleChannels(full_member, own, sorted(used & seen))


async def _conversations(space: Workspace, workspaces: list[str], **args: str) -> dict[str, Json]:
    """An org-wide token has to name each workspace. A workspace's own token ignores the name."""

    async def in_workspace(team_id: str) -> list[Json]:
        try:
            return await space.api.pages(
                "users.conversations", "channels", within_s=WAIT_S, most=None, team_id=team_id, **args
            )
        except Rejected as rejected:
            if space.api.installation.org_wide and rejected.code == "team_access_not_granted":
                return []  # The app has not been added to that workspace.
            raise

    found = await asyncio.gather(*map(in_workspace, workspaces))
    return {channel["id"]: channel for channels in found for channel in channels}
