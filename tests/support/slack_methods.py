"""The Web API as strict as Slack is documented or reported to be. A method checks, and the sandbox's own acts."""

from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import NamedTuple

from bot.sandbox.slack import api
from bot.sandbox.slack.api import SlackError
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import BOT_USER_ID, TEAM_ID, Content
from tests.support import slack_limits as limits
from tests.support.slack_errors import Rejection, flag, required, structure, whole_number
from tests.support.slack_reading import expanded_blocks
from tests.support.slack_things import ENTERPRISE_ID, OTHER_TEAM_ID

MAX_USERNAME = 80
RESPONSE_URL_USES = 5
RESPONSE_URL_LIFE_S = 30 * 60
TRIGGER_LIFE_S = 3

_SCOPE_PREFIX = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}


def auth_test(space, args):
    return api.auth_test(space, args) | {
        "team": "Stand-in",
        "team_id": ENTERPRISE_ID if space.org_wide else TEAM_ID,
        "is_enterprise_install": space.org_wide,
        **({"enterprise_id": ENTERPRISE_ID} if space.on_grid else {}),
        **({"expires_in": space.token_life_s} if space.token_life_s else {}),
    }


def teams(space, args):
    found, paging = space.page(space.granted_teams, args)
    return {"teams": [{"id": team_id, "name": team_id} for team_id in found], **paging}


def post_message(space, args):
    if required(args, "channel") not in space.users:
        channel = space.writable_channel(args["channel"])
        limits.check_restriction(channel, is_reply=bool(args.get("thread_ts")))
        limits.check_file_links(space, channel, args)
    # Without the scope, Slack ignores a custom name and icon and reports nothing.
    custom = args if "chat:write.customize" in space.scopes else {}
    checked = {
        "username": custom.get("username", "")[:MAX_USERNAME] or None,
        "icon_emoji": custom.get("icon_emoji"),
        "metadata": limits.checked_metadata(args.get("metadata")),
    }
    sent = api.post_message(space, args | checked)
    message = space.channels[sent["channel"]].by_ts[sent["ts"]]
    message.may_unfurl = flag(args, "unfurl_links", True) or flag(args, "unfurl_media", True)
    return sent


def post_ephemeral(space, args):
    channel = space.writable_channel(required(args, "channel"))
    if required(args, "user") not in channel.members:
        raise SlackError("user_not_in_channel")
    return api.post_ephemeral(space, args)


def update_message(space, args):
    if space.visible_channel(required(args, "channel")).archived:
        raise SlackError("is_inactive")
    message = api.message_at(space.writable_channel(args["channel"]), required(args, "ts"))
    limits.check_file_links(space, message.channel, args)
    if message.user != BOT_USER_ID:
        raise SlackError("cant_update_message")
    if {block["type"] for block in expanded_blocks(message.content)} == {"rich_text"}:
        space.content(args)  # A fault in the new content is named first.
        raise Rejection("block_mismatch", "the message is only rich text")
    limits.checked_metadata(args.get("metadata"))
    return api.update_message(space, args) | {"text": message.text}


def delete_message(space, args):
    message = api.message_at(space.writable_channel(required(args, "channel")), required(args, "ts"))
    if message.user != BOT_USER_ID or (message.username and space.faults.keep_custom_names):
        raise SlackError("cant_delete_message")
    return api.delete_message(space, args)


def get_permalink(space, args):
    message = api.message_at(space.visible_channel(required(args, "channel")), required(args, "message_ts"))
    return {"channel": message.channel.id, "permalink": message.permalink}


def respond(space, key, args):
    url = space.response_urls.get(key)
    if not url:
        raise SlackError("invalid_url")
    if space.now() - space.issued_at[key] > RESPONSE_URL_LIFE_S:
        raise Rejection("expired_url")
    if space.uses[key] >= RESPONSE_URL_USES:
        raise Rejection("used_url")
    space.uses[key] += 1
    flags = {
        "delete_original": flag(args, "delete_original"),
        "replace_original": flag(args, "replace_original", True),
    }
    if not url.source or not any(flags.values()):
        space.answer(url.user, url.channel, args)
        return {}
    # The click may have come from a stale copy.
    whispered = {message.ts: message for message in url.user.ephemerals}
    url.source = whispered.get(url.source.ts) or api.message_at(url.channel, url.source.ts)
    return api.respond(space, key, args | flags)


def join(space, args):
    channel = space.visible_channel(required(args, "channel"))
    if channel.kind != "public_channel":
        raise SlackError("method_not_supported_for_channel_type")
    if channel.archived:
        raise SlackError("is_archived")
    if channel.has_bot:
        return {"channel": channel.as_json(), "warning": "already_in_channel"}
    channel.members.append(BOT_USER_ID)
    return {"channel": channel.as_json()}


