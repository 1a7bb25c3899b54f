"""The questions that only the asker can answer, before anything reaches a seat. `--auto` skips one: the brief."""

from collections.abc import Callable

from bot.core.domain.models import Gate, Participant, Person, TopicBrief
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import Source
from bot.core.errors import Refusal, Stale
from bot.core.render.phrases import labels, listing

PRIVATE_GATES = frozenset({Gate.CREDENTIAL, Gate.PRIVACY})

_CONCERNS: dict[Gate, Callable[[Source], bool]] = {
    Gate.CREDENTIAL: lambda source: source.status == "read" and source.credential is not None,
    Gate.PRIVACY: lambda source: source.status == "read" and source.restricted,
    Gate.SOURCES: lambda source: (
        source.chosen_by_bot or bool(source.note) or source.kept_chars < source.chars
    ),
    Gate.SEARCH: lambda source: source.status == "read" and source.private,
}
_APPROVALS = {
    Gate.CREDENTIAL: "overruled the credential check.",
    Gate.PRIVACY: "agreed to bring private content into this thread.",
    Gate.SOURCES: "confirmed the sources.",
    Gate.SEARCH: "allowed search for {seats}.",
    Gate.BRIEF: "confirmed the topic brief.",
}


def review(table: Roundtable) -> None:
    """Put the next question, and let new sources in once none is left."""
    table.gate = None
    if table.awaits_credential_check:
        table.gate = Gate.CREDENTIAL
        return
    if any(source.status == "pending" for source in table.sources):
        return
    table.gate = next((gate for gate in Gate if _is_due(table, gate)), None)
    if table.gate in (None, Gate.BRIEF) and (arriving := new_sources(table)):
        for source in arriving:
            source.from_round = len(table.rounds) + 1
        table.add_event("sources", text=",".join(str(source.id) for source in arriving))


def new_sources(table: Roundtable) -> list[Source]:
    return [source for source in table.sources if source.from_round is None]


def concerned(table: Roundtable, gate: Gate) -> list[Source]:
    """The new sources that this gate still has to ask about."""
    concerns = _CONCERNS.get(gate)
    return [each for each in new_sources(table) if concerns and concerns(each) and gate not in each.cleared]


def searchers(table: Roundtable) -> list[Participant]:
    return [each for each in table.participants if each.search and not each.disabled]


def search_concern(table: Roundtable) -> str:
    """Why the search gate is being put, and what saying no would cost."""
    if private := concerned(table, Gate.SEARCH):
        concern = f"Its queries could carry words from private material: {listing(s.name for s in private)}."
    elif table.channel and table.channel.private:
        concern = "Its queries could carry words from this private conversation."
    else:
        concern = "You did not ask for a search, and its queries could carry words from your question."
    others = {each.family for each in table.participants if not (each.search or each.disabled)}
    too_few = len(others) < table.quorum and not table.has_quorum
    return f"{concern} Without it, too few seats are left for a synthesis." if too_few else concern


def open_gate(table: Roundtable, by: Person, step: int) -> Gate:
    """The question that this person may answer now."""
    if by.id != table.asker.id:
        raise Refusal(f"Only {table.asker.name}, who asked the question, can answer this.")
    if step != table.step or table.gate is None or table.stopped:
        raise Stale("That has already been answered.")
    return table.gate


def approve(table: Roundtable, by: Person, step: int) -> None:
    gate = _take(table, by, step)
    if not table.awaits_credential_check:
        for source in concerned(table, gate):
            source.cleared.append(gate)
    if gate not in table.cleared:
        table.cleared.append(gate)
    text = _APPROVALS[gate].format(seats=labels(each.label for each in searchers(table)))
    table.add_event("note" if gate is Gate.SEARCH else "private note", by=by, text=text)
    if gate is Gate.BRIEF and table.brief:
        table.brief.by = by
        table.add_event("brief")


def decline(table: Roundtable, by: Person, step: int) -> None:
    """Keep back whatever the gate asked about, and go on without it."""
    gate = _take(table, by, step)
    if table.awaits_credential_check:
        table.deleted = True
    elif gate is Gate.SEARCH:
        table.note(
            f"disabled {labels(each.label for each in searchers(table))}, to keep this from search.", by
        )
        for participant in searchers(table):
            participant.disabled = True
    elif gate in PRIVATE_GATES:
        for source in concerned(table, gate):
            _withdraw(table, source)
        table.add_event("private note", by=by, text=f"left a source out at the {gate} check.")
    else:
        raise Refusal("This question can only be confirmed. To end the roundtable, stop it.")


def edit_brief(table: Roundtable, by: Person, step: int, text: str) -> None:
    if _take(table, by, step) is not Gate.BRIEF:
        raise Stale("The topic brief is already settled.")
    table.brief = TopicBrief(text=text, by=by)
    table.cleared.append(Gate.BRIEF)
    table.add_event("private note", by=by, text="edited the topic brief.")
    table.add_event("brief")


def _is_due(table: Roundtable, gate: Gate) -> bool:
    if gate is Gate.BRIEF:
        return bool(table.brief and table.brief.text) and not table.auto and gate not in table.cleared
    if gate is not Gate.SEARCH:
        return bool(concerned(table, gate))
    private_channel = table.channel is not None and table.channel.private
    about_question = (table.search_unasked or private_channel) and gate not in table.cleared
    return bool(searchers(table)) and (about_question or bool(concerned(table, gate)))


def _take(table: Roundtable, by: Person, step: int) -> Gate:
    gate = open_gate(table, by, step)
    table.step += 1
    return gate


def _withdraw(table: Roundtable, source: Source) -> None:
    table.keep(source.text_key, None)
    source.status, source.note = "dropped", "left out by the asker"
    source.name, source.location = "A private source", ""  # Its name or address may be the very secret.
    source.chars = source.kept_chars = source.kept_bytes = 0
    source.cleared.append(Gate.SOURCES)
