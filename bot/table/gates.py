"""The questions that only the asker can answer, before anything reaches a seat. `--auto` skips one: the brief."""

from collections.abc import Callable

from bot.core.formatting import listing
from bot.core.i18n import _
from bot.documents.notices import needs_confirmation
from bot.sources.models import Source
from bot.sources.notices import ErasedUnchecked, UncheckedPicturesAllowed
from bot.sources.rules import withdraw
from bot.synthesis.models import TeamFacts
from bot.table import notices
from bot.table.events import BriefSettled, SourcesAdmitted
from bot.table.models import Gate, Participant, Person, Status, TopicBrief
from bot.table.roundtable import Roundtable, RoundtableState
from bot.text.typed import refuse_spaces

PRIVATE_GATES = frozenset({Gate.CREDENTIAL, Gate.PRIVACY})

_CONCERNS: dict[Gate, Callable[[Source], bool]] = {
    Gate.CREDENTIAL: lambda source: source.status == "read" and source.may_hold_secret,
    Gate.PRIVACY: lambda source: source.restricted,  # Even if it was not read: its name may be private.
    Gate.SOURCES: lambda source: source.chosen_by_bot or needs_confirmation(source.notes) or source.is_cut,
    Gate.SEARCH: lambda source: source.status == "read" and source.private,
}
_APPROVALS: dict[Gate, type[notices.ByPerson]] = {
    Gate.CREDENTIAL: notices.CredentialCheckOverruled,
    Gate.PRIVACY: notices.PrivateContentAllowed,
    Gate.SOURCES: notices.SourcesConfirmed,
    Gate.BRIEF: notices.BriefConfirmed,
}


def review(table: Roundtable) -> None:
    """Find the next gate that needs the asker. Once none does, admit the new sources."""
    table.gate = None
    if table.awaits_credential_check:
        table.gate = Gate.CREDENTIAL
        return
    if table.sources_to_read:
        return
    table.gate = next((gate for gate in Gate if _is_due(table, gate)), None)
    if table.gate in (None, Gate.BRIEF) and (arriving := new_sources(table)):
        for source in arriving:
            source.from_round = len(table.rounds) + 1
        # A new version is announced by its round.
        if listed := tuple(source.id for source in arriving if source.version == 1):
            table.add_event(SourcesAdmitted(at=table.now, sources=listed))


def new_sources(table: RoundtableState) -> list[Source]:
    return [source for source in table.sources if source.from_round is None]


def concerned(table: RoundtableState, gate: Gate) -> list[Source]:
    """The new sources that this gate still has to ask about."""
    concerns = _CONCERNS.get(gate)
    return [each for each in new_sources(table) if concerns and concerns(each) and gate not in each.cleared]


def holds_only_unchecked_pictures(table: RoundtableState) -> bool:
    """Whether the open gate is the credential check, and it waits only because pictures could not be checked."""
    held = concerned(table, Gate.CREDENTIAL) if table.gate is Gate.CREDENTIAL else []
    return bool(held) and not any(source.credential for source in held)


def searchers(table: RoundtableState) -> list[Participant]:
    return [each for each in table.participants if each.search and not each.disabled]


def search_concern(table: RoundtableState) -> str:
    """Why the search gate is being put, and what saying no would cost."""
    are_facts = [isinstance(each, TeamFacts) for each in table.awaiting_search_consent]
    has_facts, has_replies = any(are_facts), not all(are_facts)
    if private := concerned(table, Gate.SEARCH):
        sentence = _("Its queries could carry words from private material: {sources}.")
        concern = sentence.format(sources=listing(str(source.name) for source in private))
    elif has_facts and has_replies:
        concern = _("Its queries could carry words from the team's answers and replies in this thread.")
    elif has_facts:
        concern = _("Its queries could carry words from the team's answers to the Host's questions.")
    elif has_replies:
        concern = _("Its queries could carry words from the team's replies in this thread.")
    elif table.standing_context:
        concern = _("Its queries could carry words from private material: this channel's standing context.")
    elif table.channel and table.channel.private:
        concern = _("Its queries could carry words from this private conversation.")
    else:
        concern = _("You did not ask for a search, and its queries could carry words from your question.")
    others = {each.family for each in table.participants if not (each.search or each.disabled)}
    too_few = len(others) < table.quorum and not table.has_quorum
    return f"{concern} {_('Without it, too few seats are left for a synthesis.')}" if too_few else concern


def approve(table: Roundtable, by: Person) -> None:
    """Answer the open gate with yes."""
    gate = table.gate
    assert gate
    only_unchecked = holds_only_unchecked_pictures(table)
    if not table.awaits_credential_check:
        for source in concerned(table, gate):
            source.cleared.append(gate)
    if gate not in table.cleared:
        table.cleared.append(gate)
    if gate is Gate.SEARCH:
        for carrier in table.awaiting_search_consent:
            carrier.search_allowed = True
        table.add_note(notices.SearchAllowed(name=by.name, labels=_labels_of_searchers(table)), by)
    elif only_unchecked:
        table.add_record_note(UncheckedPicturesAllowed(name=by.name), by)
    else:
        table.add_record_note(_APPROVALS[gate](name=by.name), by)
    if gate is Gate.BRIEF and table.brief:
        table.brief.by = by
        table.add_event(BriefSettled(at=table.now))


def can_be_declined(table: RoundtableState) -> bool:
    return table.gate in (*PRIVATE_GATES, Gate.SEARCH)


def decline(table: Roundtable, by: Person) -> None:
    """Keep back whatever the open gate asked about, and go on without it."""
    assert table.gate
    if table.awaits_credential_check:
        table.deleted = True
    elif table.gate is Gate.SEARCH:
        table.add_note(notices.SearchSeatsDisabled(name=by.name, labels=_labels_of_searchers(table)), by)
        for participant in searchers(table):
            participant.disabled = True
        for turn in table.turns_with(Status.PENDING):
            if table.participant(turn.label).disabled:
                turn.status = Status.DISABLED
    else:
        for source in concerned(table, table.gate):
            withdraw(table, source, notices.LeftOutByAsker())
            source.cleared.append(Gate.SOURCES)
        notice = notices.LeftOutForCredential if table.gate is Gate.CREDENTIAL else notices.LeftOutForPrivacy
        table.add_record_note(notice(name=by.name), by)


def erase_held_sources(table: Roundtable) -> None:
    """Erase the sources that wait at the credential check, because no answer is coming.

    If the roundtable goes on after all, the asker is first asked to confirm the sources that remain.
    """
    for source in concerned(table, Gate.CREDENTIAL):
        withdraw(table, source, ErasedUnchecked())


def edit_brief(table: Roundtable, by: Person, text: str) -> None:
    table.brief = TopicBrief(text=refuse_spaces(text), by=by)
    table.cleared.append(Gate.BRIEF)
    table.add_record_note(notices.BriefEdited(name=by.name), by)
    table.add_event(BriefSettled(at=table.now))


def _labels_of_searchers(table: Roundtable) -> tuple[str, ...]:
    return tuple(each.label for each in searchers(table))


def _is_due(table: Roundtable, gate: Gate) -> bool:
    if gate is Gate.BRIEF:
        return bool(table.brief and table.brief.text) and not table.auto and gate not in table.cleared
    if gate is not Gate.SEARCH:
        return bool(concerned(table, gate))
    private_channel = table.channel is not None and table.channel.private
    is_private = private_channel or table.standing_context is not None
    about_question = (table.search_unasked or is_private) and gate not in table.cleared
    about_material = bool(concerned(table, gate) or table.awaiting_search_consent)
    return bool(searchers(table)) and (about_question or about_material)
