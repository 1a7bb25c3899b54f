"""RTF's syntax: nested groups of control words and text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<symbol>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.S,
)


class Control(NamedTuple):
    r"""A control word such as `\fs24`, or a control symbol such as `\~`."""

    name: str
    number: int | None = None


@dataclass
class Group:
    """What stands between two braces. Text stays bytes, since its character set depends on the font in force."""

    items: list["Group | Control | bytes"] = field(default_factory=list)

    @property
    def is_optional(self) -> bool:
        """Whether a reader that does not know this group is meant to skip it."""
        return bool(self.items) and self.items[0] == Control("*")

    @property
    def name(self) -> str:
        """The control word that it opens with, which says what the group is for."""
        first = self.items[self.is_optional : self.is_optional + 1]
        return first[0].name if first and isinstance(first[0], Control) else ""

    @property
    def controls(self) -> dict[str, int | None]:
        return dict(item for item in self.items if isinstance(item, Control))

    def find(self, name: str) -> Iterator["Group"]:
        for item in self.items:
            if isinstance(item, Group):
                yield from [item] if item.name == name else item.find(name)

    def raw_text(self) -> bytes:
        return b"".join(
            item.raw_text() if isinstance(item, Group) else item
            for item in self.items
            if not isinstance(item, Control)
        )


def parse(data: bytes) -> Group:
    """The document's outermost group. Raises `ValueError` if the file ends before that group does."""
    stack = [Group()]
    position = data.index(b"{") + 1
    while match := _TOKEN.search(data, position):
        position, items = match.end(), stack[-1].items
        if match["word"] == b"bin":
            position += max(int(match["number"] or 0), 0)
        elif match["word"]:
            items.append(Control(match["word"].decode(), int(match["number"]) if match["number"] else None))
        elif match["brace"] == b"{":
            stack.append(Group())
            items.append(stack[-1])
        elif match["brace"]:
            if len(stack) > 1:
                stack.pop()
            elif not data[position : position + 64].strip(b"\x00\x1a} \t\r\n"):
                return stack[0]
        elif match["byte"]:
            items.append(bytes.fromhex(match["byte"].decode()))
        elif match["symbol"] and match["symbol"] not in b"\\{}":
            items.append(Control(match["symbol"].decode("latin-1")))
        else:
            items.append(match["symbol"] or match["text"])
    raise ValueError("The file is cut short.")
