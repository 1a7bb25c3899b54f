"""What may be seen of a roundtable. Every thread, record, export and prompt is made from these types alone.

They never hold a sealed answer or position, a question or source that is held back for a private check, or a
synthesis that nobody asked for. So they are safe to show or to serialise, and no caller has to remember a check.
"""

from pydantic import ConfigDict, Field

from bot.core.value import Value
from bot.inquiry.models import InquiryAnswer
from bot.sources.models import Source
from bot.synthesis.models import Draft, Headline, Synthesis
from bot.table.gates import PRIVATE_GATES, concerned
from bot.table.model_call import Answer
from bot.table.models import Reply, Turn
from bot.table.roundtable import Roundtable, RoundtableState
from bot.text.command import Options


class PublicRoundtable(RoundtableState):
    """A roundtable's state, without whatever the people in its channel may not see."""

    model_config = ConfigDict(frozen=True)

    @classmethod
    def of(cls, table: Roundtable) -> "PublicRoundtable":
        fields = dict(table)
        fields["sources"] = _public_sources(table)
        fields["related"] = []  # They may be of other channels, which a reader of this one need not see.
        fields["drafts"] = [_public_draft(draft) for draft in table.drafts]
        if table.sealed:
            fields["turns"] = [each.model_copy(update={"verdict": None}) for each in table.turns]
            fields["positions"] = [
                each.model_copy(update={"view": "", "reason": ""}) for each in table.positions
            ]
        if table.awaits_credential_check:
            fields |= {"question": "", "context": "", "language": None}
            fields |= {"command_options": Options(), "stored_slug": None}
        return cls.model_construct(**fields)

    @property
    def visible_turns(self) -> list[Turn]:
        """The turns whose answers may be loaded."""
        return [] if self.sealed else self.answered

    @property
    def visible_drafts(self) -> list[Draft]:
        """The drafts whose syntheses may be loaded."""
        return [draft for draft in self.drafts if draft.shown]


class PublicView(Value):
    """A public roundtable together with its long texts."""

    table: PublicRoundtable
    answers_by_turn: dict[int, Answer]
    syntheses_by_draft: dict[int, Synthesis]
    replies: list[Reply]
    answers_by_inquiry: dict[int, InquiryAnswer] = Field(default_factory=dict)

    @property
    def answers(self) -> list[tuple[Turn, Answer]]:
        return [(turn, self.answer(turn)) for turn in self.table.answered if turn.id in self.answers_by_turn]

    def answer(self, turn: Turn) -> Answer:
        return self.answers_by_turn[turn.id]

    def synthesis(self, draft: Draft) -> Synthesis:
        return self.syntheses_by_draft[draft.id]


class PromptView(PublicView):
    """A public view together with the sources' texts, which models are given and people's views never load."""

    source_texts: dict[int, str] = Field(exclude=True)
    round_replies: list[Reply] = Field(
        default_factory=list
    )  # The team's replies that the current round carries.

    def source_text(self, source: Source) -> str:
        return self.source_texts[source.id]


def _public_sources(table: Roundtable) -> list[Source]:
    """A source's name or address can itself be the secret, so none is named until the private gates are passed."""
    unchecked = (
        table.awaits_credential_check
        or bool(table.sources_to_read)
        or any(concerned(table, gate) for gate in PRIVATE_GATES)
    )
    return [
        Source(id=source.id, kind=source.kind, name="A source", location="", by=source.by)
        if unchecked and source.from_round is None
        else source
        for source in table.sources
    ]


def _public_draft(draft: Draft) -> Draft:
    return draft if draft.shown else draft.model_copy(update={"headline": Headline(), "tests": []})
