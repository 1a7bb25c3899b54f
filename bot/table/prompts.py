"""What a seat is given: the packet, and in a later round, the answers that a person chose for it."""

from dataclasses import dataclass

from bot.core.i18n import untranslated
from bot.core.notice import in_english
from bot.objections.prompts import own_objections
from bot.revisions.prompts import how_to_reply, objections_to_mark, what_changed
from bot.sources.models import Source
from bot.synthesis.markdown import synthesis_under_letters
from bot.synthesis.notices import Unread
from bot.table import blinding, fitting
from bot.table.events import RoundStarted
from bot.table.fitting import Part, Words, room_in, size_of
from bot.table.model_call import Prompt
from bot.table.models import Participant, Round, Turn
from bot.table.public_view import PromptView, PublicRoundtable
from bot.table.wording import source_notes
from bot.text.templates import enclosed, mark_for, prompt


@dataclass(frozen=True)
class TurnMaterial:
    """A turn's prompt in its parts, which a guest receives one by one."""

    system: str
    packet: str
    carried: list[str]  # Lettered answers, the synthesis if it was included, and what people have said.
    request: str  # Empty in a first turn.
    unread: Unread | None = None  # What was left out of the chosen answers, to fit the window.

    @property
    def prompt(self) -> Prompt:
        user = "\n\n".join(filter(None, [self.packet, *self.carried, self.request]))
        # Caching costs extra, and many roundtables end after one round. A second round makes a third likely.
        return Prompt(system=self.system, user=user, cached_prefix=self.packet if self.request else "")


@untranslated()
def material_for(view: PromptView, turn: Turn, window: int | None = None) -> TurnMaterial:
    """A turn's prompt. The answers that it carries are fitted to `window`, in bytes, if one is given."""
    table, system = view.table, prompt("table/seat")
    packet = _packet(view, table.participant(turn.label), turn.round)
    this_round = table.rounds[turn.round - 1]
    date = _later_date(table, this_round)
    if turn.is_independent:
        return TurnMaterial(system, packet, [enclosed(*part, mark_for(*part)) for part in date], "")
    synthesis = _carried_synthesis(view, this_round)
    request = [*date, *_request(table, turn)]
    room = room_in(window) - size_of(
        system, packet, *(title + text for title, text in (*synthesis, *request))
    )
    words = fitting.fit_words(_carried_words(view, this_round), room, len(table.participants))
    room -= size_of(*(each.title + each.text for each in words))
    answers, unread = (what_changed if this_round.is_revision else _carried_answers)(view, turn, room)
    carried = [*answers, *synthesis, *((each.title, each.text) for each in words)]
    mark = mark_for(this_round.words, *(text for _, text in carried))
    blocks = [enclosed(*part, mark) for part in carried]
    asked = "\n\n".join(enclosed(*part, mark) for part in request)
    return TurnMaterial(system, packet, blocks, asked, fitting.with_cut_words(unread, words))


def objective_context(table: PublicRoundtable, round_number: int = 1) -> str:
    """The facts that people supplied, each under its author's name. Empty if there are none."""
    parts = [f"From {table.asker.name}:\n{table.context}"] if table.context else []
    if standing := table.standing_context:
        parts.append(
            f"From {standing.by.name}, as the team's standing context on {standing.day}:\n{standing.text}"
        )
    for facts in table.facts_for(round_number):
        parts.append(
            f"From {facts.by.name}, in answer to the Host's questions:\n{blinding.blind_facts(table, facts)}"
        )
    return "\n\n".join(parts)


def language_rule(table: PublicRoundtable) -> str:
    return f"Write in {table.language or 'the language of the question'}."


def _packet(view: PromptView, reader: Participant, round_number: int) -> str:
    table = view.table
    sources = [(source, view.source_text(source)) for source in table.sources_for(round_number)]
    brief = in_english(table.brief.text) if table.brief else ""
    context = objective_context(table, round_number)
    mark = mark_for(
        table.question,
        *table.options,
        *table.criteria,
        context,
        brief,
        *(source.english_name + text for source, text in sources),
    )
    fields = [("User Question", table.question), *table.named_lists.items()]
    if context:
        fields.append(("Objective Context", context))
    listed = [enclosed(_source_title(source), text, f"{mark}-{source.id + 1}") for source, text in sources]
    listed += _unread_sources(table, round_number)
    fields.append(("Original Sources", "\n\n".join(listed) or "None."))
    constraints = _constraints(table, reader) + _choice_rule(table) + _picture_rule(table, round_number)
    fields.append(("Operational Constraints", constraints))
    if brief:
        fields.append(("Topic Brief", brief))
    if reader.role:
        name = f"table/role-{reader.role.lower().replace(' ', '-')}"
        fields.append(("Your Role", prompt(name, field=table.expert_field or "the field of this topic")))
    return "\n\n".join(enclosed(title, text, mark) for title, text in fields)


