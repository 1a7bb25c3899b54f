"""Rewrite a page so that its tags say what its styles show: hidden, struck out, raised, or in a symbol font.

The styles are those in `style` attributes and `<style>` sheets. No file is fetched.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cssselect2  # type: ignore[import-untyped]
import tinycss2  # type: ignore[import-untyped]
from lxml.html import HtmlElement
from lxml.html.builder import E
from tinycss2.color3 import parse_color  # type: ignore[import-untyped]

from bot.documents import notation
from bot.documents.model import Omissions

Style = dict[str, str]

# The properties that can hide text or change its meaning. Rules that set none of them are not even compiled.
_RELEVANT = re.compile(
    r"display|visibility|opacity|color|background(?:-color|-image)?|position|left|top|text-indent"
    r"|text-decoration(?:-line)?|vertical-align|font(?:-size|-family)?|content"
)
# A page is read as it shows on a wide screen.
_OTHER_MEDIA = re.compile(r"print|max-|prefers-|not |<|portrait|forced-", re.I)

# Short text that is moved off the screen is a label for screen readers, such as "Included" beside an icon.
MAX_LABEL_CHARS = 40

BLOCKS = {
    "address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl", "dt",
    "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "nav", "p", "section",
    "summary", "td", "th", "tr",
}  # fmt: skip
_STRUCTURE = BLOCKS | {"table", "ul", "ol", "pre", "h1", "h2", "h3", "h4", "h5", "h6"}

_HAS_STYLES = "boolean(//style | //@style | //@class | //@hidden | //font)"
# The usual class names, for pages whose sheets are in other files.
_STRUCK_CLASS = re.compile(
    r"(?:^|\s)(?:[\w-]+-)?(?:line-through|strike-?through|strike(?:out)?)(?:\s|$)", re.I
)
_PANEL_NAME = re.compile(r"\btab|accordion|collaps|faq|answer|carousel|slide", re.I)
_TINY = re.compile(r"0*\.?0*[a-z%]*|(?:0?\.\d+|1)p[xt]")
_OFF_SCREEN = re.compile(r"-\d{4,}px|-\d{3,}r?em")
_TAGS = {"super": "sup", "sub": "sub"}


def _styled(root: HtmlElement) -> Iterator[tuple[HtmlElement, Style]]:
    """Each element, parents first, with its own style. `content` is that of its `::before` or `::after`."""
    matcher = cssselect2.Matcher()
    for sheet in root.xpath("//style[not(ancestor::noscript or ancestor::template)]"):
        if not _OTHER_MEDIA.search(sheet.get("media", "")):
            _add_rules(matcher, tinycss2.parse_stylesheet(sheet.text or "", True, True))
    for wrapper in cssselect2.ElementWrapper.from_html_root(root).iter_subtree():
        element = wrapper.etree_element
        style: Style = {}
        important: Style = {}
        for *_, pseudo_element, (normal, forced) in matcher.match(wrapper):
            if pseudo_element is None:
                style |= normal
                important |= forced
            elif "content" in normal:
                style["content"] = normal["content"]
        normal, forced = _inline(element.get("style", ""))
        yield element, style | normal | important | forced


def _add_rules(matcher: cssselect2.Matcher, rules: Iterable[Any]) -> None:
    for rule in rules:
        if rule.type == "at-rule" and _applies(rule):
            _add_rules(matcher, tinycss2.parse_rule_list(rule.content, True, True))
        # Matching "any earlier sibling" takes quadratic time in a long list.
        elif rule.type == "qualified-rule" and "~" not in rule.prelude:
            declarations = _declarations(rule.content)
            with suppress(cssselect2.SelectorError):  # A browser also skips a rule that it does not know.
                for selector in cssselect2.compile_selector_list(rule.prelude) if any(declarations) else []:
                    matcher.add_selector(selector, declarations)


def _applies(rule: Any) -> bool:
    holds_rules = rule.content and rule.lower_at_keyword in {"media", "layer", "supports"}
    return bool(holds_rules) and not _OTHER_MEDIA.search(tinycss2.serialize(rule.prelude))


def _declarations(source: Any) -> tuple[Style, Style]:
    """The normal declarations, and the important ones."""
    normal: Style = {}
    important: Style = {}
    for each in tinycss2.parse_blocks_contents(source, True, True):
        if each.type == "declaration" and _RELEVANT.fullmatch(each.lower_name):
            name = each.lower_name.removesuffix("-line").removesuffix("-color")
            (important if each.important else normal)[name] = tinycss2.serialize(each.value).strip().lower()
    return normal, important


_inline = lru_cache(maxsize=1024)(_declarations)  # A page repeats the same few `style` attributes.


@dataclass(frozen=True)
class _Inherited:
    """What an element hands down to its children, which may set it anew."""

    invisible: bool = False
    tiny: bool = False
    font: str = ""
    colour: str = ""
    background: str = ""  # Empty if it is not known.

    @property
    def hides_text(self) -> bool:
        if self.invisible or self.tiny:
            return True
        colour = parse_color(self.colour) if self.colour and self.background else None
        return isinstance(colour, tuple) and colour == parse_color(self.background)


def apply_styles(root: HtmlElement, omissions: Omissions) -> None:
    if not root.xpath(_HAS_STYLES):
        return
    # With scripts or sheets in other files, a page may look quite different from what is known here.
    self_contained = not root.xpath("boolean(//script | //link[contains(@rel, 'stylesheet')])")
    opened_by_click = {name for names in root.xpath("//@aria-controls") for name in names.split()}
    page = _Inherited(background="white" if self_contained else "")
    inherited: dict[HtmlElement | None, _Inherited] = {None: page}
    for element, style in list(_styled(root)):
        parent = inherited.get(element.getparent())
        if parent is None or element.tag in {"head", "script", "style"}:
            continue
        if _is_hidden(element, style, self_contained) and element.get("id") not in opened_by_click:
            _drop(element, omissions)
            continue
        own = inherited[element] = _inherit(parent, element, style, self_contained)
        if own.invisible and element.tag in {"img", "svg"}:  # Or its description would stand in for it.
            _drop(element, omissions)
            continue
        _rewrite_text(element, own, omissions)
        if (mark := style.get("content", "").strip("\"'")) and notation.bullet(mark) != "-":
            element.text = f"{mark} {element.text or ''}"
        has_line = "line-through" in style.get("text-decoration", "")
        if has_line or _STRUCK_CLASS.search(element.get("class", "")):
            element.set("data-struck", "")
        if element.tag in {"span", "a", "small", "font"} and style.get("vertical-align") in _TAGS:
            element.set("data-position", _TAGS[style["vertical-align"]])
    for element in root.xpath("//*[@data-position='sup' or @data-position='sub']"):
        _wrap(element, element.get("data-position"))
    for element in root.xpath("//*[@data-struck][not(ancestor::*[@data-struck])]"):
        _wrap(element, "s")


def _is_hidden(element: HtmlElement, style: Style, self_contained: bool) -> bool:
    if element.tag in {"html", "body"} or _is_shown_later(element):
        return False
    if element.get("hidden") is not None:
        return True
    if style.get("display") == "none":
        # A sheet hides closed panels, and often the whole page until its script has run.
        by_sheet = "display:none" not in element.get("style", "").lower().replace(" ", "")
        is_panel = _PANEL_NAME.search(f"{element.get('class', '')} {element.get('id', '')}")
        return not (by_sheet and (is_panel or (not self_contained and element.find(".//h1") is not None)))
    if any(_OFF_SCREEN.fullmatch(style.get(name, "")) for name in ("left", "top", "text-indent")):
        return len(element.text_content()) > MAX_LABEL_CHARS
    return self_contained and style.get("opacity") in {"0", "0.0", "0%"}  # Scripts fade content in.


def _is_shown_later(element: HtmlElement) -> bool:
    """Closed tabs are content, and React streams a page's parts in hidden elements named S:0, S:1 and so on."""
    return (
        element.get("role") == "tabpanel"
        or element.get("hidden") == "until-found"
        or element.get("id", "").startswith("S:")
        or (len(element) == 1 and element[0].tag == "math")  # A picture of it is shown in its place.
    )


