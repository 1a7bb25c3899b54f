"""The workspace's things in the JSON that Slack sends."""

import mimetypes
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from bot import clock
from bot.sandbox.slack import forms, model
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace

# What Slack fills in when it gives a view back, by the type of object.
_DEFAULTS: dict[str, Json] = {
    "modal": {"clear_on_close": False, "notify_on_close": False, "submit": None, "external_id": ""},
    "plain_text": {"emoji": True},
    "mrkdwn": {"verbatim": False},
    "input": {"optional": False, "dispatch_action": False},
    "plain_text_input": {"dispatch_action_config": {"trigger_actions_on": ["on_enter_pressed"]}},
    "file_input": {"max_files": 10, "max_file_size_bytes": 10_000_000},
}


def user(space: Workspace, user: model.User) -> Json:
    if user.team_id == model.OTHER_TEAM_ID:  # Slack says little about people from other organisations.
        profile = {"real_name": user.name, "display_name": user.name, "team": user.team_id}
        return {"id": user.id, "team_id": user.team_id, "name": user.handle, "profile": profile}
    on_grid = {
        "id": user.id,
        "enterprise_id": model.ENTERPRISE_ID,
        "is_admin": user.org_admin,
        "is_owner": False,
        "teams": [user.team_id],
    }
    offset = clock.now().astimezone(ZoneInfo(user.tz)).utcoffset()
    return {
        "id": user.id,
        "team_id": user.team_id,
        "name": user.handle,
        "real_name": user.name,
        "profile": {"real_name": user.name, "display_name": user.name, "team": user.team_id},
        "tz": user.tz,
        "tz_offset": int(offset.total_seconds()) if offset else 0,
        "deleted": False,
        "is_bot": user.id == model.BOT_USER_ID,
        "is_admin": user.admin,
        "is_owner": False,
        "is_restricted": user.guest,
        "is_ultra_restricted": False,
        **({"enterprise_user": on_grid} if space.on_grid else {}),
    }


def channel(channel: model.Channel) -> Json:
    common = {"id": channel.id, "is_archived": channel.archived, "is_im": channel.kind == "im"}
    if channel.kind == "im":
        # A direct message has no name, and no `is_private` or `is_member` either.
        return common | {"user": channel.members[0]}
    return common | {
        "name": channel.name,
        "is_channel": True,
        "is_mpim": channel.kind == "mpim",
        "is_private": channel.kind != "public_channel",
        "is_member": channel.has_bot,
        "context_team_id": channel.team_id,
        "shared_team_ids": [channel.team_id],
        **(
            {f"is_{channel.restriction}": True}
            if channel.restriction and not channel.hides_restriction
            else {}
        ),
        "is_shared": channel.shared or channel.org_shared,
        "is_org_shared": channel.org_shared,
        "is_ext_shared": channel.shared,
    }


def channel_name(channel: model.Channel) -> str:
    """The name in a command or a click, which hides that of a private place."""
    return {"im": "directmessage", "private_channel": "privategroup"}.get(channel.kind, channel.name)


def message(space: Workspace, message: model.Message, *, with_metadata: bool = True) -> Json:
    found: Json = {"type": "message", "ts": message.ts}
    if replies := message.channel.thread(message.ts):
        found |= {"thread_ts": message.ts, "reply_count": len(replies), "latest_reply": replies[-1].ts}
    if message.deleted and replies:
        return found | {"subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."}
    if message.other_app:
        found |= {"bot_id": "B0OTHERAPP"}
    elif message.user == model.BOT_USER_ID:
        found |= {"bot_id": model.BOT_ID, "app_id": model.APP_ID}
    if message.username:
        # Under a custom name, a message has no `user`.
        found |= {"subtype": "bot_message", "username": message.username}
    else:
        found |= {"user": message.user, "team": space.users[message.user].team_id}
    optional = {
        "thread_ts": message.thread_ts,
        "blocks": message.content.expanded,
        "attachments": message.attachments,
        "metadata": with_metadata and message.metadata,
        "files": [_file_in(space, message.channel, attached) for attached in message.attached],
        "icons": message.icon_emoji and {"emoji": message.icon_emoji},
    }
    return found | {"text": message.text} | {key: value for key, value in optional.items() if value}


def _file_in(space: Workspace, channel: model.Channel, attached: model.File) -> Json:
    """In a Slack Connect channel, a message says only that a file is there. `files.info` gives the rest."""
    if channel.shared and attached.state != "deleted":
        return file_stub(attached)
    return file(space, attached)


def file_stub(file: model.File) -> Json:
    return {"id": file.id, "mode": "file_access", "file_access": "check_file_info"}


def file(space: Workspace, file: model.File) -> Json:
    if file.state == "deleted":
        return {"id": file.id, "mode": "tombstone"}
    if file.mode == "hidden_by_limit":
        return {"id": file.id, "mode": file.mode}
    name = quote(file.name, safe="")
    private_url = f"{space.origin}/files-pri/{model.TEAM_ID}-{file.id}"
    return {
        "id": file.id,
        "name": file.name,
        "title": file.title,
        "user": file.user,
        "size": file.size,
        "mode": file.mode,
        "mimetype": mimetype(file),
        "filetype": PurePosixPath(file.name).suffix[1:].lower(),
        "url_private": f"{private_url}/{name}",
        "url_private_download": f"{private_url}/download/{name}",
        "permalink": file_link(space, file),
        **file.details,
    }


def file_link(space: Workspace, file: model.File) -> str:
    if folder := {"quip": "docs", "list": "lists"}.get(file.mode):
        return f"{space.team_url}{folder}/{model.TEAM_ID}/{file.id}"
    return f"{space.team_url}files/{file.user}/{file.id}/{quote(file.name, safe='')}"


def file_channels(file: model.File) -> Json:
    """Where a file is shared, as far as the bot can see."""
    found: Json = {"channels": [], "groups": [], "ims": []}
    for channel in dict.fromkeys(message.channel for message in file.shares if not message.deleted):
        if channel.has_bot or channel.kind == "public_channel":
            found[{"public_channel": "channels", "im": "ims"}.get(channel.kind, "groups")].append(channel.id)
    return found


def mimetype(file: model.File) -> str:
    if file.mode == "quip":
        return "application/vnd.slack-docs"
    return mimetypes.guess_type(file.name)[0] or "application/octet-stream"


def shares(file: model.File) -> Json:
    found: Json = {}
    for message in file.shares:
        if not message.deleted:
            place = found.setdefault("public" if message.channel.kind == "public_channel" else "private", {})
            share = {"ts": message.ts} | ({"thread_ts": message.thread_ts} if message.thread_ts else {})
            place.setdefault(message.channel.id, []).append(share)
    return found


def view(space: Workspace, view: model.View) -> Json:
    stack = space.users[view.user].modals
    below = stack[: stack.index(view)] if view in stack else []
    return {
        "private_metadata": "",
        "callback_id": "",
        **_with_defaults(view.body),
        "id": view.id,
        "hash": view.hash,
        "team_id": model.TEAM_ID,
        "app_id": model.APP_ID,
        "bot_id": model.BOT_ID,
        "root_view_id": below[0].id if below else view.id,
        "previous_view_id": below[-1].id if below else None,
        "state": {"values": forms.state(view.blocks, view.entered)},
    }


def _with_defaults(node: Any) -> Any:
    if isinstance(node, list):
        return [_with_defaults(item) for item in node]
    if not isinstance(node, dict):
        return node
    return _DEFAULTS.get(node.get("type", ""), {}) | {
        name: _with_defaults(each) for name, each in node.items()
    }
