"""Confluence's tags as plain HTML, which the reader of web pages then turns into text.

The connector asks for the storage format, not the rendered page. Rendering would run the page's macros with
the bot's access, and so could bring in pages from spaces that are not allowed.
"""

import re
from html import escape, unescape

from lxml import etree

from bot.documents import notation
from bot.documents.file import File
from bot.documents.model import Extract, Omissions
from bot.documents.notices import EmbedsNotRead
from bot.documents.web_page import read_fragment

# The parameters that say what a macro shows, such as a Jira issue's key or an included page.
_SUBJECTS = ("key", "jqlQuery", "name", "diagramName", "url", "")
_PANEL_MACROS = {"info", "note", "warning", "tip"}
_NAVIGATION_MACROS = {"toc", "anchor", "pagetreesearch", "livesearch"}
_FILE_MACROS = {"view-file", "viewpdf", "viewdoc", "viewxls", "viewppt", "multimedia", "attachments"}
_EMOTICONS = {
    "tick": "✓",
    "cross": "✗",
    "thumbs-up": "👍",
    "thumbs-down": "👎",
    "warning": "⚠",
    "question": "?",
}
_NOT_SHOWN = {
    "{ac}parameter",
    "{ac}placeholder",
    "{ac}adf-attribute",
    "{ac}task-id",
    "{ac}task-uuid",
    "{ac}task-status",
}


def read(file: File) -> Extract:
    # Storage leaves its namespaces undeclared. With these, lxml calls <ac:link> "{ac}link".
    xml = f'<div xmlns:ac="ac" xmlns:ri="ri" xmlns:at="at">{_as_plain_xml(file.decode().text)}</div>'
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
    page = _Page()
    text = read_fragment(page.inside(etree.fromstring(xml, parser)), page.omissions)
    embeds = [EmbedsNotRead(count=page.embeds)] if page.embeds else []
    return page.omissions.extract(text, *embeds)


def _as_plain_xml(storage: str) -> str:
    """Storage has HTML's entities, which XML lacks."""

    def replace(found: re.Match[str]) -> str:
        return escape(unescape(found[0])) if found[0].startswith("&") else found[0]

    return re.sub(r"<!\[CDATA\[.*?\]\]>|&\w+;", replace, storage, flags=re.S)


class _Page:
    """Converts one page, and counts what it leaves out."""

    def __init__(self) -> None:
        self.omissions = Omissions()
        self.embeds = 0

    def inside(self, element: etree._Element | None) -> str:
        if element is None:
            return ""
        children = (self._element(child) + escape(child.tail or "") for child in element)
        return escape(element.text or "") + "".join(children)

    def _element(self, element: etree._Element) -> str:
        match tag := str(element.tag):
            case "{ac}structured-macro" | "{ac}macro":
                return self._macro(element)
            case "{ac}link":
                return self._link(element)
            case "{ac}image":
                self.omissions.parts["picture"] += 1
                caption = self.inside(element.find("{ac}caption"))
                description = element.get("{ac}alt") or _target(element)
                return f" [image: {escape(description)}] {caption}"
            case "{ac}emoticon":
                name = element.get("{ac}name", "")
                fallback = element.get("{ac}emoji-fallback", "")
                is_emoji = fallback and not fallback.isascii()
                return escape(fallback if is_emoji else _EMOTICONS.get(name) or fallback or f":{name}:")
            case "{ac}task-list":
                return f"<ul>{self.inside(element)}</ul>"
            case "{ac}task":
                done = _text(element.find("{ac}task-status")) == "complete"
                return f"<li>{notation.tick(done)} {self.inside(element)}</li>"
            case "{ac}adf-extension":
                return self._extension(element)
            case "time":
                return escape(element.get("datetime", ""))
        if tag in _NOT_SHOWN:
            return ""
        if tag.startswith("{"):
            is_block = tag in ("{ac}layout-cell", "{ac}adf-content")
            return f"<div>{self.inside(element)}</div>" if is_block else self.inside(element)
        attributes = "".join(f' {key}="{escape(value)}"' for key, value in element.items() if "{" not in key)
        return f"<{tag}{attributes}>{self.inside(element)}" + ("" if tag == "br" else f"</{tag}>")

    def _macro(self, macro: etree._Element) -> str:
        name = macro.get("{ac}name", "")
        given = macro.iterfind("{ac}parameter")
        parameters = {each.get("{ac}name", ""): _text(each).strip() or _target(each) for each in given}
        title = escape(parameters.get("title", ""))
        code, body = macro.find("{ac}plain-text-body"), macro.find("{ac}rich-text-body")
        if name in _NAVIGATION_MACROS:
            return ""
        if parameters.get("hidden") == "true":
            self.omissions.hide(_text(body))
            return ""
        if name == "status":
            return f" [{title or escape(parameters.get('colour', ''))}] "
        if code is not None:
            return f"<p>{title}</p><pre>{escape(_text(code))}</pre>"
        if body is not None:
            label = f"{name.capitalize()}: " if name in _PANEL_MACROS else ""
            return f"<div><p>{label}{title}</p>{self.inside(body)}</div>"
        if name in _FILE_MACROS:
            self.omissions.parts["attached file"] += 1
        else:
            self.embeds += 1
        subject = next(filter(None, map(parameters.get, _SUBJECTS)), "")
        return f" [{escape(f'{name} {subject}'.strip())}, not read] "

    def _link(self, link: etree._Element) -> str:
        """A link inside Confluence has a page's title or a file's name where others have an address."""
        rich, plain = link.find("{ac}link-body"), link.find("{ac}plain-text-link-body")
        label = self.inside(rich) or escape(_text(plain))
        target = escape(_target(link) or link.get("{ac}anchor", ""))
        if label and target and label != target:
            return f"{label} (link to: {target})"
        return label or target or self.inside(link)

    def _extension(self, extension: etree._Element) -> str:
        """A part from the newer editor, such as a decision or a panel. It comes with a fallback in HTML."""
        if text := self.inside(extension.find("{ac}adf-fallback")).strip() or self.inside(extension).strip():
            return f"<div>{text}</div>"
        self.embeds += 1
        return " [embedded item, not read] "


def _text(element: etree._Element | None) -> str:
    return "" if element is None else "".join(map(str, element.itertext()))


def _target(element: etree._Element) -> str:
    """The page, file, space or address that something inside this element refers to."""
    names = ("content-title", "filename", "value", "space-key")
    values = (each.get(f"{{ri}}{name}") for each in element.iter() for name in names)
    return next(filter(None, values), "")
