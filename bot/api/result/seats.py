"""What went into a roundtable and what came back: its sources, seats, rounds and answers."""

from typing import Self

from bot.api.result.base import Note, Person, Shape
from bot.core.domain import model_call, models, source
from bot.core.domain.public_view import PublicRoundtable


class Source(Shape):
    """A piece of evidence. A result never holds its text."""

    name: str
    kind: str
    url: str | None
    status: str
    """One of pending, read and dropped. A source that waits for a private check is pending, and has no name."""
    cut: bool
    """The seats got less than all of it."""
    notes: list[Note]
    from_round: int | None
    """The first round that got it."""
    until_round: int | None
    """The last round that got it, if a person took it out."""

    @classmethod
    def of(cls, given: source.Source) -> Self:
        return cls(
            name=given.name,
            kind="file" if given.kind in ("inline", "upload", "slack_file") else given.kind,
            url=(given.location or None) if given.kind in ("link", "thread") else None,
            status=given.status,
            cut=given.shortened or given.kept_chars < given.chars,
            notes=[Note.of(each) for each in given.notes],
            from_round=given.from_round,
            until_round=given.until_round,
        )


class Seat(Shape):
    """One voice at the table, and how its latest turn stands."""

    label: str
    family: str
    model: str | None
    role: str | None
    letter: str
    """What the other seats and the Host call it, since they read the answers blind."""
    route: str
    source_mode: str
    status: str
    """One of pending, ok, failed and disabled."""
    failure: Note | None

    @classmethod
    def of(cls, table: PublicRoundtable, who: models.Participant) -> Self:
        turn = table.latest_turn(who.label)
        before_any_turn = models.Status.DISABLED if who.disabled else models.Status.PENDING
        failure = turn.failure if turn else None
        return cls(
            label=who.label,
            family=who.family,
            model=who.model,
            role=who.role,
            letter=who.letter,
            route=who.route,
            source_mode=who.mode,
            status=(turn.status if turn else before_any_turn).value,
            failure=Note(kind=failure.cause.value, text=str(failure)) if failure else None,
        )


class Round(Shape):
    """One request to the seats. The first answers are round 1."""

    number: int
    by: Person | None
    words: str
    """What the person added, if anything."""
    answers_read: list[int]

    @classmethod
    def of(cls, held: models.Round) -> Self:
        by = Person.of(held.by) if held.by else None
        return cls(number=held.number, by=by, words=held.words, answers_read=held.reads)


class Citation(Shape):
    """A page that a seat's search found."""

    url: str
    title: str
    temporary: bool


class Answer(Shape):
    """What a seat said in one round, as it wrote it."""

    id: int
    seat: str
    round: int
    verdict: str | None
    """The verdict that it announces with a label, if that is short enough to repeat."""
    text: str
    model: str | None
    pasted_by: Person | None
    citations: list[Citation]
    quotations_not_found: list[str]
    """What it quotes that is in no source, question or earlier turn. Only packet-only seats are checked."""
    truncated: bool
    unread: Note | None
    """What was left out of its prompt, to fit its model's window."""
    seconds: float | None
    cost_usd: float | None
    """Null means unknown, not free."""
    cost_is_estimate: bool

    @classmethod
    def of(cls, turn: models.Turn, answer: model_call.Answer) -> Self:
        return cls(
            id=turn.id,
            seat=turn.label,
            round=turn.round,
            verdict=(turn.verdict.text or None) if turn.verdict else None,
            text=answer.text,
            model=answer.model or turn.model,
            pasted_by=Person.of(turn.pasted_by) if turn.pasted_by else None,
            citations=[Citation(url=c.url, title=c.title, temporary=c.temporary) for c in answer.citations],
            quotations_not_found=list(answer.quotations_not_found),
            truncated=answer.truncated,
            unread=Note.of(turn.unread) if turn.unread else None,
            seconds=answer.seconds,
            cost_usd=answer.cost_usd,
            cost_is_estimate=answer.cost_is_estimate,
        )
