"""Having Slack's own `blocks.validate` check every kind of block that the bot uses."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from bot.core.domain.roundtable import Roundtable
from bot.doctor.channel.recorder import PATIENCE_S, RecordingApi, outcome
from bot.doctor.finding import Finding
from bot.engine.create import ChannelRoster
from bot.slack.client.api import Json, Rejected, SlackError
from bot.slack.views.forms import deciding, outcomes, settings, starting, steering
from bot.slack.views.forms.rounds import response_round
from bot.slack.views.home import tab
from bot.slack.views.home.sections import HomeLocation, listing_for
from bot.slack.views.quotations import quotations_window
from bot.slack.views.text import literal, split
from bot.slack.workspace import Workspace

_INVALID = {"invalid_blocks", "invalid_view", "invalid_message"}
_FALLBACK_SAMPLE = "A [link](https://example.com), and\n\n```\ncode\n```"


async def views_of(space: Workspace, decided: Roundtable) -> dict[str, Json]:
    """By their names, the dialogs and the Home tab of a roundtable that has a synthesis and a decision."""
    engine, asker = space.engine, decided.asker
    view = await engine.store.view(decided)
    table, (draft,) = view.table, view.table.visible_drafts
    channel_roster = ChannelRoster(engine.config, engine.roster, decided.channel)
    views = {
        "the form to ask": starting.start(channel_roster),
        "the form for settings": settings.form(channel_roster, version=0),
        "the form for a round": response_round(table, asker.id),
        "the form for a paste": steering.paste(table, table.turns[0], table.question),
        "the form for a decision": deciding.decision(table, asker.id),
        "the form for an outcome": outcomes.outcome(view, 0),
        "the quotations": quotations_window(view, draft, lambda quotation: space.api.installation.url),
    }
    with suppress(SlackError):
        views["App Home"] = tab.tab(await listing_for(space, asker, HomeLocation(), top=tab.TOP), [], [])
    return views


async def validate_blocks(api: RecordingApi, views: dict[str, Json]) -> list[Finding]:
    """Checks one block of each shape that was sent, the plainer forms of a message, and each view."""
    sent = [*api.blocks, *literal(_FALLBACK_SAMPLE), split(_FALLBACK_SAMPLE)[0].plain_blocks]
    by_type: dict[str, dict[frozenset[str], Json]] = {}
    for block in (block for blocks in sent for block in blocks):
        by_type.setdefault(block["type"], {}).setdefault(frozenset(_features(block)), block)
    return [
        *[
            await _validate(api, f"{kind} blocks", blocks=list(by_type[kind].values()))
            for kind in sorted(by_type)
        ],
        *[await _validate(api, name, view=view) for name, view in views.items()],
    ]


async def _validate(api: RecordingApi, name: str, **payload: object) -> Finding:
    subject = f"Validate {name}"
    encoded: Json = {kind: json.dumps(value) for kind, value in payload.items()}
    try:
        await api.call_with_retry("blocks.validate", within_s=PATIENCE_S, **encoded)
    except SlackError as error:
        if isinstance(error, Rejected) and error.code in _INVALID:
            return Finding("FAIL", subject, " at ".join([outcome(error), *error.pointers[:1]]))
        return Finding("note", subject, f"not checked: {outcome(error)}")
    return Finding("ok", subject, "valid")


def _features(node: Any) -> Iterator[str]:
    """The types and field names in a block. Two blocks with the same ones differ only in their words."""
    if isinstance(node, dict):
        yield from (node.get("type", ""), *node)
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from _features(item)
