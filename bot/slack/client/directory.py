"""Who people are, what a channel is, and who can see it. Answers are kept briefly, to spare Slack's rates."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bot.core.domain.models import Channel, Person
from bot.core.errors import Refusal
from bot.slack.client.api import Json, Rejected, SlackApi, SlackError
from bot.slack.client.names import Kind, mentions_in
from bot.slack.views.text import decode

USER_TTL_S = 300
CHANNEL_TTL_S = 30
MAX_KEPT = 5000
NAME_WAIT_S = 1  # A form has to open within 3 s, so a name is not worth more than this.
PATIENT_NAME_WAIT_S = 10  # For a source, which is read in the background.
MAX_NAME_CHARS = 80

# With other organisations (Slack Connect), or with other workspaces of an Enterprise Grid.
_SHARED_FLAGS = ("is_shared", "is_ext_shared", "is_pending_ext_shared", "is_org_shared")


@dataclass(frozen=True)
class ChannelFacts:
    channel: Channel
    has_bot: bool
    archived: bool


class Directory:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._kept: dict[str, tuple[float, asyncio.Task[Json]]] = {}

    async def person(
        self, user_id: str, *, name: str = "", team_id: str = "", wait_s: float = NAME_WAIT_S
    ) -> Person:
        """The arguments are what a payload said. They stand in when Slack does not answer in time."""
        try:
            async with asyncio.timeout(wait_s):
                user = await self._user(user_id)
        except (SlackError, TimeoutError):
            user = {"name": name or user_id, "team_id": team_id}
        profile = user.get("profile", {})
        shown = profile.get("display_name") or profile.get("real_name") or user.get("name") or user_id
        return Person(
            id=user_id,
            name=" ".join(shown.split())[:MAX_NAME_CHARS],
            admin=bool(user.get("is_admin") or user.get("is_owner")) and self._is_member(user),
            external=self._is_external(user),
            time_zone=user.get("tz"),
        )

    async def decoded(self, text: str) -> str:
        """Text as its author typed it, with names in place of the ids of those it mentions."""
        return decode(text, await self.names_in(text))

    async def names_in(self, payload: object, *, wait_s: float = NAME_WAIT_S) -> dict[str, str]:
        """The names, by id, of the people, channels and user groups in encoded text or in messages."""
        mentions = dict.fromkeys(mentions_in(payload))
        names = await asyncio.gather(*(self._name(kind, id_, wait_s) for kind, id_ in mentions))
        return {id_: name for (_kind, id_), name in zip(mentions, names, strict=True)}

    async def channel(self, channel_id: str, *, fresh: bool = False) -> ChannelFacts | None:
        """None is a channel that the bot cannot see: a private one that it is not in, or other people's DM."""
        if fresh:
            self._kept.pop(channel_id, None)
        try:
            info = (await self._lookup(channel_id, CHANNEL_TTL_S, "conversations.info", channel=channel_id))[
                "channel"
            ]
        except Rejected as rejected:
            if rejected.code == "channel_not_found":
                return None
            raise
        direct = bool(info.get("is_im") or info.get("is_mpim"))
        private, shared = direct or bool(info.get("is_private")), any(map(info.get, _SHARED_FLAGS))
        return ChannelFacts(
            Channel(id=channel_id, name=info.get("name", ""), private=private, shared=shared),
            has_bot=direct or bool(info.get("is_member")),
            archived=bool(info.get("is_archived")),
        )

    async def enter(self, channel_id: str) -> Channel:
        """Make sure that the bot can post and share files here, before anything is stored or spent."""
        facts = await self.channel(channel_id)
        if facts is None:
            raise Refusal(
                f"I can't post here. In a private channel, type `/invite @{self._api.installation.bot_name}` "
                "and ask again. I can't join a DM between people."
            )
        if facts.archived:
            raise Refusal("This channel is archived.")
        if not facts.has_bot:
            await self.join(channel_id)
        return facts.channel

    async def join(self, channel_id: str) -> None:
        await self._lookup(f"join:{channel_id}", 1, "conversations.join", channel=channel_id)
        self._kept.pop(channel_id, None)

    async def sees_public_channels(self, user_id: str) -> bool:
        """Guests and people from other organisations see only the channels that they are in."""
        user = await self._user(user_id)
        return self._is_member(user) and not (user.get("is_restricted") or user.get("is_ultra_restricted"))

    async def can_see(self, user_id: str, channel: Channel) -> bool:
        if not channel.private and await self.sees_public_channels(user_id):
            return True
        return user_id in await self._api.pages("conversations.members", "members", channel=channel.id)

    async def _name(self, kind: Kind, id_: str, wait_s: float) -> str:
        """A private channel is never named, because the text may be shown to people who are not in it."""
        if kind == "user":
            return (await self.person(id_, wait_s=wait_s)).name
        with suppress(SlackError, TimeoutError):  # The scope for user groups is optional.
            async with asyncio.timeout(wait_s):
                if kind == "channel":
                    facts = await self.channel(id_)
                    return facts.channel.name if facts and not facts.channel.private else "private-channel"
                groups = await self._lookup(
                    "usergroups", USER_TTL_S, "usergroups.list", include_disabled="true"
                )
                if handle := next(
                    (each["handle"] for each in groups["usergroups"] if each["id"] == id_), None
                ):
                    return str(handle)
        return f"{kind}-{id_}"

    async def _user(self, user_id: str) -> Json:
        user: Json = (await self._lookup(user_id, USER_TTL_S, "users.info", user=user_id))["user"]
        return user

    def _is_member(self, user: Json) -> bool:
        """Of this very workspace, which a colleague elsewhere on an Enterprise Grid need not be."""
        return self._api.installation.team_id in (
            user.get("team_id"),
            *user.get("enterprise_user", {}).get("teams", []),
        )

    def _is_external(self, user: Json) -> bool:
        home = self._api.installation
        enterprise = user.get("enterprise_user", {}).get("enterprise_id")
        return user.get("team_id") != home.team_id and not (enterprise and enterprise == home.enterprise_id)

    async def _lookup(self, key: str, ttl_s: float, method: str, **args: Any) -> Json:
        """Everyone who asks at once shares one call. A failure is not kept."""
        expires, task = self._kept.get(key, (0, None))
        if task is None or (
            task.done() and (expires < time.monotonic() or task.cancelled() or task.exception())
        ):
            if len(self._kept) >= MAX_KEPT:
                self._kept.clear()
            task = asyncio.create_task(self._api.call_with_retry(method, **args))
            self._kept[key] = time.monotonic() + ttl_s, task
        return await asyncio.shield(task)
