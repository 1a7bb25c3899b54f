"""What the seats get of a picture: a copy for those that can see, and its recognised text for all."""

from collections.abc import Iterable
from dataclasses import replace

from PIL.Image import Image

from bot.core.domain.source import MAX_PICTURES
from bot.core.notices import Notice
from bot.core.notices.pictures import (
    FirstFrameOnly,
    NoPicturesInside,
    NotCheckedForSecrets,
    NoTextRecognised,
    TextRecognised,
    TooManyPictures,
)
from bot.core.notices.sources import NotSent
from bot.documents.model import Extract, Unreadable
from bot.documents.pictures import Embedded, ocr
from bot.documents.pictures.images import data_url, open_picture


def read_picture(data: bytes) -> Extract:
    image, frames = open_picture(data)
    found = _extract(image, "Picture")
    return replace(found, notes=(*found.notes, FirstFrameOnly(frames=frames))) if frames > 1 else found


def read_embedded(embedded: list[Embedded]) -> Extract:
    """The pictures of a document, as a source of their own."""
    if len(embedded) > MAX_PICTURES:
        raise Unreadable(TooManyPictures(limit=MAX_PICTURES))
    found: list[Extract] = []
    for picture in embedded:
        try:
            image = picture.load()
        except Unreadable:  # Such as a Windows metafile. It is counted below.
            continue
        found.append(_extract(image, ", ".join(filter(None, (f"Picture {len(found) + 1}", picture.place)))))
    if not found:
        raise Unreadable(NoPicturesInside())
    notes = _summary(note for each in found for note in each.notes)
    if missing := len(embedded) - len(found):
        notes.append(NotSent(part="picture", count=missing))
    pictures = tuple(url for each in found for url in each.pictures)
    return Extract("\n\n".join(each.text for each in found), tuple(notes), pictures=pictures)


def _extract(image: Image, label: str) -> Extract:
    note: Notice
    try:
        if recognised := ocr.recognise(image):
            text, note = f"[{label}, {ocr.MARK}]\n{recognised}", TextRecognised()
        else:
            text, note = f"[{label}, in which no text was recognised]", NoTextRecognised()
    except ocr.RecognitionFailed as failure:
        text = f"[{label}, whose text could not be recognised]"
        note = NotCheckedForSecrets(installed=failure.installed)
    return Extract(text, (note,), pictures=(data_url(image),))


def _summary(notes: Iterable[Notice]) -> list[Notice]:
    distinct = list(dict.fromkeys(notes))
    return [note for note in distinct if note != NoTextRecognised()] or distinct
