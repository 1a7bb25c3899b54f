"""Uploading, sharing, reading and deleting files."""

from functools import partial

from bot.sandbox.slack import wire
from bot.sandbox.slack.api.args import required, structure, whole_number
from bot.sandbox.slack.errors import Rejection, SlackError
from bot.sandbox.slack.model import BOT_USER_ID, Channel, Content, File
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace


def get_upload_url(space: Workspace, args: Json) -> Json:
    file = File(space.new_id("F"), required(args, "filename"), BOT_USER_ID, whole_number(args, "length"))
    if not file.size:
        raise Rejection("invalid_arguments", "length must be above zero")
    space.files[file.id] = file
    return {"file_id": file.id, "upload_url": f"{space.origin}/upload/{file.id}"}


def receive(space: Workspace, file_id: str, content: bytes) -> Json:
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


def info(space: Workspace, args: Json) -> Json:
    file = readable(space, required(args, "file"))
    return {"file": wire.file(space, file) | {"shares": wire.shares(file)} | wire.file_channels(file)}


def list_items(space: Workspace, args: Json) -> Json:
    file = readable(space, required(args, "list_id"))
    if file.mode != "list":
        raise SlackError("list_not_found")
    found, paging = space.page(file.items, args)
    return {"items": found, **paging}


def delete(space: Workspace, args: Json) -> Json:
    """The message that shared the file stays, and says that the file was deleted."""
    file = readable(space, required(args, "file"))
    if file.user != BOT_USER_ID:
        raise SlackError("cant_delete_file")
    file.state, file.content = "deleted", b""
    return {}


def readable(space: Workspace, file_id: str) -> File:
    file = space.files.get(file_id)
    if file and file.state == "deleted":
        raise SlackError("file_deleted")
    if not file or file.state != "complete":
        raise SlackError("file_not_found")
    if file.shares and not any(message.channel.has_bot for message in file.shares):
        raise SlackError("file_not_found")
    return file
