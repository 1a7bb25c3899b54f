"""Filling in fields: what Slack's client accepts from a person, and the state that it sends."""

from collections.abc import Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any

from bot.sandbox.slack import reading
from bot.sandbox.slack.errors import CannotDo
from bot.sandbox.slack.reading import Json

MAX_INPUT = 3000
MAX_FILES = 10

MAX_FILE_BYTES = 10 * 1024 * 1024

# For each kind of field: the key of its value in a payload, and the key of its initial value in a block.
KEYS = {
    "plain_text_input": ("value", "initial_value"),
    "checkboxes": ("selected_options", "initial_options"),
    "multi_static_select": ("selected_options", "initial_options"),
    "radio_buttons": ("selected_option", "initial_option"),
    "static_select": ("selected_option", "initial_option"),
    "users_select": ("selected_user", "initial_user"),
    "multi_users_select": ("selected_users", "initial_users"),
    "datepicker": ("selected_date", "initial_date"),
    "datetimepicker": ("selected_date_time", "initial_date_time"),
    "file_input": ("files", ""),
}
LISTS = {"checkboxes", "multi_static_select", "multi_users_select", "file_input"}

Entered = Mapping[tuple[str, str], object]


def key(block: Json, element: Json) -> tuple[str, str]:
    return block["block_id"], element["action_id"]


def fields(blocks: list[Json]) -> list[tuple[Json, Json]]:
    return [(block, element) for block, element in reading.controls(blocks) if element["type"] in KEYS]


def find(controls: list[tuple[Json, Json]], name: str | tuple[str, str]) -> tuple[Json, Json]:
    """The first control with this label, block id, action id, or pair of ids."""
    for block, element in controls:
        if name in (reading.label(block, element), key(block, element), *key(block, element)):
            return block, element
    raise CannotDo(f"There is no {name!r} here, only {[reading.label(*control) for control in controls]}.")


def current(block: Json, element: Json, entered: Entered) -> Any:
    value = entered.get(key(block, element), element.get(KEYS[element["type"]][1]))
    return value or ([] if element["type"] in LISTS else None)


def state(blocks: list[Json], entered: Entered) -> Json:
    values: Json = {}
    for block, element in fields(blocks):
        field = {"type": element["type"], KEYS[element["type"]][0]: current(block, element, entered)}
        values.setdefault(block["block_id"], {})[element["action_id"]] = field
    return values


def require_filled(blocks: list[Json], entered: Entered) -> None:
    for block, element in fields(blocks):
        if block["type"] == "input" and not block.get("optional") and not current(block, element, entered):
            raise CannotDo(f"“{reading.label(block, element)}” is required.", block["block_id"])


def accept(block: Json, element: Json, given: Any) -> Any:
    """Turn what a person gives into the field's value. Files come back as (name, content) pairs."""
    if not given:
        return None
    try:
        if element["type"] not in LISTS:
            return _accept_one(element, given)
        chosen = given if isinstance(given, list) else [given]
        default = MAX_FILES if element["type"] == "file_input" else len(chosen)
        most = element.get("max_selected_items") or element.get("max_files") or default
        if len(chosen) > most:
            raise ValueError(f"choose at most {most}")
        return [_accept_one(element, one) for one in chosen]
    except ValueError as problem:
        raise CannotDo(f"“{reading.label(block, element)}”: {problem}.", block["block_id"]) from None


def _accept_one(element: Json, given: Any) -> Any:
    match element["type"]:
        case "plain_text_input":
            least, most = element.get("min_length", 0), element.get("max_length", MAX_INPUT)
            if not least <= len(given) <= most:
                raise ValueError(f"enter {least} to {most} characters, not {len(given)}")
            return given if element.get("multiline") else given.replace("\n", " ")
        case "users_select" | "multi_users_select":
            return given if isinstance(given, str) else given.id
        case "datepicker":
            return date.fromisoformat(str(given)).isoformat()
        case "datetimepicker":
            return int(given.timestamp() if isinstance(given, datetime) else given)
        case "file_input":
            return _file(element, given)
    return _option(element["options"], given)


def _option(options: list[Json], given: str) -> Json:
    by_label = {reading.unescape(option["text"]["text"]): option for option in options}
    by_value = {option["value"]: option for option in options}
    if option := by_value.get(given) or by_label.get(given):
        return option
    raise ValueError(f"{given!r} is not among {list(by_label)}")


def _file(element: Json, given: Path | tuple[str, bytes]) -> tuple[str, bytes]:
    name, content = (given.name, given.read_bytes()) if isinstance(given, Path) else given
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"{name} is over {MAX_FILE_BYTES >> 20} MB")
    if "filetypes" in element and Path(name).suffix[1:].lower() not in element["filetypes"]:
        raise ValueError(f"{name} is not one of these types: {', '.join(element['filetypes'])}")
    return name, content
