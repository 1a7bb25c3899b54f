"""What happens to a roundtable's sources: fitting them to the seats, sending their pictures, and taking them out."""

from collections.abc import Sequence

from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.notice import Notice
from bot.documents.model import MAX_PICTURES
from bot.documents.notices import NotCheckedForSecrets, NotSent, TooManyPictures
from bot.sources.models import MAX_SOURCES, Evidence, Source
from bot.sources.notices import GenericName, NoRoomLeft, PicturesIn, PicturesRequested
from bot.table.action import Action, Label, Requirement, asker, steerers
from bot.table.job import JobKind, once
from bot.table.models import Gate, Person
from bot.table.notices import SourcesAdded, SourcesTakenOut, TakenOut
from bot.table.roundtable import Roundtable, RoundtableState, Stage
from bot.text.cache import cached_by_text
from bot.text.credentials import find_credential, redact

BYTES_PER_PICTURE = 4000  # How much of a window one picture takes, as text: about 1,600 tokens.
FIRST_SOURCES_SHARE = 0.85  # The rest is kept for sources that are added later.
FILES_SHARE = 0.25  # Of the room, the most that a thread's files take from the other sources.
MAX_TITLE_CHARS = 120


_credential_in = cached_by_text(lambda _kind: 0)(find_credential)


def finish_reading(table: Roundtable, found: dict[int, Evidence], capacity_bytes: int) -> None:
    """Store what was read, with the longest sources shortened or cut until all of them fit.

    Room is counted in UTF-8 bytes, which follow tokens across alphabets far better than characters do.
    """
    free_bytes = max(capacity_bytes - sum(source.kept_bytes for source in table.staying_sources), 0)
    if not table.rounds:
        free_bytes = int(free_bytes * FIRST_SOURCES_SHARE)
    attached = _add_attached(table, found)
    # A thread's files get the room that is left. They take some from the others only if those are cut anyway.
    for_files = min(_size(attached), int(free_bytes * FILES_SHARE)) if _size(found) > free_bytes else 0
    left = _store_within(table, found, free_bytes - for_files)
    _store_within(table, attached, left + for_files)


def _size(found: dict[int, Evidence]) -> int:
    return sum(len(evidence.text.encode()) for evidence in found.values())


def _store_within(table: Roundtable, found: dict[int, Evidence], free_bytes: int) -> int:
    """Share the room evenly among these sources, and return what is left of it."""
    waiting = [source for source in table.sources_to_read if source.id in found]
    waiting.sort(key=lambda source: len(found[source.id].text.encode()))
    for position, source in enumerate(waiting):
        source.room_bytes = free_bytes // (len(waiting) - position)
        if source.replaces is not None and (old := table.sources[source.replaces]).is_cut:
            # With other room, the same text would be cut elsewhere, and would seem to have changed.
            source.room_bytes = min(source.room_bytes, old.room_bytes or old.kept_bytes)
        evidence = found[source.id]
        if obstacle := _obstacle_to_pictures(table, source, evidence):
            evidence = Evidence(name=evidence.name, notes=(obstacle,), restricted=evidence.restricted)
        _store(table, source, evidence)
        free_bytes -= source.kept_bytes
    if table.sends_pictures:
        _add_picture_sources(table, [source for source in waiting if source.holds_pictures])
    return free_bytes


