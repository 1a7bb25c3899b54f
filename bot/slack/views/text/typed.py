"""What a person typed, as Slack blocks that show it character for character.

Neither mrkdwn nor a markdown block can do that, because both read signs such as `*` and `_` as markup. Rich
text is never interpreted, and Slack takes it in messages, forms and App Home.
"""

import re
from collections.abc import Iterable, Iterator

from bot.core.punctuation import with_colon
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
    return rich_text(_parts(text, label))


def labelled_block(lines: Iterable[tuple[str, str]]) -> list[Block]:
    """Texts below one another, each after its bold label. Empty texts are left out, so there may be no block."""
    parts = [part for label, text in lines if text for part in _parts(text, with_colon(label))]
    return [rich_text(parts)] if parts else []


def rich_line(*elements: Block | str) -> Block:
    """One line of a rich text block, from plain strings and elements such as links."""
    leaves = [leaf for each in elements for leaf in (texts(each) if isinstance(each, str) else [each])]
    return {"type": "rich_text_section", "elements": leaves}


def bold(text: str) -> Block:
    return {"type": "text", "text": text, "style": {"bold": True}}


def emoji(name: str) -> Block:
    return {"type": "emoji", "name": name}


def link_element(text: str, url: str) -> Block:
    return {"type": "link", "url": url, "text": text}


def typed_blocks(text: str) -> list[Block]:
    """A text of any length, as one block for each message that it needs."""
    return [typed_block(part) for part in chunks(text, MAX_CHARACTERS)]


def _parts(text: str, label: str) -> list[Block]:
    parts = []
    for number, part in enumerate(_CODE.split(text, MAX_CODE_BLOCKS)):
        if number % 2:
            parts.append(preformatted(part))
        elif number == 0 and label:
            parts.append(rich_line(bold(label), " ", *_with_links(part)))
        elif part:
            parts.append(rich_line(*_with_links(part)))
    return parts


def _with_links(text: str) -> Iterator[Block | str]:
    """Slack links no address in rich text by itself."""
    position = 0
    urls = [
        (start, url)
        for start, url in bare_urls(text)
        # An address before an ellipsis may have been cut, and would lead elsewhere.
        if url.isprintable() and len(url) <= MAX_URL and not text.startswith("…", start + len(url))
    ]
    for start, url in urls[:MAX_LINKS]:
        yield from (text[position:start], link_element(url, url))
        position = start + len(url)
    yield text[position:]
