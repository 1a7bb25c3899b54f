"""The transitions that are special to a roundtable that a program started. A program answers no privacy question."""

import base64

from bot.core.notice import Notice
from bot.table import gates
from bot.table.model_call import Cause, Failure
from bot.table.models import Gate, Status
from bot.table.notices import NeedsPerson
from bot.table.roundtable import Roundtable


def keep_file(table: Roundtable, location: str, data: bytes) -> None:
    """Store an inline file with the roundtable, so that it can still be read after a restart."""
    assert table.client
    table.save_text(location, f"data:;base64,{base64.b64encode(data).decode()}")
    table.client.stored_files.append(location)


def erase_read_files(table: Roundtable) -> None:
    """Erase each inline file that is no longer waiting to be read. Only the text that the seats get is kept."""
    if not table.client:
        return
    waiting = set() if table.stopped else {source.location for source in table.sources_to_read}
    for location in set(table.client.stored_files) - waiting:
        table.erase_text(location)
        table.client.stored_files.remove(location)
    for source in table.sources:
        if source.kind == "inline" and source.location not in waiting:
            source.holds_pictures = False  # They can no longer be taken from the file.


def answer_gates(table: Roundtable) -> None:
    """Accept the sources if the client did so beforehand. Stop at any other gate that no person can answer."""
    if not table.client or table.rounds:
        return
    if table.gate is Gate.SOURCES and table.client.accepts_sources:
        gates.approve(table, table.asker)
        gates.review(table)
    # A person who reopens it can answer in the thread, but only a question that the whole channel may see.
    team_can_answer = table.reopened and table.gate not in gates.PRIVATE_GATES
    if table.gate and not (table.client.responsible or team_can_answer):
        named = [] if table.gate in gates.PRIVATE_GATES else gates.concerned(table, table.gate)
        sources = tuple(source.name for source in named)
        give_up(table, NeedsPerson(name=table.asker.name, gate=table.gate.value, sources=sources))


def give_up(table: Roundtable, cause: Notice) -> None:
    """Stop a client's roundtable before any seat has run. The client reads the cause in the result."""
    assert table.client
    table.step += 1
    table.stopped, table.client.failure = True, cause
    table.add_note(cause)
    for turn in table.turns_with(Status.PENDING):
        turn.fail(Failure(cause=Cause.STOPPED, detail=cause))
    gates.erase_held_sources(table)
    erase_read_files(table)
    table.request_record_upload()
