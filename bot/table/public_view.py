"""What may be seen of a roundtable. Every thread, record, export and prompt is made from these types alone.

They never hold a sealed answer or position, a question or source that is held back for a private check, or a
synthesis that nobody asked for. So they are safe to show or to serialise, and no caller has to remember a check.
"""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field, SerializeAsAny

from bot.core.value import Value
from bot.sources.models import Source
from bot.sources.notices import GenericName
from bot.synthesis.models import Draft, Synthesis
from bot.table.gates import PRIVATE_GATES, concerned
from bot.table.model_call import Answer
from bot.table.models import Reply, Turn
from bot.table.roundtable import Roundtable, RoundtableState

M = TypeVar("M", bound=BaseModel)

# A field is private until it is listed here: in a public roundtable, every other field has its default.
# `related` stays private, because it can name roundtables of channels that a reader of this one cannot see.
_ALWAYS_PUBLIC = (
    # The question and its seats
    "id", "created_at", "now", "asker", "client", "channel", "standing_context", "locale",
    "fallback_language", "participants", "hosts", "auto", "asker_steers", "search_unasked", "seat_timeout_s",
    "expert_field", "sealed_until", "credential", "cleared", "gate", "brief", "rounds", "reply_count",
    "events", "step", "concluded", "reopened", "stopped", "deleted", "deleted_message", "charges",
    # Sources
    "sends_pictures", "revisions",
    # Syntheses
    "prepares_synthesis", "awaited_draft", "team_facts",
    "inquiries",  # Questions to the Host
    "invited",  # Positions
    # The decision
    "decisions", "imported", "seeks_related",
    # The record
    "record_edition", "record_covers", "record_fingerprint", "archive_wanted", "archive_done",
    "adr_edition", "archive_skipped", "archive_failing",
)  # fmt: skip
_PUBLIC_ONCE_CHECKED = (
    "question",
    "context",
    "options",
    "criteria",
    "language",
    "command_flags",
    "stored_slug",
)
_PUBLIC_ONCE_UNSEALED = ("objection_entries", "last_objection_number", "turns_with_list")
_OF_AN_UNSHOWN_DRAFT = (
    "id", "basis", "with_replies", "team_replies_read", "positions_read", "search_allowed", "first_host", "current_host",
    "status", "problem", "confirmation",
)  # fmt: skip
_OF_A_SEALED_TURN = (
    "id", "round", "label", "started_at", "joins_late", "attempt", "status", "failure", "seconds", "cost_usd",
    "pasted_by", "saw_pictures", "pictures_left_out", "model", "family", "unread",
)  # fmt: skip
_OF_AN_UNCHECKED_SOURCE = ("id", "kind", "by", "version")
_OF_A_SEALED_POSITION = ("by", "at", "sealed", "changed_after_reveal")


class PublicRoundtable(RoundtableState):
    """A roundtable's state, without whatever the people in its channel may not see."""

    model_config = ConfigDict(frozen=True)

    unused_related_count: int = 0

    @classmethod
    def of(cls, table: Roundtable) -> "PublicRoundtable":
        fields = _listed(table, _ALWAYS_PUBLIC)
        fields |= {"question": ""} if table.awaits_credential_check else _listed(table, _PUBLIC_ONCE_CHECKED)
        fields |= {} if table.sealed else _listed(table, _PUBLIC_ONCE_UNSEALED)
        return cls.model_construct(
            **fields,
            unused_related_count=len(table.unused_related),
            sources=_public_sources(table),
            drafts=[each if each.shown else _only(each, _OF_AN_UNSHOWN_DRAFT) for each in table.drafts],
            turns=[_only(each, _OF_A_SEALED_TURN) if table.sealed else each for each in table.turns],
            positions=[
                _only(each, _OF_A_SEALED_POSITION, view="") if table.sealed else each
                for each in table.positions
            ],
        )

    @property
    def has_unused_related(self) -> bool:
        return self.unused_related_count > 0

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
    texts: dict[str, SerializeAsAny[BaseModel]]  # By the `text_key` of a turn, a draft or the like.
    replies: list[Reply]

    @property
    def answers(self) -> list[tuple[Turn, Answer]]:
        return [(turn, self.answer(turn)) for turn in self.table.answered if turn.text_key in self.texts]

    def answer(self, turn: Turn) -> Answer:
        return cast(Answer, self.texts[turn.text_key])

    def synthesis(self, draft: Draft) -> Synthesis:
        return cast(Synthesis, self.texts[draft.text_key])

    def texts_of(self, kind: type[M]) -> dict[str, M]:
        return {key: text for key, text in self.texts.items() if isinstance(text, kind)}


class PromptView(PublicView):
    """A public view together with the sources' texts, which models are given and people's views never load."""

    source_texts: dict[int, str] = Field(exclude=True)
    round_replies: list[Reply] = Field(default_factory=list)  # Those that the current round carries.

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
        _only(source, _OF_AN_UNCHECKED_SOURCE, name=GenericName(of="source"), location="")
        if unchecked and source.from_round is None
        else source
        for source in table.sources
    ]


def _listed(value: BaseModel, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names}


def _only(value: M, names: Iterable[str], **blanks: Any) -> M:
    """A copy with only these fields. The others have their defaults, and one that has none needs a blank."""
    return value.model_construct(**_listed(value, names) | blanks)