def channel_info(space, args):
    _check_listed(space, args)
    return api.channel_info(space, args)


def channel_members(space, args):
    _check_listed(space, args)
    found, paging = space.page(api.channel_members(space, args)["members"], args)
    return {"members": found, **paging}


def history(space, args):
    found, paging = space.page(api.between(_readable_channel(space, args).roots(), args)[::-1], args)
    return {"messages": _sent(found, args), **paging}


def replies(space, args):
    _readable_channel(space, args)
    required(args, "ts")
    first, *rest = api.thread_at(space, args)
    found, paging = space.page(rest, args)
    return {"messages": _sent([first, *found], args), **paging}  # The root leads every page.


def user_info(space, args):
    user = api.user_of(space, required(args, "user"))
    has_locale = flag(args, "include_locale") and user.team_id != OTHER_TEAM_ID
    return {"user": user.as_json(space.on_grid) | ({"locale": user.locale} if has_locale else {})}


def user_list(space, args):
    team_id = _team_id(space, args)
    found, paging = space.page([user for user in space.users.values() if user.team_id == team_id], args)
    return {"members": [user.as_json(space.on_grid) for user in found], **paging}


def user_conversations(space, args):
    user = api.user_of(space, args.get("user") or BOT_USER_ID)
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
    return {"channels": [channel.as_json() for channel in found], **paging}


def public_channels(space, args):
    if args.get("types", "public_channel") != "public_channel":
        raise Rejection("invalid_types", "the stand-in lists only public channels")
    team_id = _team_id(space, args)
    channels = [
        each for each in space.channels.values() if each.kind == "public_channel" and each.team_id == team_id
    ]
    found, paging = space.page(channels, args)
    return {"channels": [channel.as_json() for channel in found], **paging}


def user_groups(space, args):
    """Every group belongs to the first workspace."""
    names = space.names if _team_id(space, args) == TEAM_ID else {}
    return {"usergroups": [{"id": id_, "handle": name[1:]} for id_, name in names.items() if id_[0] == "S"]}


def _team_id(space, args):
    return required(args, "team_id") if space.org_wide else TEAM_ID


def _check_listed(space, args):
    channel = space.visible_channel(required(args, "channel"))
    space.require_scope(f"{_SCOPE_PREFIX[channel.kind]}:read")


def _readable_channel(space, args):
    channel = space.joined_channel(required(args, "channel"))
    space.require_scope(f"{_SCOPE_PREFIX[channel.kind]}:history")
    for name in ("oldest", "latest"):
        try:
            Decimal(str(args.get(name) or 0))
        except InvalidOperation:
            raise Rejection(f"invalid_ts_{name}") from None
    return channel


def _sent(messages, args):
    return [message.as_json(with_metadata=flag(args, "include_all_metadata")) for message in messages]


def get_upload_url(space, args):
    if space.faults.uploads_off:
        raise SlackError("file_uploads_disabled")
    required(args, "filename")
    if not (size := whole_number(args, "length")):
        raise Rejection("invalid_arguments", "length must be above zero")
    place = api.get_upload_url(space, args)
    space.files[place["file_id"]].announced_size = size
    return place


def receive_file(space, file_id, content):
    file = space.files.get(file_id)
    if file and file.state in ("awaited", "uploaded") and len(content) != file.announced_size:
        raise Rejection(
            "invalid_length", f"{len(content)} bytes came, and {file.announced_size} were announced"
        )
    return api.receive_file(space, file_id, content)


def complete_upload(space, args):
    entries = structure(required(args, "files"), "invalid_arguments")
    files = [space.files[entry["id"]] for entry in entries if entry.get("id") in space.files]
    if len(files) < len(entries) or any(file.state != "uploaded" for file in files):
        raise SlackError("file_not_found", "a file must be uploaded first, and completed only once")
    channel = space.writable_channel(args["channel_id"]) if args.get("channel_id") else None
    comment = _comment(space, args)
    for file, entry in zip(files, entries, strict=True):
        file.title, file.state = entry.get("title"), "complete"
    if channel:
        space.share_later(partial(_share, space, channel, comment, args.get("thread_ts"), files))
    # Slack shares the file after it has answered, so only `files.info` tells which message holds it.
    return {"files": [file.as_json() | {"shares": {}} for file in files]}


def _share(space, channel, comment, thread_ts, files):
    if all(file.state == "complete" for file in files):
        space.post(channel, BOT_USER_ID, comment, thread_ts, attached=files)


def _comment(space, args):
    if args.get("initial_comment"):
        return space.content({"text": args["initial_comment"]})
    if not args.get("blocks"):
        return Content("")
    content = space.content({"blocks": args["blocks"]})
    if any(block["type"] == "markdown" for block in content.blocks):
        raise Rejection("internal_error", "a file's message cannot hold a markdown block")
    return content