def _inherit(parent: _Inherited, element: HtmlElement, style: Style, self_contained: bool) -> _Inherited:
    if not style and not element.attrib:
        return parent
    own = parent
    if "visibility" in style and element.tag not in {"html", "body"}:
        own = replace(own, invisible=style["visibility"] in {"hidden", "collapse"})
    if "font" in style:
        own = replace(own, tiny=False, font="")
    if size := style.get("font-size"):
        # A size of 0 on a container is also a trick of layout, which a sheet in another file may undo.
        own = replace(own, tiny=bool(_TINY.fullmatch(size)) and (self_contained or len(element) == 0))
    if font := style.get("font-family") or element.get("face"):
        own = replace(own, font=font.partition(",")[0])
    if colour := style.get("color") or element.get("color") or ("blue" if element.tag == "a" else ""):
        own = replace(own, colour=colour)
    if "background-image" in style or element.get("background") or "position" in style:
        own = replace(own, background="")
    elif self_contained and (background := style.get("background") or element.get("bgcolor")):
        own = own if background in {"none", "transparent"} else replace(own, background=background)
    return own


def _rewrite_text(element: HtmlElement, style: _Inherited, omissions: Omissions) -> None:
    hidden = style.hides_text
    if not hidden and not notation.is_symbol_font(style.font):
        return

    def shown(text: str | None) -> str:
        if text and hidden:
            omissions.hide(text)
            return " "
        return notation.symbols(text or "", style.font)

    element.text = shown(element.text)
    for child in element:
        child.tail = shown(child.tail)


def _drop(element: HtmlElement, omissions: Omissions) -> None:
    """Nobody misses the hidden parts of menus and forms, so those get no note."""
    if not element.xpath("ancestor-or-self::nav | ancestor-or-self::dialog | ancestor-or-self::svg"):
        omissions.hide("".join(element.xpath(".//text()[not(parent::script or parent::style)]")))
    element.drop_tree()


def _wrap(element: HtmlElement, tag: str) -> None:
    """Put an element's content inside a new tag, without breaking up its paragraphs, lists or tables."""
    if next(element.iterdescendants(*_STRUCTURE), None) is None:
        text, element.text = element.text or "", None
        element.append(E(tag, text, *element))
        return
    for child in list(element):
        _wrap(child, tag)
        if (tail := child.tail) and tail.strip():
            child.tail = None
            child.addnext(E(tag, tail))
    if (start := element.text) and start.strip():
        element.text = None
        element.insert(0, E(tag, start))
