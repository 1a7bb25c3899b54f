"""Block Kit's grammar: the fields of each block and element, and their limits."""

import re
from collections.abc import Callable
from typing import Any

from bot.sandbox.slack.forms import MAX_FILES, MAX_INPUT

Check = Callable[[Any, str], None]


class Misshapen(Exception):
    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f"{problem} [json-pointer:{path}]")


def rule(holds: Callable[[Any], object], problem: str) -> Check:
    def check(value: Any, path: str) -> None:
        if not holds(value):
            raise Misshapen(path, problem)

    return check


def string(most: int, least: int = 1) -> Check:
    return rule(
        lambda v: isinstance(v, str) and least <= len(v) <= most, f"must be {least} to {most} characters"
    )


def number(least: int, most: int) -> Check:
    return rule(lambda v: type(v) is int and least <= v <= most, f"must be a number from {least} to {most}")


def word(*words: str) -> Check:
    return rule(lambda v: v in words, f"must be one of {', '.join(words)}")


def items(each: Check, most: int, least: int = 1) -> Check:
    def check(value: Any, path: str) -> None:
        if not isinstance(value, list) or not least <= len(value) <= most:
            raise Misshapen(path, f"must be a list of {least} to {most} items")
        for index, item in enumerate(value):
            each(item, f"{path}/{index}")

    return check


def shape(required: dict[str, Check] | None = None, /, **optional: Check) -> Check:
    fields = {"type": string(50)} | (required or {}) | optional

    def check(value: Any, path: str) -> None:
        if not isinstance(value, dict):
            raise Misshapen(path, "must be an object")
        for name in required or ():
            if name not in value:
                raise Misshapen(path, f"missing required field: {name}")
        for name, item in value.items():
            if name not in fields:
                raise Misshapen(path, f"invalid additional property: {name}")
            fields[name](item, f"{path}/{name}")

    return check


def typed(**shapes: Check) -> Check:
    def check(value: Any, path: str) -> None:
        kind = value.get("type") if isinstance(value, dict) else None
        if not isinstance(kind, str) or kind not in shapes:
            raise Misshapen(path, f"unsupported type: {kind}")
        shapes[kind](value, path)

    return check


