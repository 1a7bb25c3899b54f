"""Finding the people, channels and user groups that a payload mentions by id alone."""

import re
from collections.abc import Iterator
from typing import Literal

Kind = Literal["user", "channel", "usergroup"]

_TOKEN = re.compile(r"<(@|#|!subteam\^)([A-Z0-9_]+)\|?>")
_TOKEN_KINDS: dict[str, Kind] = {"@": "user", "#": "channel", "!subteam^": "usergroup"}


def mentions_in(node: object) -> Iterator[tuple[Kind, str]]:
    """The ids in encoded text, or anywhere in messages, their authors included."""
    if isinstance(node, str):
        yield from ((_TOKEN_KINDS[sign], id_) for sign, id_ in _TOKEN.findall(node))
    elif isinstance(node, list):
        for each in node:
            yield from mentions_in(each)
    elif isinstance(node, dict):
        for kind in _TOKEN_KINDS.values():
            if node.get("type") == kind and (id_ := node.get(f"{kind}_id")):
                yield kind, id_
        if "ts" in node and isinstance(node.get("user"), str):
            yield "user", node["user"]
        if node.get("author_id") and not node.get("author_name"):
            yield "user", node["author_id"]
        yield from mentions_in(list(node.values()))
