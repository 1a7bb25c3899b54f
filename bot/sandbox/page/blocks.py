"""Block Kit's blocks, buttons and fields as HTML."""

import json
from datetime import datetime

from markupsafe import Markup

from bot.sandbox.page.text import (
    Reader,
    emojize,
    is_safe,
    join,
    link,
    markdown,
    plain_text_of,
    tag,
    text_object,
)
from bot.sandbox.slack import forms, reading
from bot.sandbox.slack.model import BOT_USER_ID
from bot.sandbox.slack.reading import Json

_MARKS = {"code": "code", "bold": "strong", "italic": "em", "strike": "s"}


def draw(block: Json, reader: Reader, entered: forms.Entered) -> Markup:
    def part(element: Json) -> Markup:
        if element["type"] in ("mrkdwn", "plain_text"):
            return text_object(element, reader)
        if element["type"] == "image":
            # The page loads nothing from elsewhere, so an image is its description.
            return tag("span.image", element["alt_text"])
        return control(block, element, reader, entered)

    match block["type"]:
        case "header":
            return tag("h3.header", plain_text_of(block["text"]))
        case "divider":
            return tag("hr")
        case "markdown":
            return tag("div.markdown", markdown(block["text"], reader))
        case "rich_text":
            return tag("div.rich", *(_rich_part(element, reader) for element in block["elements"]))
        case "context" | "actions":
            return tag(f"div.{block['type']}", *map(part, block["elements"]))
        case "input":
            label = tag(
                "div.label",
                plain_text_of(block["label"]),
                block.get("optional") and tag("small", " (optional)"),
            )
            return tag(
                "div.input",
                label,
                part(block["element"]),
                "hint" in block and tag("small", plain_text_of(block["hint"])),
            )
    fields = "fields" in block and tag("div.fields", *map(part, block["fields"]))
    body = tag("div.body", "text" in block and part(block["text"]), fields)
    return tag("div.section", body, "accessory" in block and part(block["accessory"]))


def _rich_part(part: Json, reader: Reader) -> Markup:
    if part["type"] == "rich_text_list":
        entries = (tag("li", _rich_part(entry, reader)) for entry in part["elements"])
        drawn = tag("ol" if part["style"] == "ordered" else "ul", *entries, start=part.get("offset", 0) + 1)
        for _ in range(part.get("indent", 0)):
            drawn = tag("ul", drawn)
        return drawn
    selector = {"rich_text_quote": "blockquote.text", "rich_text_preformatted": "pre"}.get(
        part["type"], "div.text"
    )
    return tag(selector, *(_leaf(leaf, reader) for leaf in part["elements"]))


def _leaf(leaf: Json, reader: Reader) -> Markup:
    text = reading.rich_text(leaf, reader.names)
    match leaf["type"]:
        case "text":
            drawn = join([text])
        case "link":
            drawn = link(leaf["url"], text)
        case "emoji":
            drawn = join([emojize(text)])
        case "date":
            drawn = tag("time", reader.date(leaf["timestamp"], leaf["format"]))
        case _:
            drawn = tag("span.mention", text)
    for mark, name in _MARKS.items():
        if leaf.get("style", {}).get(mark):
            drawn = tag(name, drawn)
    return drawn


def name_of(block: Json, element: Json) -> str:
    """A control's name in the page. Ids may hold quotes, which a browser would alter in a form."""
    return json.dumps(forms.key(block, element)).encode().hex()


def key_of(name: str) -> tuple[str, str]:
    block_id, action_id = json.loads(bytes.fromhex(name))
    return block_id, action_id


def control(block: Json, element: Json, reader: Reader, entered: forms.Entered) -> Markup:
    if element["type"] == "button":
        return _button(name_of(block, element), element)
    acts_at_once = block["type"] != "input" or block.get("dispatch_action", False)
    field = _field(block, element, reader, forms.current(block, element, entered))
    return tag("div.control", field, data_enter=acts_at_once and name_of(block, element))


def _button(name: str, button: Json) -> Markup:
    selector = f"button.{button.get('style', 'plain')}"
    confirm = button.get("confirm", {})
    question = {part: plain_text_of(text) for part, text in confirm.items() if part != "style"}
    return tag(
        selector,
        plain_text_of(button["text"]),
        type="button",
        data_do="click",
        data_control=name,
        data_url=button["url"] if is_safe(button.get("url", "")) else None,
        data_confirm=json.dumps(question | {"style": confirm.get("style", "primary")}) if confirm else None,
    )


def _field(block: Json, element: Json, reader: Reader, value: object) -> Markup:
    kind = element["type"]
    hint = plain_text_of(element["placeholder"]) if "placeholder" in element else None
    named = {"name": name_of(block, element), "aria_label": reading.label(block, element)}
    match kind:
        case "plain_text_input" if element.get("multiline"):
            # A browser drops the first line break in a textarea.
            return tag("textarea", "\n", value, rows=3, placeholder=hint, **named)
        case "plain_text_input":
            return tag("input", type="text", value=value, placeholder=hint, autocomplete="off", **named)
        case "datepicker":
            return tag("input", type="date", value=value, **named)
        case "datetimepicker":
            moment = isinstance(value, int) and f"{datetime.fromtimestamp(value, reader.zone):%Y-%m-%dT%H:%M}"
            return join(
                [tag("input", type="datetime-local", value=moment, **named), tag("small", reader.zone)]
            )
        case "file_input":
            accept = ",".join(f".{suffix}" for suffix in element.get("filetypes", [])) or None
            return tag("input", type="file", multiple=element.get("max_files") != 1, accept=accept, **named)

    given = value if isinstance(value, list) else [value]
    chosen = {one["value"] if isinstance(one, dict) else one for one in given}
    options = element.get("options") or _people(reader)
    if kind in ("static_select", "users_select"):
        entries = (
            tag("option", plain_text_of(o["text"]), value=o["value"], selected=o["value"] in chosen)
            for o in options
        )
        return tag("select", tag("option", hint or "Choose…", value=""), *entries, **named)
    input_type = "radio" if kind == "radio_buttons" else "checkbox"
    choices = (
        tag(
            "label",
            tag("input", type=input_type, name=named["name"], value=o["value"], checked=o["value"] in chosen),
            tag("div", text_object(o["text"], reader), _description(o, reader)),
        )
        for o in options
    )
    selector = "div.choices.chips" if kind.startswith("multi_") else "div.choices"
    return tag(selector, *choices, role="group", aria_label=named["aria_label"])


def _description(option: Json, reader: Reader) -> Markup | None:
    return tag("small", text_object(option["description"], reader)) if "description" in option else None


def _people(reader: Reader) -> list[Json]:
    return [
        {"value": id_, "text": {"type": "plain_text", "text": name[1:]}}
        for id_, name in reader.names.items()
        if name[0] == "@" and id_ != BOT_USER_ID
    ]
