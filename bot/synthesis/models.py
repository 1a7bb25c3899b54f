"""A synthesis as it is stored, and what the roundtable's state keeps of each run of the Host."""

from collections.abc import Iterator, Mapping
from typing import Literal

from pydantic import BaseModel

from bot.core.i18n import N_, _
from bot.core.notice import AnyNotice, TextOrNotice
from bot.core.value import Value
from bot.objections.models import Entry, HostNotes
from bot.options.models import Assessment
from bot.table.models import HostModel, Person, Status
from bot.table.quotations import HostText, Point, Quotation, Statement, VerdictOrigin
from bot.text.sentences import sentence_spans

HEADLINE_CHARS = 280
MAX_FIRST_SENTENCE_CHARS = 600  # A headline is kept in the state, which has to stay small.

# Translators: The heading of the questions that the Host puts to the team.
ANSWER_FIRST = N_("The Advice Depends On")

# The headings that the Host translates when the roundtable's language has no catalogue.
# Translators: A heading in the record or the synthesis.
HEADINGS = (
    N_("Summary"),
    N_("Objections"),
    N_("Brief"),
    N_("Seat Status"),
    N_("Transcript"),
    N_("Host Synthesis"),
    N_("References"),
    N_("Follow-up Candidates"),
    N_("Decision"),
    N_("Verdicts"),
    N_("Points of Agreement"),
    N_("Points of Divergence"),
    N_("Raised by One Seat"),
    N_("Changed Positions"),
    N_("Assumptions"),
    N_("Open Questions"),
    ANSWER_FIRST,
    N_("Recommended Decision Path"),
    N_("What would settle it"),
)


class HeadlineSide(Value):
    """One side of the main divergence."""

    text: HostText
    holders: tuple[str, ...]  # The labels of the seats that are quoted for it, and do not dispute it.


class Headline(Value):
    """The lines of a synthesis that the channel message shows."""

    recommendation: HostText = HostText()
    agreement: HostText = HostText()
    divergence: HostText = HostText()
    sides: tuple[HeadlineSide, ...] = ()
    uncertainty: HostText = HostText()
    premise: HostText = HostText()
    questions: tuple[HostText, ...] = ()  # Only if the advice depends on them.
    named_verdicts: tuple[str, ...] = ()  # For search. The Host or a seat chose them, so no turn holds them.
    disputed_by: tuple[str, ...] = ()  # The seats that dispute any statement of the synthesis.
    objections_by: tuple[str, ...] = ()  # The seats that added an objection which the Host had missed.


class Confirmation(Value):
    """What came of one seat's right of reply. With no problem and no disputes, the seat confirmed."""

    label: str
    problem: AnyNotice | None = None  # Why it was not asked, or why its reply was of no use.
    disputes: tuple[int, ...] = ()  # Indices into `statements_about` this seat.
    verdict: Quotation | None = None  # The sentence that it names in place of the Host's choice.
    missed: tuple[Entry, ...] = ()  # The objections that it adds to the list.
    objection: Quotation | None = None  # The first of them. Earlier releases showed it in the synthesis.
    objection_failed: bool = False  # It offered an objection that is not in its answers.


class Basis(Value):
    """What a synthesis rests on."""

    rounds: int  # How many rounds had begun.
    answers: tuple[int, ...]  # The ids of the turns that had an answer.


class Draft(BaseModel):
    """One run of the Host. The synthesis that it wrote is kept apart, under `text_key`."""

    id: int
    basis: Basis  # A prepared draft is used only if this still holds.
    with_replies: bool = False
    team_replies_read: int = 0  # Number of the team's replies that the Host was given.
    positions_read: tuple[int, ...] = ()  # The indices of the positions that it was given with them.
    search_allowed: bool = False  # The asker agreed that what it took from them may reach a search.
    # Positions in `hosts_in_order`. The Hosts before the first were skipped, and the current one is at work.
    first_host: int = 0
    current_host: int = 0
    status: Status = Status.PENDING
    problem: AnyNotice | None = None  # Why it failed.
    shown: bool = False
    headline: Headline = Headline()
    tests: list[str] = []  # What would settle each divergence.
    questions: list[str] = []  # The facts that the Host asks the team for.
    decisions_known: int = 0  # How many versions of the decision there were when it was asked for.
    objections: HostNotes = HostNotes()  # Kept here until it is shown.
    confirmation: Literal["off", "pending", "done", "failed"] = "off"  # The seats' right of reply.
    confirmations: dict[str, Confirmation] = {}  # By label, and only while other seats have yet to reply.

    @property
    def is_being_confirmed(self) -> bool:
        """Whether it needs a `confirmation` job. One that is only prepared is never put to the seats."""
        return self.shown and self.confirmation == "pending"

    @property
    def text_key(self) -> str:
        """The amended synthesis has a key of its own, so that a state and its texts always agree."""
        return f"synthesis:{self.id}:confirmed" if self.confirmation == "done" else f"synthesis:{self.id}"


