"""The pictures of a roundtable: storing them, and bringing in those that lie inside documents.

A document's pictures are sent only if the asker agrees. They then become a source of their own, which is read
from the same place and passes the same checks.
"""

from collections.abc import Sequence

from bot.core.notice import Notice
from bot.documents.model import MAX_PICTURES
from bot.documents.notices import NotCheckedForSecrets, NotSent, TooManyPictures
from bot.sources.models import Source
from bot.sources.notices import PicturesIn, PicturesRequested
from bot.table.models import Gate, Person
from bot.table.roundtable import Roundtable, RoundtableState, Stage

WINDOW_BYTES = 4000  # How much of a window one picture takes, as text: about 1,600 tokens.


def keys_for(table: RoundtableState, round_number: int) -> list[str]:
    """Where the pictures of a round are stored, in the order in which a seat gets them."""
    return [key for source in table.sources_for(round_number) for key in source.picture_keys]


def obstacle(
    table: Roundtable, source: Source, pictures: Sequence[str], notes: Sequence[Notice]
) -> Notice | None:
    """Why a source that has just been read cannot bring these pictures, if it cannot."""
    if pictures and len(pictures) + sum(each.pictures for each in table.sources) > MAX_PICTURES:
        return TooManyPictures(limit=MAX_PICTURES)
    # Nobody chose a picture that merely stood in a thread, so it is not worth a question to the asker.
    if Gate.SOURCES in source.cleared and source.pictures_of is None:
        return next((note for note in notes if isinstance(note, NotCheckedForSecrets)), None)
    return None


def keep(table: Roundtable, source: Source, pictures: Sequence[str]) -> None:
    """Store a source's pictures, given as data URLs."""
    source.pictures = len(pictures)
    for key, picture in zip(source.picture_keys, pictures, strict=True):
        table.save_text(key, picture)
    if source.pictures_of is not None:
        document = table.sources[source.pictures_of]
        document.notes = [n for n in document.notes if not (isinstance(n, NotSent) and n.part == "picture")]


def erase(table: Roundtable, source: Source) -> None:
    for key in source.picture_keys:
        table.erase_text(key)
    source.pictures, source.holds_pictures = 0, False


def can_request(table: RoundtableState) -> bool:
    """Whether there are pictures left inside documents, at a point where the asker may ask for them."""
    at_a_pause = table.stage is not Stage.ASKING or table.gate is Gate.SOURCES
    return at_a_pause and any(source.holds_pictures for source in table.sources)


def request(table: Roundtable, by: Person) -> None:
    add_sources_for_documents(table, [source for source in table.sources if source.holds_pictures])
    table.add_note(PicturesRequested(name=by.name), by)


def add_sources_for_documents(table: Roundtable, documents: Sequence[Source]) -> None:
    """Add a source for the pictures of each of these documents, so that it is among `sources_to_read`."""
    for document in documents:
        document.holds_pictures = False
        # What the asker allowed for the document holds for its pictures, but they may show another secret.
        allowed = [gate for gate in document.cleared if gate in (Gate.PRIVACY, Gate.SEARCH)]
        table.sources.append(
            Source(
                id=len(table.sources),
                kind=document.kind,
                name=PicturesIn(document=document.name),
                location=document.location,
                by=document.by,
                pictures_of=document.id,
                cleared=[Gate.SOURCES, *allowed],
            )
        )
