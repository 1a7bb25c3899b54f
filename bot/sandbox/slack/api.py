"""The Web API's methods: about the app, then messages, channels and people, files, and views."""

from collections.abc import Callable
from decimal import Decimal

from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import (
    BOT_ID,
    BOT_USER_ID,
    TEAM_ID,
    Channel,
    File,
    Message,
    User,
    Workspace,
    structure,
)


class SlackError(Exception):
    """An error that a correct app can meet, such as a channel that it cannot see."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code, self.detail = code, detail


def auth_test(space: Workspace, _: Json) -> Json:
    return {
        "url": space.team_url,
        "team_id": TEAM_ID,
        "user": space.bot.handle,
        "user_id": BOT_USER_ID,
        "bot_id": BOT_ID,
    }


def post_message(space: Workspace, args: Json) -> Json:
    recipient = space.users.get(args["channel"])
    channel = space.dm_with(recipient) if recipient else channel_of(space, args["channel"])
    message = space.post(
        channel,
        BOT_USER_ID,
        space.content(args),
        args.get("thread_ts"),
        username=args.get("username"),
        icon_emoji=args.get("icon_emoji"),
        metadata=structure(args.get("metadata")),
    )
    return _about(message)


def post_ephemeral(space: Workspace, args: Json) -> Json:
    channel, user = channel_of(space, args["channel"]), user_of(space, args["user"])
    return {"message_ts": space.post_ephemeral(channel, user, space.content(args), args.get("thread_ts")).ts}


def update_message(space: Workspace, args: Json) -> Json:
    message = message_at(channel_of(space, args["channel"]), args["ts"])
    space.edit(message, space.content(args))
    message.metadata = structure(args.get("metadata")) or message.metadata
    return _about(message)


def delete_message(space: Workspace, args: Json) -> Json:
    message = message_at(channel_of(space, args["channel"]), args["ts"])
    space.delete(message)
    return {"channel": message.channel.id, "ts": message.ts}


def respond(space: Workspace, key: str, args: Json) -> Json:
    """A post to a response URL. After a click, it replaces the clicked message unless it says otherwise."""
    if not (url := space.response_urls.get(key)):
        raise SlackError("invalid_url")
    if url.source and args.get("delete_original"):
        space.delete(url.source)
    elif url.source and args.get("replace_original", True):
        space.edit(url.source, space.content(args))
    else:
        space.post_ephemeral(url.channel, url.user, space.content(args), args.get("thread_ts"))
    return {}


def _about(message: Message) -> Json:
    return {"channel": message.channel.id, "ts": message.ts, "message": message.as_json()}


def message_at(channel: Channel, ts: str) -> Message:
    message = channel.by_ts.get(ts)
    if not message or message.deleted:
        raise SlackError("message_not_found")
    return message


def channel_of(space: Workspace, channel_id: str) -> Channel:
    if channel_id not in space.channels:
        raise SlackError("channel_not_found")
    return space.channels[channel_id]


def user_of(space: Workspace, user_id: str) -> User:
    if user_id not in space.users:
        raise SlackError("user_not_found")
    return space.users[user_id]


def channel_info(space: Workspace, args: Json) -> Json:
    return {"channel": channel_of(space, args["channel"]).as_json()}


def channel_members(space: Workspace, args: Json) -> Json:
    return {"members": channel_of(space, args["channel"]).members}


def history(space: Workspace, args: Json) -> Json:
    roots = between(channel_of(space, args["channel"]).roots(), args)
    return {"messages": [message.as_json() for message in reversed(roots)]}


def replies(space: Workspace, args: Json) -> Json:
    return {"messages": [message.as_json() for message in thread_at(space, args)]}


def thread_at(space: Workspace, args: Json) -> list[Message]:
    """The root leads, whatever the range. Asked about a reply, Slack gives only that reply."""
    channel = channel_of(space, args["channel"])
    first = channel.by_ts.get(args["ts"])
    if not first or (first.deleted and not channel.thread(first.ts)):
        raise SlackError("thread_not_found")
    return [first, *between(channel.thread(first.ts), args)]


def between(messages: list[Message], args: Json) -> list[Message]:
    oldest, latest = Decimal(args.get("oldest") or 0), Decimal(args.get("latest") or "Infinity")
    if str(args.get("inclusive")).lower() in ("1", "true"):
        return [message for message in messages if oldest <= Decimal(message.ts) <= latest]
    return [message for message in messages if oldest < Decimal(message.ts) < latest]


def user_info(space: Workspace, args: Json) -> Json:
    return {"user": user_of(space, args["user"]).as_json() | {"locale": "en-US"}}


def conversations(space: Workspace, args: Json) -> Json:
    """Those of one person, or else the bot's. It is in every channel, so they are the whole list too."""
    member, kinds = args.get("user") or BOT_USER_ID, (args.get("types") or "public_channel").split(",")
    found = (each for each in space.channels.values() if each.kind in kinds and member in each.members)
    return {"channels": [channel.as_json() for channel in found]}