def file_info(space, args):
    """It lists a channel only if the bot can see it."""
    readable_file(space, required(args, "file"))
    file = api.file_info(space, args)["file"]
    for kind in ("groups", "ims"):
        file[kind] = [channel_id for channel_id in file[kind] if space.channels[channel_id].has_bot]
    return {"file": file}


def delete_file(space, args):
    if readable_file(space, required(args, "file")).user != BOT_USER_ID:
        raise SlackError("cant_delete_file")
    return api.delete_file(space, args)


def list_items(space, args):
    file = readable_file(space, required(args, "list_id"))
    if file.mode != "list":
        raise SlackError("list_not_found")
    found, paging = space.page(file.items, args)
    return {"items": found, **paging}


def readable_file(space, file_id):
    file = api.file_of(space, file_id)
    if file.shares and not any(message.channel.has_bot for message in file.shares):
        raise SlackError("file_not_found")
    return file


def open_modal(space, args):
    body = space.checked_view(args.get("view"), "modal")
    _spend_trigger(space, args).keep_modals([])
    return api.open_modal(space, args | {"view": body})


def push_view(space, args):
    body = space.checked_view(args.get("view"), "modal")
    user = _spend_trigger(space, args)
    if not user.modal:
        raise SlackError("not_found", "no modal is open")
    return {"view": space.push_modal(user, body).as_json()}


def update_view(space, args):
    name = args.get("external_id") or required(args, "view_id")
    on_show = (view for user in space.users.values() for view in (*user.modals, user.home) if view)
    view = next((view for view in on_show if name in (view.id, view.body.get("external_id"))), None)
    if not view:
        raise SlackError("not_found")
    body = space.checked_view(args.get("view"), view.body["type"])
    _check_hash(view, args)
    view.replace(body)
    return {"view": view.as_json()}


def publish_view(space, args):
    user = space.users.get(required(args, "user_id"))
    if not user:
        raise Rejection("invalid_arguments", "user_id is not a user")
    body = space.checked_view(args.get("view"), "home")
    if user.home:
        _check_hash(user.home, args)
    return api.publish_view(space, args | {"view": body})


def _check_hash(view, args):
    if args.get("hash") not in (None, view.hash):
        raise SlackError("hash_conflict")


def _spend_trigger(space, args):
    trigger_id = required(args, "trigger_id")
    if trigger_id not in space.triggers:
        raise Rejection("invalid_trigger_id")
    if space.uses[trigger_id]:
        raise Rejection("exchanged_trigger_id")
    if space.now() - space.issued_at[trigger_id] > TRIGGER_LIFE_S:
        raise Rejection("expired_trigger_id")
    space.uses[trigger_id] += 1
    return space.triggers[trigger_id]


class Method(NamedTuple):
    run: Callable[..., Json]
    scope: str | None = None
    takes_json: bool = True


# A method with no scope here either needs none, or needs one that depends on the kind of channel.
METHODS = {
    "auth.test": Method(auth_test),
    "auth.teams.list": Method(teams, takes_json=False),
    "blocks.validate": Method(limits.validate_blocks),
    "chat.postMessage": Method(post_message, "chat:write"),
    "chat.postEphemeral": Method(post_ephemeral, "chat:write"),
    "chat.update": Method(update_message, "chat:write"),
    "chat.delete": Method(delete_message, "chat:write"),
    "chat.getPermalink": Method(get_permalink, takes_json=False),
    "conversations.join": Method(join, "channels:join"),
    "conversations.info": Method(channel_info, takes_json=False),
    "conversations.list": Method(public_channels, "channels:read", takes_json=False),
    "conversations.members": Method(channel_members, takes_json=False),
    "conversations.history": Method(history),
    "conversations.replies": Method(replies, takes_json=False),
    "users.list": Method(user_list, "users:read", takes_json=False),
    "users.info": Method(user_info, "users:read", takes_json=False),
    "users.conversations": Method(user_conversations, takes_json=False),
    "usergroups.list": Method(user_groups, "usergroups:read"),
    "views.open": Method(open_modal),
    "views.push": Method(push_view),
    "views.update": Method(update_view),
    "views.publish": Method(publish_view),
    "files.getUploadURLExternal": Method(get_upload_url, "files:write", takes_json=False),
    "files.completeUploadExternal": Method(complete_upload, "files:write", takes_json=False),
    "files.info": Method(file_info, "files:read", takes_json=False),
    "files.delete": Method(delete_file, "files:write"),
    "slackLists.items.list": Method(list_items, "lists:read"),
}
