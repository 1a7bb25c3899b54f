"""The Web API's methods: about the app, then messages, channels and people, files, and views."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from functools import partial

from bot.sandbox.slack import wire
from bot.sandbox.slack.errors import Rejection, SlackError, flag, required, structure, whole_number
from bot.sandbox.slack.model import (
    BOT_ID,
    BOT_USER_ID,
    ENTERPRISE_ID,
    OTHER_TEAM_ID,
    TEAM_ID,
    Channel,
    Content,
    File,
    Message,
    User,
    View,
)
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace

MAX_USERNAME = 80
RESPONSE_URL_USES = 5
RESPONSE_URL_LIFE_S = 30 * 60

_SCOPE_PREFIX = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}

TRIGGER_LIFE_S = 3


def auth_test(space: Workspace, _: Json) -> Json:
    return {
        "url": space.team_url,
        "team": "Stand-in",
        "user": space.users[BOT_USER_ID].handle,
        "team_id": ENTERPRISE_ID if space.org_wide else TEAM_ID,
        "user_id": BOT_USER_ID,
        "bot_id": BOT_ID,
        "is_enterprise_install": space.org_wide,
        **({"enterprise_id": ENTERPRISE_ID} if space.on_grid else {}),
        **({"expires_in": space.token_life_s} if space.token_life_s else {}),
    }


def post_message(space: Workspace, args: Json) -> Json:
    target = required(args, "channel")
    channel = space.dm_with(space.users[target]) if target in space.users else space.writable_channel(target)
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


def post_ephemeral(space: Workspace, args: Json) -> Json:
    channel = space.writable_channel(required(args, "channel"))
    if required(args, "user") not in channel.members:
        raise SlackError("user_not_in_channel")
    message = space.post_ephemeral(
        channel, space.users[args["user"]], space.content(args), args.get("thread_ts")
    )
    return {"message_ts": message.ts}


def update_message(space: Workspace, args: Json) -> Json:
    if space.visible_channel(required(args, "channel")).archived:
        raise SlackError("is_inactive")
    message = message_at(space.writable_channel(required(args, "channel")), required(args, "ts"))
    if message.user != BOT_USER_ID:
        raise SlackError("cant_update_message")
    content = space.content(args)
    if {block["type"] for block in message.content.expanded} == {"rich_text"}:
        raise Rejection("block_mismatch", "the message is only rich text")
    message.metadata = space.metadata(args.get("metadata")) or message.metadata
    space.edit(message, content)
    sent = wire.message(space, message)
    return {"channel": message.channel.id, "ts": message.ts, "text": message.text, "message": sent}


def delete_message(space: Workspace, args: Json) -> Json:
    message = message_at(space.writable_channel(required(args, "channel")), required(args, "ts"))
    if message.user != BOT_USER_ID:
        raise SlackError("cant_delete_message")
    space.delete(message)
    return {"channel": message.channel.id, "ts": message.ts}


def message_at(channel: Channel, ts: str) -> Message:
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
    original = whispered.get(url.source.ts) or message_at(url.channel, url.source.ts)
    if flag(args, "delete_original"):
        space.delete(original)
    else:
        space.edit(original, space.content(args))
    return {}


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


def channel_info(space: Workspace, args: Json) -> Json:
    return {"channel": wire.channel(_listed(space, args))}


def channel_members(space: Workspace, args: Json) -> Json:
    found, paging = space.page(_listed(space, args).members, args)
    return {"members": found, **paging}


def history(space: Workspace, args: Json) -> Json:
    found, paging = space.page(_between(_readable_channel(space, args).roots(), args)[::-1], args)
    return {"messages": _sent(space, found, args), **paging}


def replies(space: Workspace, args: Json) -> Json:
    channel = _readable_channel(space, args)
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


def _readable_channel(space: Workspace, args: Json) -> Channel:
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


def user_groups(space: Workspace, args: Json) -> Json:
    """Every group belongs to the first workspace."""
    team_id = required(args, "team_id") if space.org_wide else TEAM_ID
    names = space.names if team_id == TEAM_ID else {}
    return {"usergroups": [{"id": id_, "handle": name[1:]} for id_, name in names.items() if id_[0] == "S"]}


def get_upload_url(space: Workspace, args: Json) -> Json:
    file = File(space.new_id("F"), required(args, "filename"), BOT_USER_ID, whole_number(args, "length"))
    if not file.size:
        raise Rejection("invalid_arguments", "length must be above zero")
    space.files[file.id] = file
    return {"file_id": file.id, "upload_url": f"{space.origin}/upload/{file.id}"}


def receive_file(space: Workspace, file_id: str, content: bytes) -> Json:
    file = space.files.get(file_id)
    if not file or file.state not in ("awaited", "uploaded"):
        raise SlackError("file_not_found")
    if len(content) != file.size:
        raise Rejection("invalid_length", f"{len(content)} bytes came, and {file.size} were announced")
    file.content, file.state = content, "uploaded"
    return {}


def complete_upload(space: Workspace, args: Json) -> Json:
    entries = structure(required(args, "files"), "invalid_arguments")
    files = [space.files[entry["id"]] for entry in entries if entry.get("id") in space.files]
    if len(files) < len(entries) or any(file.state != "uploaded" for file in files):
        raise SlackError("file_not_found", "a file must be uploaded first, and completed only once")
    channel = space.writable_channel(args["channel_id"]) if args.get("channel_id") else None
    comment = _comment(space, args)
    for file, entry in zip(files, entries, strict=True):
        file.title, file.state = entry.get("title") or file.name, "complete"
    if channel:
        space.share_later(partial(_share, space, channel, comment, args.get("thread_ts"), files))
    # Slack shares the file after it has answered, so only `files.info` tells which message holds it.
    return {"files": [wire.file(space, file) | {"shares": {}} for file in files]}


def _share(
    space: Workspace, channel: Channel, comment: Content, thread_ts: str | None, files: list[File]
) -> None:
    if all(file.state == "complete" for file in files):
        space.post(channel, BOT_USER_ID, comment, thread_ts, attached=files)


def _comment(space: Workspace, args: Json) -> Content:
    if args.get("initial_comment"):
        return space.content({"text": args["initial_comment"]})
    if not args.get("blocks"):
        return Content("")
    content = space.content({"blocks": args["blocks"]})
    if any(block["type"] == "markdown" for block in content.blocks):
        raise Rejection("internal_error", "a file's message cannot hold a markdown block")
    return content


def file_info(space: Workspace, args: Json) -> Json:
    file = readable_file(space, required(args, "file"))
    return {"file": wire.file(space, file) | {"shares": wire.shares(file)} | wire.file_channels(file)}


def delete_file(space: Workspace, args: Json) -> Json:
    """The message that shared the file stays, and says that the file was deleted."""
    file = readable_file(space, required(args, "file"))
    if file.user != BOT_USER_ID:
        raise SlackError("cant_delete_file")
    file.state, file.content = "deleted", b""
    return {}


def readable_file(space: Workspace, file_id: str) -> File:
    file = space.files.get(file_id)
    if file and file.state == "deleted":
        raise SlackError("file_deleted")
    if not file or file.state != "complete":
        raise SlackError("file_not_found")
    if file.shares and not any(message.channel.has_bot for message in file.shares):
        raise SlackError("file_not_found")
    return file


def open_modal(space: Workspace, args: Json) -> Json:
    body = space.view(args.get("view"), "modal")
    user = spend_trigger(space, args)
    user.modals.clear()
    return {"view": wire.view(space, space.push_modal(user, body))}


def update_view(space: Workspace, args: Json) -> Json:
    name = args.get("external_id") or required(args, "view_id")
    on_show = (view for user in space.users.values() for view in (*user.modals, user.home) if view)
    view = next((view for view in on_show if name in (view.id, view.body.get("external_id"))), None)
    if not view:
        raise SlackError("not_found")
    _replace_view(view, space.view(args.get("view"), view.body["type"]), args)
    return {"view": wire.view(space, view)}


def publish_view(space: Workspace, args: Json) -> Json:
    user = space.users.get(required(args, "user_id"))
    if not user:
        raise Rejection("invalid_arguments", "user_id is not a user")
    body = space.view(args.get("view"), "home")
    if user.home:
        _replace_view(user.home, body, args)
    else:
        user.home = space.view_type(space.new_id("V"), user.id, body, space.names)
    return {"view": wire.view(space, user.home)}


def apply_response(space: Workspace, view: View, response: Json) -> None:
    """Do what the app's acknowledgement of a submitted form asks."""
    user = space.users[view.user]
    match response.get("response_action"):
        case None if not response:
            user.modals = [other for other in user.modals if other is not view]
        case "clear":
            user.modals.clear()
        case "update":
            view.replace(space.view(response.get("view"), "modal"))
        case "push":
            space.push_modal(user, space.view(response.get("view"), "modal"))
        case "errors":
            errors = response.get("errors") or {}
            inputs = {block["block_id"] for block in view.blocks if block["type"] == "input"}
            if not errors or not inputs.issuperset(errors):
                raise Rejection("invalid_response", f"errors must name input blocks, not {list(errors)}")
            view.errors = errors
        case _:
            raise Rejection("invalid_response", "a form's acknowledgement is empty or has a response_action")


def _replace_view(view: View, body: Json, args: Json) -> None:
    if args.get("hash") not in (None, view.hash):
        raise SlackError("hash_conflict")
    view.replace(body)


def spend_trigger(space: Workspace, args: Json) -> User:
    trigger = space.triggers.get(required(args, "trigger_id"))
    if not trigger:
        raise Rejection("invalid_trigger_id")
    if trigger.used:
        raise Rejection("exchanged_trigger_id")
    if space.now() - trigger.issued_at > TRIGGER_LIFE_S:
        raise Rejection("expired_trigger_id")
    trigger.used = True
    return trigger.user
