"""The styles that a page gives its elements in `style` attributes and `<style>` sheets. No file is fetched."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import cssselect2  # type: ignore[import-untyped]
import tinycss2  # type: ignore[import-untyped]
from lxml.html import HtmlElement

Style = dict[str, str]

# The properties that can hide text or change its meaning. Rules that set none of them are not even compiled.
_RELEVANT = re.compile(
    r"display|visibility|opacity|color|background(?:-color|-image)?|position|left|top|text-indent"
    r"|text-decoration(?:-line)?|vertical-align|font(?:-size|-family)?|content"
)
# A page is read as it shows on a wide screen.
_OTHER_MEDIA = re.compile(r"print|max-|prefers-|not |<|portrait|forced-", re.I)


class Stylesheet:
    """All the `<style>` sheets of one page."""

    def __init__(self, root: HtmlElement) -> None:
        self._matcher = cssselect2.Matcher()
        for sheet in root.xpath("//style[not(ancestor::noscript or ancestor::template)]"):
            if not _OTHER_MEDIA.search(sheet.get("media", "")):
                self._add(tinycss2.parse_stylesheet(sheet.text or "", True, True))

    def styled(self, root: HtmlElement) -> Iterator[tuple[HtmlElement, Style]]:
        """Each element, parents first, with its own style. `content` is that of its `::before` or `::after`."""
        for wrapper in cssselect2.ElementWrapper.from_html_root(root).iter_subtree():
            element = wrapper.etree_element
            style: Style = {}
            important: Style = {}
            for *_, pseudo_element, (normal, forced) in self._matcher.match(wrapper):
                if pseudo_element is None:
                    style |= normal
                    important |= forced
                elif "content" in normal:
                    style["content"] = normal["content"]
            normal, forced = _inline(element.get("style", ""))
            yield element, style | normal | important | forced

    def _add(self, rules: Iterable[Any]) -> None:
        for rule in rules:
            if rule.type == "qualified-rule":
                self._add_rule(rule)
            elif rule.type == "at-rule" and _applies(rule):
                self._add(tinycss2.parse_rule_list(rule.content, True, True))

    def _add_rule(self, rule: Any) -> None:
        declarations = _declarations(rule.content)
        # Matching "any earlier sibling" takes quadratic time in a long list.
        if any(declarations) and "~" not in rule.prelude:
            with suppress(cssselect2.SelectorError):  # A browser also skips a rule that it does not know.
                for selector in cssselect2.compile_selector_list(rule.prelude):
                    self._matcher.add_selector(selector, declarations)


def _applies(rule: Any) -> bool:
    holds_rules = rule.content and rule.lower_at_keyword in {"media", "layer", "supports"}
    return bool(holds_rules) and not _OTHER_MEDIA.search(tinycss2.serialize(rule.prelude))


@lru_cache(maxsize=1024)
def _inline(attribute: str) -> tuple[Style, Style]:
    return _declarations(attribute)


def _declarations(source: Any) -> tuple[Style, Style]:
    """The normal declarations, and the important ones."""
    normal: Style = {}
    important: Style = {}
    for each in tinycss2.parse_blocks_contents(source, True, True):
        if each.type == "declaration" and _RELEVANT.fullmatch(each.lower_name):
            name = each.lower_name.removesuffix("-line").removesuffix("-color")
            (important if each.important else normal)[name] = tinycss2.serialize(each.value).strip().lower()
    return normal, important
