"""A Slack list as a table. Its CSV export would hold only the rows of one view, so the items are asked for."""

from typing import Any

from bot.core.domain.source import Evidence
from bot.core.notices.slack_sources import BlocksNotRead
from bot.documents import notation
from bot.slack.client.api import Json, SlackApi
from bot.slack.client.block_text import BlockText, unix_time
from bot.slack.client.directory import PATIENT_NAME_WAIT_S, Directory

_AS_WRITTEN = ("number", "date", "email", "phone", "rating")


async def read_list(api: SlackApi, directory: Directory, file: Json) -> Evidence:
    items = await api.pages("slackLists.items.list", "items", list_id=file["id"])
    metadata = file.get("list_metadata") or {}
    columns = metadata.get("schema") or []
    rows = [{field.get("column_id"): field for field in item.get("fields") or ()} for item in items]
    cells = [[_as_block(column, row.get(column["id"], {})) for column in columns] for row in rows]
    writer = BlockText(await directory.names_in(cells, wait_s=PATIENT_NAME_WAIT_S))
    header = [{"type": "raw_text", "text": column.get("name", "")} for column in columns]
    table = writer.blocks([{"type": "table", "rows": [header, *cells]}])
    notes = (BlocksNotRead(count=writer.unread),) if writer.unread else ()
    return Evidence(
        name=file["title"], text="\n\n".join(filter(None, [metadata.get("description"), table])), notes=notes
    )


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
