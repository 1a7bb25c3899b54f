"""Text from people, models and sources, made fit to stand in a markdown file."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping

import regex
from anyascii import anyascii

from bot.core.formatting import with_colon
from bot.core.value import Value
from bot.text.cache import cached_by_text
from bot.text.inline_marks import marks
from bot.text.plain_text import one_line, without_markup
from bot.text.sanitize import OPENING_ANGLE, Edit, edited, host_of, is_disguised, safe_url, sanitize
from bot.text.syntax import CODE, Document, fenced, parse, with_line_feeds

RECORD_HEADING_LEVELS = 3  # The record's own headings go down to `###`.

# What would be read as markup, and nothing else: snake_case, 2 * 3, R&D and ~5 stay as they are.
# Each alternative starts with its sign and only then looks behind, which lets `re` skip ahead at full speed.
_MARKUP = re.compile(
    r"`|\[|\]|\||\\(?![^\W_]| )"
    r"|\*(?<! \*)|\*(?! )"
    r"|_(?<![^\W_]_)|_(?![^\W_])"
    r"|~(?<=[^ ]~)|~(?!\d)"
    rf"|{OPENING_ANGLE}|<$|&(?=#?\w+;)"
)
_BLOCK_MARKER = re.compile(r"^\d+(?=[.)](?: |$))|^(?=#+(?: |$)|[-+](?: |$)|[-=: ]+$)|(?<= )(?=#+$)")
_ENTITIES = {"<": "&lt;", "&": "&amp;"}

# Chinese and Japanese put no space after an address, so their punctuation ends one. So does a lone bracket.
_IN_PATH = r"[^\s<>\"`|\\()\[\]{}\u2014-\u2027\u3000-\u303f\uff00-\uffef]"
_IN_HOST = rf"(?![/\u3040-\u9fff]){_IN_PATH}"
_BARE_URL = re.compile(
    rf"https?://(?:\[[\da-f:]+\]|(?=\w){_IN_HOST})(?:{_IN_HOST})*+"
    rf"(?:/(?:{_IN_PATH}|\({_IN_PATH}*+\)|\[{_IN_PATH}*+\](?!\())*+)?",
    re.IGNORECASE,
)
_WORDS = re.compile(r"(?:[^\W_]|[ .,:/-])*+")  # A label that needs no parse.
_LINK_TARGET = re.compile(r"\]\(")
_SCHEME = re.compile("://")
_WEB_ADDRESS = re.compile(r"https?://[^\s/]", re.IGNORECASE)
_TRAILING = ".,;:!?'*_~»،؛؟।"

MAX_SLUG = 40
_SLUG_READ_CHARS = 1_000


@cached_by_text(len)
def quoted(text: str) -> str:
    """Markdown as a blockquote that reads as written and affects nothing outside itself."""
    text = "\n".join(text.splitlines()).strip("\n")
    quote = _behind("> ", text)
    # Two columns move the tab stops, which can turn code into prose. Four columns do not.
    if "\t" in text and _code_blocks(quote) != _code_blocks(text):
        quote = _behind("  > ", text)
    safe = sanitize(quote, _demote_headings)
    return _behind("> ", fenced(text)) if safe.tokens[0].type == "fence" else safe.text


def inert(prose: str) -> str:
    """`prose` with its inline markup escaped."""
    return _MARKUP.sub(lambda sign: _ENTITIES.get(sign[0], "\\" + sign[0]), prose)


@cached_by_text(len)
def inline(text: str, escape: Callable[[str], str] = inert) -> str:
    """One line of inert text for a table cell, heading, list item or link label. Code spans stay code."""
    line = one_line(text)
    parts = []
    position = 0
    for mark in marks(line) if "`" in line else ():
        code = line[mark.start : mark.end]
        # Cells and link definitions are found before code spans are, so a span cannot protect their signs.
        if mark.kind == "code" and "|" not in code and "]:" not in code:
            parts += [escape(line[position : mark.start]), code]
            position = mark.end
    parts.append(escape(line[position:]))
    line = ""
    for part in parts:  # Two code spans that touch would read as one.
        line += " " + part if line.endswith("`") and part.startswith("`") else part
    if line.endswith("\\"):  # Even when doubled, it would escape the bar that ends a cell.
        line = line[:-2] + "&#92;"
    if line[:1].isalpha() and not line.endswith("#"):
        return line
    return re.sub("^>", "&gt;", _BLOCK_MARKER.sub(r"\g<0>\\", line))


@cached_by_text(len)
def link(label: str, url: str) -> str:
    """A link to a web page. Any other kind of address is shown as text."""
    url = url.strip()
    if not _WEB_ADDRESS.match(url):
        return inline(f"{label} ({url})" if label and url and label != url else label or url)
    return sanitize(f"[{inline(label) or inline(url)}]({safe_url(url)})").text


class Citation(Value):
    """A page that an answer links to, or that a provider's search found."""

    url: str
    title: str = ""
    temporary: bool = False  # The URL is a redirect of Google's that will expire, and could not be resolved.


