"""Make other people's markdown harmless with the fewest changes, and none inside code.

Each rule reads a parse and proposes edits. An edit can change how the rest parses, so the text is parsed
again until no rule objects: the text that is returned is the very text that was checked.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote, urlsplit

from bot.text.inline_marks import CJK, Mark, blocked_bold, marks
from bot.text.plain_text import one_line, without_markup
from bot.text.syntax import Document, Span, fenced, parse

MAX_PASSES = 12
ZERO_WIDTH_SPACE = "\u200b"

Edit = tuple[int, int, str]  # Start, end, and what stands there instead.
Rule = Callable[[Document], Iterable[Edit]]

# The bracket of an HTML tag or a Slack token, but not that of "a < b" or "<5 ms".
OPENING_ANGLE = r"<(?=[A-Za-z/!?@#\\]|[^\s<>|]*[|>])"

_HAZARD = re.compile(
    r"(?P<address><https?://[^\s<>|`\[\]\\]+>)"  # It shows its target, so it stays.
    rf"|(?P<angle>\\?{OPENING_ANGLE})"
    r"|(?P<backtick>\\`(?=`))"
    r"|(?P<escaped>\\.)"
    r"|(?P<image>!(?=\[))"
    r"|(?P<target>\]\()"
)
_MAY_HOLD_HAZARD = re.compile(r"<|\\`|!\[|\]\(")
_DEFINITION = re.compile(r"^[ \t>]*(\[)(?:[^\[\]\\]|\\[\s\S])*+\]:", re.MULTILINE)
_SUSPECT = re.compile(r"<|!\[|\][(:]")
_BOLD_OR_STRUCK = re.compile(r"\*\*|~~")
_EMPHASIS_SIGNS = re.compile(r"\*\**|___*|~~+")
_ADDRESS = re.compile(r"https?://[!#-;=?-\\^-~]+")
_ENCLOSED_ADDRESS = re.compile(r"<https?://[^\s<>]+>")
_THIN_SPACE = re.compile(r"[\u2004-\u200a\u202f\u205f]")
_SEEMING_DOT = re.compile(r"(?<=[A-Za-z0-9])[。｡](?=[A-Za-z])|(?<=`) \. (?=`)")
_NAMED_HOST = re.compile(
    r"(?:://|\bwww\.)([^\s/?#]+)|^\W*+((?:[\w-]++\.)+[^\W\d_]{2,})(?:[/:?#]\S*|\W*)$"
    # Amid other words, only with an ending that a file's name is unlikely to have.
    r"|(?<![\w.-])((?:[\w-]++\.)+(?:com|org|net|io|co|gov|edu|ai|app|dev|uk|de))\b",
    re.IGNORECASE,
)


def sanitize(markdown: str, *more_rules: Rule) -> Document:
    """`markdown` with no HTML, Slack token, image, link definition, disguised link or open fence."""
    document = parse(markdown)
    rules = (
        _close_fences,
        _keep_surplus_cells,
        *more_rules,
        _sanitize_prose,
        _escape_literals,
        _unblock_bold,
    )
    for _ in range(MAX_PASSES):
        if document.too_deep:
            break
        edits = next(filter(None, (sorted(rule(document)) for rule in rules)), None)
        if not edits:
            return document
        document = parse(edited(document.text, edits))
    return parse(fenced(markdown))  # Text that cannot be made safe is shown whole, as code.


def with_emphasis_as_meant(markdown: str) -> str:
    """`markdown` in which a stock renderer finds the emphasis that `marks` finds. `sanitize` does this too."""
    markdown = edited(markdown, _escape_literals(parse(markdown), _ENCLOSED_ADDRESS))
    return edited(markdown, sorted(_unblock_bold(parse(markdown))))


def safe_url(url: str) -> str:
    """`url` with nothing in it that could end a link or a table cell."""
    return re.sub(r"[\s\x00-\x1f<>()\[\]\\|`\"]", lambda sign: quote(sign[0]), url)


def table_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.strip() for cell in cells) + " |"


def edited(text: str, edits: Iterable[Edit]) -> str:
    """`text` with these edits, which are in order."""
    parts = []
    position = 0
    for start, end, replacement in edits:
        if start >= position:  # An edit that overlaps another waits for the next pass.
            parts += [text[position:start], replacement]
            position = end
    return "".join(parts) + text[position:]


def _close_fences(document: Document) -> Iterator[Edit]:
    for leaf in document.leaves:
        if leaf.is_unclosed:
            prefix = re.sub(r">(?=[^\s>])", "> ", document.prefix(leaf))
            margin = re.sub(r"[^>\s]", " ", prefix)
            yield leaf.end, leaf.end, f"\n{margin}{leaf.token.markup}"


def _keep_surplus_cells(document: Document) -> Iterator[Edit]:
    """Renderers drop the cells that the header has no column for, so their bars become text."""
    for leaf in document.leaves:
        if leaf.kind != "table":
            continue
        header, _, *rows = document.rows(leaf)
        columns = len(document.cells(header))
        for row in rows:
            bars = [end for _, end in document.cells(row)[:-1]]
            if len(bars) >= columns:
                yield from ((bar, bar, "\\") for bar in _in_code(document, row, bars) or bars[columns - 1 :])


def _in_code(document: Document, row: Span, offsets: list[int]) -> list[int]:
    spans = [mark for mark in marks(document.text[slice(*row)]) if mark.kind == "code"]
    code = {row[0] + offset for span in spans for offset in range(span.start, span.end)}
    return [offset for offset in offsets if offset in code]


def _escape_literals(document: Document, linked: re.Pattern[str] = _ADDRESS) -> Iterator[Edit]:
    """CommonMark shows `2*3*4` as 234. A sign with no partner is safe, and so is one in what will be `linked`."""
    for offset, stop in document.prose(_EMPHASIS_SIGNS):
        prose = document.text[offset:stop]
        literals = [mark for mark in marks(prose) if mark.kind == "literal"]
        if not literals:
            continue
        runs = Counter(run[0] for run in _EMPHASIS_SIGNS.findall(prose))
        in_address = {at for address in linked.finditer(prose) for at in range(*address.span())}
        for mark in literals:
            literal = prose[mark.start : mark.end]
            if runs[literal[0]] > 1 and mark.start not in in_address:
                yield offset + mark.start, offset + mark.end, re.sub("[*_~]", r"\\\g<0>", literal)


def _unblock_bold(document: Document) -> Iterator[Edit]:
    """CommonMark shows the asterisks of `**結論：**移行`, unless something parts them from the punctuation."""
    if not CJK.search(document.text):
        return
    for start, end in document.prose(_BOLD_OR_STRUCK):
        for offset in blocked_bold(document.text[start:end]):
            yield start + offset, start + offset, ZERO_WIDTH_SPACE


def _sanitize_prose(document: Document) -> Iterator[Edit]:
    for offset, stop in document.prose(_SUSPECT):
        edits = _prose_edits(document.text[offset:stop])
        yield from ((offset + start, offset + end, new) for start, end, new in edits)


def _prose_edits(prose: str) -> Iterator[Edit]:
    exposed = list(prose)  # With code and link targets blanked out.
    links = set()
    for mark in marks(prose):
        if mark.kind == "code":
            exposed[mark.start : mark.end] = "`" * (mark.end - mark.start)
            yield from _join_code_lines(prose, mark)
        elif mark.kind == "link":
            exposed[mark.label_end + 1 : mark.end] = "`" * (mark.end - mark.label_end - 1)
            links.add(mark.start)
            yield from _link_edits(prose, mark)
    text = "".join(exposed)

    for definition in _DEFINITION.finditer(prose) if "]:" in prose else ():
        if text[definition.start(1)] == "[":
            yield *definition.span(1), "\\["
    for hazard in _HAZARD.finditer(text) if _MAY_HOLD_HAZARD.search(text) else ():
        match hazard.lastgroup:
            case "angle":  # An entity, because neither Slack's tokens nor a bare URL respect a backslash.
                yield *hazard.span(), "&lt;"
            case "backtick":  # Parsers disagree on whether it is part of the code span that it touches.
                yield *hazard.span(), "&#96;"
            case "image":
                becomes_link = hazard.end() in links and not text.endswith("!", 0, hazard.start())
                yield *hazard.span(), "" if becomes_link else "\\!"
            case "target":  # Not a link here, so no other parser may take it for one.
                yield *hazard.span(), "]\\("


def _join_code_lines(prose: str, code: Mark) -> Iterator[Edit]:
    """A tag at the start of a line would break out of a code span, where a line ending reads as a space."""
    for ending in re.finditer(r"\n[ \t>]*(?=<)", prose[code.start : code.end]):
        yield code.start + ending.start(), code.start + ending.end(), " "


def _link_edits(prose: str, link: Mark) -> Iterator[Edit]:
    label = prose[link.start + 1 : link.label_end]
    url = safe_url(link.url)
    title = f" {' '.join(link.title.split())}" if link.title else ""
    if not label.strip():
        yield link.start, link.end, f"<{url}>{title}"
    elif is_disguised(label, url):
        yield link.start, link.start + 1, ""
        yield link.label_end, link.end, f" (<{url}>){title}"
    elif re.search(r"[<`\n]", prose[link.label_end : link.end]):
        yield link.label_end, link.end, f"]({url}){title}"


def is_disguised(label: str, url: str) -> bool:
    """Whether the label reads as the address of one site while the link leads to another."""
    label = _SEEMING_DOT.sub(".", _THIN_SPACE.sub("", label))
    # This spares most labels a parse, among them a sentence in quotation marks.
    if not re.search(r"[.:]\S|&", unicodedata.normalize("NFKC", label).removesuffix("”")):
        return False
    shown = unicodedata.normalize("NFKC", without_markup(f"[{one_line(label)}]({url})"))
    shown = "".join(sign for sign in shown if unicodedata.category(sign) != "Cf")
    target = "." + host_of(url)
    named = (host_of(f"//{match[1] or match[2] or match[3]}") for match in _NAMED_HOST.finditer(shown))
    return any(not host or not target.endswith("." + host) for host in named)


def host_of(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").removeprefix("www.")
    except ValueError:
        return ""
