"""Filling in fields: what Slack's client accepts from a person, and the state that it sends."""

from collections.abc import Mapping
from datetime import date, datetime, tzinfo
from typing import Any

from bot.sandbox.slack import reading
from bot.sandbox.slack.reading import Json

MAX_INPUT = 3000
MAX_FILES = 10
MAX_FILE_BYTES = 10 * 1024 * 1024

# For each kind of field: the name of its value in a payload, and the name of its initial value in a block.
NAMES = {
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

Key = tuple[str, str]  # A control's block id and action id.
Entered = Mapping[Key, object]


class CannotDo(Exception):
    """Slack's client would not let a person do this: no such button, or a required field left empty."""

    def __init__(self, message: str, block_id: str | None = None) -> None:
        super().__init__(message)
        self.block_id = block_id


def key(block: Json, element: Json) -> Key:
    return block["block_id"], element["action_id"]


def fields(blocks: list[Json]) -> list[tuple[Json, Json]]:
    return [(block, element) for block, element in reading.controls(blocks) if element["type"] in NAMES]


def find(blocks: list[Json], wanted: Key) -> tuple[Json, Json]:
    for control in reading.controls(blocks):
        if key(*control) == wanted:
            return control
    raise CannotDo("That button or field is gone.")


def current(block: Json, element: Json, entered: Entered) -> Any:
    value = entered.get(key(block, element), element.get(NAMES[element["type"]][1]))
    return value or ([] if element["type"] in LISTS else None)


def field_state(block: Json, element: Json, entered: Entered) -> Json:
    return {"type": element["type"], NAMES[element["type"]][0]: current(block, element, entered)}


def state(blocks: list[Json], entered: Entered) -> Json:
    values: Json = {}
    for block, element in fields(blocks):
        values.setdefault(block["block_id"], {})[element["action_id"]] = field_state(block, element, entered)
    return values


def require_filled(blocks: list[Json], entered: Entered) -> None:
    for block, element in fields(blocks):
        if block["type"] == "input" and not block.get("optional") and not current(block, element, entered):
            raise CannotDo(f"“{reading.label(block, element)}” is required.", block["block_id"])


def accept(block: Json, element: Json, given: Any, zone: tzinfo) -> Any:
    """Turn the text that a browser sends into the field's value. A file is, and stays, its name and content."""
    if not given:
        return None
    try:
        if element["type"] not in LISTS:
            return _accept_one(element, given, zone)
        default = MAX_FILES if element["type"] == "file_input" else len(given)
        most = element.get("max_selected_items") or element.get("max_files") or default
        if len(given) > most:
            raise ValueError(f"choose at most {most}")
        return [_accept_one(element, one, zone) for one in given]
    except ValueError as problem:
        raise CannotDo(f"“{reading.label(block, element)}”: {problem}.", block["block_id"]) from None


def _accept_one(element: Json, given: Any, zone: tzinfo) -> Any:
    match element["type"]:
        case "plain_text_input":
            least, most = element.get("min_length", 0), element.get("max_length", MAX_INPUT)
            if not least <= len(given) <= most:
                raise ValueError(f"enter {least} to {most} characters, not {len(given)}")
        case "datepicker":
            return date.fromisoformat(given).isoformat()
        case "datetimepicker":
            return int(datetime.fromisoformat(given).replace(tzinfo=zone).timestamp())
        case "file_input":
            name, content = given
            if len(content) > MAX_FILE_BYTES:
                raise ValueError(f"{name} is over {MAX_FILE_BYTES >> 20} MB")
        case _ if "options" in element:
            options = {option["value"]: option for option in element["options"]}
            if given not in options:
                raise ValueError(f"{given!r} is not among {list(options)}")
            return options[given]
    return given
