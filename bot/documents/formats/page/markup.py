"""HTML as light markdown: headings, lists, tables, code, and links."""

import re
import sys

from lxml.html import HtmlElement

from bot.documents import notation
from bot.documents.office.counting import spell

MAX_SPAN = 100

_BLOCKS = {
    "address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl", "dt",
    "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "nav", "p", "section",
    "summary", "td", "th", "tr",
}  # fmt: skip
STRUCTURE = _BLOCKS | {"table", "ul", "ol", "pre", "h1", "h2", "h3", "h4", "h5", "h6"}

_LINK = re.compile(r"https?://([^/:?#\s@]+)(?::\d+)?(?:[/?#]\S*)?", re.I)
# A link within the site keeps its target only if its words do not say what it leads to, or it leads to a file.
_VAGUE_WORDS = re.compile(r"(?:click )?here|this(?: \w+)?|link|source", re.I)
_DOCUMENT = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|csv|zip)(?:[?#]|$)", re.I)
# Stand-ins for the spaces and line ends of code and indentation, while the white space around them is tidied.
# Decoding has removed these control characters from the text itself.
_PROTECT = str.maketrans(" \n", "\x01\x02")
_RESTORE = str.maketrans("\x01\x02", " \n")

# Old pages never close their tags, and so nest as deep as libxml2 allows: 2,048 levels, at 3 calls a level.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 10_000))


def to_markdown(root: HtmlElement, host: str) -> str:
    return _tidy(_render(root, host)).translate(_RESTORE)


def _tidy(text: str) -> str:
    lines = (re.sub(" +", " ", line).strip() for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _render(element: HtmlElement, host: str) -> str:
    match tag := str(element.tag):
        case "br":
            return "\n"
        case "pre":
            return _code(element)
        case "ul" | "ol":
            return _list(element, host)
        case "table" if element.find(".//table") is None:  # A table that holds tables only lays out the page.
            return _table(element, host)
    inner = _inner(element, host)
    if not inner.strip():
        return inner
    if re.fullmatch("h[1-6]", tag):
        return f"\n\n{'#' * int(tag[1])} {' '.join(inner.split())}\n\n"
    if tag == "blockquote":  # In an email, these words are an earlier writer's.
        return "\n\n" + "\n".join(f"> {line}" for line in _tidy(inner).split("\n")) + "\n\n"
    if tag in _BLOCKS:
        return f"\n\n{inner}\n\n"
    match tag:
        case "del" | "s" | "strike":
            return notation.struck(inner)
        case "sup":
            return notation.superscript(inner, element.tail or "")
        case "sub":
            return notation.subscript(inner, element.tail or "")
        case "code":
            return f"`{inner}`"
        case "button" | "label":
            return f" {inner} "
        case "a" if target := _target(element.get("href", "").strip(), inner.strip(), host):
            return f"{inner}<{target}>\n\n" if "\n" in inner.strip() else notation.link(inner, target)
    return inner


def _target(address: str, words: str, host: str) -> str:
    """Every address in a site's own pages would double their size, and their words mostly say as much."""
    link = _LINK.fullmatch(address)
    if (link and link[1].lower() != host) or address.startswith(("mailto:", "tel:")):
        return address
    in_site = link or re.match(r"[^#:]+(?:#|$)", address)
    is_telling = address.startswith("//") or _VAGUE_WORDS.fullmatch(words) or _DOCUMENT.search(address)
    return address if in_site and is_telling else ""


def _inner(element: HtmlElement, host: str) -> str:
    return _flow(element.text) + "".join([_render(child, host) + _flow(child.tail) for child in element])


def _flow(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")


def _code(element: HtmlElement) -> str:
    code = _verbatim(element).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return "\n\n" + f"{fence}\n{code}\n{fence}".translate(_PROTECT) + "\n\n" if code.strip() else ""


def _verbatim(element: HtmlElement) -> str:
    """Highlighters end a line of code with <br>, or put each in a <div>."""
    text = (element.text or "") + "".join([_verbatim(child) + (child.tail or "") for child in element])
    ends_line = (
        element.tag in {"br", "div"} and not text.endswith("\n") and not (element.tail or "").startswith("\n")
    )
    return text + "\n" * ends_line


def _list(element: HtmlElement, host: str) -> str:
    number = _whole_number(element.get("start"))
    lines = [_flow(element.text)]
    for child in element:
        item = re.sub(r"\n+", "\n", _tidy(_render(child, host) + _flow(child.tail)))
        marker = "  "
        if child.tag == "li":
            number = _whole_number(child.get("value")) if child.get("value") else number
            marker = f"{spell(number, element.get('type', '1'))}. " if element.tag == "ol" else "- "
            number += 1
        if item:
            lines.append(marker.translate(_PROTECT) + item.replace("\n", "\n" + "  ".translate(_PROTECT)))
    return "\n\n" + "\n".join(lines) + "\n\n"


def _table(element: HtmlElement, host: str) -> str:
    cells = element.xpath(".//tr/td | .//tr/th")
    # A frame, code beside its line numbers, or a layout.
    if len(cells) < 2 or element.find(".//pre") is not None or element.get("role") == "presentation":
        return f"\n\n{_inner(element, host)}\n\n"
    rows: list[dict[int, str]] = []
    spanned: dict[int, dict[int, str]] = {}  # Cells that reach down into later rows, by row and column.
    for index, source in enumerate(element.iter("tr")):
        row, column = spanned.pop(index, {}), 0
        for cell in source.iterchildren("td", "th"):
            while column in row:
                column += 1
            text = _inner(cell, host).translate(_RESTORE)
            width, height = (min(_whole_number(cell.get(span)), MAX_SPAN) for span in ("colspan", "rowspan"))
            covered = dict.fromkeys(range(column, column + width), text)
            row |= covered
            for below in range(index + 1, index + height):
                spanned.setdefault(below, {}).update(covered)
        rows.append(row)
    caption = "".join(_inner(caption, host) for caption in element.iter("caption"))
    body = notation.table([row.get(column, "") for column in range(max(row) + 1)] for row in rows if row)
    return f"\n\n{caption}\n{body}\n\n"


def _whole_number(attribute: str | None) -> int:
    return int(attribute) if attribute and re.fullmatch(r"[1-9][0-9]{0,8}", attribute) else 1
