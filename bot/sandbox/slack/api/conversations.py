"""Channels, their members and their history, and the people in the workspace."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation

from bot.sandbox.slack import wire
from bot.sandbox.slack.api.args import flag, required
from bot.sandbox.slack.errors import Rejection, SlackError
from bot.sandbox.slack.model import BOT_USER_ID, OTHER_TEAM_ID, TEAM_ID, Channel, Message, User
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace

_SCOPE_PREFIX = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}


def join(space: Workspace, args: Json) -> Json:
    channel = space.visible_channel(required(args, "channel"))
    if channel.kind != "public_channel":
        raise SlackError("method_not_supported_for_channel_type")
    if channel.archived:
        raise SlackError("is_archived")
    if channel.has_bot:
        return {"channel": wire.channel(channel), "warning": "already_in_channel"}
    channel.members.append(BOT_USER_ID)
    return {"channel": wire.channel(channel)}


def info(space: Workspace, args: Json) -> Json:
    return {"channel": wire.channel(_listed(space, args))}


def members(space: Workspace, args: Json) -> Json:
    found, paging = space.page(_listed(space, args).members, args)
    return {"members": found, **paging}


def history(space: Workspace, args: Json) -> Json:
    found, paging = space.page(_between(_readable(space, args).roots(), args)[::-1], args)
    return {"messages": _sent(space, found, args), **paging}


def replies(space: Workspace, args: Json) -> Json:
    channel = _readable(space, args)
    first = channel.by_ts.get(required(args, "ts"))
    if not first or (first.deleted and not channel.thread(first.ts)):
        raise SlackError("thread_not_found")
    found, paging = space.page(_between(channel.thread(first.ts), args), args)
    # The root leads every page, whatever the range. Asked about a reply, Slack gives only that reply.
    return {"messages": _sent(space, [first, *found], args), **paging}


def user_info(space: Workspace, args: Json) -> Json:
    user = _user(space, required(args, "user"))
    has_locale = str(args.get("include_locale")).lower() in ("true", "1") and user.team_id != OTHER_TEAM_ID
    return {"user": wire.user(space, user) | ({"locale": user.locale} if has_locale else {})}


def user_list(space: Workspace, args: Json) -> Json:
    team_id = required(args, "team_id") if space.org_wide else TEAM_ID
    users = [user for user in space.users.values() if user.team_id == team_id]
    found, paging = space.page(users, args)
    return {"members": [wire.user(space, user) for user in found], **paging}


def user_conversations(space: Workspace, args: Json) -> Json:
    user = _user(space, args.get("user") or BOT_USER_ID)
    kinds = [kind.strip() for kind in str(args.get("types") or "public_channel").split(",")]
    for kind in kinds:
        if kind not in _SCOPE_PREFIX:
            raise Rejection("invalid_types", kind)
        space.require_scope(f"{_SCOPE_PREFIX[kind]}:read")
    team_id = args.get("team_id") if space.org_wide else TEAM_ID
    if not team_id:
        raise Rejection("missing_argument", "an org-wide token needs team_id")
    if team_id not in space.granted_teams:
        raise SlackError("team_access_not_granted")
    theirs = [
        channel
        for channel in space.channels.values()
        if channel.kind in kinds
        and (channel.team_id == team_id or channel.is_dm)
        and user.id in channel.members
        and (channel.has_bot or channel.kind == "public_channel")
        and not (channel.archived and flag(args, "exclude_archived"))
    ]
    found, paging = space.page(theirs, args)
    return {"channels": [wire.channel(channel) for channel in found], **paging}


def public_channels(space: Workspace, args: Json) -> Json:
    if args.get("types", "public_channel") != "public_channel":
        raise Rejection("invalid_types", "the stand-in lists only public channels")
    team_id = required(args, "team_id") if space.org_wide else TEAM_ID
    channels = [
        each for each in space.channels.values() if each.kind == "public_channel" and each.team_id == team_id
    ]
    found, paging = space.page(channels, args)
    return {"channels": [wire.channel(channel) for channel in found], **paging}


def _user(space: Workspace, user_id: str) -> User:
    if user_id not in space.users:
        raise SlackError("user_not_found")
    return space.users[user_id]


def _listed(space: Workspace, args: Json) -> Channel:
    channel = space.visible_channel(required(args, "channel"))
    space.require_scope(f"{_SCOPE_PREFIX[channel.kind]}:read")
    return channel


def _readable(space: Workspace, args: Json) -> Channel:
    channel = space.joined_channel(required(args, "channel"))
    space.require_scope(f"{_SCOPE_PREFIX[channel.kind]}:history")
    return channel


def _between(messages: list[Message], args: Json) -> list[Message]:
    oldest, latest = _bound(args, "oldest", "0"), _bound(args, "latest", "Infinity")
    if flag(args, "inclusive"):
        return [message for message in messages if oldest <= Decimal(message.ts) <= latest]
    return [message for message in messages if oldest < Decimal(message.ts) < latest]


def _bound(args: Json, name: str, default: str) -> Decimal:
    try:
        return Decimal(str(args.get(name) or default))
    except InvalidOperation:
        raise Rejection(f"invalid_ts_{name}") from None


def _sent(space: Workspace, messages: Sequence[Message], args: Json) -> list[Json]:
    with_metadata = flag(args, "include_all_metadata")
    return [wire.message(space, message, with_metadata=with_metadata) for message in messages]
