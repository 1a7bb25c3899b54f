"""Block Kit's blocks as HTML."""

from markupsafe import Markup

from bot.sandbox.page.controls import control
from bot.sandbox.page.emoji import emojize
from bot.sandbox.page.html import join, link, tag
from bot.sandbox.page.text import Reader, markdown, plain_text_of, text_object
from bot.sandbox.slack import forms, reading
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
