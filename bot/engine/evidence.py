"""From what a reader found to the evidence that a roundtable keeps."""

from bot.core.domain.results import Evidence
from bot.core.formatting import shorten
from bot.sources import Reading

MAX_NAME_CHARS = 150


def evidence_from(reading: Reading) -> Evidence:
    return Evidence(
        text=_encodable(reading.text),
        name=shorten(_encodable(reading.name), MAX_NAME_CHARS),
        notes=reading.notes,
        private=reading.private or reading.internal,
        restricted=reading.restricted,
        signed_in=reading.signed_in,
        shortener=reading.shortener,
        pictures=reading.pictures,
        holds_pictures=reading.holds_pictures,
        untrimmed_chars=reading.untrimmed_chars,
    )


def _encodable(text: str) -> str:
    """An API's JSON can hold half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()
