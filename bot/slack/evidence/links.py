"""Telling which of a person's links and files are in Slack, and listing them as sources."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from bot.slack.client.api import Installation, Json
from bot.sources.models import Source
from bot.sources.notices import GenericName
from bot.table.models import Person

_MESSAGE_PATH = re.compile(r"/archives/([A-Z0-9]+)/p(\d+)(\d{6})/?")
# A canvas, a list or another file: as a link, as a download, or as the desktop app shows it.
_FILE_PATH = re.compile(
    r"/(?:(?:docs|lists|files)/\w+/|files-pri/\w+-|canvas/|client/\w+/unified-files/(?:doc|list)/)(F[A-Z0-9]+)(?:/.*)?"
)
_FILE_ID = re.compile(r"F[A-Z0-9]+")
_PLAIN_MODES = ("hosted", "snippet")


@dataclass(frozen=True)
class MessageAddress:
    channel: str
    ts: str
    thread_ts: str  # The same as `ts` for a message that is not a reply.


def message_address(url: str) -> MessageAddress | None:
    parts = urlsplit(url)
    if not (found := _MESSAGE_PATH.fullmatch(parts.path)):
        return None
    ts = f"{found[2]}.{found[3]}"
    return MessageAddress(found[1], ts, parse_qs(parts.query).get("thread_ts", [ts])[0])


def file_id(location: str) -> str | None:
    """The id of the Slack file at a source's location, which is a link or the id itself."""
    if _FILE_ID.fullmatch(location):
        return location
    return found[1] if (found := _FILE_PATH.fullmatch(urlsplit(location).path)) else None


def as_slack_source(link: Source, installation: Installation) -> Source:
    """A link to a thread or a file in Slack becomes a source of that kind. Any other link stays as it is."""
    try:
        parts = urlsplit(link.location)
    except ValueError:
        return link
    if parts.netloc != urlsplit(installation.url).netloc and not f".{parts.hostname}".endswith(".slack.com"):
        return link
    if message_address(link.location):
        return link.model_copy(update={"kind": "thread", "name": GenericName(of="thread")})
    if file_id(link.location):
        return link.model_copy(update={"kind": "slack_file", "name": GenericName(of="slack_file")})
    return link


def upload_source(file: Json, by: Person) -> Source:
    """A file that came with a message or a form. If it is not plain bytes, or is a stub, its id is kept."""
    is_plain = file.get("mode", "hosted") in _PLAIN_MODES and file.get("url_private")
    location = file["url_private"] if is_plain else file["id"]
    return Source(kind="upload", name=file.get("name") or GenericName(of="file"), location=location, by=by)


def without_known_files(files: list[Source], known: list[Source]) -> list[Source]:
    """Each file once. Slack also attaches a file whose link is in the text, and a thread can repeat one."""
    seen = {file_id(each.location) for each in known if each.kind in ("upload", "slack_file")}
    by_id = {file_id(each.location) or each.location: each for each in files}
    return [source for id_, source in by_id.items() if id_ not in seen]
