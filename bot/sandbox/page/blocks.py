"""The Block Kit that the app sends, as HTML: its kinds of text, blocks, buttons and fields. No text becomes markup."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape
from rich.emoji import Emoji, NoEmoji

from bot.sandbox.slack import forms, reading
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import BOT_USER_ID

_SAFE_URL = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
_VOID = {"input", "hr"}
_AS_EMOJI = "\N{VARIATION SELECTOR-16}"

_SHORTCODE = re.compile(r":([a-z0-9_+-]+):")
_BARE_URL = re.compile(r"(https?://[^\s<>]*[^\s<>.,;:!?)\]'\"*_])")
_ATOM = re.compile(rf"`(?P<code>[^`\n]+)`|{reading.TOKEN.pattern}|(?P<url>{_BARE_URL.pattern})")
_QUOTED_LINES = re.compile(r"((?:^(?:>|&gt;).*\n?)+)", re.MULTILINE)
_EMPHASIS = {
    re.compile(rf"(?<![^\W_]){mark}(?=\S)([^\n{mark}]+)(?<=\S){mark}(?![^\W_])"): name
    for mark, name in ((r"\*", "strong"), ("_", "em"), ("~", "s"))
}
_DATE = re.compile(r"!date\^(?P<seconds>\d{1,10})\^(?P<format>[^^]+)")
_DATE_FORMATS = {"date_short": "%b %-d, %Y", "time": "%H:%M"}


def join(parts: Iterable[object]) -> Markup:
    return Markup().join(escape(part) for part in parts if part)


def tag(selector: str, /, *children: object, **attributes: object) -> Markup:
    """`tag("p.note", "Hi", data_id=1)` is `<p class="note" data-id="1">Hi</p>`."""
    name, *classes = selector.split(".")
    attributes["class"] = " ".join(classes) or None
    written = join(
        Markup(' {}="{}"').format(key.replace("_", "-"), "" if value is True else value)
        for key, value in attributes.items()
        if value is not None and value is not False
    )
    opening = Markup("<{}{}>").format(name, written)
    return opening if name in _VOID else opening + join(children) + Markup("</{}>").format(name)


def is_safe(url: str) -> bool:
    return bool(_SAFE_URL.match(url))


def link(url: str, label: object) -> Markup:
    if not is_safe(url):
        return join([label])
    return tag("a", label, href=url, title=url, target="_blank", rel="noreferrer")


def emoji_for(name: str) -> str | None:
    """Rich knows Slack's short names, and the newer emoji go by their names in Unicode."""
    with suppress(NoEmoji):
        found = str(Emoji(name))
        return found if unicodedata.east_asian_width(found[0]) == "W" or found[1:] else found + _AS_EMOJI
    with suppress(KeyError):
        if unicodedata.category((found := unicodedata.lookup(name.replace("_", " ")))[0]) == "So":
            return found
    return None


def emojize(text: str) -> str:
    return _SHORTCODE.sub(lambda match: emoji_for(match[1]) or match[0], text)


@dataclass(frozen=True)
class Reader:
    """What drawing depends on besides the blocks: how ids read, and the viewer's time zone and id."""

    names: Mapping[str, str]
    zone: ZoneInfo
    user_id: str

    def date(self, seconds: float, pattern: str) -> str:
        moment = datetime.fromtimestamp(seconds, self.zone)
        return re.sub(
            r"\{(\w+?)(?:_pretty)?\}",
            lambda part: moment.strftime(_DATE_FORMATS.get(part[1], part[0])),
            pattern,
        )


def plain_text_of(text: Json) -> str:
    decoded = reading.unescape(text["text"])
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

    html = str(escape(emojize(reading.unescape(_ATOM.sub(set_aside, source.replace("\0", ""))))))
    for pattern, name in _EMPHASIS.items():
        html = pattern.sub(rf"<{name}>\1</{name}>", html)
    return Markup(re.sub("\0", lambda _: atoms.pop(0), html))


def _literal(source: str, reader: Reader) -> str:
    return reading.unescape(reading.resolve(source, reader.names))


def _token(target: str, label: str | None, reader: Reader) -> Markup:
    if date := _DATE.match(target):
        return tag("time", reader.date(int(date["seconds"]), date["format"]))
    text = reading.unescape(reading.token_text(target, label, reader.names))
    if target[0] not in "@#!":
        return link(reading.unescape(target), emojize(text))
    return tag(
        "span.mention.you" if target[1:] in (reader.user_id, *reading.BROADCASTS) else "span.mention", text
    )


def markdown(source: str, reader: Reader) -> Markup:
    return Markup(_MARKDOWN.render(source, {"reader": reader}))


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_safe(url)


def _parse_token(state: StateInline, silent: bool) -> bool:
    match = reading.TOKEN.match(state.src, state.pos, state.posMax)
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