def get_upload_url(space: Workspace, args: Json) -> Json:
    file = space.add_file(space.bot, args["filename"], b"")
    file.state = "awaited"
    return {"file_id": file.id, "upload_url": f"{space.origin}/upload/{file.id}"}


def receive_file(space: Workspace, file_id: str, content: bytes) -> Json:
    file = space.files.get(file_id)
    if not file or file.state not in ("awaited", "uploaded"):
        raise SlackError("file_not_found")
    file.content, file.state = content, "uploaded"
    return {}


def complete_upload(space: Workspace, args: Json) -> Json:
    files = [space.files[entry["id"]] for entry in structure(args["files"])]
    for file in files:
        file.state = "complete"
    if args.get("channel_id"):
        channel, comment = channel_of(space, args["channel_id"]), {"text": args.get("initial_comment")}
        space.post(channel, BOT_USER_ID, space.content(comment), args.get("thread_ts"), attached=files)
    return {"files": [file.as_json() for file in files]}


def file_info(space: Workspace, args: Json) -> Json:
    """It also says which messages share the file, and lists their channels by kind."""
    file = file_of(space, args["file"])
    shares: Json = {}
    places: Json = {"channels": [], "groups": [], "ims": []}
    for message in file.shares:
        if not message.deleted:
            channel = message.channel
            by_channel = shares.setdefault("public" if channel.kind == "public_channel" else "private", {})
            if channel.id not in by_channel:
                places[{"public_channel": "channels", "im": "ims"}.get(channel.kind, "groups")].append(
                    channel.id
                )
            share = {"ts": message.ts} | ({"thread_ts": message.thread_ts} if message.thread_ts else {})
            by_channel.setdefault(channel.id, []).append(share)
    return {"file": file.as_json() | places | {"shares": shares}}


def delete_file(space: Workspace, args: Json) -> Json:
    """The message that shared the file stays, and says that the file was deleted."""
    file = file_of(space, args["file"])
    file.state, file.content = "deleted", b""
    return {}


def file_of(space: Workspace, file_id: str) -> File:
    file = space.files.get(file_id)
    if file and file.state == "deleted":
        raise SlackError("file_deleted")
    if not file or file.state != "complete":
        raise SlackError("file_not_found")
    return file


def open_modal(space: Workspace, args: Json) -> Json:
    user = space.triggers[args["trigger_id"]]
    user.modal = space.new_view(space.view_body(args["view"]))
    return {"view": user.modal.as_json()}


def update_view(space: Workspace, args: Json) -> Json:
    for user in space.users.values():
        for view in user.modal, user.home:
            if view and view.id == args["view_id"]:
                view.replace(space.view_body(args["view"]))
                return {"view": view.as_json()}
    raise SlackError("not_found")


def publish_view(space: Workspace, args: Json) -> Json:
    user, body = user_of(space, args["user_id"]), space.view_body(args["view"])
    if user.home:
        user.home.replace(body)
    else:
        user.home = space.new_view(body)
    return {"view": user.home.as_json()}


METHODS: dict[str, Callable[[Workspace, Json], Json]] = {
    "auth.test": auth_test,
    "chat.postMessage": post_message,
    "chat.postEphemeral": post_ephemeral,
    "chat.update": update_message,
    "chat.delete": delete_message,
    "conversations.info": channel_info,
    "conversations.list": conversations,
    "conversations.members": channel_members,
    "conversations.history": history,
    "conversations.replies": replies,
    "users.info": user_info,
    "users.conversations": conversations,
    "files.getUploadURLExternal": get_upload_url,
    "files.completeUploadExternal": complete_upload,
    "files.info": file_info,
    "files.delete": delete_file,
    "views.open": open_modal,
    "views.update": update_view,
    "views.publish": publish_view,
}
