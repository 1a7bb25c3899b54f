"""How the connectors write comments, times and code."""

import re
from datetime import UTC, datetime


def moment(iso_time: str) -> str:
    return f"{datetime.fromisoformat(iso_time).astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def quoted(text: str) -> str:
    """Someone's words as a quotation, inside which they cannot pose as the next person's."""
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def fenced(code: str, language: str = "") -> str:
    """A code block whose fence is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"