class Verdict(Statement):
    """Where a seat stands, in its own words."""

    said: Quotation  # If the origin is "none", it has no text, and only points to the answer.
    origin: VerdictOrigin = "label"
    first: Quotation | None = None  # Its first verdict, if that was worded differently.
    unseen_rounds: tuple[int, ...] = ()  # Later rounds in which a person spoke, and it gave no reply.
    paraphrase: str = ""  # Only in format 1, where the Host worded the verdicts.

    @property
    def credited(self) -> tuple[str, ...]:
        return (self.said.label,)

    @property
    def is_named(self) -> bool:
        return self.origin in ("host", "seat")

    @property
    def is_seats_own(self) -> bool:
        """The seat itself said that these words are its verdict."""
        return self.origin in ("label", "seat")

    @property
    def origin_remark(self) -> str:
        """Who took these words for the verdict, unless the seat announced them as that."""
        remarks = {
            "host": _("sentence chosen by the Host"),
            "seat": _("sentence chosen by the seat"),
            "opening": _("its opening sentence"),
        }
        return "" if self.paraphrase else remarks.get(self.origin, "")

    @property
    def words_and_origin(self) -> tuple[str, str]:
        """For a line of plain text: the verdict, and the remark that has to stand beside it."""
        if self.paraphrase:
            return self.paraphrase, _("in the Host's words")
        return self.said.text, self.origin_remark


class Change(Statement):
    """A position that changed in a round. The Host says that it did, and the seat's sentences show how."""

    before: Quotation | None  # None if its earlier answers gave no verdict.
    after: Quotation
    reason: Quotation | None = None
    paraphrase: str = ""  # Only in format 1.

    @property
    def credited(self) -> tuple[str, ...]:
        return (self.after.label,)


class Divergence(Value):
    topic: HostText
    sides: tuple[Point, ...]
    settle: HostText = HostText()
    sides_dropped: int = 0


class SourceQuotation(Value):
    """Whole sentences from a source, which code found there."""

    source: TextOrNotice  # Its name.
    text: str


class Misreading(Value):
    """The Host's claim that a seat misread a source, with the words of both."""

    point: Point
    source: SourceQuotation


class Synthesis(Value):
    """What the Host wrote, as far as it passed the checks, and what the seats replied to it.

    The seats' names are put back, and every attribution is backed by a quotation.
    """

    host: HostModel  # The model that wrote it.
    replaced: tuple[AnyNotice, ...] = ()  # The Hosts that failed before this one, each with its cause.
    absences: tuple[AnyNotice, ...] = ()  # What is missing from it, to be said first.
    sources_read: tuple[TextOrNotice, ...] = ()  # By the Host, by name.
    sources_unread: tuple[TextOrNotice, ...] = ()
    cost_usd: float | None = None
    cost_is_estimate: bool = False
    truncated: bool = False
    truncation_is_guess: bool = False
    verdicts: tuple[Verdict, ...] = ()
    prose: HostText | None = None  # Set, in place of the Host's parts below, if it did not keep the form.
    agreements: tuple[Point, ...] = ()
    divergences: tuple[Divergence, ...] = ()
    comparison: tuple[Assessment, ...] = ()
    lone_points: tuple[Point, ...] = ()
    changes: tuple[Change, ...] = ()
    misreadings: tuple[Misreading, ...] = ()
    assumptions: tuple[Point, ...] = ()
    open_questions: tuple[HostText, ...] = ()  # Facts that only the team knows.
    needs_answers: bool = False  # The advice depends on those facts.
    recommendation: HostText = HostText()
    uncertainty: HostText = HostText()  # Only from earlier releases. See `main_uncertainty`.
    explanations: Mapping[str, HostText] = {}  # Why a reference matters, by its link or name.
    follow_ups: tuple[HostText, ...] = ()  # Only from earlier releases. See `work_left`.
    headings: Mapping[str, str] = {}
    objections: HostNotes = HostNotes()
    agreed_objections: int = 0  # Agreements that are left out, as they only repeat the list of objections.
    checked: int = 0  # Attributions that have a quotation behind them.
    dropped: int = 0  # Attributions that have none, and so are not shown.
    missing: tuple[str, ...] = ()  # The parts of the form that the Host left out.
    confirmations: tuple[Confirmation, ...] = ()  # One for each seat with something to judge, once all have.

    @property
    def headline(self) -> Headline:
        agreement = next((point for point in self.agreements if point.is_agreed), None)
        divergence = self.divergences[0] if self.divergences else None
        return Headline(
            recommendation=_short(self.prose or self.recommendation),
            agreement=_short(agreement.text, agreement.disputed_by) if agreement else HostText(),
            divergence=_short(divergence.topic) if divergence else HostText(),
            sides=tuple(
                HeadlineSide(text=_short(side.text, side.disputed_by), holders=side.holders)
                for side in (divergence.sides if divergence else ())
            ),
            uncertainty=_short(self.main_uncertainty),
            premise=_short(self.shared_premise.text) if self.shared_premise else HostText(),
            questions=tuple(map(_short, self.open_questions)) if self.needs_answers else (),
            named_verdicts=tuple(each.said.text for each in self.verdicts if each.is_named),
            disputed_by=tuple(each.label for each in self.confirmations if each.disputes),
            objections_by=tuple(each.label for each in self.confirmations if each.objection),
        )

    @property
    def shared_premise(self) -> Point | None:
        """The first assumption for which every seat is quoted, and which none disputes."""
        seats = {verdict.said.label for verdict in self.verdicts}
        return next((each for each in self.assumptions if each.is_agreed and seats == {*each.holders}), None)

    @property
    def main_uncertainty(self) -> HostText:
        """The doubt to name where there is room for only one."""
        assumed = (each.text for each in self.assumptions if not each.disputed_by)
        return next(filter(None, [self.uncertainty, *self.open_questions, *assumed]), HostText())

    @property
    def work_left(self) -> tuple[HostText, ...]:
        """What the team could follow up: the tests that would settle a divergence, and the open questions."""
        tests = (each.settle for each in self.divergences if each.settle)
        return self.follow_ups or (*tests, *self.open_questions)

    @property
    def statements(self) -> list[Statement]:
        """Everything in it that a seat could dispute."""
        return list(_statements(self))

    @property
    def disputed(self) -> list[Statement]:
        return [each for each in self.statements if each.disputed_by]

    def heading(self, english: str) -> str:
        return self.headings.get(english, english)