def draw(block: Json, reader: Reader, entered: forms.Entered) -> Markup:
    def part(element: Json) -> Markup:
        if element["type"] in ("mrkdwn", "plain_text"):
            return text_object(element, reader)
        return control(block, element, reader, entered)

    match block["type"]:
        case "header":
            return tag("h3.header", plain_text_of(block["text"]))
        case "divider":
            return tag("hr")
        case "markdown":
            return tag("div.markdown", markdown(block["text"], reader))
        case "rich_text":
            return tag("div.rich", *(_rich_part(element, reader) for element in block["elements"]))
        case "context" | "actions":
            return tag(f"div.{block['type']}", *map(part, block["elements"]))
        case "input":
            optional = block.get("optional") and tag("small", " (optional)")
            label = tag("div.label", plain_text_of(block["label"]), optional)
            hint = "hint" in block and tag("small", plain_text_of(block["hint"]))
            return tag("div.input", label, part(block["element"]), hint)
    fields = "fields" in block and tag("div.fields", *map(part, block["fields"]))
    body = tag("div.body", "text" in block and part(block["text"]), fields)
    return tag("div.section", body, "accessory" in block and part(block["accessory"]))


def _rich_part(part: Json, reader: Reader) -> Markup:
    selectors = {"rich_text_quote": "blockquote.text", "rich_text_preformatted": "pre"}
    return tag(selectors.get(part["type"], "div.text"), *(_leaf(leaf, reader) for leaf in part["elements"]))


def _leaf(leaf: Json, reader: Reader) -> object:
    match leaf["type"]:
        case "link":
            return link(leaf["url"], leaf.get("text") or leaf["url"])
        case "channel":
            return _token(f"#{leaf['channel_id']}", None, reader)
        case "emoji":
            return emojize(f":{leaf['name']}:")
        case "date":
            return tag("time", reader.date(leaf["timestamp"], leaf["format"]))
    return tag("strong", leaf["text"]) if leaf.get("style", {}).get("bold") else leaf.get("text")


def name_of(block: Json, element: Json) -> str:
    """A control's name in the page. Ids may hold quotes, which a browser would alter in a form."""
    return json.dumps(forms.key(block, element)).encode().hex()


def key_of(name: str) -> forms.Key:
    block_id, action_id = json.loads(bytes.fromhex(name))
    return block_id, action_id


def control(block: Json, element: Json, reader: Reader, entered: forms.Entered) -> Markup:
    if element["type"] == "button":
        return _button(name_of(block, element), element)
    acts_at_once = block["type"] != "input" or block.get("dispatch_action", False)
    field = _field(block, element, reader, forms.current(block, element, entered))
    return tag("div.control", field, data_enter=acts_at_once and name_of(block, element))


def _button(name: str, button: Json) -> Markup:
    selector = f"button.{button.get('style', 'plain')}"
    confirm = button.get("confirm", {})
    question = {part: plain_text_of(text) for part, text in confirm.items() if part != "style"}
    return tag(
        selector,
        plain_text_of(button["text"]),
        type="button",
        data_do="click",
        data_control=name,
        data_confirm=json.dumps(question | {"style": confirm.get("style", "primary")}) if confirm else None,
    )


def _field(block: Json, element: Json, reader: Reader, value: object) -> Markup:
    kind = element["type"]
    hint = plain_text_of(element["placeholder"]) if "placeholder" in element else None
    named = {"name": name_of(block, element), "aria_label": reading.label(block, element)}
    match kind:
        case "plain_text_input" if element.get("multiline"):
            # A browser drops the first line break in a textarea.
            return tag("textarea", "\n", value, rows=3, placeholder=hint, **named)
        case "plain_text_input":
            return tag("input", type="text", value=value, placeholder=hint, autocomplete="off", **named)
        case "datepicker":
            return tag("input", type="date", value=value, **named)
        case "datetimepicker":
            moment = isinstance(value, int) and f"{datetime.fromtimestamp(value, reader.zone):%Y-%m-%dT%H:%M}"
            return join(
                [tag("input", type="datetime-local", value=moment, **named), tag("small", reader.zone)]
            )
        case "file_input":
            return tag("input", type="file", multiple=element.get("max_files") != 1, **named)

    given = value if isinstance(value, list) else [value]
    chosen = {one["value"] if isinstance(one, dict) else one for one in given}
    options = element.get("options") or _people(reader)
    if kind in ("static_select", "users_select"):
        entries = (
            tag("option", plain_text_of(o["text"]), value=o["value"], selected=o["value"] in chosen)
            for o in options
        )
        return tag("select", tag("option", hint or "Choose…", value=""), *entries, **named)
    input_type = "radio" if kind == "radio_buttons" else "checkbox"
    choices = (
        tag(
            "label",
            tag("input", type=input_type, name=named["name"], value=o["value"], checked=o["value"] in chosen),
            tag("div", text_object(o["text"], reader)),
        )
        for o in options
    )
    selector = "div.choices.chips" if kind.startswith("multi_") else "div.choices"
    return tag(selector, *choices, role="group", aria_label=named["aria_label"])


def _people(reader: Reader) -> list[Json]:
    return [
        {"value": id_, "text": {"type": "plain_text", "text": name[1:]}}
        for id_, name in reader.names.items()
        if name[0] == "@" and id_ != BOT_USER_ID
    ]
