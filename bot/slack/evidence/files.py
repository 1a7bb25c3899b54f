"""A file in Slack as a source: an upload, a canvas, a list, or a link to one of these."""

import re
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from bot.documents import notation
from bot.documents.model import SIGN_IN, SLACK_CANVAS, Hints, Unreadable
from bot.slack.client.api import Json, Rejected, SlackApi
from bot.slack.client.directory import PATIENT_NAME_WAIT_S, Directory
from bot.slack.client.message_content import BlockText, unix_time
from bot.slack.evidence.access import Access, asking_slack
from bot.sources.models import Evidence, Source
from bot.sources.notices import BlocksNotRead, GenericName, NotInSlack, Reason, ScopeMissing
from bot.sources.reader import Reader
from bot.table.models import Person

# A canvas, a list or another file: as a link, as a download, or as the desktop app shows it.
_FILE_PATH = re.compile(
    r"/(?:(?:docs|lists|files)/\w+/|files-pri/\w+-|canvas/|client/\w+/unified-files/(?:doc|list)/)(F[A-Z0-9]+)(?:/.*)?"
)
_FILE_ID = re.compile(r"F[A-Z0-9]+")
_PLAIN_MODES = ("hosted", "snippet")
_AS_WRITTEN = ("number", "date", "email", "phone", "rating")
_FILE_HOSTS = ("files.slack.com", "files-origin.slack.com")
_CANVAS_MODES = ("quip", "canvas")
_ABSENT: dict[str, Reason] = {
    "file_deleted": "file_deleted",
    "tombstone": "file_deleted",
    "hidden_by_limit": "hidden_by_limit",
    **dict.fromkeys(("file_not_found", "not_visible", "access_denied", "list_not_found"), "file_hidden"),
}
_CANVAS_MENTION = re.compile(r"(?<!\w)(?:@[UW]|#[CG])(?=[A-Z]*\d)[A-Z0-9]{8,}\b")


def file_id(location: str) -> str | None:
    """The id of the Slack file at a source's location, which is a link or the id itself."""
    if _FILE_ID.fullmatch(location):
        return location
    return found[1] if (found := _FILE_PATH.fullmatch(urlsplit(location).path)) else None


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


async def _read_list(api: SlackApi, directory: Directory, file: Json) -> Evidence:
    """A list as a table. Its CSV export would hold only the rows of one view, so the items are asked for."""
    items = await api.pages("slackLists.items.list", "items", list_id=file["id"])
    metadata = file.get("list_metadata") or {}
    columns = metadata.get("schema") or []
    rows = [{field.get("column_id"): field for field in item.get("fields") or ()} for item in items]
    cells = [[_as_block(column, row.get(column["id"], {})) for column in columns] for row in rows]
    writer = BlockText(await directory.names_in(cells, wait_s=PATIENT_NAME_WAIT_S))
    header = [{"type": "raw_text", "text": column.get("name", "")} for column in columns]
    grid = writer.blocks([{"type": "table", "rows": [header, *cells]}])
    notes = [BlocksNotRead(count=writer.unread)] if writer.unread else []
    return Evidence.written(file["title"], [metadata.get("description", ""), grid], notes)


def _as_block(column: Json, field: Json) -> Json:
    """A cell as rich text, in which people and channels get their names as they do in a message."""
    if field.get("rich_text"):
        return {"type": "rich_text", "elements": field["rich_text"]}
    elements = [each for element in _elements(column, field) for each in (_text(", "), element)]
    return {"type": "rich_text_section", "elements": elements[1:]}


def _elements(column: Json, field: Json) -> list[Json]:
    if column.get("type") in ("checkbox", "todo_completed"):
        return [_text(notation.tick(field.get("checkbox") in (True, [True])))]
    labels = {each["value"]: each["label"] for each in (column.get("options") or {}).get("choices") or ()}

    def values(*kinds: str) -> list[Any]:
        return [value for kind in kinds for value in field.get(kind) or ()]

    elements = [
        *(_text(labels.get(value, value)) for value in values("select")),
        *map(_text, values(*_AS_WRITTEN)),
        *(_text(unix_time(seconds)) for seconds in values("timestamp")),
        *({"type": kind, f"{kind}_id": id_} for kind in ("user", "channel") for id_ in values(kind)),
        *(
            {"type": "link", "url": each.get("originalUrl"), "text": each.get("displayName") or ""}
            for each in values("link")
        ),
        *(_text(each.get("value", "")) for each in values("message")),
        *({"type": "attachment"} for _ in values("attachment", "reference")),
    ]
    return elements or [_text(field.get("text") or field.get("value") or "")]


