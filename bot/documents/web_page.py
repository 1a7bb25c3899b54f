"""A web page's own words, or the reason why what arrived is not the page.

Only what the markup itself calls navigation or hides is dropped. Extractors that hunt for "the article" lose
price tables, lists and short pages without a word, and those are often the evidence.
"""

import re
import sys
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import cast
from xml.etree.ElementTree import Element

from lxml import etree, html
from lxml.html import HtmlElement

from bot.documents import notation
from bot.documents.equations import from_mathml
from bot.documents.file import File, decode
from bot.documents.model import SIGN_IN, SLACK_CANVAS, Extract, Omissions, Unreadable
from bot.documents.notation import spell
from bot.documents.notices import CannotRead, Part, Paywalled
from bot.documents.package import number_within, whole_number
from bot.documents.web_styles import BLOCKS, apply_styles

# A page with more text than this has something to say, even beside a sign-in box or a plea for JavaScript.
SIGN_IN_CHARS = 1500
SHELL_CHARS = 300
MAX_TITLE_CHARS = 120
MAX_FURNITURE_CHARS = 1500  # Beyond this, menus, footers and dialogs may hold the page's own text.

_NEVER_TEXT = ("head", "script", "style", "template", "noscript")
_FURNITURE = """
    //nav | //dialog | //footer[not(ancestor::article or ancestor::main or ancestor::blockquote)]
    | //*[@role='navigation' or @role='contentinfo' or @role='search' or @role='dialog']
"""
_SIGN_IN_FIELDS = """
    //input[translate(@type, 'PASWORD', 'pasword')='password' or @name='SAMLRequest']
    [not(ancestor::header or ancestor::aside)]
"""
_SIGN_IN_HEADING = re.compile(
    r"(?:please )?(?:sign|log)[ -]?(?:in|on)(?: (?:to|at) .{1,60}| required| page)?\W*"
    r"|single sign-on|authentication required|anmeld(?:en|ung)|se connecter|iniciar sesión|ログイン|登录",
    re.I,
)
_SIGN_IN_PLEA = re.compile(r"\b(?:please|must|need to) (?:be )?(?:sign|log)(?:g?ed)? ?in\b", re.I)
_SCRIPT_PLEA = re.compile(
    r"(?:enable|turn on|requires?|needs?) javascript"
    r"|javascript (?:is |must be )?(?:required|disabled|enabled)"
    r"|\A\W*(?:loading|please wait|just a moment|redirecting)\b.{0,30}\Z",
    re.I | re.S,
)
_NOT_FREE = re.compile(r'"isAccessibleForFree"\s*:\s*"?false', re.I)
_NEEDS_SCRIPTS = CannotRead(reason="needs_scripts")

_NUMBERED, _CHECKLIST = "6", "7"  # Values of a canvas's `data-section-style`.

MAX_SPAN = 100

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

MAX_ICON_PIXELS = 48

# How icon sets and file names call a tick or a cross, as in "fa-check", "#icon-x" or "/img/tick.svg".
_ICON_NAME = r"(?:^|[\s#/_:-])(?:{})(?:$|[\s._-])"
_ICONS = {
    "✗": re.compile(
        _ICON_NAME.format("times|x-?mark|cross|close|cancel|unchecked|(?<=[a-z][-_:])x(?!-\\w*\\d)"), re.I
    ),
    "✓": re.compile(_ICON_NAME.format("check|check2|checkmark|tick|done"), re.I),
    "–": re.compile(_ICON_NAME.format("minus|dash"), re.I),
}
_ICON_CLASS = re.compile(r"icon|\b(?:fa[srb]?|bi|mdi|ti|ri|pi)\b", re.I)
_EMBEDDED: dict[str, Part] = {
    "iframe": "embedded document", "object": "embedded document", "embed": "embedded document",
    "video": "recording", "audio": "recording", "canvas": "picture",
}  # fmt: skip
_MAY_BE_ICONS = "//*[self::i or self::span or self::div or self::td][@class or @aria-label or @title][not(*)]"
# What is drawn for an equation, beside the MathML that says the same.
_DRAWN_EQUATIONS = """
    //*[@class='katex-html'][../*/math] | //img[contains(@class, 'mwe-math-fallback')][../*/math]
    | //mjx-container[.//math]/*[not(descendant-or-self::math)]
"""


