"""What a person typed, as Slack blocks that show it character for character.

Neither mrkdwn nor a markdown block can do that, because both read signs such as `*` and `_` as markup. Rich
text is never interpreted, and Slack takes it in messages, forms and App Home.
"""

import re
from collections.abc import Iterator

from bot.core.text.markdown import bare_urls
from bot.slack.views.text.limits import MAX_CHARACTERS, chunks
from bot.slack.views.text.rich import Block, preformatted, rich_text, texts

MAX_LINKS = 20  # In one run of text. Later addresses still show, but cannot be clicked.
MAX_CODE_BLOCKS = 10
MAX_URL = 2_000

_FENCED = r"```(?:(?!```).)*+```"
# Fenced blocks on lines of their own. Slack draws the line break before them and after them by itself.
_CODE = re.compile(rf"(?:\A|(?<=.)\n)({_FENCED}(?:\n+{_FENCED})*)(?:\Z|\n(?=.))", re.DOTALL)


def typed_block(text: str, *, label: str = "") -> Block:
    """One block for a text that fits a message, after a bold `label` if there is one."""
    bold = [{"type": "text", "text": label, "style": {"bold": True}}, *texts(" ")] if label else []
    parts = []
    for number, part in enumerate(_CODE.split(text, MAX_CODE_BLOCKS)):
        if number % 2:
            parts.append(preformatted(part))
        elif elements := [*(bold if number == 0 else []), *_with_links(part)]:
            parts.append({"type": "rich_text_section", "elements": elements})
    return rich_text(parts)


def typed_blocks(text: str) -> list[Block]:
    """A text of any length, as one block for each message that it needs."""
    return [typed_block(part) for part in chunks(text, MAX_CHARACTERS)]


def _with_links(text: str) -> Iterator[Block]:
    """Slack links no address in rich text by itself."""
    position = 0
    urls = [(start, url) for start, url in bare_urls(text) if url.isprintable() and len(url) <= MAX_URL]
    for start, url in urls[:MAX_LINKS]:
        yield from texts(text[position:start])
        yield {"type": "link", "url": url, "text": url}
        position = start + len(url)
    yield from texts(text[position:])
