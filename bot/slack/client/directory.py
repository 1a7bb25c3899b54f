"""Who people are, what a channel is, and who can see it. Answers are kept briefly, to spare Slack's rates."""

import asyncio
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from redis.exceptions import RedisError

from bot.config import Config
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.slack.client.api import Json, Rejected, SlackApi, SlackError
from bot.slack.views.text import decode
from bot.store.channel_settings import ChannelSettingsStore
from bot.table.models import Channel, Person
from bot.text.languages import locale_for

# The bot's own channels come first, since the workspace's list is long and Slack gives it slowly.
_LISTS = {
    "users.conversations": "public_channel,private_channel,mpim,im",
    "conversations.list": "public_channel",
}


_TOKEN = re.compile(r"<(@|#|!subteam\^)([A-Z0-9_]+)\|?>")

USER_TTL_S = 300
CHANNEL_TTL_S = 30
MAX_LOOKED_UP = 25  # For more people than this, the workspace's list takes fewer requests.
MAX_LISTED = 4000  # As many as a minute's requests for that list can give.
MAX_KEPT = 5000
LOCALE_WAIT_S = 0.5
NAME_WAIT_S = 1  # A form has to open within 3 s, so a name is not worth more than this.
PATIENT_NAME_WAIT_S = 10  # For a source, which is read in the background.
MEMBERS_WAIT_S = 10
MAX_NAME_CHARS = 80
SLACKBOT = "USLACKBOT"  # Slack does not mark it as a bot.

# With other organisations (Slack Connect), or with other workspaces of an Enterprise Grid.
_SHARED_FLAGS = ("is_shared", "is_ext_shared", "is_pending_ext_shared", "is_org_shared")

_RESTRICTED_FLAGS = ("is_read_only", "is_thread_only", "is_non_threadable", "is_frozen")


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
            if not unmatched:
                break
            for listed in (await api.channels(method, api.installation.team_ids, types=kinds)).values():
                channel = await self.follow(Channel(id=listed["id"], name=listed.get("name", "")))
                for name in (channel.id, *channel.names):
                    unmatched.difference_update(self.config.channel_keys(name))
        return [
            f"[channels.{key}] matches no channel, so it applies nowhere. If the channel was renamed, write its id "
            "instead. If it is private, invite the bot."
            for key in sorted(unmatched)
        ]


Kind = Literal["user", "channel", "usergroup"]

_TOKEN_KINDS: dict[str, Kind] = {"@": "user", "#": "channel", "!subteam^": "usergroup"}


def mentions_in(node: object) -> Iterator[tuple[Kind, str]]:
    """The ids in encoded text, or anywhere in messages, their authors included."""
    if isinstance(node, str):
        yield from ((_TOKEN_KINDS[sign], id_) for sign, id_ in _TOKEN.findall(node))
    elif isinstance(node, list):
        for each in node:
            yield from mentions_in(each)
    elif isinstance(node, dict):
        for kind in _TOKEN_KINDS.values():
            if node.get("type") == kind and (id_ := node.get(f"{kind}_id")):
                yield kind, id_
        if "ts" in node and isinstance(node.get("user"), str):
            yield "user", node["user"]
        if node.get("author_id") and not node.get("author_name"):
            yield "user", node["author_id"]
        yield from mentions_in(list(node.values()))


@dataclass(frozen=True)
class ChannelFacts:
    """What Slack says about a channel at the moment."""

    channel: Channel
    has_bot: bool
    archived: bool
    restricted: bool = False  # The bot could not post a message there, or could not reply to it.
    workspaces: frozenset[str] = frozenset()  # Those that the channel belongs to.

    def is_open_to_members_of(self, other: "ChannelFacts") -> bool:
        """Whether every full member in the other channel can read this one."""
        return not self.channel.private and other.workspaces <= self.workspaces