def read(file: File) -> Extract:
    decoded = decode_page(file)
    if file.hints.media_type == SLACK_CANVAS:
        return _read_canvas(decoded)
    return _read_page(decoded, file.hints.host)


def decode_page(file: File) -> Extract:
    """The character set that is named outside the markup goes before the one in a <meta> element."""
    labels = [file.charset]
    for meta in _parse(f"<html>{file.head}").iter("meta"):
        labels.append(meta.get("charset") or meta.get("content", "").lower().partition("charset=")[2])
    return decode(file.data, next(filter(None, labels), ""))


def _read_page(source: Extract, host: str) -> Extract:
    root = _parse(source.text)
    title = "".join(map(_text_of, root.xpath("//title[not(ancestor::svg)]")[:1]))
    scripted = root.find(".//script") is not None
    notes = (Paywalled(),) if _is_paywalled(root) else ()
    noscript = " ".join(_text_of(element) for element in root.iter("noscript"))
    # Forums and some blogs put their whole text in <noscript>, for readers like this one.
    if len(noscript) > SHELL_CHARS:
        etree.strip_tags(root, "noscript")
    omissions = Omissions()
    _keep_what_shows(root, omissions)
    furniture = [element for element in root.xpath(_FURNITURE) if element.getparent() is not None]
    whole = deepcopy(root) if furniture and not scripted else None
    prose_in_furniture = 0
    for element in reversed(furniture):  # The innermost go first, so that no text counts twice.
        prose_in_furniture += len(_text_of(element)) - sum(len(_text_of(link)) for link in element.iter("a"))
        element.drop_tree()
    if _is_sign_in(root, title):
        raise Unreadable(SIGN_IN)

    text = _write(root, host, omissions)
    if not text and whole is not None:
        text = _write(whole, host, omissions)
    elif prose_in_furniture > MAX_FURNITURE_CHARS:
        omissions.chars += prose_in_furniture
    if scripted and _is_shell(text, title, noscript):
        raise Unreadable(_NEEDS_SCRIPTS)
    return replace(omissions.extract(text, *notes, *source.notes), title=title[:MAX_TITLE_CHARS])


def _is_paywalled(root: HtmlElement) -> bool:
    """Publishers declare a paywall for search engines, in JSON-LD or in microdata."""
    scripts = root.xpath("//script[@type='application/ld+json']/text()")
    values = root.xpath("//*[@itemprop='isAccessibleForFree']/@content")
    return any(map(_NOT_FREE.search, scripts)) or any(value.lower() == "false" for value in values)


def read_fragment(source: str, omissions: Omissions) -> str:
    """HTML that is content from end to end, such as the body of an email or the output of a notebook's cell."""
    root = _parse(f"<html>{source}")
    _keep_what_shows(root, omissions)
    return _write(root, "", omissions)


def _keep_what_shows(root: HtmlElement, omissions: Omissions) -> None:
    apply_styles(root, omissions)
    for equation in root.xpath("//script[starts-with(@type, 'math/tex')]"):
        equation.tag = "code"
    etree.strip_elements(root, *_NEVER_TEXT, with_tail=False)


def _write(root: HtmlElement, host: str, omissions: Omissions) -> str:
    """HTML as light markdown: headings, lists, tables, code, and links."""
    _describe_graphics(root, omissions)
    etree.strip_elements(root, "title", with_tail=False)
    return _tidy(_render(root, host)).translate(_RESTORE)


def _parse(source: str) -> HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # A browser reads on past an early </body> or </html>; libxml2 may not.
    source = re.sub(r"</(?:body|html)\s*>", "", source, flags=re.I)
    try:
        root = html.document_fromstring(source.encode(), parser)
    except etree.ParserError:
        raise Unreadable(CannotRead(reason="empty")) from None
    if parser.error_log.filter_from_fatals():  # The parser gave up part-way, and the rest would be lost.
        raise Unreadable(CannotRead(reason="damaged"))
    return root