def _text(value: object) -> Json:
    return {"type": "text", "text": str(value)}


@dataclass(frozen=True)
class SlackFiles:
    """Reads files with the bot's token."""

    api: SlackApi
    directory: Directory
    reader: Reader

    async def read_upload(self, name: str, location: str) -> Evidence:
        """A file that a person has just given. `location` is where to download it, or its id."""
        if location == file_id(location):
            return await self._read(await self._info(location))
        return await self.reader.read_file(name, await self._download(location))

    async def read_source(self, access: Access) -> Evidence:
        """Anyone who sees a message can open its upload. A canvas, a list or a linked file has its own readers."""
        source = access.source
        id_ = file_id(source.location)
        if source.kind == "upload" and source.location != id_:
            return await self.reader.read_given_file(source, await self._download(source.location))
        assert id_
        file, restricted = await self._info(id_), False
        if source.kind != "upload" or file.get("mode") in (*_CANVAS_MODES, "list"):
            async with asking_slack():
                restricted = await access.check_file(file)
        if file.get("mode") == "external" and file.get("url_private"):
            reading = await self.reader.read_link(file["url_private"], access.here)
            reading = replace(reading, holds_pictures=False)
            restricted |= reading.for_members and await self.directory.has_outsiders(access.here.id)
        else:
            reading = await self._read(file, pictures_only=source.pictures_of is not None)
        return replace(reading, private=True, restricted=restricted)

    async def _info(self, id_: str) -> Json:
        async with asking_slack():
            try:
                file: Json = (await self.api.call_with_retry("files.info", file=id_))["file"]
            except Rejected as rejected:
                if rejected.code not in _ABSENT:
                    raise
                raise Unreadable(NotInSlack(reason=_ABSENT[rejected.code])) from None
        if reason := _ABSENT.get(file.get("mode", "")) or _ABSENT.get(file.get("file_access", "")):
            raise Unreadable(NotInSlack(reason=reason))
        return file

    async def _read(self, file: Json, pictures_only: bool = False) -> Evidence:
        if file.get("mode") == "list":
            async with asking_slack(optional_scope="lists:read"):
                return await _read_list(self.api, self.directory, file)
        if file.get("mode") == "external" or not file.get("url_private"):
            raise Unreadable(NotInSlack(reason="no_content"))
        data = await self._download(file["url_private"])
        if file.get("mode") in _CANVAS_MODES:
            return await self._read_canvas(file.get("title") or file["name"], data)
        return await self.reader.read_file(file["name"], data, pictures_only=pictures_only)

    async def _read_canvas(self, title: str, data: bytes) -> Evidence:
        try:
            found = await self.reader.extract(data, Hints(title, SLACK_CANVAS, "utf-8"))
        except Unreadable as error:
            if error.notice == SIGN_IN:
                raise Unreadable(ScopeMissing(scope="canvases:read")) from None
            raise
        tokens = [f"<{mention}>" for mention in _CANVAS_MENTION.findall(found.text)]
        names = await self.directory.names_in(tokens, wait_s=PATIENT_NAME_WAIT_S)
        text = _CANVAS_MENTION.sub(lambda mention: mention[0][0] + names[mention[0][1:]], found.text)
        return Evidence.of(replace(found, text=text), title)

    async def _download(self, url: str) -> bytes:
        hosts = [*_FILE_HOSTS, urlsplit(self.api.client.base_url).hostname or ""]
        headers = {"Authorization": f"Bearer {self.api.client.token}"}
        return await self.reader.download(
            url, headers=headers, trusted_hosts=hosts, proxy=self.api.client.proxy
        )
