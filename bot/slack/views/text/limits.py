"""How much of other people's text one message may carry."""

from collections.abc import Iterator

# Slack takes 12,000 characters of markdown, 10,000 in tables, and 50 blocks. The rest is left for the label,
# the small print and the buttons around the text.
MAX_CHARACTERS = 10_000
MAX_BLOCKS = 45
MAX_TABLES = 1
MAX_TABLE_ROWS = 100
MAX_TABLE_COLUMNS = 20
MAX_TEXT_ELEMENT = 3_000


def size(text: str) -> int:
    """Length in UTF-16 units, where an emoji counts twice: the stricter way to count characters."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def fitting(text: str, limit: int) -> int:
    """How many characters from the start of `text` fit in `limit`."""
    count = min(len(text), limit)
    while (excess := size(text[:count]) - limit) > 0:
        count -= (excess + 1) // 2
    return count


def chunks(text: str, limit: int) -> Iterator[str]:
    """`text` in parts of at most `limit`, each ending with a line or else a word where it can."""
    position = 0
    while position < len(text):
        part = text[position : position + limit]
        part = part[: fitting(part, limit)]
        if position + len(part) < len(text):
            part = part[: part.rfind("\n") + 1 or part.rfind(" ") + 1 or len(part)]
        yield part
        position += len(part)