def _text_of(element: HtmlElement) -> str:
    return " ".join(element.text_content().split())


def _is_sign_in(root: HtmlElement, title: str) -> bool:
    words = _text_of(root)
    headings = [*re.split(r" [-–—|·•] |: ", title), *map(_text_of, root.iter("h1"))]
    says_so = any(_SIGN_IN_HEADING.fullmatch(heading) for heading in headings)
    has_field = bool(root.xpath(_SIGN_IN_FIELDS))
    if len(words) > SIGN_IN_CHARS:
        in_menus = sum(len(_text_of(link)) for link in root.iter("a"))
        return says_so and (has_field or len(words) - in_menus < SIGN_IN_CHARS)
    if len(words) > SHELL_CHARS:
        return has_field or (says_so and root.find(".//input") is not None)
    return has_field or says_so or bool(_SIGN_IN_PLEA.search(words))


def _is_shell(text: str, title: str, noscript: str) -> bool:
    if len(text) > SHELL_CHARS:
        return False
    return text.lstrip("# ") in {"", title} or any(_SCRIPT_PLEA.search(part) for part in (text, noscript))


def _read_canvas(source: Extract) -> Extract:
    """Slack gives a canvas as HTML in which every list is a <ul>, whatever it looks like."""
    root = html.document_fromstring(f"<html>{source.text}")
    if root.find(".//form") is not None or root.find(".//title") is not None:
        _read_page(source, "")  # A canvas has neither. This raises if it is Slack's sign-in page.
    for each in root.xpath(f"//*[@data-section-style='{_NUMBERED}']//ul"):
        each.tag = "ol"
    for item in root.xpath(f"//*[@data-section-style='{_CHECKLIST}']//li"):
        item.text = f"{notation.tick('checked' in item.classes)} {item.text or ''}"
    for link in root.iter("lnk"):
        link.tag = "a"
    for emoji in root.xpath("//img[@data-is-slack]"):  # Its name follows as text.
        emoji.drop_tag()
    omissions = Omissions()
    omissions.parts["attached file"] += len(root.find_class("embedded-file"))
    return omissions.extract(read_fragment(html.tostring(root, encoding="unicode"), omissions))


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
    if tag in BLOCKS:
        return f"\n\n{inner}\n\n"
    match tag:
        case "del" | "s" | "strike":
            return notation.struck(inner)
        case "sup" | "sub":
            return notation.positioned(inner, "raised" if tag == "sup" else "lowered", element.tail or "")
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
    return f"\n\n{notation.fenced(code).translate(_PROTECT)}\n\n" if code.strip() else ""


def _verbatim(element: HtmlElement) -> str:
    """Highlighters end a line of code with <br>, or put each in a <div>."""
    text = (element.text or "") + "".join([_verbatim(child) + (child.tail or "") for child in element])
    has_line_end = text.endswith("\n") or (element.tail or "").startswith("\n")
    return f"{text}\n" if element.tag in {"br", "div"} and not has_line_end else text


def _list(element: HtmlElement, host: str) -> str:
    number = whole_number(element.get("start"), 1)
    lines = [_flow(element.text)]
    for child in element:
        item = re.sub(r"\n+", "\n", _tidy(_render(child, host) + _flow(child.tail)))
        marker = "  "
        if child.tag == "li":
            number = whole_number(child.get("value"), number)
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
    body = notation.table(notation.spread(_cells(row, host) for row in element.iter("tr")))
    caption = "".join(_inner(caption, host) for caption in element.iter("caption"))
    return f"\n\n{caption}\n{body}\n\n"


def _cells(row: HtmlElement, host: str) -> Iterator[notation.TableCell]:
    for cell in row.iterchildren("td", "th"):
        width, height = (number_within(cell.get(span), 1, MAX_SPAN) for span in ("colspan", "rowspan"))
        yield notation.TableCell(_inner(cell, host).translate(_RESTORE), width, height)