class Directory:
    """Looks up people and channels through Slack's Web API."""

    def __init__(self, api: SlackApi, rules: ChannelRules | None = None) -> None:
        """`rules` is needed wherever a channel decides which seats get its words."""
        self._api = api
        self._rules = rules
        self._kept: dict[str, tuple[float, asyncio.Task[Json]]] = {}
        self._locales: dict[str, str | None] = {}  # By user, as Slack last gave them, such as "de-DE".
        self._full_members: dict[str, tuple[float, set[str]]] = {}  # By workspace, after when they expire.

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
            admin=self._is_admin(user),
            external=self._is_external(user),
            is_app=bool(user.get("is_bot")) or user_id == SLACKBOT,
            time_zone=user.get("tz"),
        )

    async def locale(self, user_id: str) -> str | None:
        """The catalogue for this person's Slack language. If Slack is slow, it is the one that they had before."""
        with suppress(SlackError, TimeoutError):
            async with asyncio.timeout(LOCALE_WAIT_S):
                await self._user(user_id)
        return self.known_locale(user_id)

    def known_locale(self, user_id: str) -> str | None:
        """The same without a look-up, for when nothing may wait."""
        return locale_for(self._locales.get(user_id))

    async def is_admin_now(self, user_id: str) -> bool:
        """Asks Slack afresh, since `person` may be minutes out of date. Raises `SlackError` rather than guess."""
        return self._is_admin(await self._user(user_id, fresh=True))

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
            reply = await self._lookup(channel_id, CHANNEL_TTL_S, "conversations.info", channel=channel_id)
        except Rejected as rejected:
            if rejected.code != "channel_not_found":
                raise
            await self._note_private(channel_id)
            return None
        info = reply["channel"]
        direct = bool(info.get("is_im") or info.get("is_mpim"))
        private, shared = direct or bool(info.get("is_private")), any(map(info.get, _SHARED_FLAGS))
        if private and not direct:
            await self._note_private(channel_id)
        channel = Channel(
            id=channel_id, name=info.get("name", ""), private=private, direct=direct, shared=shared
        )
        return ChannelFacts(
            await self._rules.follow(channel) if self._rules else channel,
            has_bot=direct or bool(info.get("is_member")),
            archived=bool(info.get("is_archived")),
            restricted=any(map(info.get, _RESTRICTED_FLAGS)),
            workspaces=frozenset(
                filter(None, [info.get("context_team_id"), *info.get("shared_team_ids", [])])
            ),
        )

    async def _note_private(self, channel_id: str) -> None:
        """An export into git goes by this, since it may have no token with which to ask Slack."""
        if self._rules:
            with suppress(RedisError):
                await self._rules.store.note_private(channel_id)

    async def enter(self, channel_id: str) -> Channel:
        """Make sure that the bot can post and share files here, before anything is stored or spent."""
        facts = await self.channel(channel_id)
        if facts is None:
            raise Refusal(
                _(
                    "I can't post here. In a private channel, type `/invite @{bot}` and ask again. I can't join a DM"
                    " between people."
                ).format(bot=self._api.installation.bot_name)
            )
        if facts.archived:
            raise Refusal(_("This channel is archived."))
        if facts.restricted:
            raise Refusal(
                _("This channel does not let me post a message and its thread. Ask in another one.")
            )
        if not facts.has_bot:
            await self.join(channel_id)
        return facts.channel

    async def join(self, channel_id: str) -> None:
        await self._lookup(f"join:{channel_id}", 1, "conversations.join", channel=channel_id)
        self._kept.pop(channel_id, None)

    async def sees_public_channels(self, user_id: str, *, fresh: bool = False) -> bool:
        """Guests and people from other organisations see only the channels that they are in."""
        return self._is_full_member(await self._user(user_id, fresh=fresh))

    async def has_outsiders(self, channel_id: str) -> bool:
        """Whether a channel is shared or has a guest. If Slack does not say in time, it counts as having one."""
        with suppress(SlackError, TimeoutError):
            async with asyncio.timeout(MEMBERS_WAIT_S):
                facts = await self.channel(channel_id)
                return facts is None or facts.channel.shared or not await self._has_only_full_members(facts)
        return True

    async def _has_only_full_members(self, facts: ChannelFacts) -> bool:
        """Whether no guest or outsider is in a channel. Someone whom Slack does not list counts as one."""
        members = await self.members(facts.channel.id)
        if len(members) <= MAX_LOOKED_UP:
            return all(await asyncio.gather(*map(self.sees_public_channels, members)))
        team_id = min(facts.workspaces, default=self._api.installation.team_id)
        expires, full_members = self._full_members.get(team_id, (0, set()))
        if expires < time.monotonic():
            users = await self._api.pages("users.list", "members", most=MAX_LISTED, team_id=team_id)
            full_members = {user["id"] for user in users if self._is_full_member(user)}
            self._full_members[team_id] = time.monotonic() + USER_TTL_S, full_members
        return full_members.issuperset(members)

    async def workspaces_of(self, user_id: str) -> list[str]:
        """The workspaces in which to look for this person's channels."""
        home = self._api.installation
        if not home.org_wide:
            return [home.team_id]
        user = await self._user(user_id)
        return sorted(home.workspaces if self._is_external(user) else _workspaces(user))

    async def can_see(self, user_id: str, channel: Channel) -> bool:
        if not channel.private and await self._may_browse(user_id, channel):
            return True
        return user_id in await self.members(channel.id)

    async def members(self, channel_id: str) -> list[str]:
        return await self._api.pages("conversations.members", "members", channel=channel_id)

    async def _may_browse(self, user_id: str, public: Channel) -> bool:
        """On an Enterprise Grid, a public channel is open only to the members of its own workspaces."""
        if not await self.sees_public_channels(user_id):
            return False
        if not self._api.installation.org_wide:
            return True
        facts = await self.channel(public.id)
        return facts is not None and not facts.workspaces.isdisjoint(await self.workspaces_of(user_id))

    async def _name(self, kind: Kind, id_: str, wait_s: float) -> str:
        """A private channel is never named, because the text may be shown to people who are not in it."""
        if kind == "user":
            return (await self.person(id_, wait_s=wait_s)).name
        with suppress(SlackError, TimeoutError):  # The scope for user groups is optional.
            async with asyncio.timeout(wait_s):
                if kind == "channel":
                    facts = await self.channel(id_)
                    return facts.channel.name if facts and not facts.channel.private else "private-channel"
                for team_id in self._api.installation.team_ids:
                    if handle := (await self._handles(team_id)).get(id_):
                        return handle
        return f"{kind}-{id_}"

    async def _handles(self, team_id: str) -> dict[str, str]:
        """The handles of one workspace's user groups, by id."""
        listed = await self._lookup(
            f"usergroups:{team_id}", USER_TTL_S, "usergroups.list", team_id=team_id, include_disabled="true"
        )
        return {each["id"]: each["handle"] for each in listed["usergroups"]}

    async def _user(self, user_id: str, *, fresh: bool = False) -> Json:
        if fresh:
            self._kept.pop(user_id, None)
        reply = await self._lookup(user_id, USER_TTL_S, "users.info", user=user_id, include_locale="true")
        user: Json = reply["user"]
        self._locales[user_id] = user.get("locale")
        return user

    def _is_full_member(self, user: Json) -> bool:
        return self._is_member(user) and not (user.get("is_restricted") or user.get("is_ultra_restricted"))

    def _is_member(self, user: Json) -> bool:
        """Whether the person belongs where the app is installed: in its one workspace, or in its organisation."""
        home = self._api.installation
        return not self._is_external(user) if home.org_wide else home.team_id in _workspaces(user)

    def _is_admin(self, user: Json) -> bool:
        """An admin may act on every roundtable, so an org-wide install counts only the organisation's admins."""
        roles = user.get("enterprise_user", {}) if self._api.installation.org_wide else user
        return bool(roles.get("is_admin") or roles.get("is_owner")) and self._is_member(user)

    def _is_external(self, user: Json) -> bool:
        home = self._api.installation
        enterprise = user.get("enterprise_user", {}).get("enterprise_id")
        if enterprise and enterprise == home.enterprise_id:
            return False
        return user.get("team_id") not in {home.team_id, *home.workspaces}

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


def _workspaces(user: Json) -> set[str]:
    return set(user.get("enterprise_user", {}).get("teams") or filter(None, [user.get("team_id")]))
