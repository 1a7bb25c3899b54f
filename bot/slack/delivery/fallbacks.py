"""Plainer forms of a message, so that one which Slack refuses never holds up the rest of its thread."""

import re
from collections.abc import Awaitable, Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from bot.core.i18n import _
from bot.slack.client import error_codes
from bot.slack.client.api import Json, Rejected
from bot.slack.views.blocks import context
from bot.slack.views.messages.post import Message

TRIES_PER_FORM = 3  # Slack can answer content that it dislikes with an `internal_error` that never passes.

# An admin can bar links to Slack's files, canvases and lists from Slack Connect channels.
_FILE_URL = r"https?://[^\s<>|/]+/(?:files|docs|lists)/[A-Z0-9]+/F[A-Z0-9]+[^\s<>|)`]*"
_FILE_LINK = re.compile(rf"<{_FILE_URL}(?:\|[^<>]*)?>|{_FILE_URL}")
_NOT_ABOUT_CONTENT = {*error_codes.CHANNEL_CLOSED, *error_codes.GONE, *error_codes.UNEDITABLE}


def complete_forms(message: Message) -> Iterator[Json]:
    """The `text` and `blocks` of each form that shows all of the message's words, best first."""
    best = {"text": message.summary, "blocks": message.blocks}
    yield best
    plain = best | {"blocks": message.plain_blocks}
    if plain != best:
        yield plain
    if (unlinked := _without_file_links(plain)) != plain:
        yield unlinked


def placeholders(message: Message) -> Iterator[Json]:
    """A note in place of the message: first with its buttons, then without."""
    note = _("Slack would not show this message. It stands whole in the record.")
    if buttons := [block for block in message.blocks if block["type"] == "actions"]:
        yield {"text": note, "blocks": [context(note), *buttons]}
    yield {"text": note, "blocks": [context(note)]}


def forms_to_post(message: Message, failures: int) -> Iterable[Json]:
    """Every form, less those that have had their tries without a clear answer."""
    forms = chain(complete_forms(message), placeholders(message))
    if not (skipped := failures // TRIES_PER_FORM):
        return forms
    *better, last = forms
    return [*better[skipped:], last]


def forms_to_edit(message: Message, failures: int) -> Iterable[Json]:
    """Like `forms_to_post`, but only a clear refusal leads to a placeholder, since it would replace real words."""
    forms: Iterable[Json] = complete_forms(message)
    if skipped := failures // TRIES_PER_FORM:
        forms = list(forms)
        forms = forms[skipped % len(forms) :]
    return chain(forms, placeholders(message))


async def send_first_accepted(forms: Iterable[Json], send: Callable[[Json], Awaitable[Json]]) -> Json:
    """Slack has many codes for bad content, so any refusal that is not about the channel counts as one."""
    refusals = []
    for form in forms:
        try:
            return await send(form)
        except Rejected as rejected:
            if rejected.code in _NOT_ABOUT_CONTENT:
                raise
            refusals.append(rejected)
    raise refusals[-1]


def _without_file_links(node: Any) -> Any:
    if isinstance(node, str):
        return _FILE_LINK.sub(lambda _link: _("[a link that this channel does not allow]"), node)
    if isinstance(node, list):
        return [_without_file_links(item) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("type") == "link" and _FILE_LINK.match(node["url"]):
        label = node.get("text", node["url"])
        node = {"type": "text", "text": label if label == node["url"] else f"{label} {node['url']}"}
    return {name: _without_file_links(value) for name, value in node.items()}