def _describe_graphics(root: HtmlElement, omissions: Omissions) -> None:
    """Put words in the place of what a page draws: icons, pictures, equations and form controls."""
    for drawn in root.xpath(_DRAWN_EQUATIONS):
        drawn.drop_tree()
    for element in list(root.iter("math", "select", "input")):
        _replace(element, from_mathml(cast(Element, element)) if element.tag == "math" else _control(element))
    for element in list(root.iter(*_EMBEDDED)):
        if not _is_small(element):
            omissions.parts[_EMBEDDED[str(element.tag)]] += 1
        _replace(element, "")
    for element in root.xpath("//img | //svg[not(ancestor::svg)]"):
        _replace(element, _picture(element, omissions))
    for element in root.xpath(_MAY_BE_ICONS):
        if not (element.text or "").strip():
            element.text = _font_icon(element) or element.text


def _control(element: HtmlElement) -> str:
    if element.tag == "select":
        options = element.xpath(".//option[@selected]") or element.xpath(".//option")[:1]
        return f" {', '.join(option.text_content() for option in options)} "
    kind = element.get("type", "text").lower()
    if kind in {"checkbox", "radio"}:
        return f" {notation.tick(element.get('checked') is not None)} "
    shows_value = kind in {"text", "number", "date", "email", "url", "tel"}
    return f" {element.get('value', '')} " if shows_value else ""


def _picture(element: HtmlElement, omissions: Omissions) -> str:
    label = _label(element)
    if element.tag == "svg":
        drawn_words = [text.text_content() for text in element.iter("text")]
        if not drawn_words:
            return f" {label} " if label else _unlabelled_icon(element)
        label = "; ".join(filter(None, [label, *drawn_words]))
    elif _is_small(element) or element.get("alt") == "" or _drawn_mark(element):
        return notation.image(label) or _unlabelled_icon(element)
    omissions.parts["picture"] += 1
    return notation.image(label) or (" [image] " if _is_alone_in_cell(element) else "")


def _font_icon(element: HtmlElement) -> str:
    has_icon_class = _ICON_CLASS.search(element.get("class", ""))
    is_icon = element.tag == "i" or element.get("role") == "img" or has_icon_class
    if not is_icon and not _is_alone_in_cell(element):
        return ""
    if label := _label(element):
        return f" {label} "
    return _unlabelled_icon(element) if is_icon else _drawn_mark(element)


def _unlabelled_icon(element: HtmlElement) -> str:
    """An icon that cannot be named is still marked in a table, where an empty cell would mean "no"."""
    if element.xpath("ancestor::button"):
        return ""
    is_spacer = element.tag == "img" and "1" in {element.get("width"), element.get("height")}
    return _drawn_mark(element) or (" [icon] " if _is_alone_in_cell(element) and not is_spacer else "")


def _drawn_mark(element: HtmlElement) -> str:
    uses = (use.get("href") or use.get("xlink:href") for use in element.iter("use"))
    file_name = element.get("src", "").rpartition("/")[2][:100]
    if element.tag == "img" and len(file_name.partition(".")[0]) > len("icon-check-green"):
        file_name = ""  # A long name, such as "health-check-latency.png", is that of a real picture.
    given = map(element.get, ("class", "data-icon", "data-lucide"))
    names = " ".join(filter(None, [file_name, *uses, *given]))
    return next((f" {mark} " for mark, pattern in _ICONS.items() if pattern.search(names)), "")


def _label(element: HtmlElement) -> str:
    labels = [*map(element.get, ("alt", "aria-label", "title")), element.findtext("title")]
    return " ".join(next(filter(None, labels), "").split())


def _is_alone_in_cell(element: HtmlElement) -> bool:
    cell = element if element.tag == "td" else next(element.iterancestors("td"), None)
    return cell is not None and not any(text.strip() for text in cell.itertext())


def _is_small(element: HtmlElement) -> bool:
    sizes = [element.get(side, "").removesuffix("px") for side in ("width", "height")]
    known = [int(size) for size in sizes if re.fullmatch(r"[0-9]{1,6}", size)]
    return bool(known) and max(known) <= MAX_ICON_PIXELS


def _replace(element: HtmlElement, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = "span", re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)
