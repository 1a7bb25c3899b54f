"""HTML as light markdown: headings, lists, tables, code, and links to other sites."""

import re
import sys

from lxml.html import HtmlElement

from bot.sources.notation import table

MAX_SPAN = 100

_BLOCKS = {
    "address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl", "dt",
    "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "nav", "p", "section",
    "summary", "td", "th", "tr",
}  # fmt: skip
# Marks whose loss would change the meaning: an old price, or 10^6 read as 106.
_WRAPPED = {"code": "`{}`", "del": "~~{}~~", "s": "~~{}~~", "strike": "~~{}~~", "sup": "^{}"}
_LINK = re.compile(r"https?://([^/:?#\s@]+)(?::\d+)?(?:[/?#]\S*)?", re.I)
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
        case "img":
            return f" [image: {alt}] " if (alt := _flow(element.get("alt")).strip()) else ""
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
    if tag in _BLOCKS:
        return f"\n\n{inner}\n\n"
    if tag in _WRAPPED:
        return _WRAPPED[tag].format(inner)
    link = _LINK.fullmatch(element.get("href", "")) if tag == "a" else None
    if link and link[1].lower() != host and link[0] != inner.strip() and "\n" not in inner:
        return f"[{inner}]({link[0]})"
    return f" {inner} " if tag in {"button", "label"} else inner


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
            marker = f"{number}. " if element.tag == "ol" else "- "
            number += 1
        if item:
            lines.append(marker.translate(_PROTECT) + item.replace("\n", "\n" + "  ".translate(_PROTECT)))
    return "\n\n" + "\n".join(lines) + "\n\n"


def _table(element: HtmlElement, host: str) -> str:
    cells = element.xpath(".//tr/td | .//tr/th")
    if len(cells) < 2 or element.find(".//pre") is not None:  # A frame, or code beside its line numbers.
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
            covered = dict.fromkeys(range(column, column + width), "") | {column: text}
            row |= covered
            for below in range(index + 1, index + height):
                spanned.setdefault(below, {}).update(covered)
        rows.append(row)
    caption = "".join(_inner(caption, host) for caption in element.iter("caption"))
    body = table([row.get(column, "") for column in range(max(row) + 1)] for row in rows if row)
    return f"\n\n{caption}\n{body}\n\n"


def _whole_number(attribute: str | None) -> int:
    return int(attribute) if attribute and re.fullmatch(r"[1-9][0-9]{0,8}", attribute) else 1