def _store(table: Roundtable, source: Source, evidence: Evidence) -> None:
    """Keep as much of a source as fits its room, or drop it if nothing is left."""
    room, shorter = source.room_bytes, None
    if evidence.shortener and len(evidence.text.encode()) > room:
        shorter = evidence.shortener.shorten(evidence.text, room)
    kept = (shorter or evidence).text.encode()[:room].decode(errors="ignore")
    source.notes = [*evidence.notes, *(shorter.notes if shorter else ())]
    source.restricted, source.holds_pictures = evidence.restricted, evidence.holds_pictures
    document = None if source.pictures_of is None else table.sources[source.pictures_of]
    source.name = PicturesIn(document=document.name) if document else evidence.name or source.name
    if not kept:
        source.status = "dropped"
        source.location = redact(source.location)
        if evidence.text:
            source.notes = [NoRoomLeft()]
        if (redacted := redact(source.english_name)) != source.english_name:
            source.name = redacted
        return
    source.status, source.kept_chars, source.kept_bytes = "read", len(kept), len(kept.encode())
    source.chars = len(shorter.text) if shorter else evidence.untrimmed_chars or len(evidence.text)
    source.shortened = shorter is not None
    source.pictures = len(evidence.pictures)
    source.roundtable = evidence.roundtable
    source.private, source.signed_in = evidence.private, evidence.signed_in
    # A table's statistics quote cells apart from their header, so the start of the whole is checked too.
    checked = [source.english_name, source.location, kept, evidence.text[:room] if shorter else ""]
    if evidence.pictures:  # A picture shows even the words that were cut from its text.
        checked.append(evidence.text)
    source.credential = _credential_in("\n\n".join(checked))
    source.title = "" if source.credential else _title_of(kept)
    table.save_text(source.text_key, kept)
    for key, picture in zip(source.picture_keys, evidence.pictures, strict=True):
        table.save_text(key, picture)
    if document:
        document.notes = [n for n in document.notes if not (isinstance(n, NotSent) and n.part == "picture")]


def _add_attached(table: Roundtable, found: dict[int, Evidence]) -> dict[int, Evidence]:
    """List the files that came with the new sources. One that is cut or unreadable is shown, and stops nothing."""
    added = {}
    for parent in table.sources_to_read:
        for source, evidence in found.get(parent.id, Evidence()).attached:
            if all(each.location != source.location for each in table.sources):
                copy = table.append_source(source)
                copy.cleared = [Gate.SOURCES]
                added[copy.id] = evidence
    return added


def _title_of(text: str) -> str:
    """The heading or the short line that a text opens with, by which a seat may cite it."""
    line = text.lstrip()[: MAX_TITLE_CHARS + 1].partition("\n")[0]
    return line.strip("#* \r") if len(line) <= MAX_TITLE_CHARS else ""


# A document's pictures are sent only if the asker agrees. They then become a source of their own, which is read
# from the same place and passes the same checks.


def picture_keys_for(table: RoundtableState, round_number: int) -> list[str]:
    """Where the pictures of a round are stored, in the order in which a seat gets them."""
    return [key for source in table.sources_for(round_number) for key in source.picture_keys]


def _obstacle_to_pictures(table: Roundtable, source: Source, evidence: Evidence) -> Notice | None:
    """Why a source that has just been read cannot bring its pictures, if it cannot."""
    count = len(evidence.pictures) + sum(each.pictures for each in table.staying_sources)
    if evidence.pictures and count > MAX_PICTURES:
        return TooManyPictures(limit=MAX_PICTURES)
    # Nobody chose a picture that merely stood in a thread, so it is not worth a question to the asker.
    if Gate.SOURCES in source.cleared and source.pictures_of is None:
        return next((note for note in evidence.notes if isinstance(note, NotCheckedForSecrets)), None)
    return None


def _can_request_pictures(table: RoundtableState) -> bool:
    """Whether there are pictures left inside documents, at a point where the asker may ask for them."""
    at_a_pause = table.stage is not Stage.ASKING or table.gate is Gate.SOURCES
    return at_a_pause and any(source.holds_pictures for source in table.sources)


def _request_pictures(table: Roundtable, by: Person) -> None:
    _add_picture_sources(table, [source for source in table.sources if source.holds_pictures])
    table.add_note(PicturesRequested(name=by.name), by)


def _add_picture_sources(table: Roundtable, documents: Sequence[Source]) -> None:
    """Add a source for the pictures of each of these documents, so that it is among `sources_to_read`."""
    for document in documents:
        document.holds_pictures = False
        # What the asker allowed for the document holds for its pictures, but they may show another secret.
        allowed = [gate for gate in document.cleared if gate in (Gate.PRIVACY, Gate.SEARCH)]
        source = Source(
            kind=document.kind,
            name=PicturesIn(document=document.name),
            location=document.location,
            by=document.by,
            pictures_of=document.id,
            cleared=[Gate.SOURCES, *allowed],
        )
        table.append_source(source)


