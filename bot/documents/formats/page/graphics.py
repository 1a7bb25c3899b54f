"""Put words in the place of what a page draws: icons, pictures, equations and form controls."""

import re
from typing import cast
from xml.etree.ElementTree import Element

from lxml.html import HtmlElement

from bot.documents import notation
from bot.documents.equations import from_mathml
from bot.documents.model import Omissions
from bot.documents.notices import Part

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
# What is drawn for an equation, beside the MathML that says the same.
_DRAWN_EQUATIONS = """
    //*[@class='katex-html'][../*/math] | //img[contains(@class, 'mwe-math-fallback')][../*/math]
    | //mjx-container[.//math]/*[not(descendant-or-self::math)]
"""


def describe_graphics(root: HtmlElement, omissions: Omissions) -> None:
    for drawn in root.xpath(_DRAWN_EQUATIONS):
        drawn.drop_tree()
    for element in list(root.iter("math", "select", "input")):
        _replace(element, from_mathml(cast(Element, element)) if element.tag == "math" else _control(element))
    for element in list(root.iter(*_EMBEDDED)):
        omissions.parts[_EMBEDDED[str(element.tag)]] += not _is_small(element)
        _replace(element, "")
    for element in root.xpath("//img | //svg[not(ancestor::svg)]"):
        _replace(element, _picture(element, omissions))
    for element in root.xpath(
        "//*[self::i or self::span or self::div or self::td][@class or @aria-label or @title][not(*)]"
    ):
        if not (element.text or "").strip():
            element.text = _font_icon(element) or element.text


def _control(element: HtmlElement) -> str:
    if element.tag == "select":
        options = element.xpath(".//option[@selected]") or element.xpath(".//option")[:1]
        return f" {', '.join(option.text_content() for option in options)} "
    kind = element.get("type", "text").lower()
    if kind in {"checkbox", "radio"}:
        return f" {notation.tick(element.get('checked') is not None)} "
    return (
        f" {element.get('value', '')} " if kind in {"text", "number", "date", "email", "url", "tel"} else ""
    )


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
    is_icon = (
        element.tag == "i" or element.get("role") == "img" or _ICON_CLASS.search(element.get("class", ""))
    )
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
    names = " ".join(
        filter(None, [file_name, *uses, *map(element.get, ("class", "data-icon", "data-lucide"))])
    )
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