FLAG = rule(lambda value: isinstance(value, bool), "must be true or false")
ID = string(255)
_URL = rule(lambda v: isinstance(v, str) and re.fullmatch(r"\w+:\S{1,2990}", v), "must be a URL")
_USER = rule(lambda v: isinstance(v, str) and re.fullmatch(r"[UW][A-Z0-9]+", v), "must be a user id")
_DATE = rule(lambda v: isinstance(v, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", v), "must be YYYY-MM-DD")
# For what Slack bounds only through the size of the whole message or view.
_ANY_LENGTH = 250_000


def plain_text_object(most: int) -> Check:
    return typed(plain_text=shape({"text": string(most)}, emoji=FLAG))


def _text(most: int, **others: Check) -> Check:
    return typed(
        plain_text=plain_text_object(most), mrkdwn=shape({"text": string(most)}, verbatim=FLAG), **others
    )


def _option(text: Check) -> Check:
    return shape({"text": text, "value": string(150)}, description=text)


_STYLE = word("primary", "danger")
_CONFIRM = shape(
    {
        "title": plain_text_object(100),
        "text": _text(300),
        "confirm": plain_text_object(30),
        "deny": plain_text_object(30),
    },
    style=_STYLE,
)
_MENU_OPTION, _LIST_OPTION = _option(plain_text_object(75)), _option(_text(75))
_MENU, _LIST = {"options": items(_MENU_OPTION, 100)}, {"options": items(_LIST_OPTION, 10)}
_CONTROL = {"action_id": ID, "confirm": _CONFIRM, "focus_on_load": FLAG}
_PICKER = _CONTROL | {"placeholder": plain_text_object(150)}
_MULTI = _PICKER | {"max_selected_items": number(1, 100)}

_BUTTON = shape(
    {"text": plain_text_object(75)},
    action_id=ID,
    value=string(2000),
    url=_URL,
    style=_STYLE,
    confirm=_CONFIRM,
    accessibility_label=string(75),
)
_IMAGE = shape({"image_url": _URL, "alt_text": string(2000)})
_CHOOSERS = {
    "checkboxes": shape(_LIST, initial_options=items(_LIST_OPTION, 10), **_CONTROL),
    "radio_buttons": shape(_LIST, initial_option=_LIST_OPTION, **_CONTROL),
    "static_select": shape(_MENU, initial_option=_MENU_OPTION, **_PICKER),
    "users_select": shape(initial_user=_USER, **_PICKER),
    "datepicker": shape(initial_date=_DATE, **_PICKER),
}
_MULTI_CHOOSERS = {
    "multi_static_select": shape(_MENU, initial_options=items(_MENU_OPTION, 100), **_MULTI),
    "multi_users_select": shape(initial_users=items(_USER, 100), **_MULTI),
}
_DATETIME = shape(initial_date_time=number(10**9, 10**10 - 1), **_CONTROL)
_TEXT_INPUT = shape(
    action_id=ID,
    initial_value=string(MAX_INPUT, least=0),
    multiline=FLAG,
    min_length=number(0, MAX_INPUT),
    max_length=number(1, MAX_INPUT),
    placeholder=plain_text_object(150),
    focus_on_load=FLAG,
    dispatch_action_config=shape(
        trigger_actions_on=items(word("on_enter_pressed", "on_character_entered"), 2)
    ),
)
_FILE_INPUT = shape(action_id=ID, filetypes=items(string(50), 100), max_files=number(1, MAX_FILES))

_MARKS = shape(bold=FLAG, italic=FLAG, strike=FLAG, code=FLAG)
_LEAF = typed(
    text=shape({"text": string(_ANY_LENGTH)}, style=_MARKS),
    link=shape({"url": _URL}, text=string(_ANY_LENGTH), style=_MARKS),
    user=shape({"user_id": _USER}, style=_MARKS),
    channel=shape({"channel_id": ID}, style=_MARKS),
    broadcast=shape({"range": word("here", "channel", "everyone")}),
    emoji=shape({"name": ID}, unicode=ID),
    date=shape({"timestamp": number(0, 10**10), "format": ID}, fallback=ID),
)
_LEAVES = {"elements": items(_LEAF, _ANY_LENGTH)}
_RICH_PART = typed(
    rich_text_section=shape(_LEAVES),
    rich_text_quote=shape(_LEAVES, border=number(0, 1)),
    rich_text_preformatted=shape(_LEAVES, border=number(0, 1), language=ID),
    rich_text_list=shape(
        {
            "style": word("bullet", "ordered"),
            "elements": items(typed(rich_text_section=shape(_LEAVES)), 1000),
        },
        indent=number(0, 8),
        offset=number(0, _ANY_LENGTH),
        border=number(0, 1),
    ),
)

_BLOCKS = {
    "section": shape(
        block_id=ID,
        text=_text(3000),
        fields=items(_text(2000), 10),
        accessory=typed(button=_BUTTON, image=_IMAGE, **_CHOOSERS, **_MULTI_CHOOSERS),
        expand=FLAG,
    ),
    "header": shape({"text": plain_text_object(150)}, block_id=ID),
    "divider": shape(block_id=ID),
    "context": shape({"elements": items(_text(3000, image=_IMAGE), 10)}, block_id=ID),
    "actions": shape(
        {"elements": items(typed(button=_BUTTON, datetimepicker=_DATETIME, **_CHOOSERS), 25)}, block_id=ID
    ),
    "input": shape(
        {
            "label": plain_text_object(2000),
            "element": typed(
                plain_text_input=_TEXT_INPUT,
                file_input=_FILE_INPUT,
                datetimepicker=_DATETIME,
                **_CHOOSERS,
                **_MULTI_CHOOSERS,
            ),
        },
        block_id=ID,
        hint=plain_text_object(2000),
        optional=FLAG,
        dispatch_action=FLAG,
    ),
    "rich_text": shape({"elements": items(_RICH_PART, _ANY_LENGTH)}, block_id=ID),
}
MESSAGE_BLOCK = typed(markdown=shape({"text": string(_ANY_LENGTH)}, block_id=ID), **_BLOCKS)

_VIEW_BLOCKS = {"blocks": items(typed(**_BLOCKS), 100, least=0)}
_VIEW_FIELDS = {
    "private_metadata": string(3000, least=0),
    "callback_id": string(255, least=0),
    "external_id": ID,
}
VIEW = typed(
    home=shape(_VIEW_BLOCKS, **_VIEW_FIELDS),
    modal=shape(
        _VIEW_BLOCKS | {"title": plain_text_object(24)},
        submit=plain_text_object(24),
        close=plain_text_object(24),
        clear_on_close=FLAG,
        notify_on_close=FLAG,
        **_VIEW_FIELDS,
    ),
)
