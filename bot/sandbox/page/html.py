"""Building HTML so that text is escaped unless it is already markup."""

import re
from collections.abc import Iterable

from markupsafe import Markup, escape

_SAFE_URL = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
_VOID = {"input", "hr", "br"}


def join(parts: Iterable[object]) -> Markup:
    return Markup().join(escape(part) for part in parts if part)


def tag(selector: str, /, *children: object, **attributes: object) -> Markup:
    """`tag("p.note", "Hi", data_id=1)` is `<p class="note" data-id="1">Hi</p>`."""
    name, *classes = selector.split(".")
    attributes["class"] = " ".join(classes) or None
    written = join(
        Markup(' {}="{}"').format(key.replace("_", "-"), "" if value is True else value)
        for key, value in attributes.items()
        if value is not None and value is not False
    )
    opening = Markup("<{}{}>").format(name, written)
    return opening if name in _VOID else opening + join(children) + Markup("</{}>").format(name)


def is_safe(url: str) -> bool:
    return bool(_SAFE_URL.match(url))


def link(url: str, label: object) -> Markup:
    if not is_safe(url):
        return join([label])
    return tag("a", label, href=url, title=url, target="_blank", rel="noreferrer")
