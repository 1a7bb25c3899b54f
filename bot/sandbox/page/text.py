"""Slack's kinds of text as HTML: plain, mrkdwn and markdown. None of them can carry markup of its own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from bot.sandbox.page.emoji import emojize
from bot.sandbox.page.html import is_safe, join, link, tag
from bot.sandbox.slack import tokens
from bot.sandbox.slack.reading import Json

_BARE_URL = re.compile(r"(https?://[^\s<>]*[^\s<>.,;:!?)\]'\"*_])")
_ATOM = re.compile(rf"`(?P<code>[^`\n]+)`|{tokens.TOKEN.pattern}|(?P<url>{_BARE_URL.pattern})")
_QUOTED_LINES = re.compile(r"((?:^(?:>|&gt;).*\n?)+)", re.MULTILINE)
_EMPHASIS = {
    re.compile(rf"(?<![^\W_]){mark}(?=\S)([^\n{mark}]+)(?<=\S){mark}(?![^\W_])"): name
    for mark, name in ((r"\*", "strong"), ("_", "em"), ("~", "s"))
}
_DATE = re.compile(r"!date\^(?P<seconds>\d{1,10})\^(?P<format>[^^]+)")
_DATE_FORMATS = {
    "date_num": "%Y-%m-%d",
    "date_slash": "%d/%m/%Y",
    "date": "%B %-d, %Y",
    "date_short": "%b %-d, %Y",
    "date_long": "%A, %B %-d, %Y",
    "time": "%H:%M",
    "time_secs": "%H:%M:%S",
    "ago": "%b %-d, %H:%M",
}


@dataclass(frozen=True)
class Reader:
    """What drawing depends on besides the blocks: how ids read, and the viewer's time zone."""

    names: Mapping[str, str]
    zone: ZoneInfo

    def date(self, seconds: float, pattern: str) -> str:
        moment = datetime.fromtimestamp(seconds, self.zone)
        return re.sub(
            r"\{(\w+?)(?:_pretty)?\}",
            lambda part: moment.strftime(_DATE_FORMATS.get(part[1], part[0])),
            pattern,
        )


def plain_text_of(text: Json) -> str:
    decoded = tokens.unescape(text["text"])
    return emojize(decoded) if text.get("emoji", True) else decoded


def text_object(text: Json, reader: Reader) -> Markup:
    return tag("div.text", mrkdwn(text["text"], reader) if text["type"] == "mrkdwn" else plain_text_of(text))


def mrkdwn(source: str, reader: Reader) -> Markup:
    pieces = re.split(r"```\n?(.+?)\n?```\n?", source, flags=re.DOTALL)
    return join(
        tag("pre", _literal(piece, reader)) if index % 2 else _quotes(piece, reader)
        for index, piece in enumerate(pieces)
    )


def _quotes(source: str, reader: Reader) -> Markup:
    return join(
        tag("blockquote", _inline(re.sub(r"(?m)^(>|&gt;) ?", "", piece), reader))
        if index % 2
        else _inline(piece, reader)
        for index, piece in enumerate(_QUOTED_LINES.split(source))
    )


def _inline(source: str, reader: Reader) -> Markup:
    # Code and links are set aside, so that emphasis can span them but never reach inside.
    atoms: list[Markup] = []

    def set_aside(match: re.Match[str]) -> str:
        if match["code"]:
            atoms.append(tag("code", _literal(match["code"], reader)))
        else:
            atoms.append(_token(match["target"] or match["url"], match["label"], reader))
        return "\0"

    html = str(escape(emojize(tokens.unescape(_ATOM.sub(set_aside, source.replace("\0", ""))))))
    for pattern, name in _EMPHASIS.items():
        html = pattern.sub(rf"<{name}>\1</{name}>", html)
    return Markup(re.sub("\0", lambda _: atoms.pop(0), html))


def _literal(source: str, reader: Reader) -> str:
    return tokens.unescape(tokens.resolve(source, reader.names))


def _token(target: str, label: str | None, reader: Reader) -> Markup:
    if date := _DATE.match(target):
        return tag("time", reader.date(int(date["seconds"]), date["format"]))
    text = tokens.unescape(tokens.token_text(target, label, reader.names))
    return tag("span.mention", text) if target[0] in "@#!" else link(tokens.unescape(target), emojize(text))


def markdown(source: str, reader: Reader) -> Markup:
    return Markup(_MARKDOWN.render(source, {"reader": reader}))


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_safe(url)


def _parse_token(state: StateInline, silent: bool) -> bool:
    match = tokens.TOKEN.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        state.push("slack_token", "", 0).meta = match.groupdict()
    state.pos = match.end()
    return True


def _draw_token(_: object, stream: Sequence[Token], index: int, __: object, env: Any) -> str:
    return str(_token(stream[index].meta["target"], stream[index].meta["label"], env["reader"]))


def _draw_text(_: object, stream: Sequence[Token], index: int, *__: object) -> str:
    pieces = _BARE_URL.split(stream[index].content)
    if stream[index].level:
        return str(escape(emojize(stream[index].content)))
    return str(join(link(piece, piece) if odd % 2 else emojize(piece) for odd, piece in enumerate(pieces)))


def _draw_link(_: object, stream: Sequence[Token], index: int, *__: object) -> str:
    opening = Markup('<a href="{0}" title="{0}" target="_blank" rel="noreferrer">')
    return str(opening.format(stream[index].attrs["href"]))


def _draw_cell(_: object, stream: Sequence[Token], index: int, *__: object) -> str:
    # The page's content security policy forbids the `style` attribute that would carry the alignment.
    alignment = str(stream[index].attrs.get("style", "")).removeprefix("text-align:")
    return f'<{stream[index].tag} class="{alignment}">'


_MARKDOWN = _Markdown("commonmark", {"html": False, "breaks": True})
_MARKDOWN.enable(["table", "strikethrough"]).disable("image")
_MARKDOWN.inline.ruler.before("autolink", "slack_token", _parse_token)
_MARKDOWN.add_render_rule("slack_token", _draw_token)
_MARKDOWN.add_render_rule("text", _draw_text)
_MARKDOWN.add_render_rule("link_open", _draw_link)
_MARKDOWN.add_render_rule("th_open", _draw_cell)
_MARKDOWN.add_render_rule("td_open", _draw_cell)
