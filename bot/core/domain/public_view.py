"""The one projection of what may be seen. Every thread, record, export and guest reads a roundtable through it."""

from collections.abc import Mapping
from dataclasses import dataclass

from bot.core.domain.draft import Draft
from bot.core.domain.gates import PRIVATE_GATES, concerned
from bot.core.domain.model_call import Answer
from bot.core.domain.models import Reply, Turn
from bot.core.domain.results import REPLIES
from bot.core.domain.roundtable import REPLIES_KEY, Roundtable
from bot.core.domain.source import Source
from bot.core.synthesis.schema import Synthesis


def visible(table: Roundtable) -> Roundtable:
    """The table without its sealed positions, and without the names of sources that have yet to pass the private gates."""
    update: dict[str, object] = {}
    unread = any(each.status == "pending" for each in table.sources)
    if unread or any(concerned(table, gate) for gate in PRIVATE_GATES):
        unnamed = {"name": "A source", "location": "", "status": "pending"}
        update["sources"] = [
            each if each.from_round else each.model_copy(update=unnamed) for each in table.sources
        ]
    if table.sealed:
        update["positions"] = [each.model_copy(update={"view": "", "reason": ""}) for each in table.positions]
    return table.model_copy(update=update)


def visible_keys(table: Roundtable, *, with_sources: bool) -> list[str]:
    """The long texts that may be loaded. What is sealed, or prepared but never asked for, is not among them."""
    keys = [REPLIES_KEY, *(draft.text_key for draft in table.drafts if draft.shown)]
    if not table.sealed:
        keys += [turn.text_key for turn in table.answered]
    if with_sources:
        keys += [source.text_key for source in table.sources_for(len(table.rounds) + 1)]
    return keys


@dataclass(frozen=True)
class View:
    table: Roundtable
    texts: Mapping[str, str]

    @property
    def answers(self) -> list[tuple[Turn, Answer]]:
        return [(turn, self.answer(turn)) for turn in self.table.answered if turn.text_key in self.texts]

    @property
    def replies(self) -> list[Reply]:
        return REPLIES.validate_json(self.texts.get(REPLIES_KEY, "[]"))

    def answer(self, turn: Turn) -> Answer:
        return Answer.model_validate_json(self.texts[turn.text_key])

    def source_text(self, source: Source) -> str:
        return self.texts[source.text_key]

    def synthesis(self, draft: Draft) -> Synthesis:
        return Synthesis.model_validate_json(self.texts[draft.text_key])
