"""A thread, in order: the events as messages, then the record, then the controls."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import cast
from urllib.parse import urlsplit

from bot.core.features import feature_parts
from bot.core.i18n import _
from bot.core.value import fingerprint
from bot.record.madr import standing_adr
from bot.record.markdown import record
from bot.record.rules import waits_for_seats_until
from bot.slack.client.api import Json
from bot.slack.views.blocks import context, link, plain_context, safe, section
from bot.slack.views.channel_message import shortened
from bot.slack.views.controls import controls, source_list
from bot.slack.views.post import Attachment, Message, Post, host_says, long_text, typed_text
from bot.sources.models import Source
from bot.synthesis import slack_views as synthesis
from bot.synthesis.models import Draft
from bot.table import events
from bot.table.events import Event
from bot.table.model_call import Answer
from bot.table.models import Round, TopicBrief, Turn
from bot.table.public_view import PublicView
from bot.table.quotations import Address
from bot.table.wording import legend_for, not_found_line, turn_facts, unusual_terms

RECORD = "record"
CITATION_CHARS = 500

LinkTo = Callable[[str], str | None]


def thread(view: PublicView, address: Address, link_to: LinkTo) -> Iterator[Post | Attachment]:
    """`address` gives the link to the message that holds a quotation, and `link_to` to a post, once it is sent."""
    table = view.table
    if shortened(table.question) != table.question:
        yield Post("question", partial(_typed, _("The question in full"), table.question))
    if table.context:
        yield Post(
            "context", partial(_typed, _("Context from {name}").format(name=table.asker.name), table.context)
        )
    if standing := table.standing_context:
        yield Post("standing context", partial(_typed, standing.title, standing.text))
    public = [
        (index, event) for index, event in enumerate(table.events) if not isinstance(event, events.RecordNote)
    ]
    message = controls(table)
    for index, event in public:
        post = _post(view, _event_key(index, event), event, address, link_to)
        is_last_synthesis = isinstance(event, events.SynthesisShown) and index == public[-1][0]
        if message and is_last_synthesis and waits_for_seats_until(table):
            post, message = _with_controls(post, message), None
        yield post
    if edition := table.record_to_upload:
        yield Attachment(
            f"{RECORD}:{edition}",
            table.record_name,
            _("The record up to here."),
            partial(record, view),
        )
    if table.adr_edition:  # Once it is in the thread, it is renewed with the record.
        key = f"adr:{table.adr_edition}:{table.record_edition}"
        yield Attachment(
            key, f"adr-{table.slug}.md", _("The decision as an ADR."), partial(standing_adr, view)
        )
    if message:
        # The key changes with anything above, so the controls are always the thread's last word.
        yield Post(f"controls:{len(public)}:{table.record_edition}:{message.digest}", lambda: [message])


def answer_key(turn_id: int) -> str:
    return f"answer:{turn_id}"


def _synthesis_post(view: PublicView, key: str, draft: Draft, address: Address, link_to: LinkTo) -> Post:
    """A synthesis stays whole until a newer one is in the thread, and then points to the newest."""
    table = view.table
    shown = [
        _event_key(index, each)
        for index, each in enumerate(table.events)
        if isinstance(each, events.SynthesisShown)
    ]
    newer = shown[shown.index(key) + 1 :]

    def draw() -> list[Message]:
        url = next(filter(None, map(link_to, reversed(newer))), None)
        return synthesis.replaced(table, draft, url) if url else synthesis.synthesis(view, draft, address)

    return Post(key, draw, live=bool(newer), revision=synthesis.revision(table, draft))


def _with_controls(post: Post, steering: Message) -> Post:
    """Controls that the record is about to displace stand in the synthesis, which is then edited anyway."""

    def draw() -> list[Message]:
        *before, last = post.draw()
        return [*before, replace(last, blocks=last.blocks + steering.blocks)]

    return replace(post, draw=draw, revision=f"{post.revision}:{steering.digest}")


def _event_key(index: int, event: Event) -> str:
    return answer_key(event.turn) if isinstance(event, events.AnswerShown) else f"{event.kind}:{index}"


def _post(view: PublicView, key: str, event: Event, address: Address, link_to: LinkTo) -> Post:
    table = view.table
    match event:
        case events.AnswerShown():
            turn = table.turns[event.turn]
            replacements = str(turn.attempt) if turn.pasted_by else ""
            return Post(key, partial(_answer, view, turn), revision=replacements)
        case events.RoundStarted():
            return Post(key, partial(_round, view, table.rounds[event.round - 1]))
        case events.SynthesisShown():
            return _synthesis_post(view, key, table.drafts[event.draft], address, link_to)
        case events.SourcesAdmitted():
            sources = [table.sources[number] for number in event.sources]
            return Post(key, partial(_sources, sources), revision=fingerprint(sources))
        case events.BriefSettled():
            assert table.brief
            return Post(key, partial(_brief, table.brief))
        case events.Note() | events.RecordNote():
            return Post(key, lambda: host_says(plain_context(str(event.notice))))
    for event_post in feature_parts("slack_views", "event_post"):
        if (post := event_post(view, key, event, address)) is not None:
            return cast(Post, post)
    raise TypeError(f"No feature draws an event of the kind {event.kind}.")


def _brief(brief: TopicBrief) -> list[Message]:
    title = (
        _("Topic brief, confirmed by {name}").format(name=brief.by.name)
        if brief.by
        else _("Topic brief, drawn by the Host, not confirmed")
    )
    return _typed(title, str(brief.text))


def _typed(title: str, text: str) -> list[Message]:
    heading = f"*{safe(title)}*"
    return typed_text(text, [context(heading)], context(f"{heading} · {_('continued')}"))


def _sources(sources: list[Source]) -> list[Message]:
    return host_says(context(f"*{_('Sources')}*"), *source_list(sources))


def _answer(view: PublicView, turn: Turn) -> list[Message]:
    table = view.table
    answer, who = view.answer(turn), table.participant(turn.label)
    label = f"*@{safe(turn.label)}*" + (
        " · " + _("round {round}").format(round=turn.round) if turn.round > 1 else ""
    )
    head = [context(f"{label} · {safe(' · '.join(turn_facts(table, turn, answer)), 300)}")]
    if letters := legend_for(table, turn, answer):
        head.append(context(safe(letters, 400)))
    line = not_found_line(turn, answer)
    foot = [plain_context(line)] if line else _citations(answer)  # A seat that searched is not checked.
    return long_text(answer.text, head, context(f"{label} · {_('continued')}"), foot, seat=who)


def _citations(answer: Answer) -> list[Json]:
    """As many as fit. Each is shown by its real host, so none can pose as another site."""
    shown: list[str] = []
    for citation in answer.citations:
        anchor = link(citation.url, urlsplit(citation.url).hostname or citation.url)
        if citation.temporary:
            anchor = _("{link} (temporary link)").format(link=anchor)
        if len(" · ".join([*shown, anchor])) <= CITATION_CHARS:
            shown.append(anchor)
    if more := len(answer.citations) - len(shown):
        shown.append(_("{count} more in the record").format(count=more))
    return [context(_("Found by search: {links}").format(links=" · ".join(shown)))] if shown else []


def _round(view: PublicView, this_round: Round) -> list[Message]:
    who = this_round.by.name if this_round.by else _("Someone")
    what = (
        _("{name} interjected").format(name=who)
        if this_round.words
        else _("{name} asked for replies").format(name=who)
    )
    if this_round.is_revision:
        what = _("{name} asked to check a revision").format(name=who)
    if facts := view.table.facts_given_in(this_round.number):
        what = _("{name} answered the Host's questions").format(name=who)
    heading = _("*Round {round}*").format(round=this_round.number) + f" · {safe(what)}"
    terms = unusual_terms(view.table, this_round)
    foot = [context(safe(terms, 800))] if terms else []
    return typed_text(facts.text if facts else this_round.words, [section(heading)], context(heading), foot)