def _statements(value: object) -> Iterator[Statement]:
    """Every statement within a value. A misreading is left out, as a seat cannot judge it without the source."""
    if isinstance(value, Statement):
        yield value
    if isinstance(value, Value) and not isinstance(value, Misreading):
        value = vars(value)
    if isinstance(value, tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _statements(each)


def _short(words: HostText, disputed_by: tuple[str, ...] = ()) -> HostText:
    disputers = tuple(dict.fromkeys(words.disputed_by + disputed_by))
    text = _opening_sentences(words.text)
    too_long = bool(words.text.strip()) and not text
    return words.model_copy(update={"text": text, "too_long": too_long, "disputed_by": disputers})


def _opening_sentences(text: str) -> str:
    """The whole sentences that fit a headline, and at least the first. Empty if even that one is too long.

    A sentence is never cut, because its "not" may come last. A mark shows that more sentences follow.
    """
    line = " ".join(text.split())
    if len(line) <= HEADLINE_CHARS:
        return line
    first, *later = (end for _, end in sentence_spans(line, 0, min(len(line), 2 * MAX_FIRST_SENTENCE_CHARS)))
    if first > MAX_FIRST_SENTENCE_CHARS:
        return ""
    end = max([first, *(each for each in later if each <= HEADLINE_CHARS)])
    return line if end == len(line) else f"{line[:end]} […]"


class TeamFacts(BaseModel):
    """One person's answers to the Host's questions. They are Objective Context from `round` on."""

    by: Person
    round: int
    answers: dict[str, str]  # By question.
    search_allowed: bool = False  # The asker agreed that they may reach a seat that searches.

    @property
    def text(self) -> str:
        return "\n\n".join(f"{question}\n→ {answer}" for question, answer in self.answers.items())


class SynthesisFields(BaseModel):
    """The part of a roundtable's state that holds the runs of the Host."""

    prepares_synthesis: bool = False
    drafts: list[Draft] = []
    awaited_draft: int | None = None
    team_facts: list[TeamFacts] = []

    def facts_for(self, round_number: int) -> list[TeamFacts]:
        return [each for each in self.team_facts if each.round <= round_number]

    def facts_given_in(self, round_number: int) -> TeamFacts | None:
        return next((each for each in self.team_facts if each.round == round_number), None)

    @property
    def failed_draft(self) -> Draft | None:
        """The synthesis that the team is waiting for, if no Host could write it."""
        draft = None if self.awaited_draft is None else self.drafts[self.awaited_draft]
        return draft if draft and draft.status is Status.FAILED else None

    @property
    def drafts_to_write(self) -> list[Draft]:
        """The drafts that need a `synthesis` job."""
        return [draft for draft in self.drafts if draft.status is Status.PENDING]

    @property
    def drafts_to_confirm(self) -> list[Draft]:
        """The drafts that need a `confirmation` job."""
        return [draft for draft in self.drafts if draft.is_being_confirmed]
