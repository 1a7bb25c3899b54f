"""Notion's rich text and property values, as a person sees them."""

from typing import Any

from bot.documents import notation
from bot.sources.connectors.client import Json


def rich_text(pieces: list[Json]) -> str:
    return notation.spans(
        notation.Span(_piece(piece), struck=piece.get("annotations", {}).get("strikethrough", False))
        for piece in pieces
    )


def property_text(value: Json) -> str:
    """A property's value. A formula and a rollup hold another such value."""
    kind = value["type"]
    content: Any = value.get(kind)
    if content is None:
        return ""
    match kind:
        case "title" | "rich_text":
            return rich_text(content)
        case "checkbox" | "boolean":
            return notation.tick(content)
        case "formula" | "rollup":
            return property_text(content)
        case "array":
            return ", ".join(filter(None, map(property_text, content)))
        case "date":
            return " to ".join(filter(None, (content["start"], content.get("end"))))
        case "unique_id":
            return "-".join(
                str(part) for part in (content.get("prefix"), content["number"]) if part is not None
            )
        case "relation":
            more = " or more" if value.get("has_more") else ""
            return f"[links to other pages, not read: {len(content)}{more}]" if content else ""
        case "verification":
            return str(content["state"])
        case "button":
            return ""
    if isinstance(content, list | dict):  # Options, people, files and places all have a name.
        named = content if isinstance(content, list) else [content]
        return ", ".join(each.get("name") or "[not read]" for each in named)
    return str(content)


def _piece(piece: Json) -> str:
    if piece["type"] == "equation":
        return f"${piece['equation']['expression']}$"
    return notation.link(piece["plain_text"], piece.get("href") or "")
