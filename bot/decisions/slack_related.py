"""Other decisions in a thread: choosing the related ones that it may show, and the messages about them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from bot.core.formatting import calendar_day
from bot.core.i18n import _, ngettext
from bot.core.value import fingerprint
from bot.decisions.models import DecisionLink
from bot.decisions.notices import Superseded
from bot.decisions.related import MAX_RELATED, as_quoted
from bot.decisions.rules import USE_AS_SOURCE
from bot.decisions.search import Searcher
from bot.decisions.wording import described, links_and_origin, not_in_force
from bot.slack.client.api import Json, SlackError
from bot.slack.client.directory import Directory
from bot.slack.views.blocks import Ref, button, context, safe, section
from bot.slack.views.post import Message, Post, host_says
from bot.slack.views.text import bold, labelled_block, link_element, rich_line, rich_text
from bot.store.index import Index
from bot.store.roundtables import RoundtableStore
from bot.table.events import RecordNote
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable
from bot.text.markdown import excerpt

RELATED = "related"  # The key of the post.
MAX_CHANNELS_CHECKED = 10  # Each takes a request to Slack.
QUESTION_CHARS = 150
RESULT_CHARS = 250
LINES = 3


async def related_decisions(store: RoundtableStore, directory: Directory, table: Roundtable) -> list[str]:
    """The ids of the closest decisions that everyone in this channel may see.

    Slack is asked only about the channels in which something close was found. If it does not answer, only this
    channel's decisions are given.
    """
    assert table.channel
    hits = await Searcher(store).related(table.question, sorted(await Index(store).channels()))
    audience = _Audience(directory, table.channel.id)
    related: list[str] = []
    for hit in hits:
        if hit.id != table.id and await audience.may_see(hit.channel):
            related.append(hit.id)
        if len(related) == MAX_RELATED:
            break
    return related


async def still_visible(
    directory: Directory, table: Roundtable, related: list[PublicRoundtable]
) -> list[str]:
    """The ids of those related decisions that everyone in this channel may still see."""
    assert table.channel
    audience = _Audience(directory, table.channel.id)
    return [each.id for each in related if each.channel and await audience.may_see(each.channel.id)]


class _Audience:
    """The people in one channel, and which other channels are open to all of them."""

    def __init__(self, directory: Directory, channel_id: str) -> None:
        self._directory, self._channel_id = directory, channel_id
        self._known = {channel_id: True}
        self._all_are_members: bool | None = None

    async def may_see(self, origin_id: str) -> bool:
        if origin_id not in self._known:
            self._known[origin_id] = False
            if self._all_are_members is not False and len(self._known) <= MAX_CHANNELS_CHECKED + 1:
                with suppress(SlackError):
                    self._known[origin_id] = await self._is_open(origin_id)
        return self._known[origin_id]

    async def _is_open(self, origin_id: str) -> bool:
        origin = await self._directory.channel(origin_id, fresh=True)
        if origin is None or origin.channel.private:
            return False
        here = await self._directory.channel(self._channel_id, fresh=self._all_are_members is None)
        if here is None or not origin.is_open_to_members_of(here):
            return False
        if self._all_are_members is None:
            self._all_are_members = not await self._directory.has_outsiders(self._channel_id)
        return self._all_are_members


Related = tuple[PublicRoundtable, str | None]  # With the link to its thread, if it has one.


def earlier_decision_posts(table: PublicRoundtable, related: list[Related]) -> Iterator[Post]:
    if related:
        yield Post(RELATED, partial(_related, table, related), revision=related_revision(related))
    if later := table.decision.superseded_by if table.decision else None:
        yield Post(f"superseded:{later.id}", partial(_superseded, table, later), revision=fingerprint(later))


def related_revision(related: list[Related]) -> str:
    return fingerprint([(as_quoted(earlier), url) for earlier, url in related])


def _related(table: PublicRoundtable, related: list[Related]) -> list[Message]:
    title = ngettext("Related decision", "Related decisions", len(related))
    head = context(f"*{title}* · {_('The seats get none of this, unless someone adds it for later turns.')}")
    return host_says(head, *(block for each in related for block in _row(table, *each)))


def _row(table: PublicRoundtable, earlier: PublicRoundtable, url: str | None) -> list[Json]:
    decision = earlier.decision
    assert decision and earlier.channel and table.channel
    question = excerpt(earlier.question, QUESTION_CHARS, LINES)
    results = [(_("Decision"), decision.what)]
    if not earlier.imported:
        results.append((_("Outcome"), decision.outcome.text if decision.outcome else _("None recorded yet.")))
    lines = labelled_block(
        (name, excerpt(text, RESULT_CHARS, LINES)) for name, text in results + links_and_origin(earlier)
    )
    day = calendar_day(earlier.decided_on)
    facts = [not_in_force(earlier) or (_("Decided on {day}").format(day=day) if day else _("Undated"))]
    if earlier.channel.id != table.channel.id:
        facts.append(f"<#{earlier.channel.id}>")
    use = button(USE_AS_SOURCE.label_for(table).text, USE_AS_SOURCE.id, Ref(id=table.id, key=earlier.id))
    title = rich_line(link_element(question, url) if url else bold(question))
    return [rich_text([title, *lines[0]["elements"]]), section(" · ".join(facts), use)]


def _superseded(table: PublicRoundtable, later: DecisionLink) -> list[Message]:
    lines = labelled_block([(_("Superseded by"), described(later, with_address=False))])
    if later.where:
        lines[0]["elements"].append(rich_line(link_element(_("Open the later decision"), later.where)))
    notes = [e for e in table.events if isinstance(e, RecordNote) and isinstance(e.notice, Superseded)]
    by, owner = notes[-1].by if notes else None, table.decisions[-1].owner
    if by is None:  # Format 2 posted only rich text, which Slack refuses to edit.
        return host_says(*lines)
    if by.id == owner.id:
        return host_says(context(_("This decision is superseded.")), *lines)
    told = _("{owner}: {name} superseded your decision, so it sends no more reminders.").format(
        owner=f"<@{owner.id}>", name=safe(by.name)
    )
    return host_says(section(told), *lines)
