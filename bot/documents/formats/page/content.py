"""A web page's own words, or the reason why what arrived is not the page.

Only what the markup itself calls navigation or hides is dropped. Extractors that hunt for "the article" lose
price tables, lists and short pages without a word, and those are often the evidence.
"""

import re
from copy import deepcopy

from lxml import etree, html
from lxml.html import HtmlElement

from bot.documents.formats.page.appearance import apply_styles
from bot.documents.formats.page.graphics import describe_graphics
from bot.documents.formats.page.markup import to_markdown
from bot.documents.model import SIGN_IN, Extract, Omissions, Unreadable
from bot.documents.notices import CannotRead

# A page with more text than this has something to say, even beside a sign-in box or a plea for JavaScript.
SIGN_IN_CHARS = 1500
SHELL_CHARS = 300
MAX_TITLE_CHARS = 120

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
_NEEDS_SCRIPTS = CannotRead(reason="needs_scripts")


def declared_charset(head: str) -> str:
    """The character set that a page names in a <meta> element, if any."""
    for meta in _parse(head).iter("meta"):
        if charset := meta.get("charset") or meta.get("content", "").lower().partition("charset=")[2]:
            return charset
    return ""


def read_page(source: str, host: str) -> Extract:
    root = _parse(source)
    title = _text_of(next(iter(root.xpath("//title[not(ancestor::svg)]")), None))
    scripted = root.find(".//script") is not None
    noscript = " ".join(_text_of(element) for element in root.iter("noscript"))
    # Forums and some blogs put their whole text in <noscript>, for readers like this one.
    etree.strip_tags(root, *["noscript"] * (len(noscript) > SHELL_CHARS))
    omissions = Omissions()
    _keep_what_shows(root, omissions)
    furniture = [element for element in root.xpath(_FURNITURE) if element.getparent() is not None]
    whole = deepcopy(root) if furniture and not scripted else None
    for element in furniture:
        element.drop_tree()
    if _is_sign_in(root, title):
        raise Unreadable(SIGN_IN)

    text = _write(root, host, omissions)
    if not text and whole is not None:
        text = _write(whole, host, omissions)
    if scripted and _is_shell(text, title, noscript):
        raise Unreadable(_NEEDS_SCRIPTS)
    return Extract(text, omissions.notes(), title[:MAX_TITLE_CHARS])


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
    describe_graphics(root, omissions)
    etree.strip_elements(root, "title", with_tail=False)
    return to_markdown(root, host)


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


def _text_of(element: HtmlElement | None) -> str:
    return "" if element is None else " ".join(element.text_content().split())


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
