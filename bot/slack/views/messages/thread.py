"""A thread, in order: the events as messages, then the record, then the controls."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import assert_never
from urllib.parse import urlsplit

from bot.core.domain import events
from bot.core.domain.draft import Draft
from bot.core.domain.events import Event
from bot.core.domain.model_call import Answer
from bot.core.domain.models import Round, Turn
from bot.core.domain.public_view import PublicView
from bot.core.domain.quotations import Quotation
from bot.core.domain.source import Source
from bot.core.i18n import _
from bot.core.render import phrases
from bot.core.render.provenance import provenance
from bot.core.render.record import record
from bot.core.render.synthesis import Style, synthesis_markdown
from bot.slack.client.api import Json
from bot.slack.views.blocks import context, link, safe, section, sections
from bot.slack.views.messages import team
from bot.slack.views.messages.controls import controls
from bot.slack.views.messages.post import Attachment, Message, Post, host_says, long_text, typed_text
from bot.slack.views.messages.questions import source_lines
from bot.slack.views.messages.root import shortened
from bot.slack.views.text import fallback, inline

RECORD = "record"
CITATION_CHARS = 500

Address = Callable[[Quotation], str | None]


def thread(view: PublicView, address: Address) -> Iterator[Post | Attachment]:
    """`address` gives the link to the message that holds a quotation, once that message is sent."""
    table = view.table
    if shortened(table.question) != table.question:
        yield Post("question", partial(_typed, "The question in full", table.question))
    if table.context:
        yield Post("context", partial(_typed, f"Context from {table.asker.name}", table.context))
    public = [
        (index, event) for index, event in enumerate(table.events) if not isinstance(event, events.RecordNote)
    ]
    for index, event in public:
        key = answer_key(event.turn) if isinstance(event, events.AnswerShown) else f"{event.kind}:{index}"
        live = isinstance(event, events.PositionsOpened)
        yield Post(key, partial(_event, view, event, address), live=live, revision=_revision(view, event))
    if edition := table.record_to_upload:
        yield Attachment(
            f"{RECORD}:{edition}",
            table.record_name,
            "The record so far, in one file.",
            partial(record, view),
        )
    if message := controls(table):
        # The key changes with anything above, so the controls are always the thread's last word.
        yield Post(f"controls:{len(public)}:{table.record_edition}:{message.digest}", lambda: [message])


def answer_key(turn_id: int) -> str:
    return f"answer:{turn_id}"


def _revision(view: PublicView, event: events.Event) -> str:
    """A synthesis is amended once, when the seats have had their say."""
    if not isinstance(event, events.SynthesisShown):
        return ""
    confirmation = view.table.drafts[event.draft].confirmation
    return "" if confirmation in ("off", "pending") else confirmation


def _event(view: PublicView, event: Event, address: Address) -> list[Message]:
    table = view.table
    match event:
        case events.AnswerShown():
            return _answer(view, table.turns[event.turn])
        case events.RoundStarted():
            return _round(view, table.rounds[event.round - 1])
        case events.SynthesisShown():
            return _synthesis(view, table.drafts[event.draft], address)
        case events.SourcesAdmitted():
            return _sources([table.sources[number] for number in event.sources])
        case events.BriefSettled():
            assert table.brief
            whose = (
                f"confirmed by {table.brief.by.name}"
                if table.brief.by
                else "drawn by the Host, not confirmed"
            )
            return _typed(f"Topic brief, {whose}", table.brief.text)
        case events.PositionsOpened():
            return team.positions(table)
        case events.DecisionRecorded():
            return team.decision(table, event.decision)
        case events.RevisitDue():
            return team.reminder(table, event.decision)
        case events.OutcomeRecorded():
            return team.outcome(table, event.decision)
        case events.Note() | events.RecordNote():
            return host_says(str(event.notice), context(safe(str(event.notice))))
        case _:
            assert_never(event)


def _typed(title: str, text: str) -> list[Message]:
    heading = f"*{safe(title)}*"
    return typed_text(fallback(title), text, [context(heading)], context(f"{heading} · continued"))


def _sources(sources: list[Source]) -> list[Message]:
    return host_says(
        "Sources", context("*Sources* · every seat gets the same text"), *sections(source_lines(sources))
    )


def _answer(view: PublicView, turn: Turn) -> list[Message]:
    table = view.table
    answer, who = view.answer(turn), table.participant(turn.label)
    label = f"*@{safe(turn.label)}*" + (f" · round {turn.round}" if turn.round > 1 else "")
    head = [context(f"{label} · {safe(' · '.join(phrases.turn_facts(table, turn, answer)), 300)}")]
    if table.rounds[turn.round - 1].reads:
        head.append(context(safe(phrases.legend(table), 400)))
    summary, continued = fallback(f"@{turn.label}: {answer.text[:400]}"), context(f"{label} · continued")
    return long_text(summary, answer.text, head, continued, _citations(answer), turn.label, who.icon)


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
        shown.append(f"{more} more in the record")
    return [context(f"Found by search: {' · '.join(shown)}")] if shown else []


def _round(view: PublicView, this_round: Round) -> list[Message]:
    who = this_round.by.name if this_round.by else "Someone"
    what = f"{who} interjected" if this_round.words else f"{who} asked for replies"
    heading = f"*Round {this_round.number}* · {safe(what)}"
    terms = context(safe(phrases.round_terms(view.table, this_round), 800))
    return typed_text(fallback(what), this_round.words, [section(heading)], context(heading), [terms])


def _synthesis(view: PublicView, draft: Draft, address: Address) -> list[Message]:
    table = view.table
    style = Style(inline=inline, block=str, heading=lambda text: f"### {text}", address=address)
    return long_text(
        f"<@{table.asker.id}> {fallback(f'The synthesis is ready. {draft.headline.recommendation}')}",
        synthesis_markdown(view, draft, style),
        [context(f"The synthesis for <@{table.asker.id}>")],
        context("The synthesis, continued"),
        [context(safe(" · ".join(provenance(view, draft))))],
    )