def links_in(text: str) -> list[Citation]:
    """Each web address outside code, once, in order, with its label if it has one."""
    if "://" not in text:
        return []
    document = parse("\n".join(text.splitlines()))
    titles: dict[str, str] = {}
    for start, end in [(0, len(text))] if document.too_deep else document.prose(_SCHEME):
        for _offset, url, title in sorted(_links(document.text[start:end])):
            titles[url] = titles.get(url) or title
    return [Citation(url=url, title=title) for url, title in titles.items()]


def with_hosts(text: str) -> str:
    text = with_line_feeds(text)
    return edited(text, sorted(host_notes(text)))


def host_notes(text: str) -> Iterator[Edit]:
    """The edits that put its host after each link whose label hides it."""
    document = parse(text)
    for start, end in document.prose(_LINK_TARGET):
        for mark in marks(document.text[start:end]):
            label = document.text[start + mark.start : start + mark.label_end] if mark.kind == "link" else ""
            if label.strip("[ ") and (host := _hidden_host(label[1:], mark.url)):
                yield start + mark.end, start + mark.end, f" ({inert(host)})"


def _hidden_host(label: str, url: str) -> str:
    """The host that a link leads to, unless its label shows it, or `sanitize` will for a label that lies."""
    host = host_of(url)
    return "" if host in label.casefold() or is_disguised(label, safe_url(url)) else host


def bare_urls(text: str) -> Iterator[tuple[int, str]]:
    """Each address in plain text and where it starts, without the punctuation around it."""
    if "://" in text:
        yield from ((match.start(), match[0].rstrip(_TRAILING)) for match in _BARE_URL.finditer(text))


def _behind(marker: str, text: str) -> str:
    return "\n".join(marker + line if line else marker.rstrip() for line in text.split("\n"))


def _code_blocks(markdown: str) -> list[str]:
    return [leaf.token.content for leaf in parse(markdown).leaves if leaf.kind in CODE]


def _demote_headings(document: Document) -> Iterator[Edit]:
    """Keep quoted headings below the record's own, so that none shows as a section in an outline."""
    for leaf in document.leaves:
        if leaf.kind != "heading" or (level := int(leaf.token.tag[1])) > RECORD_HEADING_LEVELS:
            continue
        if len(leaf.lines) == 1:
            yield leaf.start, leaf.start, "#" * RECORD_HEADING_LEVELS
            continue
        words = " ".join(document.text[start:end] for start, end in document.rows(leaf)[:-1])
        yield leaf.start, leaf.end, f"{'#' * (level + RECORD_HEADING_LEVELS)} {words}"


def _links(prose: str) -> Iterator[tuple[int, str, str]]:
    rest = list(prose)
    for mark in marks(prose):
        if mark.kind in ("code", "link"):
            rest[mark.start : mark.end] = " " * (mark.end - mark.start)
        if mark.kind == "link" and _WEB_ADDRESS.match(mark.url):
            label = prose[mark.start + 1 : mark.label_end]
            label = (
                one_line(label) if _WORDS.fullmatch(label) else without_markup(prose[mark.start : mark.end])
            )
            yield mark.start, mark.url, "" if label == mark.url else label
    for start, url in bare_urls("".join(rest)):
        yield start, url, ""


def fact_lines(facts: Mapping[str, str]) -> list[str]:
    """One list item for each fact that has a value."""
    return [f"- **{with_colon(inline(name))}** {inline(value)}" for name, value in facts.items() if value]


def slug(text: str) -> str:
    """Lower-case ASCII words joined by hyphens, and never empty. Other scripts are left out."""
    letters = regex.sub(r"[\p{M}'’]", "", unicodedata.normalize("NFKD", text.casefold()))
    words = "-".join(re.findall(r"[a-z0-9]+", letters))
    if len(words) > MAX_SLUG:
        words = words[: MAX_SLUG + 1].rsplit("-", 1)[0][:MAX_SLUG]
    return words or "roundtable"


def transliterated_slug(text: str) -> str:
    """A slug in which other scripts are spelled in Latin letters. Each Chinese character makes a word."""
    words = regex.sub(r"[^\p{L}\p{M}\p{N}'’]+", " ", unicodedata.normalize("NFC", text[:_SLUG_READ_CHARS]))
    return slug(anyascii(regex.sub(r"\p{Han}", r" \g<0> ", words)))
