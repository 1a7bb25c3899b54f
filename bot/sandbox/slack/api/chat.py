"""Posting, editing and deleting messages, through `chat.*` and through a `response_url`."""

from bot.sandbox.slack import wire
from bot.sandbox.slack.api.args import flag, required
from bot.sandbox.slack.errors import Rejection, SlackError
from bot.sandbox.slack.model import BOT_USER_ID, Channel, Message, User
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace

MAX_UPDATE_TEXT_BYTES = 4000
MAX_USERNAME = 80
RESPONSE_URL_USES = 5
RESPONSE_URL_LIFE_S = 30 * 60


def post_message(space: Workspace, args: Json) -> Json:
    target = required(args, "channel")
    channel = (
        _dm_with(space, space.users[target]) if target in space.users else space.writable_channel(target)
    )
    # Without the scope, Slack ignores a custom name and icon and reports nothing.
    custom = args if "chat:write.customize" in space.scopes else {}
    message = space.post(
        channel,
        BOT_USER_ID,
        space.content(args),
        args.get("thread_ts"),
        username=custom.get("username", "")[:MAX_USERNAME] or None,
        icon_emoji=custom.get("icon_emoji"),
        metadata=space.metadata(args.get("metadata")),
        may_unfurl=flag(args, "unfurl_links", True) or flag(args, "unfurl_media", True),
    )
    return {"channel": channel.id, "ts": message.ts, "message": wire.message(space, message)}


def _dm_with(space: Workspace, user: User) -> Channel:
    members = [user.id, BOT_USER_ID]
    found = (channel for channel in space.channels.values() if channel.is_dm and channel.members == members)
    return next(found, None) or space.open_channel(user.handle, "im", members)


def post_ephemeral(space: Workspace, args: Json) -> Json:
    channel = space.writable_channel(required(args, "channel"))
    if required(args, "user") not in channel.members:
        raise SlackError("user_not_in_channel")
    message = space.post_ephemeral(
        channel, space.users[args["user"]], space.content(args), args.get("thread_ts")
    )
    return {"message_ts": message.ts}


def update(space: Workspace, args: Json) -> Json:
    if space.visible_channel(required(args, "channel")).archived:
        raise SlackError("is_inactive")
    message = _message(space.writable_channel(required(args, "channel")), required(args, "ts"))
    if message.user != BOT_USER_ID:
        raise SlackError("cant_update_message")
    size = len(str(args.get("text") or "").encode())
    if size > MAX_UPDATE_TEXT_BYTES:
        raise Rejection("msg_too_long", f"text has {size} bytes")
    content = space.content(args)
    if {block["type"] for block in message.content.expanded} == {"rich_text"}:
        raise Rejection("block_mismatch", "the message is only rich text")
    message.metadata = space.metadata(args.get("metadata")) or message.metadata
    space.edit(message, content)
    sent = wire.message(space, message)
    return {"channel": message.channel.id, "ts": message.ts, "text": message.text, "message": sent}


def delete(space: Workspace, args: Json) -> Json:
    message = _message(space.writable_channel(required(args, "channel")), required(args, "ts"))
    if message.user != BOT_USER_ID:
        raise SlackError("cant_delete_message")
    space.delete(message)
    return {"channel": message.channel.id, "ts": message.ts}


def get_permalink(space: Workspace, args: Json) -> Json:
    message = _message(space.visible_channel(required(args, "channel")), required(args, "message_ts"))
    return {"channel": message.channel.id, "permalink": space.permalink(message)}


def _message(channel: Channel, ts: str) -> Message:
    message = channel.by_ts.get(ts)
    if not message or message.deleted:
        raise SlackError("message_not_found")
    return message


def respond(space: Workspace, key: str, args: Json) -> Json:
    url = space.response_urls.get(key)
    if not url:
        raise SlackError("invalid_url")
    if space.now() - url.issued_at > RESPONSE_URL_LIFE_S:
        raise Rejection("expired_url")
    if url.uses >= RESPONSE_URL_USES:
        raise Rejection("used_url")
    url.uses += 1
    # After a click, a response replaces the clicked message unless it says otherwise.
    if not url.source or not (flag(args, "delete_original") or flag(args, "replace_original", True)):
        space.answer(url.user, url.channel, args)
        return {}
    # The click may have come from a stale copy.
    whispered = {message.ts: message for message in url.user.ephemerals}
    original = whispered.get(url.source.ts) or _message(url.channel, url.source.ts)
    if flag(args, "delete_original"):
        space.delete(original)
    else:
        space.edit(original, space.content(args))
    return {}