def _source_title(source: Source) -> str:
    title = f"Source: {source.english_name}"
    if source.kind == "link" and source.location != source.english_name:
        title += f" <{source.location}>"
    if source.version > 1:
        title += f" (version {source.version} of the proposal, in place of any earlier one)"
    if source.kept_chars < source.chars:
        title += f" (only its first {source.kept_chars} of {source.chars} characters)"
    return f"{title} ({source_notes(source)})" if source.notes else title


def _unread_sources(table: PublicRoundtable, round_number: int) -> list[str]:
    """A line for each source that was meant for the seats, and could not be given to them.

    Such a source passed no search gate. So where a seat searches, it is named only if the question names it.
    """
    searches = any(each.search and not each.disabled for each in table.participants)
    lines = []
    for source in (each for each in table.sources if each.until_round is None):
        if source.status == "dropped" and source.from_round is not None and source.from_round <= round_number:
            may_be_named = not searches or (source.location and source.location in table.question)
            what = f"{source.english_name} ({source_notes(source)})" if may_be_named else "one further source"
            lines.append(f"Not read, so do not assume what it says: {' '.join(what.split())}")
    return lines


def _constraints(table: PublicRoundtable, reader: Participant) -> str:
    # A disabled seat can only be pasted, and must not search.
    mode = "external" if reader.disabled else reader.mode
    reach = prompt(f"table/reach-{mode.replace(' ', '-')}")
    # The date is that of the question, so the packet is the same for every seat, attempt and round.
    date, language = table.created_at.date().isoformat(), language_rule(table)
    return prompt(
        "table/constraints", label=reader.label, mode=mode, date=date, reach=reach, language=language
    )


def _choice_rule(table: PublicRoundtable) -> str:
    rules = [prompt("table/choice")] if table.options else []
    if table.criteria:
        rules.append(prompt("table/criteria"))
    return "".join(f"\n{rule}" for rule in rules)


def _picture_rule(table: PublicRoundtable, round_number: int) -> str:
    """One more constraint if there are pictures. It is the same for seats that can see and those that cannot."""
    names = [
        source.english_name for source in table.sources_for(round_number) for _ in range(source.pictures)
    ]
    listed = "; ".join(f"{number} is from {' '.join(name.split())}" for number, name in enumerate(names, 1))
    return "\n" + prompt("table/pictures", list=listed) if names else ""


def _later_date(table: PublicRoundtable, of: Round) -> list[Part]:
    """The date of a round that began on a later day. The packet keeps its own, so that it can stay cached."""
    starts = (each.at for each in table.events if isinstance(each, RoundStarted) and each.round == of.number)
    day = next(starts, table.created_at).date()
    if day == table.created_at.date():
        return []
    return [("Date", f"Today is {day} (UTC). The date in the constraints is that of the question.")]


def _request(table: PublicRoundtable, turn: Turn) -> list[Part]:
    """What a seat is asked to do in a later round."""
    of = table.rounds[turn.round - 1]
    if of.is_revision:
        parts, how = objections_to_mark(table, turn), how_to_reply(table, turn)
    else:
        parts = [(blinding.request_title(table, of), of.words)] if of.words else []
        parts += own_objections(table, turn)
        how = prompt("table/fresh-take" if of.is_fresh_take else "table/round")
    return [*parts, ("How to reply", how + _choice_rule(table))]


def _carried_answers(view: PromptView, reader: Turn, free_bytes: int) -> tuple[list[Part], Unread | None]:
    table = view.table
    chosen = (table.turns[turn_id] for turn_id in table.rounds[reader.round - 1].reads)
    turns = blinding.shuffled(table, chosen, f"{reader.label}/{reader.round}")
    whole = {turn.id: blinding.masked(table, turn, view.answer(turn).text) for turn in turns}
    texts, unread = fitting.fit_answers(turns, whole, free_bytes)
    titles = {turn.id: f"Seat {table.participant(turn.label).letter}, round {turn.round}" for turn in turns}
    return [(titles[turn_id], text) for turn_id, text in texts.items()], unread


def _carried_synthesis(view: PromptView, of: Round) -> list[Part]:
    if of.synthesis is None:
        return []
    draft = view.table.drafts[of.synthesis]
    text = synthesis_under_letters(view.table.as_shown(draft), view.synthesis(draft))
    return [("The Host's synthesis", text)]


def _carried_words(view: PromptView, of: Round) -> list[Words]:
    """The words of earlier rounds and the team's replies that this round carries."""
    table, words = view.table, []
    for earlier in (table.rounds[number - 1] for number in of.recalls):
        author = (earlier.by or table.asker).name
        title = blinding.with_keys(
            table, f"Earlier words from {author} in round {earlier.number}", earlier.disclosed
        )
        words.append(Words(earlier.number, title, earlier.words, author))
    for number, reply in enumerate(view.round_replies if of.replies else (), 1):
        named = blinding.named_in(table, reply.text)
        title = blinding.with_keys(table, f"Team reply {number} from {reply.author}", named)
        words.append(Words(of.number, title, reply.text, reply.author))
    return words
