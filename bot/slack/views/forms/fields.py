"""The inputs that forms are made of. A field's name is its block id."""

from collections.abc import Collection, Mapping
from typing import Any

from bot.core.i18n import _
from bot.slack.client.api import Json
from bot.slack.views.blocks import plain_text

ACTION = "value"
MAX_INPUT = 3000
MAX_OPTIONS = 100
MAX_CHECKBOXES = 10


def field(
    name: str, label: str, kind: str, *, required: bool = False, hint: str = "", **element: Any
) -> Json:
    given = {key: value for key, value in element.items() if value}
    block = {"type": "input", "block_id": name, "label": plain_text(label, 2000), "optional": not required}
    block["element"] = {"type": kind, "action_id": ACTION, **given}
    return block | ({"hint": plain_text(hint, 2000)} if hint else {})


def text(
    name: str, label: str, *, value: str = "", limit: int = MAX_INPUT, lines: bool = True, **more: Any
) -> Json:
    return field(
        name, label, "plain_text_input", multiline=lines, max_length=limit, initial_value=value, **more
    )


def one_of(name: str, label: str, choices: Mapping[str, str], **more: Any) -> Json:
    return field(name, label, "static_select", options=_options(choices), **more)


def radio(name: str, label: str, choices: Mapping[str, str], chosen: str | None, **more: Any) -> Json:
    options = _options(choices)
    initial = next((option for option in options if option["value"] == chosen), None)
    return field(name, label, "radio_buttons", options=options, initial_option=initial, **more)


def some_of(
    name: str, label: str, choices: Mapping[str, str], chosen: Collection[str] = (), **more: Any
) -> Json:
    """`choices` maps values to labels. A few are checkboxes, and many are a menu."""
    options = _options(choices)
    kind = "checkboxes" if len(options) <= MAX_CHECKBOXES else "multi_static_select"
    initial = [option for option in options if option["value"] in chosen]
    return field(name, label, kind, options=options, initial_options=initial, **more)


def links(value: str = "") -> Json:
    return text("links", _("Sources"), value=value, hint=_("Web pages or Slack threads, one link to a line."))


def files() -> Json:
    return field(
        "files",
        _("Files"),
        "file_input",
        hint=_("Documents, spreadsheets, slides, PDFs, pictures, emails, text or code."),
    )


def _options(choices: Mapping[str, str]) -> list[Json]:
    return [{"text": plain_text(label), "value": value} for value, label in choices.items()][-MAX_OPTIONS:]
