"""The decision form's choice of an earlier decision to supersede."""

import asyncio

from bot.core.domain.earlier_decisions import NOT_SUPERSEDABLE, link_to, may_supersede
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.team import DecisionLink
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.slack.client.api import Json
from bot.slack.delivery.links import root_link
from bot.slack.views.blocks import plain_text
from bot.slack.views.forms import fields
from bot.slack.views.forms.submission import Submission
from bot.slack.workspace import Workspace
from bot.store.index import Index
from bot.store.referenced import load_all_public, load_public
from bot.store.search.searcher import Searcher

FIELD = "supersedes"
NONE = "none"  # A menu that has a choice cannot be cleared on every client.
CLOSEST = 30
LOOKUP_S = 1  # A form has to open within 3 s, and the index may be in the middle of being rebuilt.


async def supersedes_field(space: Workspace, table: Roundtable) -> list[Json]:
    """A menu of the channel's other decisions: the closest to the question, then the latest. It may be absent."""
    current = table.decision.supersedes if table.decision else None
    links = {current.id: current} if current else {}
    lookup = space.engine.spawn(_candidates(space, table))
    await asyncio.wait([lookup], timeout=LOOKUP_S)
    links |= {link.id: link for link in (lookup.result() if lookup.done() else ())}
    if not links:
        return []
    choices = {NONE: _("None")} | {
        link.id: " · ".join(filter(None, (link.day, link.title or _("No longer stored"))))
        for link in list(links.values())[: fields.MAX_OPTIONS - 1]
    }
    chosen = current and {"text": plain_text(choices[current.id]), "value": current.id}
    hint = _("An earlier decision of this channel that this one replaces. Both will say so.")
    return [fields.one_of(FIELD, _("Supersedes"), choices, initial_option=chosen, hint=hint)]


async def superseded_in(space: Workspace, table: Roundtable, form: Submission) -> DecisionLink | None:
    """The decision that the form names. With nothing chosen, an amendment keeps the one that stands."""
    current = table.decision.supersedes if table.decision else None
    chosen = form.choice(FIELD)
    if chosen is None or (current and chosen == current.id):
        return current
    if chosen == NONE:
        return None
    earlier = await load_public(space.engine.store, chosen)
    if earlier is None or not earlier.decision:  # The other rules are checked as the decision is saved.
        raise Refusal(_(NOT_SUPERSEDABLE))
    return link_to(earlier, await root_link(space.engine.store, space.api.installation, earlier))


async def _candidates(space: Workspace, table: Roundtable) -> list[DecisionLink]:
    assert table.channel
    store, channels = space.engine.store, [table.channel.id]
    closest = await Searcher(store).search(table.question.replace('"', " "), channels, decided_only=True)
    latest = [
        each.id for each in await Index(store).entries(channels) if each.status in ("decided", "reopened")
    ]
    ids = list(dict.fromkeys([*(hit.id for hit in closest[:CLOSEST]), *latest]))[: fields.MAX_OPTIONS]
    found = await load_all_public(store, ids)
    return [link_to(each, None) for each in found if may_supersede(table, each)]