def withdraw(table: Roundtable, source: Source, why: Notice) -> None:
    """Erase a source that still waits at a gate."""
    for its_pictures in table.sources:
        if its_pictures.pictures_of == source.id and its_pictures.from_round is None:
            withdraw(table, its_pictures, why)
    table.erase_text(source.text_key)
    for key in source.picture_keys:
        table.erase_text(key)
    source.pictures, source.holds_pictures = 0, False
    source.status, source.notes = "dropped", [why]
    # Its name or address may be the very secret.
    source.name, source.location = GenericName(of="private"), ""
    source.title, source.restricted = "", False
    source.chars = source.kept_chars = source.kept_bytes = 0
    source.shortened = False


def added_sources(table: RoundtableState) -> list[Source]:
    """The sources that came through Add source, and that later rounds would get or that wait at a gate."""
    return [
        source
        for source in table.sources
        if table.rounds
        and source.until_round is None
        and (source.from_round is None or (source.from_round > 1 and source.status == "read"))
    ]


def removable_by(table: RoundtableState, person_id: str) -> list[Source]:
    """A teammate may take out their own sources, and the asker anyone's."""
    return [source for source in added_sources(table) if person_id in (source.by.id, table.responsible.id)]


def _adders_or_asker(table: RoundtableState, by: Person) -> None:
    steerers(table, by)
    if added_sources(table) and not removable_by(table, by.id):
        sentence = _("Only the person who added a source, or {asker}, can take it out.")
        raise Refusal(sentence.format(asker=table.responsible.name))


def take_out(table: Roundtable, by: Person, ids: list[int]) -> None:
    """No later round gets these sources. One that still waits at a gate is erased, with its name."""
    removable = {source.id: source for source in removable_by(table, by.id)}
    if not ids or not set(ids) <= removable.keys():
        raise Refusal(_("Choose a source that you added."))
    for source_id in set(ids):
        take_out_one(table, removable[source_id], TakenOut(name=by.name))
    table.add_note(SourcesTakenOut(name=by.name, count=len(set(ids))), by)


def take_out_one(table: Roundtable, source: Source, why: Notice) -> None:
    source.until_round, source.holds_pictures = len(table.rounds), False
    if source.from_round is None:
        withdraw(table, source, why)
        source.from_round = source.until_round + 1  # It has left the gates, and is in no round.


SEND_PICTURES = Action(
    id="send_pictures",
    label=Label(N_("Send pictures"), "f"),
    transition=_request_pictures,
    stages=[Stage.ASKING, Stage.OPEN, Stage.SEALED],
    requires=Requirement(_can_request_pictures, N_("No document has pictures that could be sent now.")),
    who=asker(N_("Only {asker}, who asked the question, can send the pictures inside documents.")),
    once_per_step=True,
    reopens=True,
)
TAKE_OUT_SOURCE = Action(
    id="take_out_source",
    label=Label(N_("Take out source"), "b"),
    transition=take_out,
    stages=[Stage.READING, Stage.ASKING, Stage.OPEN, Stage.SEALED],
    requires=Requirement(
        lambda table: bool(added_sources(table)), N_("No added source is left to take out.")
    ),
    who=_adders_or_asker,
    once_per_step=True,
    reopens=True,
)


def add_sources(table: Roundtable, by: Person, sources: list[Source]) -> None:
    if not sources:
        raise Refusal(_("Give a link or a file."))
    table.add_note(SourcesAdded(name=by.name, count=request_reading(table, sources)), by)


def request_reading(table: Roundtable, sources: list[Source]) -> int:
    """Add each source once, so that it is among `sources_to_read`. Returns how many were new."""
    kept = {source.location for source in table.current_sources}
    new = list({source.location: source for source in sources if source.location not in kept}.values())
    if sources and not new:
        raise Refusal(_("The table already has that source."))
    if len(kept) + len(new) > MAX_SOURCES:
        sentence = _("That makes {count} sources; a roundtable takes at most {limit}.")
        raise Refusal(sentence.format(count=len(kept) + len(new), limit=MAX_SOURCES))
    for source in new:
        table.append_source(source)
    return len(new)


READ_JOB = JobKind(
    name="read",
    pending=lambda table: once(table.stage is Stage.READING, len(table.sources)),
    give_up=lambda table, job, reason: finish_reading(
        table, {source.id: Evidence(notes=(reason,)) for source in table.sources}, 0
    ),
    spends=lambda table, job: table.has_round_in_waiting,
    waits_until_shown=False,
)

ACTIONS = {280: SEND_PICTURES, 290: TAKE_OUT_SOURCE}
JOB_KINDS = [READ_JOB]
