"""What a seat is given: the packet, and in a later round, the answers that a person chose for it."""

from dataclasses import dataclass

from bot.core.domain.model_call import Prompt
from bot.core.domain.models import Participant, Round, Turn
from bot.core.domain.public_view import PromptView
from bot.core.domain.roundtable import RoundtableState
from bot.core.domain.source import Source
from bot.core.prompts import blinding, enclosed, mark_for, prompt
from bot.core.render.phrases import source_notes
from bot.core.render.synthesis import synthesis_plain


@dataclass(frozen=True)
class TurnMaterial:
    """A turn's prompt in its parts, which a guest receives one by one."""

    system: str
    packet: str
    carried: list[str]  # Lettered answers, then the synthesis if it was included.
    request: str  # Empty in a first turn.

    @property
    def prompt(self) -> Prompt:
        user = "\n\n".join(filter(None, [self.packet, *self.carried, self.request]))
        # Caching costs extra, and many roundtables end after one round. A second round makes a third likely.
        return Prompt(system=self.system, user=user, cached_prefix=self.packet if self.request else "")


def material_for(view: PromptView, turn: Turn) -> TurnMaterial:
    packet = _packet(view, view.table.participant(turn.label), turn.round)
    if turn.round == 1:
        return TurnMaterial(prompt("seat"), packet, [], "")
    this_round = view.table.rounds[turn.round - 1]
    carried = _carried(view, this_round, reader=f"{turn.label}/{turn.round}")
    mark = mark_for(this_round.words, *(text for _, text in carried))
    request = [enclosed("How to reply", prompt("round" if carried else "fresh-take"), mark)]
    if this_round.words:
        request.insert(0, enclosed(*interjection(view.table, this_round), mark))
    blocks = [enclosed(title, text, mark) for title, text in carried]
    return TurnMaterial(prompt("seat"), packet, blocks, "\n\n".join(request))


def interjection(table: RoundtableState, of: Round) -> tuple[str, str]:
    """A person's words under a title that names their author, and the letters of any seats that they name."""
    title = f"Request from {of.by.name if of.by else 'the team'} in round {of.number}"
    keys = [f"{label} is Seat {table.participant(label).letter}" for label in of.disclosed]
    return (f"{title} ({'; '.join(keys)})" if keys else title), of.words


def language_rule(table: RoundtableState) -> str:
    return f"Write in {table.language or 'the language of the question'}."


def _packet(view: PromptView, reader: Participant, round_number: int) -> str:
    table = view.table
    sources = [(source, view.source_text(source)) for source in table.sources_for(round_number)]
    brief = table.brief.text if table.brief else ""
    mark = mark_for(table.question, table.context, brief, *(source.name + text for source, text in sources))
    fields = [("User Question", table.question)]
    if table.context:
        fields.append(("Objective Context", f"From {table.asker.name}:\n{table.context}"))
    listed = [enclosed(_source_title(source), text, f"{mark}-{source.id + 1}") for source, text in sources]
    fields.append(("Original Sources", "\n\n".join(listed) or "None."))
    fields.append(("Operational Constraints", _constraints(table, reader)))
    if brief:
        fields.append(("Topic Brief", brief))
    if reader.role:
        name = f"role-{reader.role.lower().replace(' ', '-')}"
        fields.append(("Your Role", prompt(name, field=table.expert_field or "the field of this topic")))
    return "\n\n".join(enclosed(title, text, mark) for title, text in fields)


def _source_title(source: Source) -> str:
    title = f"Source: {source.name}"
    if source.kind == "link" and source.location != source.name:
        title += f" <{source.location}>"
    if source.kept_chars < source.chars:
        title += f" (only its first {source.kept_chars} of {source.chars} characters)"
    return f"{title} ({source_notes(source)})" if source.notes else title


def _constraints(table: RoundtableState, reader: Participant) -> str:
    mode = (
        "external" if reader.disabled else reader.mode
    )  # A disabled seat can only be pasted, and must not search.
    reach = prompt(f"reach-{mode.replace(' ', '-')}")
    return prompt("constraints", label=reader.label, mode=mode, reach=reach, language=language_rule(table))


def _carried(view: PromptView, of: Round, reader: str) -> list[tuple[str, str]]:
    table = view.table
    carried = [
        (
            f"Seat {table.participant(turn.label).letter}, round {turn.round}",
            blinding.masked(table, turn, view.answer(turn).text),
        )
        for turn in blinding.shuffled(table, (table.turns[turn_id] for turn_id in of.reads), reader)
    ]
    if of.synthesis is not None:
        text = synthesis_plain(table, view.synthesis(table.drafts[of.synthesis]))
        carried.append(("The Host's synthesis", text))
    return carried
